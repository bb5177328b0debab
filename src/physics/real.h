/* The types of one precision. Kernels that include this are compiled twice, with NBODY_MIXED set
 * to 1 and to 0. */
#pragma once

#include "physics/portable.h"

#ifndef NBODY_MIXED
#define NBODY_MIXED 0
#endif

#if NBODY_MIXED

#define WITH_PRECISION(name) name##_mixed
typedef float real;
typedef uint32_t coordinate;
enum { RANGE_BITS = 32, FRACTION_BITS = 30 };

FORMULA real real_fma(real a, real b, real c) {
    return fmaf(a, b, c);
}

/* An integer that never falls as a positive value grows, and is above them all for NaN. */
FORMULA uint32_t real_magnitude(real value) {
    return float_to_bits(value);
}

FORMULA real real_absolute(real value) {
    return fabsf(value);
}

FORMULA real real_inverse_root(real value) {
    float rough = float_rough_inverse_root(float_to_bits(value) >> 1);
    return fmaf(0.5F * rough, fmaf(-value * rough, rough, 1), rough);
}

FORMULA real real_from_bits(coordinate bits) {
    return float_from_bits(bits);
}

FORMULA coordinate real_to_bits(real value) {
    return float_to_bits(value);
}

FORMULA real coordinate_difference(coordinate a, coordinate b) {
    return (real)(int32_t)(a - b);
}

FORMULA coordinate coordinate_round(double value) {
    return (coordinate)double_to_bits(value + DOUBLE_ROUNDER);
}

#else

#define WITH_PRECISION(name) name##_double
typedef double real;
typedef uint64_t coordinate;
enum { RANGE_BITS = 52, FRACTION_BITS = 40 };

FORMULA real real_fma(real a, real b, real c) {
    return fma(a, b, c);
}

FORMULA uint32_t real_magnitude(real value) {
    return double_upper_bits(value);
}

FORMULA real real_absolute(real value) {
    return fabs(value);
}

/* Within two units in the last place, for values in the range of float, at a third of the cost of a
 * root and a division. */
FORMULA real real_inverse_root(real value) {
    double rough = double_rough_inverse_root(value);
    double error = fma(-value, rough * rough, 1.0);
    return fma(rough * error, fma(error, 0.375, 0.5), rough);
}

FORMULA real real_from_bits(coordinate bits) {
    return double_from_bits(bits);
}

FORMULA coordinate real_to_bits(real value) {
    return double_to_bits(value);
}

/* Builds the double from its bits: AVX2 cannot convert 64-bit integers, and GPUs do it slowly. */
FORMULA real coordinate_difference(coordinate a, coordinate b) {
    const uint64_t range = (uint64_t)1 << RANGE_BITS;
    uint64_t biased = (a + range / 2 - b) & (range - 1);
    return double_from_bits(biased | double_to_bits(0x1p52)) - DOUBLE_ROUNDER;
}

FORMULA coordinate coordinate_round(double value) {
    double ranges = (value * 0x1p-52 + DOUBLE_ROUNDER) - DOUBLE_ROUNDER;
    return (coordinate)rounded_integer(fma(ranges, -0x1p52, value) + DOUBLE_ROUNDER);
}

#endif

/* By masks on a CPU: a compiler turns a conditional into a branch, and then cannot vectorise. */
FORMULA real real_choose(bool condition, real if_true, real if_false) {
#ifdef __CUDA_ARCH__
    return condition ? if_true : if_false;
#else
    coordinate mask = -(coordinate)condition;
    return real_from_bits((real_to_bits(if_true) & mask) | (real_to_bits(if_false) & ~mask));
#endif
}

/* Of a positive value if `wanted`, and else so little that its cube rounds to 0 in any sum. */
FORMULA real real_reciprocal_if(bool wanted, real value) {
#if NBODY_MIXED
    return fabsf(float_reciprocal_if(wanted, value));
#else
    return real_choose(wanted, 1 / value, 0);
#endif
}

/* To about two units in the last place. The argument is held within 43, where the square of the
 * result is still a float. */
FORMULA real real_exp(real value) {
    const real rounder = NBODY_MIXED ? (real)0x1.8p23 : (real)DOUBLE_ROUNDER;
    const real inverse_factorials[] = {1,
                                       1,
                                       (real)0.5,
                                       (real)(1.0 / 6),
                                       (real)(1.0 / 24),
                                       (real)(1.0 / 120),
                                       (real)(1.0 / 720),
                                       (real)(1.0 / 5040),
                                       (real)(1.0 / 40320),
                                       (real)(1.0 / 362880),
                                       (real)(1.0 / 3628800),
                                       (real)(1.0 / 39916800),
                                       (real)(1.0 / 479001600),
                                       (real)(1.0 / 6227020800)};
    value = real_choose(value < 43, real_choose(value > -43, value, -43), 43);
    real biased = real_fma(value, (real)1.4426950408889634, rounder);
    /* Two parts of ln 2, of which the first is exact in its products. */
    real rest = real_fma(biased - rounder, (real)-0.693359375, value);
    rest = real_fma(biased - rounder, (real)2.1219444005469058e-4, rest);
    real sum = 0;
    UNROLLED
    for (int k = NBODY_MIXED ? 7 : 13; k >= 0; k--)
        sum = real_fma(sum, rest, inverse_factorials[k]);
    return real_from_bits(real_to_bits(sum) + (real_to_bits(biased) << (NBODY_MIXED ? 23 : 52)));
}
