/* Who owns what: the box is cut by recursive bisection into one region for each rank. */
#pragma once

#include "comm/job.h"
#include "physics/box.h"
#include "physics/tags.h"

/* In fractions of the box's edges. */
typedef struct Region {
    double low[3], high[3];
} Region;

typedef struct Cut {
    double at;
    int axis;
} Cut;

/* Ranks [first, end) are parted at middle = (first + end) / 2 by cuts[middle]. */
typedef struct Decomposition {
    int ranks;
    int64_t serial; /* tells one decomposition of a run from the next */
    Cut *cuts;
    Region *regions;
    /* On one rank: particles and ghosts that cross a face go through the transport, as they would
     * for a rank inside a large job. */
    bool loopback;
} Decomposition;

typedef struct WeightedPoint {
    double position[3];
    int64_t weight;
} WeightedPoint;

/* Collective. Cuts so that ranks get about equal shares of the weight of all ranks' points. */
Decomposition decomposition_create(const Job *job, const Box *box, const WeightedPoint *points,
                                   int count);
void decomposition_destroy(Decomposition *decomposition);

FORMULA int decomposition_owner(const Cut *cuts, int ranks, const Box *box,
                                const double position[3]) {
    double fractions[3];
    box_fractions(box, position, fractions);
    int first = 0;
    int end = ranks;
    while (end - first > 1) {
        int middle = (first + end) / 2;
        Cut cut = cuts[middle];
        /* Not fractions[cut.axis], which would move the array out of a GPU's registers. */
        double along = cut.axis == 0 ? fractions[0] : cut.axis == 1 ? fractions[1] : fractions[2];
        if (along < cut.at)
            end = middle;
        else
            first = middle;
    }
    return first;
}

enum { STAYS = -1 };

/* The rank that a particle of `rank` must migrate to, or STAYS. */
FORMULA int decomposition_destination(const Decomposition *decomposition, int rank, const Box *box,
                                      const double position[3], uint32_t tag) {
    int owner = decomposition_owner(decomposition->cuts, decomposition->ranks, box, position);
    return owner != rank || (decomposition->loopback && tag_has_wraps(tag)) ? owner : STAYS;
}
