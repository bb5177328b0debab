/* Lists of atom numbers. A whole warp searches for one atom after another. */
#include "md/search.cuh"

namespace {

/* The slots to search in one of the rows around a point. */
__device__ BinSpan row_slots(const Search &search, BinPoint point, int row) {
    const Binning *binning = &search.atoms.binning;
    int y = binning_home_row(binning, 1, point.y) - STENCIL_ROWS + row % ROW_SPAN;
    int z = binning_home_row(binning, 2, point.z) - STENCIL_ROWS + row / ROW_SPAN;
    float gap2 = binning_gap2(binning, 1, point.y, y) + binning_gap2(binning, 2, point.z, z);
    if (row >= ROW_SPAN * ROW_SPAN || gap2 >= 1)
        return {0, 0};
    BinSpan bins = binning_stencil_row(binning, binning_row_start(binning, y, z), point.x, gap2);
    return {search.bin_starts[bins.first], search.bin_starts[bins.end]};
}

/* Returns the length, and writes as much of the list as there is room for. The rows of a plane are
 * read side by side, so that several loads are in flight. */
template <bool Squeezed> __device__ int build_list(const Search &search, int i, bool &boundary) {
    const Atoms &atoms = search.atoms;
    const int lane = int(threadIdx.x % WARP);
    const int own_slot = search.bin_slots[i].offset;
    const float4 own = search.points[own_slot];
    const BinPoint point = {own.x, own.y, own.z};
    const BinSpan lanes_row = row_slots(search, point, lane);
    int *list = in_register(static_cast<int *>(atoms.lists.entries) + i * atoms.lists.atom_stride);
    int length = 0;
#pragma unroll 1
    for (int plane = 0; plane < ROW_SPAN; plane++) {
        BinSpan rows[ROW_SPAN];
        int longest = 0;
        for (int k = 0; k < ROW_SPAN; k++) {
            rows[k] = {__shfl_sync(ALL_LANES, lanes_row.first, plane * ROW_SPAN + k),
                       __shfl_sync(ALL_LANES, lanes_row.end, plane * ROW_SPAN + k)};
            longest = max(longest, rows[k].end - rows[k].first);
        }
#pragma unroll 1
        for (int at = lane; at < longest + lane; at += WARP) {
            /* Past its row's end, a lane takes the atom itself, which is no hit. */
            float4 others[ROW_SPAN];
            for (int k = 0; k < ROW_SPAN; k++)
                others[k] = __ldg(
                    &search
                         .points[rows[k].first + at < rows[k].end ? rows[k].first + at : own_slot]);
            for (const float4 &other : others) {
                int atom = __float_as_int(other.w);
                bool hit = (atom != i) & points_within_cutoff(point, other.x, other.y, other.z);
                if (Squeezed && hit)
                    hit = atoms_are_near(&atoms, i, atom);
                unsigned hits = __ballot_sync(ALL_LANES, hit);
                int place = length + __popc(hits & ((1U << lane) - 1));
                length += __popc(hits);
                if (hit & (place < search.room.length))
                    list[place] = atom;
                boundary |= hit & is_received(atoms.counts, atom);
            }
        }
    }
    if (lane == 0)
        atoms.lists.lengths[i] = length;
    return length;
}

__global__ __launch_bounds__(BLOCK, 4) void build_by_warp(const __grid_constant__ Search search) {
    await_previous_kernel();
    if (int(blockIdx.x) >= *search.draft_count)
        return;
    const TileDraft draft = search.drafts[blockIdx.x];
    bool boundary = false;
    int longest = 0;
    for (int k = int(threadIdx.x / WARP); k < draft.count; k += BLOCK / WARP)
        longest = max(longest, search.atoms.binning.squeezed
                                   ? build_list<true>(search, draft.first + k, boundary)
                                   : build_list<false>(search, draft.first + k, boundary));
    note_need(&search.tally->needed.length, longest);
    file_tile(search, {0, draft.first, 0, uint8_t(draft.count - 1), true}, boundary);
}

} // namespace

void launch_search_by_warp(Gpu *gpu, const Search &search) {
    launch_early(gpu, gpu->stream, search.tile_room, BLOCK, 0, build_by_warp, search);
}
