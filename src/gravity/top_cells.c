/* The moments of the top tree, and the order in which this rank's parts of it walk. */
#include "base/memory.h"
#include "gravity/state.h"

#include <stdlib.h>

/* With fewer for each rank, a stage would not fill a GPU. */
enum { LEAST_STAGED_BODIES = 1 << 18 };

/* Fills in the top leaves of all ranks. */
static void gather_top_leaves(Gravity *self, Cell *cells, CellExtent *extents) {
    const Comm *comm = self->engine.comm;
    TopTree *top = &self->top_tree;
    RootCell *all = ALLOCATE(comm, RootCell, top->leaf_count);
    RootCell *mine = all + top->first_leaf[comm->rank];
    GROW(self, root_cells, self->w.root_count, 0);
    RUN(self, copy_root_cell, self->w.root_count);
    DOWNLOAD(self, mine, self->w.root_cells, self->w.root_count);
    top->height = 0;
    for (int k = 0; k < self->w.root_count; k++)
        top->height = mine[k].extent.height > top->height ? mine[k].extent.height : top->height;
    TRANSFER(&self->engine, PHASE_HALO,
             comm_gather_shares(comm, all, top->first_leaf, sizeof *all));
    for (int leaf = 0; leaf < top->leaf_count; leaf++) {
        cells[top->leaves[leaf]] = all[leaf].cell;
        extents[top->leaves[leaf]] = all[leaf].extent;
    }
    free(all);
}

/* A guess, from points a little beyond the corners. It decides only when groups walk. */
static bool touches_other_ranks(const Gravity *self, const Bounds *box, const Bounds *all) {
    const TopTree *top = &self->top_tree;
    const double side = self->w.law.side;
    const double margin = side > 0 ? 1 : 0.1 * bounds_longest_side(box);
    for (int corner = 0; corner < OCTANTS && bounds_longest_side(box) >= 0; corner++) {
        double point[3];
        for (int k = 0; k < 3; k++) {
            const double at = corner >> k & 1 ? box->high[k] + margin : box->low[k] - margin;
            point[k] = (side > 0 ? fmod(at + side, side)
                                 : larger(smaller(at, all->high[k]), all->low[k])) /
                       self->w.law.length_scale;
        }
        const Key key = key_at(&self->w.root, point);
        int leaf = 0;
        FIND_LAST(leaf, top->leaf_count, !key_below(key, top->cells[top->leaves[probe]].first_key));
        if (leaf < top->first_leaf[self->w.rank] || leaf >= top->first_leaf[self->w.rank + 1])
            return true;
    }
    return false;
}

/* Roots inside this rank's domain need little from others, and walk first. Each later stage's
 * messages travel during the walk before, so stages grow: stage s gets s shares of the rest. */
static void schedule_roots(Gravity *self, const CellExtent *extents) {
    Workspace *w = &self->w;
    LocalRoot *roots = self->top_tree.roots;
    w->stages = w->total / w->ranks >= LEAST_STAGED_BODIES ? MOST_STAGES : 1;
    int64_t on_border = 0;
    for (int k = 0; k < w->root_count && w->stages > 1; k++) {
        roots[k].stage =
            touches_other_ranks(self, &extents[roots[k].cell].bounds, &extents[0].bounds);
        on_border += roots[k].stage ? roots[k].bodies.end - roots[k].bodies.begin : 0;
    }
    SharedRegion *regions = ALLOCATE(self->engine.comm, SharedRegion, w->root_count);
    int64_t before = 0;
    for (int k = 0; k < w->root_count; k++) {
        const int bodies = roots[k].bodies.end - roots[k].bodies.begin;
        if (roots[k].stage > 0) {
            const int64_t middle = (before + bodies / 2) * w->stages * (w->stages - 1);
            while (roots[k].stage * (roots[k].stage + 1) * on_border <= middle)
                roots[k].stage++;
            before += bodies;
        }
        regions[k] = (SharedRegion){shared_bounds_empty(), INT64_MIN, roots[k].stage};
    }
    UPLOAD(self, roots, roots, w->root_count);
    UPLOAD(self, root_regions, regions, w->root_count);
    free(regions);
}

void top_tree_complete(Gravity *self) {
    const Comm *comm = self->engine.comm;
    const TopTree *top = &self->top_tree;
    Cell *cells = ALLOCATE(comm, Cell, top->cell_count);
    CellExtent *extents = ALLOCATE(comm, CellExtent, top->cell_count);
    CellLinks *links = ALLOCATE(comm, CellLinks, top->cell_count);
    gather_top_leaves(self, cells, extents);
    links[0] = (CellLinks){.parent = NO_CELL, .siblings = siblings_of(0, 1)};
    for (int index = top->cell_count - 1; index >= 0; index--) {
        const TopCell *cell = &top->cells[index];
        if (cell->children == 0)
            continue;
        cell_add_up(&self->w.law, cells, extents, NULL, index, cell->first_child, cell->children);
        for (int k = 0; k < cell->children; k++)
            links[cell->first_child + k] = (CellLinks){
                .parent = index, .siblings = siblings_of(cell->first_child, cell->children)};
    }
    UPLOAD(self, cells, cells, top->cell_count);
    UPLOAD(self, links, links, top->cell_count);
    schedule_roots(self, extents);
    free(links);
    free(extents);
    free(cells);
}
