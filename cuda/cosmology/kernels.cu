#include "device.cuh"

extern "C" {
#include "cosmology/loops.h"
}

namespace {

#define COSMOLOGY_LOOP(name) GPU_LOOP(Comoving, name)
EACH_COSMOLOGY_LOOP(COSMOLOGY_LOOP)

} // namespace

const CosmologyKernels *gpu_cosmology_kernels() {
    static const CosmologyKernels kernels = {EACH_COSMOLOGY_LOOP(LOOP_ENTRY)};
    return &kernels;
}
