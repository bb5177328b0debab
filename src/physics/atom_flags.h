/* The parts of a FixedPosition that are the same in both precisions. */
#pragma once

#include "physics/portable.h"

/* The lowest byte of an atom's flags is its type. The next three count, with sign, its crossings of
 * the box along each edge since the last rebuild. */
enum { TYPE_FLAGS = 0xff };

FORMULA int flags_wraps(uint32_t flags, int edge) {
    return (int)(((flags >> (8 + 8 * edge)) & 0xff) ^ 0x80) - 0x80;
}

FORMULA bool flags_have_wraps(uint32_t flags) {
    return flags > TYPE_FLAGS;
}

FORMULA uint32_t flags_add_wraps(uint32_t flags, const double crossings[3]) {
    uint32_t sum = flags & TYPE_FLAGS;
    for (int edge = 0; edge < 3; edge++)
        sum |= ((uint32_t)(flags_wraps(flags, edge) + (int)crossings[edge]) & 0xff)
               << (8 + 8 * edge);
    return sum;
}

FORMULA void image_add_wraps(int32_t image[3], uint32_t flags) {
    for (int edge = 0; edge < 3; edge++)
        image[edge] += flags_wraps(flags, edge);
}

/* A packed reference position has the top bits of each coordinate. */
enum { REFERENCE_BITS = 21 };

FORMULA uint32_t reference_along(uint64_t reference, int axis) {
    return (uint32_t)(reference >> (REFERENCE_BITS * axis)) << (32 - REFERENCE_BITS);
}

/* Lists are padded with one of two atoms, at x = 0 and half the fixed-point range from there. This
 * picks one that stays far from the list's own atom. */
enum { PADDING_ATOMS = 2 };

FORMULA int padding_for(uint64_t reference) {
    return (int)(1 - ((reference_along(reference, 0) + 0x40000000U) >> 31));
}
