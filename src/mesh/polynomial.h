/* Polynomials, by their coefficients from the constant on. */
#pragma once

#include "mesh/kaiser.h"

static inline Sloped polynomial_at(const double *coefficients, int terms, double x) {
    Sloped sum = {0, 0};
    for (int n = terms - 1; n >= 0; n--) {
        sum.slope = sum.slope * x + sum.value;
        sum.value = sum.value * x + coefficients[n];
    }
    return sum;
}

enum { MOST_SAMPLES = 48 };

typedef struct Samples {
    int count;
    double x[MOST_SAMPLES], y[MOST_SAMPLES], weight[MOST_SAMPLES];
} Samples;

/* By least squares. Returns the weighted sum of squares that remains. */
double polynomial_fit(const Samples *samples, int terms, double *coefficients);
