/* A rigid molecule of three atoms, an oxygen and two equal hydrogens. Its constraints have closed
 * solutions, so there is no tolerance and no count of iterations. */
#pragma once

#include "physics/portable.h"

enum { SITES = 3, BONDS = 3 };

typedef struct RigidShape {
    double bond_length;
    double half_base, height; /* of the triangle, whose base joins the hydrogens */
} RigidShape;

/* The atoms at the ends of each bond. The third joins the hydrogens. */
FORMULA int bond_from(int bond) {
    return bond / 2;
}

FORMULA int bond_to(int bond) {
    return bond > 0 ? 2 : 1;
}

FORMULA double rigid_bond_length(const RigidShape *shape, int bond) {
    return bond_from(bond) == 0 ? shape->bond_length : 2 * shape->half_base;
}

/* One vector for each atom. */
typedef struct Triple {
    double of[SITES][3];
} Triple;

FORMULA void bond_difference(const Triple *triple, int bond, double difference[3]) {
    for (int k = 0; k < 3; k++)
        difference[k] = triple->of[bond_to(bond)][k] - triple->of[bond_from(bond)][k];
}

/* The mean by mass. `hydrogen_share` is one hydrogen's part of the mass. */
FORMULA void weighted_centre(const Triple *triple, double hydrogen_share, double centre[3]) {
    const double(*of)[3] = triple->of;
    for (int k = 0; k < 3; k++)
        centre[k] = fma(hydrogen_share, (of[1][k] - of[0][k]) + (of[2][k] - of[0][k]), of[0][k]);
}

typedef struct Bonds {
    double vectors[BONDS][3];
    double inverse_masses[SITES];
    /* From the rates at which half the squared lengths grow, to the impulses that stop them. */
    double response[BONDS][3];
} Bonds;

FORMULA Bonds bonds_of(const Triple *positions, double inverse_oxygen, double inverse_hydrogen) {
    Bonds bonds = {{{0}}, {inverse_oxygen, inverse_hydrogen, inverse_hydrogen}, {{0}}};
    for (int bond = 0; bond < BONDS; bond++)
        bond_difference(positions, bond, bonds.vectors[bond]);
    double(*e)[3] = bonds.vectors;
    const double across[3] = {inverse_hydrogen * dot_product(e[1], e[2]),
                              -inverse_hydrogen * dot_product(e[0], e[2]),
                              inverse_oxygen * dot_product(e[0], e[1])};
    const double rows[BONDS][3] = {
        {(inverse_oxygen + inverse_hydrogen) * length_squared(e[0]), across[2], across[1]},
        {across[2], (inverse_oxygen + inverse_hydrogen) * length_squared(e[1]), across[0]},
        {across[1], across[0], 2 * inverse_hydrogen * length_squared(e[2])}};
    for (int bond = 0; bond < BONDS; bond++)
        cross_product(rows[(bond + 1) % 3], rows[(bond + 2) % 3], bonds.response[bond]);
    double scale = -1 / dot_product(rows[0], bonds.response[0]);
    for (int bond = 0; bond < BONDS; bond++)
        for (int k = 0; k < 3; k++)
            bonds.response[bond][k] *= scale;
    return bonds;
}

FORMULA void bond_rates(const Bonds *bonds, const Triple *velocities, double rates[BONDS]) {
    for (int bond = 0; bond < BONDS; bond++) {
        double apart[3];
        bond_difference(velocities, bond, apart);
        rates[bond] = dot_product(bonds->vectors[bond], apart);
    }
}

/* Takes out the motion along the bonds, and keeps momentum and angular momentum. */
FORMULA void constrain_velocities(const Bonds *bonds, Triple *velocities) {
    double rates[BONDS];
    bond_rates(bonds, velocities, rates);
    for (int bond = 0; bond < BONDS; bond++) {
        double impulse = dot_product(bonds->response[bond], rates);
        double *from = velocities->of[bond_from(bond)];
        double *to = velocities->of[bond_to(bond)];
        for (int k = 0; k < 3; k++) {
            double along = bonds->vectors[bond][k];
            from[k] = fma(-impulse * bonds->inverse_masses[bond_from(bond)], along, from[k]);
            to[k] = fma(impulse * bonds->inverse_masses[bond_to(bond)], along, to[k]);
        }
    }
}

/* The force over the length in each bond, positive if it pushes, that keeps the molecule rigid at
 * this instant. Unlike a step's own impulses it follows from the state, so a restart has it too. */
FORMULA void constraint_forces(const Bonds *bonds, const Triple *velocities,
                               const Triple *accelerations, double forces[BONDS]) {
    double growth[BONDS];
    bond_rates(bonds, accelerations, growth);
    for (int bond = 0; bond < BONDS; bond++) {
        double apart[3];
        bond_difference(velocities, bond, apart);
        growth[bond] += length_squared(apart);
    }
    for (int bond = 0; bond < BONDS; bond++)
        forces[bond] = dot_product(bonds->response[bond], growth);
}

FORMULA void normalise(double vector[3]) {
    double scale = 1 / sqrt(length_squared(vector));
    for (int k = 0; k < 3; k++)
        vector[k] *= scale;
}

FORMULA double other_leg(double sine) {
    return sqrt(fma(-sine, sine, 1.0));
}

/* SETTLE in a frame whose origin is the new centre of mass, whose z is normal to the old plane, and
 * in which the new oxygen has x = 0. Forces along the old bonds leave each z as it is, which fixes
 * two tilts, and exert no torque about z, which fixes the turn. `one` and `two` are those bonds. */
FORMULA void settle_in_frame(const RigidShape *shape, double oxygen_height, const double one[2],
                             const double two[2], Triple *atoms) {
    double(*at)[3] = atoms->of;
    double sin_pitch = at[0][2] / oxygen_height;
    double cos_pitch = other_leg(sin_pitch);
    double sin_roll = (at[1][2] - at[2][2]) / (2 * shape->half_base * cos_pitch);
    double x = -shape->half_base * other_leg(sin_roll);
    double base = (oxygen_height - shape->height) * cos_pitch;
    double skew = shape->half_base * sin_roll * sin_pitch;
    const double tilted[SITES][2] = {
        {0, oxygen_height * cos_pitch}, {x, base - skew}, {-x, base + skew}};

    double alpha = fma(x, one[0] - two[0], fma(one[1], tilted[1][1], two[1] * tilted[2][1]));
    double beta = fma(x, two[1] - one[1], fma(one[0], tilted[1][1], two[0] * tilted[2][1]));
    double gamma =
        fma(one[0], at[1][1], -at[1][0] * one[1]) + fma(two[0], at[2][1], -at[2][0] * two[1]);
    double norm = fma(alpha, alpha, beta * beta);
    double sin_turn = fma(alpha, gamma, -beta * sqrt(fma(-gamma, gamma, norm))) / norm;
    double cos_turn = other_leg(sin_turn);
    for (int site = 0; site < SITES; site++) {
        at[site][0] = fma(tilted[site][0], cos_turn, -tilted[site][1] * sin_turn);
        at[site][1] = fma(tilted[site][0], sin_turn, tilted[site][1] * cos_turn);
    }
}

/* Miyamoto and Kollman's SETTLE: moves the atoms along the old bonds until they have the shape.
 * False if no such move exists. */
FORMULA bool settle(const RigidShape *shape, double hydrogen_share, const double old_one[3],
                    const double old_two[3], Triple *positions) {
    double(*at)[3] = positions->of;
    double centre[3];
    weighted_centre(positions, hydrogen_share, centre);
    for (int site = 0; site < SITES; site++)
        for (int k = 0; k < 3; k++)
            at[site][k] -= centre[k];
    double axes[3][3];
    cross_product(old_one, old_two, axes[2]);
    cross_product(at[0], axes[2], axes[0]);
    normalise(axes[2]);
    normalise(axes[0]);
    cross_product(axes[2], axes[0], axes[1]);

    Triple local;
    for (int site = 0; site < SITES; site++)
        for (int k = 0; k < 3; k++)
            local.of[site][k] = dot_product(axes[k], at[site]);
    const double one[2] = {dot_product(axes[0], old_one), dot_product(axes[1], old_one)};
    const double two[2] = {dot_product(axes[0], old_two), dot_product(axes[1], old_two)};
    settle_in_frame(shape, 2 * hydrogen_share * shape->height, one, two, &local);
    for (int site = 0; site < SITES; site++)
        for (int k = 0; k < 3; k++) {
            const double column[3] = {axes[0][k], axes[1][k], axes[2][k]};
            at[site][k] = centre[k] + dot_product(local.of[site], column);
        }
    return fabs(local.of[1][0]) < INFINITY;
}
