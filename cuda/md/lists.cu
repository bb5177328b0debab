/* Neighbour lists. A kernel that lacks room says how much it needs and is run again, so a list is
 * never cut short. */
#include "md/search.cuh"

namespace {

Search prepare_search(Md *md, bool cached) {
    Gpu *gpu = gpu_of(md);
    GpuMd *own = own_state(md);
    NeighbourLists &lists = md->atoms.lists;
    const ListSizes &room = own->list_room;
    size_t rows = (md->atoms.counts.owned + WARP - 1) / WARP * WARP;
    lists.atom_stride = cached ? 1 : room.length;
    lists.entry_stride = cached ? rows : 1;
    lists.entries = device_reserve(
        gpu, lists.entries, rows * room.length * (cached ? sizeof(uint16_t) : sizeof(int)), 0);
    if (cached)
        DEVICE_RESERVE(gpu, own->caches, room.all_caches);
    return {md->atoms,   own->columns,     own->bin_starts, own->points,    own->bin_slots,
            own->drafts, own->draft_count, own->tiles,      own->tile_room, own->caches,
            room,        own->list_tally};
}

void try_lists(Md *md) {
    Gpu *gpu = gpu_of(md);
    GpuMd *own = own_state(md);
    own->cached = own->may_cache &&
                  launch_cached_search(gpu, prepare_search(md, true), own->cached_atom_bytes);
    if (!own->cached)
        launch_search_by_warp(gpu, prepare_search(md, false));
    gpu->start_download(gpu, &own->built, own->list_tally, sizeof(ListTally));
}

template <class T> T room_for(T needed, T granule) {
    return (needed + needed / 32 + granule - 1) / granule * granule;
}

/* True if there was too little. */
template <class T> bool grow(T &room, T needed, T granule) {
    if (needed <= room)
        return false;
    room = room_for(needed, granule);
    return true;
}

/* Shared memory that is no longer needed costs speed. */
void shrink(int &room, int needed, int granule) {
    room = std::min(room, room_for(needed + needed / 5, granule));
}

} // namespace

void gpu_build_lists(Md *md) {
    Traced traced("lists");
    GpuMd *own = own_state(md);
    own->list_room.length = std::max(own->list_room.length, GROUP_ENTRIES);
    own->built = {};
    own->building = md->atoms.counts.owned > 0;
    if (!own->building)
        return;
    bin_atoms(md);
    try_lists(md);
}

void gpu_await_lists(Md *md) {
    Gpu *gpu = gpu_of(md);
    GpuMd *own = own_state(md);
    ListSizes &room = own->list_room;
    const ListSizes &needed = own->built.needed;
    if (!std::exchange(own->building, false))
        return;
    for (;;) {
        gpu->finish_download(gpu);
        bool again = grow(room.all_caches, needed.all_caches, 1ULL);
        again |= grow(room.cache, needed.cache, 32);
        again |= grow(room.masks, needed.masks, 1);
        again |= grow(room.length, needed.length, GROUP_ENTRIES);
        if (!again)
            break;
        gpu->zero(gpu, own->list_tally, sizeof(ListTally));
        try_lists(md);
    }
    shrink(room.cache, needed.cache, 32);
    shrink(room.masks, needed.masks, 1);
}
