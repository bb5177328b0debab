/* TreePM's division of gravity, with lengths in cutoffs. The mesh gives the smooth part of the law,
 * which is all of it from the cutoff on, and the tree the rest. It is a Splitting of
 * physics/pme_plan.h with fixed numbers, which a GPU holds in its instructions. */
#pragma once

#include "physics/real.h"

/* A least-squares fit to the force of the Kaiser-Bessel function of that shape, within 1.3e-4 of
 * Newton's. */
#define SPLITTING_SHAPE 10
enum { SPLITTING_TERMS = 6 };
#define SPLITTING_FORCES                                                                           \
    { 1, 1.48470138, 1.57549046, 2.29538473, -0.397809382, 2.12453548 }

/* For a unit mass within the cutoff: the mesh's potential E, its acceleration over the distance F,
 * and the derivatives of F by 1 - r^2. A caller pays only for those that it reads. */
typedef struct SmoothPart {
    real potential, force, slope, half_curvature;
} SmoothPart;

FORMULA SmoothPart smooth_part(real distance2) {
    const double forces[SPLITTING_TERMS] = SPLITTING_FORCES;
    const real u = 1 - distance2;
    const real last = (real)forces[SPLITTING_TERMS - 1];
    SmoothPart part = {last / (2 * SPLITTING_TERMS), last, 0, 0};
    UNROLLED
    for (int n = SPLITTING_TERMS - 2; n >= 0; n--) {
        part.half_curvature = real_fma(part.half_curvature, u, part.slope);
        part.slope = real_fma(part.slope, u, part.force);
        part.force = real_fma(part.force, u, (real)forces[n]);
        part.potential = real_fma(part.potential, u, (real)(forces[n] / (2 * n + 2)));
    }
    part.potential = real_fma(part.potential, u, 1);
    return part;
}
