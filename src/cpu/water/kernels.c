/* Charges and rigid water on the CPU, in one precision. */
#include "cpu/md/gather.h"
#include "water/loops.h"

EACH_WATER_LOOP(CPU_LOOP)

/* One molecule's sums, as they grow. */
typedef struct Sums {
    Target target;
    QuickPairs pairs;
    QuickCoulomb charges;
    int near[BATCH + LIST_GRANULE]; /* of one batch: those with any pair within Coulomb's cutoff */
    int near_count;
} Sums;

FORMULA void sum_centres_as(const Molecules *molecules, Style style, bool measure,
                            const Batch *batch, int count, int32_t is_near[BATCH], Sums *sums) {
    /* Copies, which the compiler knows that no store can change. */
    const Coefficients coefficients = constants_of(&molecules->atoms)->coefficients;
    const FixedPosition own = sums->target.centre;
    real near2 = (real)molecules->coulomb.near2;
    QuickPairs quick = sums->pairs;
    for (int k = 0; k < count; k++) {
        const FixedPosition other = batch_position(batch, k);
        const PairFactors factors = pair_factors(&coefficients, style, &own, &other);
        quick_pairs_add(&quick, &factors, measure);
        is_near[k] = separation_of(&own, &other).length2 < near2;
    }
    sums->pairs = quick;
}

FORMULA void gather_site(const Molecules *molecules, int site, const int *list, int count,
                         GatherFunction *gather, Batch *batch) {
    for (int k = 0; k < count; k += LIST_GRANULE)
        gather(site_plane(molecules, site), sizeof(FixedPosition), list + k, 1, batch, k);
}

/* The pair style between the centres, which also finds the near molecules. */
FORMULA void sum_centres(const Molecules *molecules, const int *list, int count,
                         GatherFunction *gather, Sums *sums) {
    Batch batch;
    int32_t is_near[BATCH];
    gather_site(molecules, 0, list, count, gather, &batch);
    int interaction = constants_of(&molecules->atoms)->coefficients.style.interaction;
    bool measure = measures_pairs(molecules);
    if (interaction == STYLE_lj && !molecules->mixture && !measure)
        sum_centres_as(molecules, (Style){STYLE_lj, false}, false, &batch, count, is_near, sums);
#define SUM_IF_CHOSEN(name)                                                                        \
    else if (interaction == STYLE_##name && measure) sum_centres_as(                               \
        molecules, (Style){STYLE_##name, true}, true, &batch, count, is_near, sums);               \
    else if (interaction == STYLE_##name) sum_centres_as(molecules, (Style){STYLE_##name, true},   \
                                                         false, &batch, count, is_near, sums);
    EACH_INTERACTION(SUM_IF_CHOSEN, LEAVE_OUT)
    else __builtin_unreachable();
    int found = 0;
    for (int k = 0; k < count; k++) {
        sums->near[found] = list[k];
        found += is_near[k];
    }
    sums->near_count = found;
}

FORMULA void sum_near_as(const Molecules *molecules, CoulombForm form, const Batch batches[SITES],
                         int count, Sums *sums) {
    const Target target = sums->target;
    QuickCoulomb quick = sums->charges;
    for (int k = 0; k < count; k++) {
        FixedPosition other[SITES];
        UNROLLED
        for (int site = 0; site < form.width; site++)
            other[site] = batch_position(&batches[site], k);
        quick_coulomb_add(&quick, &molecules->coulomb, form, &target, other);
    }
    sums->charges = quick;
}

/* Returns how many it summed, with the padding. */
FORMULA int sum_near(const Molecules *molecules, int width, int padding, GatherFunction *gather,
                     Sums *sums) {
    int count = (sums->near_count + LIST_GRANULE - 1) & -LIST_GRANULE;
    for (int k = 0; k < LIST_GRANULE; k++)
        sums->near[sums->near_count + k] = padding;
    Batch batches[SITES];
    for (int site = 0; site < width; site++)
        gather_site(molecules, site, sums->near, count, gather, &batches[site]);
#define SUM_IF(wanted, measured)                                                                   \
    if (molecules->coulomb.terms == (wanted) && measures_pairs(molecules) == (measured))           \
        sum_near_as(molecules, (CoulombForm){width, wanted, measured}, batches, count, sums);
    SUM_IF(FEW_TERMS, false)
    SUM_IF(FEW_TERMS, true)
    SUM_IF(MOST_SPLITTING_TERMS, false)
    SUM_IF(MOST_SPLITTING_TERMS, true)
    return count;
}

/* False if the sums are out of range. */
FORMULA bool sum_quickly(const Molecules *molecules, int i, int width, GatherFunction *gather) {
    const Atoms *atoms = &molecules->atoms;
    const CoulombForm form = {width, molecules->coulomb.terms, measures_pairs(molecules)};
    FixedPosition sites[SITES];
    sites_load(molecules, i, width, sites);
    Sums sums;
    sums.target = target_of(&molecules->coulomb, sites, width);
    sums.pairs = (QuickPairs){0};
    sums.charges = quick_coulomb_begin();
    int listed = (atoms->lists.lengths[i] + LIST_GRANULE - 1) & -LIST_GRANULE;
    int padding = molecules->padding + padding_for(atoms->packed_references[i]);
    int near = 0;
    for (int first = 0; first < listed; first += BATCH) {
        int count = (listed - first < BATCH ? listed - first : BATCH) & -LIST_GRANULE;
        sum_centres(molecules, list_of(molecules, i) + first, count, gather, &sums);
        near += sum_near(molecules, width, padding, gather, &sums);
    }
    const ForceSums pairs[SITES] = {quick_pairs_result(&sums.pairs, listed, form.measure)};
    const CoulombSums charges = quick_coulomb_result(&sums.charges, form, near);
    short_sums_store(molecules, i, form, pairs, &charges);
    return quick_pairs_in_range(&sums.pairs, &constants_of(atoms)->coefficients, listed) &&
           quick_coulomb_in_range(&sums.charges, near);
}

FORMULA void sum_range(const Molecules *molecules, int first, int end, GatherFunction *gather,
                       Simd simd) {
    for (int i = first; i < end; i++)
        if (!(molecules->width == SITES ? sum_quickly(molecules, i, SITES, gather)
                                        : sum_quickly(molecules, i, 1, gather)))
            each_plain_pairs(simd, molecules, i, i + 1);
}

TARGET_AVX2 static void sum_range_avx2(const Molecules *molecules, int first, int end) {
    sum_range(molecules, first, end, gather_avx2, SIMD_AVX2);
}

static void each_tuned_pairs(Simd simd, const void *molecules, int first, int end) {
    if (simd == SIMD_AVX2)
        sum_range_avx2(molecules, first, end);
    else
        sum_range(molecules, first, end, gather_baseline, simd);
}

static void start_pairs(Water *water) {
    Device *device = water->md->engine.device;
    WATER_RUN(water, unpack_site, water_ghost_sites(water));
    device->run(device, (Loop)each_tuned_pairs, water_arguments(water),
                water->md->atoms.counts.owned);
}

/* Threads would fight over the tally, so each range has totals of its own. */
FORMULA void update_range(const Molecules *molecules, int first, int end) {
    int count = totals_measured(molecules->atoms.update.measure);
    Totals totals;
    memset(&totals, 0, (size_t)count * sizeof(ExactSum));
    for (int i = first; i < end; i++) {
        double terms[TOTAL_COUNT] = {0};
        update_molecule(molecules, i, true, terms);
        for (int total = 0; total < count; total++)
            exact_sum_add(&totals.sums[total], terms[total]);
    }
    for (int total = 0; total < count; total++)
#pragma omp critical
        exact_sum_merge(&molecules->atoms.tally->totals.sums[total], &totals.sums[total]);
}
SIMD_VERSIONS(update_range, (const Molecules *molecules, int first, int end),
              (molecules, first, end));

static void each_tuned_update(Simd simd, const void *molecules, int first, int end) {
    update_range_for[simd](molecules, first, end);
}

static void update(Water *water) {
    Device *device = water->md->engine.device;
    device->run(device, (Loop)each_tuned_update, water_arguments(water),
                water->md->atoms.counts.owned);
}

static double best_skin(int64_t molecules) {
    (void)molecules;
    return 0.25;
}

const WaterKernels WITH_PRECISION(cpu_water_kernels) = {
    EACH_WATER_LOOP(LOOP_ENTRY).set_constants = water_set_constants,
    .point_size = sizeof(MeshPoint),
    .force_size = sizeof(MeshForce),
    .start_pairs = start_pairs,
    .update = update,
    .best_skin = best_skin};
