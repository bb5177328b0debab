/* The kernels that build the tree, and that pick the part of it which another rank needs. */
#pragma once

#include "gravity/body_kernels.h"

FORMULA void bound_slice(const Workspace *w, int slice) {
    Bounds bounds = bounds_empty();
    for (int body = slice; body < w->count; body += w->slices) {
        const double *position = w->bodies[body].particle.position;
        bounds_include(&bounds, position, position);
    }
    /* Adding 0 makes the two zeros one. */
    for (int k = 0; k < 3; k++) {
        atomic_raise(&w->counters->bounds[k], ordered_bits(double_to_bits(bounds.high[k] + 0.0)));
        atomic_raise(&w->counters->bounds[3 + k],
                     ordered_bits(double_to_bits(0.0 - bounds.low[k])));
    }
}

FORMULA void make_key(const Workspace *w, int body) {
    const Particle *particle = &w->bodies[body].particle;
    KeyedBody keyed = {key_at(&w->root, particle->position), particle->id, body};
    w->keys[body] = keyed;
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

FORMULA void find_key_range(const Workspace *w, int index) {
    w->key_ranges[index].begin = keys_search(w->keys, 0, w->count, w->key_ranges[index].first_key);
}

FORMULA void weigh_key_range(const Workspace *w, int item) {
    KeyRange *range = &w->key_ranges[item / w->slices];
    int64_t work = 0;
    for (int body = range->begin + item % w->slices; body < range->end; body += w->slices)
        work += w->bodies[body].work;
    if (work > 0)
        atomic_add_wide(&range->work, work);
}

FORMULA void cut_into_groups(const Workspace *w, int begin, int end) {
    int64_t bodies = end - begin;
    int count = (int)((bodies + GROUP_BODIES - 1) / GROUP_BODIES);
    Group *groups = &w->groups[atomic_add(&w->counters->groups, count)];
    for (int k = 0; k < count; k++) {
        groups[k].first = begin + (int)(bodies * k / count);
        groups[k].count = begin + (int)(bodies * (k + 1) / count) - groups[k].first;
    }
}

/* The seven searches advance together, so that their loads overlap. */
FORMULA void find_octants(const KeyedBody *keys, int begin, int end, int level,
                          int starts[OCTANTS + 1]) {
    const Key inside = keys[begin].key;
    for (int octant = 0; octant < OCTANTS; octant++)
        starts[octant] = begin;
    starts[OCTANTS] = end;
    int step = 1;
    while (step <= (end - begin) / 2)
        step *= 2;
    for (; step > 0; step /= 2)
        for (int octant = 1; octant < OCTANTS; octant++) {
            int probe = starts[octant] + step < end ? starts[octant] + step : end;
            if (key_below(keys[probe - 1].key, key_of_octant(inside, level, octant)))
                starts[octant] = probe;
        }
}

/* Gives a cell its children, passing over levels at which it would have only one. Bodies with one
 * key stay in one leaf, however many they are. */
FORMULA void split_cell(const Workspace *w, int item) {
    Cell *cell = &w->cells[w->first + item];
    const CellExtent *extent = &w->extents[w->first + item];
    const int begin = extent->begin;
    const int end = extent->end;
    int level = end - begin > LEAF_BODIES
                    ? key_common_level(w->keys[begin].key, w->keys[end - 1].key)
                    : (int)KEY_LEVELS;
    bool in_bucket = end - begin <= BUCKET_BODIES || level == KEY_LEVELS;
    if (in_bucket && !extent->in_bucket)
        cut_into_groups(w, begin, end);
    cell->is_leaf = level == KEY_LEVELS;
    cell->first = begin;
    cell->count = end - begin;
    if (level == KEY_LEVELS)
        return;

    int starts[OCTANTS + 1];
    find_octants(w->keys, begin, end, level, starts);
    int children = 0;
    int large = 0;
    for (int octant = 0; octant < OCTANTS; octant++) {
        children += starts[octant + 1] > starts[octant];
        large += starts[octant + 1] - starts[octant] > LEAF_BODIES;
    }
    int child = atomic_add(&w->counters->cells, children);
    if (large > 0)
        atomic_add(&w->counters->to_split, large);
    cell->first = child;
    cell->count = children;
    for (int octant = 0; octant < OCTANTS; octant++)
        if (starts[octant + 1] > starts[octant]) {
            w->extents[child].begin = starts[octant];
            w->extents[child].end = starts[octant + 1];
            w->extents[child++].in_bucket = in_bucket;
        }
}

FORMULA void add_up_cell(const Workspace *w, int item) {
    cell_add_up(&w->law, w->cells, w->extents, w->sources, w->first + item);
}

FORMULA void bound_group(const Workspace *w, int index) {
    Group *group = &w->groups[index];
    Bounds bounds = bounds_empty();
    for (int body = group->first; body < group->first + group->count; body++)
        bounds_include(&bounds, w->sources[body].at, w->sources[body].at);
    group->bounds = bounds;
    /* Floats then resolve a thousandth of the softening. */
    group->needs_double = w->law.least_softening < LEAST_MIXED_SOFTENING ||
                          bounds_longest_side(&bounds) > 0x1p15 * w->law.least_softening;
}

/* If any box of the peer opens the cell, the peer needs what lies under it too. */
FORMULA void follow_request(const Workspace *w, int item) {
    CellRequest *request = &w->requests[w->first + item];
    const Cell *cell = &w->cells[request->cell];
    PeerShare *share = &w->shares[request->peer];
    int box = share->first_box;
    while (box < share->end_box && !bounds_open_cell(&w->boxes[box], cell))
        box++;
    request->first = -1;
    if (box == share->end_box)
        return;
    request->first = atomic_add(cell->is_leaf ? &share->sources : &share->cells, cell->count);
    if (cell->is_leaf)
        return;
    CellRequest *added = &w->requests[atomic_add(&w->counters->requests, cell->count)];
    for (int k = 0; k < cell->count; k++) {
        CellRequest child = {cell->first + k, request->peer, request->first + k, -1};
        added[k] = child;
    }
}

/* Links are rewritten for the peer's arrays, so that it can receive in place. */
FORMULA void pack_request(const Workspace *w, int index) {
    const CellRequest request = w->requests[index];
    const PeerShare *share = &w->shares[request.peer];
    if (share->cells == 0)
        return;
    Cell cell = w->cells[request.cell];
    for (int k = 0; cell.is_leaf && request.first >= 0 && k < cell.count; k++)
        w->sources_out[share->sources_out + request.first + k] = w->sources[cell.first + k];
    cell.first = request.first + (cell.is_leaf ? share->sources_there : share->cells_there);
    w->cells_out[share->cells_out + request.slot] = cell;
}

FORMULA void import_node(const Workspace *w, int index) {
    w->cells[w->imports[index].to] = w->cells[w->imports[index].from];
}
