/* Which of a rank's particles others need. Periodic images are ghosts like any other, so thin
 * regions, thin boxes and tilted boxes need no case of their own. */
#pragma once

#include "md/decomposition.h"
#include "physics/forecast.h"

/* Particles with their reference positions inside `region`, moved by `shift` edges, are ghosts on
 * `rank`. */
typedef struct Swap {
    Region region;
    double offset[3]; /* `shift` as a vector */
    int shift[3];
    int rank;
} Swap;

/* In order of rank, with this rank's own images last. */
typedef struct HaloPlan {
    Swap *swaps;
    int swap_count;
    Region core; /* no swap's region reaches in here */
    Region span; /* holds the reference positions of this rank's particles */
    /* The ranks that this one has swaps for, or that have swaps for it, in ascending order. */
    int *neighbours;
    int neighbour_count;
} HaloPlan;

/* One ghost, as its owner knows it. */
typedef struct __attribute__((aligned(8))) SendEntry {
    int32_t source;
    int32_t swap;
} SendEntry;

/* A reference position may lie `lead` outside the region of its rank. */
HaloPlan halo_plan_create(const Comm *comm, const Decomposition *decomposition, const Box *box,
                          double list_cutoff, double lead);
void halo_plan_destroy(HaloPlan *plan);

Region region_grown(Region region, const Box *box, double length);

FORMULA bool region_holds(const Region *region, const double fractions[3]) {
    bool inside = true;
    for (int k = 0; k < 3; k++)
        inside &= (fractions[k] >= region->low[k]) & (fractions[k] <= region->high[k]);
    return inside;
}

FORMULA void reference_fractions(const Box *box, ReferencePosition reference, double fractions[3]) {
    const double at[3] = {reference.at[0], reference.at[1], reference.at[2]};
    box_fractions(box, at, fractions);
}

/* What a rebuild sends for each ghost. */
FORMULA ReferencePosition ghost_reference(const Swap *swap, ReferencePosition reference) {
    for (int k = 0; k < 3; k++)
        reference.at[k] = (float)((double)reference.at[k] + swap->offset[k]);
    return reference;
}
