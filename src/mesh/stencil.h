/* The mesh points that one particle reaches, and the formulas of spreading and gathering. Callers
 * pass the usual orders as constants. */
#pragma once

#include "mesh/kernels.h"
#include "mesh/point.h"
#include "mesh/sums.h"

#define SPREADING_CONSTANT(spreading, name) ((spreading)->WITH_PRECISION(constants).name)

/* Loops over the points along one edge. A CPU fills up its SIMD vectors, with weights of 0. */
#ifdef __CUDACC__
#define STENCIL_WIDTH(order) (order)
#define ALONG_STENCIL(j, order) for (int j = 0; j < (order); j++)
#else
#define STENCIL_WIDTH(order) ((order) <= 8 ? 8 : HIGHEST_ORDER)
#define ALONG_STENCIL(j, order) _Pragma("omp simd") for (int j = 0; j < STENCIL_WIDTH(order); j++)
#endif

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

/* Horner's rule, for the polynomials and their slopes together. */
FORMULA void stencil_fill_axis(const Spreading *spreading, real t, real *weights, real *slopes,
                               int order) {
    const real(*window)[HIGHEST_ORDER] = SPREADING_CONSTANT(spreading, window);
    const int last = WINDOW_TERMS(order) - 1;
    ALONG_STENCIL(j, order) {
        const real linear = real_fma(window[last][j], t, window[last - 1][j]);
        slopes[j] = real_fma(window[last][j], t, linear);
        weights[j] = real_fma(linear, t, window[last - 2][j]);
    }
    for (int n = last - 3; n >= 0; n--)
        ALONG_STENCIL(j, order) {
            slopes[j] = real_fma(slopes[j], t, weights[j]);
            weights[j] = real_fma(weights[j], t, window[n][j]);
        }
}

FORMULA void stencil_fill(Stencil *stencil, const Spreading *spreading, const MeshPoint *point,
                          int order) {
    const coordinate middle = (coordinate)1 << (RANGE_BITS - 1);
    for (int axis = 0; axis < 3; axis++) {
        const coordinate in_cell = (coordinate)point_in_cells(spreading, point, axis);
        stencil_fill_axis(spreading,
                          coordinate_difference(in_cell, middle) * ((real)0.5 / (real)middle),
                          stencil->weights[axis], stencil->slopes[axis], order);
    }
}

/* Then a mesh point's term is sum_term() of its x weight times its y weight, and its z weight. */
FORMULA void stencil_fill_to_spread(Stencil *stencil, const Spreading *spreading,
                                    const MeshPoint *point, int order) {
    stencil_fill(stencil, spreading, point, order);
    const real amount = point->weight * SPREADING_CONSTANT(spreading, to_sum);
    ALONG_STENCIL(j, order) {
        stencil->weights[2][j] *= amount;
    }
}

/* For each x, sums over y and z: of the potential, and of its slopes along y and z. */
typedef struct Columns {
    real sums[3][HIGHEST_ORDER];
} Columns;

FORMULA void columns_add_plane(Columns *columns, const Stencil *stencil, int z, const real *corner,
                               int row, int order) {
    real value[HIGHEST_ORDER];
    real slope[HIGHEST_ORDER];
    ALONG_STENCIL(x, order) {
        value[x] = stencil->weights[1][0] * corner[x];
        slope[x] = stencil->slopes[1][0] * corner[x];
    }
    for (int y = 1; y < order; y++)
        ALONG_STENCIL(x, order) {
            value[x] = real_fma(stencil->weights[1][y], corner[y * row + x], value[x]);
            slope[x] = real_fma(stencil->slopes[1][y], corner[y * row + x], slope[x]);
        }
    ALONG_STENCIL(x, order) {
        columns->sums[0][x] = real_fma(stencil->weights[2][z], value[x], columns->sums[0][x]);
        columns->sums[1][x] = real_fma(stencil->weights[2][z], slope[x], columns->sums[1][x]);
        columns->sums[2][x] = real_fma(stencil->slopes[2][z], value[x], columns->sums[2][x]);
    }
}

/* From the potential at the particle's mesh points, of which the first is `corner`. */
FORMULA MeshForce stencil_force(const Spreading *spreading, const MeshPoint *point,
                                const real *corner, int row, int plane, int order) {
    Stencil stencil;
    stencil_fill(&stencil, spreading, point, order);
    Columns columns = {{{0}}};
    for (int z = 0; z < order; z++)
        columns_add_plane(&columns, &stencil, z, corner + z * plane, row, order);
    MeshForce force = {{0, 0, 0}, 0};
    for (int axis = 0; axis < 3; axis++) {
        const real *factors = axis == 0 ? stencil.slopes[0] : stencil.weights[0];
        real slope = 0;
        for (int x = 0; x < order; x++)
            slope = real_fma(factors[x], columns.sums[axis][x], slope);
        slope *= point->weight;
        for (int k = 0; k < 3; k++)
            force.value[k] =
                real_fma(slope, SPREADING_CONSTANT(spreading, to_force)[axis][k], force.value[k]);
    }
    return force;
}
