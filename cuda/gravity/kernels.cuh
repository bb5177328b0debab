/* The GPU's sums over sources; see gravity/kernels.h. */
#pragma once

#include "device.cuh"

extern "C" {
#include "gravity/kernels.h"
}

/* In mixed precision, each takes only the groups that need its own. */
void WITH_BOUNDARY(gpu_walk_mixed)(Gpu *gpu, cudaStream_t stream, const Workspace *w);
void WITH_BOUNDARY(gpu_walk_double)(Gpu *gpu, cudaStream_t stream, const Workspace *w);

void gpu_sum_tiles(Device *device, const Workspace *w);
void gpu_sum_rows(Device *device, const Workspace *w, const Rows *rows);
