/* What the GPU's MD kernels keep for themselves.
 *
 * Rows of bins are bundled into columns, and each column is cut along x into tiles: up to BLOCK
 * atoms in a compact box. Owned atoms are ordered by tile, and row by row within it. A block of
 * threads takes a tile. It caches every position near that box in shared memory, so lists hold
 * 16-bit places in the cache, and each thread takes an atom.
 *
 * Where atoms are too few to fill the GPU that way, or a cache would not fit, lists hold atom
 * numbers instead, and a whole warp takes one atom after another. */
#pragma once

#include "device.cuh"

extern "C" {
#include "md/state.h"
}

constexpr int WIDEST_COLUMN = 8;

/* The inner rows of bins along y and z, spread evenly over columns. */
struct Columns {
    int rows[2], count[2];
    int longest;             /* the most bins along x that one tile may span */
    int tile_atoms, granule; /* a tile has up to the first, if it can a multiple of the second */

    __host__ __device__ int total() const {
        return count[0] * count[1];
    }

    /* In rows. */
    int widest() const {
        return 1 + std::max((rows[0] - 1) / count[0], (rows[1] - 1) / count[1]);
    }

    __device__ int of_row(int side, int row) const {
        return int(uint64_t(row - STENCIL_ROWS) * count[side] / rows[side]);
    }

    __device__ int first_row(int side, int column) const {
        return STENCIL_ROWS + int((uint64_t(column) * rows[side] + count[side] - 1) / count[side]);
    }
};

/* An item's bin, and its place among that bin's items. */
struct alignas(8) BinSlot {
    int bin, offset;
};

/* An atom in order of column and x. Its row is that within its column. */
struct alignas(8) Queued {
    int source;
    unsigned bin : 26, row : 6;
};

struct alignas(16) Tile {
    uint64_t cache_first;
    int first;
    uint16_t cache_count;
    uint8_t last; /* one less than the atoms */
    bool has_images;

    __device__ int count() const {
        return last + 1;
    }
};

/* A tile before its lists are built. */
struct TileDraft {
    int first, count;
    int column, first_bin, last_bin;
};

/* A cached list is read eight entries at a time, group by group across the atoms. */
constexpr int GROUP_ENTRIES = 8;

/* How much each part of the lists needs, or may take. */
struct ListSizes {
    unsigned long long all_caches;
    int cache, masks, length;
};

struct ListTally {
    ListSizes needed;
    int tiles[2]; /* by Part */
};

struct GpuMd {
    Columns columns;
    int *counters; /* the next four, to be zeroed in one go */
    ListTally *list_tally;
    int *column_starts, *draft_count, *bin_starts;

    /* The sort's arrays lie where the old lists were, and the search's in the next motions. */
    float4 *points; /* by bin, with the atom's number in w */
    BinSlot *bin_slots;

    TileDraft *drafts;
    Tile *tiles; /* interior from the front, boundary from `tile_room` down */
    int tile_room;
    int *caches; /* the atom at each place of each cache */
    size_t cached_atom_bytes;
    ListTally built;
    ListSizes list_room;
    bool may_cache, cached, building;
    bool overlaps; /* the interior of the present loop runs in the background */
};

static inline GpuMd *own_state(const Md *md) {
    return static_cast<GpuMd *>(md->own);
}

static inline Gpu *gpu_of(const Md *md) {
    return static_cast<Gpu *>(md->engine.device);
}

/* bins.cu */
void plan_tiles(Md *md, int owned);
void draft_tiles(Md *md, int owned, const Queued *queue);
void bin_atoms(Md *md);

/* lists.cu */
void gpu_build_lists(Md *md);
void gpu_await_lists(Md *md);

/* forces.cu */
void gpu_prepare_forces_mixed(Md *md), gpu_prepare_forces_double(Md *md);
void gpu_compute_mixed(Md *md, Sum sum, Part part), gpu_compute_double(Md *md, Sum sum, Part part);
