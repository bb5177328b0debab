/* One GPU: its streams, its memory, and the checks on every call. */
#pragma once

/* These must come before the C headers that include them. */
#include <cuda_runtime.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

#include <algorithm>
#include <new>
#include <type_traits>
#include <utility>

#include <nvtx3/nvToolsExt.h>

extern "C" {
#include "base/memory.h"
#include "comm/failure.h"
#include "gpu.h"
}

constexpr int WARP = 32;
constexpr unsigned ALL_LANES = 0xffffffff;
constexpr int BLOCK = 256;

struct Gpu {
    const Job *job;
    /* Everything runs on `stream`, except work that overlaps with an exchange. That goes on
     * `background`, whose lower priority lets the exchange in. */
    cudaStream_t stream, background;
    size_t shared_limit; /* for one block */
    bool starts_kernels_early;
    size_t bytes, peak_bytes;
    void *pinned; /* for gpu_download() */
    size_t pinned_bytes;
    char *uploads; /* pinned; what gpu_upload() has queued since the last wait */
    size_t upload_bytes;
    /* Set by a transport whose errors show only when asked for. */
    void (*check_transport)(void *transport);
    void *transport;
};

void cuda_check(const Gpu *gpu, cudaError_t error, const char *call);
#define CUDA_CHECK(gpu, call) cuda_check(gpu, call, #call)

void *gpu_allocate(Gpu *gpu, size_t bytes);
void gpu_free(Gpu *gpu, void *memory, size_t bytes);

/* Grows pinned host memory, dropping its content. */
void gpu_reserve_pinned(Gpu *gpu, void **memory, size_t *room, size_t bytes);

/* True if the stream is idle. Ends the job if the GPU or the transport has failed. */
bool gpu_poll(Gpu *gpu);
void gpu_wait(Gpu *gpu);

/* After the work queued so far. The source is free again on return. */
void gpu_upload(Gpu *gpu, void *device, const void *host, size_t bytes);

/* Waits for the work queued so far. */
void gpu_download(Gpu *gpu, void *host, const void *device, size_t bytes);

/* A host object with the job's way of failing. */
template <class T, class... Arguments> T *create(const Job *job, Arguments... arguments) {
    return new (memory_allocate(job, 1, sizeof(T))) T(arguments...);
}

template <class T> void destroy(T *object) {
    object->~T();
    free(object);
}

/* Grows and never shrinks, so a run stops allocating once it has settled. */
template <class T> class DeviceArray {
  public:
    explicit DeviceArray(Gpu *owner) : gpu(owner) {}
    DeviceArray(const DeviceArray &) = delete;
    DeviceArray &operator=(const DeviceArray &) = delete;
    ~DeviceArray() {
        gpu_free(gpu, items, room * sizeof(T));
    }

    /* Keeps the first `kept` items. */
    T *reserve(size_t count, size_t kept = 0) {
        if (items && count <= room)
            return items;
        DeviceArray old(gpu);
        swap(old);
        if (kept == 0)
            DeviceArray(gpu).swap(old);
        size_t wanted = count + count / 64 + (1 << 18) / sizeof(T);
        items = static_cast<T *>(gpu_allocate(gpu, wanted * sizeof(T)));
        room = wanted;
        if (kept > 0)
            CUDA_CHECK(gpu, cudaMemcpyAsync(items, old.items, kept * sizeof(T),
                                            cudaMemcpyDeviceToDevice, gpu->stream));
        return items;
    }

    T *zeroed(size_t count) {
        CUDA_CHECK(gpu, cudaMemsetAsync(reserve(count), 0, count * sizeof(T), gpu->stream));
        return items;
    }

    T *upload(const T *host, size_t count) {
        gpu_upload(gpu, reserve(count), host, count * sizeof(T));
        return items;
    }

    void swap(DeviceArray &other) {
        std::swap(items, other.items);
        std::swap(room, other.room);
    }

    T *data() const {
        return items;
    }

    size_t capacity() const {
        return room;
    }

  private:
    Gpu *gpu;
    T *items = nullptr;
    size_t room = 0;
};

/* A range on a profiler's timeline. */
struct Traced {
    explicit Traced(const char *name) {
        nvtxRangePushA(name);
    }
    ~Traced() {
        nvtxRangePop();
    }
};

/* Launches one thread for each of `count` items. */
template <class... Parameters, class... Arguments>
void launch_each(Gpu *gpu, cudaStream_t stream, int64_t count, void (*kernel)(Parameters...),
                 Arguments... arguments) {
    if (count == 0)
        return;
    kernel<<<unsigned((count + BLOCK - 1) / BLOCK), BLOCK, 0, stream>>>(arguments...);
    CUDA_CHECK(gpu, cudaGetLastError());
}

template <class... Parameters, class... Arguments>
void launch_each(Gpu *gpu, int64_t count, void (*kernel)(Parameters...), Arguments... arguments) {
    launch_each(gpu, gpu->stream, count, kernel, arguments...);
}

template <class Kernel> void allow_all_shared_memory(Gpu *gpu, Kernel kernel) {
    CUDA_CHECK(gpu, cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                         int(gpu->shared_limit)));
}

static __device__ __forceinline__ int item_index() {
    return int(blockIdx.x * blockDim.x + threadIdx.x);
}

template <class T, class Combine> __device__ T warp_reduce(T value, Combine combine) {
    for (int lanes = WARP / 2; lanes > 0; lanes /= 2)
        value = combine(value, __shfl_xor_sync(ALL_LANES, value, lanes));
    return value;
}

template <class T> __device__ T warp_sum(T value) {
    return warp_reduce(value, [](T a, T b) { return a + b; });
}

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

/* Replaces counts by the sums of those before them. In sort.cu, since CUB is slow to compile. */
void exclusive_scan(Gpu *gpu, DeviceArray<char> &workspace, int *values, int count);
