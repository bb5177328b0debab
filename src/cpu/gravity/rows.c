/* The direct sum in double on the CPU. */
#define NBODY_MIXED 0
#include "cpu/gravity/targets.h"

FORMULA void sum_batch(const Workspace *w, const Rows *rows, int first, int slice) {
    const int count = rows->count - first < GROUP_BODIES ? rows->count - first : GROUP_BODIES;
    const Span sources = slice_of(rows->sources, rows->slices, slice);
    Targets targets = {.first = rows->first_source + first};
    targets_load(&targets, rows_target(rows, first), (size_t)rows->stride, count);
    LaneSums sums = {{{0}}};
    CALL_WITH_KIND(w->law.spline ? SPLINE : PLUMMER, rows->measure, add_sources, &sums, &targets,
                   w->sources, sources.begin, sources.end);
    for (int lane = 0; lane < count; lane++) {
        const PartialSum sum = lane_sum(&sums, lane);
        w->row_parts[slice * rows->count + first + lane] =
            (Gravitation){{sum.x, sum.y, sum.z}, sum.potential};
    }
}

SIMD_VERSIONS(sum_batch, (const Workspace *w, const Rows *rows, int first, int slice),
              (w, rows, first, slice));

void cpu_sum_rows(Device *device, const Workspace *w, const Rows *rows) {
    const Cpu *cpu = (Cpu *)device;
#pragma omp parallel for collapse(2) num_threads(cpu->threads)                                     \
    schedule(guided) if (rows->count > 4 * GROUP_BODIES)
    for (int slice = 0; slice < rows->slices; slice++)
        for (int first = 0; first < rows->count; first += GROUP_BODIES)
            sum_batch_for[cpu->simd](w, rows, first, slice);
}
