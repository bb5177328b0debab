/* Charges and rigid water on the GPU, in one precision. */
#include "md/tally.cuh"
#include "water/pairs.cuh"
#include "water/replay.cuh"

extern "C" {
#include "water/loops.h"
}

namespace {

#define WATER_LOOP(name) GPU_LOOP(Molecules, name)
EACH_WATER_LOOP(WATER_LOOP)

constexpr int LANES = 8;

/* As many as leave the sums in registers. */
constexpr int resident_pair_blocks(bool measure) {
    return !NBODY_MIXED ? 2 : measure ? 3 : 5;
}

/* For Lennard-Jones at the default accuracy. */
template <int Width, bool Mixture, bool Measure>
__global__ __launch_bounds__(PAIR_BLOCK, resident_pair_blocks(Measure)) void tuned_pairs(
    const __grid_constant__ Molecules molecules) {
    sum_pairs_by_lanes<LANES, Width, FEW_TERMS, Measure>(molecules, {STYLE_lj, Mixture});
}

template <int Width, bool Measure>
__global__ __launch_bounds__(PAIR_BLOCK, resident_pair_blocks(Measure)) void general_pairs(
    const __grid_constant__ Molecules molecules) {
    sum_pairs_by_lanes<LANES, Width, MOST_SPLITTING_TERMS, Measure>(
        molecules, constants_of(&molecules.atoms)->coefficients.style);
}

using Kernel = void (*)(Molecules);

template <int Width> Kernel pair_kernel(const Molecules &molecules) {
    bool measure = measures_pairs(&molecules);
    if (constants_of(&molecules.atoms)->coefficients.style.interaction != STYLE_lj ||
        molecules.coulomb.terms != FEW_TERMS)
        return measure ? general_pairs<Width, true> : general_pairs<Width, false>;
    return measure             ? tuned_pairs<Width, true, true>
           : molecules.mixture ? tuned_pairs<Width, true, false>
                               : tuned_pairs<Width, false, false>;
}

/* The mesh's short kernels and its exchanges have the priority, and the pairs fill the rest. */
void start_pairs(Water *water) {
    Traced traced("pairs");
    Gpu *gpu = gpu_of(water->md);
    const Molecules &molecules = *water_arguments(water);
    CUDA_CHECK(gpu, cudaEventRecord(gpu->foreground_done, gpu->stream));
    CUDA_CHECK(gpu, cudaStreamWaitEvent(gpu->background, gpu->foreground_done));
    int ghost_sites = water_ghost_sites(water);
    launch_early(gpu, gpu->background, (ghost_sites + BLOCK - 1) / BLOCK, BLOCK, 0,
                 each_unpack_site, molecules, ghost_sites);
    launch_early(
        gpu, gpu->background,
        (int64_t(molecules.atoms.counts.owned) * LANES + PAIR_BLOCK - 1) / PAIR_BLOCK, PAIR_BLOCK,
        0, molecules.width == SITES ? pair_kernel<SITES>(molecules) : pair_kernel<1>(molecules),
        molecules);
    CUDA_CHECK(gpu, cudaEventRecord(gpu->background_done, gpu->background));
}

void finish_pairs(Water *water) {
    Gpu *gpu = gpu_of(water->md);
    CUDA_CHECK(gpu, cudaStreamWaitEvent(gpu->stream, gpu->background_done));
}

template <bool WithEnergy>
__global__ __launch_bounds__(BLOCK, WithEnergy ? 1 : 2) void update_molecules(
    const __grid_constant__ Molecules molecules, int per_block) {
    double terms[TOTAL_COUNT] = {};
    await_previous_kernel();
    int i = int(blockIdx.x * per_block + threadIdx.x);
    if (int(threadIdx.x) < per_block && i < molecules.atoms.counts.owned)
        update_molecule(&molecules, i, WithEnergy, terms);
    if (molecules.atoms.update.measure)
        add_totals<WithEnergy ? TOTAL_COUNT : TOTAL_MV2 + 1>(molecules.atoms, terms);
    finish_block(molecules.atoms, gridDim.x);
}

void update(Water *water) {
    Traced traced("update");
    Gpu *gpu = gpu_of(water->md);
    const Molecules &molecules = *water_arguments(water);
    int owned = molecules.atoms.counts.owned;
    /* Few molecules are spread over all multiprocessors, whose FP64 units are the limit. */
    int per_block = std::min((owned / gpu->multiprocessors / WARP + 1) * WARP, BLOCK);
    launch_early(gpu, gpu->stream, (owned + per_block - 1) / per_block, BLOCK, 0,
                 measures_pairs(&molecules) ? update_molecules<true> : update_molecules<false>,
                 molecules, per_block);
}

/* A rebuild has a fixed latency, and the skin costs only the cheap phase of the pairs. */
double best_skin(int64_t molecules) {
    return molecules < 15000 ? 0.7 : molecules < 30000 ? 0.5 : 0.3;
}

} // namespace

const WaterKernels *WITH_PRECISION(gpu_water_kernels)() {
    static const WaterKernels kernels = {EACH_WATER_LOOP(LOOP_ENTRY) water_set_constants,
                                         sizeof(MeshPoint),
                                         sizeof(MeshForce),
                                         start_pairs,
                                         finish_pairs,
                                         update,
                                         replay_forces,
                                         forget_forces,
                                         best_skin};
    return &kernels;
}
