#include "mesh/window.h"

#include "mesh/polynomial.h"

/* Each piece interpolates at Chebyshev's extrema. Those include its ends, so the pieces join, and
 * the energy is continuous. */
Window window_create(int order, double shape) {
    double series[KAISER_TERMS];
    kaiser_series(shape, series);
    Samples samples = {.count = WINDOW_TERMS(order)};
    double values[WINDOW_TERMS(HIGHEST_ORDER)][HIGHEST_ORDER];
    double totals[WINDOW_TERMS(HIGHEST_ORDER)] = {0};
    for (int i = 0; i < samples.count; i++) {
        samples.x[i] = 0.5 * portable_turn(0.5 * i / (samples.count - 1)).cosine;
        samples.weight[i] = 1;
        for (int j = 0; j < order; j++) {
            const double x = window_distance(order, j, samples.x[i]) / (0.5 * order);
            totals[i] += values[i][j] = polynomial_at(series, KAISER_TERMS, 1 - x * x).value;
        }
    }
    Window window = {0};
    for (int j = 0; j < order; j++) {
        for (int i = 0; i < samples.count; i++)
            samples.y[i] = values[i][j] / totals[i];
        polynomial_fit(&samples, samples.count, window.coefficients[j]);
    }
    return window;
}

double window_spectrum(int order, double shape, double phase) {
    const double frequency = 0.5 * order * phase;
    return kaiser_spectrum(shape, frequency * frequency).value / kaiser_spectrum(shape, 0).value;
}
