/* The kernels that build the tree from sorted keys. No level waits for another: each cell is found
 * at the border between its first two children (as in Karras 2012), and added up by the thread that
 * completes its last child. Where a cell lands in memory varies, but not its siblings' order. */
#pragma once

#include "gravity/body_kernels.h"

FORMULA void reset_counters(const Workspace *w, int item) {
    const Counters counters = {status_quiet(), 0, shared_bounds_empty(), w->top_cells, 0, 0};
    w->counters[item] = counters;
}

FORMULA int level_between(const Workspace *w, int a, int b) {
    return key_common_level(w->keys[a].key, w->keys[b].key);
}

/* How many bodies after `body`, in a direction of 1 or -1, share its cell at `level`. */
FORMULA int count_alike(const Workspace *w, int body, int direction, int most, int level) {
    int step = 32;
    while (step <= most && level_between(w, body, body + direction * step) >= level)
        step *= 4;
    int count = 0;
    while ((step /= 2) > 0)
        if (count + step <= most &&
            level_between(w, body, body + direction * (count + step)) >= level)
            count += step;
    return count;
}

/* The seven searches advance together, so that their loads overlap. */
FORMULA void find_octants(const KeyedBody *keys, Span span, int level, int starts[OCTANTS + 1]) {
    const Key inside = keys[span.begin].key;
    for (int octant = 0; octant < OCTANTS; octant++)
        starts[octant] = span.begin;
    starts[OCTANTS] = span.end;
    int step = 1;
    while (step <= (span.end - span.begin) / 2)
        step *= 2;
    for (; step > 0; step /= 2)
        for (int octant = 1; octant < OCTANTS; octant++) {
            int probe = starts[octant] + step < span.end ? starts[octant] + step : span.end;
            if (key_below(keys[probe - 1].key, key_of_octant(inside, level, octant)))
                starts[octant] = probe;
        }
}

/* Bodies with one key stay in one leaf, however many they are. */
FORMULA bool span_is_leaf(const Workspace *w, Span span) {
    return span.end - span.begin <= LEAF_BODIES ||
           level_between(w, span.begin, span.end - 1) == KEY_LEVELS;
}

/* A cell and its children are made by different threads, which meet at a place in `cell_at`: the
 * cell's last body if it is a first child, or else its first. No two parents have the same. */
FORMULA int place_of_cell(Span span, bool is_first_child) {
    return is_first_child ? span.end - 1 : span.begin;
}

FORMULA void cut_into_groups(const Workspace *w, Span span, int bucket, int root) {
    const int count = span.end - span.begin;
    const int slices = (count + GROUP_BODIES - 1) / GROUP_BODIES;
    const int first = atomic_add(&w->counters->groups, slices);
    for (int k = 0; k < slices && first + k < w->group_room; k++) {
        const Span slice = slice_of(count, slices, k);
        Group *group = &w->groups[first + k];
        group->first = span.begin + slice.begin;
        group->count = slice.end - slice.begin;
        group->bucket = bucket;
        group->root = root;
    }
}

/* `root` is -1 inside a bucket. What finds no room is only counted, and the host tries again. */
FORMULA void make_cell(const Workspace *w, int index, Span span, CellLinks links, int root) {
    const bool is_leaf = span_is_leaf(w, span);
    if (root >= 0 && (is_leaf || span.end - span.begin <= BUCKET_BODIES))
        cut_into_groups(w, span, index, root);
    if (index >= w->cell_room)
        return;
    links.bodies = span;
    links.is_leaf = is_leaf;
    w->links[index] = links;
    if (!is_leaf)
        w->cell_at[place_of_cell(span, links.parent != NO_CELL &&
                                           index == sibling_at(links.siblings, 0))] = index;
}

FORMULA void make_children(const Workspace *w, Span span, int level, int root) {
    const Span *within = &w->roots[root].bodies;
    const int before =
        span.begin > within->begin ? level_between(w, span.begin - 1, span.begin) : -1;
    const int after = span.end < within->end ? level_between(w, span.end - 1, span.end) : -1;
    int starts[OCTANTS + 1];
    find_octants(w->keys, span, level, starts);
    int children = 0;
    for (int octant = 0; octant < OCTANTS; octant++)
        children += starts[octant + 1] > starts[octant];
    int child = atomic_add(&w->counters->cells, children);
    const CellLinks links = {place_of_cell(span, before < after), siblings_of(child, children), 0,
                             false, span};
    for (int octant = 0; octant < OCTANTS; octant++) {
        const Span part = {starts[octant], starts[octant + 1]};
        if (part.end > part.begin)
            make_cell(w, child++, part, links, span.end - span.begin > BUCKET_BODIES ? root : -1);
    }
}

/* Splits the smallest cell that holds this body and the one before, if its second child starts
 * here. Levels at which a cell would have one child never come up. */
FORMULA void split_cell(const Workspace *w, int body) {
    int root = 0;
    FIND_LAST(root, w->root_count, w->roots[probe].bodies.begin <= body);
    const Span all = w->roots[root].bodies;
    if (body == all.begin) {
        const CellLinks none = {NO_CELL, siblings_of(0, 1), 0, false, all};
        make_cell(w, w->roots[root].cell, all, none, root);
        return;
    }
    const int level = level_between(w, body - 1, body);
    const int half = LEAF_BODIES / 2;
    const bool may_be_large =
        (body - half > all.begin && level_between(w, body - half - 1, body) >= level) ||
        (body + half < all.end && level_between(w, body, body + half) >= level);
    if (level == KEY_LEVELS || !may_be_large)
        return;
    Span span = {body - count_alike(w, body, -1, body - all.begin, level), 0};
    if (level_between(w, span.begin, body - 1) == level)
        return;
    span.end = body + 1 + count_alike(w, body, 1, all.end - 1 - body, level);
    if (span.end - span.begin > LEAF_BODIES)
        make_children(w, span, level, root);
}

/* Items are this rank's roots, and then the cells under them. */
FORMULA void add_up_from_leaf(const Workspace *w, int item) {
    int index = item < w->root_count ? w->roots[item].cell : w->top_cells + item - w->root_count;
    CellLinks links = w->links[index];
    if (!links.is_leaf)
        return;
    int parent = links.parent == NO_CELL ? NO_CELL : w->cell_at[links.parent];
    cell_add_up(&w->law, w->cells, w->extents, w->sources, index, links.bodies.begin,
                links.bodies.end - links.bodies.begin);
    while (parent != NO_CELL) {
        const Siblings children = links.siblings;
        w->links[index].parent = parent;
        index = parent;
        if (atomic_arrive(&w->links[index].complete_children) + 1 < siblings_count(children))
            return;
        links = w->links[index];
        parent = links.parent == NO_CELL ? NO_CELL : w->cell_at[links.parent];
        cell_add_up(&w->law, w->cells, w->extents, NULL, index, sibling_at(children, 0),
                    siblings_count(children));
    }
}

/* From the bucket, its siblings, and those of each cell above it. They hold all the mass, and the
 * group's rank has them before it hears what others need. */
FORMULA Pull estimate_pull(const Workspace *w, const Group *group) {
    Pull pull = {{0, 0, 0}, 0, 0, 0};
    for (int index = group->bucket; index != NO_CELL;) {
        const CellLinks links = w->links[index];
        UNROLLED
        for (int octant = 0; octant < OCTANTS; octant++) {
            const int sibling = sibling_at(links.siblings, octant);
            const Cell cell = w->cells[sibling == NO_CELL ? index : sibling];
            pull_add(&pull, &w->law, group, &cell,
                     sibling != NO_CELL && (sibling != index || index == group->bucket));
        }
        index = links.parent;
    }
    return pull;
}

FORMULA void describe_group(const Workspace *w, int index) {
    Group group = w->groups[index];
    Bounds *bounds = &group.region.bounds;
    *bounds = bounds_empty();
    group.least_softening2 = INFINITY;
    group.most_softening2 = 0;
    Source sources[SOURCES_AT_ONCE];
    for (int done = 0; done < group.count; done += SOURCES_AT_ONCE) {
        load_sources(sources, w->sources + group.first + done, group.count - done);
        UNROLLED
        for (int k = 0; k < SOURCES_AT_ONCE; k++) {
            bounds_include(bounds, sources[k].at, sources[k].at);
            group.least_softening2 = smaller(group.least_softening2, sources[k].softening2);
            group.most_softening2 = larger(group.most_softening2, sources[k].softening2);
        }
    }
    group.radius = 0.5 * distance_between(bounds->low, bounds->high);
    /* Floats then resolve a thousandth of the softening. */
    group.in_float = w->precision == PRECISION_MIXED &&
                     w->law.least_softening >= LEAST_MIXED_SOFTENING &&
                     bounds_longest_side(bounds) <= 0x1p15 * w->law.least_softening;
    const Pull pull = estimate_pull(w, &group);
    group.region.tolerance =
        NBODY_PERIODIC
            ? periodic_tolerance(&w->law, &pull, w->gravitation[group.first].acceleration)
            : group_tolerance(&group, &w->law, &pull);
    w->groups[index] = group;
    if (w->ranks == 1)
        return;
    SharedRegion *region = &w->root_regions[group.root];
    shared_bounds_include(&region->bounds, bounds);
    atomic_raise(&region->negated_tolerance, ordered_from(-group.region.tolerance));
}
