/* A batch of particles that sum the same sources, laid out for SIMD across them. */
#pragma once

#include "cpu/gravity/kernels.h"
#include "physics/gravity_pair.h"

typedef struct Targets {
    real at[3][GROUP_BODIES];
    real softening2[GROUP_BODIES];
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
}

FORMULA Vector target_position(const Targets *targets, int lane) {
    return (Vector){targets->at[0][lane], targets->at[1][lane], targets->at[2][lane]};
}

typedef struct LaneSums {
    real parts[4][GROUP_BODIES];
} LaneSums;

FORMULA PartialSum lane_sum(const LaneSums *sums, int lane) {
    return (PartialSum){sums->parts[0][lane], sums->parts[1][lane], sums->parts[2][lane],
                        sums->parts[3][lane]};
}

FORMULA void set_lane_sum(LaneSums *sums, int lane, PartialSum sum) {
    sums->parts[0][lane] = sum.x;
    sums->parts[1][lane] = sum.y;
    sums->parts[2][lane] = sum.z;
    sums->parts[3][lane] = sum.potential;
}

/* Calls `function` with a constant PairKind after its other arguments, so that its loops are
 * compiled for each. */
#define CALL_WITH_KIND(softening, measure, function, ...)                                          \
    ((softening) == PLUMMER  ? CALL_AS(PLUMMER, measure, function, __VA_ARGS__)                    \
     : (softening) == SPLINE ? CALL_AS(SPLINE, measure, function, __VA_ARGS__)                     \
                             : CALL_AS(NEWTON, measure, function, __VA_ARGS__))
#define CALL_AS(softening, measure, function, ...)                                                 \
    ((measure) ? function(__VA_ARGS__, (PairKind){softening, true})                                \
               : function(__VA_ARGS__, (PairKind){softening, false}))

FORMULA void add_sources(LaneSums *sums, const Targets *targets, const Source *sources, int first,
                         int end, PairKind kind) {
    const int lanes = targets->lanes & -8;
    for (int index = first; index < end; index++) {
        const Source *source = &sources[index];
        PointMass point = point_mass_from(source->at, source->mass, targets->centre);
        real softening2 = softening2_of(source->softening2);
        int own_lane = index - targets->first;
        for (int lane = 0; lane < lanes; lane++) {
            PartialSum sum = lane_sum(sums, lane);
            add_point(&sum, target_position(targets, lane), point,
                      real_larger(targets->softening2[lane], softening2), lane == own_lane, kind);
            set_lane_sum(sums, lane, sum);
        }
    }
}
