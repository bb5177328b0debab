/* All that gravity's kernels read and write. Pointers lead into the device's memory. */
#pragma once

#include "gravity/group.h"
#include "gravity/tiles.h"
#include "physics/model.h"
#include "physics/step_status.h"

typedef struct __attribute__((aligned(16))) Body {
    Particle particle;
    double softening2; /* scaled */
    int work;          /* its cost in the last walk */
} Body;

/* What the host reads back. */
typedef struct Counters {
    StepStatus status; /* a fault ends the run, so nothing clears it */
    int64_t interactions;
    SharedBounds bounds; /* of the bodies after the update */
    int cells, groups, samples;
} Counters;

/* Keys [first, first + count) are being sorted, by the splitters that follow them. */
typedef struct Sorting {
    int first, count, splitters;
    int *bin_starts; /* and their end */
} Sorting;

typedef struct BinSlot {
    int bin, slot;
} BinSlot;

typedef struct Span {
    int begin, end;
} Span;

FORMULA Span slice_of(int count, int slices, int slice) {
    const int each = count / slices;
    const int longer = count % slices;
    const int begin = slice * each + (slice < longer ? slice : longer);
    Span span = {begin, begin + each + (slice < longer)};
    return span;
}

/* A cell all of whose bodies this rank has, and whose parent it does not have whole. */
typedef struct LocalRoot {
    int cell;
    Span bodies;
    int stage; /* of the exchange, after which its groups can walk */
} LocalRoot;

/* A cell's way up. Until the cells are added up, `parent` is a place in `cell_at`. */
typedef struct CellLinks {
    int parent;
    Siblings siblings;
    int complete_children;
    bool is_leaf;
    Span bodies;
} CellLinks;

/* A part of the curve, up to the next one. */
typedef struct KeyRange {
    Key first_key;
    int64_t bodies, work; /* of this rank */
    bool stays;
    int departure; /* or else where the next of them goes in the messages */
} KeyRange;

/* A Region that groups widen by taking maxima. */
typedef struct SharedRegion {
    SharedBounds bounds;
    int64_t negated_tolerance;
    int64_t stage;
} SharedRegion;

typedef struct RootCell {
    Cell cell;
    CellExtent extent;
} RootCell;

/* Where a rank's groups are, and the stage after which they walk. Each rank's are in that order. */
typedef struct StagedRegion {
    Region region;
    int stage;
} StagedRegion;

/* A cell that a peer needs. */
typedef struct CellRequest {
    int cell, peer;
    int stage, slot; /* of its own message, and its place in that */
    int region;      /* the first that may open it, and then that does */
    int first;       /* of what lies under it, in the message of that region's stage; or -1 */
} CellRequest;

/* One stage of one rank's part of an essential tree: cells, and then sources. */
typedef struct TreeMessage {
    int cells, sources;
    int first_word, first_item; /* among those of its stage */
    /* Going out, among all that the peer gets from this rank; coming in, in this rank's arrays. */
    int first_cell, first_source;
} TreeMessage;

/* A body whose acceleration is checked against the direct sum. */
typedef struct Sample {
    Source source;
    double acceleration[3];
} Sample;

enum { MOST_SAMPLES = 1024 };

typedef struct Workspace {
    GravityLaw law;
    Precision precision;
    double dt;
    Update update;
    int first;  /* the item at which a kernel starts, for those that take a range */
    int slices; /* into how many a kernel cuts each long loop */

    int64_t total; /* bodies on all ranks */
    int count;
    Body *bodies, *next_bodies;
    union { /* the tree is done with its keys when it makes the sources */
        KeyedBody *keys;
        Source *sources;
    };
    int source_count;
    int first_source;   /* that of bodies[0] */
    double common_mass; /* scaled, or 0 */
    Gravitation *gravitation;
    Counters *counters;
    Totals *totals;

    /* The direct sum. Tiles hold unit masses if there is a common one. */
    Tiling tiling;
    TilePoint *tile_points;
    int64_t *tile_far_in; /* the last pass in which each tile had a far body */
    int64_t pass;
    TileSums *tile_sums; /* of all sources; NULL in double precision */
    TileSums *own_sums;  /* of this rank's bodies, over all ranks' tasks */
    int64_t first_task, task_count;
    int row_slices;
    Gravitation *row_parts; /* each slice's part of each sum */

    /* The tree. `next_bodies` is mostly idle, and lends its memory to `binned_keys` and `bin_slots`
     * during the sort, and then to `extents`. */
    RootCube root;
    Sorting sorting;
    KeyedBody *binned_keys;
    BinSlot *bin_slots;
    int *bin_starts;
    union {
        int *bins;
        int *cell_at; /* after the sort; see place_of_cell() */
    };
    LocalRoot *roots;
    int root_count, top_cells;
    Cell *cells;
    CellExtent *extents;
    CellLinks *links;
    Group *groups;
    int cell_count, cell_room, group_count, group_room;

    /* What it needs on several ranks. */
    int rank, ranks;
    KeyRange *key_ranges;
    int key_range_count;
    RootCell *root_cells;
    SharedRegion *root_regions;
    int *first_leaf, *top_leaves; /* as in TopTree */
    StagedRegion *regions;
    int stage, stages;
    CellRequest *requests;
    int *requests_at_depth;
    int depth, request_room;
    TreeMessage *messages_out, *messages_in; /* by stage, and then by rank */
    uint64_t *words_out, *words_in;

    uint64_t sample_below; /* a body is sampled if the digest of its id is under this */
    Sample *samples;
} Workspace;

/* Whether the walk in floats, or else that in doubles, takes the group in this stage. */
FORMULA bool group_walks_now(const Workspace *w, const Group *group, bool in_float) {
    return group->in_float == in_float &&
           (w->stages == 1 || w->roots[group->root].stage == w->stage);
}

/* Sums in double of each target's gravitation from each slice of the first sources. */
typedef struct Rows {
    const Source *targets;
    int stride; /* in bytes */
    int count;
    int first_source; /* that is the first target */
    int sources, slices;
    bool measure;
} Rows;

FORMULA const Source *rows_target(const Rows *rows, int row) {
    return (const Source *)((const char *)rows->targets + (size_t)row * (size_t)rows->stride);
}

FORMULA Gravitation add_up_row(const Gravitation *parts, int rows, int slices) {
    Gravitation sum = parts[0];
    for (int slice = 1; slice < slices; slice++) {
        const Gravitation part = parts[slice * rows];
        for (int k = 0; k < 3; k++)
            sum.acceleration[k] += part.acceleration[k];
        sum.potential += part.potential;
    }
    return sum;
}
