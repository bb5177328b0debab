#include "physics/exact_sum.h"

void exact_sum_merge(ExactSum *sum, const ExactSum *other) {
    for (int k = 0; k < EXACT_SUM_LIMBS; k++)
        sum->limbs[k] += other->limbs[k];
}

void exact_sum_carry(ExactSum *sum) {
    const int64_t base = (int64_t)1 << LIMB_BITS;
    for (int k = 0; k + 1 < EXACT_SUM_LIMBS; k++) {
        int64_t kept = sum->limbs[k] & (base - 1);
        sum->limbs[k + 1] += (sum->limbs[k] - kept) / base;
        sum->limbs[k] = kept;
    }
}

double exact_sum_value(const ExactSum *sum) {
    ExactSum magnitude = *sum;
    exact_sum_carry(&magnitude);
    bool negative = magnitude.limbs[EXACT_SUM_LIMBS - 1] < 0;
    if (negative) {
        for (int k = 0; k < EXACT_SUM_LIMBS; k++)
            magnitude.limbs[k] = -magnitude.limbs[k];
        exact_sum_carry(&magnitude);
    }
    double value = 0;
    for (int k = 0; k < EXACT_SUM_LIMBS; k++)
        if (magnitude.limbs[k] != 0)
            value += ldexp((double)magnitude.limbs[k], LIMB_BITS * k - 1074);
    return negative ? -value : value;
}
