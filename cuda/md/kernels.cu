/* MD on the GPU, in one precision: the loops, and the sort that puts atoms in order of tile. */
#include "md/state.cuh"

extern "C" {
#include "md/loops.h"
}

namespace {

#define MD_LOOP(name) GPU_LOOP(Atoms, name)
EACH_MD_LOOP(MD_LOOP)

struct SortArrays {
    BinSlot *slots;
    Queued *queue;
    uint8_t *rows;

    static constexpr size_t EACH = sizeof(BinSlot) + sizeof(Queued) + 1;

    explicit SortArrays(const Md *md)
        : slots(static_cast<BinSlot *>(md->atoms.lists.entries)),
          queue(reinterpret_cast<Queued *>(slots + own_state(md)->sort_room)),
          rows(reinterpret_cast<uint8_t *>(queue + own_state(md)->sort_room)) {}
};

__global__ void count_by_column(const __grid_constant__ Atoms atoms, int first, int end,
                                Columns columns, int *totals, SortArrays arrays) {
    int i = first + item_index();
    if (i >= end)
        return;
    const Binning *binning = &atoms.binning;
    BinPoint point = binning_point(binning, next_reference(&atoms, i));
    if (has_left(&atoms, i)) {
        arrays.slots[i] = {-1, 0};
        return;
    }
    int y = binning_home_row(binning, 1, point.y);
    int z = binning_home_row(binning, 2, point.z);
    int bin = (columns.of_row(1, z) * columns.count[0] + columns.of_row(0, y)) * binning->bins[0] +
              binning_index(binning, 0, point.x, 0);
    arrays.slots[i] = {bin, atomicAdd(&totals[bin], 1)};
    arrays.rows[i] = uint8_t(z % WIDEST_COLUMN * WIDEST_COLUMN + y % WIDEST_COLUMN);
}

__global__ void line_up(SortArrays arrays, int count, const int *starts, int bins_along) {
    int i = item_index();
    if (i >= count)
        return;
    BinSlot slot = arrays.slots[i];
    if (slot.bin >= 0)
        arrays.queue[starts[slot.bin] + slot.offset] = {i, unsigned(slot.bin % bins_along),
                                                        arrays.rows[i]};
}

/* A block takes a tile. In order of rows, neighbouring threads have neighbouring candidates, and a
 * cache is filled from runs of consecutive atoms. */
__global__ __launch_bounds__(BLOCK) void move_to_tiles(const __grid_constant__ Atoms atoms,
                                                       const Queued *queue, const TileDraft *drafts,
                                                       const int *draft_count) {
    if (int(blockIdx.x) >= *draft_count)
        return;
    const TileDraft draft = drafts[blockIdx.x];
    const bool active = int(threadIdx.x) < draft.count;
    const int index = draft.first + int(threadIdx.x);
    const Queued queued = active ? queue[index] : Queued{0, 0, WIDEST_COLUMN * WIDEST_COLUMN - 1};
    const int source = block_order_stably<WIDEST_COLUMN * WIDEST_COLUMN>(queued.row, queued.source);
    if (active)
        move_atom(&atoms, source, index);
}

int column_bin_count(const GpuMd *own) {
    return own->columns.total() * own->binning.bins[0];
}

void prepare_sort(Md *md, int present) {
    Device *device = md->engine.device;
    GpuMd *own = own_state(md);
    own->sort_room = present + present / 64 + 4096;
    md->atoms.lists.entries =
        device_reserve(device, md->atoms.lists.entries, own->sort_room * SortArrays::EACH, 0);
    int column_bins = column_bin_count(own);
    DEVICE_ZERO(device, own->counters, column_bins + binning_bin_count(&own->binning) + 3);
    own->column_starts = own->counters;
    own->draft_count = own->column_starts + column_bins + 1;
    own->bin_starts = own->draft_count + 1;
}

void count_atoms(Md *md, cudaStream_t stream, int first, int end) {
    launch_each(gpu_of(md), stream, end - first, count_by_column, md->atoms, first, end,
                own_state(md)->columns, own_state(md)->column_starts, SortArrays(md));
}

/* While the migrants travel, the others are counted for the last rebuild's bins, which are nearly
 * always the next ones too. */
void begin_sort(Md *md) {
    Gpu *gpu = gpu_of(md);
    prepare_sort(md, md->atoms.counts.owned);
    CUDA_CHECK(gpu, cudaEventRecord(gpu->foreground_done, gpu->stream));
    CUDA_CHECK(gpu, cudaStreamWaitEvent(gpu->background, gpu->foreground_done));
    count_atoms(md, gpu->background, 0, md->atoms.counts.owned);
    CUDA_CHECK(gpu, cudaEventRecord(gpu->background_done, gpu->background));
    own_state(md)->sort_has_begun = true;
}

void sort(Md *md, int present, int owned) {
    Traced traced("sort");
    Gpu *gpu = gpu_of(md);
    GpuMd *own = own_state(md);
    const Columns columns = plan_columns(md->atoms.binning, owned);
    const bool goes_on = own->sort_has_begun && present <= own->sort_room &&
                         binnings_are_equal(&md->atoms.binning, &own->binning) &&
                         columns.count[0] == own->columns.count[0] &&
                         columns.count[1] == own->columns.count[1];
    if (std::exchange(own->sort_has_begun, false))
        CUDA_CHECK(gpu, cudaStreamWaitEvent(gpu->stream, gpu->background_done));
    own->binning = md->atoms.binning;
    own->columns = columns;
    if (!goes_on)
        prepare_sort(md, present);
    count_atoms(md, gpu->stream, goes_on ? md->atoms.counts.owned : 0, present);
    exclusive_scan(gpu, own->scan_space, own->column_starts, column_bin_count(own) + 1);
    const SortArrays arrays(md);
    launch_each(gpu, present, line_up, arrays, present, own->column_starts, own->binning.bins[0]);
    draft_tiles(md, owned, arrays.queue);
    launch_each(gpu, int64_t(own->tile_room) * BLOCK, move_to_tiles, md->atoms, arrays.queue,
                own->drafts, own->draft_count);
}

void set_constants(Md *md) {
    md_set_constants(md);
    WITH_PRECISION(gpu_prepare_forces)(md);
}

/* A rebuild has a fixed latency, so a small system does better with fewer and longer lists. */
double best_skin(const Force *force, int64_t atoms) {
    if (force->loop_count > 1)
        return atoms < 100000 ? 0.3 : 0.2;
    return atoms < 100000 ? 0.45 : atoms < 1000000 ? 0.35 : 0.28;
}

} // namespace

const MdKernels *WITH_PRECISION(gpu_md_kernels)() {
    static const MdKernels kernels = {EACH_MD_LOOP(LOOP_ENTRY) Loop(find_ghosts_by_warp),
                                      sort,
                                      gpu_build_lists,
                                      set_constants,
                                      sizeof(FixedPosition),
                                      sizeof(GpuMd),
                                      WITH_PRECISION(gpu_compute),
                                      begin_sort,
                                      true, /* posts_status */
                                      0,    /* padding */
                                      best_skin,
                                      0,
                                      0};
    return &kernels;
}
