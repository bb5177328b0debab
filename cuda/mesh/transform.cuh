/* A pass of the Fourier transform on a GPU. A block holds a few lines in shared memory, with each
 * element of all lines side by side. So neighbouring threads run one butterfly on different lines.
 */
#pragma once

#include "mesh/launch.cuh"

#include <cuda_pipeline.h>

extern "C" {
#include "mesh/lines.h"
}

namespace {

/* A thread's line, and its items: `first`, and those that follow by `step`. */
struct Walk {
    Line line;
    int first, step; /* the first is past all items if there is no such line */

    template <class Visit> __device__ void each(int count, Visit visit) const {
#pragma unroll 2
        for (int item = first; item < count; item += step)
            visit(item);
    }

    __device__ Complex *place(int element) const {
        return reinterpret_cast<Complex *>(line.first + element * line.pitch);
    }
};

/* No thread waits for such a copy, so all of a block's travel together. */
template <class T> __device__ void start_copy(T *shared, const void *global, int index) {
    __pipeline_memcpy_async(shared, static_cast<const T *>(global) + unsigned(index), sizeof(T));
}

__device__ void finish_copies() {
    __pipeline_commit();
    __pipeline_wait_prior(0);
}

template <int Radix, bool Backward> __device__ void run_butterflies(const Stage &stage, Walk walk) {
    const int gap = stage.gap.value;
#pragma unroll 1
    for (int which = walk.first; which < stage.butterflies; which += walk.step) {
        const ButterflyPlace place = butterfly_place(&stage, Radix, which);
        Complex values[LARGEST_RADIX];
        for (int k = 0; k < Radix; k++) {
            const Complex value = *walk.place(place.first + k * gap);
            values[k] = Backward ? complex_swapped(value) : value;
        }
        if (!Backward)
            butterfly(values, Radix);
        if (gap > 1)
            for (int k = 1; k < Radix; k++)
                values[k] = complex_times(values[k], walk.line.roots[k * place.root]);
        if (Backward)
            butterfly(values, Radix);
        for (int k = 0; k < Radix; k++)
            *walk.place(place.first + k * gap) = Backward ? complex_swapped(values[k]) : values[k];
    }
}

template <bool Backward> __device__ void run_stages(const Pass &pass, Walk walk) {
    __syncthreads();
    for (int s = 0; s < pass.stage_count; s++) {
        const Stage &stage = pass.stages[Backward ? pass.stage_count - 1 - s : s];
#define RUN_RADIX(radix)                                                                           \
    case radix:                                                                                    \
        run_butterflies<radix, Backward>(stage, walk);                                             \
        break;
        switch (stage.radix) { EACH_RADIX(RUN_RADIX) }
        __syncthreads();
    }
}

/* Where things are in shared memory, in bytes. The elements come first. Their pitch is odd, so
 * threads may walk along the lines or across them without sharing a bank. */
struct LineCache {
    int line_bits;
    int roots, filter, order, end;

    __host__ __device__ int lines() const {
        return 1 << line_bits;
    }

    static __host__ __device__ int root_count(const Pass &pass) {
        return pass.of_reals ? 2 * pass.length : pass.length;
    }

    LineCache(const Pass &pass, int bits) : line_bits(bits) {
        roots = (lines() | 1) * (pass.length + 1) * int(sizeof(Complex));
        filter = roots + root_count(pass) * int(sizeof(Complex));
        order = filter + (pass.filter ? lines() * pass.modes * int(sizeof(real)) : 0);
        end = order + (pass.length + 1) * int(sizeof(int));
    }
};

__device__ void forward(const Pass &pass, Walk along, Walk across) {
    const void *from = pass.sums ? pass.sums : pass.from;
    along.each(pass.length, [&](int e) {
        start_copy(along.place(e), from, element_index(&pass, along.line.index, e));
    });
    finish_copies();
    if (pass.sums)
        along.each(pass.length, [&](int e) { convert_sums(&pass, along.line, e); });
    run_stages<false>(pass, across);
}

__device__ void backward(const Pass &pass, Walk along, Walk across, const real *filter, int lines) {
    const int *order = across.line.order;
    if (pass.kind == PASS_BACKWARD)
        across.each(pass.modes, [&](int mode) {
            start_copy(across.place(order[mode]), pass.from,
                       mode_index(&pass, across.line.index, mode));
        });
    across.each(pass.length + 1 - pass.modes, [&](int dropped) {
        *across.place(order[pass.modes + dropped]) = {0, 0};
    });
    finish_copies();
    if (pass.filter)
        across.each(pass.modes,
                    [&](int mode) { filter_mode(across.line, mode, filter[mode * lines]); });
    if (pass.of_reals) {
        __syncthreads();
        across.each(pass.length / 2 + 1, [&](int low) { untangle_modes(&pass, across.line, low); });
    }
    run_stages<true>(pass, across);
    along.each(pass.length, [&](int e) { store_element(&pass, along.line, e); });
}

/* In global memory, elements lie along their line, and modes across the lines. */
template <int Blocks>
__global__ void __launch_bounds__(512, Blocks)
    transform_lines(const __grid_constant__ Pass pass, const __grid_constant__ LineCache cache) {
    extern __shared__ __align__(16) char shared[];
    Complex *roots = reinterpret_cast<Complex *>(shared + cache.roots);
    int *order = reinterpret_cast<int *>(shared + cache.order);
    const int thread = int(threadIdx.x);
    const int step = int(blockDim.x) >> cache.line_bits;
    const auto walk = [&](int own, int first) {
        const int index = int(blockIdx.x) * cache.lines() + own;
        return Walk{{reinterpret_cast<real *>(shared) + 2 * own, 2 * (cache.lines() | 1), index,
                     roots, order},
                    index < pass.lines ? first : INT_MAX,
                    step};
    };
    const Walk along = walk(thread >> (__ffs(step) - 1), thread & (step - 1));
    const Walk across = walk(thread & (cache.lines() - 1), thread >> cache.line_bits);
    real *filter = reinterpret_cast<real *>(shared + cache.filter) + (thread & (cache.lines() - 1));

#pragma unroll 1
    for (int k = thread; k < LineCache::root_count(pass); k += blockDim.x)
        start_copy(roots + k, pass.roots, k);
#pragma unroll 1
    for (int k = thread; k <= pass.length; k += blockDim.x)
        start_copy(order + k, pass.order, k);
    if (pass.kind == PASS_BACKWARD) {
        finish_copies();
        __syncthreads();
    }
    await_previous_kernel();
    if (pass.filter)
        across.each(pass.modes, [&](int mode) {
            start_copy(filter + mode * cache.lines(), pass.filter,
                       mode_index(&pass, across.line.index, mode));
        });
    if (pass.kind != PASS_BACKWARD)
        forward(pass, along, across);
    if (pass.kind == PASS_FORWARD)
        across.each(pass.modes, [&](int mode) { store_mode(&pass, across.line, mode); });
    else
        backward(pass, along, across, filter, cache.lines());
}

void transform(Device *device, const Pass *pass) {
    Gpu *gpu = static_cast<Gpu *>(device);
    LineCache cache(*pass, KNOB("LINEBITS", 4) + (pass->of_reals ? KNOB("REALBITS", 0) : 0));
    while (cache.end > KNOB("FFTBYTES", 65536) && cache.line_bits > 0)
        cache = LineCache(*pass, cache.line_bits - 1);
    launch_early(gpu, (pass->lines - 1) / cache.lines() + 1, KNOB("FFTTHREADS", 256), cache.end,
                 KNOB("TIGHT", 0) ? transform_lines<3> : transform_lines<2>, *pass, cache);
}

void prepare_transform(Gpu *gpu) {
    allow_all_shared_memory(gpu, transform_lines<2>);
    allow_all_shared_memory(gpu, transform_lines<3>);
}

} // namespace
