/* LAMMPS's `morse`: U = epsilon (e^2 - 2 e), with e = exp(alpha (r0 - r)).
 * Terms are rounded to 2^-30 epsilon, so in any style that is a typical energy and no prefactor. */
#pragma once

#include "physics/pair.h"

/* Besides --epsilon and --cutoff: name, form, default and help. All are positive. */
#define morse_options(OPTION)                                                                      \
    OPTION("alpha", "1/LENGTH", NULL, "Morse: steepness of the well")                              \
    OPTION("r0", "LENGTH", NULL, "Morse: distance of the minimum")

/* The length over which the force changes. Skins, limits and the choice of precision follow it. */
static inline double morse_diameter(const Pair *pair) {
    return fmin(pair->values[1], 6 / pair->values[0]);
}

/* U / epsilon, for --shift. */
static inline double morse_energy(const Pair *pair, double distance) {
    double decay = portable_exp(pair->values[0] * (pair->values[1] - distance));
    return decay * (decay - 2);
}

/* For --tail, from the integral of r^2 U beyond the cutoff. */
static inline Tail morse_tail(const Pair *pair, double count, double other_count, double volume) {
    double cutoff = pair->cutoff;
    double integral = 0;
    for (int power = 1; power <= 2; power++) {
        double length = 1 / (power * pair->values[0]);
        integral += (power == 1 ? -2 : 1) * portable_exp((pair->values[1] - cutoff) / length) *
                    length * (cutoff * cutoff + 2 * length * (cutoff + length));
    }
    double scale = 2 * PI * count * other_count / volume * pair->epsilon;
    Tail tail = {scale * integral,
                 scale * (3 * integral + cutoff * cutoff * cutoff * morse_energy(pair, cutoff))};
    return tail;
}

/* What morse_terms() needs, with lengths in diameters. */
static inline void morse_coefficients(const Pair *pair, const PairUnits *units,
                                      PairCoefficients *to) {
    to->values[0] = (real)(pair->values[0] * units->diameter);
    to->values[1] = (real)(pair->values[1] / units->diameter);
}

/* pair_terms_from() measures the terms themselves, so no parameters can overflow a sum. */
#define morse_bounds MEASURED_BOUNDS

FORMULA PairTerms morse_terms(const PairCoefficients *pair, real distance2) {
    const Distance distance = pair_distance(pair, distance2);
    real decay = real_exp(pair->values[0] * (pair->values[1] - distance.diameters));
    return pair_terms_from(pair, distance, decay * (decay - 2),
                           2 * pair->values[0] * decay * (decay - 1));
}
