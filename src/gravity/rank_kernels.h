/* The tree's kernels for several ranks: they count and pack the bodies that migrate, and pick, pack
 * and unpack the parts of the tree that other ranks need. */
#pragma once

#include "gravity/workspace.h"

FORMULA int range_of_key(const Workspace *w, Key key, int guess) {
    const KeyRange *ranges = w->key_ranges;
    if (guess + 1 < w->key_range_count && !key_below(key, ranges[guess].first_key) &&
        key_below(key, ranges[guess + 1].first_key))
        return guess;
    int range = 0;
    FIND_LAST(range, w->key_range_count, !key_below(key, ranges[probe].first_key));
    return range;
}

/* Leaves each body's range in `bins`. Those of a slice mostly share one, and need few atomics. */
FORMULA void tally_keys(const Workspace *w, int slice) {
    const Span span = slice_of(w->count, w->slices, slice);
    int range = 0;
    for (int body = span.begin; body < span.end; body++)
        w->bins[body] = range = range_of_key(w, w->keys[body].key, range);
    int64_t bodies = 0;
    int64_t work = 0;
    for (int body = span.begin; body < span.end; body++) {
        bodies++;
        work += w->keys[body].work;
        if (body + 1 < span.end && w->bins[body + 1] == w->bins[body])
            continue;
        atomic_add_wide(&w->key_ranges[w->bins[body]].bodies, bodies);
        atomic_add_wide(&w->key_ranges[w->bins[body]].work, work);
        bodies = work = 0;
    }
}

/* A body that leaves gets a key beyond the curve, so the sort drops it. */
FORMULA void pack_migrant(const Workspace *w, int body) {
    KeyRange *range = &w->key_ranges[w->bins[body]];
    if (range->stays)
        return;
    w->next_bodies[atomic_add(&range->departure, 1)] = w->bodies[body];
    w->keys[body].key.high = (uint64_t)1 << 63 | (uint64_t)body;
}

FORMULA void copy_root_cell(const Workspace *w, int root) {
    w->root_cells[root].cell = w->cells[w->roots[root].cell];
    w->root_cells[root].extent = w->extents[w->roots[root].cell];
}

FORMULA TreeMessage *message_out(const Workspace *w, int stage, int peer) {
    return &w->messages_out[stage * w->ranks + peer];
}

/* If any region of the peer opens the cell, the peer needs what lies under it too, by the stage of
 * the first that does. Requests that find no room are only counted, and the host tries again. */
FORMULA void follow_request(const Workspace *w, CellRequest *request, int next_depth_start) {
    const Cell cell = w->cells[request->cell];
    const int peer = request->peer;
    const int end = peer == w->rank ? 0 : w->first_leaf[peer + 1];
    int region = request->region;
    while (region < end && !region_opens(&w->regions[region].region, &w->law, &cell))
        region++;
    if (region >= end)
        return;
    const int count = (int)cell.count;
    const int stage = w->regions[region].stage;
    TreeMessage *message = message_out(w, stage, peer);
    const int slot = atomic_add(cell.is_leaf ? &message->sources : &message->cells, count);
    request->region = region;
    request->first = slot;
    if (cell.is_leaf)
        return;
    const int first = next_depth_start + atomic_add(&w->requests_at_depth[w->depth + 1], count);
    for (int k = 0; k < count && first + k < w->request_room; k++) {
        const CellRequest child = {cell.first + k, peer, stage, slot + k, region, -1};
        w->requests[first + k] = child;
    }
}

/* A slice of the requests at one depth, whose number only the device knows. At depth 0, each of
 * this rank's roots is offered to each rank. */
FORMULA void follow_requests(const Workspace *w, int slice) {
    int start = 0;
    for (int depth = 0; depth < w->depth; depth++)
        start += w->requests_at_depth[depth];
    const int end = start + w->requests_at_depth[w->depth];
    for (int index = start + slice; index < end && index < w->request_room; index += w->slices) {
        if (w->depth == 0) {
            const int root = index % w->root_count;
            const int peer = index / w->root_count;
            const CellRequest offer = {w->roots[root].cell, peer, 0, root, w->first_leaf[peer], -1};
            w->requests[index] = offer;
        }
        follow_request(w, &w->requests[index], end);
    }
}

enum { CELL_WORDS = sizeof(Cell) / sizeof(uint64_t) };

/* A message leaves out a source's last words where all bodies have the same. */
FORMULA int source_words(const Workspace *w) {
    return !w->law.one_softening ? 5 : w->common_mass > 0 ? 3 : 4;
}

FORMULA int64_t message_words(const Workspace *w, int cells, int sources) {
    return (int64_t)cells * CELL_WORDS + (int64_t)sources * source_words(w);
}

typedef uint64_t __attribute__((may_alias)) Word;

FORMULA void copy_words(void *to, const void *from, int count) {
    for (int k = 0; k < count; k++)
        ((Word *)to)[k] = ((const Word *)from)[k];
}

/* Packs what this stage sends of a request: its cell, its sources, both or neither. */
FORMULA void pack_request(const Workspace *w, int index) {
    const CellRequest request = w->requests[index];
    const int stage_under = request.first >= 0 ? w->regions[request.region].stage : request.stage;
    const TreeMessage message = *message_out(w, w->stage, request.peer);
    if (request.stage != w->stage && stage_under != w->stage)
        return;
    uint64_t *words = w->words_out + message.first_word;
    Cell cell = w->cells[request.cell];
    const bool with_sources = cell.is_leaf && request.first >= 0 && stage_under == w->stage;
    for (int k = 0; with_sources && k < (int)cell.count; k++)
        copy_words(words + message_words(w, message.cells, request.first + k),
                   &w->sources[cell.first + k], source_words(w));
    const TreeMessage *under = message_out(w, stage_under, request.peer);
    cell.first = request.first + (cell.is_leaf ? under->first_source : under->first_cell);
    if (request.stage == w->stage && message.cells > 0)
        copy_words(words + message_words(w, request.slot, 0), &cell, CELL_WORDS);
}

/* An item is a cell or a source of this stage. A sender's first cells are its top leaves, which
 * replace those that link to nothing here. */
FORMULA void unpack_item(const Workspace *w, int item) {
    const TreeMessage *messages = &w->messages_in[w->stage * w->ranks];
    int sender = 0;
    FIND_LAST(sender, w->ranks, messages[probe].first_item <= item);
    const TreeMessage message = messages[sender];
    const uint64_t *words = w->words_in + message.first_word;
    const int slot = item - message.first_item;
    if (slot >= message.cells) {
        Source *source = &w->sources[message.first_source + slot - message.cells];
        source->mass = w->common_mass;
        source->softening2 = w->law.least_softening * w->law.least_softening;
        copy_words(source, words + message_words(w, message.cells, slot - message.cells),
                   source_words(w));
        return;
    }
    Cell cell;
    copy_words(&cell, words + message_words(w, slot, 0), CELL_WORDS);
    cell.first +=
        cell.is_leaf ? w->messages_in[sender].first_source : w->messages_in[sender].first_cell;
    const int leaf = w->first_leaf[sender] + slot;
    const bool is_top = w->stage == 0 && leaf < w->first_leaf[sender + 1];
    w->cells[is_top ? w->top_leaves[leaf] : message.first_cell + slot] = cell;
}
