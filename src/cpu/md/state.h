/* What the CPU's MD kernels keep for themselves. */
#pragma once

#include "cpu/device.h"
#include "md/state.h"

/* Lists are padded to a multiple of this, so that the force loop has no remainder. */
enum { LIST_GRANULE = 8 };

/* Threads take atoms in blocks of this many. */
enum { CPU_BLOCK = 128 };

typedef struct CpuMd {
    int *bin_of, *bin_starts;
    int *order;       /* by bin */
    float *points[3]; /* of the atoms in `order` */
    uint8_t *parts;   /* the Part of each owned atom */
} CpuMd;

static inline Simd cpu_md_simd(const Md *md) {
    return ((const Cpu *)md->engine.device)->simd;
}

/* Threads cost more than they give to a loop over a few atoms. */
static inline int cpu_team(const Md *md) {
    int useful = md->atoms.counts.owned / CPU_BLOCK + 1;
    int threads = ((const Cpu *)md->engine.device)->threads;
    return useful < threads ? useful : threads;
}

/* lists.c. The first fills bin_starts and order from bin_of, without items whose bin is negative.
 */
void cpu_order_by_bin(Md *md, int items);
void cpu_build_lists(Md *md);

/* forces.c */
void cpu_compute_mixed(Md *md, Sum sum, Part part);
void cpu_compute_double(Md *md, Sum sum, Part part);
