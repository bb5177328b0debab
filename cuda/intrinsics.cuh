/* What is particular to NVIDIA's GPUs: the kernels' PTX, and the shared operations across a warp.
 * Some tuned kernels also shuffle and vote themselves, and physics/portable.h has the formulas' own
 * few instructions. */
#pragma once

#include <cuda_pipeline_primitives.h>
#include <cuda_runtime.h>

constexpr int WARP = 32;
constexpr unsigned ALL_LANES = 0xffffffff;
constexpr int BLOCK = 256;

/* For __launch_bounds__. ptxas warns of more blocks than a multiprocessor can hold. */
constexpr int resident_blocks(int wanted) {
#if __CUDA_ARCH__ == 750 || __CUDA_ARCH__ == 860 || __CUDA_ARCH__ == 870
    constexpr int most = 16;
#elif __CUDA_ARCH__ == 890 || __CUDA_ARCH__ >= 1100
    constexpr int most = 24;
#else
    constexpr int most = 32;
#endif
    return wanted < most ? wanted : most;
}

/* Lets the next kernel start early, and then waits for the one before. What comes before this call
 * overlaps with that kernel, and may read only what no step writes. */
static __device__ __forceinline__ void await_previous_kernel() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" : : : "memory");
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

static __device__ __forceinline__ void prefetch(const void *address) {
    asm volatile("prefetch.global.L2 [%0];" : : "l"(address));
}

/* From sm_80 on, this takes no register and does not wait. */
template <class T> __device__ void fetch_to_shared(T *to, const T *from) {
    __pipeline_memcpy_async(to, from, sizeof(T));
}

static __device__ __forceinline__ void await_fetches() {
    __pipeline_commit();
    __pipeline_wait_prior(0);
}

/* In these two, the asm keeps the compiler from working the address out again at each use. */
template <class T> __device__ T *in_register(T *global) {
    asm("" : "+l"(global));
    __builtin_assume(__isGlobal(global));
    return global;
}

static __device__ __forceinline__ unsigned shared_address(const void *memory) {
    unsigned address = unsigned(__cvta_generic_to_shared(memory));
    asm volatile("" : "+r"(address));
    return address;
}

/* That of the uint4 whose index is one half of `pair`. A dot product unpacks and scales at once. */
static __device__ __forceinline__ unsigned address_in_shared(unsigned start, unsigned pair,
                                                             int half) {
    return __dp2a_lo(pair, 16U << (8 * half), start);
}

/* Into the same registers, and past the caches. */
static __device__ __forceinline__ void load_once_if(bool wanted, const uint4 *from, uint4 &item) {
    asm volatile(
        "{ .reg .pred p; setp.ne.b32 p, %5, 0; @p ld.global.cs.v4.u32 {%0, %1, %2, %3}, [%4]; }"
        : "+r"(item.x), "+r"(item.y), "+r"(item.z), "+r"(item.w)
        : "l"(from), "r"(int(wanted)));
}

/* The asm keeps the load whole. */
static __device__ __forceinline__ uint4 load_shared(unsigned address) {
    uint4 item;
    asm volatile("ld.shared.v4.u32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(item.x), "=r"(item.y), "=r"(item.z), "=r"(item.w)
                 : "r"(address));
    return item;
}

/* A byte of -1 for each of the four halves in two words that is negative. */
static __device__ __forceinline__ int signs_of_halves(int low, int high) {
    int signs;
    asm("prmt.b32 %0, %1, %2, 0xfdb9;" : "=r"(signs) : "r"(low), "r"(high));
    return signs;
}

template <class T, class Combine> __device__ T warp_reduce(T value, Combine combine) {
    for (int lanes = WARP / 2; lanes > 0; lanes /= 2)
        value = combine(value, __shfl_xor_sync(ALL_LANES, value, lanes));
    return value;
}

template <class T> __device__ T warp_sum(T value) {
    return warp_reduce(value, [](T a, T b) { return a + b; });
}

#if __CUDA_ARCH__ >= 800
template <> inline __device__ unsigned warp_sum(unsigned value) {
    return __reduce_add_sync(ALL_LANES, value);
}
#endif

/* The sum over this lane and those below it. */
static __device__ __forceinline__ int warp_running_sum(int value) {
    for (int lanes = 1; lanes < WARP; lanes *= 2) {
        int lower = __shfl_up_sync(ALL_LANES, value, lanes);
        value += int(threadIdx.x % WARP) >= lanes ? lower : 0;
    }
    return value;
}

static __device__ __forceinline__ int warp_max(int value) {
#if __CUDA_ARCH__ >= 800
    return __reduce_max_sync(ALL_LANES, value);
#else
    return warp_reduce(value, [](int a, int b) { return max(a, b); });
#endif
}

/* All threads of a block bring a key and a value. Thread t gets the t-th value in order of key. */
template <int Keys> __device__ int block_order_stably(int key, int value) {
    constexpr int WARPS = BLOCK / WARP;
    static_assert(Keys == 2 * WARP);
    __shared__ int counts[WARPS][Keys], starts[Keys], ordered[BLOCK];
    const int lane = int(threadIdx.x % WARP);
    const int warp = int(threadIdx.x / WARP);
    counts[warp][lane] = counts[warp][lane + WARP] = 0;
    __syncwarp();
    unsigned alike = __match_any_sync(ALL_LANES, key);
    int turn = __popc(alike & ((1U << lane) - 1));
    if (turn == 0)
        counts[warp][key] = __popc(alike);
    __syncthreads();
    if (warp == 0) {
        int totals[2] = {0, 0};
        for (int half = 0; half < 2; half++)
            for (int other = 0; other < WARPS; other++) {
                int count = counts[other][2 * lane + half];
                counts[other][2 * lane + half] = totals[half];
                totals[half] += count;
            }
        starts[2 * lane + 1] = warp_running_sum(totals[0] + totals[1]) - totals[1];
        starts[2 * lane] = starts[2 * lane + 1] - totals[0];
    }
    __syncthreads();
    ordered[starts[key] + counts[warp][key] + turn] = value;
    __syncthreads();
    return ordered[threadIdx.x];
}
