/* A small system's forces are eight short kernels, which the host takes longer to launch than the
 * GPU to run. Their arguments change only in a rebuild, so they are recorded as a graph. */
#pragma once

#include "device.cuh"

extern "C" {
#include "water/state.h"
}

/* Before this version, a graph cannot hold kernels that start early. */
#define LEAST_FOR_GRAPHS 12030

#if CUDART_VERSION >= LEAST_FOR_GRAPHS

static void forget_forces(Water *water) {
    if (water->recording)
        CUDA_CHECK(static_cast<Gpu *>(water->md->engine.device),
                   cudaGraphExecDestroy(static_cast<cudaGraphExec_t>(water->recording)));
    water->recording = nullptr;
}

static void record_forces(Gpu *gpu, Water *water) {
    cudaGraph_t graph = nullptr;
    CUDA_CHECK(gpu, cudaStreamBeginCapture(gpu->stream, cudaStreamCaptureModeThreadLocal));
    water_compute_forces(water);
    CUDA_CHECK(gpu, cudaStreamEndCapture(gpu->stream, &graph));
    auto recording = static_cast<cudaGraphExec_t>(water->recording);
    cudaGraphExecUpdateResultInfo why;
    cudaError_t error =
        recording ? cudaGraphExecUpdate(recording, graph, &why) : cudaErrorGraphExecUpdateFailure;
    if (error == cudaErrorGraphExecUpdateFailure) { /* as when the last ghost has gone */
        (void)cudaGetLastError();
        forget_forces(water);
        error = cudaGraphInstantiate(&recording, graph, cudaGraphInstantiateFlagUseNodePriority);
        water->recording = recording;
    }
    cuda_check(gpu, error, "recording a CUDA graph");
    CUDA_CHECK(gpu, cudaGraphDestroy(graph));
}

static void replay_forces(Water *water) {
    Gpu *gpu = static_cast<Gpu *>(water->md->engine.device);
    int driver = LEAST_FOR_GRAPHS;
    if (!water->recording)
        CUDA_CHECK(gpu, cudaDriverGetVersion(&driver));
    if (driver < LEAST_FOR_GRAPHS)
        return water_compute_forces(water);
    if (!std::exchange(water->recorded, true))
        record_forces(gpu, water);
    CUDA_CHECK(gpu, cudaGraphLaunch(static_cast<cudaGraphExec_t>(water->recording), gpu->stream));
}

#else

constexpr void (*replay_forces)(Water *) = nullptr, (*forget_forces)(Water *) = nullptr;

#endif
