#pragma once

#include "device.cuh"
#include <stdlib.h>

/* The mesh is a chain of short kernels, so each starts while the one before it ends. */
template <class... Parameters, class... Arguments>
void launch_early(Gpu *gpu, int blocks, int threads, size_t shared_bytes,
                  void (*kernel)(Parameters...), const Arguments &...arguments) {
    cudaLaunchAttribute early = {cudaLaunchAttributeProgrammaticStreamSerialization, {}, {}};
    early.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config = {
        unsigned(blocks), unsigned(threads),
        shared_bytes,     gpu->stream,
        &early,           gpu->starts_kernels_early && KNOB("EARLY", 1)};
    CUDA_CHECK(gpu, cudaLaunchKernelEx(&config, kernel, arguments...));
}
