/* Sums whose every term is an exact product rounded once to an integer. Order cannot change them.
 * The two kinds give the same result wherever the quick one is in range. */
#pragma once

#include "physics/real.h"

/* A QuickSum holds this many terms, each under 1,600 times 2^FRACTION_BITS. */
enum { QUICK_SUM_TERMS = 1024 };

#if NBODY_MIXED

/* Two float roundings give the upper and lower 20 bits, at the full rate of the FMA units.
 * Converting a float to 64 bits runs at an eighth of that on a GPU. */
typedef struct QuickSum {
    uint32_t high, low;
} QuickSum;

#define HIGH_ROUNDER 0x1.8p43F
#define LOW_ROUNDER 0x1.8p23F

FORMULA void quick_sum_add(QuickSum *sum, real a, real b) {
    float high = fmaf(a, b, HIGH_ROUNDER);
    float low = fmaf(a, b, (HIGH_ROUNDER + LOW_ROUNDER) - high);
    sum->high += float_to_bits(high);
    sum->low += float_to_bits(low);
}

FORMULA int64_t quick_sum_value(const QuickSum *sum, int terms) {
    int32_t high = (int32_t)(sum->high - (uint32_t)terms * float_to_bits(HIGH_ROUNDER));
    int32_t low = (int32_t)(sum->low - (uint32_t)terms * float_to_bits(LOW_ROUNDER));
    return (int64_t)high * (1 << 20) + low;
}

#else

typedef struct QuickSum {
    uint64_t bits;
} QuickSum;

FORMULA void quick_sum_add(QuickSum *sum, real a, real b) {
    sum->bits += double_to_bits(fma(a, b, DOUBLE_ROUNDER));
}

FORMULA int64_t quick_sum_value(const QuickSum *sum, int terms) {
    return (int64_t)(sum->bits - (uint64_t)terms * double_to_bits(DOUBLE_ROUNDER));
}

#endif

/* Holds terms under 2^99. Its value is high * 2^48 + low. */
typedef struct WideSum {
    int64_t high, low;
} WideSum;

FORMULA void wide_sum_add_integer(WideSum *sum, int64_t term) {
    const int64_t base = (int64_t)1 << 48;
    int64_t low = sum->low + term;
    sum->low = low & (base - 1);
    sum->high += (low - sum->low) / base;
}

FORMULA void wide_sum_add(WideSum *sum, double a, double b) {
    double high = fma(a, b * 0x1p-48, DOUBLE_ROUNDER);
    double rest = fma(high - DOUBLE_ROUNDER, -0x1p48, DOUBLE_ROUNDER);
    wide_sum_add_integer(sum, rounded_integer(fma(a, b, rest)));
    sum->high += rounded_integer(high);
}

FORMULA double wide_sum_value(const WideSum *sum) {
    return fma((double)sum->high, 0x1p48, (double)sum->low);
}
