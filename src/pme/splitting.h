/* The short-range side of the splitting. */
#pragma once

#include "physics/pme_plan.h"

/* The best polynomials of that many terms. Returns the integral over space of the square of their
 * error in the force between two unit charges. */
double splitting_fit(Splitting *splitting, double cutoff, double shape, int terms);
