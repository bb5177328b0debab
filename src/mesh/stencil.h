/* The mesh points that one particle reaches, and the formulas of spreading and gathering. Callers
 * pass the order as a constant. */
#pragma once

#include "mesh/kernels.h"
#include "mesh/point.h"
#include "mesh/sums.h"

#define SPREADING_CONSTANT(spreading, name) ((spreading)->WITH_PRECISION(constants).name)

FORMULA uint64_t point_in_cells(const Spreading *spreading, const MeshPoint *point, int axis) {
    const uint64_t range = (uint64_t)1 << RANGE_BITS;
    return (point->at[axis] & (range - 1)) * (uint32_t)spreading->size[axis];
}

/* The first of its mesh points. */
FORMULA int point_cell(const Spreading *spreading, const MeshPoint *point, int axis) {
    return (int)(point_in_cells(spreading, point, axis) >> RANGE_BITS);
}

/* A mesh point's place along the patch, which is past its extent if it is outside. The point may be
 * up to one box outside the mesh, on either side. */
FORMULA int place_in_patch(const Spreading *spreading, int axis, int point) {
    const int size = spreading->size[axis];
    int place = point - spreading->patch.first[axis];
    for (int turn = 0; turn < 2; turn++)
        place += place < 0 ? size : place >= size ? -size : 0;
    return place;
}

typedef struct Stencil {
    real weights[3][HIGHEST_ORDER];
    real slopes[3][HIGHEST_ORDER];
} Stencil;

FORMULA void stencil_fill(Stencil *stencil, const Spreading *spreading, const MeshPoint *point,
                          int order) {
    const coordinate middle = (coordinate)1 << (RANGE_BITS - 1);
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const real t =
            coordinate_difference((coordinate)point_in_cells(spreading, point, axis), middle) *
            ((real)0.5 / (real)middle);
        UNROLLED
        for (int j = 0; j < order; j++) {
            const real *coefficients = SPREADING_CONSTANT(spreading, window)[j];
            real slope = coefficients[WINDOW_TERMS(order) - 1];
            real weight = real_fma(slope, t, coefficients[WINDOW_TERMS(order) - 2]);
            UNROLLED
            for (int n = WINDOW_TERMS(order) - 3; n >= 0; n--) {
                slope = real_fma(slope, t, weight);
                weight = real_fma(weight, t, coefficients[n]);
            }
            stencil->weights[axis][j] = weight;
            stencil->slopes[axis][j] = slope;
        }
    }
}

/* Afterwards, a mesh point's term is sum_term() of its x weight times its y weight, and its z weight.
 */
FORMULA void stencil_fill_to_spread(Stencil *stencil, const Spreading *spreading,
                                    const MeshPoint *point, int order) {
    stencil_fill(stencil, spreading, point, order);
    const real amount = point->weight * SPREADING_CONSTANT(spreading, to_sum);
    UNROLLED
    for (int j = 0; j < order; j++)
        stencil->weights[2][j] *= amount;
}

/* From the potential at its points, of which the first is `corner`. Sums run over y, then z, then x,
 * so a CPU can take all x at once. */
FORMULA MeshForce stencil_force(const Spreading *spreading, const MeshPoint *point,
                                const real *corner, int row, int plane, int order) {
    Stencil stencil;
    stencil_fill(&stencil, spreading, point, order);
    real columns[3][HIGHEST_ORDER] = {{0}};
    UNROLLED
    for (int z = 0; z < order; z++) {
        real value[HIGHEST_ORDER] = {0};
        real slope[HIGHEST_ORDER] = {0};
        UNROLLED
        for (int y = 0; y < order; y++)
            for (int x = 0; x < order; x++) {
                const real potential = corner[z * plane + y * row + x];
                value[x] = real_fma(stencil.weights[1][y], potential, value[x]);
                slope[x] = real_fma(stencil.slopes[1][y], potential, slope[x]);
            }
        for (int x = 0; x < order; x++) {
            columns[0][x] = real_fma(stencil.weights[2][z], value[x], columns[0][x]);
            columns[1][x] = real_fma(stencil.weights[2][z], slope[x], columns[1][x]);
            columns[2][x] = real_fma(stencil.slopes[2][z], value[x], columns[2][x]);
        }
    }
    MeshForce force = {{0, 0, 0}, 0};
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        real slope = 0;
        for (int x = 0; x < order; x++)
            slope = real_fma(axis == 0 ? stencil.slopes[0][x] : stencil.weights[0][x],
                             columns[axis][x], slope);
        for (int k = 0; k < 3; k++)
            force.value[k] = real_fma(slope * point->weight,
                                      SPREADING_CONSTANT(spreading, to_force)[axis][k], force.value[k]);
    }
    return force;
}
