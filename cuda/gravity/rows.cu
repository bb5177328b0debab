/* The direct sum in double on the GPU: each thread adds up a slice of the sources in their order.
 */
#define NBODY_MIXED 0
#include "gravity/sources.cuh"

namespace {

constexpr int ROW_BLOCK = 64;

/* Each thread has `Count` targets, which share its loads and hide each other's latency. */
template <bool Spline, bool General, int Count>
__global__ __launch_bounds__(ROW_BLOCK, 32 / Count) void sum_rows(const Source *sources, Rows rows,
                                                                  Gravitation *parts) {
    constexpr int BATCH = Count * ROW_BLOCK;
    __shared__ SourceBatch<BATCH, General> batch;
    const double origin[3] = {0, 0, 0};
    const int first_row = Count * item_index();
    const int slice = int(blockIdx.y);
    Target targets[Count];
    for (int k = 0; k < Count; k++) {
        int row = min(first_row + k, rows.count - 1);
        targets[k] = Target(*rows_target(&rows, row), origin, rows.first_source + row);
    }
    const auto [begin, end] = slice_of(rows.sources, rows.slices, slice);
    for (int first = begin; first < end; first += BATCH) {
        __syncthreads();
        for (int at = int(threadIdx.x); at < BATCH; at += ROW_BLOCK)
            batch.put(at, sources, min(first + at, end - 1), origin);
        __syncthreads();
        batch.template act_on<Spline ? SPLINE : PLUMMER>(targets, min(BATCH, end - first));
    }
    for (int k = 0; k < Count; k++) {
        const PartialSum sum = targets[k].sum;
        if (first_row + k < rows.count)
            parts[slice * rows.count + first_row + k] = {{sum.x, sum.y, sum.z},
                                                         rows.measure ? sum.potential : 0};
    }
}

template <bool Spline, bool General, int Count>
void launch_rows(Gpu *gpu, const Workspace *w, const Rows *rows) {
    const dim3 blocks((rows->count - 1) / (Count * ROW_BLOCK) + 1, rows->slices);
    sum_rows<Spline, General, Count>
        <<<blocks, ROW_BLOCK, 0, gpu->stream>>>(w->sources, *rows, w->row_parts);
}

} // namespace

void gpu_sum_rows(Device *device, const Workspace *w, const Rows *rows) {
    Traced traced("direct sum");
    Gpu *gpu = static_cast<Gpu *>(device);
    if (rows->count == 0)
        return;
    with_law_of(w, rows->measure, [&](auto spline, auto general) {
        /* Fewer bodies would leave multiprocessors idle at four for each thread. */
        if (!spline && !general && rows->count >= 200000)
            launch_rows<false, false, 4>(gpu, w, rows);
        else
            launch_rows<decltype(spline)::value, decltype(general)::value, 2>(gpu, w, rows);
    });
    CUDA_CHECK(gpu, cudaGetLastError());
}
