/* A position as short-range forces see it: integers on a fine lattice, modulo a window of at
 * least 16 cutoffs. Differences between neighbours are exact and equally fine in a box of any size,
 * and a periodic image is an integer shift. */
#pragma once

#include "physics/box.h"
#include "physics/forecast.h"
#include "physics/pass.h"
#include "physics/real.h"
#include "physics/tags.h"

typedef struct __attribute__((aligned(16))) Site {
    coordinate tag;
    coordinate at[3]; /* with the wraps undone, so that lists stay valid across a crossing */
} Site;

typedef struct Lattice {
    double scale; /* points per unit of length: a power of two */
    coordinate edges[3][3];
} Lattice;

static inline Lattice lattice_for(const Box *box, double cutoff) {
    int exponent = 0;
    frexp(cutoff, &exponent);
    Lattice lattice;
    lattice.scale = ldexp(1, WINDOW_BITS - 4 - exponent);
    for (int edge = 0; edge < 3; edge++)
        for (int k = 0; k < 3; k++)
            lattice.edges[edge][k] = coordinate_round(box->edges[edge][k] * lattice.scale);
    return lattice;
}

FORMULA Site site_shifted(const Lattice *lattice, Site site, const int edges[3]) {
    for (int edge = 0; edge < 3; edge++)
        for (int k = 0; k < 3; k++)
            site.at[k] += (coordinate)edges[edge] * lattice->edges[edge][k];
    return site;
}

FORMULA Site site_at(const Lattice *lattice, const double position[3], uint32_t tag) {
    Site site = {tag, {0, 0, 0}};
    for (int k = 0; k < 3; k++)
        site.at[k] = coordinate_round(position[k] * lattice->scale);
    if (!tag_has_wraps(tag))
        return site;
    const int edges[3] = {tag_wraps(tag, 0), tag_wraps(tag, 1), tag_wraps(tag, 2)};
    return site_shifted(lattice, site, edges);
}

/* The fewest low bits of a tag that tell this many kinds apart. */
FORMULA int kind_mask(int kinds) {
    return kinds > 8 ? 15 : kinds > 4 ? 7 : kinds > 2 ? 3 : kinds - 1;
}

FORMULA int site_kind(const Site *site, int kinds) {
    return (int)(site->tag & (coordinate)kind_mask(kinds));
}

/* A tag that reads as `value`, apart from the last bits, which hold the kind. */
FORMULA coordinate tag_with_value(real value, int kind, int kinds) {
    return (real_to_bits(value) & ~(coordinate)kind_mask(kinds)) | (coordinate)kind;
}

FORMULA Site site_padding(int which) {
    Site site = {0, {(coordinate)which << (WINDOW_BITS - 1), 0, 0}};
    return site;
}

FORMULA uint32_t site_top_bits(const Site *site, int axis) {
    return (uint32_t)(site->at[axis] >> (WINDOW_BITS - 32));
}

FORMULA uint64_t anchor_at(const Lattice *lattice, AnchorPosition position) {
    const double at[3] = {position.at[0], position.at[1], position.at[2]};
    const Site site = site_at(lattice, at, 0);
    uint64_t anchor = 0;
    for (int k = 0; k < 3; k++)
        anchor |= (uint64_t)(site_top_bits(&site, k) >> (32 - ANCHOR_BITS)) << (ANCHOR_BITS * k);
    return anchor;
}

/* The age of the lists for a particle that went from `before` to `site`. `allowed2` is in 2^-32 of
 * the window. */
FORMULA ListAge site_list_age(const Site *site, const Site *before, uint64_t anchor,
                              float allowed2) {
    float travel2 = 0;
    float foreseen2 = 0;
    for (int k = 0; k < 3; k++) {
        float travel = (float)(int32_t)(site_top_bits(site, k) - anchor_along(anchor, k));
        float hop = (float)(int32_t)(site_top_bits(site, k) - site_top_bits(before, k));
        float foreseen = fmaf(1.15F, hop, travel);
        travel2 = fmaf(travel, travel, travel2);
        foreseen2 = fmaf(foreseen, foreseen, foreseen2);
    }
    return travel2 > allowed2 ? LISTS_STALE : foreseen2 > allowed2 ? LISTS_AGEING : LISTS_FRESH;
}
