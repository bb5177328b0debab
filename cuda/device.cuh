/* One GPU: its streams, its memory, and the checks on every call. */
#pragma once

/* These must come before the C headers that include them. */
#include <assert.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

#include <algorithm>
#include <type_traits>
#include <utility>

#include <nvtx3/nvToolsExt.h>

#include "intrinsics.cuh"

extern "C" {
#include "base/failure.h"
#include "base/memory.h"
#include "gpu.h"
}

struct Gpu : Device {
    /* Everything runs on `stream`, except work that overlaps with an exchange. That goes on
     * `background`, whose lower priority lets the exchange in. */
    cudaStream_t stream, background;
    cudaEvent_t foreground_done, background_done;
    cudaEvent_t stamps[DEVICE_STAMPS];
    size_t shared_limit, shared_each; /* for one block, and of a multiprocessor */
    bool starts_kernels_early;
    int multiprocessors;
    struct {
        void *pinned, *host;
        size_t room, bytes;
        volatile uint64_t *done; /* pinned: the serial of the last small one that has arrived */
        uint64_t serial;
    } download;
    unsigned long long *scan_sums;
    unsigned scans;
    char *uploads; /* pinned; what upload() has queued since the last wait */
    size_t upload_bytes;
    unsigned idle_turns;
    /* Set by a transport whose errors show only when asked for. */
    void (*check_transport)(void *transport);
    void *transport;
};

const MdKernels *gpu_md_kernels_mixed(), *gpu_md_kernels_double();
const GravityKernels *gpu_gravity_kernels(), *gpu_gravity_kernels_periodic();
const CosmologyKernels *gpu_cosmology_kernels();
const MeshKernels *gpu_mesh_kernels_mixed(), *gpu_mesh_kernels_double();
const WaterKernels *gpu_water_kernels_mixed(), *gpu_water_kernels_double();

void cuda_check(const Gpu *gpu, cudaError_t error, const char *call);
#define CUDA_CHECK(gpu, call) cuda_check(gpu, call, #call)

/* Grows pinned host memory, dropping its content. */
void gpu_reserve_pinned(Gpu *gpu, void **memory, size_t *room, size_t bytes);

/* Ends the job if the GPU or the transport has failed. */
void gpu_wait(Gpu *gpu);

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

template <class... Parameters>
void launch_kernel(Gpu *gpu, cudaStream_t stream, bool early, const void *kernel, int64_t blocks,
                   int threads, size_t shared_bytes, const Parameters &...arguments) {
    cudaLaunchAttribute attribute = {cudaLaunchAttributeProgrammaticStreamSerialization, {}, {}};
    attribute.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config = {unsigned(blocks), unsigned(threads),
                                       shared_bytes,     stream,
                                       &attribute,       early && gpu->starts_kernels_early};
    const void *pointers[] = {&arguments...};
    if (blocks > 0)
        CUDA_CHECK(gpu, cudaLaunchKernelExC(&config, kernel, const_cast<void **>(pointers)));
}

/* For a kernel that calls await_previous_kernel(), and so may start while that one still runs. */
template <class... Parameters, class... Arguments>
void launch_early(Gpu *gpu, cudaStream_t stream, int64_t blocks, int threads, size_t shared_bytes,
                  void (*kernel)(Parameters...), const Arguments &...arguments) {
    launch_kernel<Parameters...>(gpu, stream, true, reinterpret_cast<const void *>(kernel), blocks,
                                 threads, shared_bytes, arguments...);
}

template <class... Parameters, class... Arguments>
void launch_each_early(Gpu *gpu, int64_t count, void (*kernel)(Parameters...),
                       const Arguments &...arguments) {
    launch_early(gpu, gpu->stream, (count + BLOCK - 1) / BLOCK, BLOCK, 0, kernel, arguments...);
}

template <class Kernel> void allow_all_shared_memory(Gpu *gpu, Kernel kernel) {
    CUDA_CHECK(gpu, cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                         int(gpu->shared_limit)));
}

static __device__ __forceinline__ int item_index() {
    return int(blockIdx.x * blockDim.x + threadIdx.x);
}

/* Compiles the function of one item `name` into the Loop each_`name`. */
#define GPU_LOOP(Arguments, name)                                                                  \
    __global__ void each_##name(const __grid_constant__ Arguments arguments, int items) {          \
        await_previous_kernel();                                                                   \
        if (item_index() < items)                                                                  \
            name(&arguments, item_index());                                                        \
    }

/* Replaces counts by the sums of those before them. */
void exclusive_scan(Gpu *gpu, int *values, int count);
