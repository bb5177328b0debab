/* The sums over an atom's neighbours. Back ends try the quick sums first, and repeat the
 * rare atom that is out of their range with the wide ones. */
#pragma once

#include "physics/coefficients.h"
#include "physics/fixed_sum.h"

typedef struct Separation {
    real x, y, z;
    real length2;
} Separation;

FORMULA Separation separation_of(const FixedPosition *self, const FixedPosition *other) {
    Separation apart;
    apart.x = coordinate_difference(self->at[0], other->at[0]);
    apart.y = coordinate_difference(self->at[1], other->at[1]);
    apart.z = coordinate_difference(self->at[2], other->at[2]);
    apart.length2 = real_fma(apart.z, apart.z, real_fma(apart.y, apart.y, apart.x * apart.x));
    return apart;
}

FORMULA int64_t density_between(const Coefficients *coefficients, bool alloy,
                                const FixedPosition *self, const FixedPosition *other) {
    return eam_density_term(&coefficients->eam, alloy, self, other,
                            separation_of(self, other).length2);
}

/* Each sum gains left times right. */
typedef struct PairFactors {
    real left[SUM_COUNT], right[SUM_COUNT];
    real size;
} PairFactors;

FORMULA PairFactors factors_of(const Coefficients *coefficients, Separation apart,
                               PairTerms terms) {
    real force = terms.force_over_distance;
    real virial = force * coefficients->virial_scale;
    real x = virial * apart.x;
    real y = virial * apart.y;
    PairFactors factors = {
        {force, force, force, terms.energy, terms.shift, x, y, virial * apart.z, x, x, y},
        {apart.x, apart.y, apart.z, terms.energy_scale, terms.energy_scale, apart.x, apart.y,
         apart.z, apart.y, apart.z, apart.z},
        terms.size};
    return factors;
}

FORMULA PairFactors pair_factors(const Coefficients *coefficients, Style style,
                                 const FixedPosition *self, const FixedPosition *other) {
    Separation apart = separation_of(self, other);
    return factors_of(coefficients, apart,
                      pair_terms(coefficients, style, self, other, apart.length2));
}

FORMULA int sums_wanted(bool measure) {
    return measure ? SUM_COUNT : SUM_ENERGY;
}

/* Starts as all zeros. */
typedef struct QuickPairs {
    QuickSum sums[SUM_COUNT];
    uint32_t largest; /* real_magnitude() of the sizes */
} QuickPairs;

FORMULA void quick_pairs_add(QuickPairs *quick, const PairFactors *factors, bool measure) {
    uint32_t magnitude = real_magnitude(factors->size);
    quick->largest = magnitude > quick->largest ? magnitude : quick->largest;
    for (int k = 0; k < sums_wanted(measure); k++)
        quick_sum_add(&quick->sums[k], factors->left[k], factors->right[k]);
}

FORMULA bool quick_pairs_in_range(const QuickPairs *quick, const Coefficients *coefficients,
                                  int pairs) {
    return quick->largest < real_magnitude(coefficients->bounds.quick) && pairs <= QUICK_SUM_TERMS;
}

FORMULA ForceSums quick_pairs_result(const QuickPairs *quick, int pairs, bool measure) {
    ForceSums sums = {{0}, false};
    for (int k = 0; k < sums_wanted(measure); k++)
        sums.values[k] = (double)quick_sum_value(&quick->sums[k], pairs);
    return sums;
}

/* Starts as all zeros. */
typedef struct WidePairs {
    WideSum sums[SUM_COUNT];
    bool overlap;
} WidePairs;

FORMULA void wide_pairs_add(WidePairs *wide, const Coefficients *coefficients,
                            const PairFactors *factors, bool measure) {
    if (!(factors->size < coefficients->bounds.wide)) {
        wide->overlap = true;
        return;
    }
    for (int k = 0; k < sums_wanted(measure); k++)
        wide_sum_add(&wide->sums[k], factors->left[k], factors->right[k]);
}

/* A list of more than QUICK_SUM_TERMS is summed quickly in parts, which this adds up. */
FORMULA void wide_pairs_take(WidePairs *wide, const QuickPairs *quick, int pairs, bool measure) {
    for (int k = 0; k < sums_wanted(measure); k++)
        wide_sum_add_integer(&wide->sums[k], quick_sum_value(&quick->sums[k], pairs));
}

FORMULA ForceSums wide_pairs_result(const WidePairs *wide) {
    ForceSums sums = {{0}, wide->overlap};
    for (int k = 0; k < SUM_COUNT; k++)
        sums.values[k] = wide_sum_value(&wide->sums[k]);
    return sums;
}
