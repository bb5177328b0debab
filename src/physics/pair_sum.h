/* What one particle feels from its neighbours. Back ends try the quick sums first, and repeat the
 * rare particle that is out of their range with the wide ones. */
#pragma once

#include "physics/fixed_sum.h"
#include "physics/laws.h"

/* The sums of a particle. All but the force count each of its pairs in full. */
enum { SUM_FORCE = 0, SUM_ENERGY = 3, SUM_SHIFT, SUM_VIRIAL, SUM_COUNT = SUM_VIRIAL + 6 };

typedef struct Felt {
    double sums[SUM_COUNT]; /* in quanta */
    bool overlap;
} Felt;

typedef struct Separation {
    real x, y, z;
    real length2;
} Separation;

FORMULA Separation separation_of(const Site *self, const Site *other) {
    Separation apart;
    apart.x = coordinate_difference(self->at[0], other->at[0]);
    apart.y = coordinate_difference(self->at[1], other->at[1]);
    apart.z = coordinate_difference(self->at[2], other->at[2]);
    apart.length2 = real_fma(apart.z, apart.z, real_fma(apart.y, apart.y, apart.x * apart.x));
    return apart;
}

/* Each sum gains left times right. */
typedef struct PairFactors {
    real left[SUM_COUNT], right[SUM_COUNT];
    real size;
} PairFactors;

FORMULA PairFactors pair_factors(const Laws *laws, Form form, const Site *self, const Site *other) {
    Separation apart = separation_of(self, other);
    PairTerms terms = pair_terms(laws, form, self, other, apart.length2);
    real force = terms.force_over_distance;
    real virial = force * laws->virial_scale;
    real x = virial * apart.x;
    real y = virial * apart.y;
    PairFactors factors = {
        {force, force, force, terms.energy, terms.shift, x, y, virial * apart.z, x, x, y},
        {apart.x, apart.y, apart.z, terms.energy_scale, terms.energy_scale, apart.x, apart.y,
         apart.z, apart.y, apart.z, apart.z},
        terms.size};
    return factors;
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

FORMULA bool quick_pairs_in_range(const QuickPairs *quick, const Laws *laws, int pairs) {
    return quick->largest < real_magnitude(laws->quanta.quick_size) && pairs <= QUICK_SUM_TERMS;
}

FORMULA Felt quick_pairs_result(const QuickPairs *quick, int pairs, bool measure) {
    Felt felt = {{0}, false};
    for (int k = 0; k < sums_wanted(measure); k++)
        felt.sums[k] = quick_sum_value(&quick->sums[k], pairs);
    return felt;
}

/* Starts as all zeros. */
typedef struct WidePairs {
    WideSum sums[SUM_COUNT];
    bool overlap;
} WidePairs;

FORMULA void wide_pairs_add(WidePairs *wide, const Laws *laws, const PairFactors *factors,
                            bool measure) {
    if (!(factors->size < laws->quanta.wide_size)) {
        wide->overlap = true;
        return;
    }
    for (int k = 0; k < sums_wanted(measure); k++)
        wide_sum_add(&wide->sums[k], factors->left[k], factors->right[k]);
}

FORMULA Felt wide_pairs_result(const WidePairs *wide) {
    Felt felt = {{0}, wide->overlap};
    for (int k = 0; k < SUM_COUNT; k++)
        felt.sums[k] = wide_sum_value(&wide->sums[k]);
    return felt;
}
