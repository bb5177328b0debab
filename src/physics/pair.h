/* What every short-range potential gives and takes. Distances are in points of the fixed-point
 * grid, and terms in the fixed-point units in which they are summed. */
#pragma once

#include "physics/elementary.h"
#include "physics/fixed_position.h"
#include "physics/model.h"

#include <assert.h>

#define FIXED_ONE ((real)((int64_t)1 << FRACTION_BITS))

/* All zero from the cutoff on. */
typedef struct PairTerms {
    real force_over_distance;
    real energy, energy_scale; /* the term is their product */
    real shift;                /* added to `energy`, this would make it continuous at the cutoff */
    real size;                 /* not negative; grows as the terms near the limits of the sums */
} PairTerms;

/* A size must be under these for a QuickSum, and for a WideSum. Beyond, the run fails. */
typedef struct SizeBounds {
    real quick, wide;
} SizeBounds;

/* For a size that is at least each term over FIXED_ONE. */
#define MEASURED_BOUNDS                                                                            \
    { 1600, (real)0x1p48 }

typedef struct PairUnits {
    double points_per_length, diameter;
    double force; /* fixed-point units in epsilon over a diameter */
} PairUnits;

/* For two types of atom. A style fills in `values`. Shifts are in epsilon. */
typedef struct __attribute__((aligned(16))) PairCoefficients {
    real cutoff2, values[MOST_COEFFICIENTS];
    real shift, missing_shift, energy_scale;
    real force_scale, diameters_per_point;
} PairCoefficients;

typedef struct Distance {
    bool inside, zero;
    real diameters;
    real inverse; /* in grid points */
} Distance;

FORMULA Distance pair_distance(const PairCoefficients *pair, real distance2) {
    /* The addend is lost in any distance but 0. */
    real inverse = real_inverse_root(distance2 + (real)0x1p-20);
    Distance distance = {distance2 < pair->cutoff2, distance2 == 0,
                         distance2 * inverse * pair->diameters_per_point, inverse};
    return distance;
}

/* From U in epsilon and -dU/dr in epsilon over a diameter, with any values beyond the cutoff. */
FORMULA PairTerms pair_terms_from(const PairCoefficients *pair, Distance distance, real energy,
                                  real force) {
    bool inside = distance.inside;
    real size = real_fma(real_absolute(force), 1 + distance.diameters, real_absolute(energy)) +
                real_absolute(pair->shift + pair->missing_shift);
    PairTerms terms = {real_choose(inside, force * distance.inverse * pair->force_scale, 0),
                       real_choose(inside, energy + pair->shift, 0), pair->energy_scale,
                       real_choose(inside, pair->missing_shift, 0),
                       real_choose(inside, real_choose(distance.zero, (real)INFINITY, size), 0)};
    return terms;
}
