/* A batch of particles that sum the same sources, laid out for SIMD across them. */
#pragma once

#include "cpu/gravity/kernels.h"
#include "physics/gravity_pair.h"

typedef struct Targets {
    real at[3][GROUP_BODIES];
    real softening2[GROUP_BODIES];
    real sums[4][GROUP_BODIES];
    double centre[3];
    int first; /* source number of the first */
    int lanes; /* the count, in whole vectors */
} Targets;

/* `stride` is the distance in bytes from one target's Source to the next. */
FORMULA void targets_load(Targets *targets, const Source *first, size_t stride, int count) {
    targets->lanes = (count + 7) & -8;
    for (int lane = 0; lane < GROUP_BODIES; lane++) {
        const Source *source =
            (const Source *)((const char *)first + (lane < count ? lane : 0) * stride);
        for (int k = 0; k < 3; k++)
            targets->at[k][lane] = (real)(source->at[k] - targets->centre[k]);
        targets->softening2[lane] = softening2_of(source->softening2);
    }
    memset(targets->sums, 0, sizeof targets->sums);
}

FORMULA Vector target_position(const Targets *targets, int lane) {
    return (Vector){targets->at[0][lane], targets->at[1][lane], targets->at[2][lane]};
}

FORMULA PartialSum target_sum(const Targets *targets, int lane) {
    return (PartialSum){targets->sums[0][lane], targets->sums[1][lane], targets->sums[2][lane],
                        targets->sums[3][lane]};
}

FORMULA void target_set_sum(Targets *targets, int lane, PartialSum sum) {
    targets->sums[0][lane] = sum.x;
    targets->sums[1][lane] = sum.y;
    targets->sums[2][lane] = sum.z;
    targets->sums[3][lane] = sum.potential;
}

FORMULA void targets_interact_as(Targets *targets, const Source *sources, int first, int end,
                                 PairKind kind) {
    const int lanes = targets->lanes & -8;
    for (int index = first; index < end; index++) {
        const Source *source = &sources[index];
        PointMass point = point_mass_from(source->at, source->mass, targets->centre);
        real softening2 = softening2_of(source->softening2);
        int own_lane = index - targets->first;
        for (int lane = 0; lane < lanes; lane++) {
            PartialSum sum = target_sum(targets, lane);
            add_point(&sum, target_position(targets, lane), point,
                      real_larger(targets->softening2[lane], softening2), lane == own_lane, kind);
            target_set_sum(targets, lane, sum);
        }
    }
}

/* Adds sources [first, end), with a loop compiled for each kind of pair. */
FORMULA void targets_interact(Targets *targets, const Workspace *w, int first, int end) {
    if (w->law.spline)
        targets_interact_as(targets, w->sources, first, end, (PairKind){true, true});
    else if (w->update.measure)
        targets_interact_as(targets, w->sources, first, end, (PairKind){false, true});
    else
        targets_interact_as(targets, w->sources, first, end, (PairKind){false, false});
}

FORMULA void targets_store(const Targets *targets, const Workspace *w, Gravitation *gravitation,
                           int count) {
    for (int lane = 0; lane < count; lane++) {
        PartialSum sum = target_sum(targets, lane);
        gravitation[lane] =
            (Gravitation){{sum.x, sum.y, sum.z}, w->update.measure ? sum.potential : 0};
    }
}
