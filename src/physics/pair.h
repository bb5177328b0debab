/* What every pair potential gives and takes. Lengths are in lattice points. */
#pragma once

#include "physics/model.h"
#include "physics/site.h"

#define QUANTA_PER_UNIT ((real)((int64_t)1 << QUANTUM_BITS))

/* The values of the integers in which pairs are summed. */
typedef struct Quanta {
    double force, energy;
    /* A PairTerms' `size` must be under these for a QuickSum, and for a WideSum. */
    real quick_size, wide_size;
} Quanta;

/* All zero from the cutoff on. */
typedef struct PairTerms {
    real force_over_distance;  /* in quanta */
    real energy, energy_scale; /* their product is in quanta */
    real shift;                /* added to `energy`, this would make it continuous at the cutoff */
    real size;                 /* not negative; grows as the terms near the limits of the sums */
} PairTerms;

/* A GPU loads a table's entry whole. A CPU's compiler vectorises only loads of single reals. */
FORMULA real table_real(const void *table, int index) {
    return ((const real *)table)[index];
}
