/* The kernels that put the bodies in the order of the curve. It is a sample sort: sorted samples
 * part the keys into small bins, and each key counts those before it in its bin. So its time does
 * not depend on how many bits it takes to tell the keys apart. */
#pragma once

#include "gravity/workspace.h"
#include "physics/digest.h"

enum { KEYS_PER_BIN = 32, SAMPLES_PER_SLICE = 16 };

/* All rounds' splitters follow the keys. */
FORMULA int keys_with_splitters(int count) {
    return count + count / (KEYS_PER_BIN - 1);
}

FORMULA void bound_slice(const Workspace *w, int slice) {
    Bounds bounds = bounds_empty();
    for (int body = slice; body < w->count; body += w->slices) {
        const double *position = w->next_bodies[body].particle.position;
        bounds_include(&bounds, position, position);
    }
    shared_bounds_include(&w->counters->bounds, &bounds);
}

FORMULA void make_key(const Workspace *w, int item) {
    const Body *body = &w->bodies[w->first + item];
    KeyedBody keyed = {key_at(&w->root, body->particle.position), body->particle.id,
                       w->first + item, body->work};
    w->keys[w->first + item] = keyed;
}

/* At a random place in each run, since inputs may take turns between far parts of the system. */
FORMULA const KeyedBody *sample_key(const Workspace *w, int run) {
    const int place = (int)(digest_word(0, (uint64_t)run) % KEYS_PER_BIN);
    return &w->keys[w->sorting.first + run * KEYS_PER_BIN + place];
}

FORMULA KeyedBody *splitter_at(const Workspace *w, int place) {
    return &w->keys[w->sorting.first + w->sorting.count + place];
}

/* Also empties the bin before it, and what follows the last splitter. */
FORMULA void set_splitter(const Workspace *w, int place, int run) {
    *splitter_at(w, place) = *sample_key(w, run);
    w->sorting.bin_starts[place] = 0;
    for (int k = 0; place == 0 && k < 2; k++)
        w->sorting.bin_starts[w->sorting.splitters + k] = 0;
}

FORMULA void pick_splitter(const Workspace *w, int run) {
    set_splitter(w, run, run);
}

/* Few samples are sorted by comparing all pairs. An item is one sample against a slice of them. */
FORMULA void compare_samples(const Workspace *w, int item) {
    const int samples = w->sorting.splitters;
    const KeyedBody own = *sample_key(w, item % samples);
    int before = 0;
    UNROLLED
    for (int k = 0; k < SAMPLES_PER_SLICE; k++) {
        const int other = item / samples * SAMPLES_PER_SLICE + k;
        const KeyedBody key = *sample_key(w, other < samples ? other : item % samples);
        before += keyed_body_before(&key, &own);
    }
    w->bins[item] = before;
}

FORMULA void place_splitter(const Workspace *w, int run) {
    int place = 0;
    for (int slice = 0; slice < w->slices; slice++)
        place += w->bins[slice * w->sorting.splitters + run];
    set_splitter(w, place, run);
}

FORMULA void find_bin(const Workspace *w, int item) {
    const KeyedBody own = w->keys[w->sorting.first + item];
    int bin = 0;
    FIND_LAST(bin, w->sorting.splitters + 1, keyed_body_before(splitter_at(w, probe - 1), &own));
    BinSlot place = {bin, atomic_add(&w->sorting.bin_starts[bin], 1)};
    w->bin_slots[item] = place;
}

FORMULA void move_to_bin(const Workspace *w, int item) {
    const BinSlot place = w->bin_slots[item];
    w->binned_keys[w->sorting.bin_starts[place.bin] + place.slot] =
        w->keys[w->sorting.first + item];
    w->bins[w->sorting.bin_starts[place.bin] + place.slot] = place.bin;
}

/* The high word nearly always decides. */
FORMULA void rank_in_bin(const Workspace *w, int item) {
    const KeyedBody own = w->binned_keys[item];
    const int begin = w->sorting.bin_starts[w->bins[item]];
    const int end = w->sorting.bin_starts[w->bins[item] + 1];
    int below = 0;
    int not_above = 0;
    for (int other = begin; other < end; other++) {
        below += w->binned_keys[other].key.high < own.key.high;
        not_above += w->binned_keys[other].key.high <= own.key.high;
    }
    if (not_above > below + 1) {
        below = 0;
        for (int other = begin; other < end; other++)
            below += keyed_body_before(&w->binned_keys[other], &own);
    }
    w->keys[w->sorting.first + begin + below] = own;
}

/* An item is 16 bytes of a body, so that neighbouring threads move neighbouring bytes. */
typedef struct __attribute__((aligned(16), may_alias)) BodyPiece {
    uint64_t words[2];
} BodyPiece;
enum { PIECES_PER_BODY = sizeof(Body) / sizeof(BodyPiece) };

FORMULA void order_body_piece(const Workspace *w, int item) {
    const BodyPiece *from = (const BodyPiece *)&w->bodies[w->keys[item / PIECES_PER_BODY].index];
    ((BodyPiece *)w->next_bodies)[item] = from[item % PIECES_PER_BODY];
}
