/* Spreading and gathering on a GPU. Each step sorts the particles into buckets, one for each brick
 * of the patch. A block then takes a bucket, and keeps the points that it reaches in shared memory.
 * Particles for which a bucket has no room go to the patch itself, which is six times slower.
 *
 * Kernels have the usual orders as constants, and take an Order of 0 for any other. */
#pragma once

#include "device.cuh"

extern "C" {
#include "mesh/stencil.h"
}

namespace {

constexpr int RESIDENT_BUCKETS = NBODY_MIXED ? 4 : 2;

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
        for (int column = int(threadIdx.x); column < extent[0] * extent[1]; column += BLOCK) {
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

/* A tile's sums. Shared memory adds 32 bits at a time, and retries a wider addition until no other
 * lane is in its way. So a sum of 64 bits is two words with a carry. */
struct TileSums {
    uint32_t *low, *high;

    __device__ TileSums(uint4 *memory, int volume)
        : low(reinterpret_cast<uint32_t *>(memory)), high(low + volume) {}

    __device__ void add(int at, coordinate term) const {
        const uint64_t before = atomicAdd(&low[at], uint32_t(term));
        if (!NBODY_MIXED)
            atomicAdd(&high[at], uint32_t((before + term) >> 32));
    }

    __device__ coordinate get(int at) const {
        return coordinate(NBODY_MIXED ? low[at] : uint64_t(high[at]) << 32 | low[at]);
    }
};

/* Calls add(x, y, z, term) for each of a particle's mesh points. In a halo a warp's particles share
 * theirs, so in cosmology's precision each lane starts at another. */
template <class Add>
__device__ __forceinline__ void spread_point(const Spreading &spreading, const MeshPoint &point,
                                             int order, Add add) {
    Stencil stencil;
    stencil_fill_to_spread(&stencil, &spreading, &point, order);
    const int first = NBODY_MIXED ? 0 : int(threadIdx.x % WARP);
    for (int row = 0; row < order; row++)
        for (int z = 0; z < order; z++)
            for (int column = 0; column < order; column++) {
                const int x = (column + first) % order;
                const int y = (row + first / order) % order;
                add(x, y, z,
                    sum_term(stencil.weights[0][x] * stencil.weights[1][y], stencil.weights[2][z]));
            }
}

template <int Order>
__global__ void __launch_bounds__(BLOCK, RESIDENT_BUCKETS)
    spread_buckets(const __grid_constant__ Spreading spreading) {
    extern __shared__ uint4 words[];
    const TileSums in_tile(words, spreading.bricks.volume);
    coordinate *in_patch = static_cast<coordinate *>(spreading.sums);
    const int order = Order ? Order : spreading.order;
    const Tile tile(spreading, order);
    for (int i = int(threadIdx.x); i * sizeof *words < spreading.bricks.volume * sizeof(real);
         i += BLOCK)
        words[i] = {0, 0, 0, 0};
    await_previous_kernel();
    const Bucket bucket(spreading.bricks);
    int i = bucket.members[threadIdx.x]; /* on its way with the size */
    __syncthreads();
    for (int slot = int(threadIdx.x); slot < bucket.size; slot += BLOCK) {
        const MeshPoint point = point_at(spreading, i);
        i = bucket.members[min(slot + BLOCK, bucket.size - 1)];
        const Corner corner = corner_of(&spreading, &point, order);
        const int first = tile.index(corner);
        if (bucket.has_brick)
            spread_point(spreading, point, order, [&](int x, int y, int z, coordinate term) {
                in_tile.add(first + tile.index(x, y, z), term);
            });
        else
            spread_point(spreading, point, order, [&](int x, int y, int z, coordinate term) {
                sum_add_atomically(in_patch + patch_index(&spreading, corner.at, x, y, z), term);
            });
    }
    __syncthreads();
    if (bucket.has_brick && bucket.size > 0)
        tile.each([&](int from, int to) {
            if (const coordinate sum = in_tile.get(from))
                sum_add_atomically(in_patch + unsigned(to), sum);
        });
}

/* The buckets are older than the kernel before this one. */
template <int Order>
__global__ void __launch_bounds__(BLOCK, RESIDENT_BUCKETS)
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
        tile.each([&](int to, int from) {
            fetch_to_shared(in_tile + to,
                            static_cast<const real *>(spreading.potential) + unsigned(from));
        });
    await_fetches();
    __syncthreads();
    if (threadIdx.x == 0)
        spreading.bricks.sizes[blockIdx.x] = 0;
    for (int slot = int(threadIdx.x); slot < bucket.size;) {
        const Corner corner = corner_of(&spreading, &point, order);
        static_cast<MeshForce *>(spreading.forces)[i] =
            bucket.has_brick ? force_from_block(&spreading, &point, in_tile + tile.index(corner),
                                                spreading.bricks.row, spreading.bricks.plane, order)
                             : force_from_patch(&spreading, &point, &corner, order);
        if ((slot += BLOCK) < bucket.size)
            point = point_at(spreading, i = bucket.members[slot]);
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

/* The largest bricks that fill the GPU, since the rims of tiles overlap and so cost extra. Bricks
 * have up to 2^12 cells, and below 2^7 they would be nearly all rim. */
void cut_into_bricks(const Gpu *gpu, const Patch &patch, int order, Bricks &bricks) {
    constexpr size_t LARGEST_TILE = 40 << 10;
    for (int bits = 12; bits > 0; bits--) {
        int sides[3];
        bricks.total = 1;
        for (int k = 0; k < 3; k++) {
            bricks.bits[k] = (bits + 2 - k) / 3;
            bricks.total *= bricks.counts[k] = ((patch.extent[k] - 1) >> bricks.bits[k]) + 1;
            sides[k] = (1 << bricks.bits[k]) + order - 1;
        }
        bricks.row = sides[0];
        bricks.plane = bricks.row * sides[1];
        bricks.volume = bricks.plane * sides[2];
        const bool enough = bricks.total >= 3 * gpu->multiprocessors || bits <= 7;
        if (enough && tile_bytes(bricks) <= LARGEST_TILE)
            return;
    }
}

/* A bucket has room for several times the mean, so a slab in an empty box still fits. Cosmology's
 * halos overflow any bucket, and lose nothing by a smaller one. */
void reserve_buckets(Gpu *gpu, int count, Bricks &bricks) {
    constexpr int CROWDING = NBODY_MIXED ? 8 : 4;
    const int buckets = bricks.total + bricks.total / CROWDING + 1;
    if (buckets != bricks.buckets)
        DEVICE_ZERO(gpu, bricks.sizes, buckets);
    bricks.buckets = buckets;
    bricks.room = CROWDING * (count / bricks.total + 1) + 2 * BLOCK;
    DEVICE_RESERVE(gpu, bricks.members, size_t(buckets) * bricks.room);
}

void launch_on_buckets(Gpu *gpu, BucketKernel kernel, const Spreading &spreading) {
    const Bricks &bricks = spreading.bricks;
    if (spreading.count > 0)
        launch_early(gpu, gpu->stream, bricks.buckets, BLOCK, tile_bytes(bricks), kernel,
                     spreading);
}

void spread(Device *device, Spreading *spreading) {
    Gpu *gpu = static_cast<Gpu *>(device);
    cut_into_bricks(gpu, spreading->patch, spreading->order, spreading->bricks);
    reserve_buckets(gpu, spreading->count, spreading->bricks);
    launch_each_early(gpu, spreading->count, fill_buckets, *spreading);
    launch_on_buckets(gpu, spread_kernel(spreading->order), *spreading);
}

void gather(Device *device, const Spreading *spreading) {
    launch_on_buckets(static_cast<Gpu *>(device), gather_kernel(spreading->order), *spreading);
}

} // namespace
