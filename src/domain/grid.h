/* The cells in which a rank looks for neighbours: rows along x that are half a reach wide, cut
 * into short cells so that a search can trim each row to its chord through the sphere.
 *
 * Nothing here shapes the bits. A list may hold extra pairs, and `reach` has slack for the float
 * arithmetic, so it never lacks one. */
#pragma once

#include "domain/decomposition.h"
#include "physics/forecast.h"

/* Rows on each side of a particle's own that can hold a neighbour. */
enum { ROW_REACH = 2, CELLS_PER_REACH = 6 };

typedef struct Grid {
    double origin[3];
    float cell_size[3], cells_per_length[3]; /* lengths are in reaches */
    int cells[3];                            /* with the margin for ghosts */
    double places_per_length;
} Grid;

/* A position from the grid's origin, in reaches. */
typedef struct Place {
    float x, y, z;
} Place;

/* Cells [first, end) of the whole grid. */
typedef struct CellSpan {
    int first, end;
} CellSpan;

/* What to add to cutoff + skin so that no rounding in the search can lose a pair. */
double grid_slack(const Box *box, double cutoff);

Grid grid_plan(const Box *box, const Region *region, double reach, int64_t particles);

bool grids_are_equal(const Grid *a, const Grid *b);

FORMULA int grid_cell_count(const Grid *grid) {
    return grid->cells[0] * grid->cells[1] * grid->cells[2];
}

FORMULA Place grid_place(const Grid *grid, AnchorPosition anchor) {
    Place place = {(float)(((double)anchor.at[0] - grid->origin[0]) * grid->places_per_length),
                   (float)(((double)anchor.at[1] - grid->origin[1]) * grid->places_per_length),
                   (float)(((double)anchor.at[2] - grid->origin[2]) * grid->places_per_length)};
    return place;
}

FORMULA int grid_index(const Grid *grid, int axis, float along, int margin) {
    int index = (int)(along * grid->cells_per_length[axis]);
    int last = grid->cells[axis] - 1 - margin;
    return index < margin ? margin : index > last ? last : index;
}

/* The row from which an owned particle searches: never one of the margin. */
FORMULA int grid_home_row(const Grid *grid, int axis, float along) {
    return grid_index(grid, axis, along, ROW_REACH);
}

FORMULA int grid_row_start(const Grid *grid, int y, int z) {
    return (z * grid->cells[1] + y) * grid->cells[0];
}

FORMULA int grid_cell(const Grid *grid, Place place) {
    return grid_row_start(grid, grid_index(grid, 1, place.y, 0), grid_index(grid, 2, place.z, 0)) +
           grid_index(grid, 0, place.x, 0);
}

/* The squared distance from a coordinate to a row. */
FORMULA float grid_gap2(const Grid *grid, int axis, float along, int row) {
    float gap = fabsf(fmaf((float)row + 0.5F, grid->cell_size[axis], -along)) -
                0.5F * grid->cell_size[axis];
    return gap > 0 ? gap * gap : 0;
}

FORMULA float grid_root(float value) {
#ifdef __CUDA_ARCH__
    float root;
    asm("sqrt.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(value));
    return root;
#else
    return sqrtf(value);
#endif
}

/* The cells of a row within reach of `x`, for a row whose squared distance is under 1. */
FORMULA CellSpan grid_chord(const Grid *grid, int row_start, float x, float gap2) {
    float half = grid_root(1 - gap2);
    CellSpan span = {row_start + grid_index(grid, 0, x - half, 0),
                     row_start + grid_index(grid, 0, x + half, 0) + 1};
    return span;
}

FORMULA bool places_within_reach(Place a, float x, float y, float z) {
    return fmaf(a.z - z, a.z - z, fmaf(a.y - y, a.y - y, (a.x - x) * (a.x - x))) < 1;
}
