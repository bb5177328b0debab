/* How a thread gets at the positions in its atom's list, in one precision. */
#pragma once

#include "md/state.cuh"

extern "C" {
#include "md/plain.h"
}

namespace {

struct Caches {
    const int *atoms; /* at each place of each cache */
    int room;         /* of the largest; 0 if the lists are not cached */
};

/* A cache may leave out the flags if the style does not read them. */
__host__ __device__ constexpr bool reads_flags(Style style) {
    return style.mixture || style.interaction == STYLE_eam;
}

/* Positions in shared memory. get() takes one of the two entries packed in a word. */
#if NBODY_MIXED
template <bool WithFlags> struct PositionCache {
    static constexpr size_t ATOM_BYTES = sizeof(uint4);
    uint4 *positions;

    __device__ PositionCache(uint4 *memory, int) : positions(memory) {}

    __device__ void put(int at, const FixedPosition &atom) const {
        positions[at] = {atom.flags, atom.at[0], atom.at[1], atom.at[2]};
    }

    __device__ FixedPosition get(unsigned pair, int half) const {
        const uint4 item = load_shared(positions, pair, half);
        return {item.x, {item.y, item.z, item.w}};
    }
};
#else
template <bool WithFlags> struct PositionCache {
    using Tail = std::conditional_t<WithFlags, ulonglong2, ulonglong1>;
    static constexpr size_t ATOM_BYTES = sizeof(ulonglong2) + sizeof(Tail);
    ulonglong2 *heads;
    Tail *tails;

    __device__ PositionCache(uint4 *memory, int room)
        : heads(reinterpret_cast<ulonglong2 *>(memory)),
          tails(reinterpret_cast<Tail *>(heads + room)) {}

    __device__ void put(int at, const FixedPosition &atom) const {
        heads[at] = {atom.at[0], atom.at[1]};
        if constexpr (WithFlags)
            tails[at] = {atom.at[2], atom.flags};
        else
            tails[at] = {atom.at[2]};
    }

    __device__ FixedPosition get(unsigned pair, int half) const {
        unsigned at = half ? pair >> 16 : pair & 0xffff;
        ulonglong2 head = heads[at];
        Tail tail = tails[at];
        FixedPosition atom = {0, {head.x, head.y, tail.x}};
        if constexpr (WithFlags)
            atom.flags = tail.y;
        return atom;
    }
};
#endif

/* An atom's list in its tile's cache. */
template <bool WithFlags> struct CachedNeighbours {
    PositionCache<WithFlags> cache;
    const uint4 *groups;
    size_t stride;
    int length; /* with the padding */
    uint4 first_group;

    /* All threads of the block take part, and must meet at a barrier before for_each(). */
    __device__ CachedNeighbours(const Atoms &atoms, const Caches &caches, const Tile &tile, int i,
                                bool active, uint4 *memory)
        : cache(memory, caches.room), groups(static_cast<const uint4 *>(atoms.lists.entries) + i),
          stride(atoms.lists.entry_stride),
          length(active ? (__ldcs(&atoms.lists.lengths[i]) + GROUP_ENTRIES - 1) & -GROUP_ENTRIES
                        : 0),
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
        /* Each thread has this many loads in flight. */
        constexpr int DEPTH = NBODY_MIXED ? 5 : 4;
        int first = PADDING_ATOMS + int(threadIdx.x);
        int next[DEPTH];
        auto load_numbers = [&] {
            for (int k = 0; k < DEPTH; k++)
                next[k] = first + k * BLOCK < count ? __ldcs(&numbers[first + k * BLOCK]) : 0;
        };
        load_numbers();
        do {
            SendEntry entries[DEPTH];
            FixedPosition positions[DEPTH];
            for (int k = 0; k < DEPTH; k++)
                entries[k] = Images && next[k] >= atoms.stored
                                 ? atoms.send_list[atoms.sent + next[k] - atoms.stored]
                                 : SendEntry{next[k], -1};
            const int at = first;
            first += DEPTH * BLOCK;
            load_numbers();
            await_previous_kernel();
            for (int k = 0; k < DEPTH; k++)
                positions[k] =
                    static_cast<const FixedPosition *>(atoms.neighbours)[entries[k].source];
            for (int k = 0; k < DEPTH; k++)
                if (Images)
                    positions[k] = shifted_by_swap(&atoms, positions[k], entries[k].swap);
            for (int k = 0; k < DEPTH; k++)
                if (at + k * BLOCK < count)
                    cache.put(at + k * BLOCK, positions[k]);
        } while (first < count);
    }

    /* The next group loads while this one is worked on. */
    template <class Visit> __device__ void for_each(Visit visit) const {
        const uint4 *next = groups;
        uint4 group = first_group;
        for (int left = length; left > 0; left -= GROUP_ENTRIES) {
            const unsigned pairs[] = {group.x, group.y, group.z, group.w};
            if (left > GROUP_ENTRIES)
                group = __ldcs(next += stride);
#pragma unroll
            for (int k = 0; k < GROUP_ENTRIES; k++)
                visit(cache.get(pairs[k / 2], k % 2));
        }
    }
};

/* A list of either kind, with its positions straight from memory. Slow, and small in code. */
struct FetchedNeighbours {
    const Atoms &atoms;
    const int *cache; /* null if the lists are not cached */
    int atom;
    int length;

    __device__ FetchedNeighbours(const Atoms &all, const Caches &caches, const Tile &tile, int i,
                                 bool active)
        : atoms(all), cache(caches.room > 0 ? caches.atoms + tile.cache_first : nullptr), atom(i),
          length(active ? all.lists.lengths[i] : 0) {}

    template <class Visit> __device__ void for_each(Visit visit) const {
        const uint16_t *places =
            static_cast<const uint16_t *>(atoms.lists.entries) + size_t(atom) * GROUP_ENTRIES;
#pragma unroll 1
        for (int k = 0; k < length; k++) {
            int within = k % GROUP_ENTRIES;
            visit(cache
                      ? position_of(&atoms,
                                    cache[places[(k - within) * atoms.lists.entry_stride + within]])
                      : neighbour_of(&atoms, atom, k));
        }
    }
};

} // namespace
