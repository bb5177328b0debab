#include "gravity/kernels.cuh"

extern "C" {
#include "gravity/tree_kernels.h"
}

namespace {

#define GRAVITY_LOOP(name) GPU_LOOP(Workspace, name)
EACH_GRAVITY_LOOP(GRAVITY_LOOP)

/* The few groups that need double run beside the others, not after them. */
void walk(Device *device, const Workspace *w, Precision precision) {
    Traced traced("walk");
    Gpu *gpu = static_cast<Gpu *>(device);
    if (w->group_count == 0)
        return;
    CUDA_CHECK(gpu, cudaEventRecord(gpu->foreground_done, gpu->stream));
    gpu_walk_double(gpu, gpu->stream, w, precision);
    if (precision != PRECISION_MIXED)
        return;
    CUDA_CHECK(gpu, cudaStreamWaitEvent(gpu->background, gpu->foreground_done));
    gpu_walk_mixed(gpu, gpu->background, w, precision);
    CUDA_CHECK(gpu, cudaEventRecord(gpu->background_done, gpu->background));
    CUDA_CHECK(gpu, cudaStreamWaitEvent(gpu->stream, gpu->background_done));
}

} // namespace

const GravityKernels *gpu_gravity_kernels() {
    static const GravityKernels kernels = {EACH_GRAVITY_LOOP(LOOP_ENTRY) gpu_sort_keys,
                                           gpu_sum_tiles, gpu_sum_rows, walk, gpu_sum_samples};
    return &kernels;
}
