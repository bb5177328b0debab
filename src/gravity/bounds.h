/* Boxes around bodies. */
#pragma once

#include "physics/atomic.h"

typedef struct Bounds {
    double low[3], high[3];
} Bounds;

/* Cheaper than fmin() and fmax(), since NaN does not come up. */
FORMULA double smaller(double a, double b) {
    return b < a ? b : a;
}

FORMULA double larger(double a, double b) {
    return b > a ? b : a;
}

FORMULA void bounds_include(Bounds *bounds, const double low[3], const double high[3]) {
    for (int k = 0; k < 3; k++) {
        bounds->low[k] = smaller(bounds->low[k], low[k]);
        bounds->high[k] = larger(bounds->high[k], high[k]);
    }
}

FORMULA Bounds bounds_empty(void) {
    Bounds bounds = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
    return bounds;
}

FORMULA void bounds_middle(const Bounds *bounds, double middle[3]) {
    for (int k = 0; k < 3; k++)
        middle[k] = 0.5 * (bounds->low[k] + bounds->high[k]);
}

FORMULA double bounds_longest_side(const Bounds *bounds) {
    return larger(larger(bounds->high[0] - bounds->low[0], bounds->high[1] - bounds->low[1]),
                  bounds->high[2] - bounds->low[2]);
}

/* The squared distance to the box. Rounding keeps order, so a box around this one is no further. */
FORMULA double bounds_gap2(const Bounds *bounds, const double point[3]) {
    double gap[3];
    for (int k = 0; k < 3; k++) {
        /* Twice the larger of each and 0, of which at most one is positive. */
        const double below = bounds->low[k] - point[k];
        const double above = point[k] - bounds->high[k];
        gap[k] = (below + fabs(below)) + (above + fabs(above));
    }
    return 0.25 * length_squared(gap);
}

/* The distance to the furthest corner. */
FORMULA double bounds_radius_about(const Bounds *bounds, const double point[3]) {
    double corner[3];
    for (int k = 0; k < 3; k++)
        corner[k] = larger(bounds->high[k] - point[k], point[k] - bounds->low[k]);
    return sqrt(length_squared(corner));
}

/* An integer in the order of the doubles, for atomics and reductions. It has only one zero. */
FORMULA int64_t ordered_from(double value) {
    uint64_t bits = double_to_bits(value + 0.0);
    return (int64_t)(bits >> 63 ? bits ^ 0x7fffffffffffffffU : bits);
}

FORMULA double ordered_value(int64_t ordered) {
    return double_from_bits((uint64_t)(ordered < 0 ? ordered ^ INT64_MAX : ordered));
}

/* A box that threads and ranks widen by taking maxima: the high corner, and the low one negated. */
typedef struct SharedBounds {
    int64_t sides[6];
} SharedBounds;

FORMULA SharedBounds shared_bounds_empty(void) {
    SharedBounds shared = {{INT64_MIN, INT64_MIN, INT64_MIN, INT64_MIN, INT64_MIN, INT64_MIN}};
    return shared;
}

FORMULA void shared_bounds_include(SharedBounds *shared, const Bounds *bounds) {
    for (int k = 0; k < 3; k++) {
        atomic_raise(&shared->sides[k], ordered_from(bounds->high[k]));
        atomic_raise(&shared->sides[3 + k], ordered_from(-bounds->low[k]));
    }
}

FORMULA Bounds shared_bounds_value(const SharedBounds *shared) {
    Bounds bounds;
    for (int k = 0; k < 3; k++) {
        bounds.high[k] = ordered_value(shared->sides[k]);
        bounds.low[k] = -ordered_value(shared->sides[3 + k]);
    }
    return bounds;
}
