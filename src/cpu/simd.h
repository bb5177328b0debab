/* Hot loops are compiled for the baseline and for AVX2, and chosen at run time, so that a binary
 * built on a login node suits every compute node. */
#pragma once

#ifdef __x86_64__
#include <immintrin.h>
#define TARGET_AVX2 __attribute__((target("avx2,fma,popcnt")))
#else
#define TARGET_AVX2
#endif

/* Before a short loop in which no turn reads what another writes. Left whole, it becomes one vector
 * operation. */
#ifdef __clang__
#define AS_VECTOR _Pragma("clang loop vectorize(assume_safety) vectorize_width(8) unroll(disable)")
#else
#define AS_VECTOR _Pragma("GCC ivdep") _Pragma("GCC unroll 1")
#endif

/* Defines `name`_for[], indexed by Simd, from the always-inlined void function `name`. */
#define SIMD_VERSIONS(name, parameters, arguments)                                                 \
    static void name##_baseline parameters {                                                       \
        name arguments;                                                                            \
    }                                                                                              \
    TARGET_AVX2 static void name##_avx2 parameters {                                               \
        name arguments;                                                                            \
    }                                                                                              \
    static __typeof__(name##_baseline) *const name##_for[] = {name##_baseline, name##_avx2}
