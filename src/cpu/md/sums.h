/* The sums over the lists of a group. */
#pragma once

#include "cpu/md/pairs.h"

/* QuickPairs by lane. The words of a QuickSum add like integers. */
enum { SUM_WORDS = sizeof(QuickSum) / sizeof(coordinate) };
typedef struct LaneSums {
    _Alignas(32) coordinate words[SUM_COUNT][SUM_WORDS][LANES];
    uint32_t largest[LANES];
} LaneSums;

typedef union SumWords {
    QuickSum sum;
    coordinate words[SUM_WORDS];
} SumWords;

/* Three sums at a time stay in registers. */
FORMULA void add_terms(const Coefficients *coefficients, const Pairs *pairs, int first, int end,
                       LaneSums *sums) {
    for (int k = 0; k < pairs->entries; k++)
        EACH_LANE {
            const PairFactors factors =
                factors_of(coefficients,
                           (Separation){pairs->x[k][lane], pairs->y[k][lane], pairs->z[k][lane], 0},
                           (PairTerms){pairs->force[k][lane], pairs->energy[k][lane],
                                       pairs->energy_scale[k][lane], pairs->shift[k][lane], 0});
            UNROLLED
            for (int sum = first; sum < end; sum++) {
                SumWords term = {0};
                quick_sum_add(&term.sum, factors.left[sum], factors.right[sum]);
                UNROLLED
                for (int word = 0; word < SUM_WORDS; word++)
                    sums->words[sum][word][lane] += term.words[word];
            }
        }
}

FORMULA void add_batch(Simd simd, const Coefficients *coefficients, const Group *group, int first,
                       bool measure, LaneSums *sums) {
    Pairs pairs;
    const Style style = coefficients->style;
    find_separations(simd, group, first, &pairs);
#define TERMS_IF(name, mixed, measured)                                                            \
    if (style.interaction == STYLE_##name && style.mixture == (mixed) && measure == (measured))    \
        find_terms(simd, coefficients, (Style){STYLE_##name, mixed}, group, measured, &pairs,      \
                   sums->largest);
#define TERMS_OF(name)                                                                             \
    TERMS_IF(name, false, false)                                                                   \
    TERMS_IF(name, true, false) TERMS_IF(name, false, true) TERMS_IF(name, true, true)
    EACH_STYLE(TERMS_OF)
    add_terms(coefficients, &pairs, SUM_FORCE, SUM_ENERGY, sums);
    if (!measure)
        return;
    add_terms(coefficients, &pairs, SUM_ENERGY, SUM_VIRIAL, sums);
    add_terms(coefficients, &pairs, SUM_VIRIAL, SUM_VIRIAL + 3, sums);
    add_terms(coefficients, &pairs, SUM_VIRIAL + 3, SUM_COUNT, sums);
}

FORMULA QuickPairs quick_pairs_of(const LaneSums *sums, int lane, bool measure) {
    QuickPairs quick = {.largest = sums->largest[lane]};
    for (int sum = 0; sum < sums_wanted(measure); sum++) {
        SumWords value;
        for (int word = 0; word < SUM_WORDS; word++)
            value.words[word] = sums->words[sum][word][lane];
        quick.sums[sum] = value.sum;
    }
    return quick;
}

/* Returns a bit for each lane whose sums were out of the quick range, and so are of no use. */
FORMULA unsigned sum_forces(Simd simd, const Coefficients *coefficients, const Group *group,
                            bool measure, ForceSums results[LANES]) {
    bool in_parts = group->longest > QUICK_SUM_TERMS;
    WidePairs wide[LANES];
    if (in_parts)
        memset(wide, 0, sizeof wide);
    unsigned failed = 0;
    int first = 0;
    do {
        int terms = min_int(group->longest - first, QUICK_SUM_TERMS);
        LaneSums sums;
        memset(sums.words, 0, (size_t)sums_wanted(measure) * sizeof *sums.words);
        memset(sums.largest, 0, sizeof sums.largest);
        for (int end = first + terms; first < end; first += ENTRIES)
            add_batch(simd, coefficients, group, first, measure, &sums);
        for (int lane = 0; lane < LANES; lane++) {
            const QuickPairs quick = quick_pairs_of(&sums, lane, measure);
            failed |= (unsigned)!quick_pairs_in_range(&quick, coefficients, terms) << lane;
            if (in_parts)
                wide_pairs_take(&wide[lane], &quick, terms, measure);
            results[lane] = in_parts ? wide_pairs_result(&wide[lane])
                                     : quick_pairs_result(&quick, terms, measure);
        }
    } while (first < group->longest);
    return failed;
}

FORMULA void sum_densities(Simd simd, const Coefficients *coefficients, const Group *group,
                           bool alloy, int64_t densities[LANES]) {
    const EamSplines *eam = &coefficients->eam;
    for (int first = 0; first < group->longest; first += ENTRIES) {
        Pairs pairs;
        find_separations(simd, group, first, &pairs);
        find_rows(coefficients, (Style){STYLE_eam, alloy}, group, &pairs);
        for (int k = 0; k < pairs.entries; k++) {
            Batch rows;
            gather_for(simd)(eam->densities, sizeof(Cubic), pairs.mine[k], 1, &rows, 0);
            EACH_LANE {
                const TablePoint point = point_at(eam, &pairs, k, lane);
                densities[lane] += eam_density_from(eam, cubic_at(&rows, lane), point);
            }
        }
    }
}
