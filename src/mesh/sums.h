/* The integers in which weights add up on the mesh. */
#pragma once

#include "physics/real.h"

/* The terms of the largest weight add up to 2^WEIGHT_BITS. None is over a third of that, so a
 * rounder can make it an integer. */
enum { WEIGHT_BITS_MIXED = 23, WEIGHT_BITS_DOUBLE = 50 };

#if NBODY_MIXED
typedef int32_t MeshSum;
#define SUM_ROUNDER 0x1.8p23F
#else
typedef int64_t MeshSum;
#define SUM_ROUNDER DOUBLE_ROUNDER
#endif

/* The exact product, rounded once. Sums are unsigned while they grow, since only their end must be
 * in range. */
FORMULA coordinate sum_term(real a, real b) {
    return real_to_bits(real_fma(a, b, SUM_ROUNDER)) - real_to_bits(SUM_ROUNDER);
}

/* A sum may use a quarter of its range. Weights are spread smoothly, so one that has gone all the
 * way round has neighbours that fail this test. */
FORMULA real sum_value(MeshSum sum) {
    const real limit = (real)((coordinate)1 << (8 * sizeof sum - 3));
    const real value = (real)sum;
    return real_choose(real_absolute(value) < limit, value, (real)NAN);
}

// NOLINTNEXTLINE(readability-non-const-parameter): the check does not see the builtin write
FORMULA void sum_add_atomically(coordinate *sum, coordinate term) {
#ifndef __CUDA_ARCH__
    __atomic_fetch_add(sum, term, __ATOMIC_RELAXED);
#elif NBODY_MIXED
    atomicAdd(sum, term);
#else
    atomicAdd((unsigned long long *)sum, (unsigned long long)term);
#endif
}
