/* How the blocks of an update combine their status and totals, and hand them to the host without a
 * copy or a synchronisation. */
#pragma once

#include "md/state.cuh"

static __device__ __forceinline__ unsigned long long *words_of(void *sums) {
    return static_cast<unsigned long long *>(sums);
}

/* A warp's sum of its terms, rounded to a multiple of 2^(bit - 1074): three slices of 25 bits of
 * each, the lowest first. */
struct alignas(16) Slices {
    static constexpr int BITS = 25;
    int sums[3], bit;

    /* All lanes call this, and each is left with the rest of its term, which is nearly always 0. */
    __device__ static Slices take(double &term) {
        constexpr int LEAST = 2 * BITS,
                      MOST = 2000; /* exponents at which the rounders are normal */
        const int own = int(double_upper_bits(term) >> 20 & 0x7ff);
        double rest = own < MOST ? term : 0;
        /* Rounded up, so that most warps agree. */
        const int exponent = min(max(warp_max(own) | 3, LEAST), MOST);
        Slices slices = {{}, exponent + 52 - 3 * BITS};
        for (int k = 2; k >= 0; k--) {
            double rounder = double_from_halves((slices.bit + k * BITS + 1) << 20 | 1 << 19, 0);
            double biased = rest + rounder;
            rest -= biased - rounder;
            slices.sums[k] = int(warp_sum(unsigned(double_to_bits(biased))));
        }
        term = own < MOST ? rest : term;
        return slices;
    }
};

static __device__ __noinline__ void add_term(ExactSum *sum, double value) {
    const ExactTerm term = exact_term(value);
    for (int k = 0; k < 3; k++)
        if (term.pieces[k] != 0)
            atomicAdd(words_of(&sum->limbs[term.first_limb + k]), term.pieces[k]);
}

/* All threads of a block call this, with a term for each of the totals that the update measures. */
template <int Most> __device__ void add_totals(const Atoms &atoms, const double *terms) {
    constexpr int WARPS = BLOCK / WARP;
    __shared__ Slices found[Most][WARPS];
    const int count = totals_measured(atoms.update.measure);
    ExactSum *sums = atoms.tally->totals.sums;
    double rests[Most];
    bool added = false;
#pragma unroll
    for (int total = 0; total < Most; total++) {
        rests[total] = total < count ? terms[total] : 0;
        const Slices slices = Slices::take(rests[total]);
        if (threadIdx.x % WARP == 0)
            found[total][threadIdx.x / WARP] = slices;
        added |= rests[total] != 0;
    }
    if (added)
#pragma unroll
        for (int total = 0; total < Most; total++)
            add_term(&sums[total], rests[total]);
    __syncthreads();
    if (int total = int(threadIdx.x / 3), k = int(threadIdx.x % 3); total < count) {
        int64_t sum = 0;
        for (int warp = 0; warp < WARPS; warp++) {
            sum += found[total][warp].sums[k];
            const int bit = found[total][warp].bit;
            if (warp + 1 == WARPS || found[total][warp + 1].bit != bit) {
                add_term(&sums[total], scalbn(double(sum), bit + k * Slices::BITS - 1074));
                sum = 0;
            }
        }
        added = true;
    }
    if (added)
        __threadfence();
}

static __device__ __noinline__ void post_status(const Atoms &atoms) {
    __threadfence();
    auto &slot = atoms.mailbox->slots[atoms.serial % 2];
    StepStatus *status = &atoms.tally->status;
    StepStatus found = status_quiet();
    found.lists = __ldcg(&status->lists);
    bool detailed = false;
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
    __syncthreads();
    bool last = threadIdx.x == 0 && atomicInc(&atoms.tally->blocks_done, blocks - 1) == blocks - 1;
    if (atoms.update.measure != MEASURE_NOTHING) {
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
        post_status(atoms);
}
