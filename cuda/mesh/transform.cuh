/* A pass of the Fourier transform on a GPU. A block holds a few lines in shared memory, with each
 * element of all lines side by side. So neighbouring threads run one butterfly on different lines. */
#pragma once

#include "mesh/launch.cuh"

extern "C" {
#include "mesh/lines.h"
}

namespace {

/* A thread's line, and its elements: `first`, and those that follow by `step`. */
struct Walk {
    Complex *elements;
    int pitch;
    int line, first, step;
    bool exists;

    __device__ Complex &operator[](int element) const {
        return elements[element * pitch];
    }
};

/* Loads several before it uses any, so that they travel together. */
template <class Load, class Use> __device__ void for_elements(Walk walk, int count, Load load, Use use) {
    constexpr int BATCH = 5;
    for (int first = walk.first; first < count && walk.exists; first += BATCH * walk.step) {
        Complex values[BATCH];
#pragma unroll
        for (int k = 0; k < BATCH; k++)
            if (first + k * walk.step < count)
                values[k] = load(first + k * walk.step);
#pragma unroll
        for (int k = 0; k < BATCH; k++)
            if (first + k * walk.step < count)
                use(first + k * walk.step, values[k]);
    }
}

template <int Radix, bool Backward>
__device__ void run_butterflies(const Pass &pass, const Stage &stage, Walk walk) {
    const Complex *roots = static_cast<const Complex *>(pass.roots);
    const int gap = stage.gap.value;
#pragma unroll 1
    for (int which = walk.first; which < stage.butterflies; which += walk.step) {
        const ButterflyPlace place = butterfly_place(&stage, Radix, which);
        Complex values[LARGEST_RADIX];
        for (int k = 0; k < Radix; k++)
            values[k] = walk[place.first + k * gap];
        if (!Backward)
            butterfly(values, Radix);
        if (gap > 1)
            for (int k = 1; k < Radix; k++)
                values[k] = complex_times(values[k], roots[unsigned(k * place.root)]);
        if (Backward)
            butterfly(values, Radix);
        for (int k = 0; k < Radix; k++)
            walk[place.first + k * gap] = values[k];
    }
}

template <bool Backward> __device__ void run_stages(const Pass &pass, Walk walk) {
    __syncthreads();
    for (int s = 0; s < pass.stage_count; s++) {
        const Stage &stage = pass.stages[Backward ? pass.stage_count - 1 - s : s];
#define RUN_RADIX(radix)                                                                           \
    case radix:                                                                                    \
        run_butterflies<radix, Backward>(pass, stage, walk);                                       \
        break;
        switch (walk.exists ? stage.radix : 0) { EACH_RADIX(RUN_RADIX) }
        __syncthreads();
    }
}

__device__ void load_elements(const Pass &pass, Walk walk) {
    for_elements(
        walk, pass.length, [&](int e) { return read_element(&pass, walk.line, e); },
        [&](int e, Complex value) {
            walk[e] = value;
            if (pass.sums)
                clear_sums(&pass, walk.line, e);
        });
}

__device__ void store_modes(const Pass &pass, Walk walk) {
    const int *order = pass.order;
    if (pass.of_reals)
        for_elements(
            walk, pass.modes, [&](int k) { return walk[order[k]]; },
            [&](int k, Complex own) {
                write_mode_of_reals(&pass, walk.line, k, own, walk[order[pass.length - k]]);
            });
    else
        for_elements(
            walk, pass.length, [&](int e) { return walk[e]; },
            [&](int e, Complex value) { write_mode(&pass, walk.line, __ldg(order + e), value); });
}

__device__ void load_modes(const Pass &pass, Walk walk) {
    const int *order = pass.order;
    if (pass.of_reals)
        for_elements(
            walk, pass.length, [&](int k) { return read_mode_of_reals(&pass, walk.line, k); },
            [&](int k, Complex value) { walk[order[k]] = value; });
    else
        for_elements(
            walk, pass.length,
            [&](int e) {
                const int mode = order[e];
                return filtered_mode(&pass, walk.line, mode,
                                     pass.kind == PASS_CONVOLVE ? walk[e]
                                                                : read_mode(&pass, walk.line, mode));
            },
            [&](int e, Complex value) { walk[e] = value; });
}

/* In global memory, elements lie along their line, and modes across the lines. The pitch is odd, so
 * threads may walk either way without sharing a bank. */
__global__ void __launch_bounds__(512) transform_lines(const __grid_constant__ Pass pass, int line_bits) {
    extern __shared__ __align__(16) char shared[];
    Complex *elements = reinterpret_cast<Complex *>(shared);
    const int lines = 1 << line_bits;
    const int step = int(blockDim.x) >> line_bits;
    const auto walk = [&](int own, int first) {
        const int line = int(blockIdx.x) * lines + own;
        return Walk{elements + own, lines | 1, line, first, step, line < pass.lines};
    };
    const Walk along = walk(int(threadIdx.x) >> (__ffs(step) - 1), int(threadIdx.x) & (step - 1));
    const Walk across = walk(int(threadIdx.x) & (lines - 1), int(threadIdx.x) >> line_bits);
    await_previous_kernel();
    if (pass.kind != PASS_BACKWARD) {
        load_elements(pass, along);
        run_stages<false>(pass, across);
    }
    if (pass.kind == PASS_FORWARD) {
        store_modes(pass, across);
        return;
    }
    load_modes(pass, across);
    run_stages<true>(pass, across);
    for_elements(
        along, pass.length, [&](int e) { return along[e]; },
        [&](int e, Complex value) { write_element(&pass, along.line, e, value); });
}

void transform(Device *device, const Pass *pass) {
    Gpu *gpu = static_cast<Gpu *>(device);
    const auto bytes = [&](int bits) { return (1U << bits | 1) * pass->length * sizeof(Complex); };
    int line_bits = KNOB("LINEBITS", 4);
    while (bytes(line_bits) > 40960 && line_bits > 0)
        line_bits--;
    launch_early(gpu, ((pass->lines - 1) >> line_bits) + 1, KNOB("FFTTHREADS", 128), bytes(line_bits), transform_lines,
                 *pass, line_bits);
}

void prepare_transform(Gpu *) {}

} // namespace
