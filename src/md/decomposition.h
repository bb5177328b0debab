/* Who owns what: the box is cut by recursive bisection into one region for each rank. */
#pragma once

#include "base/comm.h"
#include "physics/box.h"

/* In fractions of the box's edges. */
typedef struct Region {
    double low[3], high[3];
} Region;

typedef struct Cut {
    double at;
    int axis;
    int below, above; /* each the number of the next cut, or ~rank */
} Cut;

/* The first cut parts the whole box. Cuts between nodes come before those within one. */
typedef struct Decomposition {
    int ranks;
    Cut *cuts;
    Region *regions;
} Decomposition;

typedef struct WeightedPoint {
    double position[3];
    int64_t weight;
} WeightedPoint;

/* Collective. Cuts so that ranks get about equal shares of the weight of all ranks' points.
 * `nodes` has each rank's. */
Decomposition decomposition_create(const Comm *comm, const Box *box, const int *nodes, int ranks,
                                   const WeightedPoint *points, int count);
void decomposition_destroy(Decomposition *decomposition);

FORMULA int decomposition_owner(const Cut *cuts, int ranks, const Box *box,
                                const double position[3]) {
    double fractions[3];
    box_fractions(box, position, fractions);
    int side = ranks > 1 ? 0 : ~0;
    while (side >= 0) {
        Cut cut = cuts[side];
        /* Not fractions[cut.axis], which would move the array out of a GPU's registers. */
        double along = cut.axis == 0 ? fractions[0] : cut.axis == 1 ? fractions[1] : fractions[2];
        side = along < cut.at ? cut.below : cut.above;
    }
    return ~side;
}
