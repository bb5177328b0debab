/* The groups of bodies that walk the tree together, and the rule by which they open a cell: its
 * error must be a small part of the group's own acceleration. */
#pragma once

#include "gravity/images.h"

/* A walk takes this many sets of siblings off its stack at a time, which fixes the order of its
 * sums on both back ends. It leaves at most one batch of sets of siblings for each level. */
enum {
    PARENTS_PER_BATCH = 4,
    CELLS_PER_BATCH = PARENTS_PER_BATCH * OCTANTS,
    WALK_STACK = CELLS_PER_BATCH * (KEY_LEVELS + 1)
};

/* Where accelerations are wanted, and the error that one cell may add to them. */
typedef struct Region {
    Bounds bounds;
    double tolerance;
} Region;

typedef struct Group {
    Region region;
    double radius; /* about the middle of its box */
    double least_softening2, most_softening2;
    int first, count;
    int bucket;    /* its cell */
    int root;      /* which of this rank's */
    bool in_float; /* in mixed precision, unless floats from its middle are too coarse */
} Group;

/* A rough acceleration of a group from a few cells, each a cloud as wide as its second moment. */
typedef struct Pull {
    double net[3];
    double gross, largest; /* the sum of the magnitudes, and the largest of them */
    double distances;      /* the sum of each times its magnitude */
} Pull;

FORMULA void pull_add(Pull *pull, const GravityLaw *law, const Group *group, const Cell *cell,
                      bool counts) {
    double apart[3];
    bounds_middle(&group->region.bounds, apart);
    for (int k = 0; k < 3; k++)
        apart[k] = cell->centre[k] - apart[k];
    const double width2 = cell_trace(cell) / (cell->mass > 0 ? cell->mass : 1);
    const double distance2 =
        length_squared(apart) + width2 + group->radius * group->radius + 0x1p-120;
    const double inverse = double_rough_inverse_root(
        distance2 + plummer_softening2(law, larger(cell->softening2, group->most_softening2)));
    if (NBODY_PERIODIC)
        counts &= distance2 < 1;
    const double rate2 = (counts ? cell->mass : 0) * inverse * inverse * inverse;
    for (int k = 0; k < 3; k++)
        pull->net[k] = fma(rate2, apart[k], pull->net[k]);
    const double magnitude = rate2 * (distance2 * double_rough_inverse_root(distance2));
    pull->gross += magnitude;
    pull->distances = fma(rate2, distance2, pull->distances);
    pull->largest = larger(pull->largest, magnitude);
}

FORMULA double allowed_share(const GravityLaw *law) {
    const double theta2 = law->theta * law->theta;
    return theta2 * theta2 / 60;
}

/* In a periodic box, the pull is of cells within the cutoff, and the mesh adds the rest. */
FORMULA double periodic_tolerance(const GravityLaw *law, const Pull *pull, const double mesh[3]) {
    const double net[3] = {pull->net[0] + mesh[0], pull->net[1] + mesh[1], pull->net[2] + mesh[2]};
    return allowed_share(law) * (sqrt(length_squared(net)) + 0.1 * pull->gross);
}

/* The error that one cell may add to the group's accelerations. */
FORMULA double group_tolerance(const Group *group, const GravityLaw *law, const Pull *pull) {
    /* A tenth of the gross pull bounds the work where the pulls cancel. */
    const double whole = sqrt(length_squared(pull->net)) + 0.1 * pull->gross;
    /* Where one cell rules, as a star does its disc, the rest must be right too. */
    const double rest = 4 * (pull->gross - pull->largest);
    /* Most bodies are further from a cell than their group's box is. Those of a satellite, whose
     * groups are mere points to what pulls them, lack that margin. */
    const double usual = law->least_usual_group * pull->distances;
    const double margin =
        usual > 0 ? smaller(larger(group->radius * pull->gross / usual, 0.25), 1) : 1;
    return allowed_share(law) * smaller(margin * whole, larger(rest, whole / 32));
}

/* A cell as a region sees it. */
typedef struct CellView {
    double gap2, softened2;
    double allowed2; /* of Cell.error2 */
} CellView;

FORMULA CellView region_view(const Region *region, const GravityLaw *law, const Cell *cell) {
    const double gap2 = bounds_gap2(&region->bounds, cell->centre);
    const double softened2 = gap2 + smoothness2(law, cell->softening2);
    const double allowed = region->tolerance * (softened2 * softened2);
    CellView view = {gap2, softened2, allowed * allowed * softened2};
    return view;
}

FORMULA bool view_opens(const CellView *view, const Cell *cell) {
    return (view->gap2 <= cell->open2) | (cell->error2 > view->allowed2);
}

/* What a region opens, any wider one of no more tolerance opens too. */
FORMULA bool region_opens(const Region *region, const GravityLaw *law, const Cell *cell) {
    const Cell nearest = NBODY_PERIODIC ? cell_nearest_to(&region->bounds, law, cell) : *cell;
    const CellView view = region_view(region, law, &nearest);
    return view_opens(&view, cell) && !(NBODY_PERIODIC && cell_is_beyond(cell, view.gap2));
}

/* Whether one local expansion can serve the whole group. Its errors add up over the cells, where
 * those of multipoles mostly cancel, so it gets a small share of the tolerance. A cell that rules
 * the acceleration, as a star does its disc's, is worth a sum for each body. */
FORMULA bool view_is_far(const CellView *view, const Group *group, const GravityLaw *law,
                         const Cell *cell) {
    const double per_share = 48;
    const double radius2 = group->radius * group->radius;
    const double error = (cell->mass * radius2 + cell_trace(cell)) * (per_share * group->radius);
    const double allowed_mass = group->region.tolerance * view->softened2;
    const bool far = (6 * radius2 < view->softened2) & (error * error < view->allowed2) &
                     (cell->mass < 64 * allowed_mass);
    if (law->one_softening || (law->spline && view->gap2 >= group->most_softening2))
        return far;
    /* The expansion takes the group's largest softening for all its bodies. */
    const double spread2 =
        group->most_softening2 - larger(group->least_softening2, cell->softening2);
    return far & (2 * per_share * cell->mass * spread2 <= allowed_mass * view->softened2);
}

typedef enum Treatment { CELL_SKIPPED, CELL_OPENED, CELL_NEAR, CELL_FAR } Treatment;

FORMULA Treatment group_treatment(const Group *group, const GravityLaw *law, const Cell *cell) {
    const CellView view = region_view(&group->region, law, cell);
    const Treatment accepted = view_is_far(&view, group, law, cell) ? CELL_FAR : CELL_NEAR;
    if (NBODY_PERIODIC && cell_is_beyond(cell, view.gap2))
        return CELL_SKIPPED;
    return cell->open2 < 0 ? CELL_SKIPPED : view_opens(&view, cell) ? CELL_OPENED : accepted;
}
