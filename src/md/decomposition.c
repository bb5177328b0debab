#include "md/decomposition.h"

#include "base/memory.h"

#include <stdlib.h>

/* All histograms of a round share one reduction of about this many words. */
enum { WORDS_PER_ROUND = 1 << 14, FEWEST_BINS = 8, MOST_BINS = 128 };

/* A cut by volume is kept if it is this close to balance: regular grids have fewer neighbours. */
static const double TOLERATED_IMBALANCE = 0.015;

/* A search ends when this part of the weight, or of the box, is left in doubt. */
static const double SETTLED_WEIGHT = 1e-3;
static const double SETTLED_WIDTH = 0x1p-28;

typedef struct Member {
    int node, rank;
} Member;

/* Members [first, end) that still share one region, and the search for their cut. */
typedef struct Group {
    int first, middle, end;
    Region region;
    double low, high; /* the cut lies between these */
    double weight;
    double wanted; /* the part of it that belongs between `low` and the cut */
    int histogram; /* its number in this round, or SETTLED */
} Group;

enum { SETTLED = -1 };

/* Group g has cuts[g]. Those from `level` on have not been split yet. */
typedef struct Bisection {
    const Comm *comm;
    const Box *box;
    const WeightedPoint *points;
    int count;
    Decomposition *result;
    Member *members;
    Group *groups;
    int level, group_count;
    int *group_of; /* for each point, as a Cut names its sides */
} Bisection;

static int compare_members(const void *a, const void *b) {
    const Member *one = a;
    const Member *other = b;
    return one->node != other->node ? one->node - other->node : one->rank - other->rank;
}

/* Between two nodes if there are several, so that each node gets one compact region. */
static int find_middle(const Member *members, int first, int end) {
    int half = (first + end) / 2;
    for (int offset = 0; half + offset < end; offset++)
        for (int side = -1; side <= 1; side += 2) {
            int middle = half + side * offset;
            if (middle > first && members[middle - 1].node != members[middle].node)
                return middle;
        }
    return half;
}

static int thickest_axis(const Box *box, const Region *region) {
    int best = 2;
    for (int axis = 1; axis >= 0; axis--)
        if ((region->high[axis] - region->low[axis]) * box->heights[axis] >
            (region->high[best] - region->low[best]) * box->heights[best] * (1 + 1e-9))
            best = axis;
    return best;
}

static double lower_share(const Group *group) {
    return (double)(group->middle - group->first) / (group->end - group->first);
}

/* Gives the region to its one rank, or to a new group with a cut by volume. */
static int assign_region(Bisection *self, int first, int end, Region region) {
    if (end - first == 1) {
        self->result->regions[self->members[first].rank] = region;
        return ~self->members[first].rank;
    }
    int axis = thickest_axis(self->box, &region);
    Group *group = &self->groups[self->group_count];
    *group = (Group){.first = first,
                     .middle = find_middle(self->members, first, end),
                     .end = end,
                     .region = region,
                     .low = region.low[axis],
                     .high = region.high[axis]};
    self->result->cuts[self->group_count] =
        (Cut){.at = group->low + lower_share(group) * (group->high - group->low), .axis = axis};
    return self->group_count++;
}

static double fraction_across_cut(const Bisection *self, int point) {
    double fractions[3];
    box_fractions(self->box, self->points[point].position, fractions);
    return fmax(0, fractions[self->result->cuts[self->group_of[point]].axis]);
}

/* Two bins weigh the sides of the present cut, and more part the range of the search. */
static int64_t *weigh_points(const Bisection *self, int histograms, int bins) {
    int64_t *weights = ALLOCATE(self->comm, int64_t, (int64_t)histograms * bins);
    for (int i = 0; i < self->count; i++) {
        int index = self->group_of[i];
        if (index < 0 || self->groups[index].histogram == SETTLED)
            continue;
        const Group *group = &self->groups[index];
        double at = fraction_across_cut(self, i);
        double bin = bins == 2 ? at >= self->result->cuts[index].at
                               : (at - group->low) / (group->high - group->low) * bins;
        if (bin >= 0 && bin < bins)
            weights[(int64_t)group->histogram * bins + (int)bin] += self->points[i].weight;
    }
    comm_reduce_integers(self->comm, REDUCE_SUM, weights, histograms * bins);
    return weights;
}

/* These two are true if the cut is settled. */
static bool judge_cut_by_volume(Group *group, const int64_t *sides) {
    group->weight = (double)(sides[0] + sides[1]);
    group->wanted = lower_share(group) * group->weight;
    return fabs((double)sides[0] - group->wanted) <= TOLERATED_IMBALANCE * group->wanted;
}

static bool narrow_cut(Group *group, const int64_t *histogram, int bins, Cut *cut) {
    double width = (group->high - group->low) / bins;
    int bin = 0;
    while (bin < bins - 1 && (double)histogram[bin] < group->wanted)
        group->wanted -= (double)histogram[bin++];
    group->low += bin * width;
    group->high = group->low + width;
    cut->at = 2 * group->wanted < (double)histogram[bin] ? group->low : group->high;
    return (double)histogram[bin] <= SETTLED_WEIGHT * group->weight || width <= SETTLED_WIDTH;
}

static void point_cuts(Bisection *self) {
    int searching = self->group_count - self->level;
    for (int k = 0; k < searching; k++)
        self->groups[self->level + k].histogram = k;
    for (int bins = 2; searching > 0;) {
        int64_t *weights = weigh_points(self, searching, bins);
        searching = 0;
        for (int index = self->level; index < self->group_count; index++) {
            Group *group = &self->groups[index];
            if (group->histogram == SETTLED)
                continue;
            const int64_t *histogram = &weights[(int64_t)group->histogram * bins];
            bool settled = bins == 2
                               ? judge_cut_by_volume(group, histogram)
                               : narrow_cut(group, histogram, bins, &self->result->cuts[index]);
            group->histogram = settled ? SETTLED : searching++;
        }
        free(weights);
        bins = (int)fmin(fmax(WORDS_PER_ROUND / (searching + 1.0), FEWEST_BINS), MOST_BINS);
    }
}

static void split_groups(Bisection *self) {
    Cut *cuts = self->result->cuts;
    for (int end = self->group_count; self->level < end; self->level++) {
        const Group *group = &self->groups[self->level];
        Cut *cut = &cuts[self->level];
        Region below = group->region;
        Region above = group->region;
        below.high[cut->axis] = above.low[cut->axis] = cut->at;
        cut->below = assign_region(self, group->first, group->middle, below);
        cut->above = assign_region(self, group->middle, group->end, above);
    }
    for (int i = 0; i < self->count; i++)
        if (self->group_of[i] >= 0) {
            const Cut *cut = &cuts[self->group_of[i]];
            self->group_of[i] = fraction_across_cut(self, i) < cut->at ? cut->below : cut->above;
        }
}

Decomposition decomposition_create(const Comm *comm, const Box *box, const int *nodes, int ranks,
                                   const WeightedPoint *points, int count) {
    Decomposition result = {.ranks = ranks,
                            .cuts = ALLOCATE(comm, Cut, ranks),
                            .regions = ALLOCATE(comm, Region, ranks)};
    Bisection bisection = {.comm = comm,
                           .box = box,
                           .points = points,
                           .count = count,
                           .result = &result,
                           .members = ALLOCATE(comm, Member, ranks),
                           .groups = ALLOCATE(comm, Group, ranks),
                           .group_of = ALLOCATE(comm, int, count)};
    for (int rank = 0; rank < ranks; rank++)
        bisection.members[rank] = (Member){nodes[rank], rank};
    qsort(bisection.members, (size_t)ranks, sizeof(Member), compare_members);
    assign_region(&bisection, 0, ranks, (Region){{0, 0, 0}, {1, 1, 1}});
    while (bisection.level < bisection.group_count) {
        point_cuts(&bisection);
        split_groups(&bisection);
    }
    free(bisection.members);
    free(bisection.groups);
    free(bisection.group_of);
    return result;
}

void decomposition_destroy(Decomposition *decomposition) {
    free(decomposition->cuts);
    free(decomposition->regions);
}
