#include "domain/decomposition.h"

#include "base/memory.h"

#include <stdlib.h>

enum { BINS = 128, REFINEMENTS = 4 };

/* A cut by volume is kept if it is this close to balance: regular grids have fewer neighbours. */
static const double TOLERATED_IMBALANCE = 0.015;

/* Ranks [first, end) that still share one region, and the search for their cut. */
typedef struct Group {
    int first, end;
    double low, high; /* the cut lies between these */
    double wanted;    /* the weight that belongs between `low` and the cut */
    bool settled;
} Group;

static int group_middle(const Group *group) {
    return (group->first + group->end) / 2;
}

static double group_lower_share(const Group *group) {
    return (double)(group_middle(group) - group->first) / (group->end - group->first);
}

static int thickest_axis(const Box *box, const Region *region) {
    int best = 2;
    for (int axis = 1; axis >= 0; axis--)
        if ((region->high[axis] - region->low[axis]) * box->heights[axis] >
            (region->high[best] - region->low[best]) * box->heights[best] * (1 + 1e-9))
            best = axis;
    return best;
}

/* The state of one level of bisection. Groups and histograms are indexed by a group's first rank,
 * which is also what `group_of` holds for each point. */
typedef struct Bisection {
    const Job *job;
    const Box *box;
    const WeightedPoint *points;
    int count;
    Decomposition *result;
    Group *groups;
    int *group_of;
    int64_t *histograms;
} Bisection;

static bool group_needs_cut(const Group *group) {
    return group->end - group->first > 1;
}

static double fraction_across_cut(const Bisection *self, const Group *group, int64_t point) {
    double fractions[3];
    box_fractions(self->box, self->points[point].position, fractions);
    return fmax(0, fractions[self->result->cuts[group_middle(group)].axis]);
}

/* With `coarse`, bins 0 and 1 weigh the two sides of the present cut. */
static void weigh_points(Bisection *self, bool coarse) {
    int ranks = self->job->ranks;
    memset(self->histograms, 0, sizeof(int64_t) * BINS * (size_t)ranks);
    for (int64_t i = 0; i < self->count; i++) {
        const Group *group = &self->groups[self->group_of[i]];
        if (group->settled)
            continue;
        int64_t *histogram = &self->histograms[(int64_t)BINS * group->first];
        double at = fraction_across_cut(self, group, i);
        double bin = (at - group->low) / (group->high - group->low) * BINS;
        if (coarse)
            histogram[at >= self->result->cuts[group_middle(group)].at] += self->points[i].weight;
        else if (bin >= 0 && bin < BINS)
            histogram[(int)bin] += self->points[i].weight;
    }
    job_reduce_integers(self->job, REDUCE_SUM, self->histograms, BINS * ranks);
}

static void judge_cut_by_volume(Group *group, const int64_t *sides) {
    group->wanted = group_lower_share(group) * (double)(sides[0] + sides[1]);
    group->settled = fabs((double)sides[0] - group->wanted) <= TOLERATED_IMBALANCE * group->wanted;
}

static void narrow_cut(Group *group, const int64_t *histogram, Cut *cut) {
    double width = (group->high - group->low) / BINS;
    int bin = 0;
    while (bin < BINS - 1 && (double)histogram[bin] < group->wanted)
        group->wanted -= (double)histogram[bin++];
    group->low += bin * width;
    group->high = group->low + width;
    cut->at = 2 * group->wanted < (double)histogram[bin] ? group->low : group->high;
}

static void place_cuts(Bisection *self) {
    int ranks = self->job->ranks;
    for (int first = 0; first < ranks; first = self->groups[first].end) {
        Group *group = &self->groups[first];
        group->settled = !group_needs_cut(group);
        if (group->settled)
            continue;
        const Region *region = &self->result->regions[first];
        int axis = thickest_axis(self->box, region);
        group->low = region->low[axis];
        group->high = region->high[axis];
        self->result->cuts[group_middle(group)] =
            (Cut){group->low + group_lower_share(group) * (group->high - group->low), axis};
    }
    for (int round = 0; round <= REFINEMENTS; round++) {
        weigh_points(self, round == 0);
        for (int first = 0; first < ranks; first = self->groups[first].end) {
            Group *group = &self->groups[first];
            const int64_t *histogram = &self->histograms[(int64_t)BINS * first];
            if (group->settled)
                continue;
            if (round == 0)
                judge_cut_by_volume(group, histogram);
            else
                narrow_cut(group, histogram, &self->result->cuts[group_middle(group)]);
        }
    }
}

static void split_groups(Bisection *self) {
    for (int64_t i = 0; i < self->count; i++) {
        const Group *group = &self->groups[self->group_of[i]];
        if (group_needs_cut(group) &&
            fraction_across_cut(self, group, i) >= self->result->cuts[group_middle(group)].at)
            self->group_of[i] = group_middle(group);
    }
    Region *regions = self->result->regions;
    for (int first = 0; first < self->job->ranks;) {
        Group whole = self->groups[first];
        if (group_needs_cut(&whole)) {
            int middle = group_middle(&whole);
            Cut cut = self->result->cuts[middle];
            self->groups[first].end = middle;
            self->groups[middle] = (Group){.first = middle, .end = whole.end};
            regions[middle] = regions[first];
            regions[first].high[cut.axis] = regions[middle].low[cut.axis] = cut.at;
        }
        first = whole.end;
    }
}

Decomposition decomposition_create(const Job *job, const Box *box, const WeightedPoint *points,
                                   int count) {
    int ranks = job->ranks;
    Decomposition result = {
        .ranks = ranks, .cuts = ALLOCATE(job, Cut, ranks), .regions = ALLOCATE(job, Region, ranks)};
    result.regions[0] = (Region){{0, 0, 0}, {1, 1, 1}};
    Bisection bisection = {.job = job,
                           .box = box,
                           .points = points,
                           .count = count,
                           .result = &result,
                           .groups = ALLOCATE(job, Group, ranks),
                           .group_of = ALLOCATE(job, int, count),
                           .histograms = ALLOCATE(job, int64_t, (int64_t)BINS * ranks)};
    bisection.groups[0].end = ranks;
    for (int largest = ranks; largest > 1; largest = (largest + 1) / 2) {
        place_cuts(&bisection);
        split_groups(&bisection);
    }
    free(bisection.groups);
    free(bisection.group_of);
    free(bisection.histograms);
    return result;
}

void decomposition_destroy(Decomposition *decomposition) {
    free(decomposition->cuts);
    free(decomposition->regions);
}
