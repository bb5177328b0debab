/* Spreading and gathering on a GPU. A block takes consecutive particles, and keeps the tile of the
 * mesh around them in shared memory. If they lie too far apart for one tile, it takes turns. */
#pragma once

#include "mesh/launch.cuh"

#include <cuda_pipeline.h>
#include <limits.h>

extern "C" {
#include "mesh/stencil.h"
}

namespace {

constexpr int LONGEST_TILE = 96;
constexpr int OUTSIDE = -1;

struct TileBounds {
    int low[3], high[3]; /* of the cells, from the anchor's */
};

/* What the threads of a block share about their tile. */
struct TileIndex {
    TileBounds bounds[3]; /* in turns, so that one can be cleared while another is read */
    int next_anchor[3];
    int offsets[3][LONGEST_TILE]; /* in the patch, or OUTSIDE */
};

struct Tile {
    int extent[3];
    int row, plane;
    int corner; /* of this thread's particle, or OUTSIDE if that is for another turn */
};

/* With lanes across y and x, rows of these lengths keep the lanes in different banks. */
template <int Order> __device__ int padded_row(int extent, bool by_lanes) {
    constexpr unsigned long long good = [] {
        unsigned long long mask = 0;
        for (int row = 0; row < 2 * WARP; row++) {
            unsigned banks = 0;
            bool distinct = true;
            for (int lane = 0; lane < Order * Order && lane < WARP; lane++) {
                const unsigned bank = 1U << (lane / Order * row + lane % Order) % WARP;
                distinct &= !(banks & bank);
                banks |= bank;
            }
            mask |= (unsigned long long)distinct << row;
        }
        return mask;
    }();
    return by_lanes ? extent + __ffs(unsigned(good >> extent % WARP)) - 1 : extent | 1;
}

/* Runs work(tile) until every particle has had its turn. A turn takes the first particle that is
 * left, and those within the longest reach of it that fits. */
template <int Order, class Work>
__device__ void for_each_tile(const Spreading &spreading, const MeshPoint &point, bool waiting,
                              int room, bool by_lanes, TileIndex &index, Work work) {
    const MeshPoint *points = static_cast<const MeshPoint *>(spreading.points) + blockIdx.x * blockDim.x;
    const auto clear = [&](int slot) {
        index.bounds[slot] = {{0, 0, 0}, {0, 0, 0}};
        index.next_anchor[slot] = INT_MAX;
    };
    if (threadIdx.x == 0)
        clear(0);
    __syncthreads();
    int reach = (LONGEST_TILE - Order) / 2;
    for (int anchor = 0, slot = 0;; slot = (slot + 1) % 3) {
        const MeshPoint anchor_point = points[anchor];
        int anchor_cell[3], apart[3];
        bool near = waiting;
        for (int k = 0; k < 3; k++) {
            const int size = spreading.size[k];
            anchor_cell[k] = point_cell(&spreading, &anchor_point, k);
            apart[k] = point_cell(&spreading, &point, k) - anchor_cell[k];
            apart[k] += 2 * apart[k] > size ? -size : 2 * apart[k] < -size ? size : 0;
            near &= abs(apart[k]) <= reach;
        }
        TileBounds &bounds = index.bounds[slot];
        for (int k = 0; k < 3; k++) {
            const int low = -warp_max(near ? -apart[k] : 0);
            const int high = warp_max(near ? apart[k] : 0);
            if (threadIdx.x % WARP == 0) {
                atomicMin(&bounds.low[k], low);
                atomicMax(&bounds.high[k], high);
            }
        }
        const unsigned left = __ballot_sync(ALL_LANES, waiting && !near);
        if (threadIdx.x % WARP == 0 && left)
            atomicMin(&index.next_anchor[slot], int(threadIdx.x) + __ffs(left) - 1);
        if (threadIdx.x == 0)
            clear((slot + 1) % 3);
        __syncthreads();
        Tile tile;
        int farthest = 0;
        for (int k = 0; k < 3; k++) {
            tile.extent[k] = bounds.high[k] - bounds.low[k] + Order;
            farthest = max(farthest, max(bounds.high[k], -bounds.low[k]));
        }
        tile.row = padded_row<Order>(tile.extent[0], by_lanes);
        tile.plane = tile.row * tile.extent[1];
        if (tile.plane * tile.extent[2] > room) {
            reach = farthest * 2 / 3;
            continue;
        }
        tile.corner = near ? (apart[2] - bounds.low[2]) * tile.plane + (apart[1] - bounds.low[1]) * tile.row +
                                 apart[0] - bounds.low[0]
                           : OUTSIDE;
        for (int k = 0, stride = 1; k < 3; stride *= spreading.patch.extent[k++]) {
            const int i = int(threadIdx.x) - 32 * k;
            if (i >= 0 && i < tile.extent[k]) {
                const int place = place_in_patch(&spreading, k, anchor_cell[k] + bounds.low[k] + i);
                index.offsets[k][i] = place < spreading.patch.extent[k] ? place * stride : OUTSIDE;
            }
        }
        anchor = index.next_anchor[slot];
        work(tile);
        if (anchor == INT_MAX)
            return;
        waiting &= !near;
        reach = (LONGEST_TILE - Order) / 2;
    }
}

/* Calls visit(place in the tile, place in the patch) for all points that are in both. Each thread
 * takes a column along z. */
template <class Visit> __device__ void for_each_column(const Tile &tile, const TileIndex &index, Visit visit) {
    const Divisor width = divisor_of(tile.extent[0]);
    for (int column = int(threadIdx.x); column < tile.extent[0] * tile.extent[1]; column += blockDim.x) {
        const int y = divided(column, width);
        const int x = column - y * width.value;
        if ((index.offsets[0][x] | index.offsets[1][y]) >= 0)
            visit(y * tile.row + x, index.offsets[0][x] + index.offsets[1][y]);
    }
}

__device__ MeshPoint own_point(const Spreading &spreading) {
    return static_cast<const MeshPoint *>(spreading.points)[min(item_index(), spreading.count - 1)];
}

template <int Order> struct __align__(16) Staged {
    real z[Order];
    int corner;
    real x[Order], y[Order];
    real pad[4];
};

template <int Order, int Mode>
__global__ void spread_tiles(const __grid_constant__ Spreading spreading, int room) {
    extern __shared__ __align__(16) char shared[];
    __shared__ TileIndex index;
    coordinate *sums = reinterpret_cast<coordinate *>(shared);
    await_previous_kernel();
    const MeshPoint point = own_point(spreading);
    for_each_tile<Order>(spreading, point, item_index() < spreading.count, room, Mode >= 1, index, [&](const Tile &tile) {
        constexpr int PER_WORD = sizeof(uint4) / sizeof(coordinate);
        for (int i = int(threadIdx.x); i * PER_WORD < tile.plane * tile.extent[2]; i += blockDim.x)
            reinterpret_cast<uint4 *>(shared)[i] = {0, 0, 0, 0};
        Stencil stencil;
        stencil_fill_to_spread(&stencil, &spreading, &point, Order);
        __syncthreads();
        if (Mode == 0) {
            if (tile.corner != OUTSIDE)
#pragma unroll
                for (int y = 0; y < Order; y++)
#pragma unroll
                    for (int z = 0; z < Order; z++)
#pragma unroll
                        for (int x = 0; x < Order; x++)
                            sum_add_atomically(sums + tile.corner + z * tile.plane + y * tile.row + x,
                                sum_term(stencil.weights[0][x] * stencil.weights[1][y], stencil.weights[2][z]));
        } else {
            constexpr int GROUP = Mode == 1 ? 32 : 16;
            const int lane = int(threadIdx.x % WARP);
            Staged<Order> *staged = reinterpret_cast<Staged<Order> *>(sums + room) + threadIdx.x / WARP * GROUP;
            Staged<Order> own = {};
            for (int j = 0; j < Order; j++) {
                own.x[j] = stencil.weights[0][j];
                own.y[j] = stencil.weights[1][j];
                own.z[j] = tile.corner == OUTSIDE ? 0 : stencil.weights[2][j];
            }
            own.corner = max(tile.corner, 0) * int(sizeof(coordinate));
            const unsigned active = __ballot_sync(ALL_LANES, tile.corner != OUTSIDE);
            for (int first = 0; first < WARP && active; first += GROUP) {
                __syncwarp();
                if (unsigned(lane - first) < GROUP)
                    staged[lane - first] = own;
                __syncwarp();
                for (int column = lane; column < Order * Order; column += WARP) {
                    const int x = column % Order, y = column / Order;
                    char *start = reinterpret_cast<char *>(sums + y * tile.row + x);
#pragma unroll 8
                    for (int other = 0; other < GROUP; other++) {
                        const Staged<Order> from = staged[other];
                        const real across = staged[other].x[x] * staged[other].y[y];
#pragma unroll
                        for (int z = 0; z < Order; z++)
                            sum_add_atomically(reinterpret_cast<coordinate *>(start + from.corner) + z * tile.plane,
                                               sum_term(across, from.z[z]));
                    }
                }
            }
        }
        __syncthreads();
        for_each_column(tile, index, [&](int in_tile, int in_patch) {
#pragma unroll 4
            for (int z = 0; z < tile.extent[2]; z++) {
                const coordinate sum = sums[in_tile + z * tile.plane];
                const int offset = index.offsets[2][z];
                if (sum != 0 && offset != OUTSIDE)
                    sum_add_atomically(static_cast<coordinate *>(spreading.sums) + unsigned(in_patch + offset), sum);
            }
        });
    });
}

template <int Order> __global__ void spread_global(const __grid_constant__ Spreading spreading, int) {
    await_previous_kernel();
    const int i = item_index() / 8, x = item_index() % 8;
    if (i >= spreading.count || x >= Order) return;
    const MeshPoint point = static_cast<const MeshPoint *>(spreading.points)[i];
    Stencil stencil;
    stencil_fill_to_spread(&stencil, &spreading, &point, Order);
    real wx = 0;
    for (int j = 0; j < Order; j++) wx += (j == x) * stencil.weights[0][j];
    const int px = place_in_patch(&spreading, 0, point_cell(&spreading, &point, 0) + x);
    for (int z = 0; z < Order; z++)
        for (int y = 0; y < Order; y++)
            sum_add_atomically(static_cast<coordinate *>(spreading.sums) + (place_in_patch(&spreading, 2, point_cell(&spreading, &point, 2) + z) * spreading.patch.extent[1] + place_in_patch(&spreading, 1, point_cell(&spreading, &point, 1) + y)) * spreading.patch.extent[0] + px, sum_term(wx * stencil.weights[1][y], stencil.weights[2][z]));
}

template <int Order> __global__ void __launch_bounds__(512, 2) gather_tiles(const __grid_constant__ Spreading spreading, int room) {
    extern __shared__ __align__(16) char shared[];
    __shared__ TileIndex index;
    real *potential = reinterpret_cast<real *>(shared);
    const MeshPoint point = own_point(spreading);
    for_each_tile<Order>(spreading, point, item_index() < spreading.count, room, false, index, [&](const Tile &tile) {
        await_previous_kernel();
        __syncthreads();
        for_each_column(tile, index, [&](int in_tile, int in_patch) {
#pragma unroll 4
            for (int z = 0; z < tile.extent[2]; z++)
                __pipeline_memcpy_async(potential + in_tile + z * tile.plane,
                    static_cast<const real *>(spreading.potential) + unsigned(in_patch + max(index.offsets[2][z], 0)), sizeof(real));
        });
        __pipeline_commit();
        __pipeline_wait_prior(0);
        __syncthreads();
        if (tile.corner != OUTSIDE)
            static_cast<MeshForce *>(spreading.forces)[item_index()] =
                stencil_force(&spreading, &point, potential + tile.corner, tile.row, tile.plane, Order);
    });
}

using TileKernel = void (*)(Spreading, int);

TileKernel spread_kernel(int order, int mode) {
#define PICK(n) if (order == n) return mode == 0 ? spread_tiles<n, 0> : mode == 1 ? spread_tiles<n, 1> : mode == 2 ? spread_tiles<n, 2> : spread_global<n>;
    PICK(5)
    return order == 4 ? spread_tiles<4, 0> : spread_tiles<6, 0>;
}
TileKernel gather_kernel(int order) {
    return order == 4 ? gather_tiles<4> : order == 5 ? gather_tiles<5> : gather_tiles<6>;
}

void spread(Device *device, const Spreading *spreading) {
    const int threads = KNOB("STHREADS", 256), room = KNOB("SROOM", 8192), mode = KNOB("MODE", 0);
    if (spreading->count == 0) return;
    if (mode == 3)
        launch_early(static_cast<Gpu *>(device), (spreading->count * 8 - 1) / 256 + 1, 256, 0, spread_kernel(spreading->order, mode), *spreading, room);
    else
        launch_early(static_cast<Gpu *>(device), (spreading->count - 1) / threads + 1, threads,
                 room * sizeof(coordinate) + (mode ? threads / mode * sizeof(Staged<5>) : 0), spread_kernel(spreading->order, mode), *spreading, room);
}

void gather(Device *device, const Spreading *spreading) {
    const int threads = KNOB("GTHREADS", 256), room = KNOB("GROOM", 8192);
    if (spreading->count > 0)
        launch_early(static_cast<Gpu *>(device), (spreading->count - 1) / threads + 1, threads,
                 room * sizeof(real), gather_kernel(spreading->order), *spreading, room);
}

void prepare_spreading(Gpu *gpu) {
    for (int order = 4; order <= 6; order++) {
        allow_all_shared_memory(gpu, gather_kernel(order));
        for (int mode = 0; mode < 3; mode++)
            allow_all_shared_memory(gpu, spread_kernel(order, mode));
    }
}

} // namespace
