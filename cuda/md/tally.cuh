/* How the blocks of an update combine their status and totals, and hand them to the host without a
 * copy or a synchronisation. */
#pragma once

#include "md/state.cuh"

static __device__ __forceinline__ unsigned long long *words_of(void *sums) {
    return static_cast<unsigned long long *>(sums);
}

/* All lanes call this. They add up each limb first, which leaves one atomic for the warp. */
static __device__ __noinline__ void warp_add_exactly(ExactSum *sum, double value) {
    ExactTerm term = exact_term(value);
    int lowest = -warp_max(value != 0 ? -term.first_limb : -EXACT_SUM_LIMBS);
    int highest = warp_max(value != 0 ? term.first_limb + 2 : 0);
    for (int limb = lowest; limb <= highest; limb++) {
        int k = limb - term.first_limb;
        int64_t piece = k == 0   ? term.pieces[0]
                        : k == 1 ? term.pieces[1]
                        : k == 2 ? term.pieces[2]
                                 : 0;
        piece = warp_sum(piece);
        if (threadIdx.x % WARP == 0)
            atomicAdd(words_of(&sum->limbs[limb]), piece);
    }
}

/* All threads of a block call this, with a term for each of the totals that the update measures. */
template <int Most> __device__ void add_totals(const Atoms &atoms, const double *terms) {
    const int count = totals_measured(atoms.update.measure);
    __shared__ ExactSum sums[Most];
    for (int k = threadIdx.x; k < count * EXACT_SUM_LIMBS; k += BLOCK)
        words_of(sums)[k] = 0;
    __syncthreads();
#pragma unroll
    for (int total = 0; total < Most; total++)
        if (total < count)
            warp_add_exactly(&sums[total], terms[total]);
    __syncthreads();
    for (int k = threadIdx.x; k < count * EXACT_SUM_LIMBS; k += BLOCK)
        if (words_of(sums)[k] != 0)
            atomicAdd(&words_of(&atoms.tally->totals)[k], words_of(sums)[k]);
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
        for (int k = threadIdx.x; k < totals_measured(atoms.update.measure) * EXACT_SUM_LIMBS;
             k += BLOCK)
            words_of(&atoms.mailbox->totals)[k] = atomicExch(&words_of(&atoms.tally->totals)[k], 0);
        __threadfence_system();
        __syncthreads();
    }
    if (last)
        post_status(atoms, with_totals);
}
