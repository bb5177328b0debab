/* What the search for neighbours starts from: all atoms in order of bin, and the tiles. */
#include "md/state.cuh"

namespace {

/* Bounds the table of bin starts that a block keeps in shared memory. */
constexpr int LONGEST_TILE = 96;

__global__ void count_by_bin(const __grid_constant__ Atoms atoms, int count, int *totals,
                             BinSlot *slots) {
    int atom = item_index();
    if (atom >= count)
        return;
    int bin = binning_bin(&atoms.binning, atom_bin_point(&atoms, atom));
    slots[atom] = {bin, atomicAdd(&totals[bin], 1)};
}

/* Leaves each atom's place among all in its slot's `offset`. */
__global__ void fill_bins(const __grid_constant__ Atoms atoms, int count, const int *starts,
                          BinSlot *slots, float4 *points) {
    int atom = item_index();
    if (atom >= count)
        return;
    BinSlot slot = slots[atom];
    BinPoint point = atom_bin_point(&atoms, atom);
    slot.offset += starts[slot.bin];
    slots[atom] = slot;
    points[slot.offset] = {point.x, point.y, point.z, __int_as_float(atom)};
}

/* A warp cuts its column into equal tiles of whole warps, and again where one would be too long.
 */
__global__ void cut_columns(const Queued *queue, Binning binning, Columns columns,
                            const int *column_starts, TileDraft *drafts, int *draft_count) {
    int column = int(blockIdx.x * (BLOCK / WARP) + threadIdx.x / WARP);
    if (column >= columns.total())
        return;
    const int *starts = column_starts + column * binning.bins[0];
    int begin = starts[0];
    int end = starts[binning.bins[0]];
    int64_t warps = (end - begin + WARP - 1) / WARP;
    int pieces = (end - begin + BLOCK - 1) / BLOCK;
    for (int piece = int(threadIdx.x % WARP); piece < pieces; piece += WARP) {
        int first = begin + WARP * int(warps * piece / pieces);
        int piece_end = min(end, begin + WARP * int(warps * (piece + 1) / pieces));
        int piece_last_bin = queue[piece_end - 1].bin;
        while (first < piece_end) {
            int first_bin = queue[first].bin;
            int last_bin = min(piece_last_bin, first_bin + columns.longest - 1);
            int stop = min(piece_end, starts[last_bin + 1]);
            drafts[atomicAdd(draft_count, 1)] = {first, stop - first, column, first_bin, last_bin};
            first = stop;
        }
    }
}

} // namespace

Columns plan_columns(const Binning &binning, int owned) {
    Columns columns = {
        {binning.bins[1] - 2 * STENCIL_ROWS, binning.bins[2] - 2 * STENCIL_ROWS}, {}, 0, 0};
    double inner_bins =
        double(binning.bins[0] - 2 * BINS_PER_CUTOFF) * columns.rows[0] * columns.rows[1];
    double bins_per_tile = BLOCK * inner_bins / std::max(owned, 1);
    /* A tile near to a cube has the smallest cache. */
    double side = cbrt(bins_per_tile * binning.bin_size[0] / binning.bin_size[1]);
    columns.widest = int(std::clamp(side, 1.0, double(WIDEST_COLUMN)));
    double narrowest_area = 1;
    for (int k = 0; k < 2; k++) {
        columns.count[k] = (columns.rows[k] + columns.widest - 1) / columns.widest;
        narrowest_area *= columns.rows[k] / columns.count[k];
    }
    columns.longest =
        int(std::min(1.25 * bins_per_tile / narrowest_area + 3, double(LONGEST_TILE)));
    return columns;
}

void bin_atoms(Md *md) {
    Gpu *gpu = gpu_of(md);
    GpuMd *own = own_state(md);
    Atoms &atoms = md->atoms;
    int count = atoms.stored + atoms.counts.images;
    own->points = reinterpret_cast<float4 *>(
        DEVICE_RESERVE(gpu, atoms.next_motion.values,
                       count * (sizeof(float4) + sizeof(BinSlot)) / sizeof(double)));
    own->bin_slots = reinterpret_cast<BinSlot *>(own->points + count);
    launch_each(gpu, count, count_by_bin, atoms, count, own->bin_starts, own->bin_slots);
    exclusive_scan(gpu, own->scan_space, own->bin_starts, binning_bin_count(&own->binning) + 1);
    launch_each(gpu, count, fill_bins, atoms, count, own->bin_starts, own->bin_slots, own->points);
}

void draft_tiles(Md *md, int owned, const Queued *queue) {
    Gpu *gpu = gpu_of(md);
    GpuMd *own = own_state(md);
    const Columns &columns = own->columns;
    int64_t most =
        owned / BLOCK + int64_t(columns.total()) * (own->binning.bins[0] / columns.longest + 1);
    own->tile_room = int(std::min<int64_t>(most, owned));
    DEVICE_RESERVE(gpu, own->tiles, own->tile_room);
    DEVICE_RESERVE(gpu, own->drafts, own->tile_room);
    launch_each(gpu, int64_t(columns.total()) * WARP, cut_columns, queue, own->binning, columns,
                own->column_starts, own->drafts, own->draft_count);
}
