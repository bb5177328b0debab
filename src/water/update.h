/* One molecule's update: md/update.h's velocity Verlet, with SETTLE after the drift, and with the
 * motion along the bonds taken out after the second half kick. */
#pragma once

#include "md/update.h"
#include "mesh/point.h"
#include "water/pairs.h"

typedef struct Molecule {
    bool rigid; /* or else it has site 0 alone, and the others are copies without mass or charge */
    Triple positions, velocities;
    double masses[SITES], charges[SITES];
    FixedPosition fixed; /* of the centre, as MD keeps it */
    int hydrogen_type;
} Molecule;

FORMULA AtomState site_state(const Molecule *molecule, int site) {
    AtomState state;
    for (int k = 0; k < 3; k++) {
        state.position[k] = molecule->positions.of[site][k];
        state.velocity[k] = molecule->velocities.of[site][k];
    }
    state.fixed = molecule->fixed;
    return state;
}

FORMULA void set_site(Molecule *molecule, int site, const double position[3],
                      const double velocity[3]) {
    for (int k = 0; k < 3; k++) {
        molecule->positions.of[site][k] = position[k];
        molecule->velocities.of[site][k] = velocity[k];
    }
}

FORMULA Molecule molecule_load(const Molecules *molecules, int i) {
    const Atoms *atoms = &molecules->atoms;
    const AtomState centre = atom_state(atoms, i);
    Molecule molecule = {false,
                         {{{0}}},
                         {{{0}}},
                         {atom_mass(atoms, i), 0, 0},
                         {atoms->attributes[molecule_slot(molecules, i)].charge, 0, 0},
                         centre.fixed,
                         0};
    for (int site = 0; site < SITES; site++)
        set_site(&molecule, site, centre.position, centre.velocity);
    if (molecules->width == 1)
        return molecule;
    const Hydrogens *hydrogens = hydrogens_of(molecules, i);
    const HydrogenMotion motion = hydrogens->motion[molecules->turn];
    molecule.rigid = hydrogens->mass > 0;
    molecule.hydrogen_type = (int)hydrogens->type;
    for (int site = 1; site < SITES; site++) {
        molecule.masses[site] = hydrogens->mass;
        molecule.charges[site] = hydrogens->charge;
        if (molecule.rigid)
            set_site(&molecule, site, motion.position[site - 1], motion.velocity[site - 1]);
    }
    return molecule;
}

FORMULA void molecule_store_next(const Molecules *molecules, int i, const Molecule *molecule) {
    const AtomState centre = site_state(molecule, 0);
    atom_store_next(&molecules->atoms, i, &centre);
    if (!molecule->rigid)
        return;
    HydrogenMotion motion;
    for (int site = 1; site < SITES; site++)
        for (int k = 0; k < 3; k++) {
            motion.position[site - 1][k] = molecule->positions.of[site][k];
            motion.velocity[site - 1][k] = molecule->velocities.of[site][k];
        }
    hydrogens_of(molecules, i)->motion[1 - molecules->turn] = motion;
}

/* Writes where the pairs and the mesh find a molecule. These have one copy only: a launch that is
 * dropped is followed by a rebuild, which writes them anew. */
FORMULA void molecule_place(const Molecules *molecules, int i, const Molecule *molecule) {
    const Atoms *atoms = &molecules->atoms;
    for (int site = 0; site < SITES; site++) {
        if (site >= molecules->width)
            continue;
        bool absent = site > 0 && !molecule->rigid;
        const double *position = molecule->positions.of[site];
        FixedPosition fixed = site == 0 || absent
                                  ? molecule->fixed
                                  : fixed_at(&constants_of(atoms)->fixed_grid, position,
                                             (uint32_t)molecule->fixed.flags);
        int type = site > 0 ? molecule->hydrogen_type : fixed_type(&fixed, MOST_TYPES);
        fixed.flags =
            absent ? ABSENT_SITE : site_flags(&molecules->coulomb, molecule->charges[site], type);
        site_plane(molecules, site)[i] = fixed;
        if (molecules->mesh_points)
            ((MeshPoint *)molecules->mesh_points)[(size_t)i * molecules->width + site] =
                mesh_point(&atoms->box, position, molecule->charges[site]);
    }
}

FORMULA double bond_charge2(const Molecule *molecule, int bond) {
    return molecule->charges[bond_from(bond)] * molecule->charges[bond_to(bond)];
}

/* The pairs, the mesh, and what takes the molecule's own pairs out of the mesh. */
FORMULA Triple molecule_forces(const Molecules *molecules, int i, const Molecule *molecule) {
    Triple forces = {{{0}}};
    for (int site = 0; site < SITES; site++) {
        if (site >= molecules->width)
            continue;
        planes_load(molecules->short_sums, SHORT_FORCE + 3 * site, i, forces.of[site]);
        if (!molecules->mesh_forces)
            continue;
        const MeshForce far =
            ((const MeshForce *)molecules->mesh_forces)[(size_t)i * molecules->width + site];
        for (int k = 0; k < 3; k++)
            forces.of[site][k] += (double)far.value[k];
    }
    for (int bond = 0; bond < BONDS; bond++) {
        double along[3];
        bond_difference(&molecule->positions, bond, along);
        double force = bond_charge2(molecule, bond) * molecules->coulomb.bond_force[bond];
        for (int k = 0; k < 3; k++) {
            forces.of[bond_to(bond)][k] = fma(force, along[k], forces.of[bond_to(bond)][k]);
            forces.of[bond_from(bond)][k] = fma(-force, along[k], forces.of[bond_from(bond)][k]);
        }
    }
    return forces;
}

FORMULA const Attributes *site_attributes(const Molecules *molecules, int i, int site) {
    return site == 0 ? &molecules->atoms.attributes[molecule_slot(molecules, i)]
                     : &hydrogens_of(molecules, i)->attributes[site - 1];
}

/* The same with the image, which only the centre keeps. */
FORMULA Attributes whole_attributes(const Molecules *molecules, int i, int site) {
    Attributes attributes = *site_attributes(molecules, i, site);
    for (int k = 0; k < 3; k++)
        attributes.image[k] = site_attributes(molecules, i, 0)->image[k];
    return attributes;
}

/* What an update derives from a molecule and its forces. */
typedef struct Dynamics {
    Triple accelerations, kicks; /* of half a step */
    Bonds bonds;
} Dynamics;

/* Adds the virial of the constraints, and the terms of the molecule's own pairs. */
FORMULA void measure_bonds(const Molecules *molecules, const Molecule *molecule,
                           const Dynamics *dynamics, double sums[SHORT_COUNT]) {
    const MdConstants *constants = constants_of(&molecules->atoms);
    double constraints[BONDS];
    constraint_forces(&dynamics->bonds, &molecule->velocities, &dynamics->accelerations,
                      constraints);
    for (int bond = 0; bond < BONDS; bond++) {
        const double *along = dynamics->bonds.vectors[bond];
        double charge2 = bond_charge2(molecule, bond);
        double force = fma(charge2, molecules->coulomb.bond_force[bond],
                           constants->energy_per_mv2 * constraints[bond]);
        sums[SHORT_COULOMB] += charge2 * molecules->coulomb.bond_energy[bond];
        for (int k = 0; k < 6; k++)
            sums[SHORT_VIRIAL + k] += force * along[tensor_row(k)] * along[tensor_column(k)];
    }
}

FORMULA void measure_molecule(const Molecules *molecules, int i, const Molecule *molecule,
                              const Dynamics *dynamics, double terms[TOTAL_COUNT]) {
    double sums[SHORT_COUNT];
    for (int k = SHORT_COULOMB; k < SHORT_COUNT; k++)
        sums[k] =
            molecules->short_sums.values[(size_t)k * molecules->short_sums.stride + (size_t)i];
    if (molecule->rigid)
        measure_bonds(molecules, molecule, dynamics, sums);
    terms[TOTAL_POTENTIAL] = sums[SHORT_PAIR_ENERGY] + sums[SHORT_COULOMB];
    terms[TOTAL_SHIFT] = sums[SHORT_SHIFT];
    terms[TOTAL_COULOMB] = sums[SHORT_COULOMB];
    for (int site = 0; site < SITES; site++) {
        if (site > 0 && !molecule->rigid)
            continue;
        const AtomState state = site_state(molecule, site);
        for (int k = 0; k < 3; k++)
            terms[TOTAL_MOMENTUM + k] += molecule->masses[site] * state.velocity[k];
        if (molecules->atoms.update.measure != MEASURE_ALL)
            continue;
        double own[TOTAL_COUNT];
        measure_transport(&molecules->atoms, whole_attributes(molecules, i, site),
                          molecule->masses[site], &state, &sums[SHORT_VIRIAL], site == 0, own);
        for (int total = ENERGY_TOTALS; total < TOTAL_COULOMB; total++)
            terms[total] += own[total];
    }
}

/* Leaves the velocities after the drift, and their means over it, both without the constraints'
 * impulse. The noise acts only on the motions that the molecule has. */
FORMULA void start_drift(const Molecules *molecules, int i, const Molecule *molecule,
                         const Dynamics *dynamics, Triple *velocities, Triple *means) {
    const Atoms *atoms = &molecules->atoms;
    *velocities = molecule->velocities;
    for (int site = 0; site < SITES; site++)
        first_half_kick(&atoms->update, dynamics->kicks.of[site], velocities->of[site]);
    *means = *velocities;
    if (!constants_of(atoms)->langevin)
        return;
    for (int site = 0; site < SITES; site++)
        apply_langevin(atoms, site_attributes(molecules, i, site)->id, molecule->masses[site],
                       velocities->of[site], means->of[site]);
    constrain_velocities(&dynamics->bonds, velocities);
    constrain_velocities(&dynamics->bonds, means);
}

/* The oxygen shakes about the centre of mass, which is what moves on. */
FORMULA void forecast_molecule(const Atoms *atoms, int i, double hydrogen_share,
                               const Triple *velocities, const Triple *kicks) {
    double velocity[3];
    double kick[3];
    weighted_centre(velocities, hydrogen_share, velocity);
    weighted_centre(kicks, hydrogen_share, kick);
    atoms->forecast[i] =
        forecast_for(velocity, kick, atoms->horizon, constants_of(atoms)->forecast_units);
}

/* Positions count from the old oxygen here, which keeps their digits in a large box. */
FORMULA Fault advance_rigid(const Molecules *molecules, int i, const Dynamics *dynamics,
                            uint64_t reference, Molecule *molecule) {
    const Atoms *atoms = &molecules->atoms;
    const double(*bonds)[3] = dynamics->bonds.vectors;
    double dt = constants_of(atoms)->dt;
    Triple velocities;
    Triple means;
    start_drift(molecules, i, molecule, dynamics, &velocities, &means);
    Triple drifted;
    for (int site = 0; site < SITES; site++)
        for (int k = 0; k < 3; k++)
            drifted.of[site][k] = fma(dt, means.of[site][k], site > 0 ? bonds[site - 1][k] : 0);
    Triple settled = drifted;
    double share = molecule->masses[1] / fma(2.0, molecule->masses[1], molecule->masses[0]);
    if (!settle(&molecules->shape, share, bonds[0], bonds[1], &settled))
        return FAULT_CONSTRAINT;
    for (int site = 0; site < SITES; site++)
        for (int k = 0; k < 3; k++)
            velocities.of[site][k] = fma(settled.of[site][k] - drifted.of[site][k],
                                         molecules->inverse_dt, velocities.of[site][k]);
    forecast_molecule(atoms, i, share, &velocities, &dynamics->kicks);

    AtomState centre = site_state(molecule, 0);
    AtomState next = centre;
    for (int k = 0; k < 3; k++)
        next.position[k] += settled.of[0][k];
    Fault fault = end_drift(atoms, next, means.of[0], reference, &centre);
    if (fault != FAULT_NONE)
        return fault;
    molecule->fixed = centre.fixed;
    molecule->velocities = velocities;
    for (int site = 0; site < SITES; site++)
        for (int k = 0; k < 3; k++)
            molecule->positions.of[site][k] =
                centre.position[k] + (settled.of[site][k] - settled.of[0][k]);
    return FAULT_NONE;
}

FORMULA Fault advance_free(const Atoms *atoms, int i, const Dynamics *dynamics, uint64_t reference,
                           Molecule *molecule) {
    AtomState state = site_state(molecule, 0);
    Fault fault =
        advance_atom(atoms, i, molecule->masses[0], dynamics->kicks.of[0], reference, &state);
    for (int site = 0; site < SITES; site++)
        set_site(molecule, site, state.position, state.velocity);
    molecule->fixed = state.fixed;
    return fault;
}

FORMULA Dynamics dynamics_of(const Molecules *molecules, int i, const Molecule *molecule) {
    const Triple forces = molecule_forces(molecules, i, molecule);
    double inverse_centre = 1 / molecule->masses[0];
    double inverse_hydrogen = molecule->rigid ? 1 / molecule->masses[1] : 0;
    Dynamics dynamics;
    for (int site = 0; site < SITES; site++)
        for (int k = 0; k < 3; k++) {
            double acceleration = forces.of[site][k] * molecules->per_energy *
                                  (site > 0 ? inverse_hydrogen : inverse_centre);
            dynamics.accelerations.of[site][k] = acceleration;
            dynamics.kicks.of[site][k] = 0.5 * constants_of(&molecules->atoms)->dt * acceleration;
        }
    if (molecule->rigid)
        dynamics.bonds = bonds_of(&molecule->positions, inverse_centre, inverse_hydrogen);
    return dynamics;
}

FORMULA Fault find_force_fault(const Molecules *molecules, int i, const Dynamics *dynamics) {
    const Atoms *atoms = &molecules->atoms;
    double kick2 = 0;
    for (int site = 0; site < SITES; site++)
        kick2 += length_squared(dynamics->kicks.of[site]);
    if (!(kick2 < INFINITY))
        return fabs(molecules->short_sums.values[i]) < INFINITY ? FAULT_MESH : FAULT_OVERLAP;
    bool kicks = atoms->update.second_kick || atoms->update.drift;
    return kicks && !(kick2 < constants_of(atoms)->largest_kick2) ? FAULT_KICK : FAULT_NONE;
}

/* As update_atom(). `terms` start as zeros. */
FORMULA void update_molecule(const Molecules *molecules, int i, bool with_energy,
                             double terms[TOTAL_COUNT]) {
    const Atoms *atoms = &molecules->atoms;
    const Update *update = &atoms->update;
    Molecule molecule = molecule_load(molecules, i);
    uint64_t reference = atoms->packed_references[i];
    const Dynamics dynamics = dynamics_of(molecules, i, &molecule);
    for (int site = 0; site < SITES; site++)
        second_half_kick(update, dynamics.kicks.of[site], molecule.velocities.of[site]);
    if (molecule.rigid && update->second_kick)
        constrain_velocities(&dynamics.bonds, &molecule.velocities);
    for (int site = 0; site < SITES && update->measure; site++)
        terms[TOTAL_MV2] += molecule.masses[site] * length_squared(molecule.velocities.of[site]);
    if (with_energy && update->measure >= MEASURE_ENERGY)
        measure_molecule(molecules, i, &molecule, &dynamics, terms);

    Fault fault = find_force_fault(molecules, i, &dynamics);
    if (fault == FAULT_NONE && update->drift) {
        fault = molecule.rigid ? advance_rigid(molecules, i, &dynamics, reference, &molecule)
                               : advance_free(atoms, i, &dynamics, reference, &molecule);
        molecule_place(molecules, i, &molecule);
    }
    if (update->measure != MEASURE_KINETIC) /* which another update follows */
        molecule_store_next(molecules, i, &molecule);
    if (fault != FAULT_NONE)
        status_note_fault(&atoms->tally->status, fault, atom_id(atoms, i));
}
