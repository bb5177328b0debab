/* The window that spreads a particle over `order` mesh points along each edge: a Kaiser-Bessel
 * function, as one polynomial for each point. They add up to 1, so a uniform potential exerts no
 * force. */
#pragma once

enum { HIGHEST_ORDER = 12 };

#define WINDOW_TERMS(order) ((order) + 2)

/* A particle is in some cell, t past its middle. Its polynomial j in t is the share of mesh point
 * cell + j. That moves all particles alike, so it changes no force. */
typedef struct Window {
    double coefficients[HIGHEST_ORDER][WINDOW_TERMS(HIGHEST_ORDER)];
} Window;

/* From the particle to its point j, in cells. */
static inline double window_distance(int order, int j, double t) {
    return j - 0.5 * (order - 1) - t;
}

Window window_create(int order, double shape);

/* The Fourier transform at that phase per cell, which must be in the main lobe. */
double window_spectrum(int order, double shape, double phase);

/* What makes up for the window in a product of two densities. */
static inline double window_deconvolution(int order, double shape, double phase) {
    const double spectrum = window_spectrum(order, shape, phase);
    return 1 / (spectrum * spectrum);
}
