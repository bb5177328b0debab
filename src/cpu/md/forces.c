/* Forces and update on the CPU, fused, in one precision. */
#include "cpu/md/advance.h"
#include "cpu/md/sums.h"

/* One thread's share of a loop. */
typedef struct Task {
    const Md *md;
    Sum sum;
    Part part;
    Totals totals;
} Task;

FORMULA void embed_group(const Atoms *atoms, const Coefficients *coefficients, int first,
                         Simd simd) {
    const Group group = group_from(atoms, first);
    int64_t densities[LANES] = {0};
    if (coefficients->style.mixture)
        sum_densities(simd, coefficients, &group, true, densities);
    else
        sum_densities(simd, coefficients, &group, false, densities);
    for (int i = first; i < group_end(atoms, first); i++)
        embed_atom(atoms, i, group.positions[i], densities[i - first]);
}

FORMULA void update_group(Task *task, const Coefficients *coefficients, int first, Simd simd) {
    const Atoms *atoms = &task->md->atoms;
    const Update *update = &atoms->update;
    int count = group_end(atoms, first) - first;
    ForceSums sums[LANES];
    unsigned failed = 0;
    if (task->sum == SUM_FORCES) {
        prefetch_state(atoms, first + count - 1);
        const Group group = group_from(atoms, first);
        failed = update->measure >= MEASURE_ENERGY
                     ? sum_forces(simd, coefficients, &group, true, sums)
                     : sum_forces(simd, coefficients, &group, false, sums);
    } else {
        for (int lane = 0; lane < count; lane++)
            sums[lane] = kept_forces(atoms, first + lane);
    }
    int pending[LANES];
    if (count < LANES || !update->second_kick || !update->drift || update->measure)
        memset(pending, 1, sizeof pending);
    else if (constants_of(atoms)->langevin)
        advance_lanes(atoms, first, sums, true, pending);
    else
        advance_lanes(atoms, first, sums, false, pending);
    for (int lane = 0; lane < count; lane++) {
        if (!pending[lane] && !(failed >> lane & 1))
            continue;
        if (failed >> lane & 1)
            sums[lane] = sum_pairs(atoms, first + lane);
        double terms[TOTAL_COUNT];
        update_atom(atoms, first + lane, &sums[lane], true, terms);
        for (int total = 0; total < totals_measured(update->measure); total++)
            exact_sum_add(&task->totals.sums[total], terms[total]);
    }
}

FORMULA void compute_block(Task *task, int first, Simd simd) {
    const Atoms *atoms = &task->md->atoms;
    const uint8_t *parts = ((const CpuMd *)task->md->own)->parts;
    /* A copy, which the compiler knows that no store can change. */
    const Coefficients coefficients = constants_of(atoms)->coefficients;
    for (int end = min_int(first + CPU_BLOCK, atoms->counts.owned); first < end; first += LANES) {
        if (parts[first] != task->part)
            continue;
        if (task->sum == SUM_DENSITIES)
            embed_group(atoms, &coefficients, first, simd);
        else
            update_group(task, &coefficients, first, simd);
    }
}

static void compute_block_baseline(Task *task, int first) {
    compute_block(task, first, SIMD_BASELINE);
}

TARGET_AVX2 static void compute_block_avx2(Task *task, int first) {
    compute_block(task, first, SIMD_AVX2);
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
