/* Which of a rank's particles others need. Periodic images are ghosts like any other, so thin
 * regions, thin boxes and tilted boxes need no case of their own. */
#pragma once

#include "domain/decomposition.h"
#include "physics/forecast.h"

/* Particles with their anchors inside `region`, moved by `shift` edges, are ghosts on `rank`. */
typedef struct Zone {
    Region region;
    double offset[3]; /* `shift` as a vector */
    int shift[3];
    int rank;
} Zone;

/* In order of rank, with this rank's own images last. */
typedef struct HaloPlan {
    Zone *zones;
    int zone_count;
    int64_t serial; /* its decomposition's */
    Region core;    /* no zone reaches in here */
    Region span;    /* holds the anchors of this rank's particles */
    /* The ranks that this one has zones for, or that have zones for it, in ascending order. */
    int *neighbours;
    int neighbour_count;
} HaloPlan;

/* One ghost, as its owner knows it. */
typedef struct Link {
    int32_t source;
    int32_t zone;
} Link;

/* An anchor may lie `lead` outside the region of its rank. */
HaloPlan halo_plan_create(const Job *job, const Decomposition *decomposition, const Box *box,
                          double reach, double lead);
void halo_plan_destroy(HaloPlan *plan);

FORMULA bool region_holds(const Region *region, const double fractions[3]) {
    bool inside = true;
    for (int k = 0; k < 3; k++)
        inside &= (fractions[k] >= region->low[k]) & (fractions[k] <= region->high[k]);
    return inside;
}

FORMULA void anchor_fractions(const Box *box, AnchorPosition anchor, double fractions[3]) {
    const double at[3] = {anchor.at[0], anchor.at[1], anchor.at[2]};
    box_fractions(box, at, fractions);
}

/* What a rebuild sends for each ghost. */
FORMULA AnchorPosition ghost_position(const Zone *zone, AnchorPosition anchor) {
    for (int k = 0; k < 3; k++)
        anchor.at[k] = (float)((double)anchor.at[k] + zone->offset[k]);
    return anchor;
}
