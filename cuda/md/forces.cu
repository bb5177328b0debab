/* Forces and update on the GPU, fused in one kernel, in one precision. */
#include "md/neighbours.cuh"
#include "md/tally.cuh"

namespace {

/* All that these kernels take. */
struct Launch {
    Atoms atoms;
    const Tile *tiles;
    Caches caches;
    unsigned blocks; /* of the interior and the boundary together */
    int longest_list;
    int interior_tiles, boundary_offset; /* blocks past the first skip the second */

    __device__ Tile tile_of(int block) const {
        return tiles[block + (block < interior_tiles ? 0 : boundary_offset)];
    }
};

/* A thread's atom. Threads beyond the tile's count stand by, with the first one's. */
struct Thread {
    Tile tile;
    bool active;
    int i;

    __device__ explicit Thread(const Launch &launch)
        : tile(launch.tile_of(int(blockIdx.x))), active(int(threadIdx.x) < tile.count()),
          i(tile.first + (active ? int(threadIdx.x) : 0)) {}
};

__device__ FixedPosition own_position(const Launch &launch, const Thread &thread) {
    return static_cast<const FixedPosition *>(launch.atoms.neighbours)[thread.i];
}

__device__ __noinline__ ForceSums sum_widely(const Launch &launch) {
    const Thread thread(launch);
    const FixedPosition own = own_position(launch, thread);
    WidePairs wide = {};
    for_each_alone(
        launch.atoms, launch.caches, thread.tile, thread.i,
        [&](const FixedPosition &other) { add_pair_widely(&launch.atoms, &own, &other, &wide); });
    return wide_pairs_result(&wide);
}

template <bool Measured, class Neighbours>
__device__ ForceSums sum_forces(const Launch &launch, Style style, const FixedPosition &own,
                                const Neighbours &neighbours) {
    const Coefficients *coefficients = &constants_of(&launch.atoms)->coefficients;
    QuickPairs quick = {};
    int pairs = neighbours.for_each([&](const FixedPosition &other) {
        const PairFactors factors = pair_factors(coefficients, style, &own, &other);
        quick_pairs_add(&quick, &factors, Measured);
    });
    if (__builtin_expect(quick_pairs_in_range(&quick, coefficients, pairs), 1))
        return quick_pairs_result(&quick, pairs, Measured);
    return sum_widely(launch);
}

/* Without `Measured`, the update measures the kinetic energy at most. */
template <bool Measured>
__device__ void update(const Launch &launch, const Thread &thread, const ForceSums &sums) {
    const Atoms &atoms = launch.atoms;
    double terms[TOTAL_COUNT] = {};
    if (thread.active)
        update_atom(&atoms, thread.i, &sums, Measured, terms);
    if (atoms.update.measure)
        add_totals<Measured ? TOTAL_COUNT : TOTAL_MV2 + 1>(atoms, terms);
    finish_block(atoms, launch.blocks);
}

constexpr int RESIDENT_BLOCKS = NBODY_MIXED ? 4 : 3;

template <int Interaction, bool Mixture, bool Measured>
__global__
__launch_bounds__(BLOCK, RESIDENT_BLOCKS -
                             Measured) void forces_cached(const __grid_constant__ Launch launch) {
    extern __shared__ uint4 memory[];
    const Atoms &atoms = launch.atoms;
    const Thread thread(launch);
    const CachedNeighbours<reads_flags({Interaction, Mixture})> neighbours(
        atoms, launch.caches, thread.tile, thread.i, thread.active, memory);
    const FixedPosition own = own_position(launch, thread);
    for (int plane = 0; plane < MOTION_PLANES; plane++)
        prefetch(&atoms.motion.values[plane * atoms.motion.stride + thread.i]);
    prefetch(&atoms.packed_references[thread.i]);
    neighbours.await_cache();
    update<Measured>(launch, thread,
                     sum_forces<Measured>(launch, {Interaction, Mixture}, own, neighbours));
}

/* What a warp hands to the thread that updates the atom. */
template <bool Measured> struct WarpSums {
    QuickSum sums[Measured ? SUM_COUNT : SUM_ENERGY];
    uint32_t largest;

    __device__ void put(const QuickPairs &quick) {
        WarpSums all;
        for (int k = 0; k < sums_wanted(Measured); k++)
#if NBODY_MIXED
            all.sums[k] = {warp_sum(quick.sums[k].high), warp_sum(quick.sums[k].low)};
#else
            all.sums[k] = {warp_sum(quick.sums[k].bits)};
#endif
        all.largest = warp_max(int(min(quick.largest, 0x7fffffffU)));
        if (threadIdx.x % WARP == 0)
            *this = all;
    }

    __device__ QuickPairs get() const {
        QuickPairs quick = {{}, largest};
        for (int k = 0; k < sums_wanted(Measured); k++)
            quick.sums[k] = sums[k];
        return quick;
    }
};

template <int Interaction, bool Mixture, bool Measured>
__global__
__launch_bounds__(BLOCK, RESIDENT_BLOCKS -
                             Measured) void forces_by_warp(const __grid_constant__ Launch launch) {
    __shared__ WarpSums<Measured> found[BLOCK];
    __shared__ int lengths[BLOCK];
    const Atoms &atoms = launch.atoms;
    const Coefficients *coefficients = &constants_of(&atoms)->coefficients;
    const Thread thread(launch);
    lengths[threadIdx.x] = thread.active ? atoms.lists.lengths[thread.i] : 0;
    await_previous_kernel();
    WidePairs wide = {};
    bool in_range = true;
    for (int first = 0; first < launch.longest_list; first += QUICK_SUM_TERMS) {
        auto part_length = [&](int k) {
            return min(max(lengths[k] - first, 0), int(QUICK_SUM_TERMS));
        };
        __syncthreads();
        for (int k = int(threadIdx.x / WARP); k < thread.tile.count(); k += BLOCK / WARP) {
            const int i = thread.tile.first + k;
            const FixedPosition own = static_cast<const FixedPosition *>(atoms.neighbours)[i];
            QuickPairs quick = {};
            for_each_by_warp(atoms, i, first, part_length(k), [&](const FixedPosition &other) {
                const PairFactors factors =
                    pair_factors(coefficients, {Interaction, Mixture}, &own, &other);
                quick_pairs_add(&quick, &factors, Measured);
            });
            found[k].put(quick);
        }
        __syncthreads();
        if (thread.active) {
            const QuickPairs quick = found[threadIdx.x].get();
            in_range &= quick_pairs_in_range(&quick, coefficients, 0);
            wide_pairs_take(&wide, &quick, part_length(threadIdx.x), Measured);
        }
    }
    update<Measured>(launch, thread, in_range ? wide_pairs_result(&wide) : sum_widely(launch));
}

__global__ __launch_bounds__(BLOCK) void update_alone(const __grid_constant__ Launch launch) {
    const Thread thread(launch);
    await_previous_kernel();
    update<false>(launch, thread, kept_forces(&launch.atoms, thread.i));
}

template <bool Alloy>
__global__
__launch_bounds__(BLOCK, RESIDENT_BLOCKS) void embed_cached(const __grid_constant__ Launch launch) {
    extern __shared__ uint4 memory[];
    const Thread thread(launch);
    const CachedNeighbours<Alloy> neighbours(launch.atoms, launch.caches, thread.tile, thread.i,
                                             thread.active, memory);
    const FixedPosition own = own_position(launch, thread);
    neighbours.await_cache();
    int64_t density = 0;
    neighbours.for_each([&](const FixedPosition &other) {
        density += density_between(&constants_of(&launch.atoms)->coefficients, Alloy, &own, &other);
    });
    if (thread.active)
        embed_atom(&launch.atoms, thread.i, own, density);
}

__global__ __launch_bounds__(BLOCK) void embed_by_warp(const __grid_constant__ Launch launch) {
    __shared__ int64_t densities[BLOCK];
    const Atoms &atoms = launch.atoms;
    const Thread thread(launch);
    await_previous_kernel();
    for (int k = int(threadIdx.x / WARP); k < thread.tile.count(); k += BLOCK / WARP) {
        const int i = thread.tile.first + k;
        const FixedPosition own = static_cast<const FixedPosition *>(atoms.neighbours)[i];
        int64_t density = 0;
        for_each_by_warp(atoms, i, 0, atoms.lists.lengths[i], [&](const FixedPosition &other) {
            density += density_between(&constants_of(&atoms)->coefficients, true, &own, &other);
        });
        density = warp_sum(density);
        if (threadIdx.x % WARP == 0)
            densities[k] = density;
    }
    __syncthreads();
    if (thread.active)
        embed_atom(&atoms, thread.i, own_position(launch, thread), densities[threadIdx.x]);
}

using Kernel = void (*)(Launch);

template <int Interaction, bool Mixture> Kernel force_kernel(bool cached, bool measured) {
    if (cached)
        return measured ? forces_cached<Interaction, Mixture, true>
                        : forces_cached<Interaction, Mixture, false>;
    return measured ? forces_by_warp<Interaction, Mixture, true>
                    : forces_by_warp<Interaction, Mixture, false>;
}

Kernel kernel_for(Style style, Sum sum, bool cached, bool measured) {
#define KERNEL_IF_CHOSEN(name)                                                                     \
    if (sum == SUM_FORCES && style.interaction == STYLE_##name)                                    \
        return style.mixture ? force_kernel<STYLE_##name, true>(cached, measured)                  \
                             : force_kernel<STYLE_##name, false>(cached, measured);
    EACH_STYLE(KERNEL_IF_CHOSEN)
    if (sum == SUM_NOTHING)
        return update_alone;
    return !cached ? embed_by_warp : style.mixture ? embed_cached<true> : embed_cached<false>;
}

void launch_tiles(Md *md, Sum sum, bool interior, bool boundary, cudaStream_t stream, bool early) {
    const GpuMd *own = own_state(md);
    const int *counts = own->built.tiles;
    const int interior_tiles = interior ? counts[PART_INTERIOR] : 0;
    const Launch launch = {md->atoms,
                           own->tiles,
                           {own->caches, own->built.needed.cache},
                           unsigned(counts[PART_INTERIOR] + counts[PART_BOUNDARY]),
                           own->built.needed.length,
                           interior_tiles,
                           own->tile_room - counts[PART_BOUNDARY] - interior_tiles};
    Kernel kernel = kernel_for(constants_of(&md->atoms)->coefficients.style, sum, own->cached,
                               md->atoms.update.measure >= MEASURE_ENERGY);
    size_t shared_bytes = sum == SUM_NOTHING ? 0 : launch.caches.room * own->cached_atom_bytes;
    /* Early blocks go wherever there is room first. So leave no more than an even share needs. */
    int share = (int(launch.blocks) - 1) / gpu_of(md)->multiprocessors + 1;
    if (shared_bytes > 0 && share < RESIDENT_BLOCKS)
        shared_bytes = std::max(shared_bytes, gpu_of(md)->shared_each / (share + 1));
    launch_kernel(gpu_of(md), stream, early, reinterpret_cast<const void *>(kernel),
                  interior_tiles + (boundary ? counts[PART_BOUNDARY] : 0), BLOCK, shared_bytes,
                  launch);
}

} // namespace

void WITH_PRECISION(gpu_prepare_forces)(Md *md) {
    const Style style = constants_of(&md->atoms)->coefficients.style;
    own_state(md)->cached_atom_bytes =
        reads_flags(style) ? PositionCache<true>::ATOM_BYTES : PositionCache<false>::ATOM_BYTES;
    allow_all_shared_memory(gpu_of(md), kernel_for(style, SUM_FORCES, true, false));
    allow_all_shared_memory(gpu_of(md), kernel_for(style, SUM_FORCES, true, true));
    allow_all_shared_memory(gpu_of(md), kernel_for(style, SUM_DENSITIES, true, false));
}

void WITH_PRECISION(gpu_compute)(Md *md, Sum sum, Part part) {
    Traced traced(part == PART_INTERIOR ? "interior" : "boundary");
    Gpu *gpu = gpu_of(md);
    bool &overlaps = own_state(md)->overlaps;
    if (part == PART_BOUNDARY) {
        launch_tiles(md, sum, !overlaps, true, gpu->stream, true);
        if (std::exchange(overlaps, false))
            CUDA_CHECK(gpu, cudaStreamWaitEvent(gpu->stream, gpu->background_done));
    } else if (overlaps) {
        launch_tiles(md, sum, true, false, gpu->background, false);
        CUDA_CHECK(gpu, cudaEventRecord(gpu->background_done, gpu->background));
    }
}
