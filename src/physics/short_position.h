/* A ghost in 10 bytes, or 18 in double precision. It stays close to its reference position, which
 * the receiver has, so the top bits of its coordinates need not travel. */
#pragma once

#include "physics/fixed_position.h"
#include "physics/model.h"

enum { SHORT_BITS = RANGE_BITS - 7, SHORT_WORDS = SHORT_BITS / 16 };

typedef struct ShortPosition {
    uint16_t low[3][SHORT_WORDS];
    uint16_t rest[NBODY_MIXED ? 2 : 3]; /* the other bits of each coordinate, and the type */
} ShortPosition;

enum { REST_BITS = SHORT_BITS - 16 * SHORT_WORDS };

/* How far from its reference position a ghost may lie along an axis, in either precision. */
static inline double short_position_reach(const Model *model) {
    return ldexp(1, SHORT_BITS - 1) / fixed_grid_for(&model->box, model->cutoff).scale;
}

FORMULA ShortPosition position_shortened(const FixedPosition *atom) {
    ShortPosition sent;
    uint64_t rest = (uint64_t)fixed_type(atom, MOST_TYPES);
    for (int k = 0; k < 3; k++) {
        for (int word = 0; word < SHORT_WORDS; word++)
            sent.low[k][word] = (uint16_t)(atom->at[k] >> 16 * word);
        rest = rest << REST_BITS | (atom->at[k] >> 16 * SHORT_WORDS) % (1U << REST_BITS);
    }
    for (int word = 0; word < (int)(sizeof sent.rest / sizeof *sent.rest); word++)
        sent.rest[word] = (uint16_t)(rest >> 16 * word);
    return sent;
}

FORMULA FixedPosition position_restored(ShortPosition sent, const FixedPosition *reference) {
    const coordinate span = (coordinate)1 << SHORT_BITS;
    FixedPosition atom;
    uint64_t rest = 0;
    for (int word = 0; word < (int)(sizeof sent.rest / sizeof *sent.rest); word++)
        rest |= (uint64_t)sent.rest[word] << 16 * word;
    for (int k = 2; k >= 0; k--, rest >>= REST_BITS) {
        coordinate low = (coordinate)rest << 16 * SHORT_WORDS;
        for (int word = 0; word < SHORT_WORDS; word++)
            low |= (coordinate)sent.low[k][word] << 16 * word;
        coordinate least = reference->at[k] - span / 2;
        atom.at[k] = least + (low - least) % span;
    }
    atom.flags = (coordinate)rest;
    return atom;
}
