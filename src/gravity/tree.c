/* Barnes-Hut: one global octree, built anew at every step from the particles alone. */
#include "base/memory.h"
#include "gravity/top_tree.h"
#include "gravity/tree_kernels.h"

#include <stdlib.h>

/* The root's side is a power of two, and its corner a multiple of an eighth of that. So it seldom
 * changes between steps, and neither does the curve along which ranks share the bodies. */
static void find_root(Gravity *self) {
    int64_t *bounds = self->counters.bounds;
    for (int k = 0; k < 6; k++)
        bounds[k] = INT64_MIN;
    gravity_write_counters(self);
    RUN(self, bound_slice, gravity_slice_bodies(self));
    gravity_read_counters(self);
    TRANSFER(&self->engine, PHASE_REDUCE,
             comm_reduce_integers(self->engine.comm, REDUCE_MAX, bounds, 6));

    Bounds box;
    for (int k = 0; k < 3; k++) {
        box.high[k] = double_from_bits((uint64_t)ordered_bits((uint64_t)bounds[k]));
        box.low[k] = -double_from_bits((uint64_t)ordered_bits((uint64_t)bounds[3 + k]));
    }
    int exponent = 0;
    frexp(fmax(1.25 * bounds_longest_side(&box), 0x1p-20 / self->w.law.length_scale), &exponent);
    for (int k = 0; k < 3; k++)
        self->w.root.corner[k] = ldexp(floor(ldexp(box.low[k], 3 - exponent)), exponent - 3);
    self->w.root.steps_per_length = ldexp(1, KEY_LEVELS - exponent);
}

static void sort_bodies(Gravity *self) {
    int count = self->w.count;
    GROW(self, keys, count, 0);
    GROW(self, next_bodies, count, 0);
    RUN(self, make_key, count);
    self->engine.device->gravity->sort_keys(self->engine.device, &self->w);
    RUN(self, order_body_piece, count * PIECES_PER_BODY);
    gravity_swap_bodies(self);
}

/* Grows `roots` cells, which stand from `first` on, one level at a time; then adds them up
 * from the deepest. Where a cell lands in memory varies, but not its siblings or their order. */
static void build_under(Gravity *self, int first, const CellExtent *roots, int root_count) {
    Workspace *w = &self->w;
    Counters *counters = &self->counters;
    counters->cells = first + root_count;
    gravity_write_counters(self);
    GROW(self, cells, counters->cells, 0);
    GROW(self, extents, counters->cells, 0);
    self->engine.device->upload(self->engine.device, w->extents + first, roots,
                                sizeof *roots * (size_t)root_count);

    int starts[KEY_LEVELS + 2] = {first};
    int levels = 0;
    for (int parents = root_count; starts[levels] < counters->cells;) {
        const Counters before = *counters;
        w->first = starts[levels++];
        starts[levels] = before.cells;
        GROW(self, cells, before.cells + OCTANTS * parents, before.cells);
        GROW(self, extents, before.cells + OCTANTS * parents, before.cells);
        GROW(self, groups, before.groups + (before.cells - w->first) + w->count / GROUP_BODIES,
             before.groups);
        RUN(self, split_cell, before.cells - w->first);
        gravity_read_counters(self);
        parents = counters->to_split - before.to_split;
    }

    GROW(self, sources, w->count, 0);
    RUN(self, make_source, w->count);
    while (levels-- > 0) {
        w->first = starts[levels];
        RUN(self, add_up_cell, starts[levels + 1] - w->first);
    }
    w->group_count = counters->groups;
    RUN(self, bound_group, w->group_count);
}

static void build_shared(Gravity *self) {
    const Comm *comm = self->engine.comm;
    TopTree top_tree = top_tree_create(self);
    top_tree_migrate(self, &top_tree);

    sort_bodies(self);
    const int *leaves = top_tree.leaves + top_tree.first_leaf[comm->rank];
    int count = top_tree.first_leaf[comm->rank + 1] - top_tree.first_leaf[comm->rank];
    CellExtent *roots = ALLOCATE(comm, CellExtent, count);
    for (int k = 0; k < count; k++) {
        roots[k].begin = k > 0 ? roots[k - 1].end : 0;
        roots[k].end = roots[k].begin + (int)top_tree.cells[leaves[k]].bodies;
    }
    build_under(self, top_tree.cell_count, roots, count);
    free(roots);

    top_tree_fetch_essential_tree(self, &top_tree);
    top_tree_destroy(&top_tree);
}

void tree_sort_bodies(Gravity *self) {
    timers_enter(self->engine.timers, PHASE_TREE);
    find_root(self);
    sort_bodies(self);
}

void tree_build(Gravity *self) {
    if (self->engine.comm->ranks > 1)
        build_shared(self);
    else
        build_under(self, 0, &(CellExtent){.end = self->w.count}, 1);
    self->engine.rebuilds++;
}

void tree_walk(Gravity *self) {
    Device *device = self->engine.device;
    timers_enter(self->engine.timers, PHASE_FORCES);
    GROW(self, gravitation, self->w.count, 0);
    device->gravity->walk(device, &self->w, self->engine.model->precision);
}
