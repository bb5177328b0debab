/* The tuned loop over pairs. Several lanes share a molecule, and walk its list in two phases. The
 * first sums the pair style between the centres, and queues the molecules that are near enough for
 * Coulomb's pairs. The second sums those, nine for each, with no lane spent on the skin. */
#pragma once

#include "device.cuh"

extern "C" {
#include "water/pairs.h"
}

constexpr int PAIR_BLOCK = 128;

/* Entries that a lane has in flight, and the room of a molecule's queue. */
constexpr int DEPTH = 4;
constexpr int QUEUE_ROOM = 160;

template <int Lanes> __device__ __forceinline__ uint32_t sum_of_lanes(uint32_t word) {
    for (int lanes = Lanes / 2; lanes > 0; lanes /= 2)
        word += __shfl_xor_sync(ALL_LANES, word, lanes);
    return word;
}

template <int Lanes> __device__ __forceinline__ void merge_lanes(QuickSum &sum) {
#if NBODY_MIXED
    sum = {sum_of_lanes<Lanes>(sum.high), sum_of_lanes<Lanes>(sum.low)};
#else
    for (int lanes = Lanes / 2; lanes > 0; lanes /= 2)
        sum.bits += __shfl_xor_sync(ALL_LANES, sum.bits, lanes);
#endif
}

static __device__ __noinline__ void sum_plainly(const Molecules &molecules, int i) {
    plain_pairs(&molecules, i);
}

static __device__ __forceinline__ FixedPosition load_site(const FixedPosition *plane,
                                                          int molecule) {
    constexpr int PARTS = sizeof(FixedPosition) / sizeof(uint4);
    FixedPosition site;
    for (int k = 0; k < PARTS; k++)
        reinterpret_cast<uint4 *>(&site)[k] =
            __ldg(reinterpret_cast<const uint4 *>(plane + molecule) + k);
    return site;
}

/* One lane's share of a molecule. Each method is called by all lanes of a warp. */
template <int Lanes> struct PairLane {
    const Molecules &molecules;
    const Style style;
    const CoulombForm form;
    int *const queue;
    const int lane = int(threadIdx.x % Lanes);
    const unsigned peers = (Lanes == WARP ? ALL_LANES : (1U << Lanes % WARP) - 1)
                           << (threadIdx.x % WARP - lane);
    Target target = {};
    QuickPairs pairs = {};
    QuickCoulomb charges = quick_coulomb_begin();
    int queued = 0, near_total = 0;

    __device__ __forceinline__ void sum_centres(const int entries[DEPTH]) {
        const Coefficients *coefficients = &constants_of(&molecules.atoms)->coefficients;
        const unsigned peers_below = peers & ((1U << threadIdx.x % WARP) - 1);
        FixedPosition others[DEPTH];
#pragma unroll
        for (int k = 0; k < DEPTH; k++)
            others[k] = load_site(site_plane(&molecules, 0), entries[k]);
#pragma unroll
        for (int k = 0; k < DEPTH; k++) {
            const PairFactors factors =
                pair_factors(coefficients, style, &target.centre, &others[k]);
            quick_pairs_add(&pairs, &factors, form.measure);
            bool near =
                separation_of(&target.centre, &others[k]).length2 < real(molecules.coulomb.near2);
            unsigned all_near = __ballot_sync(ALL_LANES, near);
            if (near)
                queue[queued + __popc(all_near & peers_below)] = entries[k];
            queued += __popc(all_near & peers);
        }
    }

    __device__ __forceinline__ void sum_queue() {
        __syncwarp();
#pragma unroll 1
        for (int at = lane; at < queued; at += Lanes) {
            FixedPosition other[SITES];
            for (int site = 0; site < form.width; site++)
                other[site] = load_site(site_plane(&molecules, site), queue[at]);
            quick_coulomb_add(&charges, &molecules.coulomb, form, &target, other);
        }
        near_total += queued;
        queued = 0;
        __syncwarp();
    }

    /* `listed` counts the padding too. */
    __device__ __forceinline__ void finish(int i, bool active, int listed) {
        const Coefficients *coefficients = &constants_of(&molecules.atoms)->coefficients;
        bool beyond =
            __ballot_sync(ALL_LANES, !quick_pairs_in_range(&pairs, coefficients, listed) ||
                                         !quick_coulomb_in_range(&charges, near_total)) &
            peers;
#pragma unroll
        for (int k = 0; k < sums_wanted(form.measure); k++)
            merge_lanes<Lanes>(pairs.sums[k]);
#pragma unroll
        for (int k = 0; k < COULOMB_SUMS; k++)
            if (coulomb_sum_is_wanted(form, k))
                merge_lanes<Lanes>(charges.sums[k]);
        if (!active || lane > 0)
            return;
        if (beyond)
            return sum_plainly(molecules, i);
        const ForceSums on_sites[SITES] = {
            quick_pairs_result(&pairs, listed, form.measure), {}, {}};
        const CoulombSums sums = quick_coulomb_result(&charges, form, near_total);
        short_sums_store(&molecules, i, form, on_sites, &sums);
    }
};

template <int Lanes>
__device__ __forceinline__ void sum_pairs_by_lanes(const Molecules &molecules, Style style,
                                                   CoulombForm form) {
    static_assert(DEPTH * Lanes <= QUEUE_ROOM);
    /* The molecules of a warp start their queues in different banks. */
    __shared__ int queues[PAIR_BLOCK / Lanes][QUEUE_ROOM + Lanes];
    PairLane<Lanes> self = {molecules, style, form, queues[threadIdx.x / Lanes]};
    const Atoms &atoms = molecules.atoms;
    const int wanted = int(blockIdx.x * (PAIR_BLOCK / Lanes) + threadIdx.x / Lanes);
    const int i = min(wanted, atoms.counts.owned - 1);
    const int length = atoms.lists.lengths[i];
    const int padding = molecules.padding + padding_for(atoms.packed_references[i]);
    const int *list = list_of(&molecules, i) + self.lane;
    FixedPosition sites[SITES];
    sites_load(&molecules, i, form.width, sites);
    self.target = target_of(&molecules.coulomb, sites, form.width);

    const int longest = warp_max(length);
    int listed = 0;
    while (listed < longest) {
        do {
            int entries[DEPTH];
#pragma unroll
            for (int k = 0; k < DEPTH; k++)
                entries[k] = listed + k * Lanes < length - self.lane
                                 ? __ldcs(list + listed + k * Lanes)
                                 : padding;
            self.sum_centres(entries);
            listed += DEPTH * Lanes;
        } while (listed < longest &&
                 __all_sync(ALL_LANES, self.queued <= QUEUE_ROOM - DEPTH * Lanes));
        self.sum_queue();
    }
    self.finish(i, i == wanted, listed);
}
