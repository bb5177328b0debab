#include "base/memory.h"
#include "gravity/sort_kernels.h"
#include "gravity/state.h"

#include <stdlib.h>

/* A top leaf has at most these parts of the bodies, so that the leaves' regions follow the accuracy
 * that groups need: of all of them, and of a rank's even share. Where two ranks meet, it has at
 * most this part of a share of the work, which bounds the imbalance. */
enum { LEAVES_PER_SYSTEM = 96, LEAVES_PER_SHARE = 2, BORDER_LEAVES_PER_SHARE = 128 };

static void tally_ranges(Gravity *self) {
    const Comm *comm = self->engine.comm;
    TopTree *top = &self->top_tree;
    self->w.key_range_count = top->range_count;
    UPLOAD(self, key_ranges, top->ranges, top->range_count);
    GROW(self, bins, self->w.count, 0);
    RUN(self, tally_keys, gravity_slice_bodies(self, 16, 32768));
    DOWNLOAD(self, top->ranges, self->w.key_ranges, top->range_count);
    Tally *before = RESERVE(comm, top->before, top->range_count + 1);
    before[0] = (Tally){0, 0};
    for (int range = 0; range < top->range_count; range++)
        before[range + 1] = (Tally){before[range].bodies + top->ranges[range].bodies,
                                    before[range].work + top->ranges[range].work};
    TRANSFER(&self->engine, PHASE_REDUCE,
             comm_reduce_integers(comm, REDUCE_SUM, &before[1].bodies, 2 * top->range_count));
}

static int64_t bodies_in(const TopTree *top, const TopCell *cell) {
    return top->before[cell->end_range].bodies - top->before[cell->first_range].bodies;
}

/* In ranks' shares of the work. */
static double work_before(const Gravity *self, int range) {
    const TopTree *top = &self->top_tree;
    return (double)top->before[range].work / (double)top->before[top->range_count].work *
           self->engine.comm->ranks;
}

/* The cell's size over the most that a top leaf should have. */
static double excess_of(const Gravity *self, const TopCell *cell) {
    const int ranks = self->engine.comm->ranks;
    const int64_t bodies = bodies_in(&self->top_tree, cell);
    if (bodies <= BUCKET_BODIES || cell->level == KEY_LEVELS)
        return 0;
    const double from = work_before(self, cell->first_range);
    const double to = work_before(self, cell->end_range);
    const bool on_border = floor(from) + 1 < fmin(to, ranks);
    return fmax((double)bodies / (double)self->w.total *
                    fmax(LEAVES_PER_SYSTEM, ranks * LEAVES_PER_SHARE),
                on_border ? (to - from) * BORDER_LEAVES_PER_SHARE : 0);
}

/* A cell with one child becomes that child, as in split_cell(). */
static void add_children(const Comm *comm, TopTree *top, int parent) {
    const int first = top->cell_count;
    RESERVE(comm, top->cells, first + OCTANTS);
    TopCell *cell = &top->cells[parent];
    int children = 0;
    int range = cell->first_range;
    for (int octant = 0; octant < OCTANTS; octant++) {
        top->begins_octant[range] = true;
        TopCell child = {top->ranges[range].first_key, cell->level + 1, range, 0, 0, 0};
        while (range < cell->end_range &&
               key_common_level(child.first_key, top->ranges[range].first_key) >= child.level)
            range++;
        child.end_range = range;
        if (bodies_in(top, &child) > 0)
            top->cells[first + children++] = child;
    }
    if (children == 1) {
        *cell = top->cells[first];
        return;
    }
    cell->first_child = first;
    cell->children = children;
    top->cell_count += children;
}

/* As far down as the ranges allow. Returns the largest excess of a top leaf. */
static double grow_from_ranges(Gravity *self) {
    const Comm *comm = self->engine.comm;
    TopTree *top = &self->top_tree;
    RESERVE(comm, top->cells, 1);
    RESERVE(comm, top->leaves, top->range_count);
    memset(RESERVE(comm, top->begins_octant, top->range_count), 0, (size_t)top->range_count);
    top->begins_octant[0] = true;
    top->cells[0] = (TopCell){.end_range = top->range_count};
    top->cell_count = 1;
    top->leaf_count = 0;
    double worst = 0;
    int stack[OCTANTS * (KEY_LEVELS + 1)] = {0};
    for (int size = 1; size > 0;) {
        const int index = stack[--size];
        const TopCell cell = top->cells[index];
        for (int k = cell.children - 1; k >= 0; k--)
            stack[size++] = cell.first_child + k;
        if (cell.children > 0)
            continue;
        const double excess = excess_of(self, &cell);
        if (excess > 1 && cell.end_range > cell.first_range + 1) {
            add_children(comm, top, index);
            stack[size++] = index;
        } else {
            top->leaves[top->leaf_count++] = index;
            worst = fmax(worst, excess);
        }
    }
    return worst;
}

/* Joins the ranges that the top tree did not need, and parts those of leaves that are too large. */
static void renew_ranges(Gravity *self) {
    const Comm *comm = self->engine.comm;
    TopTree *top = &self->top_tree;
    KeyRange *ranges = NULL;
    RESERVE(comm, ranges, top->range_count + OCTANTS * top->leaf_count);
    int count = 0;
    for (int range = 0, leaf = 0; range < top->range_count; range++) {
        if (top->begins_octant[range])
            ranges[count++] = (KeyRange){.first_key = top->ranges[range].first_key};
        if (leaf == top->leaf_count || top->cells[top->leaves[leaf]].first_range != range)
            continue;
        const TopCell *cell = &top->cells[top->leaves[leaf++]];
        for (int octant = 1; octant < OCTANTS && excess_of(self, cell) > 1; octant++)
            ranges[count++] =
                (KeyRange){.first_key = key_of_octant(cell->first_key, cell->level, octant)};
    }
    memory_release(top->ranges);
    top->ranges = ranges;
    top->range_count = count;
}

/* A top leaf goes to the rank in whose even share of the work its middle lies. */
static void share_out_leaves(Gravity *self) {
    TopTree *top = &self->top_tree;
    const int ranks = self->engine.comm->ranks;
    RESERVE(self->engine.comm, top->first_leaf, ranks + 1);
    int rank = 0;
    for (int leaf = 0; leaf < top->leaf_count; leaf++) {
        const TopCell *cell = &top->cells[top->leaves[leaf]];
        double middle =
            (work_before(self, cell->first_range) + work_before(self, cell->end_range)) / 2;
        while (rank < ranks && rank <= middle)
            top->first_leaf[rank++] = leaf;
    }
    while (rank <= ranks)
        top->first_leaf[rank++] = top->leaf_count;
}

/* The first range of a rank's top leaves, or the end. Empty ranges go with those before them. */
static int first_range_of(const TopTree *top, int rank) {
    const int leaf = top->first_leaf[rank];
    return leaf < top->leaf_count ? top->cells[top->leaves[leaf]].first_range : top->range_count;
}

/* Counts the bodies that go to each rank, and returns how many places in `bodies` stay taken. When
 * many leave, as at the start, the rest are sent to this rank too, so that no room is wasted. */
static int address_ranges(Gravity *self, int64_t *counts) {
    const Workspace *w = &self->w;
    TopTree *top = &self->top_tree;
    for (int rank = 0; rank < w->ranks; rank++)
        for (int k = first_range_of(top, rank); k < first_range_of(top, rank + 1); k++)
            counts[rank] += top->ranges[k].bodies;
    const bool most_stay = counts[w->rank] > w->count - w->count / 8;
    counts[w->rank] = most_stay ? 0 : counts[w->rank];
    for (int k = 0, departure = 0; k < top->range_count; k++) {
        KeyRange *range = &top->ranges[k];
        range->stays =
            most_stay && k >= first_range_of(top, w->rank) && k < first_range_of(top, w->rank + 1);
        range->departure = departure;
        departure += range->stays ? 0 : (int)range->bodies;
    }
    UPLOAD(self, key_ranges, top->ranges, top->range_count);
    return most_stay ? w->count : 0;
}

/* Returns the number of keys. */
static int exchange_bodies(Gravity *self) {
    const Comm *comm = self->engine.comm;
    Workspace *w = &self->w;
    Pattern *pattern = &self->pattern;
    int64_t *counts = ALLOCATE(comm, int64_t, comm->ranks);
    const int taken = address_ranges(self, counts);
    GROW(self, next_bodies, w->count, 0);
    RUN(self, pack_migrant, w->count);
    TRANSFER(&self->engine, PHASE_MIGRATE, pattern_plan(comm, pattern, counts));
    free(counts);

    const int keys = gravity_checked_count(self, taken + pattern->receive_total);
    GROW(self, bodies, keys, taken);
    GROW(self, keys, keys_with_splitters(keys), taken);
    engine_exchange(&self->engine, PHASE_MIGRATE,
                    &(Exchange){pattern, w->next_bodies, w->bodies + taken, sizeof(Body)});
    w->first = taken;
    RUN(self, make_key, keys - taken);
    self->engine.owned = w->count += (int)(pattern->receive_total - pattern->send_total);
    return keys;
}

static void set_local_roots(Gravity *self) {
    const Comm *comm = self->engine.comm;
    TopTree *top = &self->top_tree;
    const int *leaves = top->leaves + top->first_leaf[comm->rank];
    const int count = top->first_leaf[comm->rank + 1] - top->first_leaf[comm->rank];
    LocalRoot *roots = RESERVE(comm, top->roots, count);
    for (int k = 0; k < count; k++) {
        const int begin = k > 0 ? roots[k - 1].bodies.end : 0;
        roots[k] =
            (LocalRoot){leaves[k], {begin, begin + (int)bodies_in(top, &top->cells[leaves[k]])}, 0};
    }
    UPLOAD(self, roots, roots, count);
    self->w.root_count = count;
    self->w.top_cells = top->cell_count;
}

/* A leaf of up to twice its due size waits for the next step to be split. */
int top_tree_migrate(Gravity *self) {
    TopTree *top = &self->top_tree;
    if (top->range_count == 0)
        RESERVE(self->engine.comm, top->ranges, ++top->range_count)[0] = (KeyRange){0};
    for (;; renew_ranges(self)) {
        tally_ranges(self);
        if (grow_from_ranges(self) <= 2)
            break;
    }
    share_out_leaves(self);
    const int keys = exchange_bodies(self);
    set_local_roots(self);
    renew_ranges(self);
    return keys;
}

void top_tree_release(TopTree *top_tree) {
    void *arrays[] = {top_tree->ranges, top_tree->before, top_tree->begins_octant,
                      top_tree->cells,  top_tree->leaves, top_tree->first_leaf,
                      top_tree->roots,  top_tree->out,    top_tree->in};
    for (size_t k = 0; k < sizeof arrays / sizeof *arrays; k++)
        memory_release(arrays[k]);
}
