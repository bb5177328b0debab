/* Forces and update on the CPU, fused, in one precision. */
#include "cpu/md/gather.h"
#include "md/plain.h"

/* One atom's list. */
typedef struct Neighbours {
    const FixedPosition *positions;
    FixedPosition own;
    const int *list;
    int padded_length;
    GatherFunction *gather;
} Neighbours;

FORMULA Neighbours neighbours_of(const Atoms *atoms, int i, GatherFunction *gather) {
    const FixedPosition *positions = atoms->neighbours;
    return (Neighbours){positions, positions[i],
                        (const int *)atoms->lists.entries + (size_t)i * atoms->lists.atom_stride,
                        (atoms->lists.lengths[i] + LIST_GRANULE - 1) & -LIST_GRANULE, gather};
}

/* Gathering first leaves a loop over contiguous memory, which compilers vectorise. */
FORMULA int gather_batch(const Neighbours *neighbours, int first, Batch *batch) {
    int left = neighbours->padded_length - first;
    int count = (left < BATCH ? left : BATCH) & -LIST_GRANULE;
    for (int k = 0; k < count; k += LIST_GRANULE)
        neighbours->gather(neighbours->positions, neighbours->list + first + k, batch, k);
    return count;
}

/* False if the sums are out of range. */
FORMULA bool sum_quickly_as(const Coefficients *coefficients, Style style,
                            const Neighbours *neighbours, bool measure, ForceSums *sums) {
    QuickPairs quick = {0};
    for (int first = 0; first < neighbours->padded_length; first += BATCH) {
        Batch batch;
        int count = gather_batch(neighbours, first, &batch);
        for (int k = 0; k < count; k++) {
            const FixedPosition other = batch_position(&batch, k);
            const PairFactors factors = pair_factors(coefficients, style, &neighbours->own, &other);
            quick_pairs_add(&quick, &factors, measure);
        }
    }
    *sums = quick_pairs_result(&quick, neighbours->padded_length, measure);
    return quick_pairs_in_range(&quick, coefficients, neighbours->padded_length);
}

/* With a loop compiled for each case. */
FORMULA bool sum_quickly(const Coefficients *coefficients, const Neighbours *neighbours,
                         bool measure, ForceSums *sums) {
#define SUM_IF(name, mixed, measured)                                                              \
    if (coefficients->style.interaction == STYLE_##name &&                                         \
        coefficients->style.mixture == (mixed) && measure == (measured))                           \
        return sum_quickly_as(coefficients, (Style){STYLE_##name, mixed}, neighbours, measured,    \
                              sums);
#define SUM_IF_CHOSEN(name)                                                                        \
    SUM_IF(name, false, false)                                                                     \
    SUM_IF(name, true, false) SUM_IF(name, false, true) SUM_IF(name, true, true)
    EACH_STYLE(SUM_IF_CHOSEN)
    __builtin_unreachable();
}

FORMULA int64_t sum_density(const Coefficients *coefficients, const Neighbours *neighbours) {
    int64_t density = 0;
    for (int first = 0; first < neighbours->padded_length; first += BATCH) {
        Batch batch;
        int count = gather_batch(neighbours, first, &batch);
        for (int k = 0; k < count; k++) {
            const FixedPosition other = batch_position(&batch, k);
            density += density_between(coefficients, true, &neighbours->own, &other);
        }
    }
    return density;
}

/* One thread's share of a loop. */
typedef struct Task {
    const Md *md;
    Sum sum;
    Part part;
    Totals totals;
} Task;

FORMULA void compute_block(Task *task, int first, GatherFunction *gather) {
    const Atoms *atoms = &task->md->atoms;
    const uint8_t *parts = ((const CpuMd *)task->md->own)->parts;
    /* A copy, which the compiler knows that no store can change. */
    const Coefficients coefficients = constants_of(atoms)->coefficients;
    const Measure measure = atoms->update.measure;
    for (int i = first; i < first + CPU_BLOCK && i < atoms->counts.owned; i++) {
        if (parts[i] != task->part)
            continue;
        const Neighbours neighbours = neighbours_of(atoms, i, gather);
        if (task->sum == SUM_DENSITIES) {
            embed_atom(atoms, i, neighbours.own, sum_density(&coefficients, &neighbours));
            continue;
        }
        ForceSums sums;
        if (task->sum == SUM_NOTHING)
            sums = kept_forces(atoms, i);
        else if (!sum_quickly(&coefficients, &neighbours, measure >= MEASURE_ENERGY, &sums))
            sums = sum_pairs(atoms, i);
        double terms[TOTAL_COUNT];
        update_atom(atoms, i, &sums, true, terms);
        for (int total = 0; total < totals_measured(measure); total++)
            exact_sum_add(&task->totals.sums[total], terms[total]);
    }
}

static void compute_block_baseline(Task *task, int first) {
    compute_block(task, first, gather_baseline);
}

TARGET_AVX2 static void compute_block_avx2(Task *task, int first) {
    compute_block(task, first, gather_avx2);
}

void WITH_PRECISION(cpu_compute)(Md *md, Sum sum, Part part) {
    const Atoms *atoms = &md->atoms;
    if (part == PART_BOUNDARY && atoms->counts.received == 0)
        return;
    for (int which = 0; which < PADDING_ATOMS; which++)
        ((FixedPosition *)atoms->neighbours)[atoms->stored + which] = fixed_padding(which);
#pragma omp parallel num_threads(cpu_team(md))
    {
        Task task = {.md = md, .sum = sum, .part = part};
#pragma omp for schedule(dynamic) nowait
        for (int first = 0; first < atoms->counts.owned; first += CPU_BLOCK)
            (cpu_md_simd(md) == SIMD_AVX2 ? compute_block_avx2 : compute_block_baseline)(&task,
                                                                                         first);
#pragma omp critical
        for (int total = 0; total < totals_measured(atoms->update.measure); total++)
            exact_sum_merge(&atoms->tally->totals.sums[total], &task.totals.sums[total]);
    }
}
