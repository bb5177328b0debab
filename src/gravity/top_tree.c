#include "gravity/top_tree.h"

#include "base/memory.h"

#include <stdlib.h>

/* No top leaf has more than this part of a rank's even share, which bounds the imbalance. */
enum { TOP_LEAVES_PER_SHARE = 16 };

static bool needs_children(const Gravity *self, const TopCell *cell) {
    return cell->children == 0 && cell->level < KEY_LEVELS && cell->bodies > BUCKET_BODIES &&
           cell->bodies > self->total / TOP_LEAVES_PER_SHARE / self->engine.comm->ranks;
}

/* A cell with one child becomes that child, as in split_cell(). */
static void add_children(const Comm *comm, TopTree *top_tree, int parent, const KeyRange *octants,
                         const int64_t *bodies) {
    int first = top_tree->cell_count;
    RESERVE(comm, top_tree->cells, first + OCTANTS);
    TopCell *cell = &top_tree->cells[parent];
    int children = 0;
    for (int k = 0; k < OCTANTS; k++)
        if (bodies[k] > 0)
            top_tree->cells[first + children++] = (TopCell){octants[k].first_key,
                                                            cell->level + 1,
                                                            bodies[k],
                                                            octants[k].begin,
                                                            octants[k].end,
                                                            0,
                                                            0};
    if (children == 1) {
        *cell = top_tree->cells[first];
        return;
    }
    cell->first_child = first;
    cell->children = children;
    top_tree->cell_count += children;
}

/* Takes every cell that is too large one level down. False if there was none. */
static bool refine(Gravity *self, TopTree *top_tree) {
    const Comm *comm = self->engine.comm;
    int *parents = ALLOCATE(comm, int, top_tree->cell_count);
    int count = 0;
    for (int index = 0; index < top_tree->cell_count; index++)
        if (needs_children(self, &top_tree->cells[index]))
            parents[count++] = index;
    int octants = OCTANTS * count;
    KeyRange *key_ranges = ALLOCATE(comm, KeyRange, octants + 1);
    int64_t *bodies = ALLOCATE(comm, int64_t, octants);
    for (int k = 0; k < octants; k++) {
        const TopCell *cell = &top_tree->cells[parents[k / OCTANTS]];
        key_ranges[k].first_key = key_of_octant(cell->first_key, cell->level, k % OCTANTS);
    }
    UPLOAD(self, key_ranges, key_ranges, octants);
    RUN(self, find_key_range, octants);
    DOWNLOAD(self, key_ranges, self->w.key_ranges, octants);
    for (int k = 0; k < octants; k++) {
        bool last = k % OCTANTS == OCTANTS - 1;
        key_ranges[k].end =
            last ? top_tree->cells[parents[k / OCTANTS]].end : key_ranges[k + 1].begin;
        bodies[k] = key_ranges[k].end - key_ranges[k].begin;
    }
    TRANSFER(&self->engine, PHASE_REDUCE, comm_reduce_integers(comm, REDUCE_SUM, bodies, octants));
    for (int k = 0; k < count; k++)
        add_children(comm, top_tree, parents[k], &key_ranges[OCTANTS * k], &bodies[OCTANTS * k]);
    free(bodies);
    free(key_ranges);
    free(parents);
    return count > 0;
}

static void list_top_leaves(TopTree *top_tree) {
    int stack[OCTANTS * (KEY_LEVELS + 1)] = {0};
    for (int size = 1; size > 0;) {
        int index = stack[--size];
        const TopCell *cell = &top_tree->cells[index];
        if (cell->children == 0)
            top_tree->leaves[top_tree->leaf_count++] = index;
        for (int k = cell->children - 1; k >= 0; k--)
            stack[size++] = cell->first_child + k;
    }
}

static int64_t *weigh_top_leaves(Gravity *self, const TopTree *top_tree) {
    const Comm *comm = self->engine.comm;
    KeyRange *key_ranges = ALLOCATE(comm, KeyRange, top_tree->leaf_count);
    int64_t *work = ALLOCATE(comm, int64_t, top_tree->leaf_count);
    for (int leaf = 0; leaf < top_tree->leaf_count; leaf++) {
        const TopCell *cell = &top_tree->cells[top_tree->leaves[leaf]];
        key_ranges[leaf] = (KeyRange){.begin = cell->begin, .end = cell->end};
    }
    UPLOAD(self, key_ranges, key_ranges, top_tree->leaf_count);
    self->w.slices = self->w.count / 8192 < 256 ? self->w.count / 8192 + 1 : 256;
    RUN(self, weigh_key_range, top_tree->leaf_count * self->w.slices);
    DOWNLOAD(self, key_ranges, self->w.key_ranges, top_tree->leaf_count);
    for (int leaf = 0; leaf < top_tree->leaf_count; leaf++)
        work[leaf] = key_ranges[leaf].work;
    TRANSFER(&self->engine, PHASE_REDUCE,
             comm_reduce_integers(comm, REDUCE_SUM, work, top_tree->leaf_count));
    free(key_ranges);
    return work;
}

/* A top leaf goes to the rank in whose even share of the work its middle lies. */
static void share_out_top_leaves(Gravity *self, TopTree *top_tree) {
    int ranks = self->engine.comm->ranks;
    int64_t *work = weigh_top_leaves(self, top_tree);
    double all = 0;
    for (int leaf = 0; leaf < top_tree->leaf_count; leaf++)
        all += (double)work[leaf];
    double before = 0;
    int leaf = 0;
    for (int rank = 1; rank < ranks; rank++) {
        while (leaf < top_tree->leaf_count &&
               before + 0.5 * (double)work[leaf] < all * rank / ranks)
            before += (double)work[leaf++];
        top_tree->first_leaf[rank] = leaf;
    }
    top_tree->first_leaf[ranks] = top_tree->leaf_count;
    free(work);
}

TopTree top_tree_create(Gravity *self) {
    const Comm *comm = self->engine.comm;
    TopTree top_tree = {.cell_count = 1, .first_leaf = ALLOCATE(comm, int, comm->ranks + 1)};
    RESERVE(comm, top_tree.cells, 1);
    top_tree.cells[0] = (TopCell){.bodies = self->total, .end = self->w.count};
    while (refine(self, &top_tree))
        continue;
    top_tree.leaves = ALLOCATE(comm, int, top_tree.cell_count);
    list_top_leaves(&top_tree);
    share_out_top_leaves(self, &top_tree);
    return top_tree;
}

void top_tree_destroy(TopTree *top_tree) {
    memory_release(top_tree->cells);
    free(top_tree->leaves);
    free(top_tree->first_leaf);
}

void top_tree_migrate(Gravity *self, const TopTree *top_tree) {
    const Comm *comm = self->engine.comm;
    Workspace *w = &self->w;
    int64_t *counts = ALLOCATE(comm, int64_t, comm->ranks);
    int64_t below = 0;
    for (int rank = 0; rank < comm->ranks; rank++) {
        for (int leaf = top_tree->first_leaf[rank]; leaf < top_tree->first_leaf[rank + 1]; leaf++)
            counts[rank] += top_tree->cells[top_tree->leaves[leaf]].end -
                            top_tree->cells[top_tree->leaves[leaf]].begin;
        below += rank < comm->rank ? counts[rank] : 0;
    }
    int64_t staying = counts[comm->rank];
    counts[comm->rank] = 0;
    Pattern *pattern = &self->pattern;
    TRANSFER(&self->engine, PHASE_MIGRATE, pattern_plan(comm, pattern, counts));
    free(counts);

    /* Sorted bodies are in order of owner, so they are sent from where they lie. */
    for (int p = 0; p < pattern->peer_count; p++)
        pattern->peers[p].send_offset += pattern->peers[p].rank > comm->rank ? staying : 0;
    gravity_set_count(self, staying + pattern->receive_total);
    GROW(self, next_bodies, w->count, 0);
    self->engine.device->copy(self->engine.device, w->next_bodies, w->bodies + below,
                              sizeof(Body) * (size_t)staying);
    engine_exchange(&self->engine, PHASE_MIGRATE,
                    &(Exchange){pattern, w->bodies, w->next_bodies + staying, sizeof(Body)});
    gravity_swap_bodies(self);
}
