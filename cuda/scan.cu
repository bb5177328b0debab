/* A scan in one launch, where CUB's takes two: small systems are bound by their launches. */
#include "device.cuh"

namespace {

constexpr int MOST_BLOCKS = 2 * BLOCK;
constexpr int EACH = 8; /* values of a thread in one turn */

/* Returns the sum over the threads before this one, and adds all to `total`. */
__device__ int block_running_sum(int value, int &total) {
    __shared__ int warp_sums[BLOCK / WARP];
    int sum = warp_running_sum(value);
    __syncthreads();
    if (threadIdx.x % WARP == WARP - 1)
        warp_sums[threadIdx.x / WARP] = sum;
    __syncthreads();
    for (unsigned warp = 0; warp < BLOCK / WARP; warp++) {
        sum += warp < threadIdx.x / WARP ? warp_sums[warp] : 0;
        total += warp_sums[warp];
    }
    return sum - value;
}

/* Each block posts the sum of its share beside the scan's serial, and awaits those before it, which
 * were started no later. */
__global__ __launch_bounds__(BLOCK) void scan(int *values, int count, int share,
                                              volatile unsigned long long *sums, unsigned serial) {
    await_previous_kernel();
    values += blockIdx.x * share;
    count = min(share, count - int(blockIdx.x) * share);
    int mine = 0;
#pragma unroll 8
    for (int at = int(threadIdx.x); at < count; at += BLOCK)
        mine += values[at];
    int total = 0;
    block_running_sum(mine, total);
    if (threadIdx.x == 0)
        sums[blockIdx.x] = static_cast<unsigned long long>(serial) << 32 | unsigned(total);
    mine = total = 0;
    for (unsigned block = threadIdx.x; block < blockIdx.x; block += BLOCK) {
        unsigned long long posted = 0;
        while ((posted = sums[block]) >> 32 != serial)
            continue;
        mine += int(posted);
    }
    block_running_sum(mine, total);

    const bool last_lane = threadIdx.x % WARP == WARP - 1;
    for (int first = 0; first < count; first += EACH * BLOCK) {
        const int at = first + int(threadIdx.x / WARP * WARP * EACH + threadIdx.x % WARP);
        int starts[EACH];
        for (int k = 0; k < EACH; k++)
            starts[k] = at + k * WARP < count ? values[at + k * WARP] : 0;
        int in_warp = 0;
        for (int &start : starts) {
            int end = in_warp + warp_running_sum(start);
            start = end - start;
            in_warp = __shfl_sync(ALL_LANES, end, WARP - 1);
        }
        int before = total;
        before += block_running_sum(last_lane ? in_warp : 0, total);
        for (int k = 0; k < EACH; k++)
            if (at + k * WARP < count)
                values[at + k * WARP] = before + starts[k];
    }
}

} // namespace

void exclusive_scan(Gpu *gpu, int *values, int count) {
    if (!gpu->scan_sums) {
        size_t bytes = MOST_BLOCKS * sizeof *gpu->scan_sums;
        gpu->zero(gpu,
                  gpu->scan_sums = static_cast<unsigned long long *>(gpu->allocate(gpu, bytes)),
                  bytes);
    }
    int share = (count / (MOST_BLOCKS * EACH * BLOCK) + 1) * EACH * BLOCK;
    launch_early(gpu, gpu->stream, (int64_t(count) + share - 1) / share, BLOCK, 0, scan, values,
                 count, share, gpu->scan_sums, ++gpu->scans);
}
