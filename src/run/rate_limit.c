#include "run/rate_limit.h"

#include "base/order.h"

#include <math.h>

/* A speed-up has lasted if at least so many runs beat each of at least so many before them. */
enum { RUNS_SINCE_SPEED_UP = 5, RUNS_BEFORE_SPEED_UP = 3 };

enum { MOST_SLOW_BY_CHANCE = 2 };

/* In standard deviations of a normal distribution. */
static const double MEDIAN_GAP = 0.954, OUTLIER = 4;

bool rate_counts(const bool *was_slow, int count, int k) {
    int newer = k;
    int older = k;
    while (newer >= 0 && was_slow[newer])
        newer--;
    while (older < count && was_slow[older])
        older++;
    return newer >= 0 && older - newer - 1 <= MOST_SLOW_BY_CHANCE;
}

static double median_of(double *values, int count) {
    sort_doubles(values, count);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

static int count_since_speed_up(const double *rates, int count) {
    for (int since = count - RUNS_BEFORE_SPEED_UP; since >= RUNS_SINCE_SPEED_UP; since--) {
        double slowest_since = INFINITY;
        double fastest_before = 0;
        for (int k = 0; k < since; k++)
            slowest_since = fmin(slowest_since, rates[k]);
        for (int k = since; k < count; k++)
            fastest_before = fmax(fastest_before, rates[k]);
        if (slowest_since > fastest_before)
            return since;
    }
    return count;
}

/* The median gap between two values tells the outliers, and the others give a steadier figure. */
static double spread_about_zero(const double *values, int count) {
    if (count < 2)
        return 0;
    double gaps[MOST_RATES * MOST_RATES / 2];
    int pairs = 0;
    for (int i = 0; i < count; i++)
        for (int j = 0; j < i; j++)
            gaps[pairs++] = fabs(values[i] - values[j]);
    double reach = OUTLIER * median_of(gaps, pairs) / MEDIAN_GAP;
    double squares = 0;
    int kept = 0;
    for (int i = 0; i < count; i++)
        if (fabs(values[i]) <= reach) {
            squares += values[i] * values[i];
            kept++;
        }
    return sqrt(squares / fmax(1, kept - 1));
}

/* Fewer than five runs may agree by luck. From then on, 7% lies between the noise of a quiet
 * machine and a loss of 10%. */
static double slowdown_that_passes(int count) {
    return fmax(0.07, 0.62 - 0.12 * count);
}

RateLimit rate_limit(const double *rates, int count, double max_slowdown) {
    RateLimit limit = {.count =
                           count_since_speed_up(rates, count < MOST_RATES ? count : MOST_RATES)};
    double values[MOST_RATES] = {0};
    for (int k = 0; k < limit.count; k++)
        values[k] = rates[k];
    limit.median = median_of(values, limit.count);
    for (int k = 0; k < limit.count; k++)
        values[k] = log(values[k] / limit.median);
    limit.spread = spread_about_zero(values, limit.count);
    /* Two spreads where that still shows a loss of 10%, and more as the machine is noisier. */
    double spreads = fmin(3.5, limit.spread / 0.018);
    double passes = isnan(max_slowdown) ? slowdown_that_passes(limit.count) : max_slowdown;
    limit.least = limit.median * fmin(1 - passes, exp(-spreads * limit.spread));
    return limit;
}
