/* The acceleration due to a point, in one precision. */
#pragma once

#include "physics/gravity.h"
#include "physics/short_range.h"

/* Every squared distance has at least LEAST_SOFTENING2 added. That keeps all products finite, so a
 * particle's force on itself, and that of a massless one, is exactly 0. */
#if NBODY_MIXED

#define LEAST_SOFTENING2 0x1p-80F
#define COINCIDENT_INVERSE 0x1.fp39F

/* The one formula whose bits differ between a CPU and a GPU. */
FORMULA real inverse_root(real value) {
    return float_quick_inverse_root(value);
}

FORMULA real inverse_root_cubed(real value) {
    real root = inverse_root(value);
    return root * root * root;
}

#else

#define LEAST_SOFTENING2 0x1p-120
#define COINCIDENT_INVERSE 0x1.fp59

FORMULA real inverse_root(real value) {
    return real_inverse_root(value);
}

/* Correcting the cube of a rough root saves an operation over cubing a corrected one. */
FORMULA real inverse_root_cubed(real value) {
    double rough = double_rough_inverse_root(value);
    double error = fma(-value, rough * rough, 1.0);
    double cube = rough * rough * rough;
    return fma(cube * error, fma(error, 1.875, 1.5), cube);
}

#endif

FORMULA real softening2_of(double softening2) {
    return softening2 > LEAST_SOFTENING2 ? (real)softening2 : LEAST_SOFTENING2;
}

FORMULA real real_larger(real a, real b) {
    return real_choose(a > b, a, b);
}

typedef struct Vector {
    real x, y, z;
} Vector;

FORMULA real vector_dot_plus(Vector a, Vector b, real addend) {
    return real_fma(a.z, b.z, real_fma(a.y, b.y, real_fma(a.x, b.x, addend)));
}

FORMULA Vector vector_minus(Vector a, Vector b) {
    Vector apart = {a.x - b.x, a.y - b.y, a.z - b.z};
    return apart;
}

/* For a unit mass: the potential, and the acceleration over the distance. */
typedef struct Strength {
    real inverse, cube;
} Strength;

FORMULA Strength plummer_strength(Vector apart, real softening2) {
    real distance2 = vector_dot_plus(apart, apart, softening2);
    Strength strength = {inverse_root(distance2), inverse_root_cubed(distance2)};
    return strength;
}

/* The cubic spline of Monaghan and Lattanzio, as GADGET uses it. It is Newtonian from its radius
 * on. The 1 / u terms of its outer half are written as the Newtonian ones that they are. */
FORMULA Strength spline_strength(Vector apart, real radius2) {
    real distance2 = vector_dot_plus(apart, apart, LEAST_SOFTENING2);
    Strength newton = plummer_strength(apart, LEAST_SOFTENING2);
    real per_radius = inverse_root(radius2);
    real volume = per_radius * per_radius * per_radius;
    bool soft = distance2 < radius2;
    real u = real_choose(soft, distance2 * newton.inverse * per_radius, 0);
    real u2 = u * u;
    Strength inner = {per_radius *
                          ((real)2.8 - u2 * ((real)(16.0 / 3) + u2 * ((real)6.4 * u - (real)9.6))),
                      volume * ((real)(32.0 / 3) + u2 * (32 * u - (real)38.4))};
    real outer_potential = (real)(32.0 / 3) + u * (u * ((real)9.6 - (real)(32.0 / 15) * u) - 16);
    real outer_force = (real)(64.0 / 3) + u * (u * ((real)38.4 - (real)(32.0 / 3) * u) - 48);
    Strength outer = {per_radius * ((real)3.2 - u2 * outer_potential) -
                          newton.inverse * (real)(1.0 / 15),
                      volume * outer_force - newton.cube * (real)(1.0 / 15)};
    bool core = u < (real)0.5;
    Strength strength = {
        real_choose(soft, real_choose(core, inner.inverse, outer.inverse), newton.inverse),
        real_choose(soft, real_choose(core, inner.cube, outer.cube), newton.cube)};
    return strength;
}

/* Which loop a softening needs. Beyond a spline's radius, NEWTON gives the bits of SPLINE. */
typedef enum Softening { PLUMMER, SPLINE, NEWTON } Softening;

FORMULA Strength pair_strength(Vector apart, real softening2, Softening kind) {
    return kind == SPLINE
               ? spline_strength(apart, softening2)
               : plummer_strength(apart, kind == PLUMMER ? softening2 : LEAST_SOFTENING2);
}

/* Takes off what the mesh gives. */
FORMULA Strength within_cutoff(Strength whole, Vector apart) {
    const real distance2 = vector_dot_plus(apart, apart, LEAST_SOFTENING2);
    const SmoothPart mesh = smooth_part(distance2);
    const Strength rest = {real_choose(distance2 < 1, whole.inverse - mesh.potential, 0),
                           real_choose(distance2 < 1, whole.cube - mesh.force, 0)};
    return rest;
}

typedef struct PartialSum {
    real x, y, z;
    real potential;
} PartialSum;

FORMULA void add_along(PartialSum *sum, Vector direction, real amount) {
    sum->x = real_fma(amount, direction.x, sum->x);
    sum->y = real_fma(amount, direction.y, sum->y);
    sum->z = real_fma(amount, direction.z, sum->z);
}

/* Infinite for a mass on the very spot, which is how that is found. */
FORMULA real potential_of(Strength strength, real mass) {
    bool coincident = (strength.inverse > COINCIDENT_INVERSE) & (mass > 0);
    return real_choose(coincident, (real)INFINITY, mass * strength.inverse);
}

/* Positions here are from a point near the target. */
typedef struct __attribute__((aligned(16))) PointMass {
    Vector at;
    real mass;
} PointMass;

FORMULA PointMass point_mass_from(const double at[3], double mass, const double centre[3]) {
    PointMass point = {
        {(real)(at[0] - centre[0]), (real)(at[1] - centre[1]), (real)(at[2] - centre[2])},
        (real)mass};
    return point;
}

/* What a loop over sources is compiled for. */
typedef struct PairKind {
    Softening softening;
    bool measure;
} PairKind;

FORMULA void add_point(PartialSum *sum, Vector target, PointMass source, real softening2,
                       bool is_self, PairKind kind) {
    Vector apart = vector_minus(source.at, target);
    Strength strength = pair_strength(apart, softening2, kind.softening);
    if (NBODY_PERIODIC)
        strength = within_cutoff(strength, apart);
    add_along(sum, apart, source.mass * strength.cube);
    if (kind.measure)
        sum->potential += potential_of(strength, real_choose(is_self, 0, source.mass));
}
