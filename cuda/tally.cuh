/* How the blocks of a pass combine their outcome and totals, and hand them to the host without a
 * copy or a synchronisation. */
#pragma once

#include "state.cuh"

struct Posting {
    PassTally *tally;
    Mailbox *mailbox;
    uint64_t serial;
    unsigned blocks; /* of the pass's interior and boundary together */
};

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

/* All threads of a block call this, with a term for each of the first `count` totals. */
template <int Most>
__device__ void add_totals(const Posting &posting, const double *terms, int count) {
    constexpr int WORDS = Most * EXACT_SUM_LIMBS;
    __shared__ ExactSum sums[Most];
    for (int k = threadIdx.x; k < WORDS; k += BLOCK)
        words_of(sums)[k] = 0;
    __syncthreads();
#pragma unroll
    for (int total = 0; total < Most; total++)
        if (total < count)
            warp_add_exactly(&sums[total], terms[total]);
    __syncthreads();
    for (int k = threadIdx.x; k < WORDS; k += BLOCK)
        if (words_of(sums)[k] != 0)
            atomicAdd(&words_of(&posting.tally->totals)[k], words_of(sums)[k]);
    __threadfence();
}

/* News is rare, so only a thread that has some pays for a fence. */
static __device__ __forceinline__ void note_news(int64_t *word, int64_t value) {
    atomic_raise(word, value);
    __threadfence();
}

static __device__ __noinline__ void post_outcome(const Posting &posting, bool with_totals) {
    __threadfence();
    auto &slot = posting.mailbox->slots[posting.serial % 2];
    Outcome *outcome = &posting.tally->outcome;
    Outcome found = outcome_quiet();
    found.lists = __ldcg(&outcome->lists);
    bool detailed = with_totals;
    for (int fault = 0; fault < FAULT_COUNT; fault++) {
        found.faulty[fault] = __ldcg(&outcome->faulty[fault]);
        detailed |= found.faulty[fault] != NO_FAULT_MARK;
    }
    *outcome = outcome_quiet();
    if (detailed) {
        slot.outcome = found;
        __threadfence_system();
    }
    slot.notice = Mailbox::notice_for(posting.serial, detailed, found.lists);
}

/* All threads of a block call this last. */
static __device__ __forceinline__ void finish_block(const Posting &posting, bool with_totals) {
    __syncthreads();
    bool last = threadIdx.x == 0 &&
                atomicInc(&posting.tally->blocks_done, posting.blocks - 1) == posting.blocks - 1;
    if (with_totals) {
        if (!__syncthreads_or(last))
            return;
        __threadfence();
        for (int k = threadIdx.x; k < TOTAL_COUNT * EXACT_SUM_LIMBS; k += BLOCK)
            words_of(&posting.mailbox->totals)[k] =
                atomicExch(&words_of(&posting.tally->totals)[k], 0);
        __threadfence_system();
        __syncthreads();
    }
    if (last)
        post_outcome(posting, with_totals);
}
