/* Gravity works in scaled units: lengths and masses times powers of two that bring the system near
 * to 1, so that floats can hold any units. Such scaling rounds nothing. */
#pragma once

#include "physics/portable.h"

/* The tree's kernels are compiled again with this set to 1, for cosmology's short range. */
#ifndef NBODY_PERIODIC
#define NBODY_PERIODIC 0
#endif

#if NBODY_PERIODIC
#define WITH_SUFFIX(name, suffix) name##suffix
#define WITH_BOUNDARY(name) WITH_SUFFIX(name, _periodic)
#else
#define WITH_BOUNDARY(name) name
#endif

typedef enum Solver { SOLVER_AUTO, SOLVER_DIRECT, SOLVER_TREE } Solver;
typedef enum SofteningKernel { KERNEL_PLUMMER, KERNEL_SPLINE } SofteningKernel;

/* A spline of this radius has the central potential of a Plummer softening of 1. */
#define SPLINE_RADIUS 2.8

/* In scaled lengths: the least softening at which float arithmetic is in range. */
#define LEAST_MIXED_SOFTENING 0x1p-20

typedef struct GravityLaw {
    Solver solver;
    bool spline;
    bool one_softening;
    double theta;
    double least_usual_group;        /* its radius, over its distance from what pulls it */
    double origin[3];                /* scaled; the middle of the system at its start */
    double length_scale, mass_scale; /* scaled units in one of the user's */
    double acceleration_unit, potential_unit;
    double least_softening, most_softening; /* scaled: Plummer lengths, or spline radii */
    double farthest;    /* scaled; how far from the origin the arithmetic reaches */
    double tide_limit;  /* scaled; see tide_on() */
    double least_orbit; /* scaled; half the radius at which the lightest body's tide reaches it */
    double side;        /* of a periodic box, which is scaled to a cutoff of 1; or 0 */
} GravityLaw;

/* A Plummer softening of 1 has the central tide of a spline of this radius. */
#define SPLINE_RADIUS_BY_TIDE 2.2

FORMULA double tide_softening2(const GravityLaw *law, double softening2) {
    return law->spline ? softening2 / (SPLINE_RADIUS_BY_TIDE * SPLINE_RADIUS_BY_TIDE) : softening2;
}

/* The square of the length below which the law is smooth. */
FORMULA double plummer_softening2(const GravityLaw *law, double softening2) {
    return softening2 * (law->spline ? 1 / (SPLINE_RADIUS * SPLINE_RADIUS) : 1);
}

/* Of a squared angular frequency. */
FORMULA double tide_unit(const GravityLaw *law) {
    return law->acceleration_unit * law->length_scale;
}

/* A particle as others sum it, in scaled units. */
typedef struct Source {
    double at[3];
    double mass;
    double softening2;
} Source;

/* In scaled units with G = 1. The potential is positive, and only known on measured steps. */
typedef struct Gravitation {
    double acceleration[3];
    double potential;
} Gravitation;
