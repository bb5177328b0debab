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
};

/* A thread's atom. Threads beyond the tile's count stand by, with the first one's. */
struct Thread {
    Tile tile;
    bool active;
    int i;

    __device__ explicit Thread(const Launch &launch)
        : tile(launch.tiles[blockIdx.x]), active(threadIdx.x < tile.count),
          i(tile.first + (active ? int(threadIdx.x) : 0)) {}
};

__device__ FixedPosition own_position(const Launch &launch, const Thread &thread) {
    return static_cast<const FixedPosition *>(launch.atoms.neighbours)[thread.i];
}

__device__ FetchedNeighbours fetched_neighbours(const Launch &launch, const Thread &thread) {
    return {launch.atoms, launch.caches, thread.tile, thread.i, thread.active};
}

__device__ __noinline__ ForceSums sum_widely(const Launch &launch) {
    const Thread thread(launch);
    const Coefficients *coefficients = &constants_of(&launch.atoms)->coefficients;
    const FixedPosition own = own_position(launch, thread);
    WidePairs wide = {};
    fetched_neighbours(launch, thread).for_each([&](const FixedPosition &other) {
        const PairFactors factors = pair_factors(coefficients, coefficients->style, &own, &other);
        wide_pairs_add(&wide, coefficients, &factors, true);
    });
    return wide_pairs_result(&wide);
}

template <bool Measured, class Neighbours>
__device__ ForceSums sum_forces(const Launch &launch, Style style, const FixedPosition &own,
                                const Neighbours &neighbours) {
    const Coefficients *coefficients = &constants_of(&launch.atoms)->coefficients;
    QuickPairs quick = {};
    neighbours.for_each([&](const FixedPosition &other) {
        const PairFactors factors = pair_factors(coefficients, style, &own, &other);
        quick_pairs_add(&quick, &factors, Measured);
    });
    if (__builtin_expect(quick_pairs_in_range(&quick, coefficients, neighbours.length), 1))
        return quick_pairs_result(&quick, neighbours.length, Measured);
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
__global__ __launch_bounds__(BLOCK, Measured ? 2 : RESIDENT_BLOCKS) void forces_cached(
    const __grid_constant__ Launch launch) {
    extern __shared__ uint4 memory[];
    const Atoms &atoms = launch.atoms;
    const Thread thread(launch);
    const CachedNeighbours<reads_flags({Interaction, Mixture})> neighbours(
        atoms, launch.caches, thread.tile, thread.i, thread.active, memory);
    const FixedPosition own = own_position(launch, thread);
    for (int plane = 0; plane < MOTION_PLANES; plane++)
        prefetch(&atoms.motion.values[plane * atoms.motion.stride + thread.i]);
    prefetch(&atoms.packed_references[thread.i]);
    __syncthreads();
    update<Measured>(launch, thread,
                     sum_forces<Measured>(launch, {Interaction, Mixture}, own, neighbours));
}

__global__ __launch_bounds__(BLOCK) void forces_uncached(const __grid_constant__ Launch launch) {
    const Thread thread(launch);
    await_previous_kernel();
    update<true>(launch, thread,
                 sum_forces<true>(launch, constants_of(&launch.atoms)->coefficients.style,
                                  own_position(launch, thread),
                                  fetched_neighbours(launch, thread)));
}

__global__ __launch_bounds__(BLOCK) void update_alone(const __grid_constant__ Launch launch) {
    const Thread thread(launch);
    await_previous_kernel();
    update<false>(launch, thread, kept_forces(&launch.atoms, thread.i));
}

template <class Neighbours>
__device__ void embed(const Launch &launch, const Thread &thread, bool alloy,
                      const Neighbours &neighbours) {
    const FixedPosition own = own_position(launch, thread);
    int64_t density = 0;
    neighbours.for_each([&](const FixedPosition &other) {
        density += density_between(&constants_of(&launch.atoms)->coefficients, alloy, &own, &other);
    });
    if (thread.active)
        embed_atom(&launch.atoms, thread.i, own, density);
}

template <bool Alloy>
__global__
__launch_bounds__(BLOCK, RESIDENT_BLOCKS) void embed_cached(const __grid_constant__ Launch launch) {
    extern __shared__ uint4 memory[];
    const Thread thread(launch);
    const CachedNeighbours<Alloy> neighbours(launch.atoms, launch.caches, thread.tile, thread.i,
                                             thread.active, memory);
    __syncthreads();
    embed(launch, thread, Alloy, neighbours);
}

__global__ void embed_uncached(const __grid_constant__ Launch launch) {
    const Thread thread(launch);
    await_previous_kernel();
    embed(launch, thread, true, fetched_neighbours(launch, thread));
}

using Kernel = void (*)(Launch);

Kernel cached_kernel(Style style, Sum sum, bool measured) {
#define KERNELS_IF_CHOSEN(name)                                                                    \
    if (sum == SUM_FORCES && style.interaction == STYLE_##name)                                    \
        return style.mixture ? (measured ? forces_cached<STYLE_##name, true, true>                 \
                                         : forces_cached<STYLE_##name, true, false>)               \
                             : (measured ? forces_cached<STYLE_##name, false, true>                \
                                         : forces_cached<STYLE_##name, false, false>);
    EACH_STYLE(KERNELS_IF_CHOSEN)
    return style.mixture ? embed_cached<true> : embed_cached<false>;
}

void launch_part(Md *md, Sum sum, Part part, cudaStream_t stream, bool overlapping) {
    const GpuMd *own = own_state(md);
    const int *counts = own->built.tiles;
    if (counts[part] == 0)
        return;
    const Launch launch = {md->atoms,
                           own->tiles + (part == PART_BOUNDARY ? own->tile_room - counts[part] : 0),
                           {own->caches, own->built.needed.cache},
                           unsigned(counts[PART_INTERIOR] + counts[PART_BOUNDARY])};
    Kernel kernel = sum == SUM_NOTHING ? update_alone
                    : own->cached ? cached_kernel(constants_of(&md->atoms)->coefficients.style, sum,
                                                  md->atoms.update.measure >= MEASURE_ENERGY)
                    : sum == SUM_FORCES ? forces_uncached
                                        : embed_uncached;
    cudaLaunchAttribute early = {cudaLaunchAttributeProgrammaticStreamSerialization, {}, {}};
    early.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config = {
        unsigned(counts[part]),
        BLOCK,
        sum == SUM_NOTHING ? 0 : launch.caches.room * own->cached_atom_bytes,
        stream,
        &early,
        gpu_of(md)->starts_kernels_early && !overlapping};
    CUDA_CHECK(gpu_of(md), cudaLaunchKernelEx(&config, kernel, launch));
}

} // namespace

void WITH_PRECISION(gpu_prepare_forces)(Md *md) {
    const Style style = constants_of(&md->atoms)->coefficients.style;
    own_state(md)->cached_atom_bytes =
        reads_flags(style) ? PositionCache<true>::ATOM_BYTES : PositionCache<false>::ATOM_BYTES;
    allow_all_shared_memory(gpu_of(md), cached_kernel(style, SUM_FORCES, false));
    allow_all_shared_memory(gpu_of(md), cached_kernel(style, SUM_FORCES, true));
    allow_all_shared_memory(gpu_of(md), cached_kernel(style, SUM_DENSITIES, false));
}

/* While a halo travels, the interior runs in the background. Anything but the last boundary that it
 * depends on has been waited for by the host. So one interior follows the other with no gap, since
 * the boundary tends to finish first. */
void WITH_PRECISION(gpu_compute)(Md *md, Sum sum, Part part) {
    Traced traced(part == PART_INTERIOR ? "interior" : "boundary");
    Gpu *gpu = gpu_of(md);
    if (md->halo.peer_count == 0) {
        launch_part(md, sum, part, gpu->stream, false);
    } else if (part == PART_INTERIOR) {
        CUDA_CHECK(gpu, cudaStreamWaitEvent(gpu->background, gpu->foreground_done));
        launch_part(md, sum, part, gpu->background, true);
        CUDA_CHECK(gpu, cudaEventRecord(gpu->background_done, gpu->background));
    } else {
        launch_part(md, sum, part, gpu->stream, true);
        CUDA_CHECK(gpu, cudaEventRecord(gpu->foreground_done, gpu->stream));
        CUDA_CHECK(gpu, cudaStreamWaitEvent(gpu->stream, gpu->background_done));
    }
}
