/* What the CPU's MD kernels keep for themselves. */
#pragma once

#include "cpu/device.h"
#include "md/state.h"

/* A group is this many atoms in a row, one for each SIMD lane. Its lists are padded to one length,
 * which is a multiple of the granule, so that no loop has a remainder. */
enum { LANES = 8, LIST_GRANULE = LANES };

#define EACH_LANE AS_VECTOR for (int lane = 0; lane < LANES; lane++)

/* Threads take atoms in blocks of this many. */
enum { CPU_BLOCK = 128 };

typedef struct CpuMd {
    int *bin_of, *bin_starts;
    int *order;       /* by bin */
    float *points[3]; /* of the atoms in `order` */
    uint8_t *parts;   /* the Part of each owned atom, which is that of its group */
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

FORMULA int min_int(int a, int b) {
    return a < b ? a : b;
}

FORMULA int *list_of_atom(const Atoms *atoms, int i) {
    return (int *)atoms->lists.entries + (size_t)i * atoms->lists.atom_stride;
}

/* These two take the first atom of a group. */
FORMULA int group_end(const Atoms *atoms, int first) {
    return min_int(first + LANES, atoms->counts.owned);
}

FORMULA int longest_list(const Atoms *atoms, int first) {
    int longest = 0;
    for (int i = first; i < group_end(atoms, first); i++)
        longest = atoms->lists.lengths[i] > longest ? atoms->lists.lengths[i] : longest;
    return longest;
}

/* lists.c. The first fills bin_starts and order from bin_of, without items whose bin is negative.
 */
void cpu_order_by_bin(Md *md, int items);
void cpu_build_lists(Md *md);

/* forces.c */
void cpu_compute_mixed(Md *md, Sum sum, Part part);
void cpu_compute_double(Md *md, Sum sum, Part part);
