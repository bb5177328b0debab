/* The top of the global tree, which every rank holds. Its top leaves are cells of that tree, a few
 * dozen for each rank; a rank owns a run of them along the curve, with everything under them. */
#pragma once

#include "gravity/state.h"

typedef struct TopCell {
    Key first_key;
    int level;
    int64_t bodies;
    int begin, end; /* this rank's bodies in it, before they migrate */
    int first_child, children;
} TopCell;

typedef struct TopTree {
    TopCell *cells; /* the root first, children side by side */
    int cell_count;
    int *leaves; /* cells without children, in the order of the curve */
    int leaf_count;
    int *first_leaf; /* of each rank, and the end */
} TopTree;

/* Collective. Bodies and keys are sorted. Shares out the top leaves by the last walk's work. */
TopTree top_tree_create(Gravity *self);
void top_tree_destroy(TopTree *top_tree);

/* Collective. Sends each body to the owner of its top leaf, which leaves bodies unsorted. */
void top_tree_migrate(Gravity *self, const TopTree *top_tree);

/* essential.c. Collective. This rank's top leaves are complete, and follow the top tree's own
 * cells. Fills in the top tree, and fetches every cell and source that this rank's groups can
 * reach. */
void top_tree_fetch_essential_tree(Gravity *self, const TopTree *top_tree);
