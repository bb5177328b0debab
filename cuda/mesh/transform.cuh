/* Passes of the Fourier transform on a GPU. A block holds some lines in shared memory, with each
 * element of all lines side by side. So neighbouring threads run one butterfly on different lines.
 */
#pragma once

#include "device.cuh"

#include <limits.h>

extern "C" {
#include "mesh/lines.h"
}

namespace {

template <class T> __device__ void fetch_item(T *shared, const void *global, int index) {
    fetch_to_shared(shared, static_cast<const T *>(global) + unsigned(index));
}

/* A thread's line, and its items: `first`, and those that follow by `step`. */
struct Walk {
    Line line;
    int own;         /* among the block's lines */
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

__host__ __device__ int root_count(const Pass &pass) {
    return pass.of_reals ? 2 * pass.length : pass.length;
}

/* A block's lines and a pass's tables in shared memory. Offsets are in bytes. */
struct LineCache {
    Divisor lines, threads_per_line;
    int pitch; /* is odd, so threads may walk along the lines or across them without sharing a bank
                */
    int elements, roots, filter, order, end;

    LineCache(const Pass &pass, int count, int threads, int start = 0)
        : lines(divisor_of(count)), threads_per_line(divisor_of(threads / count)), pitch(count | 1),
          elements((start + 15) / 16 * 16) {
        roots = elements + pitch * (pass.length + 1) * int(sizeof(Complex));
        filter = roots + root_count(pass) * int(sizeof(Complex));
        order = filter + (pass.filter ? count * pass.modes * int(sizeof(real)) : 0);
        end = order + (pass.length + 1) * int(sizeof(int));
    }
};

template <class T> __device__ T *in_shared(int offset) {
    extern __shared__ __align__(16) char shared[];
    return reinterpret_cast<T *>(shared + offset);
}

/* A block's work on one pass. Its lines are `first_line`, and those that follow by `line_step`. In
 * global memory, elements lie along their line, and modes across the lines. */
struct Lines {
    const Pass &pass;
    const LineCache &cache;
    int first_line, line_step;

    __device__ Walk walk(int own, int first) const {
        const int index = first_line + own * line_step;
        const int step = cache.threads_per_line.value;
        const bool exists = own < cache.lines.value && first < step && index < pass.lines;
        return {{in_shared<real>(cache.elements) + 2 * own, 2 * cache.pitch, index,
                 in_shared<Complex>(cache.roots), in_shared<int>(cache.order)},
                own,
                exists ? first : INT_MAX,
                step};
    }

    __device__ Walk along() const {
        const int own = divided(int(threadIdx.x), cache.threads_per_line);
        return walk(own, int(threadIdx.x) - own * cache.threads_per_line.value);
    }

    __device__ Walk across() const {
        const int first = divided(int(threadIdx.x), cache.lines);
        return walk(int(threadIdx.x) - first * cache.lines.value, first);
    }

    __device__ real *factor(const Walk &walk, int mode) const {
        return in_shared<real>(cache.filter) + mode * cache.lines.value + walk.own;
    }

    __device__ void start_tables() const {
#pragma unroll 1
        for (int k = int(threadIdx.x); k < root_count(pass); k += blockDim.x)
            fetch_item(in_shared<Complex>(cache.roots) + k, pass.roots, k);
#pragma unroll 1
        for (int k = int(threadIdx.x); k <= pass.length; k += blockDim.x)
            fetch_item(in_shared<int>(cache.order) + k, pass.order, k);
    }

    __device__ void start_filter() const {
        const Walk walk = across();
        walk.each(pass.modes, [&](int mode) {
            fetch_item(factor(walk, mode), pass.filter, mode_index(&pass, walk.line.index, mode));
        });
    }

    __device__ void load_elements() const {
        const Walk walk = along();
        const void *from = pass.sums ? pass.sums : pass.from;
        walk.each(pass.length, [&](int e) {
            fetch_item(walk.place(e), from, element_index(&pass, walk.line.index, e));
        });
        await_fetches();
        if (pass.sums)
            walk.each(pass.length, [&](int e) { convert_sums(&pass, walk.line, e); });
    }

    __device__ void store_modes() const {
        const Walk walk = across();
        walk.each(pass.modes, [&](int mode) { store_mode(&pass, walk.line, mode); });
    }

    __device__ void load_modes() const {
        const Walk walk = across();
        walk.each(pass.modes, [&](int mode) {
            fetch_item(walk.place(walk.line.order[mode]), pass.from,
                       mode_index(&pass, walk.line.index, mode));
        });
        await_fetches();
    }

    /* Each thread must have set its own modes. */
    __device__ void go_backward() const {
        const Walk walk = across();
        walk.each(pass.length + 1 - pass.modes, [&](int dropped) {
            *walk.place(walk.line.order[pass.modes + dropped]) = {0, 0};
        });
        if (pass.filter)
            walk.each(pass.modes,
                      [&](int mode) { filter_mode(walk.line, mode, *factor(walk, mode)); });
        if (pass.of_reals) {
            __syncthreads();
            walk.each(pass.length / 2 + 1, [&](int low) { untangle_modes(&pass, walk.line, low); });
        }
        run_stages<true>(pass, walk);
    }

    __device__ void store_elements() const {
        const Walk walk = along();
        walk.each(pass.length, [&](int e) { store_element(&pass, walk.line, e); });
    }
};

/* The tables come while the kernel before ends. Modes cannot be placed without them. */
__device__ void await_input(const Pass &pass) {
    if (pass.kind == PASS_BACKWARD) {
        await_fetches();
        __syncthreads();
    }
    await_previous_kernel();
}

__global__ void __launch_bounds__(BLOCK, 4)
    transform_lines(const __grid_constant__ Pass pass, const __grid_constant__ LineCache cache) {
    const Lines lines = {pass, cache, int(blockIdx.x) * cache.lines.value, 1};
    lines.start_tables();
    await_input(pass);
    if (pass.filter)
        lines.start_filter();
    if (pass.kind == PASS_BACKWARD) {
        lines.load_modes();
    } else {
        lines.load_elements();
        run_stages<false>(pass, lines.across());
    }
    if (pass.kind == PASS_FORWARD) {
        lines.store_modes();
    } else {
        lines.go_backward();
        lines.store_elements();
    }
}

constexpr int PLANE_THREADS = 512;

struct Planes {
    Pass along_x, along_y;
    LineCache x_cache, y_cache;
};

/* A block takes one plane. Mode kx of line y is element y of line kx. */
__global__ void __launch_bounds__(PLANE_THREADS, 2)
    transform_plane(const __grid_constant__ Planes planes) {
    const int z = int(blockIdx.x);
    const Lines x = {planes.along_x, planes.x_cache, z * planes.along_y.length, 1};
    const Lines y = {planes.along_y, planes.y_cache, z, int(gridDim.x)};
    const Walk walk = x.across();
    Complex *turned = in_shared<Complex>(y.cache.elements) + walk.own * y.cache.pitch;
    x.start_tables();
    y.start_tables();
    await_input(x.pass);
    if (x.pass.kind == PASS_FORWARD) {
        x.load_elements();
        run_stages<false>(x.pass, walk);
        walk.each(x.pass.modes, [&](int kx) { turned[kx] = mode_of(&x.pass, walk.line, kx); });
        run_stages<false>(y.pass, y.across());
        y.store_modes();
    } else {
        y.load_modes();
        y.go_backward();
        walk.each(x.pass.modes, [&](int kx) { *walk.place(walk.line.order[kx]) = turned[kx]; });
        x.go_backward();
        x.store_elements();
    }
}

/* Sixteen lines fill a row of banks, and lines of reals are half as long. */
void transform(Device *device, const Pass *pass) {
    Gpu *gpu = static_cast<Gpu *>(device);
    const int roomy = int(std::min<size_t>(96 << 10, gpu->shared_limit));
    int lines = pass->of_reals && pass->length <= 100 ? 32 : 16;
    while (lines > 1 && LineCache(*pass, lines, BLOCK).end > roomy)
        lines /= 2;
    const LineCache cache(*pass, lines, BLOCK);
    if (size_t(cache.end) > gpu->shared_limit)
        fail(gpu->comm, STATUS_FAILED,
             "this GPU has too little shared memory for a mesh of %d points along an edge; use "
             "--precision mixed, or a newer GPU",
             root_count(*pass));
    launch_early(gpu, gpu->stream, (pass->lines + lines - 1) / lines, BLOCK, cache.end,
                 transform_lines, *pass, cache);
}

/* This saves only launches, and a plane of over 60 by 60 points is slow for one block. */
bool transform_planes(Device *device, const Pass *along_x, const Pass *along_y) {
    constexpr int LARGEST_CACHE = 32 << 10;
    Gpu *gpu = static_cast<Gpu *>(device);
    if (along_y->length > PLANE_THREADS || along_x->modes > PLANE_THREADS)
        return false;
    const LineCache x_cache(*along_x, along_y->length, PLANE_THREADS);
    const LineCache y_cache(*along_y, along_x->modes, PLANE_THREADS, x_cache.end);
    if (y_cache.end > LARGEST_CACHE)
        return false;
    launch_early(gpu, gpu->stream, along_x->lines / along_y->length, PLANE_THREADS, y_cache.end,
                 transform_plane, Planes{*along_x, *along_y, x_cache, y_cache});
    return true;
}

} // namespace
