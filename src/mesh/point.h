/* A particle as the mesh takes it, and what it gets back. The types are of one precision. */
#pragma once

#include "physics/box.h"
#include "physics/real.h"

typedef struct __attribute__((aligned(16))) MeshPoint {
    coordinate at[3]; /* fractions of the box's edges, in 2^-RANGE_BITS and modulo 1 */
    real weight;
} MeshPoint;

typedef struct __attribute__((aligned(16))) MeshForce {
    real value[3];
    real unused;
} MeshForce;

FORMULA MeshPoint mesh_point(const Box *box, const double position[3], double weight) {
    double fractions[3];
    box_fractions(box, position, fractions);
    MeshPoint point;
    for (int k = 0; k < 3; k++)
        point.at[k] = coordinate_round(fractions[k] * (double)((uint64_t)1 << RANGE_BITS));
    point.weight = (real)weight;
    return point;
}
