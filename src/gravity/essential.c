/* The locally essential tree. Each rank tests its own cells against the regions of each peer's top
 * leaves, and sends what they open. A peer's groups lie inside those regions, so they find every
 * cell that they would in the whole tree. */
#include "base/failure.h"
#include "base/memory.h"
#include "gravity/rank_kernels.h"
#include "gravity/state.h"

#include <stdlib.h>

static void gather_regions(Gravity *self) {
    const Comm *comm = self->engine.comm;
    const TopTree *top = &self->top_tree;
    SharedRegion *shared = ALLOCATE(comm, SharedRegion, top->leaf_count);
    DOWNLOAD(self, shared + top->first_leaf[comm->rank], self->w.root_regions, self->w.root_count);
    TRANSFER(&self->engine, PHASE_HALO,
             comm_gather_shares(comm, shared, top->first_leaf, sizeof *shared));
    StagedRegion *regions = ALLOCATE(comm, StagedRegion, top->leaf_count);
    int count = 0;
    for (int rank = 0; rank < comm->ranks; rank++)
        for (int stage = 0; stage < self->w.stages; stage++)
            for (int leaf = top->first_leaf[rank]; leaf < top->first_leaf[rank + 1]; leaf++)
                if (shared[leaf].stage == stage)
                    regions[count++] =
                        (StagedRegion){{shared_bounds_value(&shared[leaf].bounds),
                                        -ordered_value(shared[leaf].negated_tolerance)},
                                       stage};
    UPLOAD(self, regions, regions, count);
    UPLOAD(self, top_leaves, top->leaves, count);
    UPLOAD(self, first_leaf, top->first_leaf, comm->ranks + 1);
    free(regions);
    free(shared);
}

/* Sizes the messages, and returns the number of requests, which may be more than found room. */
static int64_t follow_all_requests(Gravity *self, TreeMessage *out) {
    Workspace *w = &self->w;
    const int messages = w->stages * w->ranks;
    for (int m = 0; m < messages; m++)
        out[m] = (TreeMessage){.cells = m < w->ranks ? w->root_count : 0};
    const int at_depth[KEY_LEVELS + 2] = {w->root_count * w->ranks};
    UPLOAD(self, messages_out, out, messages);
    UPLOAD(self, requests_at_depth, at_depth, KEY_LEVELS + 2);
    GROW(self, requests, w->request_room, 0);
    w->slices = w->request_room / 4 + 1;
    for (w->depth = 0; w->depth <= self->top_tree.height; w->depth++)
        RUN(self, follow_requests, w->slices);
    DOWNLOAD(self, out, w->messages_out, messages);
    int64_t requests = 0;
    for (int m = 0; m < messages; m++)
        requests += out[m].cells;
    return requests;
}

static int find_requests(Gravity *self, TreeMessage *out) {
    Workspace *w = &self->w;
    int64_t requests = 0;
    while ((requests = follow_all_requests(self, out)) > w->request_room) {
        /* Each request may bring eight more, which must still be counted. */
        if (requests > INT32_MAX / (2 * OCTANTS))
            fail(self->engine.comm, STATUS_FAILED,
                 "other ranks need over 2^27 of this rank's cells; raise --theta");
        w->request_room = (int)room_for(requests + requests / 2);
    }
    /* A peer that opens no top leaf has them already. */
    for (int rank = 0; rank < w->ranks; rank++) {
        int64_t items = 0;
        for (int m = rank; m < w->stages * w->ranks; m += w->ranks)
            items += (int64_t)out[m].cells + out[m].sources;
        out[rank].cells = items > w->root_count ? out[rank].cells : 0;
    }
    return (int)requests;
}

typedef struct MessageSize {
    int cells, sources;
} MessageSize;

/* Tells each rank what it gets, and makes room for what comes. */
static void announce_messages(Gravity *self, TreeMessage *out, TreeMessage *in) {
    const Comm *comm = self->engine.comm;
    const Workspace *w = &self->w;
    const int messages = w->stages * w->ranks;
    MessageSize *sizes = ALLOCATE(comm, MessageSize, 2 * messages);
    for (int k = 0; k < messages; k++) {
        TreeMessage *message = &out[k % w->stages * w->ranks + k / w->stages];
        sizes[k] = (MessageSize){message->cells, message->sources};
        if (k % w->stages > 0) {
            message->first_cell = message[-w->ranks].first_cell + sizes[k - 1].cells;
            message->first_source = message[-w->ranks].first_source + sizes[k - 1].sources;
        }
    }
    TRANSFER(&self->engine, PHASE_HALO,
             comm_swap_blocks(comm, sizes, sizes + messages, w->stages * sizeof *sizes));
    int64_t cells = w->cell_count;
    int64_t sources = w->count;
    for (int k = 0; k < messages; k++) {
        const MessageSize size = sizes[messages + k];
        in[k % w->stages * w->ranks + k / w->stages] = (TreeMessage){
            size.cells, size.sources, .first_cell = (int)cells, .first_source = (int)sources};
        cells += size.cells;
        sources += size.sources;
    }
    free(sizes);
    if (cells > MOST_CELLS || sources > INT32_MAX)
        fail(comm, STATUS_FAILED, "this rank's part of the tree is too large; use more ranks");
    GROW(self, cells, room_for(cells), w->cell_count);
    GROW(self, sources, room_for(sources), w->count);
}

/* Of one stage in one direction. Returns the number of words. */
static int64_t lay_out(const Gravity *self, TreeMessage *messages) {
    int64_t words = 0;
    int items = 0;
    for (TreeMessage *message = messages; message < messages + self->w.ranks; message++) {
        message->first_word = (int)words;
        message->first_item = items;
        words += message_words(&self->w, message->cells, message->sources);
        if (words > INT32_MAX)
            fail(self->engine.comm, STATUS_FAILED,
                 "this rank would exchange over 16 GB of the tree; use more ranks, or raise "
                 "--theta");
        items += message->cells + message->sources;
    }
    return words;
}

void essential_tree_plan(Gravity *self) {
    Workspace *w = &self->w;
    TopTree *top = &self->top_tree;
    const int messages = w->stages * w->ranks;
    gather_regions(self);
    RESERVE(self->engine.comm, top->out, messages);
    RESERVE(self->engine.comm, top->in, messages);
    top->requests = find_requests(self, top->out);
    announce_messages(self, top->out, top->in);
    for (int first = 0; first < messages; first += w->ranks) {
        GROW(self, words_out, room_for(lay_out(self, top->out + first)), 0);
        GROW(self, words_in, room_for(lay_out(self, top->in + first)), 0);
    }
    UPLOAD(self, messages_out, top->out, messages);
    UPLOAD(self, messages_in, top->in, messages);
}

void essential_tree_fetch(Gravity *self) {
    Engine *engine = &self->engine;
    Workspace *w = &self->w;
    const TreeMessage *out = self->top_tree.out + w->stage * w->ranks;
    const TreeMessage *in = self->top_tree.in + w->stage * w->ranks;
    Pattern *pattern = &self->pattern;
    *pattern = (Pattern){.peers = RESERVE(engine->comm, pattern->peers, w->ranks)};
    int items = 0;
    for (int rank = 0; rank < w->ranks; rank++) {
        const Peer peer = {rank, out[rank].first_word,
                           message_words(w, out[rank].cells, out[rank].sources),
                           in[rank].first_word, message_words(w, in[rank].cells, in[rank].sources)};
        if (peer.send_count > 0 || peer.receive_count > 0)
            pattern->peers[pattern->peer_count++] = peer;
        pattern->send_total += peer.send_count;
        pattern->receive_total += peer.receive_count;
        items += in[rank].cells + in[rank].sources;
    }
    /* Only what outlasts the walk of the stage before counts as the exchange's time. */
    engine->device->overlapping = w->stage > 0;
    timers_enter(engine->timers, PHASE_HALO);
    engine->device->overlapping = false;
    RUN(self, pack_request, self->top_tree.requests);
    engine_exchange(engine, PHASE_HALO,
                    &(Exchange){pattern, w->words_out, w->words_in, sizeof(uint64_t)});
    RUN(self, unpack_item, items);
}
