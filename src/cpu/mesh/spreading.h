/* Spreading and gathering on a CPU. */
#pragma once

#include "mesh/fft.h"
#include "mesh/stencil.h"

/* Where a particle's mesh points are in the patch. */
typedef struct Places {
    int along[3][HIGHEST_ORDER];
    bool wraps[3];
    bool inside;
} Places;

FORMULA void find_places(Places *places, const Spreading *spreading, const MeshPoint *point,
                         int order) {
    places->inside = true;
    for (int axis = 0; axis < 3; axis++) {
        const int size = spreading->size[axis];
        const int extent = spreading->patch.extent[axis];
        const int first = place_in_patch(spreading, axis, point_cell(spreading, point, axis));
        for (int j = 0; j < order; j++)
            places->along[axis][j] = first + j - (first + j >= size ? size : 0);
        places->wraps[axis] = first + order > size;
        places->inside &= extent == size || first + order <= extent;
    }
}

FORMULA size_t row_start(const Spreading *spreading, const Places *places, int y, int z) {
    const int *extent = spreading->patch.extent;
    return (size_t)(places->along[2][z] * extent[1] + places->along[1][y]) * (size_t)extent[0];
}

FORMULA void spread_point(const Spreading *spreading, const MeshPoint *point, Share planes,
                          int order) {
    Places places;
    find_places(&places, spreading, point, order);
    if (!places.inside)
        return;
    Stencil stencil;
    stencil_fill_to_spread(&stencil, spreading, point, order);
    real across[HIGHEST_ORDER][HIGHEST_ORDER];
    for (int y = 0; y < order; y++)
        for (int x = 0; x < order; x++)
            across[y][x] = stencil.weights[0][x] * stencil.weights[1][y];
    for (int z = 0; z < order; z++) {
        if ((unsigned)(places.along[2][z] - planes.first) >= (unsigned)planes.count)
            continue;
        for (int y = 0; y < order; y++) {
            coordinate *row = (coordinate *)spreading->sums + row_start(spreading, &places, y, z);
            coordinate terms[HIGHEST_ORDER];
            for (int x = 0; x < order; x++)
                terms[x] = sum_term(across[y][x], stencil.weights[2][z]);
            if (places.wraps[0])
                for (int x = 0; x < order; x++)
                    row[places.along[0][x]] += terms[x];
            else
                for (int x = 0, first = places.along[0][0]; x < order; x++)
                    (row + first)[x] += terms[x];
        }
    }
}

FORMULA void spread_planes(const Spreading *shared, Share planes) {
    const Spreading spreading = *shared; /* which no store can change */
    const MeshPoint *points = spreading.points;
    for (const MeshPoint *point = points; point < points + spreading.count; point++) {
        const int last = point_cell(&spreading, point, 2) + spreading.order - 1;
        if (point->weight == 0 || place_in_patch(&spreading, 2, last - planes.first) >=
                                      planes.count + spreading.order - 1)
            continue;
#define SPREAD_AT(constant)                                                                        \
    if (spreading.order == (constant))                                                             \
        spread_point(&spreading, point, planes, constant);
        EACH_ORDER(SPREAD_AT)
    }
}

FORMULA MeshForce force_on_point(const Spreading *spreading, const MeshPoint *point, int order) {
    Places places;
    find_places(&places, spreading, point, order);
    if (!places.inside)
        return (MeshForce){0};
    const real *potential = spreading->potential;
    const real *corner = potential + row_start(spreading, &places, 0, 0) + places.along[0][0];
    int row = spreading->patch.extent[0];
    int plane = row * spreading->patch.extent[1];
    real copy[HIGHEST_ORDER * HIGHEST_ORDER * HIGHEST_ORDER];
    if (places.wraps[0] || places.wraps[1] || places.wraps[2]) {
        corner = copy;
        row = order;
        plane = order * order;
        for (int z = 0; z < order; z++)
            for (int y = 0; y < order; y++)
                for (int x = 0; x < order; x++)
                    copy[z * plane + y * row + x] =
                        potential[row_start(spreading, &places, y, z) + places.along[0][x]];
    }
    return stencil_force(spreading, point, corner, row, plane, order);
}

FORMULA void gather_point(const Spreading *spreading, int i) {
#define GATHER_AT(constant)                                                                        \
    if (spreading->order == (constant))                                                            \
        ((MeshForce *)spreading->forces)[i] =                                                      \
            force_on_point(spreading, (const MeshPoint *)spreading->points + i, constant);
    EACH_ORDER(GATHER_AT)
}
