/* Chooses and launches the kernel for a loop over neighbours, in one precision. */
#include "md/forces_by_warp.cuh"
#include "md/forces_cached.cuh"

namespace {

using Kernel = void (*)(Launch);

template <int Interaction, bool Mixture> Kernel force_kernel(bool cached, bool measured) {
    if (cached)
        return measured ? forces_cached<Interaction, Mixture, true>
                        : forces_cached<Interaction, Mixture, false>;
    return measured ? forces_by_warp<Interaction, Mixture, true>
                    : forces_by_warp<Interaction, Mixture, false>;
}

Kernel kernel_for(Style style, Sum sum, bool cached, bool measured) {
#define KERNEL_IF_CHOSEN(name)                                                                     \
    if (sum == SUM_FORCES && style.interaction == STYLE_##name)                                    \
        return style.mixture ? force_kernel<STYLE_##name, true>(cached, measured)                  \
                             : force_kernel<STYLE_##name, false>(cached, measured);
    EACH_STYLE(KERNEL_IF_CHOSEN)
    if (sum == SUM_NOTHING)
        return update_alone;
    return !cached ? embed_by_warp : style.mixture ? embed_cached<true> : embed_cached<false>;
}

void launch_tiles(Md *md, Sum sum, bool interior, bool boundary, cudaStream_t stream, bool early) {
    const GpuMd *own = own_state(md);
    const int *counts = own->built.tiles;
    const int interior_tiles = interior ? counts[PART_INTERIOR] : 0;
    const Launch launch = {md->atoms,
                           own->tiles,
                           {own->caches, own->built.needed.cache},
                           unsigned(counts[PART_INTERIOR] + counts[PART_BOUNDARY]),
                           own->built.needed.length,
                           interior_tiles,
                           own->tile_room - counts[PART_BOUNDARY] - interior_tiles};
    Kernel kernel = kernel_for(constants_of(&md->atoms)->coefficients.style, sum, own->cached,
                               md->atoms.update.measure >= MEASURE_ENERGY);
    size_t shared_bytes = sum == SUM_NOTHING ? 0 : launch.caches.room * own->cached_atom_bytes;
    /* Early blocks go wherever there is room first. So leave no more than an even share needs. */
    int share = (int(launch.blocks) - 1) / gpu_of(md)->multiprocessors + 1;
    if (shared_bytes > 0 && share < RESIDENT_BLOCKS)
        shared_bytes = std::max(shared_bytes, gpu_of(md)->shared_each / (share + 1));
    launch_kernel(gpu_of(md), stream, early, reinterpret_cast<const void *>(kernel),
                  interior_tiles + (boundary ? counts[PART_BOUNDARY] : 0), BLOCK, shared_bytes,
                  launch);
}

} // namespace

void WITH_PRECISION(gpu_prepare_forces)(Md *md) {
    const Style style = constants_of(&md->atoms)->coefficients.style;
    own_state(md)->cached_atom_bytes =
        reads_flags(style) ? PositionCache<true>::ATOM_BYTES : PositionCache<false>::ATOM_BYTES;
    allow_all_shared_memory(gpu_of(md), kernel_for(style, SUM_FORCES, true, false));
    allow_all_shared_memory(gpu_of(md), kernel_for(style, SUM_FORCES, true, true));
    allow_all_shared_memory(gpu_of(md), kernel_for(style, SUM_DENSITIES, true, false));
}

void WITH_PRECISION(gpu_compute)(Md *md, Sum sum, Part part) {
    Traced traced(part == PART_INTERIOR ? "interior" : "boundary");
    Gpu *gpu = gpu_of(md);
    bool &overlaps = own_state(md)->overlaps;
    if (part == PART_BOUNDARY) {
        launch_tiles(md, sum, !overlaps, true, gpu->stream, true);
        if (std::exchange(overlaps, false))
            CUDA_CHECK(gpu, cudaStreamWaitEvent(gpu->stream, gpu->background_done));
    } else if (overlaps) {
        launch_tiles(md, sum, true, false, gpu->background, false);
        CUDA_CHECK(gpu, cudaEventRecord(gpu->background_done, gpu->background));
    }
}
