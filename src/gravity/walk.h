/* What the back ends' walks share, in one precision. A group has three sums, each in the order of
 * the walk: sources and near cells for each body, and far cells in local expansions. There is one
 * of those for each place in a batch, and they are added in halves at the end. */
#pragma once

#include "gravity/workspace.h"
#include "physics/gravity_expansion.h"

/* A group's coordinates: floats count from its middle, and doubles from 0. */
typedef struct GroupFrame {
    double origin[3];
    Vector middle;
    real radius;
    real softening2;
    real spline_reach2; /* from the middle; beyond it, the law is Newton's for all the bodies */
} GroupFrame;

FORMULA GroupFrame group_frame(const Group *group, const GravityLaw *law) {
    const double reach = 1.001 * (group->radius + law->most_softening);
    double middle[3];
    bounds_middle(&group->region.bounds, middle);
    GroupFrame frame = {{0},
                        {0, 0, 0},
                        (real)group->radius,
                        softening2_of(group->most_softening2),
                        (real)(reach * reach)};
    if (NBODY_MIXED)
        memcpy(frame.origin, middle, sizeof middle);
    else
        frame.middle = point_mass_from(middle, 0, frame.origin).at;
    return frame;
}

FORMULA bool frame_needs_spline(const GroupFrame *frame, Vector at) {
    const Vector apart = vector_minus(at, frame->middle);
    return vector_dot_plus(apart, apart, 0) <= frame->spline_reach2;
}

FORMULA Multipole frame_multipole(const GroupFrame *frame, const Cell *cell) {
    return multipole_from(point_mass_from(cell->centre, cell->mass, frame->origin), cell->moments,
                          cell->softening2);
}

FORMULA void add_near_cell(PartialSum *sum, Vector target, real softening2, const Multipole *pole,
                           PairKind kind) {
    const Separation separation =
        separation_of(target, pole->centre.at, softening2, kind.softening);
    add_multipole(sum, &separation, pole, kind.measure);
}

FORMULA void add_far_cell(real local[LOCAL_TERMS], const GroupFrame *frame, const Multipole *pole,
                          PairKind kind) {
    const Separation separation =
        separation_of(frame->middle, pole->centre.at,
                      real_larger(frame->softening2, pole->softening2), kind.softening);
    local_add(local, &separation, pole, frame->radius, kind.measure);
}

typedef struct WalkCounts {
    int sources, near_cells, far_cells;
} WalkCounts;

typedef struct WalkResult {
    PartialSum sum;
    WalkCounts counts;
} WalkResult;

FORMULA void add_sum(PartialSum *sum, PartialSum other) {
    sum->x += other.x;
    sum->y += other.y;
    sum->z += other.z;
    sum->potential += other.potential;
}

FORMULA WalkResult walk_result(const GroupFrame *frame, Vector target, PartialSum from_sources,
                               PartialSum from_cells, const real local[LOCAL_TERMS],
                               WalkCounts counts) {
    WalkResult result = {from_sources, counts};
    add_sum(&result.sum, from_cells);
    add_sum(&result.sum, local_value(local, vector_minus(target, frame->middle), frame->radius));
    return result;
}

/* A body's work is in units of one source's cost. It counts the idle lanes of a small group, and
 * the building of the tree. */
FORMULA void walk_finish_body(const Workspace *w, const Group *group, int body,
                              const WalkResult *result) {
    const PartialSum sum = result->sum;
    const WalkCounts counts = result->counts;
    const Gravitation gravitation = {{sum.x, sum.y, sum.z}, w->update.measure ? sum.potential : 0};
    w->gravitation[body] = gravitation;
    const int64_t cost =
        (int64_t)counts.sources + 3 * (int64_t)counts.near_cells + counts.far_cells;
    w->bodies[body].work = (int)fmin((double)cost * GROUP_BODIES / group->count + 800, 1e9);
    if (body == group->first)
        atomic_add_wide(&w->counters->interactions,
                        ((int64_t)counts.sources + counts.near_cells) * group->count +
                            counts.far_cells);
}
