#pragma once

#include "base/comm.h"
#include "physics/exact_sum.h"

/* Collective: every rank gets the sums over all ranks. */
static inline void exact_sums_reduce(const Comm *comm, ExactSum *sums, int count) {
    for (int k = 0; k < count; k++)
        exact_sum_carry(&sums[k]);
    comm_reduce_integers(comm, REDUCE_SUM, (int64_t *)sums, count * EXACT_SUM_LIMBS);
}
