/* The Lennard-Jones potential. Its terms are tuned by hand; see morse.h for what each part is. */
#pragma once

#include "physics/pair.h"

#define lj_options(OPTION)                                                                         \
    OPTION("sigma", "LENGTH", "1", "Lennard-Jones: distance at which the potential is zero")

static inline double lj_diameter(const Pair *pair) {
    return pair->values[0];
}

static inline double lj_energy(const Pair *pair, double distance) {
    double ratio2 = (pair->values[0] * pair->values[0]) / (distance * distance);
    double ratio6 = ratio2 * ratio2 * ratio2;
    return 4 * ratio6 * (ratio6 - 1);
}

static inline Tail lj_tail(const Pair *pair, double count, double other_count, double volume) {
    double sigma = pair->values[0];
    double ratio = sigma / pair->cutoff;
    double ratio3 = ratio * ratio * ratio;
    double ratio9 = ratio3 * ratio3 * ratio3;
    double scale = PI * count * (other_count * (sigma * sigma * sigma / volume)) * pair->epsilon;
    Tail tail = {scale * 8 / 3 * (ratio9 / 3 - ratio3), scale * 16 * (2 * ratio9 / 3 - ratio3)};
    return tail;
}

/* In grid points, which spares the root. */
static inline void lj_coefficients(const Pair *pair, const PairUnits *units, PairCoefficients *to) {
    double sigma = pair->values[0] * units->points_per_length;
    to->values[0] = (real)(sigma * sigma);
    to->values[1] = (real)(48 * units->force / sigma);
    to->values[2] = (real)(-24 * units->force / sigma);
}

/* The size is (sigma / r)^2: quick sums hold down to 0.76 sigma, and wide ones to a sixteenth. */
#define lj_bounds                                                                                  \
    { (real)(1 / (0.76 * 0.76)), 256 }

FORMULA PairTerms lj_terms(const PairCoefficients *pair, real distance2) {
    bool inside = distance2 < pair->cutoff2;
    real ratio2 = pair->values[0] * real_reciprocal_if(inside, distance2);
    real ratio4 = ratio2 * ratio2;
    real ratio6 = ratio4 * ratio2;
    PairTerms terms = {
        (ratio4 * ratio4) * real_fma(pair->values[1], ratio6, pair->values[2]),
        real_fma(ratio6, real_fma(4, ratio6, -4), real_choose(inside, pair->shift, 0)),
        pair->energy_scale, real_choose(inside, pair->missing_shift, 0), ratio2};
    return terms;
}
