/* The loops over neighbours in which each thread takes an atom, and positions are in a tile's
 * cache. */
#pragma once

#include "md/launch.cuh"

namespace {

/* A cache may leave out the flags if the style does not read them. */
__host__ __device__ constexpr bool reads_flags(Style style) {
    return style.mixture || style.interaction == STYLE_eam;
}

/* Positions in shared memory. fetch() only starts a copy, which await_fetches() ends. get() takes
 * what find() makes of one of the two entries in a word. */
#if NBODY_MIXED
template <bool WithFlags> struct PositionCache {
    static constexpr size_t ATOM_BYTES = sizeof(FixedPosition);
    FixedPosition *positions;
    unsigned start;

    __device__ PositionCache(uint4 *memory, int)
        : positions(reinterpret_cast<FixedPosition *>(memory)), start(shared_address(memory)) {}

    __device__ void fetch(int at, const FixedPosition *atom) const {
        fetch_to_shared(&positions[at], atom);
    }

    __device__ void put(int at, const FixedPosition &atom) const {
        positions[at] = atom;
    }

    __device__ unsigned find(unsigned pair, int half) const {
        return address_in_shared(start, pair, half);
    }

    __device__ FixedPosition get(unsigned address) const {
        const uint4 item = load_shared(address);
        return {item.x, {item.y, item.z, item.w}};
    }
};
#else
template <bool WithFlags> struct PositionCache {
    using Head =
        std::conditional_t<WithFlags, ulonglong2, ulonglong1>; /* up to the first coordinate */
    static constexpr size_t ATOM_BYTES = sizeof(Head) + sizeof(ulonglong2);
    ulonglong2 *tails;
    Head *heads;

    __device__ PositionCache(uint4 *memory, int room)
        : tails(reinterpret_cast<ulonglong2 *>(memory)),
          heads(reinterpret_cast<Head *>(tails + room)) {}

    __device__ void fetch(int at, const FixedPosition *atom) const {
        const auto *tail = reinterpret_cast<const ulonglong2 *>(&atom->at[1]);
        fetch_to_shared(&heads[at], reinterpret_cast<const Head *>(tail) - 1);
        fetch_to_shared(&tails[at], tail);
    }

    __device__ void put(int at, const FixedPosition &atom) const {
        if constexpr (WithFlags)
            heads[at] = {atom.flags, atom.at[0]};
        else
            heads[at] = {atom.at[0]};
        tails[at] = {atom.at[1], atom.at[2]};
    }

    __device__ unsigned find(unsigned pair, int half) const {
        return half ? pair >> 16 : pair & 0xffff;
    }

    __device__ FixedPosition get(unsigned at) const {
        const Head head = heads[at];
        const ulonglong2 tail = tails[at];
        if constexpr (WithFlags)
            return {head.x, {head.y, tail.x, tail.y}};
        else
            return {0, {head.x, tail.x, tail.y}};
    }
};
#endif

/* An atom's list in its tile's cache. */
template <bool WithFlags> struct CachedNeighbours {
    PositionCache<WithFlags> cache;
    const uint4 *groups;
    size_t stride;
    int length;
    uint4 first_group;

    /* All threads of the block take part, and in await_cache() before for_each(). */
    __device__ CachedNeighbours(const Atoms &atoms, const Caches &caches, const Tile &tile, int i,
                                bool active, uint4 *memory)
        : cache(memory, caches.room), groups(static_cast<const uint4 *>(atoms.lists.entries) + i),
          stride(atoms.lists.entry_stride), length(active ? __ldcs(&atoms.lists.lengths[i]) : 0),
          first_group(__ldcs(groups)) {
        if (threadIdx.x < PADDING_ATOMS)
            cache.put(int(threadIdx.x), fixed_padding(int(threadIdx.x)));
        if (tile.has_images)
            fill<true>(atoms, caches.atoms + tile.cache_first, tile.cache_count);
        else
            fill<false>(atoms, caches.atoms + tile.cache_first, tile.cache_count);
    }

    template <bool Images>
    __device__ void fill(const Atoms &atoms, const int *numbers, int count) const {
        /* Each thread has this many loads in flight, which is all of them in a liquid. */
        constexpr int DEPTH = 9;
        const auto *stored = in_register(static_cast<const FixedPosition *>(atoms.neighbours));
        const ImageSources images(atoms);
        int first = PADDING_ATOMS + int(threadIdx.x);
        do {
            const int *own_numbers = in_register(numbers + first);
            const int left = count - first;
            SendEntry entries[DEPTH];
            for (int k = 0; k < DEPTH; k++)
                entries[k] = {k * BLOCK < left ? __ldcs(&own_numbers[k * BLOCK]) : -1, -1};
            for (int k = 0; k < DEPTH && Images; k++)
                entries[k] = images.source_of(entries[k].source);
            await_previous_kernel();
            for (int k = 0; k < DEPTH; k++)
                if (entries[k].source >= 0)
                    cache.fetch(first + k * BLOCK, stored + entries[k].source);
            if (Images)
                await_fetches();
            for (int k = 0; k < DEPTH && Images; k++)
                if (int at = first + k * BLOCK; entries[k].swap >= 0)
                    cache.put(
                        at, shifted_by_swap(&atoms, cache.get(cache.find(at, 0)), entries[k].swap));
            first += DEPTH * BLOCK;
        } while (first < count);
    }

    __device__ void await_cache() const {
        await_fetches();
        __syncthreads();
    }

    /* All lanes of a warp call this. It visits some padding too, and returns how many in all. The
     * next group loads while this one is worked on, and the warp's last is taken pair by pair. */
    template <class Visit> __device__ int for_each(Visit visit) const {
        const uint4 *next = groups;
        uint4 group = first_group;
        int left = length;
        for (int rest = max(length - (warp_max(length) & -GROUP_ENTRIES), 0); left > rest;
             left -= GROUP_ENTRIES) {
            const unsigned pairs[] = {group.x, group.y, group.z, group.w};
            unsigned found[GROUP_ENTRIES];
            for (int k = 0; k < GROUP_ENTRIES; k++)
                found[k] = cache.find(pairs[k / 2], k % 2);
            load_once_if(left > GROUP_ENTRIES, next += stride, group);
#pragma unroll
            for (int k = 0; k < GROUP_ENTRIES; k++)
                visit(cache.get(found[k]));
        }
#pragma unroll 1
        for (; left > 0; left -= 2, group = {group.y, group.z, group.w, 0}) {
            visit(cache.get(cache.find(group.x, 0)));
            visit(cache.get(cache.find(group.x, 1)));
        }
        return length - left;
    }
};

template <bool Measured, class Neighbours>
__device__ ForceSums sum_forces(const Launch &launch, Style style, const FixedPosition &own,
                                const Neighbours &neighbours) {
    const Coefficients *coefficients = &constants_of(&launch.atoms)->coefficients;
    QuickPairs quick = {};
    int pairs = neighbours.for_each([&](const FixedPosition &other) {
        const PairFactors factors = pair_factors(coefficients, style, &own, &other);
        quick_pairs_add(&quick, &factors, Measured);
    });
    if (__builtin_expect(quick_pairs_in_range(&quick, coefficients, pairs), 1))
        return quick_pairs_result(&quick, pairs, Measured);
    return sum_widely(launch);
}

template <int Interaction, bool Mixture, bool Measured>
__global__
__launch_bounds__(BLOCK,
                  blocks_for(Measured)) void forces_cached(const __grid_constant__ Launch launch) {
    extern __shared__ uint4 memory[];
    const Atoms &atoms = launch.atoms;
    const Thread thread(launch);
    const CachedNeighbours<reads_flags({Interaction, Mixture})> neighbours(
        atoms, launch.caches, thread.tile, thread.i, thread.active, memory);
    const FixedPosition own = own_position(launch, thread);
    for (int plane = 0; plane < MOTION_PLANES; plane++)
        prefetch(&atoms.motion.values[plane * atoms.motion.stride + thread.i]);
    prefetch(&atoms.packed_references[thread.i]);
    neighbours.await_cache();
    update<Measured>(launch, thread,
                     sum_forces<Measured>(launch, {Interaction, Mixture}, own, neighbours));
}

template <bool Alloy>
__global__
__launch_bounds__(BLOCK, RESIDENT_BLOCKS) void embed_cached(const __grid_constant__ Launch launch) {
    extern __shared__ uint4 memory[];
    const Thread thread(launch);
    const CachedNeighbours<Alloy> neighbours(launch.atoms, launch.caches, thread.tile, thread.i,
                                             thread.active, memory);
    const FixedPosition own = own_position(launch, thread);
    neighbours.await_cache();
    int64_t density = 0;
    neighbours.for_each([&](const FixedPosition &other) {
        density += density_between(&constants_of(&launch.atoms)->coefficients, Alloy, &own, &other);
    });
    if (thread.active)
        embed_atom(&launch.atoms, thread.i, own, density);
}

} // namespace
