/* The direct sum in mixed precision on the GPU. A warp takes a task, with eight targets in each
 * lane. Sources and their sums go round the lanes, so each pair is computed once for both. */
#define NBODY_MIXED 1
#include "gravity/kernels.cuh"

extern "C" {
#include "gravity/tile_pair.h"
}

namespace {

constexpr int TARGETS = TILE / WARP;

/* A part is one body for each lane. `Count` parts of the task's tile meet a run of its partners'.
 */
template <bool General, bool Spline, bool UnitMasses, int Count>
__device__ void sum_parts(const Workspace &w, const TileTask &task, int first_target,
                          int first_part, int end_part) {
    /* Twice over, so that each turn reads at a fixed offset. */
    __shared__ float4 points[2 * WARP], extras[General ? 2 * WARP : 1];
    const int lane = int(threadIdx.x);
    const int first_row = task.tile * TILE + first_target * WARP + lane;
    TilePoint targets[Count];
    PartialSum on_targets[Count] = {};
    for (int k = 0; k < Count; k++)
        targets[k] = tile_point_for(&task, w.tile_points[first_row + k * WARP]);
    const float common_softening2 = softening2_of(w.tile_points[0].softening2);

    for (int part = first_part; part < end_part; part++) {
        int number =
            tile_partner(w.tiling, task.tile, part / TARGETS) * TILE + part % TARGETS * WARP + lane;
        TilePoint source = tile_point_for(&task, w.tile_points[number]);
        __syncwarp();
        points[lane] =
            points[lane + WARP] = {source.at[0], source.at[1], source.at[2], source.mass};
        if constexpr (General)
            extras[lane] = extras[lane + WARP] = {source.rest[0], source.rest[1], source.rest[2],
                                                  source.softening2};
        __syncwarp();
        PartialSum on_source = {};
#pragma unroll(General ? 1 : 4)
        for (int turn = 0; turn < WARP; turn++) {
            float4 point = points[lane + turn];
            float4 extra = General ? extras[lane + turn] : float4{0, 0, 0, common_softening2};
            source = {{point.x, point.y, point.z}, point.w, {extra.x, extra.y, extra.z}, extra.w};
#pragma unroll
            for (int k = 0; k < Count; k++)
                tile_pair(&targets[k], &source, turn == 0 && part == first_target + k,
                          {General, Spline, UnitMasses}, &on_targets[k], &on_source);
            on_source.x = __shfl_sync(ALL_LANES, on_source.x, lane + 1);
            on_source.y = __shfl_sync(ALL_LANES, on_source.y, lane + 1);
            on_source.z = __shfl_sync(ALL_LANES, on_source.z, lane + 1);
            if constexpr (General)
                on_source.potential = __shfl_sync(ALL_LANES, on_source.potential, lane + 1);
        }
        /* Within one tile, each pair has come up from both sides. */
        if (part >= TARGETS)
            tile_sums_add_all(&w, number, on_source);
    }
#pragma unroll
    for (int k = 0; k < Count; k++)
        tile_sums_add_all(&w, first_row + k * WARP, on_targets[k]);
}

__device__ TileTask tile_task_at(const Workspace &w, unsigned index) {
    return tile_task(w.tiling, w.tile_far_in, w.pass, w.first_task + index);
}

/* Each task is taken by one of two kernels; which one may depend on where its bodies are. */
template <bool General, bool Spline, bool UnitMasses = false>
__global__ __launch_bounds__(WARP, resident_blocks(General ? 12 : 20)) void sum_tiles(
    const __grid_constant__ Workspace w) {
    const TileTask task = tile_task_at(w, blockIdx.x);
    if (tile_task_is_plain(&w, &task) != General)
        sum_parts<General, Spline, UnitMasses, TARGETS>(w, task, 0, task.first_step * TARGETS,
                                                        task.end_step * TARGETS);
}

/* So few tiles make too few tasks to fill a GPU, and each task has one partner. A warp then takes
 * one part of that against half the tile, and one kernel takes all. */
constexpr int FEW_TILES = 48, HALF = TARGETS / 2, WARPS_PER_TASK = 2 * TARGETS;

template <bool Spline>
__global__ __launch_bounds__(WARP) void sum_few_tiles(const __grid_constant__ Workspace w) {
    await_previous_kernel();
    const TileTask task = tile_task_at(w, blockIdx.x / WARPS_PER_TASK);
    const int part = task.first_step * TARGETS + int(blockIdx.x % TARGETS);
    const int first_target = int(blockIdx.x / TARGETS % 2) * HALF;
    if (task.first_step >= task.end_step)
        return;
    if (!Spline && tile_task_is_plain(&w, &task))
        sum_parts<false, false, false, HALF>(w, task, first_target, part, part + 1);
    else
        sum_parts<true, Spline, false, HALF>(w, task, first_target, part, part + 1);
}

} // namespace

void gpu_sum_tiles(Device *device, const Workspace *w) {
    Traced traced("direct sum");
    Gpu *gpu = static_cast<Gpu *>(device);
    unsigned tasks = unsigned(w->task_count);
    if (tasks == 0)
        return;
    const TileTask near = {};
    if (w->tiling.count <= FEW_TILES) {
        launch_early(gpu, gpu->stream, tasks * WARPS_PER_TASK, WARP, 0,
                     w->law.spline ? sum_few_tiles<true> : sum_few_tiles<false>, *w);
    } else {
        if (tile_task_is_plain(w, &near))
            (w->common_mass > 0 ? sum_tiles<false, false, true>
                                : sum_tiles<false, false>)<<<tasks, WARP, 0, gpu->stream>>>(*w);
        (w->law.spline ? sum_tiles<true, true>
                       : sum_tiles<true, false>)<<<tasks, WARP, 0, gpu->stream>>>(*w);
    }
    CUDA_CHECK(gpu, cudaGetLastError());
}
