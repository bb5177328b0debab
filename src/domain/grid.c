#include "domain/grid.h"

double grid_slack(const Box *box, double cutoff) {
    double extent = 0;
    for (int k = 0; k < 3; k++)
        extent =
            fmax(extent, fabs(box->edges[0][k]) + fabs(box->edges[1][k]) + fabs(box->edges[2][k]));
    /* For anchors and the lattice, and for float positions and places. */
    return 0x1p-12 * cutoff + 0x1p-20 * extent;
}

Grid grid_plan(const Box *box, const Region *region, double reach, int64_t particles) {
    double low[3] = {0, 0, 0};
    double extent[3] = {0, 0, 0};
    for (int k = 0; k < 3; k++)
        for (int edge = 0; edge < 3; edge++) {
            double from = region->low[edge] * box->edges[edge][k];
            double to = region->high[edge] * box->edges[edge][k];
            low[k] += fmin(from, to);
            extent[k] += fabs(to - from) / reach;
        }

    const int margins[3] = {CELLS_PER_REACH, ROW_REACH, ROW_REACH};
    /* Cells widen in a sparse region, so that memory follows the particles, not the volume. */
    double most_cells = fmin(8.0 * (double)particles + 4096, 0x1p30);
    double inner[3];
    double widening = 1;
    double total = 0;
    do {
        total = 1;
        for (int k = 0; k < 3; k++) {
            inner[k] = fmax(1, floor(extent[k] * margins[k] / widening));
            total *= inner[k] + 2 * margins[k];
        }
        widening *= 1.25;
    } while (total > most_cells);

    Grid grid = {.places_per_length = 1 / reach};
    for (int k = 0; k < 3; k++) {
        double size = fmax(extent[k] / inner[k], 1.0 / margins[k]);
        grid.cells[k] = (int)inner[k] + 2 * margins[k];
        grid.cell_size[k] = (float)size;
        grid.cells_per_length[k] = (float)(1 / size);
        grid.origin[k] = low[k] - margins[k] * size * reach;
    }
    return grid;
}

bool grids_are_equal(const Grid *a, const Grid *b) {
    bool equal = a->places_per_length == b->places_per_length;
    for (int k = 0; k < 3; k++)
        equal &= a->cells[k] == b->cells[k] && a->cell_size[k] == b->cell_size[k] &&
                 a->origin[k] == b->origin[k];
    return equal;
}
