/* The parts of a Site that are the same in both precisions. */
#pragma once

#include "physics/particle.h"
#include "physics/portable.h"

/* A tag's lowest byte is the particle's kind. The next three count, with sign, its crossings of the
 * box along each edge since the last rebuild. */
FORMULA int tag_wraps(uint32_t tag, int edge) {
    return (int)(((tag >> (8 + 8 * edge)) & 0xff) ^ 0x80) - 0x80;
}

FORMULA bool tag_has_wraps(uint32_t tag) {
    return tag > 0xff;
}

FORMULA uint32_t tag_add_wraps(uint32_t tag, const double crossings[3]) {
    uint32_t sum = tag & 0xff;
    for (int edge = 0; edge < 3; edge++)
        sum |= ((uint32_t)(tag_wraps(tag, edge) + (int)crossings[edge]) & 0xff) << (8 + 8 * edge);
    return sum;
}

/* A Site starts with its tag, and every supported processor is little-endian. */
FORMULA uint32_t tag_of_site(const void *sites, size_t site_size, int64_t index) {
    typedef uint32_t __attribute__((may_alias)) Word;
    return *(const Word *)((const char *)sites + (size_t)index * site_size);
}

FORMULA Label label_with_wraps(Label label, uint32_t tag) {
    for (int edge = 0; edge < 3; edge++)
        label.image[edge] = (int32_t)((int64_t)label.image[edge] + tag_wraps(tag, edge));
    return label;
}

/* An anchor is where the lists take a particle to be: the top bits of each coordinate. */
enum { ANCHOR_BITS = 21 };

FORMULA uint32_t anchor_along(uint64_t anchor, int axis) {
    return (uint32_t)(anchor >> (ANCHOR_BITS * axis)) << (32 - ANCHOR_BITS);
}

/* Lists are padded with one of two sites, at x = 0 and half a window from there. This picks one
 * that stays out of the particle's range. */
enum { PADDING_SITES = 2 };

FORMULA int padding_for(uint64_t anchor) {
    return (int)(1 - ((anchor_along(anchor, 0) + 0x40000000U) >> 31));
}
