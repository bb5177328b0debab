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
    real spline_reach2; /* see frame_needs_spline() */
    Vector half_sides;
} GroupFrame;

FORMULA GroupFrame group_frame(const Group *group, const GravityLaw *law) {
    const Bounds *bounds = &group->region.bounds;
    const double reach =
        1.001 * (NBODY_PERIODIC ? law->most_softening : group->radius + law->most_softening);
    double middle[3];
    bounds_middle(bounds, middle);
    GroupFrame frame = {{0},
                        {0, 0, 0},
                        (real)group->radius,
                        softening2_of(group->most_softening2),
                        (real)(reach * reach),
                        point_mass_from(bounds->high, 0, middle).at};
    if (NBODY_MIXED)
        memcpy(frame.origin, middle, sizeof middle);
    else
        frame.middle = point_mass_from(middle, 0, frame.origin).at;
    return frame;
}

/* The group's frame for the cells and sources of an image. */
FORMULA GroupFrame frame_in_image(const Group *group, const GravityLaw *law, const Image *image) {
    GroupFrame frame = group_frame(group, law);
    for (int k = 0; k < 3; k++)
        frame.origin[k] -= image->shift[k];
    return frame;
}

/* The squared distance to the group's box. */
FORMULA real frame_gap2(const GroupFrame *frame, Vector at) {
    const Vector apart = vector_minus(at, frame->middle);
    const Vector gap = {real_larger(real_absolute(apart.x) - frame->half_sides.x, 0),
                        real_larger(real_absolute(apart.y) - frame->half_sides.y, 0),
                        real_larger(real_absolute(apart.z) - frame->half_sides.z, 0)};
    return vector_dot_plus(gap, gap, 0);
}

/* If not, the law is Newton's for all the bodies. An open box saves time by a rougher test. */
FORMULA bool frame_needs_spline(const GroupFrame *frame, Vector at) {
    if (NBODY_PERIODIC)
        return frame_gap2(frame, at) <= frame->spline_reach2;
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
    Gravitation gravitation = {{sum.x, sum.y, sum.z}, w->update.measure ? sum.potential : 0};
    for (int k = 0; k < 3 && NBODY_PERIODIC; k++)
        gravitation.acceleration[k] += w->gravitation[body].acceleration[k]; /* the mesh's */
    w->gravitation[body] = gravitation;
    const int64_t cost =
        (int64_t)counts.sources + 3 * (int64_t)counts.near_cells + counts.far_cells;
    w->bodies[body].work = (int)fmin((double)cost * GROUP_BODIES / group->count + 800, 1e9);
    if (body == group->first)
        atomic_add_wide(&w->counters->interactions,
                        ((int64_t)counts.sources + counts.near_cells) * group->count +
                            counts.far_cells);
}
