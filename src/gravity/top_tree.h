/* The top of the global tree, which every rank holds. Its top leaves are cells of that tree, a few
 * dozen for each rank; a rank owns a run of them along the curve, with everything under them. */
#pragma once

#include "gravity/workspace.h"

/* In which the essential tree arrives. */
enum { MOST_STAGES = 4 };

typedef struct Tally {
    int64_t bodies, work;
} Tally;

typedef struct TopCell {
    Key first_key;
    int level;
    int first_range, end_range;
    int first_child, children;
} TopCell;

/* Arrays are in host memory, from RESERVE. */
typedef struct TopTree {
    /* The leaves of an octree that fills the root, empty ones included. They are the last step's
     * top leaves, so one count of the bodies in them nearly always gives this step's. */
    KeyRange *ranges;
    int range_count;
    Tally *before;       /* each range and the end, over all ranks */
    bool *begins_octant; /* of a cell that this step has split */

    TopCell *cells; /* the root first, children side by side */
    int cell_count;
    int *leaves; /* cells without children, in the order of the curve */
    int leaf_count;
    int *first_leaf;  /* of each rank, and the end */
    LocalRoot *roots; /* this rank's top leaves */
    int height;       /* of this rank's highest top leaf */

    /* This rank's part in the essential trees. */
    TreeMessage *out, *in;
    int requests;
} TopTree;

void top_tree_release(TopTree *top_tree);
