#include "mesh/polynomial.h"

/* One of the polynomials that are orthogonal over the samples. */
typedef struct Basis {
    double values[MOST_SAMPLES], coefficients[MOST_SAMPLES + 1];
    double norm;
} Basis;

static double inner_product(const Samples *samples, const double *a, const double *b) {
    double sum = 0;
    for (int i = 0; i < samples->count; i++)
        sum += samples->weight[i] * a[i] * b[i];
    return sum;
}

/* By Stieltjes's recurrence. */
static Basis next_basis(const Samples *samples, const Basis *last, const Basis *before) {
    Basis next = {0};
    for (int i = 0; i < samples->count; i++)
        next.values[i] = samples->x[i] * last->values[i];
    const double centre = inner_product(samples, next.values, last->values) / last->norm;
    const double ratio = last->norm / before->norm;
    for (int i = 0; i < samples->count; i++)
        next.values[i] -= centre * last->values[i] + ratio * before->values[i];
    for (int n = 0; n <= MOST_SAMPLES; n++)
        next.coefficients[n] = (n > 0 ? last->coefficients[n - 1] : 0) -
                               centre * last->coefficients[n] - ratio * before->coefficients[n];
    next.norm = inner_product(samples, next.values, next.values);
    return next;
}

double polynomial_fit(const Samples *samples, int terms, double *coefficients) {
    Samples rest = *samples;
    Basis before = {.norm = 1};
    Basis basis = {.coefficients = {1}};
    for (int i = 0; i < samples->count; i++)
        basis.values[i] = 1;
    basis.norm = inner_product(samples, basis.values, basis.values);
    memset(coefficients, 0, (size_t)terms * sizeof *coefficients);
    for (int degree = 0; degree < terms; degree++) {
        const double amount = inner_product(samples, rest.y, basis.values) / basis.norm;
        for (int i = 0; i < samples->count; i++)
            rest.y[i] -= amount * basis.values[i];
        for (int n = 0; n <= degree; n++)
            coefficients[n] += amount * basis.coefficients[n];
        const Basis next = next_basis(samples, &basis, &before);
        before = basis;
        basis = next;
    }
    return inner_product(samples, rest.y, rest.y);
}
