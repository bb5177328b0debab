/* The direct sum in double on the GPU: each thread adds up all sources in their order. */
#define NBODY_MIXED 0
#include "gravity/sources.cuh"

namespace {

constexpr int ROW_BLOCK = 64;

template <Pairs Kind, int Count>
__device__ void interact_range(Target (&targets)[Count], const Source *sources, int first,
                               int end) {
    constexpr int BATCH = Count * ROW_BLOCK;
    __shared__ SourceBatch<BATCH, Kind> batch;
    const double origin[3] = {0, 0, 0};
    for (; first < end; first += BATCH) {
        __syncthreads();
        for (int k = 0; k < Count; k++) {
            int at = k * ROW_BLOCK + int(threadIdx.x);
            batch.put(at, sources, min(first + at, end - 1), origin);
        }
        __syncthreads();
        batch.act_on(targets, min(BATCH, end - first));
    }
}

/* Each thread has `Count` targets, which share its loads and hide each other's latency. */
template <Pairs Kind, int Count>
__global__ __launch_bounds__(ROW_BLOCK,
                             32 / Count) void sum_rows(const __grid_constant__ Workspace w) {
    const double origin[3] = {0, 0, 0};
    const int first = Count * item_index();
    Target targets[Count];
    for (int k = 0; k < Count; k++) {
        int number = w.first_source + min(first + k, w.count - 1);
        targets[k] = Target(w.sources[number], origin, number);
        if (Kind == Pairs::plain)
            targets[k].softening2 = targets[0].softening2;
    }
    interact_range<Kind>(targets, w.sources, 0, w.source_count);
    for (int k = 0; k < Count; k++)
        if (first + k < w.count)
            w.gravitation[first + k] = targets[k].gravitation(w.update.measure);
}

template <Pairs Kind>
__global__ __launch_bounds__(ROW_BLOCK) void sum_samples(const __grid_constant__ Workspace w,
                                                         int samples) {
    const double origin[3] = {0, 0, 0};
    int sample = item_index();
    int slice = int(blockIdx.y);
    Target target[1] = {{w.samples[min(sample, samples - 1)].source, origin, -1}};
    interact_range<Kind>(target, w.sources, sample_slice_start(&w, slice),
                         sample_slice_start(&w, slice + 1));
    if (sample < samples)
        w.sample_parts[slice * samples + sample] = target[0].gravitation(false);
}

unsigned blocks_for(int count) {
    return unsigned(count + ROW_BLOCK - 1) / ROW_BLOCK;
}

template <Pairs Kind, int Count> void launch_rows(Gpu *gpu, const Workspace *w) {
    sum_rows<Kind, Count>
        <<<blocks_for((w->count + Count - 1) / Count), ROW_BLOCK, 0, gpu->stream>>>(*w);
}

} // namespace

void gpu_sum_rows(Device *device, const Workspace *w) {
    Traced traced("direct sum");
    Gpu *gpu = static_cast<Gpu *>(device);
    if (w->count == 0)
        return;
    with_pairs_of(w, w->update.measure, [&](auto kind) {
        /* Fewer bodies would leave multiprocessors idle at four for each thread. */
        if (kind == Pairs::plain && w->count >= 200000)
            launch_rows<Pairs::plain, 4>(gpu, w);
        else
            launch_rows<decltype(kind)::value, 2>(gpu, w);
    });
    CUDA_CHECK(gpu, cudaGetLastError());
}

void gpu_sum_samples(Device *device, const Workspace *w, int samples) {
    Traced traced("direct sum");
    Gpu *gpu = static_cast<Gpu *>(device);
    if (samples == 0)
        return;
    with_pairs_of(w, false, [&](auto kind) {
        sum_samples<decltype(kind)::value>
            <<<dim3(blocks_for(samples), w->slices), ROW_BLOCK, 0, gpu->stream>>>(*w, samples);
    });
    CUDA_CHECK(gpu, cudaGetLastError());
}
