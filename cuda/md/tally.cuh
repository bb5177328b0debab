/* How the blocks of an update combine their status and totals, and hand them to the host without a
 * copy or a synchronisation. */
#pragma once

#include "md/state.cuh"

static __device__ __forceinline__ unsigned long long *words_of(void *sums) {
    return static_cast<unsigned long long *>(sums);
}

/* For the rare value that is too small or too large to slice. */
static __device__ __noinline__ void add_alone(ExactSum *sum, double value) {
    const ExactTerm term = exact_term(value);
    for (int k = 0; k < 3; k++)
        atomicAdd(words_of(&sum->limbs[term.first_limb + k]), term.pieces[k]);
}

/* A warp's sum of 25 bits of each lane's value. `bit` is the place of the lowest in an array of
 * ExactSums. */
struct Slice {
    int sum, bit;

    __device__ void add_to(ExactSum *sums) {
        int64_t shifted = int64_t(sum) * (int64_t(1) << bit % LIMB_BITS);
        if (sum != 0) {
            atomicAdd(words_of(sums) + bit / LIMB_BITS, uint32_t(shifted));
            atomicAdd(words_of(sums) + bit / LIMB_BITS + 1, shifted >> LIMB_BITS);
        }
        sum = 0;
    }
};

/* All threads of a block call this, with a term for each of the totals that the update measures.
 * A warp takes slices off the top of its terms until nothing is left, and lanes keep them in turn.
 */
template <int Most> __device__ void add_totals(const Atoms &atoms, const double *terms) {
    const int count = totals_measured(atoms.update.measure);
    __shared__ ExactSum sums[Most];
    for (int k = threadIdx.x; k < count * EXACT_SUM_LIMBS; k += BLOCK)
        words_of(sums)[k] = 0;
    __syncthreads();
    Slice kept = {};
    unsigned slices = 0;
#pragma unroll
    for (int total = 0; total < Most; total++) {
        double rest = total < count ? terms[total] : 0;
        if (rest != 0 && !(fabs(rest) > 0x1p-900 && fabs(rest) < 0x1p900))
            add_alone(&sums[total], rest), rest = 0;
#pragma unroll 1
        while (int exponent = warp_max(int(double_upper_bits(rest) >> 20 & 0x7ff))) {
            double rounder = double_from_halves((exponent + 28) << 20 | 1 << 19, 0);
            double biased = rest + rounder;
            rest -= biased - rounder;
            const Slice slice = {int(warp_sum(unsigned(double_to_bits(biased)))),
                                 total * EXACT_SUM_LIMBS * LIMB_BITS + exponent + 27};
            if (threadIdx.x % WARP == slices % WARP)
                kept = slice;
            if (++slices % WARP == 0)
                kept.add_to(sums);
        }
    }
    kept.add_to(sums);
    __syncthreads();
    bool added = false;
    for (int k = threadIdx.x; k < count * EXACT_SUM_LIMBS; k += BLOCK)
        if (words_of(sums)[k] != 0) {
            atomicAdd(&words_of(&atoms.tally->totals)[k], words_of(sums)[k]);
            added = true;
        }
    if (added)
        __threadfence();
}

static __device__ __noinline__ void post_status(const Atoms &atoms, bool with_totals) {
    __threadfence();
    auto &slot = atoms.mailbox->slots[atoms.serial % 2];
    StepStatus *status = &atoms.tally->status;
    StepStatus found = status_quiet();
    found.lists = __ldcg(&status->lists);
    bool detailed = with_totals;
    for (int fault = 0; fault < FAULT_COUNT; fault++) {
        found.faulty[fault] = __ldcg(&status->faulty[fault]);
        detailed |= found.faulty[fault] != NO_FAULT;
    }
    *status = status_quiet();
    if (detailed) {
        slot.status = found;
        __threadfence_system();
    }
    slot.notice = notice_for(atoms.serial, detailed, found.lists);
}

/* All threads of a block call this last. */
static __device__ __forceinline__ void finish_block(const Atoms &atoms, unsigned blocks) {
    const bool with_totals = atoms.update.measure != MEASURE_NOTHING;
    __syncthreads();
    bool last = threadIdx.x == 0 && atomicInc(&atoms.tally->blocks_done, blocks - 1) == blocks - 1;
    if (with_totals) {
        if (!__syncthreads_or(last))
            return;
        __threadfence();
#pragma unroll 6
        for (int k = threadIdx.x; k < totals_measured(atoms.update.measure) * EXACT_SUM_LIMBS;
             k += BLOCK)
            words_of(&atoms.mailbox->slots[atoms.serial % 2].totals)[k] =
                atomicExch(&words_of(&atoms.tally->totals)[k], 0);
        __threadfence_system();
        __syncthreads();
    }
    if (last)
        post_status(atoms, with_totals);
}
