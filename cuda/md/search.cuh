/* What the two kernels that build lists share. Each block takes a tile. */
#pragma once

#include "md/state.cuh"

constexpr int ROW_SPAN = 2 * STENCIL_ROWS + 1;

struct Search {
    Atoms atoms;
    Columns columns;
    const int *bin_starts;
    const float4 *points;
    const BinSlot *bin_slots;
    const TileDraft *drafts;
    const int *draft_count;
    Tile *tiles;
    int tile_room;
    int *caches;
    ListSizes room;
    ListTally *tally;
};

static __device__ __forceinline__ bool is_received(const AtomCounts &counts, int atom) {
    return unsigned(atom - counts.owned) < unsigned(counts.received);
}

/* All threads of a block call this, and say whether they have met another rank's ghost. */
static __device__ __forceinline__ void file_tile(const Search &search, Tile tile, bool boundary) {
    boundary = __syncthreads_or(boundary);
    if (threadIdx.x != 0)
        return;
    int offset = atomicAdd(&search.tally->tiles[boundary ? PART_BOUNDARY : PART_INTERIOR], 1);
    search.tiles[boundary ? search.tile_room - 1 - offset : offset] = tile;
}

/* All lanes of a warp call this. Most find the maximum there already, and skip the atomic. */
static __device__ __forceinline__ void note_need(int *needed, int mine) {
    int most = warp_max(mine);
    if (threadIdx.x % WARP == 0 && most > *static_cast<volatile int *>(needed))
        atomicMax(needed, most);
}

/* lists_cached.cu. False, with no launch, if the caches would not fit. */
bool launch_cached_search(Gpu *gpu, const Search &search, size_t cached_atom_bytes);

/* lists_by_warp.cu */
void launch_search_by_warp(Gpu *gpu, const Search &search);
