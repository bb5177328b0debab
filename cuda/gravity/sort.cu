/* Sorts the bodies' keys with CUB. */
#include "gravity/kernels.cuh"

#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_radix_sort.cuh>

namespace {

struct KeyOrder {
    __device__ bool operator()(const KeyedBody &a, const KeyedBody &b) const {
        return keyed_body_before(&a, &b);
    }
};

/* Longer runs of keys with one high word are left to the merge sort. */
constexpr int LONGEST_TIE = 32;

__global__ void take_high_words(const KeyedBody *keys, int count, KeyedBody *copy, uint64_t *highs,
                                int *indices) {
    int i = item_index();
    if (i >= count)
        return;
    copy[i] = keys[i];
    highs[i] = keys[i].key.high;
    indices[i] = i;
}

__global__ void break_ties(const KeyedBody *unsorted, const uint64_t *highs, const int *indices,
                           int count, KeyedBody *sorted, int *long_tie) {
    int i = item_index();
    if (i >= count)
        return;
    const KeyedBody own = unsorted[indices[i]];
    int first = i;
    int end = i + 1;
    while (first > 0 && i - first <= LONGEST_TIE && highs[first - 1] == own.key.high)
        first--;
    while (end < count && end - i <= LONGEST_TIE && highs[end] == own.key.high)
        end++;
    int place = first;
    if (end - first > LONGEST_TIE) {
        place = i;
        atomicOr(long_tie, 1);
    } else {
        for (int other = first; other < end; other++)
            place += other != i && keyed_body_before(&unsorted[indices[other]], &own);
    }
    sorted[place] = own;
}

} // namespace

/* Key and id have 190 bits, but the high word nearly always decides. */
void gpu_sort_keys(Device *device, Workspace *w) {
    Traced traced("sort keys");
    Gpu *gpu = static_cast<Gpu *>(device);
    KeyedBody *keys = w->keys;
    const int count = w->count;
    if (count == 0)
        return;
    constexpr size_t EACH = sizeof(KeyedBody) + 2 * sizeof(uint64_t) + 2 * sizeof(int);
    auto *unsorted = reinterpret_cast<KeyedBody *>(
        DEVICE_RESERVE(gpu, w->sort_space[0], count * EACH + sizeof(int)));
    auto *words = reinterpret_cast<uint64_t *>(unsorted + count);
    int *numbers = reinterpret_cast<int *>(words + 2 * size_t(count));
    int *has_long_tie = numbers + 2 * size_t(count);
    gpu->zero(gpu, has_long_tie, sizeof(int));
    cub::DoubleBuffer<uint64_t> highs(words, words + count);
    cub::DoubleBuffer<int> indices(numbers, numbers + count);
    launch_each(gpu, count, take_high_words, keys, count, unsorted, words, numbers);
    size_t bytes = 0;
    CUDA_CHECK(gpu, cub::DeviceRadixSort::SortPairs(nullptr, bytes, highs, indices, count));
    CUDA_CHECK(gpu,
               cub::DeviceRadixSort::SortPairs(DEVICE_RESERVE(gpu, w->sort_space[1], bytes), bytes,
                                               highs, indices, count, 0, 64, gpu->stream));
    launch_each(gpu, count, break_ties, unsorted, highs.Current(), indices.Current(), count, keys,
                has_long_tie);
    int long_tie = 0;
    DEVICE_DOWNLOAD(gpu, &long_tie, has_long_tie, 1);
    if (!long_tie)
        return;
    CUDA_CHECK(gpu, cub::DeviceMergeSort::SortKeys(nullptr, bytes, keys, count, KeyOrder()));
    CUDA_CHECK(gpu, cub::DeviceMergeSort::SortKeys(DEVICE_RESERVE(gpu, w->sort_space[1], bytes),
                                                   bytes, keys, count, KeyOrder(), gpu->stream));
}
