/* How slow a run may be, given the rates of earlier ones. docs/checking.md has the error rates. */
#pragma once

enum { MOST_RATES = 20 };

typedef struct RateLimit {
    int count;     /* of the newest rates, from which the rest follows */
    double median; /* of those */
    double spread; /* the standard deviation of their logarithms, without outliers */
    double least;  /* a run below this rate fails */
} RateLimit;

/* `rates` are newest first, and there is at least one. A loss of up to `max_slowdown` always
 * passes; with NaN, that part follows from the number of rates. */
RateLimit rate_limit(const double *rates, int count, double max_slowdown);
