/* Spreading and gathering on a GPU. */
#pragma once

#include "mesh/transform.cuh"

extern "C" {
#include "mesh/stencil.h"
}

namespace {

struct Bricks {
    int bits[3];
    int counts[3];
    int total;
    int room; /* in a bucket */
    int overflows;
    int row, plane, volume;
};

struct Corner {
    int at[3];
    bool inside;
};

__device__ Corner corner_of(const Spreading &spreading, const MeshPoint &point, int order) {
    Corner corner = {{}, true};
    for (int k = 0; k < 3; k++) {
        const int place = point_cell(&spreading, &point, k) - spreading.patch.first[k];
        corner.at[k] = place < 0 ? place + spreading.size[k] : place;
        corner.inside &= spreading.patch.extent[k] == spreading.size[k] ||
                         corner.at[k] + order <= spreading.patch.extent[k];
    }
    return corner;
}

__device__ int wrapped(const Spreading &spreading, int axis, int place) {
    return int(min(unsigned(place), unsigned(place - spreading.size[axis])));
}

__device__ MeshPoint point_at(const Spreading &spreading, int i) {
    return static_cast<const MeshPoint *>(spreading.points)[i];
}

__global__ void fill_buckets(const __grid_constant__ Spreading spreading,
                             const __grid_constant__ Bricks bricks) {
    await_previous_kernel();
    const int i = item_index();
    if (i >= spreading.count)
        return;
    const Corner corner = corner_of(spreading, point_at(spreading, i), spreading.order);
    if (!corner.inside)
        return;
    int bucket = 0;
    for (int k = 2; k >= 0; k--)
        bucket = bucket * bricks.counts[k] + (corner.at[k] >> bricks.bits[k]);
    const unsigned alike = __match_any_sync(__activemask(), bucket);
    const int turn = __popc(alike & ((1U << threadIdx.x % WARP) - 1));
    int slot = turn == 0 ? atomicAdd(&spreading.bucket_counts[bucket], __popc(alike)) : 0;
    slot = __shfl_sync(alike, slot, __ffs(alike) - 1) + turn;
    if (slot >= bricks.room) {
        bucket = bricks.total + i / bricks.room;
        slot = atomicAdd(&spreading.bucket_counts[bucket], 1);
    }
    spreading.buckets[size_t(bucket) * bricks.room + slot] = i;
}

struct Tile {
    int origin[3], extent[3];

    __device__ Tile(const Spreading &spreading, const Bricks &bricks, int order) {
        for (int k = 0, rest = int(blockIdx.x); k < 3; rest /= bricks.counts[k++]) {
            origin[k] = rest % bricks.counts[k] << bricks.bits[k];
            extent[k] = min(1 << bricks.bits[k], spreading.patch.extent[k] - origin[k]) + order - 1;
        }
    }

    __device__ int corner(const Bricks &bricks, const Corner &c) const {
        return (c.at[2] - origin[2]) * bricks.plane + (c.at[1] - origin[1]) * bricks.row + c.at[0] -
               origin[0];
    }

    template <class Visit>
    __device__ void each(const Spreading &spreading, const Bricks &bricks, Visit visit) const {
        const int *patch = spreading.patch.extent;
        for (int column = int(threadIdx.x); column < extent[0] * extent[1]; column += blockDim.x) {
            const int y = int(__fdividef(column + 0.5F, float(extent[0])));
            const int x = column - y * extent[0];
            const int px = wrapped(spreading, 0, origin[0] + x),
                      py = wrapped(spreading, 1, origin[1] + y);
            if (px < patch[0] && py < patch[1])
#pragma unroll 4
                for (int z = 0; z < extent[2]; z++) {
                    const int pz = wrapped(spreading, 2, origin[2] + z);
                    if (pz < patch[2])
                        visit(z * bricks.plane + y * bricks.row + x,
                              unsigned(pz * patch[1] * patch[0] + py * patch[0] + px));
                }
        }
    }
};

template <int Order, int Split>
__global__ void spread_bricks(const __grid_constant__ Spreading spreading,
                              const __grid_constant__ Bricks bricks, bool clears) {
    extern __shared__ __align__(16) char shared[];
    coordinate *sums = reinterpret_cast<coordinate *>(shared);
    const Tile tile(spreading, bricks, Order);
    for (int i = int(threadIdx.x); i * sizeof(uint4) < bricks.volume * sizeof(coordinate);
         i += blockDim.x)
        reinterpret_cast<uint4 *>(shared)[i] = {0, 0, 0, 0};
    await_previous_kernel();
    const int *bucket = spreading.buckets + size_t(blockIdx.x) * bricks.room;
    const int count = min(spreading.bucket_counts[blockIdx.x], bricks.room);
    __syncthreads();
    if (count == 0)
        return;
    if (threadIdx.x == 0 && clears)
        spreading.bucket_counts[blockIdx.x] = 0;
    /* Split: 0 in order; 1 strided, so that lanes differ; 2 a lane for each x */
    const int per = Split == 2 ? Order : 1;
    for (int item = int(threadIdx.x); item < (Split == 1 ? (count + 95) / 96 * 96 : count * per);
         item += blockDim.x) {
        const int slot = Split == 1 ? item / 96 * 96 + item % 32 * 3 + item % 96 / 32 : item / per;
        if (slot >= count)
            continue;
        const MeshPoint point = point_at(spreading, bucket[slot]);
        Stencil stencil;
        stencil_fill_to_spread(&stencil, &spreading, &point, Order);
        coordinate *corner = sums + tile.corner(bricks, corner_of(spreading, point, Order));
        if (Split == 2) {
            const int x = item % per;
            real wx = 0;
#pragma unroll
            for (int j = 0; j < Order; j++)
                wx = fmaf(j == x, stencil.weights[0][j], wx);
#pragma unroll
            for (int y = 0; y < Order; y++)
#pragma unroll
                for (int z = 0; z < Order; z++)
                    sum_add_atomically(corner + z * bricks.plane + y * bricks.row + x,
                                       sum_term(wx * stencil.weights[1][y], stencil.weights[2][z]));
            continue;
        }
#pragma unroll
        for (int y = 0; y < Order; y++)
#pragma unroll
            for (int z = 0; z < Order; z++)
#pragma unroll
                for (int x = 0; x < Order; x++)
                    sum_add_atomically(corner + z * bricks.plane + y * bricks.row + x,
                                       sum_term(stencil.weights[0][x] * stencil.weights[1][y],
                                                stencil.weights[2][z]));
    }
    __syncthreads();
    tile.each(spreading, bricks, [&](int in_tile, unsigned in_patch) {
        if (const coordinate sum = sums[in_tile])
            sum_add_atomically(static_cast<coordinate *>(spreading.sums) + in_patch, sum);
    });
}

template <int Order>
__global__ void __launch_bounds__(512, 2)
    gather_bricks(const __grid_constant__ Spreading spreading,
                  const __grid_constant__ Bricks bricks, bool clears) {
    extern __shared__ __align__(16) char shared[];
    real *potential = reinterpret_cast<real *>(shared);
    const Tile tile(spreading, bricks, Order);
    const int *bucket = spreading.buckets + size_t(blockIdx.x) * bricks.room;
    const int count = min(spreading.bucket_counts[blockIdx.x], bricks.room);
    int i = int(threadIdx.x) < count ? bucket[threadIdx.x] : 0;
    MeshPoint point = point_at(spreading, i);
    await_previous_kernel();
    if (count == 0)
        return;
    tile.each(spreading, bricks, [&](int in_tile, unsigned in_patch) {
        start_copy(potential + in_tile, spreading.potential, in_patch);
    });
    finish_copies();
    __syncthreads();
    if (threadIdx.x == 0 && clears)
        spreading.bucket_counts[blockIdx.x] = 0;
    for (int slot = int(threadIdx.x); slot < count;) {
        static_cast<MeshForce *>(spreading.forces)[i] = stencil_force(
            &spreading, &point, potential + tile.corner(bricks, corner_of(spreading, point, Order)),
            bricks.row, bricks.plane, Order);
        if ((slot += blockDim.x) < count)
            point = point_at(spreading, i = bucket[slot]);
    }
}

/* A thread for each atom, from global memory. */
template <int Order>
__global__ void gather_direct(const __grid_constant__ Spreading spreading, int) {
    const MeshPoint point = point_at(spreading, min(item_index(), spreading.count - 1));
    const Corner c = corner_of(spreading, point, Order);
    Stencil stencil;
    stencil_fill(&stencil, &spreading, &point, Order);
    await_previous_kernel();
    if (item_index() >= spreading.count || !c.inside)
        return;
    const int *patch = spreading.patch.extent;
    Columns columns = {};
#pragma unroll
    for (int z = 0; z < Order; z++) {
        real plane[Order * Order];
#pragma unroll
        for (int y = 0; y < Order; y++)
#pragma unroll
            for (int x = 0; x < Order; x++)
                plane[y * Order + x] = static_cast<const real *>(
                    spreading.potential)[unsigned((wrapped(spreading, 2, c.at[2] + z) * patch[1] +
                                                   wrapped(spreading, 1, c.at[1] + y)) *
                                                      patch[0] +
                                                  wrapped(spreading, 0, c.at[0] + x))];
        columns_add_plane(&columns, &stencil, z, plane, Order, Order);
    }
    MeshForce force = {{0, 0, 0}, 0};
    for (int axis = 0; axis < 3; axis++) {
        real slope = 0;
        for (int x = 0; x < Order; x++)
            slope = real_fma(axis == 0 ? stencil.slopes[0][x] : stencil.weights[0][x],
                             columns.sums[axis][x], slope);
        slope *= point.weight;
        for (int k = 0; k < 3; k++)
            force.value[k] =
                real_fma(slope, SPREADING_CONSTANT(&spreading, to_force)[axis][k], force.value[k]);
    }
    static_cast<MeshForce *>(spreading.forces)[item_index()] = force;
}

/* A lane for each x. */
template <int Order>
__global__ void gather_lanes(const __grid_constant__ Spreading spreading, int turns) {
    constexpr int ATOMS = WARP / Order;
    const int lane = int(threadIdx.x % WARP), x = lane % Order, leader = lane - x;
    const int *patch = spreading.patch.extent;
    real coefficients[WINDOW_TERMS(Order)];
    for (int n = 0; n < WINDOW_TERMS(Order); n++)
        coefficients[n] = SPREADING_CONSTANT(&spreading, window)[n][x];
    int i = item_index() / WARP * ATOMS * turns + min(lane / Order, ATOMS - 1);
    MeshPoint next = point_at(spreading, min(i, spreading.count - 1));
    await_previous_kernel();
    for (int turn = 0; turn < turns; turn++, i += ATOMS) {
        const MeshPoint point = next;
        next = point_at(spreading, min(i + ATOMS, spreading.count - 1));
        Corner c = corner_of(spreading, point, Order);
        if (!c.inside)
            c = {};
        real w[3], s[3];
        const coordinate middle = (coordinate)1 << (RANGE_BITS - 1);
        for (int k = 0; k < 3; k++) {
            const real t =
                coordinate_difference((coordinate)point_in_cells(&spreading, &point, k), middle) *
                ((real)0.5 / (real)middle);
            s[k] = coefficients[Order + 1];
            w[k] = real_fma(s[k], t, coefficients[Order]);
            for (int n = Order - 1; n >= 0; n--) {
                s[k] = real_fma(s[k], t, w[k]);
                w[k] = real_fma(w[k], t, coefficients[n]);
            }
        }
        real wy[Order], sy[Order];
        unsigned rows[Order];
        for (int y = 0; y < Order; y++) {
            wy[y] = __shfl_sync(ALL_LANES, w[1], leader + y);
            sy[y] = __shfl_sync(ALL_LANES, s[1], leader + y);
            rows[y] =
                wrapped(spreading, 1, c.at[1] + y) * patch[0] + wrapped(spreading, 0, c.at[0] + x);
        }
        real sums[3] = {};
#pragma unroll
        for (int z = 0; z < Order; z++) {
            const real *plane = static_cast<const real *>(spreading.potential) +
                                unsigned(wrapped(spreading, 2, c.at[2] + z) * patch[1] * patch[0]);
            real value = wy[0] * plane[rows[0]], slope = sy[0] * plane[rows[0]];
            for (int y = 1; y < Order; y++) {
                value = real_fma(wy[y], plane[rows[y]], value);
                slope = real_fma(sy[y], plane[rows[y]], slope);
            }
            const real wz = __shfl_sync(ALL_LANES, w[2], leader + z),
                       sz = __shfl_sync(ALL_LANES, s[2], leader + z);
            sums[0] = real_fma(wz, value, sums[0]);
            sums[1] = real_fma(wz, slope, sums[1]);
            sums[2] = real_fma(sz, value, sums[2]);
        }
        MeshForce force = {{0, 0, 0}, 0};
        for (int axis = 0; axis < 3; axis++) {
            const real own = sums[axis] * (axis == 0 ? s[0] : w[0]);
            real slope = own;
            for (int j = 1; j < Order; j++)
                slope += __shfl_down_sync(ALL_LANES, own, j);
            slope *= point.weight;
            for (int k = 0; k < 3; k++)
                force.value[k] = real_fma(slope, SPREADING_CONSTANT(&spreading, to_force)[axis][k],
                                          force.value[k]);
        }
        if (x == 0 && lane < ATOMS * Order && i < spreading.count)
            static_cast<MeshForce *>(spreading.forces)[i] = force;
    }
}

Bricks bricks_for(const Spreading &spreading) {
    const int shape = KNOB("BRICK", 444);
    Bricks bricks = {{shape / 100, shape / 10 % 10, shape % 10}, {}, 1};
    for (int k = 0; k < 3; k++)
        bricks.total *= bricks.counts[k] = ((spreading.patch.extent[k] - 1) >> bricks.bits[k]) + 1;
    bricks.room = 8 * (spreading.count / bricks.total + 32);
    bricks.overflows = spreading.count / bricks.room + 1;
    bricks.row = ((1 << bricks.bits[0]) + spreading.order - 1) + KNOB("PAD", 1);
    bricks.plane = bricks.row * ((1 << bricks.bits[1]) + spreading.order - 1) + KNOB("PLANEPAD", 0);
    bricks.volume = bricks.plane * ((1 << bricks.bits[2]) + spreading.order - 1) + 4;
    return bricks;
}

void spread(Device *device, Spreading *spreading) {
    Gpu *gpu = static_cast<Gpu *>(device);
    const Bricks bricks = bricks_for(*spreading);
    const int mode = KNOB("MODE", 0), only = KNOB("ONLY", 0);
    if (!spreading->buckets) {
        DEVICE_RESERVE(gpu, spreading->buckets, 40 * spreading->count + 4000000);
        DEVICE_ZERO(gpu, spreading->bucket_counts, 100000);
    }
    if (only != 2)
        launch_early(gpu, (spreading->count - 1) / 256 + 1, 256, 0, fill_buckets, *spreading,
                     bricks);
    launch_early(gpu, bricks.total, KNOB("STHREADS", 256), bricks.volume * sizeof(coordinate),
                 spreading->order == 6 ? spread_bricks<6, 0>
                 : mode == 0           ? spread_bricks<5, 0>
                 : mode == 1           ? spread_bricks<5, 1>
                                       : spread_bricks<5, 2>,
                 *spreading, bricks, bool(KNOB("SCLEAR", 0)));
}

void gather(Device *device, const Spreading *spreading) {
    Gpu *gpu = static_cast<Gpu *>(device);
    const Bricks bricks = bricks_for(*spreading);
    const int mode = KNOB("GMODE", 0), turns = KNOB("TURNS", 1), threads = KNOB("GTHREADS", 256);
    if (mode == 0)
        launch_early(gpu, bricks.total, threads, bricks.volume * sizeof(real),
                     spreading->order == 6 ? gather_bricks<6> : gather_bricks<5>, *spreading,
                     bricks, bool(KNOB("GCLEAR", 1)));
    else if (mode == 1)
        launch_early(gpu, (spreading->count - 1) / threads + 1, threads, 0, gather_direct<5>,
                     *spreading, 0);
    else
        launch_early(gpu, (spreading->count - 1) / (threads / 32 * 6 * turns) + 1, threads, 0,
                     gather_lanes<5>, *spreading, turns);
}

void prepare_spreading(Gpu *gpu) {
    for (auto kernel : {spread_bricks<6, 0>, spread_bricks<5, 0>, spread_bricks<5, 1>,
                        spread_bricks<5, 2>, gather_bricks<5>, gather_bricks<6>})
        allow_all_shared_memory(gpu, kernel);
}

} // namespace
