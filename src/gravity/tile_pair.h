/* One pair of the mixed direct sum, for both partners. */
#pragma once

#include "gravity/workspace.h"
#include "physics/gravity_pair.h"

/* What a loop over pairs is compiled for. The general one gives the plain one's bits. */
typedef struct TileKind {
    bool general; /* any softenings, `rest` and the potential */
    bool spline;
    bool unit_masses; /* the points that fill the last tile are too far away to count */
} TileKind;

/* `rest` is cleared where the task does not need it. */
FORMULA TilePoint tile_point_for(const TileTask *task, TilePoint point) {
    for (int k = 0; k < 3; k++)
        point.rest[k] = task->needs_rest ? point.rest[k] : 0;
    point.softening2 = softening2_of(point.softening2);
    return point;
}

FORMULA void tile_pair(const TilePoint *target, const TilePoint *source, bool is_self,
                       TileKind kind, PartialSum *on_target, PartialSum *on_source) {
    Vector apart = {source->at[0] - target->at[0], source->at[1] - target->at[1],
                    source->at[2] - target->at[2]};
    float softening2 = source->softening2;
    if (kind.general) {
        apart.x += source->rest[0] - target->rest[0];
        apart.y += source->rest[1] - target->rest[1];
        apart.z += source->rest[2] - target->rest[2];
        softening2 = real_larger(softening2, target->softening2);
    }
    Strength strength = pair_strength(apart, softening2, kind.spline ? SPLINE : PLUMMER);
    add_along(on_target, apart, (kind.unit_masses ? 1 : source->mass) * strength.cube);
    add_along(on_source, apart, -(kind.unit_masses ? 1 : target->mass) * strength.cube);
    if (kind.general) {
        on_target->potential += potential_of(strength, real_choose(is_self, 0, source->mass));
        on_source->potential += potential_of(strength, target->mass);
    }
}

FORMULA void tile_sums_add_all(const Workspace *w, int source, PartialSum acceleration) {
    if (source >= w->source_count)
        return;
    float mass = w->common_mass > 0 ? (float)w->common_mass : 1;
    tile_sums_add(w->tile_sums, source, 0, mass * acceleration.x);
    tile_sums_add(w->tile_sums, source, 1, mass * acceleration.y);
    tile_sums_add(w->tile_sums, source, 2, mass * acceleration.z);
    if (w->update.measure)
        tile_sums_add(w->tile_sums, source, 3, mass * acceleration.potential);
}

FORMULA bool tile_task_is_plain(const Workspace *w, const TileTask *task) {
    return !w->update.measure && !w->law.spline && w->law.one_softening && !task->needs_rest;
}
