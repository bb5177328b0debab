/* What the kernels over tiles share, in one precision: their arguments, the wide sums and the
 * update. */
#pragma once

#include "md/tally.cuh"

extern "C" {
#include "md/plain.h"
}

namespace {

struct Caches {
    const int *atoms; /* at each place of each cache */
    int room;         /* of the largest; 0 if the lists are not cached */
};

/* All that these kernels take. */
struct Launch {
    Atoms atoms;
    const Tile *tiles;
    Caches caches;
    unsigned blocks; /* of the interior and the boundary together */
    int longest_list;
    int interior_tiles, boundary_offset; /* blocks past the first skip the second */

    __device__ Tile tile_of(int block) const {
        return tiles[block + (block < interior_tiles ? 0 : boundary_offset)];
    }
};

/* A thread's atom. Threads beyond the tile's count stand by, with the first one's. */
struct Thread {
    Tile tile;
    bool active;
    int i;

    __device__ explicit Thread(const Launch &launch)
        : tile(launch.tile_of(int(blockIdx.x))), active(int(threadIdx.x) < tile.count()),
          i(tile.first + (active ? int(threadIdx.x) : 0)) {}
};

__device__ FixedPosition own_position(const Launch &launch, const Thread &thread) {
    return static_cast<const FixedPosition *>(launch.atoms.neighbours)[thread.i];
}

/* An image is its source, shifted. */
struct ImageSources {
    int stored;
    const SendEntry *entries; /* by the image's number */

    __device__ explicit ImageSources(const Atoms &atoms)
        : stored(atoms.stored), entries(in_register(atoms.send_list + (atoms.sent - stored))) {}

    __device__ SendEntry source_of(int atom) const {
        SendEntry entry = {atom, -1};
        if (atom >= stored) {
            const int2 pair = __ldg(reinterpret_cast<const int2 *>(&entries[atom]));
            entry = {pair.x, pair.y};
        }
        return entry;
    }
};

/* A list of either kind, for one thread. Slow, and small in code. */
template <class Visit>
__device__ void for_each_alone(const Atoms &atoms, const Caches &caches, const Tile &tile, int i,
                               Visit visit) {
    const uint16_t *places =
        static_cast<const uint16_t *>(atoms.lists.entries) + size_t(i) * GROUP_ENTRIES;
#pragma unroll 1
    for (int k = 0; k < atoms.lists.lengths[i]; k++) {
        int within = k % GROUP_ENTRIES;
        visit(caches.room > 0
                  ? position_of(
                        &atoms,
                        caches.atoms[tile.cache_first +
                                     places[(k - within) * atoms.lists.entry_stride + within]])
                  : neighbour_of(&atoms, i, k));
    }
}

__device__ __noinline__ ForceSums sum_widely(const Launch &launch) {
    const Thread thread(launch);
    const FixedPosition own = own_position(launch, thread);
    WidePairs wide = {};
    for_each_alone(
        launch.atoms, launch.caches, thread.tile, thread.i,
        [&](const FixedPosition &other) { add_pair_widely(&launch.atoms, &own, &other, &wide); });
    return wide_pairs_result(&wide);
}

/* Without `Measured`, the update measures the kinetic energy at most. */
template <bool Measured>
__device__ void update(const Launch &launch, const Thread &thread, const ForceSums &sums) {
    const Atoms &atoms = launch.atoms;
    double terms[TOTAL_COUNT] = {};
    if (thread.active)
        update_atom(&atoms, thread.i, &sums, Measured, terms);
    if (atoms.update.measure)
        add_totals<Measured ? TOTAL_COUNT : TOTAL_MV2 + 1>(atoms, terms);
    finish_block(atoms, launch.blocks);
}

/* On one multiprocessor. More sums take more registers. */
constexpr int RESIDENT_BLOCKS = NBODY_MIXED ? 4 : 3;
constexpr int blocks_for(bool measured) {
    return RESIDENT_BLOCKS - measured;
}

__global__ __launch_bounds__(BLOCK) void update_alone(const __grid_constant__ Launch launch) {
    const Thread thread(launch);
    await_previous_kernel();
    update<false>(launch, thread, kept_forces(&launch.atoms, thread.i));
}

} // namespace
