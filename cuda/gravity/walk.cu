/* The tree walk on the GPU, in one precision. A warp takes a group. Its lanes first judge one cell
 * each, and then each sums the cells and sources of that batch for one body. */
#include "gravity/sources.cuh"

namespace {

static_assert(GROUP_BODIES == WARP && CELLS_PER_BATCH == WARP);

__device__ int lanes_below(unsigned lanes) {
    return __popc(lanes & ((1U << threadIdx.x) - 1));
}

template <Pairs Kind>
__device__ int interact_cells(Target &target, const Cell &cell, bool accepted,
                              const double centre[3]) {
    __shared__ Multipole poles[WARP];
    unsigned lanes = __ballot_sync(ALL_LANES, accepted);
    if (accepted)
        poles[lanes_below(lanes)] = multipole_from(point_mass_from(cell.centre, cell.mass, centre),
                                                   cell.moments, cell.softening2);
    __syncwarp();
    int count = __popc(lanes);
#pragma unroll 4
    for (int k = 0; k < count; k++) {
        const Multipole pole = poles[k];
        real softening2 = Kind == Pairs::spline  ? LEAST_SOFTENING2
                          : Kind == Pairs::plain ? pole.softening2
                                                 : real_larger(target.softening2, pole.softening2);
        add_multipole(&target.sum, target.at, &pole, softening2, Kind != Pairs::plain);
    }
    __syncwarp();
    return count;
}

/* Each lane brings the range of one leaf, which may be empty. */
template <Pairs Kind>
__device__ int interact_leaves(Target (&target)[1], const Source *sources, int first, int count,
                               const double centre[3]) {
    __shared__ SourceBatch<2 * WARP, Kind> batch;
    if (!__any_sync(ALL_LANES, count > 0))
        return 0;
    int end = warp_running_sum(count);
    int total = __shfl_sync(ALL_LANES, end, WARP - 1);
    int number_from_place = first - (end - count);
    for (int done = 0; done < total; done += 2 * WARP) {
        for (int at = int(threadIdx.x); at < 2 * WARP; at += WARP) {
            int leaf = 0;
            for (int step = WARP / 2; step > 0; step /= 2)
                if (__shfl_sync(ALL_LANES, end, leaf + step - 1) <= done + at)
                    leaf += step;
            int number = done + at + __shfl_sync(ALL_LANES, number_from_place, leaf);
            if (done + at < total)
                batch.put(at, sources, number, centre);
        }
        __syncwarp();
        batch.act_on(target, min(2 * WARP, total - done));
        __syncwarp();
    }
    return total;
}

template <Pairs Kind>
__global__ __launch_bounds__(WARP, resident_blocks(NBODY_MIXED ? 25 : 16)) void walk(
    const __grid_constant__ Workspace w, Precision precision) {
    __shared__ uint32_t stack[WALK_STACK];
    __shared__ Bounds bounds;
    const Group *group = &w.groups[blockIdx.x];
    if (group_walks_in_float(group, precision) != NBODY_MIXED)
        return;
    const int lane = int(threadIdx.x);
    double centre[3] = {0, 0, 0};
    if (NBODY_MIXED)
        bounds_middle(&group->bounds, centre);
    const int body = group->first + min(lane, group->count - 1);
    Target target[1] = {{w.sources[body], centre, body}};
    if (lane == 0) {
        stack[0] = siblings_of(0, 1);
        bounds = group->bounds;
    }
    __syncwarp();

    int64_t work = 0;
    for (int size = 1; size > 0;) {
        int taken = min(size, PARENTS_PER_BATCH);
        size -= taken;
        int index =
            lane / OCTANTS < taken ? sibling_at(stack[size + lane / OCTANTS], lane % OCTANTS) : -1;
        const Cell cell = w.cells[max(index, 0)];
        bool present = (index >= 0) & (cell.open2 >= 0);
        bool opened = present & bounds_open_cell(&bounds, &cell);
        __syncwarp();
        unsigned parents = __ballot_sync(ALL_LANES, opened && !cell.is_leaf);
        if (opened && !cell.is_leaf)
            stack[size + lanes_below(parents)] = siblings_of(cell.first, cell.count);
        size += __popc(parents);
        work += interact_cells<Kind>(target[0], cell, present && !opened, centre);
        work += interact_leaves<Kind>(target, w.sources, cell.first,
                                      opened && cell.is_leaf ? cell.count : 0, centre);
    }
    if (lane < group->count) {
        w.gravitation[body] = target[0].gravitation(w.update.measure);
        w.bodies[body].work = work + 1;
    }
    if (lane == 0)
        atomic_add_wide(&w.counters->interactions, work * group->count);
}

} // namespace

void WITH_PRECISION(gpu_walk)(Gpu *gpu, cudaStream_t stream, const Workspace *w,
                              Precision precision) {
    with_pairs_of(w, w->update.measure, [&](auto kind) {
        walk<decltype(kind)::value><<<w->group_count, WARP, 0, stream>>>(*w, precision);
    });
    CUDA_CHECK(gpu, cudaGetLastError());
}
