/* A position as short-range forces see it: integers on a fine grid, modulo a range of at
 * least 16 cutoffs. Differences between neighbours are exact and equally fine in a box of any size,
 * and a periodic image is an integer shift. */
#pragma once

#include "physics/atom_flags.h"
#include "physics/box.h"
#include "physics/forecast.h"
#include "physics/real.h"
#include "physics/step_status.h"

typedef struct __attribute__((aligned(16))) FixedPosition {
    coordinate flags;
    coordinate at[3]; /* with the wraps undone, so that lists stay valid across a crossing */
} FixedPosition;

typedef struct FixedGrid {
    double scale; /* points per unit of length: a power of two */
    coordinate edges[3][3];
} FixedGrid;

static inline FixedGrid fixed_grid_for(const Box *box, double cutoff) {
    int exponent = 0;
    frexp(cutoff, &exponent);
    FixedGrid fixed_grid;
    fixed_grid.scale = ldexp(1, RANGE_BITS - 4 - exponent);
    for (int edge = 0; edge < 3; edge++)
        for (int k = 0; k < 3; k++)
            fixed_grid.edges[edge][k] = coordinate_round(box->edges[edge][k] * fixed_grid.scale);
    return fixed_grid;
}

FORMULA FixedPosition fixed_shifted(const FixedGrid *fixed_grid, FixedPosition atom,
                                    const int edges[3]) {
    for (int edge = 0; edge < 3; edge++)
        for (int k = 0; k < 3; k++)
            atom.at[k] += (coordinate)edges[edge] * fixed_grid->edges[edge][k];
    return atom;
}

FORMULA FixedPosition fixed_at(const FixedGrid *fixed_grid, const double position[3],
                               uint32_t flags) {
    FixedPosition atom = {flags, {0, 0, 0}};
    for (int k = 0; k < 3; k++)
        atom.at[k] = coordinate_round(position[k] * fixed_grid->scale);
    if (!flags_have_wraps(flags))
        return atom;
    const int edges[3] = {flags_wraps(flags, 0), flags_wraps(flags, 1), flags_wraps(flags, 2)};
    return fixed_shifted(fixed_grid, atom, edges);
}

/* The fewest low bits of the flags that tell this many types apart. */
FORMULA int type_mask(int types) {
    return types > 8 ? 15 : types > 4 ? 7 : types > 2 ? 3 : types - 1;
}

FORMULA int fixed_type(const FixedPosition *atom, int types) {
    return (int)(atom->flags & (coordinate)type_mask(types));
}

/* Flags that read as `value`, apart from the last bits, which hold the type. */
FORMULA coordinate flags_with_value(real value, int type, int types) {
    return (real_to_bits(value) & ~(coordinate)type_mask(types)) | (coordinate)type;
}

FORMULA FixedPosition fixed_padding(int which) {
    FixedPosition atom = {0, {(coordinate)which << (RANGE_BITS - 1), 0, 0}};
    return atom;
}

FORMULA uint32_t fixed_top_bits(const FixedPosition *atom, int axis) {
    return (uint32_t)(atom->at[axis] >> (RANGE_BITS - 32));
}

FORMULA FixedPosition fixed_at_reference(const FixedGrid *fixed_grid, ReferencePosition position) {
    const double at[3] = {position.at[0], position.at[1], position.at[2]};
    return fixed_at(fixed_grid, at, 0);
}

FORMULA uint64_t reference_packed(const FixedGrid *fixed_grid, ReferencePosition position) {
    const FixedPosition atom = fixed_at_reference(fixed_grid, position);
    uint64_t reference = 0;
    for (int k = 0; k < 3; k++)
        reference |= (uint64_t)(fixed_top_bits(&atom, k) >> (32 - REFERENCE_BITS))
                     << (REFERENCE_BITS * k);
    return reference;
}

/* The age of the lists for a particle that went from `before` to `atom`. `allowed2` is in 2^-32 of
 * the range. */
FORMULA ListAge list_age_of(const FixedPosition *atom, const FixedPosition *before,
                            uint64_t reference, float allowed2) {
    float travel2 = 0;
    float foreseen2 = 0;
    for (int k = 0; k < 3; k++) {
        float travel = (float)(int32_t)(fixed_top_bits(atom, k) - reference_along(reference, k));
        float displacement = (float)(int32_t)(fixed_top_bits(atom, k) - fixed_top_bits(before, k));
        float foreseen = fmaf(1.15F, displacement, travel);
        travel2 = fmaf(travel, travel, travel2);
        foreseen2 = fmaf(foreseen, foreseen, foreseen2);
    }
    return travel2 > allowed2 ? LISTS_STALE : foreseen2 > allowed2 ? LISTS_AGEING : LISTS_FRESH;
}
