/* The tree walk on the GPU, in one precision. A warp takes a group. Its lanes judge one cell each,
 * and add it to their local expansion if it is far. Near cells and leaves wait in shared memory
 * until there are enough for each lane to sum them for one body. */
#include "gravity/sources.cuh"

extern "C" {
#include "gravity/walk.h"
}

namespace {

static_assert(GROUP_BODIES == WARP && CELLS_PER_BATCH == WARP);

/* A queue is summed once it has this many. */
constexpr int ENOUGH = WARP / 2;

/* One warp's shared memory. */
template <bool General> struct WalkSpace {
    Multipole near_cells[ENOUGH + WARP];
    SourceBatch<2 * WARP, General> sources;
    int2 leaves[ENOUGH + WARP]; /* the first source, and their number */
    Siblings stack[WALK_STACK];
};

/* The lanes that have an item put it at the next places, in their order. */
template <class Put> __device__ void in_turn(int &count, bool has, Put put) {
    const unsigned lanes = __ballot_sync(ALL_LANES, has);
    if (has)
        put(count + __popc(lanes & ((1U << threadIdx.x) - 1)));
    count += __popc(lanes);
}

template <class Item> __device__ void append(Item *items, int &count, bool has, const Item &item) {
    in_turn(count, has, [&](int place) { items[place] = item; });
}

/* Calls `sum` with the cheapest Softening that suits all lanes. */
template <bool Spline, class Sum> __device__ void with_softening(bool needs_spline, Sum sum) {
    if constexpr (!Spline)
        sum(std::integral_constant<Softening, PLUMMER>());
    else if (__any_sync(ALL_LANES, needs_spline))
        sum(std::integral_constant<Softening, SPLINE>());
    else
        sum(std::integral_constant<Softening, NEWTON>());
}

template <Softening Kind, bool General>
__device__ void add_near_cells(PartialSum &sum, const Target &target, const Multipole *poles,
                               int count) {
    const real common2 = real_larger(target.softening2, float(target.softening2));
#pragma unroll(Kind == SPLINE ? 2 : 4)
    for (int k = 0; k < count; k++) {
        const Multipole pole = poles[k];
        add_near_cell(&sum, target.at,
                      General ? real_larger(target.softening2, pole.softening2) : common2, &pole,
                      {Kind, General});
    }
}

/* Each lane brings one leaf, which may be empty. Sources past the cutoff are dropped. */
template <bool Spline, bool General>
__device__ int add_leaves(Target (&target)[1], const Source *sources, int2 leaf,
                          const GroupFrame &frame, SourceBatch<2 * WARP, General> &batch) {
    const int end = warp_running_sum(leaf.y);
    const int total = __shfl_sync(ALL_LANES, end, WARP - 1);
    const int number_from_place = leaf.x - (end - leaf.y);
    int summed = 0;
    for (int done = 0; done < total; done += 2 * WARP) {
        bool needs_spline = false;
        int count = NBODY_PERIODIC ? 0 : min(2 * WARP, total - done);
#pragma unroll
        for (int half = 0; half < 2; half++) {
            const int at = half * WARP + int(threadIdx.x);
            const int place = min(done + at, total - 1);
            int lane = 0;
            for (int step = WARP / 2; step > 0; step /= 2)
                if (__shfl_sync(ALL_LANES, end, lane + step - 1) <= place)
                    lane += step;
            const int number = place + __shfl_sync(ALL_LANES, number_from_place, lane);
            auto put = [&](int slot) {
                needs_spline |=
                    frame_needs_spline(&frame, batch.put(slot, sources, number, frame.origin));
            };
            if constexpr (NBODY_PERIODIC) {
                const Vector source = point_mass_from(sources[number].at, 0, frame.origin).at;
                in_turn(count, done + at < total && frame_gap2(&frame, source) < 1, put);
            } else {
                put(at);
            }
        }
        __syncwarp();
        with_softening<Spline>(needs_spline, [&](auto kind) {
            batch.template act_on<decltype(kind)::value>(target, count);
        });
        __syncwarp();
        summed += count;
    }
    return NBODY_PERIODIC ? summed : total;
}

/* One warp's way through the tree. */
template <bool Spline, bool General> struct Walk {
    const Workspace &w;
    const Group &group;
    WalkSpace<General> &space;
    GroupFrame frame;
    Target target[1];
    PartialSum from_cells = {};
    real local[LOCAL_TERMS] = {};
    WalkCounts counts = {};

    __device__ Walk(const Workspace &workspace, const Group &own, WalkSpace<General> &shared,
                    int body)
        : w(workspace), group(own), space(shared),
          frame(group_frame(&own, &w.law)), target{{w.sources[body], frame.origin, body}} {}

    int near_count = 0;
    bool near_needs_spline = false;

    __device__ void meet_near(bool near, const Multipole &pole, bool last) {
        append(space.near_cells, near_count, near, pole);
        near_needs_spline |= near && frame_needs_spline(&frame, pole.centre.at);
        if (near_count < ENOUGH && !last)
            return;
        __syncwarp();
        with_softening<Spline>(near_needs_spline, [&](auto kind) {
            add_near_cells<decltype(kind)::value, General>(from_cells, target[0], space.near_cells,
                                                           near_count);
        });
        counts.near_cells += near_count;
        near_count = 0;
        near_needs_spline = false;
    }

    __device__ void meet_far(bool far, const Multipole &pole) {
        counts.far_cells += __popc(__ballot_sync(ALL_LANES, far));
        with_softening<Spline>(far && frame_needs_spline(&frame, pole.centre.at), [&](auto kind) {
            if (far)
                add_far_cell(local, &frame, &pole, {decltype(kind)::value, General});
        });
    }

    int leaf_count = 0;

    __device__ void meet_leaf(bool opened, int2 leaf, bool last) {
        append(space.leaves, leaf_count, opened, leaf);
        if (leaf_count < ENOUGH && !last)
            return;
        __syncwarp();
        for (int k = int(threadIdx.x); k - int(threadIdx.x) < leaf_count; k += WARP)
            counts.sources += add_leaves<Spline, General>(
                target, w.sources, k < leaf_count ? space.leaves[k] : int2{}, frame, space.sources);
        leaf_count = 0;
    }

    /* Warps that share a group all pass through the upper cells. Each accepted one, and each low
     * one with its leaves, falls to one of them by its last bits, which do not depend on the ranks.
     */
    template <int Warps> __device__ void descend(const Image &image) {
        constexpr Siblings OWN = Warps > 1 ? 1U << 31 : 0;
        static_assert(uint64_t(MOST_CELLS) * OCTANTS <= 1U << 31);
        const int lane = int(threadIdx.x);
        space.stack[0] = siblings_of(0, 1);
        for (int size = 1; size > 0;) {
            const int taken = min(size, PARENTS_PER_BATCH);
            size -= taken;
            __syncwarp();
            const Siblings siblings = space.stack[size + min(lane / OCTANTS, taken - 1)];
            const int index =
                lane / OCTANTS < taken ? sibling_at(siblings & ~OWN, lane % OCTANTS) : NO_CELL;
            const Cell cell = w.cells[max(index, 0)];
            const bool own =
                Warps == 1 || siblings & OWN ||
                (unsigned(double_to_bits(cell.error2)) / 2 + lane) % Warps == threadIdx.y;
            const Cell moved = cell_in_image(&cell, &image);
            const Treatment treatment =
                group_treatment(&group, &w.law, NBODY_PERIODIC ? &moved : &cell);
            const bool exists = index != NO_CELL;
            const bool opened = exists & (treatment == CELL_OPENED) & (own | !cell.is_low);
            __syncwarp();
            append(space.stack, size, opened && !cell.is_leaf,
                   siblings_of(cell.first, cell.count) | (cell.is_low ? OWN : 0));
            const Multipole pole = frame_multipole(&frame, &cell);
            meet_far(exists & own & (treatment == CELL_FAR), pole);
            meet_near(exists & own & (treatment == CELL_NEAR), pole, size == 0);
            meet_leaf(opened && cell.is_leaf, {cell.first, int(cell.count)}, size == 0);
        }
    }

    template <int Warps> __device__ void run() {
        if constexpr (NBODY_PERIODIC) {
#pragma unroll 1
            for (int number = 0; number < IMAGES; number++) {
                const Image image = image_numbered(&w.law, number);
                if (!image_is_reached(&image, &w.law, &group.region.bounds))
                    continue;
                frame = frame_in_image(&group, &w.law, &image);
                descend<Warps>(image);
            }
        } else {
            descend<Warps>({});
        }
#pragma unroll
        for (real &term : local)
            term = warp_sum(term);
    }
};

template <bool Spline, bool General, int Warps>
__global__ __launch_bounds__(Warps *WARP,
                             resident_blocks(NBODY_MIXED ? 20 : 12) /
                                 Warps) void walk(const __grid_constant__ Workspace w) {
    __shared__ WalkSpace<General> spaces[Warps];
    __shared__ Group group;
    if (!group_walks_now(&w, &w.groups[blockIdx.x], NBODY_MIXED))
        return;
    const int lane = int(threadIdx.x);
    const int warp = Warps == 1 ? 0 : int(threadIdx.y);
    if (lane == 0 && warp == 0)
        group = w.groups[blockIdx.x];
    __syncthreads();
    const int body = group.first + min(lane, group.count - 1);
    Walk<Spline, General> walk(w, group, spaces[warp], body);
    walk.template run<Warps>();
    WalkResult result = walk_result(&walk.frame, walk.target[0].at, walk.target[0].sum,
                                    walk.from_cells, walk.local, walk.counts);
    if constexpr (Warps > 1) {
        __shared__ WalkResult results[Warps][WARP];
        results[warp][lane] = result;
        __syncthreads();
        for (int other = 1; other < Warps; other++) {
            add_sum(&result.sum, results[other][lane].sum);
            result.counts.sources += results[other][lane].counts.sources;
            result.counts.near_cells += results[other][lane].counts.near_cells;
            result.counts.far_cells += results[other][lane].counts.far_cells;
        }
    }
    if (warp == 0 && lane < group.count)
        walk_finish_body(&w, &group, body, &result);
}

template <int Warps> void launch_walk(cudaStream_t stream, const Workspace *w) {
    with_law_of(w, w->update.measure, [&](auto spline, auto general) {
        walk<decltype(spline)::value, decltype(general)::value, Warps>
            <<<w->group_count, dim3(WARP, Warps), 0, stream>>>(*w);
    });
}

} // namespace

/* A small system has too few groups to fill a GPU, so four warps share each. That changes the order
 * of the sums, which only mixed precision may do, and only by the size of the whole system. */
void WITH_BOUNDARY(WITH_PRECISION(gpu_walk))(Gpu *gpu, cudaStream_t stream, const Workspace *w) {
    constexpr int SHARING_WARPS = NBODY_MIXED && !NBODY_PERIODIC ? 4 : 1;
    constexpr int64_t FEW_BODIES = 50000;
    (w->total < FEW_BODIES ? launch_walk<SHARING_WARPS> : launch_walk<1>)(stream, w);
    CUDA_CHECK(gpu, cudaGetLastError());
}
