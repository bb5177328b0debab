/* One global octree, built anew at every step from the particles alone. */
#include "base/failure.h"
#include "gravity/sort_kernels.h"
#include "gravity/state.h"

/* Up to this many samples, comparing all pairs is quicker than another round of bins. */
enum { FEW_SAMPLES = 2048 };

void tree_start(Gravity *self, const Particles *particles) {
    Bounds bounds = bounds_empty();
    for (int64_t i = 0; i < particles->count; i++)
        bounds_include(&bounds, particles->items[i].position, particles->items[i].position);
    self->counters.bounds = shared_bounds_empty();
    shared_bounds_include(&self->counters.bounds, &bounds);
    /* That is the top tree of a lone rank. */
    UPLOAD(self, roots, &((LocalRoot){.bodies.end = self->w.count}), 1);
    self->w.root_count = self->w.top_cells = self->w.stages = 1;
}

/* The root's side is a power of two, and its corner a multiple of an eighth of that. So it seldom
 * changes between steps, and neither does the curve along which ranks share the bodies. */
static RootCube root_around(const Bounds *box, const GravityLaw *law) {
    int exponent = 0;
    frexp(fmax(1.25 * bounds_longest_side(box), 0x1p-20 / law->length_scale), &exponent);
    RootCube root = {.steps_per_length = ldexp(1, KEY_LEVELS - exponent)};
    for (int k = 0; k < 3; k++)
        root.corner[k] = ldexp(floor(ldexp(box->low[k], 3 - exponent)), exponent - 3);
    return root;
}

/* A periodic box is the root itself. Rounding can leave a body a last bit past its far faces. */
static RootCube find_root(Gravity *self) {
    Engine *engine = &self->engine;
    if (self->w.law.side > 0)
        return (RootCube){.steps_per_length =
                              (ldexp(1, KEY_LEVELS) - 1) * engine->model->box.inverse[0][0]};
    TRANSFER(engine, PHASE_REDUCE,
             comm_reduce_integers(engine->comm, REDUCE_MAX, self->counters.bounds.sides, 6));
    const Bounds box = shared_bounds_value(&self->counters.bounds);
    return root_around(&box, &self->w.law);
}

void tree_make_keys(Gravity *self) {
    timers_enter(self->engine.timers, PHASE_TREE);
    self->w.root = find_root(self);
    self->w.first = 0;
    GROW(self, keys, keys_with_splitters(self->w.count), 0);
    RUN(self, make_key, self->w.count);
}

static void *borrow(Gravity *self, size_t bytes) {
    return GROW(self, next_bodies, bytes / sizeof(Body) + 1, 0);
}

/* Each round's samples are the keys of the next, until they are few. */
void tree_sort_keys(Gravity *self, int count) {
    Device *device = self->engine.device;
    Workspace *w = &self->w;
    enum { MOST_ROUNDS = 4 };
    Sorting rounds[MOST_ROUNDS];
    int round = 0;
    GROW(self, bin_starts, keys_with_splitters(count) - count + 2 * MOST_ROUNDS, 0);
    w->sorting = rounds[0] = (Sorting){0, count, count / KEYS_PER_BIN, w->bin_starts};
    if (w->sorting.splitters == 0) /* or else they empty the bins */
        DEVICE_ZERO(device, w->bin_starts, 2);
    while (w->sorting.splitters > FEW_SAMPLES) {
        const Sorting outer = w->sorting;
        RUN(self, pick_splitter, outer.splitters);
        w->sorting = rounds[++round] =
            (Sorting){outer.first + outer.count, outer.splitters, outer.splitters / KEYS_PER_BIN,
                      outer.bin_starts + outer.splitters + 2};
    }
    w->slices = w->sorting.splitters / SAMPLES_PER_SLICE + 1;
    const int comparisons = w->slices * w->sorting.splitters;
    GROW(self, bins, count > comparisons ? count : comparisons, 0);
    w->binned_keys = borrow(self, (size_t)count * (sizeof(KeyedBody) + sizeof(BinSlot)));
    w->bin_slots = (BinSlot *)(w->binned_keys + count);
    RUN(self, compare_samples, comparisons);
    RUN(self, place_splitter, w->sorting.splitters);
    for (; round >= 0; round--) {
        w->sorting = rounds[round];
        RUN(self, find_bin, w->sorting.count);
        self->kernels->scan_bins(device, w, w->sorting.splitters + 2);
        RUN(self, move_to_bin, w->sorting.count);
        RUN(self, rank_in_bin, w->sorting.count);
    }
}

static void split_cells(Gravity *self) {
    Workspace *w = &self->w;
    GROW(self, cells, w->cell_room, 0);
    GROW(self, links, w->cell_room, 0);
    GROW(self, groups, w->group_room, 0);
    GROW(self, cell_at, w->count, 0);
    GROW(self, counters, 1, 0);
    RUN(self, reset_counters, 1); /* a copy would hold up the kernels around it */
    RUN(self, split_cell, w->count);
    gravity_request_counters(self);
}

void tree_build(Gravity *self) {
    Workspace *w = &self->w;
    split_cells(self);
    GROW(self, next_bodies, w->count, 0);
    RUN(self, order_body_piece, w->count * PIECES_PER_BODY);
    gravity_swap_bodies(self);
    GROW(self, sources, w->count, 0);
    RUN(self, make_source, w->count);
    gravity_await_counters(self);

    w->cell_count = self->counters.cells;
    w->group_count = self->counters.groups;
    if (w->cell_count > w->cell_room || w->group_count > w->group_room) {
        w->cell_room = (int)room_for(w->cell_count + w->cell_count / 16);
        w->group_room = (int)room_for(w->group_count + w->group_count / 16);
        w->first = 0;
        RUN(self, make_key, w->count);
        split_cells(self);
        RUN(self, make_source, w->count);
        gravity_await_counters(self);
    }
    w->extents = borrow(self, (size_t)w->cell_count * sizeof(CellExtent));
    RUN(self, add_up_from_leaf, w->root_count + w->cell_count - w->top_cells);
    self->engine.rebuilds++;
}

Bounds tree_bound_bodies(Gravity *self) {
    gravity_swap_bodies(self); /* the kernel reads the other copy */
    RUN(self, bound_slice, gravity_slice_bodies(self, 16, 8192));
    gravity_swap_bodies(self);
    DOWNLOAD(self, &self->counters, self->w.counters, 1);
    return shared_bounds_value(&self->counters.bounds);
}

void tree_describe_groups(Gravity *self) {
    RUN(self, describe_group, self->w.group_count);
}

void tree_walk(Gravity *self) {
    Device *device = self->engine.device;
    timers_enter(self->engine.timers, PHASE_FORCES);
    self->kernels->walk(device, &self->w);
}
