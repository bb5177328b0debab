#include "pme/splitting.h"

#include "mesh/polynomial.h"

/* With x = r / cutoff, E is the mean of the Kaiser-Bessel function from 0 to x, scaled. The mean of
 * u^n follows from that of u^(n-1) by parts. */
static void exact_energy(double shape, double energy[KAISER_TERMS]) {
    double series[KAISER_TERMS];
    kaiser_series(shape, series);
    double sum = 0;
    for (int n = KAISER_TERMS - 1; n >= 0; n--) {
        energy[n] = (series[n] + sum) / (2 * n + 1);
        sum = 2 * n * energy[n];
    }
    for (int n = KAISER_TERMS - 1; n >= 0; n--)
        energy[n] /= energy[0];
}

/* Fits (F - 1) / u, so that F(0) stays 1, at points that crowd towards both ends. */
double splitting_fit(Splitting *splitting, double cutoff, double shape, int terms) {
    double exact[KAISER_TERMS];
    exact_energy(shape, exact);
    for (int n = 2; n < KAISER_TERMS; n++)
        exact[n] *= 2 * n;
    Samples samples = {.count = MOST_SAMPLES};
    for (int i = 0; i < samples.count; i++) {
        const Turn turn = portable_turn((i + 0.5) / (4 * samples.count));
        const double x2 = turn.cosine * turn.cosine;
        const double u = samples.x[i] = turn.sine * turn.sine;
        samples.y[i] = polynomial_at(exact + 2, KAISER_TERMS - 2, u).value;
        samples.weight[i] = u * u * x2 * x2 * turn.sine * PI / (2 * samples.count);
    }
    *splitting = (Splitting){cutoff, shape, terms, .energy = {1}, .force = {1}};
    const double rest = polynomial_fit(&samples, terms - 1, splitting->force + 1);
    for (int n = 0; n < terms; n++)
        splitting->energy[n + 1] = splitting->force[n] / (2 * n + 2);
    return 4 * PI * rest / cutoff;
}
