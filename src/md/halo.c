#include "md/halo.h"

#include "base/memory.h"

static void add_swap(const Comm *comm, HaloPlan *plan, const Box *box, Swap swap) {
    const double shift[3] = {swap.shift[0], swap.shift[1], swap.shift[2]};
    vector_times_matrix(shift, box->edges, swap.offset);
    for (int k = 0; k < 3; k++) {
        swap.region.low[k] -= shift[k];
        swap.region.high[k] -= shift[k];
    }
    RESERVE(comm, plan->swaps, plan->swap_count + 1);
    plan->swaps[plan->swap_count++] = swap;
}

Region region_grown(Region region, const Box *box, double length) {
    for (int k = 0; k < 3; k++) {
        region.low[k] -= length / box->heights[k];
        region.high[k] += length / box->heights[k];
    }
    return region;
}

/* The shifts, from first to last along each edge, that move part of `from` into `to`. */
typedef struct Shifts {
    int first[3], last[3];
} Shifts;

static Shifts shifts_between(const Region *from, const Region *to) {
    Shifts shifts;
    for (int k = 0; k < 3; k++) {
        shifts.first[k] = (int)ceil(to->low[k] - from->high[k]);
        shifts.last[k] = (int)floor(to->high[k] - from->low[k]);
    }
    return shifts;
}

static bool regions_meet(Region from, Region to) {
    Shifts shifts = shifts_between(&from, &to);
    return shifts.first[0] <= shifts.last[0] && shifts.first[1] <= shifts.last[1] &&
           shifts.first[2] <= shifts.last[2];
}

static void add_swaps_of_rank(const Comm *comm, HaloPlan *plan, const Box *box, Region wanted,
                              int rank) {
    Shifts shifts = shifts_between(&plan->span, &wanted);
    for (int c = shifts.first[2]; c <= shifts.last[2]; c++)
        for (int b = shifts.first[1]; b <= shifts.last[1]; b++)
            for (int a = shifts.first[0]; a <= shifts.last[0]; a++)
                if (rank != comm->rank || a != 0 || b != 0 || c != 0)
                    add_swap(comm, plan, box,
                             (Swap){.region = wanted, .shift = {a, b, c}, .rank = rank});
}

HaloPlan halo_plan_create(const Comm *comm, const Decomposition *decomposition, const Box *box,
                          double list_cutoff, double lead) {
    const Region *regions = decomposition->regions;
    HaloPlan plan = {.core = region_grown(regions[comm->rank], box, -(list_cutoff + lead)),
                     .span = region_grown(regions[comm->rank], box, lead)};
    const Region wanted_here = region_grown(regions[comm->rank], box, list_cutoff + lead);
    for (int rank = 0; rank < comm->ranks; rank++) {
        Region wanted = region_grown(regions[rank], box, list_cutoff + lead);
        if (rank != comm->rank)
            add_swaps_of_rank(comm, &plan, box, wanted, rank);
        /* Both ranks make both tests, so rounding cannot leave one waiting for the other. */
        if (regions_meet(plan.span, wanted) ||
            regions_meet(region_grown(regions[rank], box, lead), wanted_here)) {
            RESERVE(comm, plan.neighbours, plan.neighbour_count + 1);
            plan.neighbours[plan.neighbour_count++] = rank;
        }
    }
    add_swaps_of_rank(comm, &plan, box, wanted_here, comm->rank);
    return plan;
}

void halo_plan_destroy(HaloPlan *plan) {
    memory_release(plan->swaps);
    memory_release(plan->neighbours);
}
