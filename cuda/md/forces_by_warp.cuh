/* The loops over neighbours in which a whole warp takes one atom after another. */
#pragma once

#include "md/launch.cuh"

namespace {

/* Part of an atom's list of atom numbers, shared among the lanes of a warp. */
template <class Visit>
__device__ void for_each_by_warp(const Atoms &atoms, int i, int first, int length, Visit visit) {
    constexpr int DEPTH = NBODY_MIXED ? 4 : 2; /* loads in flight for each lane */
    const int lane = int(threadIdx.x % WARP);
    const int *list =
        static_cast<const int *>(atoms.lists.entries) + i * atoms.lists.atom_stride + first + lane;
    int numbers[DEPTH];
    FixedPosition positions[DEPTH];
    auto load_numbers = [&](int left) {
        for (int k = 0; k < DEPTH; k++)
            numbers[k] = k * WARP + lane < left ? __ldcs(&list[k * WARP]) : 0;
        list += DEPTH * WARP;
    };
    auto load_positions = [&] {
        const auto *stored = static_cast<const FixedPosition *>(atoms.neighbours);
        bool images = false;
        for (int number : numbers)
            images |= number >= atoms.stored;
        if (!__any_sync(ALL_LANES, images)) {
            for (int k = 0; k < DEPTH; k++)
                positions[k] = stored[numbers[k]];
            return;
        }
        const ImageSources sources(atoms);
        SendEntry entries[DEPTH];
        for (int k = 0; k < DEPTH; k++)
            entries[k] = sources.source_of(numbers[k]);
        for (int k = 0; k < DEPTH; k++)
            positions[k] = shifted_by_swap(&atoms, stored[entries[k].source], entries[k].swap);
    };

    load_numbers(length);
    for (; length >= DEPTH * WARP; length -= DEPTH * WARP) {
        prefetch(list + (DEPTH - 1) * lane + 2 * DEPTH * WARP);
        load_positions();
        load_numbers(length - DEPTH * WARP);
        for (const FixedPosition &position : positions)
            visit(position);
    }
    if (length == 0)
        return;
    load_positions();
    for (int k = 0; k < DEPTH; k++)
        if (k * WARP + lane < length)
            visit(positions[k]);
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
__launch_bounds__(BLOCK,
                  blocks_for(Measured)) void forces_by_warp(const __grid_constant__ Launch launch) {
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

} // namespace
