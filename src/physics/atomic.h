/* Atomic updates that compile for OpenMP threads and for the GPU. Additions return the old value.
 */
#pragma once

#include "physics/portable.h"

// NOLINTBEGIN(readability-non-const-parameter): the check does not see the builtins write
FORMULA int atomic_add(int *counter, int amount) {
#ifdef __CUDA_ARCH__
    return atomicAdd(counter, amount);
#else
    return __atomic_fetch_add(counter, amount, __ATOMIC_RELAXED);
#endif
}

FORMULA int64_t atomic_add_wide(int64_t *sum, int64_t amount) {
#ifdef __CUDA_ARCH__
    return (int64_t)atomicAdd((unsigned long long *)sum, (unsigned long long)amount);
#else
    return __atomic_fetch_add(sum, amount, __ATOMIC_RELAXED);
#endif
}

/* Adds 1. A thread then sees all that those wrote who arrived before it. */
FORMULA int atomic_arrive(int *arrivals) {
#ifdef __CUDA_ARCH__
    __threadfence();
    int before = atomicAdd(arrivals, 1);
    __threadfence();
    return before;
#else
    return __atomic_fetch_add(arrivals, 1, __ATOMIC_ACQ_REL);
#endif
}

/* Looks first: most callers find a larger value there, and then nothing is contended. */
FORMULA void atomic_raise(int64_t *maximum, int64_t value) {
#ifdef __CUDA_ARCH__
    if (value > *(volatile int64_t *)maximum)
        atomicMax((long long *)maximum, (long long)value);
#else
    int64_t seen = __atomic_load_n(maximum, __ATOMIC_RELAXED);
    while (value > seen && !__atomic_compare_exchange_n(maximum, &seen, value, true,
                                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
#endif
}

/* The same, for a word that another block of this kernel reads. That is rare news, so only a thread
 * that has some pays for a fence. */
FORMULA void atomic_publish(int64_t *maximum, int64_t value) {
    atomic_raise(maximum, value);
#ifdef __CUDA_ARCH__
    __threadfence();
#endif
}
// NOLINTEND(readability-non-const-parameter)
