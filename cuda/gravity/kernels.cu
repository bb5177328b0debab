#include "gravity/kernels.cuh"

extern "C" {
#include "gravity/loops.h"
}

namespace {

#define GRAVITY_LOOP(name) GPU_LOOP(Workspace, name)
EACH_GRAVITY_LOOP(GRAVITY_LOOP)

void scan_bins(Device *device, Workspace *w, int count) {
    exclusive_scan(static_cast<Gpu *>(device), w->sorting.bin_starts, count);
}

/* The walk runs in the background, beside the exchange of the next stage. The few groups that need
 * double in mixed precision run beside it too, not after it. */
void walk(Device *device, const Workspace *w) {
    Traced traced("walk");
    Gpu *gpu = static_cast<Gpu *>(device);
    if (w->group_count == 0)
        return;
    const bool mixed = w->precision == PRECISION_MIXED;
    CUDA_CHECK(gpu, cudaEventRecord(gpu->foreground_done, gpu->stream));
    if (mixed)
        WITH_BOUNDARY(gpu_walk_double)(gpu, gpu->stream, w);
    CUDA_CHECK(gpu, cudaStreamWaitEvent(gpu->background, gpu->foreground_done));
    (mixed ? WITH_BOUNDARY(gpu_walk_mixed) : WITH_BOUNDARY(gpu_walk_double))(gpu, gpu->background,
                                                                             w);
    if (w->stage + 1 < w->stages)
        return;
    CUDA_CHECK(gpu, cudaEventRecord(gpu->background_done, gpu->background));
    CUDA_CHECK(gpu, cudaStreamWaitEvent(gpu->stream, gpu->background_done));
}

} // namespace

const GravityKernels *WITH_BOUNDARY(gpu_gravity_kernels)() {
    static const GravityKernels kernels = {EACH_GRAVITY_LOOP(LOOP_ENTRY) scan_bins, gpu_sum_tiles,
                                           gpu_sum_rows, walk};
    return &kernels;
}
