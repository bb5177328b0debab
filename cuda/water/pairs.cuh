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
            __ldca(reinterpret_cast<const uint4 *>(plane + molecule) + k);
    return site;
}

/* One lane's share of a molecule. Each method is called by all lanes of a warp. */
template <int Lanes, int Width, int Terms, bool Measure> struct PairLane {
    /* The queues of a warp start in different banks. A lane's spare place takes the molecules that
     * are not near, which saves a branch. */
    static constexpr int STRIDE = QUEUE_ROOM + Lanes;

    const Molecules &molecules;
    const Style style;
    int *const queues;
    const int queue_start = int(threadIdx.x / Lanes) * STRIDE;
    const int lane = int(threadIdx.x % Lanes);
    const unsigned peers = __match_any_sync(ALL_LANES, threadIdx.x / Lanes);
    Target target = {};
    QuickPairs pairs = {};
    QuickCoulomb charges = quick_coulomb_begin();
    const int spare = queue_start + QUEUE_ROOM + lane;
    int queue_end = queue_start;
    int near_total = 0;

    static __device__ constexpr CoulombForm form() {
        return {Width, Terms, Measure};
    }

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
            quick_pairs_add(&pairs, &factors, Measure);
            bool near =
                separation_of(&target.centre, &others[k]).length2 < real(molecules.coulomb.near2);
            unsigned all_near = __ballot_sync(ALL_LANES, near);
            int place = queue_end + __popc(all_near & peers_below);
            queues[near ? place : spare] = entries[k];
            queue_end += __popc(all_near & peers);
        }
    }

    __device__ __forceinline__ void sum_queue() {
        __syncwarp();
#pragma unroll 1
        for (int at = queue_start + lane; at < queue_end; at += Lanes) {
            FixedPosition other[SITES];
            for (int site = 0; site < Width; site++)
                other[site] = load_site(site_plane(&molecules, site), queues[at]);
            quick_coulomb_add(&charges, &molecules.coulomb, form(), &target, other);
        }
        near_total += queue_end - queue_start;
        queue_end = queue_start;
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
        for (int k = 0; k < sums_wanted(Measure); k++)
            merge_lanes<Lanes>(pairs.sums[k]);
#pragma unroll
        for (int k = 0; k < COULOMB_SUMS; k++)
            if (coulomb_sum_is_wanted(form(), k))
                merge_lanes<Lanes>(charges.sums[k]);
        if (!active || lane > 0)
            return;
        if (beyond)
            return sum_plainly(molecules, i);
        const ForceSums on_sites[SITES] = {quick_pairs_result(&pairs, listed, Measure), {}, {}};
        const CoulombSums sums = quick_coulomb_result(&charges, form(), near_total);
        short_sums_store(&molecules, i, form(), on_sites, &sums);
    }
};

template <int Lanes, int Width, int Terms, bool Measure>
__device__ __forceinline__ void sum_pairs_by_lanes(const Molecules &molecules, Style style) {
    static_assert(DEPTH * Lanes <= QUEUE_ROOM);
    using Lane = PairLane<Lanes, Width, Terms, Measure>;
    __shared__ int queues[PAIR_BLOCK / Lanes * Lane::STRIDE];
    Lane self = {molecules, style, queues};
    const Atoms &atoms = molecules.atoms;
    const int wanted = int(blockIdx.x * (PAIR_BLOCK / Lanes) + threadIdx.x / Lanes);
    const int i = min(wanted, atoms.counts.owned - 1);
    const int length = atoms.lists.lengths[i];
    const int padding = molecules.padding + padding_for(atoms.packed_references[i]);
    const int *list = list_of(&molecules, i) + self.lane;
    FixedPosition sites[SITES];
    await_previous_kernel();
    sites_load(&molecules, i, Width, sites);
    self.target = target_of(&molecules.coulomb, sites, Width);

    const int longest = warp_max(length);
    int listed = 0;
    int left = length - self.lane;
    while (listed < longest) {
        do {
            int entries[DEPTH];
#pragma unroll
            for (int k = 0; k < DEPTH; k++)
                entries[k] = k * Lanes < left ? __ldcs(list + k * Lanes) : padding;
            self.sum_centres(entries);
            listed += DEPTH * Lanes;
            list += DEPTH * Lanes;
            left -= DEPTH * Lanes;
        } while (listed < longest && __all_sync(ALL_LANES, self.queue_end - self.queue_start <=
                                                               QUEUE_ROOM - DEPTH * Lanes));
        self.sum_queue();
    }
    self.finish(i, i == wanted, listed);
}
