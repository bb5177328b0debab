/* Lists of atom numbers. A whole warp searches for one atom after another. */
#include "md/search.cuh"

namespace {

/* The rows around an atom, one for each lane, with their candidates numbered end to end. */
struct Rows {
    int end, slot_of_zero;

    __device__ Rows(const Search &search, BinPoint point) {
        const Binning *binning = &search.atoms.binning;
        const int row = int(threadIdx.x % WARP);
        int y = binning_home_row(binning, 1, point.y) - STENCIL_ROWS + row % ROW_SPAN;
        int z = binning_home_row(binning, 2, point.z) - STENCIL_ROWS + row / ROW_SPAN;
        float gap2 = binning_gap2(binning, 1, point.y, y) + binning_gap2(binning, 2, point.z, z);
        BinSpan slots = {0, 0};
        if (row < ROW_SPAN * ROW_SPAN && gap2 < 1) {
            BinSpan bins =
                binning_stencil_row(binning, binning_row_start(binning, y, z), point.x, gap2);
            slots = {search.bin_starts[bins.first], search.bin_starts[bins.end]};
        }
        end = warp_running_sum(slots.end - slots.first);
        slot_of_zero = slots.end - end;
    }

    __device__ int candidates() const {
        return __shfl_sync(ALL_LANES, end, WARP - 1);
    }

    __device__ int slot(int candidate) const {
        int row = 0;
        for (int step = WARP / 2; step > 0; step /= 2)
            if (__shfl_sync(ALL_LANES, end, row + step - 1) <= candidate)
                row += step;
        return __shfl_sync(ALL_LANES, slot_of_zero, row) + candidate;
    }
};

/* Returns the length, and writes as much of the list as there is room for. */
__device__ int build_list(const Search &search, int i, GhostsMet &met) {
    constexpr int DEPTH = 4; /* loads in flight */
    const Atoms &atoms = search.atoms;
    const int lane = int(threadIdx.x % WARP);
    const BinPoint point = atom_bin_point(&atoms, i);
    const bool squeezed = binning_squeezes_near(&atoms.binning, atoms.references[i]);
    const Rows rows(search, point);
    const int candidates = rows.candidates();
    int *list = static_cast<int *>(atoms.lists.entries) + i * atoms.lists.atom_stride;
    int length = 0;
    for (int first = 0; first < candidates; first += DEPTH * WARP) {
        float4 others[DEPTH];
        for (int k = 0; k < DEPTH; k++)
            if (first + k * WARP < candidates)
                others[k] = search.points[rows.slot(min(first + k * WARP + lane, candidates - 1))];
        for (int k = 0; k < DEPTH && first + k * WARP < candidates; k++) {
            int atom = __float_as_int(others[k].w);
            bool hit = first + k * WARP + lane < candidates && atom != i &&
                       points_within_cutoff(point, others[k].x, others[k].y, others[k].z);
            if (squeezed && hit)
                hit = atoms_are_near(&atoms, i, atom);
            unsigned hits = __ballot_sync(ALL_LANES, hit);
            int at = length + __popc(hits & ((1U << lane) - 1));
            length += __popc(hits);
            if (hit && at < search.room.length)
                list[at] = atom;
            if (hit)
                met.meet(atoms.counts, atom);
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
    GhostsMet met = {};
    int longest = 0;
    for (int k = int(threadIdx.x / WARP); k < draft.count; k += BLOCK / WARP)
        longest = max(longest, build_list(search, draft.first + k, met));
    note_need(&search.tally->needed.length, longest);
    file_tile(search, {0, draft.first, 0, uint8_t(draft.count - 1), false}, met);
}

} // namespace

void launch_search_by_warp(Gpu *gpu, const Search &search) {
    launch_early(gpu, gpu->stream, search.tile_room, BLOCK, 0, build_by_warp, search);
}
