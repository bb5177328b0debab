/* How slow a run may be, given the rates of earlier ones. docs/checking.md has the error rates. */
#pragma once

#include <stdbool.h>

enum { MOST_RATES = 20 };

typedef struct RateLimit {
    int count;     /* of the newest rates, from which the rest follows */
    double median; /* of those */
    double spread; /* the standard deviation of their logarithms, without outliers */
    double least;  /* a run below this rate fails */
} RateLimit;

/* Whether run `k` counts, among runs that are newest first. One or two that failed for slowness and
 * were followed by one that did not show the machine's noise. A loss that lasts never counts. */
bool rate_counts(const bool *was_slow, int count, int k);

/* `rates` are newest first, and there is at least one. A loss of up to `max_slowdown` always
 * passes; with NaN, that part follows from the number of rates. */
RateLimit rate_limit(const double *rates, int count, double max_slowdown);
