/* Places on a Hilbert curve through the root cube, 42 levels deep: enough to resolve a cluster
 * beside an escaper a billion radii out. */
#pragma once

#include "physics/portable.h"

enum { LEVELS_PER_WORD = 21, KEY_LEVELS = 2 * LEVELS_PER_WORD, OCTANTS = 8 };

/* Three bits for each level, from the top of `high` down. */
typedef struct Key {
    uint64_t high, low;
} Key;

typedef struct __attribute__((aligned(16))) KeyedBody {
    Key key;
    int64_t id;
    int index;
    int work; /* as the body has it */
} KeyedBody;

typedef struct RootCube {
    double corner[3];
    double steps_per_length;
} RootCube;

FORMULA bool key_below(Key a, Key b) {
    return a.high != b.high ? a.high < b.high : a.low < b.low;
}

FORMULA bool keyed_body_before(const KeyedBody *a, const KeyedBody *b) {
    bool same = a->key.high == b->key.high && a->key.low == b->key.low;
    return same ? a->id < b->id : key_below(a->key, b->key);
}

FORMULA int key_shift(int level) {
    return 3 * (LEVELS_PER_WORD - 1 - level % LEVELS_PER_WORD);
}

/* The first key of an octant of the cell at `level` that holds `key`. */
FORMULA Key key_of_octant(Key key, int level, int octant) {
    int shift = key_shift(level);
    uint64_t word = level < LEVELS_PER_WORD ? key.high : key.low;
    word = ((word >> shift & ~(uint64_t)7) | (uint64_t)octant) << shift;
    Key first = {level < LEVELS_PER_WORD ? word : key.high, level < LEVELS_PER_WORD ? 0 : word};
    return first;
}

/* The level of the smallest cell that holds both keys: KEY_LEVELS if they are equal. */
FORMULA int key_common_level(Key a, Key b) {
    bool same_high = a.high == b.high;
    uint64_t differing = same_high ? a.low ^ b.low : a.high ^ b.high;
    if (differing == 0)
        return KEY_LEVELS;
    return (same_high ? LEVELS_PER_WORD : 0) + (leading_zeros(differing) - 1) / 3;
}

FORMULA unsigned three_bits_turned(unsigned bits, unsigned by) {
    return (bits * 9 >> by) & 7;
}

/* Hamilton's form of the curve: each level reflects the cube by `entry` and turns its axes. */
FORMULA Key hilbert_key(const uint64_t steps[3]) {
    /* One digit for each octant in the order of the curve, the first lowest. */
    const unsigned entries = 056633000;
    const unsigned turns = 001122110;
    Key key = {0, 0};
    unsigned entry = 0;
    unsigned turn = 1;
    for (int level = 0; level < KEY_LEVELS; level++) {
        unsigned corner = 0;
        for (int k = 0; k < 3; k++)
            corner |= (unsigned)(steps[k] >> (KEY_LEVELS - 1 - level) & 1) << k;
        unsigned gray = three_bits_turned(corner ^ entry, turn);
        unsigned octant = gray ^ gray >> 1 ^ gray >> 2;
        entry ^= three_bits_turned(entries >> 3 * octant & 7, 3 - turn);
        turn = (turn + (turns >> 3 * octant & 7) + 1) % 3;
        if (level < LEVELS_PER_WORD)
            key.high = key.high << 3 | octant;
        else
            key.low = key.low << 3 | octant;
    }
    return key;
}

FORMULA Key key_at(const RootCube *root, const double position[3]) {
    uint64_t steps[3];
    for (int k = 0; k < 3; k++)
        steps[k] = (uint64_t)((position[k] - root->corner[k]) * root->steps_per_length);
    return hilbert_key(steps);
}
