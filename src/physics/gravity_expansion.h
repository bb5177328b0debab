/* The acceleration due to a cell, in one precision: on one body from its multipole, and on a group
 * from a local expansion of that about the group's middle. Both expand the softened law. */
#pragma once

#include "physics/gravity_pair.h"

/* To second order. The moments keep their trace, which matters under softening. */
typedef struct __attribute__((aligned(16))) Multipole {
    PointMass centre;
    Vector diagonal; /* xx, yy, zz of -3 times the second moments */
    real half_trace;
    Vector across; /* xy, xz, yz */
    real softening2;
} Multipole;

FORMULA Multipole multipole_from(PointMass centre, const float moments[6], float softening2) {
    const Vector diagonal = {-3 * (real)moments[0], -3 * (real)moments[1], -3 * (real)moments[2]};
    Multipole pole = {centre,
                      diagonal,
                      (diagonal.x + diagonal.y + diagonal.z) * (real)0.5,
                      {-3 * (real)moments[3], -3 * (real)moments[4], -3 * (real)moments[5]},
                      real_larger(softening2, LEAST_SOFTENING2)};
    return pole;
}

/* From a target to a cell. With a unit vector, no power of the distance can leave the range of
 * float. `shares` are the potential and its derivatives by r^2, over those of 1 / distance. */
typedef struct Separation {
    Vector unit;
    real inverse;
    real shares[4];
} Separation;

/* The first derivative's share is the mass M inside u, and the next ones follow from its powers:
 * u^n becomes (1 - n / 3) u^n, and that (1 - n / 5) times itself. */
FORMULA void set_spline_shares(Separation *separation, Vector apart, real radius2) {
    const real distance2 = vector_dot_plus(apart, apart, LEAST_SOFTENING2);
    const real distance = distance2 * separation->inverse;
    const Strength strength = spline_strength(apart, radius2);
    const bool soft = distance2 < radius2;
    const real u = real_choose(soft, distance * inverse_root(radius2), 0);
    const real u2 = u * u;
    const real inner[2] = {u * ((real)25.6 - 32 * u), (real)6.4 * u2};
    const real outer[2] = {real_fma(u, real_fma(u, (real)(32.0 / 3), (real)-25.6), 16),
                           real_fma(u2, (real)(-32.0 / 15), (real)3.2)};
    const bool core = u < (real)0.5;
    separation->shares[0] = real_choose(soft, strength.inverse * distance, 1);
    separation->shares[1] = real_choose(soft, strength.cube * distance2 * distance, 1);
    UNROLLED
    for (int k = 0; k < 2; k++)
        separation->shares[2 + k] =
            real_choose(soft,
                        real_fma(u2 * u2, real_choose(core, inner[k], outer[k]),
                                 real_choose(core, 0, (real)(-1.0 / 15))),
                        1);
}

FORMULA void take_off_mesh_shares(Separation *separation, Vector apart) {
    const real distance2 = vector_dot_plus(apart, apart, LEAST_SOFTENING2);
    const SmoothPart mesh = smooth_part(distance2);
    const real parts[4] = {mesh.potential, mesh.force, (real)(2.0 / 3) * mesh.slope,
                           (real)(8.0 / 15) * mesh.half_curvature};
    real power = distance2 * separation->inverse;
    UNROLLED
    for (int k = 0; k < 4; k++) {
        separation->shares[k] =
            real_choose(distance2 < 1, real_fma(-power, parts[k], separation->shares[k]), 0);
        power *= distance2;
    }
}

FORMULA Separation separation_of(Vector target, Vector centre, real softening2, Softening kind) {
    Vector apart = vector_minus(centre, target);
    real inverse = inverse_root(
        vector_dot_plus(apart, apart, kind == PLUMMER ? softening2 : LEAST_SOFTENING2));
    Separation separation = {
        {apart.x * inverse, apart.y * inverse, apart.z * inverse}, inverse, {1, 1, 1, 1}};
    if (kind == SPLINE)
        set_spline_shares(&separation, apart, softening2);
    if (NBODY_PERIODIC)
        take_off_mesh_shares(&separation, apart);
    return separation;
}

FORMULA void add_multipole(PartialSum *sum, const Separation *separation, const Multipole *pole,
                           bool measure) {
    const real *shares = separation->shares;
    const real inverse2 = separation->inverse * separation->inverse;
    const Vector unit = separation->unit;
    const Vector diagonal = pole->diagonal;
    const Vector across = pole->across;
    Vector turned = {real_fma(across.y, unit.z, real_fma(across.x, unit.y, diagonal.x * unit.x)),
                     real_fma(across.z, unit.z, real_fma(across.x, unit.x, diagonal.y * unit.y)),
                     real_fma(across.z, unit.y, real_fma(across.y, unit.x, diagonal.z * unit.z))};
    real along = real_fma(turned.z, unit.z, real_fma(turned.y, unit.y, turned.x * unit.x));
    real radial = real_fma(real_fma((real)-2.5, along * shares[3], pole->half_trace * shares[2]),
                           inverse2, pole->centre.mass * shares[1]);
    add_along(sum, unit, radial * inverse2);
    add_along(sum, turned, shares[2] * inverse2 * inverse2);
    if (measure) {
        real second =
            real_fma((real)-0.5, along * shares[2], pole->half_trace * shares[1] * (real)(1.0 / 3));
        sum->potential =
            real_fma(separation->inverse, real_fma(second, inverse2, pole->centre.mass * shares[0]),
                     sum->potential);
    }
}

/* A Taylor series of the acceleration to second order, in lengths of the group's radius. After the
 * PartialSum at the middle come xx, yy, zz, xy, xz, yz, and then the third-rank terms. */
enum { LOCAL_LINEAR = 4, LOCAL_QUADRATIC = 10, LOCAL_XYZ = 19, LOCAL_TERMS = 20 };

/* The term that has axis `twice` twice and `once` once. */
FORMULA int local_quadratic(int twice, int once) {
    return LOCAL_QUADRATIC + 3 * twice + once;
}

/* The cell's second moments count at the middle alone: their gradient is of third order. */
FORMULA void local_add(real terms[LOCAL_TERMS], const Separation *separation, const Multipole *pole,
                       real radius, bool measure) {
    PartialSum middle = {terms[0], terms[1], terms[2], terms[3]};
    add_multipole(&middle, separation, pole, measure);
    terms[0] = middle.x;
    terms[1] = middle.y;
    terms[2] = middle.z;
    terms[3] = middle.potential;

    const real unit[3] = {separation->unit.x, separation->unit.y, separation->unit.z};
    const real angle = radius * separation->inverse;
    const real pull = pole->centre.mass * (separation->inverse * separation->inverse);
    const real first = pull * separation->shares[1] * angle;
    const real second = 3 * (pull * separation->shares[2] * angle);
    const real third = (real)7.5 * (pull * separation->shares[3] * angle * angle);
    const real trace = (real)-0.5 * (second * angle);
    UNROLLED
    for (int i = 0; i < 3; i++) {
        const real square = unit[i] * unit[i];
        const real product = unit[i / 2] * unit[i == 0 ? 1 : 2];
        terms[LOCAL_LINEAR + i] += real_fma(second, square, -first);
        terms[LOCAL_LINEAR + 3 + i] = real_fma(second, product, terms[LOCAL_LINEAR + 3 + i]);
        UNROLLED
        for (int k = 0; k < 3; k++)
            terms[local_quadratic(i, k)] =
                real_fma(real_fma(third, square, i == k ? 3 * trace : trace), unit[k],
                         terms[local_quadratic(i, k)]);
    }
    terms[LOCAL_XYZ] = real_fma(third * unit[2], unit[0] * unit[1], terms[LOCAL_XYZ]);
}

/* At `offset` from the middle. */
FORMULA PartialSum local_value(const real terms[LOCAL_TERMS], Vector offset, real radius) {
    const real per_radius = radius > 0 ? 1 / radius : 0;
    const real at[3] = {offset.x * per_radius, offset.y * per_radius, offset.z * per_radius};
    real acceleration[3];
    real rise = 0;
    UNROLLED
    for (int i = 0; i < 3; i++) {
        const int j = (i + 1) % 3;
        const int k = (i + 2) % 3;
        const real linear = terms[LOCAL_LINEAR + i] * at[i] +
                            terms[LOCAL_LINEAR + 2 + i + j] * at[j] +
                            terms[LOCAL_LINEAR + 2 + i + k] * at[k];
        const real squares = terms[local_quadratic(i, i)] * at[i] * at[i] +
                             terms[local_quadratic(j, i)] * at[j] * at[j] +
                             terms[local_quadratic(k, i)] * at[k] * at[k];
        const real products =
            at[i] * (terms[local_quadratic(i, j)] * at[j] + terms[local_quadratic(i, k)] * at[k]) +
            terms[LOCAL_XYZ] * at[j] * at[k];
        const real quadratic = squares + 2 * products;
        acceleration[i] = terms[i] + (linear + quadratic);
        rise += at[i] * (terms[i] + (linear * (real)0.5 + quadratic * (real)(1.0 / 3)));
    }
    PartialSum sum = {acceleration[0], acceleration[1], acceleration[2], terms[3] + radius * rise};
    return sum;
}
