/* What lets one formula compile as C11 for the CPU and as CUDA C++ for the GPU.
 *
 * Formulas use only + - * /, sqrt and explicit fma, which IEEE 754 rounds the same everywhere.
 * A change to any of them, or to their order, raises NUMERICS_VERSION. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { NUMERICS_VERSION = 2 };

#ifdef __CUDACC__
#define FORMULA static __host__ __device__ __forceinline__
#else
#define FORMULA static inline __attribute__((always_inline))
#endif

#if defined(__CUDA_ARCH__)
#define UNROLLED _Pragma("unroll")
#elif defined(__CUDACC__)
#define UNROLLED
#else
#define UNROLLED _Pragma("GCC unroll 32")
#endif

/* Sets the int `found` to the last of `count` places at which a condition on `probe` holds, or to
 * 0. It must hold for all places before that one. */
#define FIND_LAST(found, count, holds)                                                             \
    do {                                                                                           \
        (found) = 0;                                                                               \
        for (int beyond = (count); (found) + 1 < beyond;) {                                        \
            const int probe = ((found) + beyond) / 2;                                              \
            if (holds)                                                                             \
                (found) = probe;                                                                   \
            else                                                                                   \
                beyond = probe;                                                                    \
        }                                                                                          \
    } while (0)

/* Adding this to a double below 2^51 rounds it to an integer, which lands in the low bits. */
#define DOUBLE_ROUNDER 0x1.8p52

FORMULA uint64_t double_to_bits(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

FORMULA double double_from_bits(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* The GPU's forms keep its compiler from working on both halves. */
FORMULA uint32_t double_upper_bits(double value) {
#ifdef __CUDA_ARCH__
    return (uint32_t)__double2hiint(value);
#else
    return (uint32_t)(double_to_bits(value) >> 32);
#endif
}

FORMULA double double_from_halves(uint32_t upper, uint32_t lower) {
#ifdef __CUDA_ARCH__
    return __hiloint2double((int)upper, (int)lower);
#else
    return double_from_bits((uint64_t)upper << 32 | lower);
#endif
}

FORMULA uint32_t float_to_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

FORMULA float float_from_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Of a word that is not 0. */
FORMULA int leading_zeros(uint64_t word) {
#ifdef __CUDA_ARCH__
    return __clzll((long long)word);
#else
    return __builtin_clzll(word);
#endif
}

/* The integer n of a double that equals DOUBLE_ROUNDER + n. */
FORMULA int64_t rounded_integer(double biased) {
    return (int64_t)(double_to_bits(biased) - double_to_bits(DOUBLE_ROUNDER));
}

/* 1 / value, correctly rounded for normal results. The GPU's form is three instructions; the
 * start-up check proves it against division for every mantissa. If not `wanted`, the result is
 * under 2^-22 of that, or NaN for a value of 0: a GPU chooses for free, by aiming its Newton step
 * at 0. */
FORMULA float float_reciprocal_if(bool wanted, float value) {
#ifdef __CUDA_ARCH__
    float estimate;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(estimate) : "f"(value));
    return fmaf(estimate, fmaf(-value, estimate, wanted ? 1.0F : 0.0F), estimate);
#else
    return float_from_bits(float_to_bits(1.0F / value) & -(uint32_t)wanted);
#endif
}

FORMULA float float_reciprocal(float value) {
    return float_reciprocal_if(true, value);
}

/* A GPU approximates these two, so its last bits differ. */
FORMULA float float_quick_root(float value) {
#ifdef __CUDA_ARCH__
    float root;
    asm("sqrt.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(value));
    return root;
#else
    return sqrtf(value);
#endif
}

FORMULA float float_quick_inverse_root(float value) {
#ifdef __CUDA_ARCH__
    float root;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(value));
    return root;
#else
    return 1.0F / sqrtf(value);
#endif
}

/* 1 / sqrt(value) to 1e-6, from half the bits of a float value: a guess, and two Newton steps
 * biased to halve the error. */
FORMULA float float_rough_inverse_root(uint32_t half_bits) {
    float half = float_from_bits(2 * half_bits - (1U << 23));
    float rough = float_from_bits(0x5f375a86U - half_bits);
    rough *= fmaf(-half * rough, rough, 1.50088F);
    return rough * fmaf(-half * rough, rough, 1.5000006F);
}

/* The same for a double in the range of float. Going by the upper bits is faster on a GPU than
 * converting. */
FORMULA double double_rough_inverse_root(double value) {
    const uint32_t rebias = (uint32_t)(1023 - 127) << 20;
    float rough = float_rough_inverse_root(4 * (double_upper_bits(value) - rebias));
    /* Any lower half is within the error, and one that is at hand costs no instruction. */
    return double_from_halves((float_to_bits(rough) >> 3) + rebias, float_to_bits(rough));
}

FORMULA double dot_product(const double a[3], const double b[3]) {
    return fma(a[2], b[2], fma(a[1], b[1], a[0] * b[0]));
}

FORMULA void cross_product(const double a[3], const double b[3], double product[3]) {
    for (int k = 0; k < 3; k++)
        product[k] = a[(k + 1) % 3] * b[(k + 2) % 3] - a[(k + 2) % 3] * b[(k + 1) % 3];
}

FORMULA double length_squared(const double vector[3]) {
    return dot_product(vector, vector);
}

FORMULA double distance_between(const double a[3], const double b[3]) {
    const double apart[3] = {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
    return sqrt(length_squared(apart));
}
