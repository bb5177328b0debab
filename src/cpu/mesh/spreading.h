/* Spreading and gathering on a CPU. */
#pragma once

#include "mesh/fft.h"
#include "mesh/stencil.h"

/* Calls function(..., order), with the usual orders as constants. */
#define AT_ORDER(order, function, ...)                                                             \
    ((order) == 5   ? function(__VA_ARGS__, 5)                                                     \
     : (order) == 6 ? function(__VA_ARGS__, 6)                                                     \
                    : function(__VA_ARGS__, order))

/* Whether a SIMD vector from the corner on stays within its row. */
FORMULA bool row_is_long_enough(const Spreading *spreading, const Corner *corner, int order) {
    return corner->at[0] + STENCIL_WIDTH(order) <= spreading->patch.extent[0];
}

FORMULA void spread_point(const Spreading *spreading, const MeshPoint *point, const Corner *corner,
                          Share planes, int order) {
    Stencil stencil;
    stencil_fill_to_spread(&stencil, spreading, point, order);
    real across[HIGHEST_ORDER][HIGHEST_ORDER];
    for (int y = 0; y < order; y++)
        ALONG_STENCIL(x, order) {
            across[y][x] = stencil.weights[0][x] * stencil.weights[1][y];
        }
    coordinate *sums = spreading->sums;
    const bool in_one_piece = row_is_long_enough(spreading, corner, order);
#pragma GCC unroll 1
    for (int z = 0; z < order; z++) {
        if ((unsigned)(wrapped(spreading, 2, corner->at[2] + z) - planes.first) >=
            (unsigned)planes.count)
            continue;
        const real along = stencil.weights[2][z];
        for (int y = 0; y < order && in_one_piece; y++) {
            coordinate *row = sums + patch_index(spreading, corner->at, 0, y, z);
            ALONG_STENCIL(x, order) {
                row[x] += sum_term(across[y][x], along);
            }
        }
        for (int y = 0; y < order && !in_one_piece; y++)
            for (int x = 0; x < order; x++)
                sums[patch_index(spreading, corner->at, x, y, z)] += sum_term(across[y][x], along);
    }
}

FORMULA void spread_planes(const Spreading *shared, Share planes) {
    const Spreading spreading = *shared; /* which no store can change */
    const MeshPoint *points = spreading.points;
    for (const MeshPoint *point = points; point < points + spreading.count; point++) {
        const Corner corner = corner_of(&spreading, point, spreading.order);
        const int to_first =
            wrapped(&spreading, 2, planes.first - corner.at[2] + spreading.size[2]);
        const bool reaches = to_first < spreading.order ||
                             (unsigned)(corner.at[2] - planes.first) < (unsigned)planes.count;
        if (corner.inside && reaches && point->weight != 0)
            AT_ORDER(spreading.order, spread_point, &spreading, point, &corner, planes);
    }
}

FORMULA MeshForce force_on_point(const Spreading *spreading, const MeshPoint *point, int order) {
    const int *extent = spreading->patch.extent;
    const Corner corner = corner_of(spreading, point, order);
    if (!corner.inside)
        return (MeshForce){0};
    if (!row_is_long_enough(spreading, &corner, order) || corner.at[1] + order > extent[1] ||
        corner.at[2] + order > extent[2])
        return force_from_patch(spreading, point, &corner, order);
    const real *block =
        (const real *)spreading->potential + patch_index(spreading, corner.at, 0, 0, 0);
    return force_from_block(spreading, point, block, extent[0], extent[0] * extent[1], order);
}

FORMULA void gather_point(const Spreading *spreading, int i) {
    const MeshPoint *point = (const MeshPoint *)spreading->points + i;
    ((MeshForce *)spreading->forces)[i] =
        AT_ORDER(spreading->order, force_on_point, spreading, point);
}
