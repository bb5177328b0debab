/* A pair style as the host sees it. physics/pair/ has the styles. */
#pragma once

enum { MOST_COEFFICIENTS = 4 };

/* For two species, in the user's units. `values` are in the order of the style's options. */
typedef struct Pair {
    double epsilon, values[MOST_COEFFICIENTS], cutoff;
} Pair;

typedef struct Tail {
    double energy, virial;
} Tail;

typedef struct PairStyle {
    const char *options[MOST_COEFFICIENTS + 1]; /* then NULL */
    double (*diameter)(const Pair *pair);
    /* Half of what lies beyond the cutoff between two uniform fluids of this many atoms. */
    Tail (*tail)(const Pair *pair, double count, double other_count, double volume);
} PairStyle;

/* NULL for an interaction that is no pair style. */
const PairStyle *pair_style_of(int interaction);
