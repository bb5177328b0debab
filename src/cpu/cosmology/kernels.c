#include "cosmology/loops.h"
#include "cpu/device.h"

EACH_COSMOLOGY_LOOP(CPU_LOOP)

const CosmologyKernels cpu_cosmology_kernels = {EACH_COSMOLOGY_LOOP(LOOP_ENTRY)};
