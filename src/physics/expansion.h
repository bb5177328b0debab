/* The expanding background of Lambda-CDM, flat or curved, and what follows from it. */
#pragma once

#include "physics/portable.h"

/* As they are today, when the scale factor a is 1. Curvature makes up the rest. */
typedef struct Background {
    double hubble;
    double matter, lambda, radiation; /* over the critical density */
} Background;

/* H(a). NaN where a closed universe never gets. */
double hubble_rate(const Background *background, double a);

/* Comoving leapfrog keeps the momentum a^2 dx/dt. These are the integrals of dt / a, by which the
 * comoving acceleration changes that, and of dt / a^2, by which that changes the position. */
double kick_factor(const Background *background, double from, double to);
double drift_factor(const Background *background, double from, double to);

/* The end of a step from `a` that is at most `longest` in ln a, and does not pass `until` if that
 * is above 0. Steps land on every number of two significant digits, so a run that ends on one and
 * goes on has the bits of a run that did not. */
double next_scale_factor(double a, double longest, double until);

/* The growing modes of first and second order, and their slopes by ln a. Early on they are a and
 * -3/7 a^2. */
typedef struct Growth {
    double first, first_slope, second, second_slope;
} Growth;

Growth growth_at(const Background *background, double a);
