/* All that gravity's kernels read and write. Pointers lead into the device's memory. */
#pragma once

#include "gravity/cell.h"
#include "gravity/tiles.h"
#include "physics/model.h"
#include "physics/step_status.h"

typedef struct __attribute__((aligned(16))) Body {
    Particle particle;
    double softening2; /* scaled */
    int64_t work;      /* its interactions in the last walk */
} Body;

/* What the host reads back. */
typedef struct Counters {
    StepStatus status;
    int64_t interactions;
    int64_t bounds[6]; /* as ordered_bits(): the highest coordinates, then the lowest negated */
    int cells, to_split, groups;
    int requests, samples;
} Counters;

/* A cell that a peer needs: its place in that peer's message, and that of what lies under it. */
typedef struct CellRequest {
    int cell, peer;
    int slot, first;
} CellRequest;

/* One peer's part of the essential tree. */
typedef struct PeerShare {
    int first_box, end_box;
    int cells, sources;             /* how many it gets */
    int cells_out, sources_out;     /* where they start in this rank's messages */
    int cells_there, sources_there; /* and in the peer's arrays */
} PeerShare;

/* A part of the curve, and the bodies of this rank that lie in it. */
typedef struct KeyRange {
    Key first_key;
    int begin, end;
    int64_t work;
} KeyRange;

typedef struct ImportedNode {
    int to, from;
} ImportedNode;

/* A body whose acceleration is checked against the direct sum. */
typedef struct Sample {
    Source source;
    double acceleration[3];
} Sample;

enum { MOST_SAMPLES = 1024 };

typedef struct Workspace {
    GravityLaw law;
    double dt;
    Update update;
    int first;  /* the item at which a kernel starts, for those that take a range */
    int slices; /* into how many a kernel cuts each long loop */

    int count;
    Body *bodies, *next_bodies;
    Source *sources;
    int source_count;
    int first_source; /* that of bodies[0] */
    Gravitation *gravitation;
    Counters *counters;
    Totals *totals;

    Tiling tiling;
    float
        common_mass; /* scaled, or 0. Tiles then hold unit masses, and their sums are multiplied */
    TilePoint *tile_points;
    int *tile_is_far;
    TileSums *tile_sums, *received_sums;
    int64_t first_task, task_count;

    RootCube root;
    KeyedBody *keys;
    char *sort_space[2]; /* a back end's own */
    Cell *cells;
    CellExtent *extents;
    Group *groups;
    int group_count;

    KeyRange *key_ranges;
    Bounds *boxes;
    PeerShare *shares;
    CellRequest *requests;
    Cell *cells_out;
    Source *sources_out;
    ImportedNode *imports;

    uint64_t sample_below; /* a body is sampled if the digest of its id is under this */
    Sample *samples;
    Gravitation *sample_parts;
} Workspace;

/* An integer in the order of the doubles; its own inverse on the bits. */
FORMULA int64_t ordered_bits(uint64_t bits) {
    return (int64_t)(bits >> 63 ? bits ^ 0x7fffffffffffffffU : bits);
}

FORMULA bool group_walks_in_float(const Group *group, Precision precision) {
    return precision == PRECISION_MIXED && !group->needs_double;
}

/* The sources of one slice of a force test. */
FORMULA int sample_slice_start(const Workspace *w, int slice) {
    return (int)((int64_t)w->count * slice / w->slices);
}
