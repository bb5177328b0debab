/* The locally essential tree. Each rank walks its own cells against the boxes of each peer's top
 * leaves, and sends what they open. A peer's groups lie inside those boxes, so they find every cell
 * that they would in the whole tree. */
#include "base/failure.h"
#include "base/memory.h"
#include "gravity/top_tree.h"

#include <stdlib.h>

static int top_leaves_of(const TopTree *top_tree, int rank) {
    return top_tree->first_leaf[rank + 1] - top_tree->first_leaf[rank];
}

/* Every rank adds up the same top tree from all ranks' top leaves. Returns each top leaf's box. */
static Bounds *complete_top_tree(Gravity *self, const TopTree *top_tree) {
    const Comm *comm = self->engine.comm;
    int first = top_tree->first_leaf[comm->rank];
    int mine = top_leaves_of(top_tree, comm->rank);
    int count = top_tree->cell_count;
    Cell *cells = ALLOCATE(comm, Cell, count + top_tree->leaf_count);
    CellExtent *extents = ALLOCATE(comm, CellExtent, count + top_tree->leaf_count);
    DOWNLOAD(self, cells + count + first, self->w.cells + count, mine);
    DOWNLOAD(self, extents + count + first, self->w.extents + count, mine);
    TRANSFER(&self->engine, PHASE_HALO,
             comm_gather_shares(comm, cells + count, top_tree->first_leaf, sizeof *cells);
             comm_gather_shares(comm, extents + count, top_tree->first_leaf, sizeof *extents));

    Bounds *boxes = ALLOCATE(comm, Bounds, top_tree->leaf_count);
    for (int leaf = 0; leaf < top_tree->leaf_count; leaf++) {
        cells[top_tree->leaves[leaf]] = cells[count + leaf];
        extents[top_tree->leaves[leaf]] = extents[count + leaf];
        boxes[leaf] = extents[count + leaf].bounds;
    }
    for (int index = count - 1; index >= 0; index--) {
        const TopCell *cell = &top_tree->cells[index];
        if (cell->children == 0)
            continue;
        cells[index] = (Cell){.first = cell->first_child, .count = cell->children};
        cell_add_up(&self->w.law, cells, extents, NULL, index);
    }
    self->engine.device->upload(self->engine.device, self->w.cells, cells,
                                sizeof *cells * (size_t)count);
    free(extents);
    free(cells);
    return boxes;
}

/* Each peer's message starts with this rank's top leaves. */
static void find_requests(Gravity *self, const TopTree *top_tree, PeerShare *shares) {
    const Comm *comm = self->engine.comm;
    Workspace *w = &self->w;
    int mine = top_leaves_of(top_tree, comm->rank);
    CellRequest *requests = ALLOCATE(comm, CellRequest, (int64_t)mine * comm->ranks);
    int count = 0;
    for (int rank = 0; rank < comm->ranks; rank++) {
        shares[rank] = (PeerShare){.first_box = top_tree->first_leaf[rank],
                                   .end_box = top_tree->first_leaf[rank + 1],
                                   .cells = mine};
        for (int k = 0; k < mine && rank != comm->rank; k++)
            requests[count++] = (CellRequest){top_tree->cell_count + k, rank, k, -1};
    }
    UPLOAD(self, requests, requests, count);
    UPLOAD(self, shares, shares, comm->ranks);
    free(requests);
    self->counters.requests = count;
    gravity_write_counters(self);
    for (w->first = 0; w->first < count; count = self->counters.requests) {
        int64_t most = count + (int64_t)OCTANTS * (count - w->first);
        if (most > INT32_MAX)
            fail(comm, STATUS_FAILED,
                 "other ranks need over 2^31 of this rank's cells; raise --theta");
        GROW(self, requests, most, count);
        RUN(self, follow_request, count - w->first);
        gravity_read_counters(self);
        w->first = count;
    }
    DOWNLOAD(self, shares, w->shares, comm->ranks);
    /* A peer that opens no top leaf has them already. */
    for (int rank = 0; rank < comm->ranks; rank++)
        if (shares[rank].cells == mine && shares[rank].sources == 0)
            shares[rank].cells = 0;
}

/* Plans one of the two exchanges, whose items arrive after the `present` ones. Gives each rank's
 * start in the messages going out, and in that rank's own array. */
static void plan(const Comm *comm, Pattern *pattern, const int64_t *counts, int present,
                 int64_t *out, int64_t *there) {
    pattern_plan(comm, pattern, counts);
    if (present + pattern->receive_total > MOST_CELLS)
        fail(comm, STATUS_FAILED, "this rank's part of the tree is too large; use more ranks");
    int64_t *here = ALLOCATE(comm, int64_t, comm->ranks);
    for (int p = 0; p < pattern->peer_count; p++) {
        out[pattern->peers[p].rank] = pattern->peers[p].send_offset;
        here[pattern->peers[p].rank] = present + pattern->peers[p].receive_offset;
    }
    comm_swap_counts(comm, here, there);
    free(here);
}

static void plan_shares(Gravity *self, PeerShare *shares, Pattern *cell_pattern,
                        Pattern *source_pattern) {
    const Comm *comm = self->engine.comm;
    int64_t *counts = ALLOCATE(comm, int64_t, 3 * (int64_t)comm->ranks);
    int64_t *out = counts + comm->ranks;
    int64_t *there = out + comm->ranks;
    for (int rank = 0; rank < comm->ranks; rank++)
        counts[rank] = shares[rank].cells;
    plan(comm, cell_pattern, counts, self->counters.cells, out, there);
    for (int rank = 0; rank < comm->ranks; rank++) {
        shares[rank].cells_out = (int)out[rank];
        shares[rank].cells_there = (int)there[rank];
        counts[rank] = shares[rank].sources;
    }
    plan(comm, source_pattern, counts, self->w.count, out, there);
    for (int rank = 0; rank < comm->ranks; rank++) {
        shares[rank].sources_out = (int)out[rank];
        shares[rank].sources_there = (int)there[rank];
    }
    free(counts);
}

/* Replaces the top leaves that came with a message by the copies that link into it. */
static void import_top_leaves(Gravity *self, const TopTree *top_tree, const Pattern *cell_pattern) {
    ImportedNode *imports = ALLOCATE(self->engine.comm, ImportedNode, top_tree->leaf_count);
    int count = 0;
    for (int p = 0; p < cell_pattern->peer_count; p++) {
        const Peer *peer = &cell_pattern->peers[p];
        for (int k = 0; peer->receive_count > 0 && k < top_leaves_of(top_tree, peer->rank); k++)
            imports[count++] =
                (ImportedNode){top_tree->leaves[top_tree->first_leaf[peer->rank] + k],
                               self->counters.cells + (int)peer->receive_offset + k};
    }
    UPLOAD(self, imports, imports, count);
    RUN(self, import_node, count);
    free(imports);
}

void top_tree_fetch_essential_tree(Gravity *self, const TopTree *top_tree) {
    const Comm *comm = self->engine.comm;
    Workspace *w = &self->w;
    Bounds *boxes = complete_top_tree(self, top_tree);
    UPLOAD(self, boxes, boxes, top_tree->leaf_count);
    free(boxes);

    PeerShare *shares = ALLOCATE(comm, PeerShare, comm->ranks);
    Pattern cell_pattern = {0};
    Pattern source_pattern = {0};
    find_requests(self, top_tree, shares);
    TRANSFER(&self->engine, PHASE_HALO, plan_shares(self, shares, &cell_pattern, &source_pattern));
    UPLOAD(self, shares, shares, comm->ranks);
    free(shares);

    int cells = self->counters.cells;
    GROW(self, cells_out, cell_pattern.send_total, 0);
    GROW(self, sources_out, source_pattern.send_total, 0);
    GROW(self, cells, cells + cell_pattern.receive_total, cells);
    GROW(self, sources, w->count + source_pattern.receive_total, w->count);
    RUN(self, pack_request, self->counters.requests);
    engine_exchange(&self->engine, PHASE_HALO,
                    &(Exchange){&cell_pattern, w->cells_out, w->cells + cells, sizeof(Cell)});
    engine_exchange(
        &self->engine, PHASE_HALO,
        &(Exchange){&source_pattern, w->sources_out, w->sources + w->count, sizeof(Source)});
    import_top_leaves(self, top_tree, &cell_pattern);
    pattern_release(&cell_pattern);
    pattern_release(&source_pattern);
}
