#include "physics/expansion.h"

#include "physics/elementary.h"

static double curvature(const Background *background) {
    return 1 - background->matter - background->lambda - background->radiation;
}

/* (a^2 H / H0)^2 */
static double friedmann(const Background *b, double a) {
    return b->radiation + a * (b->matter + a * (curvature(b) + a * a * b->lambda));
}

double hubble_rate(const Background *background, double a) {
    return background->hubble * sqrt(friedmann(background, a)) / (a * a);
}

/* Of dt / a^power, by Gauss's rule of three points: good to 1e-11 for the longest step. */
static double integral(const Background *background, double from, double to, int power) {
    const double weights[3] = {5.0 / 18, 8.0 / 18, 5.0 / 18};
    double sum = 0;
    for (int k = 0; k < 3; k++) {
        const double a = from + (to - from) * (0.5 + (k - 1) * sqrt(0.15));
        sum += weights[k] / (hubble_rate(background, a) * a * a * (power == 2 ? a : 1));
    }
    return (to - from) * sum;
}

double kick_factor(const Background *background, double from, double to) {
    return integral(background, from, to, 1);
}

double drift_factor(const Background *background, double from, double to) {
    return integral(background, from, to, 2);
}

/* Both parts of the fraction are exact, so it is the double that its digits parse to. */
static double next_round_number(double a) {
    double unit = 1;
    double per_unit = 1;
    while (a * per_unit < 10)
        per_unit *= 10;
    while (a / unit >= 100)
        unit *= 10;
    double digits = floor(a * per_unit / unit) - 1;
    while (digits * unit / per_unit <= a)
        digits++;
    return digits * unit / per_unit;
}

double next_scale_factor(double a, double longest, double until) {
    const double stop = fmin(next_round_number(a), until > a ? until : INFINITY);
    const double left = portable_log(stop / a);
    return left <= longest ? stop : a * portable_exp(left / ceil(left / longest));
}

static Growth growth_slope(const Background *b, double log_a, Growth growth) {
    const double a = portable_exp(log_a);
    const double pull = 1.5 * b->matter * a / friedmann(b, a);
    const double drag =
        a * (0.5 * b->matter + a * (curvature(b) + 2 * a * a * b->lambda)) / friedmann(b, a);
    return (Growth){
        growth.first_slope, pull * growth.first - drag * growth.first_slope, growth.second_slope,
        pull * (growth.second - growth.first * growth.first) - drag * growth.second_slope};
}

static Growth growth_plus(Growth growth, double step, Growth slope) {
    return (Growth){
        growth.first + step * slope.first, growth.first_slope + step * slope.first_slope,
        growth.second + step * slope.second, growth.second_slope + step * slope.second_slope};
}

/* By Runge and Kutta's rule, from Meszaros's solution for matter and radiation alone. */
Growth growth_at(const Background *background, double a) {
    enum { STEPS = 1024 };
    const double early = 1e-7 * fmin(a, 1);
    const double step = portable_log(a / early) / STEPS;
    Growth growth = {early + 2 * background->radiation / (3 * background->matter), early,
                     -3.0 / 7 * early * early, -6.0 / 7 * early * early};
    for (int k = 0; k < STEPS; k++) {
        const double log_a = portable_log(early) + k * step;
        const double at[4] = {0, 0.5 * step, 0.5 * step, step};
        const Growth start = growth;
        Growth slope = {0};
        for (int stage = 0; stage < 4; stage++) {
            slope =
                growth_slope(background, log_a + at[stage], growth_plus(start, at[stage], slope));
            growth = growth_plus(growth, step / (stage % 3 ? 3 : 6), slope);
        }
    }
    return growth;
}
