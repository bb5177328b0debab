/* Apart, since CUB is slow to compile. */
#include "device.cuh"

#include <cub/device/device_scan.cuh>

void exclusive_scan(Gpu *gpu, char *&space, int *values, int count) {
    size_t bytes = 0;
    CUDA_CHECK(gpu, cub::DeviceScan::ExclusiveSum(nullptr, bytes, values, values, count));
    CUDA_CHECK(gpu, cub::DeviceScan::ExclusiveSum(DEVICE_RESERVE(gpu, space, bytes), bytes, values,
                                                  values, count, gpu->stream));
}
