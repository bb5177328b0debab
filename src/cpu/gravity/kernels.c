#include "cpu/gravity/kernels.h"

#include "gravity/loops.h"

EACH_GRAVITY_LOOP(CPU_LOOP)

static void scan_bins(Device *device, Workspace *w, int count) {
    (void)device;
    for (int bin = 0, sum = 0; bin < count; bin++) {
        sum += w->sorting.bin_starts[bin];
        w->sorting.bin_starts[bin] = sum - w->sorting.bin_starts[bin];
    }
}

static void walk(Device *device, const Workspace *w) {
    if (w->precision == PRECISION_MIXED)
        WITH_BOUNDARY(cpu_walk_mixed)((Cpu *)device, w);
    WITH_BOUNDARY(cpu_walk_double)((Cpu *)device, w);
}

const GravityKernels WITH_BOUNDARY(cpu_gravity_kernels) = {EACH_GRAVITY_LOOP(LOOP_ENTRY) scan_bins,
                                                           cpu_sum_tiles, cpu_sum_rows, walk};
