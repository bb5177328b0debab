/* The short-range part of Coulomb's law between two molecules, as physics/pme_plan.h splits it.
 * Floats add within one pair of molecules, in an order that is fixed, and integers between pairs.
 * Pairs beyond the cutoff give exactly 0, so a list may hold any of those. */
#pragma once

#include "physics/fixed_sum.h"
#include "physics/pair.h"
#include "water/molecules.h"

enum { COULOMB_SUMS = SHORT_PAIR_ENERGY };

/* Squared distances down to which quick and wide sums hold nine terms. */
#define NEAREST_QUICK ((real)0x1p-9)
#define NEAREST_WIDE ((real)0x1p-30)

FORMULA coordinate site_flags(const ShortCoulomb *coulomb, double charge, int type) {
    return flags_with_value((real)(charge * coulomb->per_charge + 0.0), type, MOST_TYPES);
}

/* Of the sites that a free atom lacks: a charge of -0. */
#define ABSENT_SITE real_to_bits((real)-0.0)

FORMULA real site_charge(const FixedPosition *site) {
    return real_from_bits(site->flags & ~(coordinate)type_mask(MOST_TYPES));
}

/* The sum of a splitting's terms. The first is 1. */
FORMULA real splitting_value(const real *coefficients, int terms, real depth) {
    real sum = coefficients[terms - 1];
    UNROLLED
    for (int k = terms - 2; k > 0; k--)
        sum = real_fma(sum, depth, coefficients[k]);
    return real_fma(sum, depth, 1);
}

#if NBODY_MIXED

/* For a value from 0 on. A GPU does this within the instruction before. */
FORMULA real at_most_one(real value) {
#ifdef __CUDA_ARCH__
    return __saturatef(value);
#else
    return value < 1 ? value : 1;
#endif
}

/* 1/r^3 - smooth. A guess at 1/r from the bits is up to 9% high, and exact at the cutoff. A
 * polynomial in its error then gives 1/r^3 to 1e-6, in two thirds of the time of Newton's steps. */
FORMULA real short_force(real distance2, real smooth) {
    real guess = float_from_bits(0x5f400000U - (float_to_bits(distance2) >> 1));
    real guess2 = guess * guess;
    real error = fmaf(-distance2, guess2, 1);
    real mend =
        fmaf(fmaf(fmaf(fmaf(1.5449008F, error, 2.0580447F), error, 1.8673704F), error, 1.4998564F),
             error, 1);
    return fmaf(guess2 * guess, mend, -smooth);
}

#else

FORMULA real at_most_one(real value) {
    return value < 1 ? value : 1;
}

FORMULA real short_force(real distance2, real smooth) {
    real inverse = real_inverse_root(distance2);
    return real_choose(distance2 < 1, fma(inverse * inverse, inverse, -smooth), 0);
}

#endif

FORMULA real short_energy(const ShortCoulomb *coulomb, int force_terms, real distance2) {
    int terms = force_terms < MOST_SPLITTING_TERMS ? force_terms + 1 : force_terms;
    real smooth = splitting_value(coulomb->WITH_PRECISION(energy), terms, 1 - distance2);
    return real_choose(distance2 < 1, real_inverse_root(distance2) - smooth, 0);
}

/* What a loop over pairs of molecules is compiled for. */
typedef struct CoulombForm {
    int width, terms;
    bool measure;
} CoulombForm;

/* The molecule whose sums these are. */
typedef struct Target {
    FixedPosition centre;
    real arms[SITES][3]; /* from the centre to each site */
    real charges[SITES];
    real cutoffs_per_point;
} Target;

FORMULA Target target_of(const ShortCoulomb *coulomb, const FixedPosition sites[SITES], int width) {
    Target target = {sites[0], {{0}}, {0}, (real)coulomb->cutoffs_per_point};
    for (int site = 0; site < width; site++) {
        target.charges[site] = site_charge(&sites[site]);
        for (int k = 0; k < 3 && site > 0; k++)
            target.arms[site][k] =
                coordinate_difference(sites[site].at[k], sites[0].at[k]) * target.cutoffs_per_point;
    }
    return target;
}

/* Each sum gains its value times coulomb_scale(). */
typedef struct CoulombTerms {
    real values[COULOMB_SUMS];
    uint32_t nearest; /* real_magnitude() of the least squared distance */
} CoulombTerms;

FORMULA real coulomb_scale(const Target *target, int sum) {
    return sum < SHORT_COULOMB ? target->charges[sum / 3] * FIXED_ONE : FIXED_ONE;
}

FORMULA bool coulomb_sum_is_wanted(CoulombForm form, int sum) {
    return sum < SHORT_COULOMB ? sum < 3 * form.width : form.measure;
}

FORMULA void measure_site_pair(const ShortCoulomb *coulomb, CoulombForm form, const real apart[3],
                               real distance2, real force, real own_charge, real charge,
                               CoulombTerms *terms) {
    real *sums = terms->values;
    sums[SHORT_COULOMB] = real_fma(
        own_charge * charge, short_energy(coulomb, form.terms, distance2), sums[SHORT_COULOMB]);
    UNROLLED
    for (int k = 0; k < 6; k++)
        sums[SHORT_VIRIAL + k] = real_fma(own_charge * force * apart[tensor_row(k)],
                                          apart[tensor_column(k)], sums[SHORT_VIRIAL + k]);
}

FORMULA CoulombTerms coulomb_terms(const ShortCoulomb *coulomb, CoulombForm form,
                                   const Target *target, const FixedPosition other[SITES]) {
    CoulombTerms terms = {{0}, UINT32_MAX};
    UNROLLED
    for (int from = 0; from < form.width; from++) {
        real charge = site_charge(&other[from]);
        UNROLLED
        for (int site = 0; site < form.width; site++) {
            real apart[3];
            UNROLLED
            for (int k = 0; k < 3; k++) {
                real points = coordinate_difference(target->centre.at[k], other[from].at[k]);
                apart[k] = site == 0
                               ? points * target->cutoffs_per_point
                               : real_fma(points, target->cutoffs_per_point, target->arms[site][k]);
            }
            real distance2 = at_most_one(
                real_fma(apart[2], apart[2], real_fma(apart[1], apart[1], apart[0] * apart[0])));
            uint32_t magnitude = real_magnitude(distance2);
            terms.nearest = magnitude < terms.nearest ? magnitude : terms.nearest;
            real smooth =
                splitting_value(coulomb->WITH_PRECISION(force), form.terms, 1 - distance2);
            real force = charge * short_force(distance2, smooth);
            UNROLLED
            for (int k = 0; k < 3; k++)
                terms.values[3 * site + k] =
                    from == 0 ? force * apart[k]
                              : real_fma(force, apart[k], terms.values[3 * site + k]);
            if (form.measure)
                measure_site_pair(coulomb, form, apart, distance2, force, target->charges[site],
                                  charge, &terms);
        }
    }
    return terms;
}

/* In fixed-point units. */
typedef struct CoulombSums {
    double values[COULOMB_SUMS];
    bool overlap;
} CoulombSums;

typedef struct QuickCoulomb {
    QuickSum sums[COULOMB_SUMS];
    uint32_t nearest;
} QuickCoulomb;

FORMULA QuickCoulomb quick_coulomb_begin(void) {
    QuickCoulomb quick;
    memset(&quick, 0, sizeof quick);
    quick.nearest = UINT32_MAX;
    return quick;
}

FORMULA void quick_coulomb_add(QuickCoulomb *quick, const ShortCoulomb *coulomb, CoulombForm form,
                               const Target *target, const FixedPosition other[SITES]) {
    const CoulombTerms terms = coulomb_terms(coulomb, form, target, other);
    quick->nearest = terms.nearest < quick->nearest ? terms.nearest : quick->nearest;
    UNROLLED
    for (int k = 0; k < COULOMB_SUMS; k++)
        if (coulomb_sum_is_wanted(form, k))
            quick_sum_add(&quick->sums[k], terms.values[k], coulomb_scale(target, k));
}

FORMULA bool quick_coulomb_in_range(const QuickCoulomb *quick, int pairs) {
    return quick->nearest >= real_magnitude(NEAREST_QUICK) && pairs <= QUICK_SUM_TERMS;
}

FORMULA CoulombSums quick_coulomb_result(const QuickCoulomb *quick, CoulombForm form, int pairs) {
    CoulombSums sums = {{0}, false};
    UNROLLED
    for (int k = 0; k < COULOMB_SUMS; k++)
        if (coulomb_sum_is_wanted(form, k))
            sums.values[k] = (double)quick_sum_value(&quick->sums[k], pairs);
    return sums;
}
