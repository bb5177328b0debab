/* Spreading and gathering on a CPU. */
#pragma once

#include "mesh/fft.h"
#include "mesh/stencil.h"

/* Calls function(..., order), with the usual orders as constants. */
#define AT_ORDER(order, function, ...)                                                             \
    ((order) == 5 ? function(__VA_ARGS__, 5) : (order) == 6 ? function(__VA_ARGS__, 6) : function(__VA_ARGS__, order))

/* Where a particle's mesh points are in the patch. */
typedef struct Places {
    int first[3];
    bool inside;
    bool in_one_piece; /* none wraps around, nor does the rest of a SIMD vector along x */
} Places;

FORMULA Places places_of(const Spreading *spreading, const MeshPoint *point, int order) {
    Places places = {.inside = true, .in_one_piece = true};
    for (int axis = 0; axis < 3; axis++) {
        const int extent = spreading->patch.extent[axis];
        const int first = place_in_patch(spreading, axis, point_cell(spreading, point, axis));
        places.first[axis] = first;
        places.inside &= extent == spreading->size[axis] || first + order <= extent;
        places.in_one_piece &= first + (axis == 0 ? STENCIL_WIDTH(order) : order) <= extent;
    }
    return places;
}

FORMULA int place_along(const Spreading *spreading, const Places *places, int axis, int j) {
    const int place = places->first[axis] + j;
    return place < spreading->size[axis] ? place : place - spreading->size[axis];
}

FORMULA int row_start(const Spreading *spreading, const Places *places, int y, int z) {
    const int *extent = spreading->patch.extent;
    return (place_along(spreading, places, 2, z) * extent[1] + place_along(spreading, places, 1, y)) * extent[0];
}

FORMULA void spread_point(const Spreading *spreading, const MeshPoint *point, Share planes,
                          int order) {
    const Places places = places_of(spreading, point, order);
    if (!places.inside)
        return;
    Stencil stencil;
    stencil_fill_to_spread(&stencil, spreading, point, order);
    real across[HIGHEST_ORDER][HIGHEST_ORDER];
    for (int y = 0; y < order; y++)
        ALONG_STENCIL(x, order) {
            across[y][x] = stencil.weights[0][x] * stencil.weights[1][y];
        }
    coordinate *sums = spreading->sums;
#pragma GCC unroll 1
    for (int z = 0; z < order; z++) {
        if ((unsigned)(place_along(spreading, &places, 2, z) - planes.first) >= (unsigned)planes.count)
            continue;
        const real along = stencil.weights[2][z];
        coordinate *row = sums + row_start(spreading, &places, 0, z) + places.first[0];
        for (int y = 0; y < order && places.in_one_piece; y++, row += spreading->patch.extent[0])
            ALONG_STENCIL(x, order) {
                row[x] += sum_term(across[y][x], along);
            }
#pragma GCC unroll 1
        for (int y = 0; y < order * !places.in_one_piece; y++)
            for (int x = 0, start = row_start(spreading, &places, y, z); x < order; x++)
                sums[start + place_along(spreading, &places, 0, x)] += sum_term(across[y][x], along);
    }
}

FORMULA void spread_planes(const Spreading *shared, Share planes) {
    const Spreading spreading = *shared; /* which no store can change */
    const MeshPoint *points = spreading.points;
    for (const MeshPoint *point = points; point < points + spreading.count; point++) {
        const int last = point_cell(&spreading, point, 2) + spreading.order - 1;
        if (point->weight != 0 &&
            place_in_patch(&spreading, 2, last - planes.first) < planes.count + spreading.order - 1)
            AT_ORDER(spreading.order, spread_point, &spreading, point, planes);
    }
}

FORMULA MeshForce force_on_point(const Spreading *spreading, const MeshPoint *point, int order) {
    const Places places = places_of(spreading, point, order);
    if (!places.inside)
        return (MeshForce){0};
    const real *potential = spreading->potential;
    const real *corner = potential + row_start(spreading, &places, 0, 0) + places.first[0];
    int row = spreading->patch.extent[0];
    int plane = row * spreading->patch.extent[1];
    real copy[HIGHEST_ORDER * HIGHEST_ORDER * HIGHEST_ORDER];
    if (!places.in_one_piece) {
        corner = copy;
        row = STENCIL_WIDTH(order);
        plane = row * order;
#pragma GCC unroll 1
        for (int k = 0; k < order * order; k++)
            for (int x = 0, start = row_start(spreading, &places, k % order, k / order); x < row; x++)
                copy[k * row + x] = x < order ? potential[start + place_along(spreading, &places, 0, x)] : 0;
    }
    return stencil_force(spreading, point, corner, row, plane, order);
}

FORMULA void gather_point(const Spreading *spreading, int i) {
    const MeshPoint *point = (const MeshPoint *)spreading->points + i;
    ((MeshForce *)spreading->forces)[i] = AT_ORDER(spreading->order, force_on_point, spreading, point);
}
