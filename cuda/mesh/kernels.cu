/* The mesh on a GPU. Compiled once for each precision. */
#include "mesh/spreading.cuh"
#include "mesh/transform.cuh"

extern "C" {
#include "mesh/loops.h"
}

namespace {

EACH_MESH_LOOP(GPU_LOOP)

void prepare(Device *device) {
    allow_all_shared_memory(static_cast<Gpu *>(device), transform_lines);
}

} // namespace

const MeshKernels *WITH_PRECISION(gpu_mesh_kernels)() {
    static const MeshKernels kernels = {EACH_MESH_LOOP(MESH_LOOP_ENTRY) transform,
                                        transform_planes,
                                        spread,
                                        gather,
                                        prepare,
                                        false};
    return &kernels;
}
