/* Whether the time step can follow a body's orbit. The tidal tensor gives the rate at which the
 * body turns about whatever holds it, in any frame and however light the two are (Grudic and
 * Hopkins 2020). It takes a sum of its own, which few bodies need. */
#pragma once

#include "gravity/workspace.h"

FORMULA void tide_add(double tensor[6], const GravityLaw *law, const Source *target,
                      const double at[3], double mass, double softening2) {
    const double apart[3] = {at[0] - target->at[0], at[1] - target->at[1], at[2] - target->at[2]};
    if (length_squared(apart) == 0 || mass == 0)
        return;
    double distance2 =
        length_squared(apart) + tide_softening2(law, fmax(softening2, target->softening2));
    double rate2 = mass / (distance2 * sqrt(distance2));
    for (int k = 0; k < 3; k++)
        tensor[k] += rate2;
    add_outer_product(tensor, -3 * rate2 / distance2, apart);
}

FORMULA void tide_add_sources(double tensor[6], const Workspace *w, const Source *target, int first,
                              int count) {
    for (const Source *source = w->sources + first; count-- > 0; source++)
        tide_add(tensor, &w->law, target, source->at, source->mass, source->softening2);
}

/* A point opens no cell that its group does not, so this rank has them all. */
FORMULA void tide_add_tree(double tensor[6], const Workspace *w, const Source *target) {
    Region point = {bounds_empty(), INFINITY};
    bounds_include(&point.bounds, target->at, target->at);
    Siblings stack[KEY_LEVELS + 2];
    stack[0] = siblings_of(0, 1);
    for (int size = 1; size > 0;) {
        int last = siblings_count(stack[size - 1]) - 1;
        const Cell *cell = &w->cells[sibling_at(stack[size - 1]--, last)];
        size -= last == 0;
        if (!region_opens(&point, &w->law, cell))
            tide_add(tensor, &w->law, target, cell->centre, cell->mass, cell->softening2);
        else if (cell->is_leaf)
            tide_add_sources(tensor, w, target, cell->first, (int)cell->count);
        else
            stack[size++] = siblings_of(cell->first, (int)cell->count);
    }
}

/* The square of the angular frequency, which is m / r^3 near a point mass. It is given as 0 for a
 * body whose acceleration is too weak for a tide past the law's limit. */
FORMULA double tide_on(const Workspace *w, const Source *target, const double acceleration[3]) {
    const GravityLaw *law = &w->law;
    double size2 =
        fmax(tide_softening2(law, target->softening2), law->least_orbit * law->least_orbit);
    if (!(length_squared(acceleration) > law->tide_limit * law->tide_limit * size2))
        return 0;
    double tensor[6] = {0, 0, 0, 0, 0, 0};
    if (law->solver == SOLVER_TREE)
        tide_add_tree(tensor, w, target);
    else
        tide_add_sources(tensor, w, target, 0, w->source_count);
    return sqrt((length_squared(tensor) + 2 * length_squared(tensor + 3)) / 6);
}
