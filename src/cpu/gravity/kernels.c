#include "cpu/gravity/kernels.h"

#include "gravity/tree_kernels.h"

#include <stdlib.h>

EACH_GRAVITY_LOOP(CPU_LOOP)

static int compare_keys(const void *a, const void *b) {
    return keyed_body_before(a, b) ? -1 : keyed_body_before(b, a);
}

static void sort_keys(Device *device, Workspace *w) {
    (void)device;
    qsort(w->keys, (size_t)w->count, sizeof *w->keys, compare_keys);
}

static void walk(Device *device, const Workspace *w, Precision precision) {
    if (precision == PRECISION_MIXED)
        cpu_walk_mixed((Cpu *)device, w, precision);
    cpu_walk_double((Cpu *)device, w, precision);
}

const GravityKernels cpu_gravity_kernels = {EACH_GRAVITY_LOOP(LOOP_ENTRY) sort_keys, cpu_sum_tiles,
                                            cpu_sum_rows, walk, cpu_sum_samples};
