/* What the search for neighbours starts from: all atoms in order of bin, and the tiles. */
#include "md/state.cuh"

extern "C" {
#include "physics/fixed_sum.h"
}

namespace {

/* Bounds the table of bin starts that a block keeps in shared memory. */
constexpr int LONGEST_TILE = 96;

__global__ void count_by_bin(const __grid_constant__ Atoms atoms, int count, int *totals,
                             BinSlot *slots) {
    await_previous_kernel();
    int atom = item_index();
    if (atom >= count)
        return;
    int bin = binning_bin(&atoms.binning, atom_bin_point(&atoms, atom));
    slots[atom] = {bin, atomicAdd(&totals[bin], 1)};
}

/* Leaves each atom's place among all in its slot's `offset`. */
__global__ void fill_bins(const __grid_constant__ Atoms atoms, int count, const int *starts,
                          BinSlot *slots, float4 *points) {
    await_previous_kernel();
    int atom = item_index();
    if (atom >= count)
        return;
    BinSlot slot = slots[atom];
    BinPoint point = atom_bin_point(&atoms, atom);
    slot.offset += starts[slot.bin];
    slots[atom] = slot;
    points[slot.offset] = {point.x, point.y, point.z, __int_as_float(atom)};
}

/* A warp cuts its column into equal tiles of whole granules, and again where one would be too long.
 */
__global__ void cut_columns(const Queued *queue, int bins_along, Columns columns,
                            const int *column_starts, TileDraft *drafts, int *draft_count) {
    await_previous_kernel();
    int column = int(blockIdx.x * (BLOCK / WARP) + threadIdx.x / WARP);
    if (column >= columns.total())
        return;
    const int *starts = column_starts + column * bins_along;
    int begin = starts[0];
    int end = starts[bins_along];
    const int granule = columns.granule;
    int64_t granules = (end - begin + granule - 1) / granule;
    int pieces = (end - begin + columns.tile_atoms - 1) / columns.tile_atoms;
    for (int piece = int(threadIdx.x % WARP); piece < pieces; piece += WARP) {
        int first = begin + granule * int(granules * piece / pieces);
        int piece_end = min(end, begin + granule * int(granules * (piece + 1) / pieces));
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

void plan_tiles(Md *md, int owned) {
    constexpr int WARPS = BLOCK / WARP;
    GpuMd *own = own_state(md);
    Columns &columns = own->columns;
    const Binning &binning = md->atoms.binning;
    const int neighbours = own->built.needed.length;
    const int each = owned / gpu_of(md)->multiprocessors;
    own->may_cache =
        md->fused && !md->plain_lists && each >= BLOCK / 4 && neighbours <= QUICK_SUM_TERMS;
    columns.granule = own->may_cache ? WARP : WARPS;
    /* Half tiles are quicker, while each still gets a multiprocessor of its own. */
    const int cached_atoms = each < 7 * BLOCK / 16 ? BLOCK / 2 : BLOCK;
    columns.tile_atoms =
        own->may_cache ? cached_atoms : std::clamp(each / 3 / WARPS + 1, 1, 8) * WARPS;

    columns.rows[0] = binning.bins[1] - 2 * STENCIL_ROWS;
    columns.rows[1] = binning.bins[2] - 2 * STENCIL_ROWS;
    double per_bin = std::max(owned, 1) / double(binning.bins[0] - 2 * BINS_PER_CUTOFF) /
                     columns.rows[0] / columns.rows[1];
    /* In a system that is not uniform, the longest list says how dense most of the work is. */
    double bin_volume = binning.bin_size[0] * binning.bin_size[1] * binning.bin_size[2];
    double per_dense_bin = std::max(per_bin, 0.7 * neighbours / 4.19 * bin_volume);
    /* A tile near to a cube has the smallest cache. */
    double side =
        cbrt(columns.tile_atoms / per_dense_bin * binning.bin_size[0] / binning.bin_size[1]);
    int width = int(std::clamp(side, 1.0, double(WIDEST_COLUMN)));
    for (int k = 0; k < 2; k++)
        columns.count[k] = (columns.rows[k] + width - 1) / width;
    int least_rows = columns.rows[0] / columns.count[0] * (columns.rows[1] / columns.count[1]);
    columns.longest =
        int(std::min(1.25 * columns.tile_atoms / per_bin / least_rows + 3, double(LONGEST_TILE)));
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
    launch_each_early(gpu, count, count_by_bin, atoms, count, own->bin_starts, own->bin_slots);
    exclusive_scan(gpu, own->bin_starts, binning_bin_count(&atoms.binning) + 1);
    launch_each_early(gpu, count, fill_bins, atoms, count, own->bin_starts, own->bin_slots,
                      own->points);
}

void draft_tiles(Md *md, int owned, const Queued *queue) {
    Gpu *gpu = gpu_of(md);
    GpuMd *own = own_state(md);
    const Columns &columns = own->columns;
    const int bins_along = md->atoms.binning.bins[0];
    int64_t most =
        owned / columns.tile_atoms + int64_t(columns.total()) * (bins_along / columns.longest + 1);
    own->tile_room = int(std::min<int64_t>(most, owned));
    DEVICE_RESERVE(gpu, own->tiles, own->tile_room);
    DEVICE_RESERVE(gpu, own->drafts, own->tile_room);
    launch_each_early(gpu, int64_t(columns.total()) * WARP, cut_columns, queue, bins_along, columns,
                      own->column_starts, own->drafts, own->draft_count);
}
