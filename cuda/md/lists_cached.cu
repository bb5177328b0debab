/* Lists of places in a tile's cache. Each thread searches for one atom. */
#include "md/search.cuh"

extern "C" {
#include "physics/fixed_sum.h"
}

#include <cuda_fp16.h>

namespace {

/* Candidates are tested in runs, each giving a word: the hits above, the run's start below. */
constexpr int RUN = 16;
constexpr int MOST_CACHED = 0xffff - RUN;

/* The bins that a tile's particles can reach. */
struct Stencil {
    int first[3], size[3];

    __device__ Stencil(const Search &search, const TileDraft &draft) {
        const Columns &columns = search.columns;
        first[0] = max(draft.first_bin - BINS_PER_CUTOFF, 0);
        size[0] =
            min(draft.last_bin + BINS_PER_CUTOFF + 1, search.atoms.binning.bins[0]) - first[0];
        const int column[2] = {draft.column % columns.count[0], draft.column / columns.count[0]};
        for (int side = 0; side < 2; side++) {
            int row = columns.first_row(side, column[side]);
            first[side + 1] = row - STENCIL_ROWS;
            size[side + 1] = columns.first_row(side, column[side] + 1) - row + 2 * STENCIL_ROWS;
        }
    }

    __device__ int rows() const {
        return size[1] * size[2];
    }
};

/* The layout of the cached search's shared memory. */
struct SharedLayout {
    int cache_room, table_width;
    size_t table_bytes, bytes;

    SharedLayout(const Columns &columns, const ListSizes &room) {
        int side = columns.widest() + 2 * STENCIL_ROWS;
        cache_room = (room.cache + RUN + 7) / 8 * 8;
        /* Twice an odd number, so that rows start in different banks. */
        table_width = (columns.longest + 2 * BINS_PER_CUTOFF + 2) / 4 * 4 + 2;
        table_bytes = size_t(side * side * table_width) * sizeof(uint16_t);
        bytes = 3 * cache_room * sizeof(__half) + table_bytes +
                size_t(room.masks + 1) * BLOCK * sizeof(uint32_t);
    }
};

/* Points on the cache in half precision, from its centre. Twice as many fit an instruction, and
 * `limit` is widened by their error, so the worst they do is list a pair too many. */
struct HalfPoints {
    __half *along[3];
    float centre[3];
    __half2 minus_limit;

    __device__ void set(int at, float4 point) const {
        along[0][at] = __float2half(point.x - centre[0]);
        along[1][at] = __float2half(point.y - centre[1]);
        along[2][at] = __float2half(point.z - centre[2]);
    }

    /* A byte of -1 for each of the four places from `at` on that is in range of `own`. */
    __device__ int test_four(const __half2 own[3], int at) const {
        __half2 low = minus_limit;
        __half2 high = minus_limit;
        for (int k = 0; k < 3; k++) {
            uint2 packed = *reinterpret_cast<const uint2 *>(along[k] + at);
            __half2 apart_low = __hsub2(reinterpret_cast<__half2 &>(packed.x), own[k]);
            __half2 apart_high = __hsub2(reinterpret_cast<__half2 &>(packed.y), own[k]);
            low = __hfma2(apart_low, apart_low, low);
            high = __hfma2(apart_high, apart_high, high);
        }
        return signs_of_halves(reinterpret_cast<int &>(low), reinterpret_cast<int &>(high));
    }

    __device__ unsigned test_eight(const __half2 own[3], int at) const {
        const int low_weights = int(0xf8fcfeffU);  /* -1, -2, -4, -8 */
        const int high_weights = int(0x80c0e0f0U); /* -16 to -128 */
        return __dp4a(test_four(own, at + 4), high_weights,
                      __dp4a(test_four(own, at), low_weights, 0));
    }
};

__device__ HalfPoints half_points_for(const Binning &binning, const Stencil &stencil,
                                      __half *memory, int room) {
    HalfPoints points;
    float error2 = 0;
    for (int k = 0; k < 3; k++) {
        float half_width = 0.5F * float(stencil.size[k]) * binning.bin_size[k];
        points.along[k] = memory + k * room;
        points.centre[k] = float(stencil.first[k]) * binning.bin_size[k] + half_width;
        /* Two roundings of half a unit in the last place, at the largest exponent. */
        float error = 0x1p-10F * __uint_as_float(__float_as_uint(1.01F * half_width) & 0x7f800000);
        error2 += error * error;
    }
    float limit = 1 + sqrtf(error2);
    /* And the roundings of the test itself. */
    points.minus_limit = __half2half2(__float2half_rd(-limit * limit * (1 + 0x1p-9F)));
    return points;
}

/* Lays the stencil's rows end to end, after the padding atoms. Returns the cache's size. */
__device__ int lay_out_rows(const Search &search, const Stencil &stencil, int *row_bins,
                            int *row_slots, int *row_starts) {
    int row = int(threadIdx.x);
    if (row < stencil.rows()) {
        int bin = stencil.first[0] + binning_row_start(&search.atoms.binning,
                                                       stencil.first[1] + row % stencil.size[1],
                                                       stencil.first[2] + row / stencil.size[1]);
        row_bins[row] = bin;
        row_slots[row] = search.bin_starts[bin];
        row_starts[row + 1] = search.bin_starts[bin + stencil.size[0]] - row_slots[row];
    }
    __syncthreads();
    if (threadIdx.x < WARP) {
        int total = PADDING_ATOMS;
        for (int first = 0; first < stencil.rows(); first += WARP) {
            int sum =
                warp_running_sum(first + row < stencil.rows() ? row_starts[first + row + 1] : 0);
            row_starts[first + row + 1] = total + sum;
            total += __shfl_sync(ALL_LANES, sum, WARP - 1);
        }
        if (row == 0)
            row_starts[0] = PADDING_ATOMS;
    }
    __syncthreads();
    return row_starts[stencil.rows()];
}

struct Hits {
    int masks, length;
};

/* Writes one word for each run with a hit, BLOCK apart, as far as there is room. */
__device__ Hits find_hits(const Search &search, const Stencil &stencil, const HalfPoints &cached,
                          const uint16_t *table, int table_width, float4 point, int self,
                          uint32_t *words) {
    const Binning *binning = &search.atoms.binning;
    __half2 own[3];
    for (int k = 0; k < 3; k++)
        own[k] = __half2half2(cached.along[k][self]);
    int first_y = binning_home_row(binning, 1, point.y) - STENCIL_ROWS;
    int first_z = binning_home_row(binning, 2, point.z) - STENCIL_ROWS;
    float gaps_y[ROW_SPAN];
    for (int y = 0; y < ROW_SPAN; y++)
        gaps_y[y] = binning_gap2(binning, 1, point.y, first_y + y);
    float bin = point.x * binning->bins_per_length[0] - float(stencil.first[0]);
    float last_bin = float(stencil.size[0] - 1);

    Hits hits = {0, 0};
#pragma unroll 1
    for (int z = first_z; z < first_z + ROW_SPAN; z++) {
        float spare_z = 1 - binning_gap2(binning, 2, point.z, z);
        const uint16_t *rows =
            table +
            ((z - stencil.first[2]) * stencil.size[1] + first_y - stencil.first[1]) * table_width;
#pragma unroll
        for (int y = 0; y < ROW_SPAN; y++) {
            if (gaps_y[y] >= spare_z)
                continue;
            float half_row = float_quick_root(spare_z - gaps_y[y]) * binning->bins_per_length[0];
            int first = rows[y * table_width + int(fmaxf(bin - half_row, 0))];
            int end = rows[y * table_width + int(fminf(bin + half_row, last_bin)) + 1];
            unsigned wanted = ~0U << (first % 4);
            for (int at = first & ~3; at < end; at += RUN, wanted = ~0U) {
                unsigned mask = cached.test_eight(own, at);
                if (at + 8 < end)
                    mask |= cached.test_eight(own, at + 8) << 8;
                /* These shifts give 0 from 32 bits on. */
                mask &= wanted & ~__funnelshift_lc(0, ~0U, end - at) &
                        ~__funnelshift_lc(0, 1, self - at);
                words[min(hits.masks, search.room.masks) * BLOCK] = mask << RUN | at;
                hits.masks += mask != 0;
                hits.length += __popc(mask);
            }
        }
    }
    return hits;
}

/* Of the hits in squeezed bins, keeps those that are truly near. */
__device__ __noinline__ Hits drop_distant(const Atoms &atoms, int i, const int *cache, Hits hits,
                                          uint32_t *words) {
    if (!binning_squeezes_near(&atoms.binning, atoms.references[i]))
        return hits;
    Hits kept = {0, 0};
    for (int k = 0; k < hits.masks; k++) {
        uint32_t word = words[k * BLOCK];
        for (unsigned left = word >> RUN; left != 0; left &= left - 1) {
            int bit = __ffs(int(left)) - 1;
            if (!atoms_are_near(&atoms, i, cache[uint16_t(word) + bit]))
                word ^= 1U << (RUN + bit);
        }
        words[kept.masks * BLOCK] = word;
        kept.masks += word >> RUN != 0;
        kept.length += __popc(word >> RUN);
    }
    return kept;
}

/* Unpacks the words in step with the other lanes, so that a warp stores whole lines. */
__device__ void write_list(const Search &search, int i, unsigned padding, Hits hits,
                           uint32_t *words) {
    /* After the last hit, this word yields the padding's share of the last group. */
    words[hits.masks * BLOCK] = ~0U << RUN;
    uint4 *groups = static_cast<uint4 *>(search.atoms.lists.entries) + i;
    uint32_t word = *words;
    for (int left = hits.length; left > 0; left -= GROUP_ENTRIES) {
        unsigned entries[GROUP_ENTRIES];
        for (int k = 0; k < GROUP_ENTRIES; k++) {
            int bit = 31 - __clz(int(word));
            entries[k] = k < left ? word + bit - RUN : padding;
            word ^= 1U << bit;
            if (word < 1U << RUN)
                word = *(words += BLOCK);
        }
        auto pair = [&](int k) { return __byte_perm(entries[k], entries[k + 1], 0x5410); };
        *groups = {pair(0), pair(2), pair(4), pair(6)};
        groups += search.atoms.lists.entry_stride;
    }
    search.atoms.lists.lengths[i] = hits.length;
}

__global__ __launch_bounds__(BLOCK, 4) void build_cached(const __grid_constant__ Search search,
                                                         SharedLayout layout) {
    await_previous_kernel();
    if (int(blockIdx.x) >= *search.draft_count)
        return;
    extern __shared__ uint4 memory[];
    __shared__ int row_bins[BLOCK], row_slots[BLOCK], row_starts[BLOCK + 1];
    __shared__ unsigned long long cache_first;
    const TileDraft draft = search.drafts[blockIdx.x];
    const Stencil stencil(search, draft);
    const HalfPoints cached = half_points_for(
        search.atoms.binning, stencil, reinterpret_cast<__half *>(memory), layout.cache_room);
    uint16_t *table = reinterpret_cast<uint16_t *>(cached.along[2] + layout.cache_room);
    uint32_t *words = reinterpret_cast<uint32_t *>(table + layout.table_bytes / 2) + threadIdx.x;
    bool active = int(threadIdx.x) < draft.count;
    int i = draft.first + int(threadIdx.x);
    BinSlot bin_slot = search.bin_slots[active ? i : draft.first];
    float4 point = search.points[bin_slot.offset];
    unsigned padding = padding_for(search.atoms.packed_references[active ? i : draft.first]);

    int cache_count = lay_out_rows(search, stencil, row_bins, row_slots, row_starts);
    if (threadIdx.x == 0) {
        cache_first = atomicAdd(&search.tally->needed.all_caches, cache_count);
        atomicMax(&search.tally->needed.cache, cache_count);
    }
    __syncthreads();
    if (cache_count > search.room.cache || cache_first + cache_count > search.room.all_caches)
        return;

    /* A quarter of a warp takes a row, with several loads in flight for each lane. */
    constexpr int ROW_LANES = 8;
    constexpr int DEPTH = 5;
    int *cache = search.caches + cache_first;
    bool boundary = false;
    bool images = false;
    for (int row = threadIdx.x / ROW_LANES; row < stencil.rows(); row += BLOCK / ROW_LANES) {
        const int slot_to_cache = row_starts[row] - row_slots[row];
        const int row_end = row_starts[row + 1];
        int bin = int(threadIdx.x % ROW_LANES);
        for (int at = row_starts[row] + bin; at < row_end || bin <= stencil.size[0];) {
            int starts[DEPTH];
            float4 others[DEPTH];
            for (int k = 0; k < DEPTH; k++) {
                starts[k] = __ldg(
                    &search.bin_starts[row_bins[row] + min(bin + k * ROW_LANES, stencil.size[0])]);
                others[k] = __ldg(
                    &search.points[at + k * ROW_LANES < row_end ? at + k * ROW_LANES - slot_to_cache
                                                                : 0]);
            }
            for (int k = 0; k < DEPTH; k++, at += ROW_LANES, bin += ROW_LANES) {
                if (bin <= stencil.size[0])
                    table[row * layout.table_width + bin] = uint16_t(starts[k] + slot_to_cache);
                if (at >= row_end)
                    continue;
                int atom = __float_as_int(others[k].w);
                cached.set(at, others[k]);
                cache[at] = atom;
                boundary |= is_received(search.atoms.counts, atom);
                images |= atom >= search.atoms.stored;
            }
        }
    }
    images = __syncthreads_or(images);
    file_tile(search,
              {cache_first, draft.first, uint16_t(cache_count), uint8_t(draft.count - 1), images},
              boundary);

    Hits hits = {0, 0};
    if (active) {
        int row = (binning_index(&search.atoms.binning, 2, point.z, 0) - stencil.first[2]) *
                      stencil.size[1] +
                  binning_index(&search.atoms.binning, 1, point.y, 0) - stencil.first[1];
        int self = bin_slot.offset - row_slots[row] + row_starts[row];
        hits = find_hits(search, stencil, cached, table, layout.table_width, point, self, words);
    }
    note_need(&search.tally->needed.masks, hits.masks);
    if (active && hits.masks <= search.room.masks) {
        if (search.atoms.binning.squeezed)
            hits = drop_distant(search.atoms, i, cache, hits, words);
        if (hits.length <= search.room.length)
            write_list(search, i, padding, hits, words);
    } else {
        hits.length = 0;
    }
    note_need(&search.tally->needed.length, hits.length);
}

} // namespace

bool launch_cached_search(Gpu *gpu, const Search &search, size_t cached_atom_bytes) {
    const SharedLayout layout(search.columns, search.room);
    if (search.room.cache > MOST_CACHED || search.room.length > QUICK_SUM_TERMS ||
        layout.bytes > gpu->shared_limit ||
        search.room.cache * cached_atom_bytes > gpu->shared_limit)
        return false;
    if (search.room.cache == 0)
        allow_all_shared_memory(gpu, build_cached);
    launch_early(gpu, gpu->stream, search.tile_room, BLOCK, layout.bytes, build_cached, search,
                 layout);
    return true;
}
