/* Copies into shared memory for which no thread waits, so that all of a block's travel together. */
#pragma once

#include "device.cuh"

#include <cuda_pipeline.h>

template <class T> __device__ void start_copy(T *shared, const void *global, int index) {
    __pipeline_memcpy_async(shared, static_cast<const T *>(global) + unsigned(index), sizeof(T));
}

/* This thread's own. */
static __device__ __forceinline__ void finish_copies() {
    __pipeline_commit();
    __pipeline_wait_prior(0);
}
