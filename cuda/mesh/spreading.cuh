/* Spreading and gathering on a GPU. Each step sorts the particles into buckets, one for each brick
 * of the patch. A block then takes a bucket, and keeps the points that it reaches in shared memory.
 * Particles for which a bucket has no room go to the patch itself, which is six times slower.
 *
 * Kernels have the usual orders as constants, and take an Order of 0 for any other. */
#pragma once

#include "mesh/copies.cuh"

extern "C" {
#include "mesh/stencil.h"
}

namespace {

__device__ MeshPoint point_at(const Spreading &spreading, int i) {
    return static_cast<const MeshPoint *>(spreading.points)[i];
}

__global__ void fill_buckets(const __grid_constant__ Spreading spreading) {
    const Bricks &bricks = spreading.bricks;
    await_previous_kernel();
    const int i = item_index();
    const MeshPoint point = point_at(spreading, min(i, spreading.count - 1));
    const Corner corner = corner_of(&spreading, &point, spreading.order);
    int bucket = 0;
    for (int k = 2; k >= 0; k--)
        bucket = bucket * bricks.counts[k] + (corner.at[k] >> bricks.bits[k]);
    const bool counts = i < spreading.count && corner.inside;
    const unsigned alike = __match_any_sync(ALL_LANES, counts ? bucket : -1);
    if (!counts)
        return;
    const int turn = __popc(alike & ((1U << threadIdx.x % WARP) - 1));
    int slot = turn == 0 ? atomicAdd(&bricks.sizes[bucket], __popc(alike)) : 0;
    slot = __shfl_sync(alike, slot, __ffs(alike) - 1) + turn;
    if (slot >= bricks.room) {
        bucket = bricks.total + i / bricks.room;
        slot = atomicAdd(&bricks.sizes[bucket], 1);
    }
    bricks.members[size_t(bucket) * bricks.room + slot] = i;
}

/* This block's. */
struct Bucket {
    const int *members;
    int size;
    bool has_brick;

    __device__ explicit Bucket(const Bricks &bricks)
        : members(bricks.members + size_t(blockIdx.x) * bricks.room),
          size(min(bricks.sizes[blockIdx.x], bricks.room)),
          has_brick(int(blockIdx.x) < bricks.total) {}
};

/* The mesh points that the particles of this block's brick reach. */
struct Tile {
    const Spreading &spreading;
    int origin[3], extent[3];

    __device__ Tile(const Spreading &of, int order) : spreading(of) {
        const Bricks &bricks = of.bricks;
        for (int k = 0, rest = int(blockIdx.x); k < 3; rest /= bricks.counts[k++]) {
            origin[k] = rest % bricks.counts[k] << bricks.bits[k];
            extent[k] = min(1 << bricks.bits[k], of.patch.extent[k] - origin[k]) + order - 1;
        }
    }

    __device__ int index(int x, int y, int z) const {
        return z * spreading.bricks.plane + y * spreading.bricks.row + x;
    }

    __device__ int index(const Corner &corner) const {
        return index(corner.at[0] - origin[0], corner.at[1] - origin[1], corner.at[2] - origin[2]);
    }

    __device__ bool in_patch(int axis, int place) const {
        return wrapped(&spreading, axis, origin[axis] + place) < spreading.patch.extent[axis];
    }

    /* Calls visit(index in the tile, index in the patch). Each thread takes a column along z. */
    template <class Visit> __device__ void each(Visit visit) const {
        const Divisor width = divisor_of(extent[0]);
        for (int column = int(threadIdx.x); column < extent[0] * extent[1]; column += blockDim.x) {
            const int y = divided(column, width);
            const int x = column - y * extent[0];
            if (!in_patch(0, x) || !in_patch(1, y))
                continue;
#pragma unroll 4
            for (int z = 0; z < extent[2]; z++)
                if (in_patch(2, z))
                    visit(index(x, y, z), patch_index(&spreading, origin, x, y, z));
        }
    }
};

/* Adds a particle's terms to the sums at place(x, y, z). */
template <class Place>
__device__ __forceinline__ void spread_point(const Spreading &spreading, const MeshPoint &point,
                                             int order, Place place) {
    Stencil stencil;
    stencil_fill_to_spread(&stencil, &spreading, &point, order);
    for (int y = 0; y < order; y++)
        for (int z = 0; z < order; z++)
            for (int x = 0; x < order; x++)
                sum_add_atomically(
                    place(x, y, z),
                    sum_term(stencil.weights[0][x] * stencil.weights[1][y], stencil.weights[2][z]));
}

template <int Order>
__global__ void __launch_bounds__(512, NBODY_MIXED + 1)
    spread_buckets(const __grid_constant__ Spreading spreading) {
    extern __shared__ uint4 words[];
    coordinate *in_tile = reinterpret_cast<coordinate *>(words);
    coordinate *in_patch = static_cast<coordinate *>(spreading.sums);
    const int order = Order ? Order : spreading.order;
    const Tile tile(spreading, order);
    for (int i = int(threadIdx.x); i * sizeof *words < spreading.bricks.volume * sizeof(real);
         i += blockDim.x)
        words[i] = {0, 0, 0, 0};
    await_previous_kernel();
    const Bucket bucket(spreading.bricks);
    int i = bucket.members[threadIdx.x]; /* on its way with the size */
    __syncthreads();
    if (threadIdx.x == 0 && spreading.forces == nullptr)
        spreading.bricks.sizes[blockIdx.x] = 0;
    for (int slot = int(threadIdx.x); slot < bucket.size; slot += blockDim.x) {
        const MeshPoint point = point_at(spreading, i);
        i = bucket.members[min(slot + int(blockDim.x), bucket.size - 1)];
        const Corner corner = corner_of(&spreading, &point, order);
        coordinate *first = in_tile + tile.index(corner);
        if (bucket.has_brick)
            spread_point(spreading, point, order,
                         [&](int x, int y, int z) { return first + tile.index(x, y, z); });
        else
            spread_point(spreading, point, order, [&](int x, int y, int z) {
                return in_patch + patch_index(&spreading, corner.at, x, y, z);
            });
    }
    __syncthreads();
    if (bucket.has_brick && bucket.size > 0)
        tile.each([&](int from, int to) {
            if (const coordinate sum = in_tile[from])
                sum_add_atomically(in_patch + unsigned(to), sum);
        });
}

/* The buckets are older than the kernel before this one. */
template <int Order>
__global__ void __launch_bounds__(512, NBODY_MIXED + 1)
    gather_buckets(const __grid_constant__ Spreading spreading) {
    extern __shared__ uint4 words[];
    real *in_tile = reinterpret_cast<real *>(words);
    const int order = Order ? Order : spreading.order;
    const Tile tile(spreading, order);
    const Bucket bucket(spreading.bricks);
    int i = int(threadIdx.x) < bucket.size ? bucket.members[threadIdx.x] : 0;
    MeshPoint point = point_at(spreading, i);
    await_previous_kernel();
    if (bucket.has_brick && bucket.size > 0)
        tile.each([&](int to, int from) { start_copy(in_tile + to, spreading.potential, from); });
    finish_copies();
    __syncthreads();
    if (threadIdx.x == 0 && spreading.sums)
        spreading.bricks.sizes[blockIdx.x] = 0;
    for (int slot = int(threadIdx.x); slot < bucket.size;) {
        const Corner corner = corner_of(&spreading, &point, order);
        static_cast<MeshForce *>(spreading.forces)[i] =
            bucket.has_brick ? force_from_block(&spreading, &point, in_tile + tile.index(corner),
                                                spreading.bricks.row, spreading.bricks.plane, order)
                             : force_from_patch(&spreading, &point, &corner, order);
        if ((slot += blockDim.x) < bucket.size)
            point = point_at(spreading, i = bucket.members[slot]);
    }
}

template <int Order> __global__ void gather_direct(const __grid_constant__ Spreading spreading) {
    const MeshPoint point = point_at(spreading, min(item_index(), spreading.count - 1));
    const Corner c = corner_of(&spreading, &point, Order);
    await_previous_kernel();
    if (item_index() < spreading.count && c.inside)
        static_cast<MeshForce *>(spreading.forces)[item_index()] =
            force_from_patch(&spreading, &point, &c, Order);
}

/* A lane for each x. */
template <int Order> __global__ void gather_lanes(const __grid_constant__ Spreading spreading) {
    const int turns = spreading.count > 500000 ? 4 : spreading.count > 50000 ? 2 : 1;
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
        Corner c = corner_of(&spreading, &point, Order);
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
            rows[y] = wrapped(&spreading, 1, c.at[1] + y) * patch[0] +
                      wrapped(&spreading, 0, c.at[0] + x);
        }
        real sums[3] = {};
#pragma unroll
        for (int z = 0; z < Order; z++) {
            const real *plane = static_cast<const real *>(spreading.potential) +
                                unsigned(wrapped(&spreading, 2, c.at[2] + z) * patch[1] * patch[0]);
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

using BucketKernel = void (*)(Spreading);

BucketKernel spread_kernel(int order) {
    return order == 5 ? spread_buckets<5> : order == 6 ? spread_buckets<6> : spread_buckets<0>;
}

BucketKernel gather_kernel(int order) {
    return order == 5 ? gather_buckets<5> : order == 6 ? gather_buckets<6> : gather_buckets<0>;
}

size_t tile_bytes(const Bricks &bricks) {
    return bricks.volume * sizeof(real) + sizeof(uint4);
}

/* The largest bricks that fill the GPU, since a tile's rim is added to the patch several times. */
void cut_into_bricks(const Gpu *gpu, const Patch &patch, int order, Bricks &bricks) {
    constexpr size_t LARGEST_TILE = 40 << 10;
    for (int bits = KNOB("BRICKBITS", 12); bits > 0; bits--) {
        int sides[3];
        bricks.total = 1;
        for (int k = 0; k < 3; k++) {
            bricks.bits[k] = (bits + 2 - k) / 3;
            bricks.total *= bricks.counts[k] = ((patch.extent[k] - 1) >> bricks.bits[k]) + 1;
            sides[k] = (1 << bricks.bits[k]) + order - 1;
        }
        bricks.row = (sides[0] | 1) + KNOB("PAD", 0);
        bricks.plane = bricks.row * sides[1];
        bricks.volume = bricks.plane * sides[2];
        if (tile_bytes(bricks) <= LARGEST_TILE &&
            (bricks.total >= KNOB("BRICKFILL", 3) * gpu->multiprocessors ||
             bits <= KNOB("LEASTBITS", 8)))
            return;
    }
}

/* A bucket has room for eight times the mean, so a slab in an empty box still fits. */
void reserve_buckets(Gpu *gpu, int count, Bricks &bricks) {
    constexpr int CROWDING = 8;
    const int buckets = bricks.total + bricks.total / CROWDING + 1;
    if (buckets != bricks.buckets)
        DEVICE_ZERO(gpu, bricks.sizes, buckets);
    bricks.buckets = buckets;
    bricks.room = CROWDING * (count / bricks.total + 1) + 512;
    DEVICE_RESERVE(gpu, bricks.members, size_t(buckets) * bricks.room);
}

void launch_on_buckets(Gpu *gpu, BucketKernel kernel, const Spreading &spreading, int threads) {
    const Bricks &bricks = spreading.bricks;
    threads = threads ? threads : spreading.count / bricks.total < 160 ? 128 : BLOCK;
    if (spreading.count > 0)
        launch_early(gpu, gpu->stream, bricks.buckets, threads, tile_bytes(bricks), kernel,
                     spreading);
}

void spread(Device *device, Spreading *spreading) {
    Gpu *gpu = static_cast<Gpu *>(device);
    cut_into_bricks(gpu, spreading->patch, spreading->order, spreading->bricks);
    reserve_buckets(gpu, spreading->count, spreading->bricks);
    Spreading copy = *spreading;
    if (KNOB("GMODE", 0) || KNOB("SCLEAR", 0))
        copy.forces = nullptr;
    if (!KNOB("NOFILL", 0))
        launch_each_early(gpu, spreading->count, fill_buckets, *spreading);
    launch_on_buckets(gpu, spread_kernel(spreading->order), copy, KNOB("STHREADS", 0));
}

void gather(Device *device, const Spreading *spreading) {
    Gpu *gpu = static_cast<Gpu *>(device);
    const int mode = KNOB("GMODE", 0), threads = KNOB("GTHREADS", 0), count = spreading->count;
    Spreading copy = *spreading;
    if (KNOB("GKEEP", 0))
        copy.sums = nullptr;
    if (mode == 0)
        launch_on_buckets(gpu, gather_kernel(spreading->order), copy, threads);
    else if (mode == 1)
        launch_early(gpu, gpu->stream, (count + 127) / 128, 128, 0, gather_direct<5>, copy);
    else
        launch_early(gpu, gpu->stream,
                     (count - 1) / (24 * (count > 500000  ? 4
                                          : count > 50000 ? 2
                                                          : 1)) +
                         1,
                     128, 0, gather_lanes<5>, copy);
}

} // namespace
