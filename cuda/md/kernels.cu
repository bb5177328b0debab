/* MD on the GPU, in one precision: the loops, and the sort that puts atoms in order of tile. */
#include "md/ghosts.cuh"

extern "C" {
#include "md/loops.h"
}

namespace {

#define MD_LOOP(name) GPU_LOOP(Atoms, name)
EACH_MD_LOOP(MD_LOOP)

__global__ void each_find_ghosts(const __grid_constant__ Atoms atoms, int count) {
    await_previous_kernel();
    find_ghosts_by_warp(atoms, item_index(), item_index() < count);
}

struct SortArrays {
    BinSlot *slots;
    Queued *queue;
    uint8_t *rows;

    static constexpr size_t EACH = sizeof(BinSlot) + sizeof(Queued) + 1;

    SortArrays(const Md *md, int count)
        : slots(static_cast<BinSlot *>(md->atoms.lists.entries)),
          queue(reinterpret_cast<Queued *>(slots + count)),
          rows(reinterpret_cast<uint8_t *>(queue + count)) {}
};

__device__ void count_by_column(const Atoms &atoms, int i, const Columns &columns, int *totals,
                                const SortArrays &arrays) {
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

__global__ void count_atoms_and_ghosts(const __grid_constant__ Atoms atoms, int count,
                                       Columns columns, int *totals, SortArrays arrays) {
    await_previous_kernel();
    if (item_index() < count)
        count_by_column(atoms, item_index(), columns, totals, arrays);
    find_ghosts_by_warp(atoms, item_index(), item_index() < count);
}

__global__ void line_up(SortArrays arrays, int count, const int *starts, int bins_along) {
    await_previous_kernel();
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
    await_previous_kernel();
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

void count_atoms(Md *md, int present, int owned) {
    Gpu *gpu = gpu_of(md);
    GpuMd *own = own_state(md);
    const Binning &binning = md->atoms.binning;
    plan_tiles(md, owned);
    constexpr int TALLY_INTS = sizeof(ListTally) / sizeof(int);
    int column_bins = own->columns.total() * binning.bins[0];
    DEVICE_ZERO(gpu, own->counters,
                size_t(TALLY_INTS) + column_bins + binning_bin_count(&binning) + 3);
    own->list_tally = reinterpret_cast<ListTally *>(own->counters);
    own->column_starts = own->counters + TALLY_INTS;
    own->draft_count = own->column_starts + column_bins + 1;
    own->bin_starts = own->draft_count + 1;
    md->atoms.lists.entries =
        device_reserve(gpu, md->atoms.lists.entries, present * SortArrays::EACH, 0);
    launch_each_early(gpu, present, count_atoms_and_ghosts, md->atoms, present, own->columns,
                      own->column_starts, SortArrays(md, present));
}

void sort(Md *md, int present, int owned) {
    Traced traced("sort");
    Gpu *gpu = gpu_of(md);
    GpuMd *own = own_state(md);
    const Binning &binning = md->atoms.binning;
    const SortArrays arrays(md, present);
    exclusive_scan(gpu, own->column_starts, own->columns.total() * binning.bins[0] + 1);
    launch_each_early(gpu, present, line_up, arrays, present, own->column_starts, binning.bins[0]);
    draft_tiles(md, owned, arrays.queue);
    launch_each_early(gpu, int64_t(own->tile_room) * BLOCK, move_to_tiles, md->atoms, arrays.queue,
                      own->drafts, own->draft_count);
}

void set_constants(Md *md) {
    md_set_constants(md);
    WITH_PRECISION(gpu_prepare_forces)(md);
}

/* The interior waits for the packing too, or it would take the multiprocessors that NCCL needs. A
 * small one hides less than its launch costs. */
bool begin_overlap(Md *md) {
    Gpu *gpu = gpu_of(md);
    own_state(md)->overlaps = md->fused && md->atoms.counts.owned >= 100000;
    if (own_state(md)->overlaps) {
        CUDA_CHECK(gpu, cudaEventRecord(gpu->foreground_done, gpu->stream));
        CUDA_CHECK(gpu, cudaStreamWaitEvent(gpu->background, gpu->foreground_done));
    }
    return own_state(md)->overlaps;
}

/* A rebuild has a fixed latency, so a small system does better with fewer and longer lists. */
double best_skin(const Force *force, int64_t atoms) {
    if (force->loop_count > 1)
        return atoms < 100000 ? 0.3 : 0.2;
    return atoms < 6000 ? 0.9 : atoms < 100000 ? 0.45 : 0.3;
}

} // namespace

const MdKernels *WITH_PRECISION(gpu_md_kernels)() {
    static const MdKernels kernels = {EACH_MD_LOOP(LOOP_ENTRY) count_atoms,
                                      sort,
                                      Loop(each_find_ghosts),
                                      gpu_build_lists,
                                      set_constants,
                                      sizeof(FixedPosition),
                                      sizeof(ShortPosition),
                                      sizeof(GpuMd),
                                      WITH_PRECISION(gpu_compute),
                                      gpu_await_lists,
                                      begin_overlap,
                                      400000, /* least_to_shorten */
                                      true,   /* posts_status */
                                      0,      /* padding */
                                      best_skin,
                                      0,
                                      0};
    return &kernels;
}
