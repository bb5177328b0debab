#include "domain/halo.h"

#include "base/memory.h"

static void add_zone(const Job *job, HaloPlan *plan, const Box *box, Zone zone) {
    const double shift[3] = {zone.shift[0], zone.shift[1], zone.shift[2]};
    vector_times_matrix(shift, box->edges, zone.offset);
    for (int k = 0; k < 3; k++) {
        zone.region.low[k] -= shift[k];
        zone.region.high[k] -= shift[k];
    }
    RESERVE(job, plan->zones, plan->zone_count + 1);
    plan->zones[plan->zone_count++] = zone;
}

static Region region_grown(Region region, const Box *box, double length) {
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

static void add_zones_of_rank(const Job *job, HaloPlan *plan, const Box *box, Region wanted,
                              int rank) {
    Shifts shifts = shifts_between(&plan->span, &wanted);
    for (int c = shifts.first[2]; c <= shifts.last[2]; c++)
        for (int b = shifts.first[1]; b <= shifts.last[1]; b++)
            for (int a = shifts.first[0]; a <= shifts.last[0]; a++)
                if (rank != job->rank || a != 0 || b != 0 || c != 0)
                    add_zone(job, plan, box,
                             (Zone){.region = wanted, .shift = {a, b, c}, .rank = rank});
}

HaloPlan halo_plan_create(const Job *job, const Decomposition *decomposition, const Box *box,
                          double reach, double lead) {
    const Region *regions = decomposition->regions;
    HaloPlan plan = {.serial = decomposition->serial,
                     .core = region_grown(regions[job->rank], box, -(reach + lead)),
                     .span = region_grown(regions[job->rank], box, lead)};
    const Region wanted_here = region_grown(regions[job->rank], box, reach + lead);
    for (int rank = 0; rank < job->ranks; rank++) {
        Region wanted = region_grown(regions[rank], box, reach + lead);
        if (rank != job->rank)
            add_zones_of_rank(job, &plan, box, wanted, rank);
        /* Both ranks make both tests, so rounding cannot leave one waiting for the other. */
        if (regions_meet(plan.span, wanted) ||
            regions_meet(region_grown(regions[rank], box, lead), wanted_here)) {
            RESERVE(job, plan.neighbours, plan.neighbour_count + 1);
            plan.neighbours[plan.neighbour_count++] = rank;
        }
    }
    add_zones_of_rank(job, &plan, box, wanted_here, job->rank);
    return plan;
}

void halo_plan_destroy(HaloPlan *plan) {
    memory_release(plan->zones);
    memory_release(plan->neighbours);
}
