/* find_ghosts() of md/loops.h, with one atomic for each warp and swap. */
#pragma once

#include "md/state.cuh"

/* All threads of a block call this. */
static __device__ __forceinline__ void find_ghosts_by_warp(const Atoms &atoms, int i, bool active) {
    __shared__ Region regions[WARP];
    double fractions[3];
    bool near_face = active && may_be_ghost(&atoms, i, fractions);
    for (int first = 0; first < atoms.swap_count && __syncthreads_or(near_face); first += WARP) {
        int swaps = min(WARP, atoms.swap_count - first);
        if (int(threadIdx.x) < swaps)
            regions[threadIdx.x] = atoms.swaps[first + threadIdx.x].region;
        __syncthreads();
        unsigned inside = 0;
#pragma unroll 2
        for (int k = 0; near_face && k < swaps; k++)
            inside |= unsigned(region_holds(&regions[k], fractions)) << k;
        for (; inside; inside &= inside - 1) {
            int swap = first + __ffs(int(inside)) - 1;
            unsigned peers = __match_any_sync(__activemask(), swap);
            int leader = __ffs(int(peers)) - 1;
            int lane = int(threadIdx.x % WARP);
            if (!atoms.packs_ghosts) {
                if (lane == leader)
                    atomic_add_wide(&atoms.cursors[swap], __popc(peers));
                continue;
            }
            int64_t place =
                lane == leader ? atomic_add_wide(&atoms.cursors[swap], __popc(peers)) : 0;
            place = __shfl_sync(peers, place, leader) + __popc(peers & ((1U << lane) - 1));
            pack_ghost(&atoms, i, swap, place);
        }
    }
}
