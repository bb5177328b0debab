/* The mesh points that one particle reaches, and the formulas of spreading and gathering. Callers
 * pass the usual orders as constants. */
#pragma once

#include "mesh/kernels.h"
#include "mesh/point.h"
#include "mesh/sums.h"

#define SPREADING_CONSTANT(spreading, name) ((spreading)->WITH_PRECISION(constants).name)

/* Loops over the points along one edge. A CPU fills up its SIMD vectors, with weights of 0. */
// NOLINTBEGIN(bugprone-macro-parentheses): it declares j
#ifdef __CUDACC__
#define STENCIL_WIDTH(order) (order)
#define ALONG_STENCIL(j, order) for (int j = 0; j < (order); j++)
#else
#define STENCIL_WIDTH(order) ((order) <= 8 ? 8 : HIGHEST_ORDER)
#define ALONG_STENCIL(j, order) _Pragma("omp simd") for (int j = 0; j < STENCIL_WIDTH(order); j++)
#endif
// NOLINTEND(bugprone-macro-parentheses)

FORMULA uint64_t point_in_cells(const Spreading *spreading, const MeshPoint *point, int axis) {
    const uint64_t range = (uint64_t)1 << RANGE_BITS;
    return (point->at[axis] & (range - 1)) * (uint32_t)spreading->size[axis];
}

/* Where the first of a particle's mesh points is in the patch. */
typedef struct Corner {
    int at[3];
    bool inside; /* or the particle has left the region */
} Corner;

FORMULA Corner corner_of(const Spreading *spreading, const MeshPoint *point, int order) {
    Corner corner = {{0, 0, 0}, true};
    for (int axis = 0; axis < 3; axis++) {
        const int extent = spreading->patch.extent[axis];
        const int place = (int)(point_in_cells(spreading, point, axis) >> RANGE_BITS) -
                          spreading->patch.first[axis];
        corner.at[axis] = place < 0 ? place + spreading->size[axis] : place;
        corner.inside &= extent == spreading->size[axis] || corner.at[axis] + order <= extent;
    }
    return corner;
}

/* Brings a place that is past the end of the mesh back to its start. */
FORMULA int wrapped(const Spreading *spreading, int axis, int place) {
    const unsigned back = (unsigned)(place - spreading->size[axis]);
    return (int)(back < (unsigned)place ? back : (unsigned)place);
}

/* The index in the patch of the point that lies so far from a corner. */
FORMULA int patch_index(const Spreading *spreading, const int corner[3], int x, int y, int z) {
    const int *extent = spreading->patch.extent;
    return (wrapped(spreading, 2, corner[2] + z) * extent[1] +
            wrapped(spreading, 1, corner[1] + y)) *
               extent[0] +
           wrapped(spreading, 0, corner[0] + x);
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

FORMULA MeshForce columns_force(const Columns *columns, const Stencil *stencil,
                                const Spreading *spreading, real weight, int order) {
    MeshForce force = {{0, 0, 0}, 0};
    for (int axis = 0; axis < 3; axis++) {
        const real *factors = axis == 0 ? stencil->slopes[0] : stencil->weights[0];
        real slope = factors[0] * columns->sums[axis][0];
        for (int x = 1; x < order; x++)
            slope += factors[x] * columns->sums[axis][x];
        slope *= weight;
        for (int k = 0; k < 3; k++)
            force.value[k] =
                real_fma(slope, SPREADING_CONSTANT(spreading, to_force)[axis][k], force.value[k]);
    }
    return force;
}

/* From a block of the potential in one piece, which starts at the particle's corner. */
FORMULA MeshForce force_from_block(const Spreading *spreading, const MeshPoint *point,
                                   const real *block, int row, int plane, int order) {
    Stencil stencil;
    stencil_fill(&stencil, spreading, point, order);
    Columns columns = {{{0}}};
    for (int z = 0; z < order; z++, block += plane)
        columns_add_plane(&columns, &stencil, z, block, row, order);
    return columns_force(&columns, &stencil, spreading, point->weight, order);
}

/* From the patch, where the particle's points may wrap around. */
FORMULA MeshForce force_from_patch(const Spreading *spreading, const MeshPoint *point,
                                   const Corner *corner, int order) {
    const real *potential = (const real *)spreading->potential;
    const int row = STENCIL_WIDTH(order);
    Stencil stencil;
    stencil_fill(&stencil, spreading, point, order);
    Columns columns = {{{0}}};
    for (int z = 0; z < order; z++) {
        real plane[HIGHEST_ORDER * HIGHEST_ORDER];
        for (int y = 0; y < order; y++)
            for (int x = 0; x < row; x++)
                plane[y * row + x] =
                    x < order ? potential[patch_index(spreading, corner->at, x, y, z)] : 0;
        columns_add_plane(&columns, &stencil, z, plane, row, order);
    }
    return columns_force(&columns, &stencil, spreading, point->weight, order);
}
