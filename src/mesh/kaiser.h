/* The Kaiser-Bessel function less its value at the ends: I0(shape sqrt(1 - x^2)) - 1 for |x| < 1.
 * Like the prolate function, which it resembles, it has nearly all its spectrum below the frequency
 * `shape`. So it needs half the mesh points along each edge that a Gaussian and splines do. */
#pragma once

#include "physics/elementary.h"

enum { KAISER_TERMS = 64 }; /* enough for a shape of 40 */

/* A function and its derivative. */
typedef struct Sloped {
    double value, slope;
} Sloped;

/* sinh(sqrt z) / sqrt z, for |z| up to about shape^2. */
FORMULA Sloped hyperbolic_sinc(double z, double shape) {
    Sloped sum = {1, 0};
    for (int n = 12 + (int)(1.3 * shape); n > 0; n--) {
        const double ratio = 1.0 / (2 * n * (2 * n + 1));
        sum.slope = ratio * fma(z, sum.slope, sum.value);
        sum.value = fma(ratio * z, sum.value, 1.0);
    }
    return sum;
}

/* The spectrum's main lobe ends at the root of this. */
FORMULA double kaiser_band2(double shape) {
    return shape * shape + PI * PI;
}

/* Half the Fourier transform, as a function of the frequency's square, within the main lobe. */
FORMULA Sloped kaiser_spectrum(double shape, double frequency2) {
    const Sloped whole = hyperbolic_sinc(shape * shape - frequency2, shape);
    const Sloped ends = hyperbolic_sinc(-frequency2, shape);
    const Sloped spectrum = {whole.value - ends.value, ends.slope - whole.slope};
    return spectrum;
}

/* The function as a series in 1 - x^2. */
static inline void kaiser_series(double shape, double series[KAISER_TERMS]) {
    series[0] = 1;
    for (int n = 1; n < KAISER_TERMS; n++)
        series[n] = series[n - 1] * shape * shape / (4 * n * n);
    series[0] = 0;
}
