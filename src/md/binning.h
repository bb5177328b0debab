/* The bins in which a rank looks for neighbours: rows along x that are half a list cutoff wide, cut
 * into short bins so that a search can trim each row to the part inside the sphere.
 *
 * Where there would be far more bins than particles, the emptier stretches of each axis are
 * squeezed first. No distance grows by that, so a search in the squeezed space finds every pair,
 * and there the particles are about as dense as a liquid's.
 *
 * Nothing here shapes the bits. A list may hold extra pairs, and the list cutoff has slack for the
 * float arithmetic, so it never lacks one. */
#pragma once

#include "md/decomposition.h"
#include "physics/forecast.h"

/* Rows on each side of a particle's own that can hold a neighbour. */
enum { STENCIL_ROWS = 2, BINS_PER_CUTOFF = 6 };

/* Along one axis of the region, in list cutoffs from its corner. */
typedef struct Squeeze {
    double extent, cells_per_length;
    int first, cells; /* in `cell_edges`, where each axis has one edge more than cells */
} Squeeze;

typedef struct Binning {
    double corner[3], points_per_length;
    float bin_size[3], bins_per_length[3]; /* lengths are in list cutoffs */
    float margin[3];                       /* for ghosts */
    int bins[3];                           /* with the margins */
    bool squeezed;
    Squeeze squeezes[3];
    double *cell_edges; /* where each lies once squeezed */
} Binning;

/* A position from the corner of the bins, squeezed, in list cutoffs. */
typedef struct BinPoint {
    float x, y, z;
} BinPoint;

/* Bins [first, end), numbered through all rows. */
typedef struct BinSpan {
    int first, end;
} BinSpan;

/* What to add to cutoff + skin so that no rounding in the search can lose a pair. */
double binning_slack(const Box *box, double cutoff);

/* If the result is `squeezed`, it has no bins before binning_squeeze(). That takes how many of a
 * sample of the particles lie in each cell, and fills `edges` on the host. */
Binning binning_plan(const Box *box, const Region *region, double list_cutoff, int64_t particles);
void binning_squeeze(const Comm *comm, Binning *binning, int64_t particles, const int64_t *counts,
                     double *edges);

FORMULA int binning_edge_count(const Binning *binning) {
    return binning->squeezes[2].first + binning->squeezes[2].cells + 1;
}

FORMULA int binning_bin_count(const Binning *binning) {
    return binning->bins[0] * binning->bins[1] * binning->bins[2];
}

FORMULA double binning_along(const Binning *binning, int axis, ReferencePosition reference) {
    return ((double)reference.at[axis] - binning->corner[axis]) * binning->points_per_length;
}

FORMULA int squeeze_cell(const Squeeze *squeeze, double along) {
    return (int)fmin(fmax(along * squeeze->cells_per_length, 0.0), squeeze->cells - 1.0);
}

/* Nothing is squeezed outside the region. */
FORMULA double binning_squeezed(const Binning *binning, int axis, double along) {
    const Squeeze *squeeze = &binning->squeezes[axis];
    double inside = fmin(fmax(along, 0.0), squeeze->extent);
    int cell = squeeze_cell(squeeze, inside);
    const double *edges = binning->cell_edges + squeeze->first + cell;
    return edges[0] + (inside * squeeze->cells_per_length - cell) * (edges[1] - edges[0]) +
           (along - inside);
}

FORMULA BinPoint binning_point(const Binning *binning, ReferencePosition reference) {
    float at[3];
    for (int k = 0; k < 3; k++) {
        double along = binning_along(binning, k, reference);
        at[k] = (float)((binning->squeezed ? binning_squeezed(binning, k, along) : along) +
                        binning->margin[k]);
    }
    BinPoint point = {at[0], at[1], at[2]};
    return point;
}

/* If not, all that a search from here finds is close enough to be listed. */
FORMULA bool binning_squeezes_near(const Binning *binning, ReferencePosition reference) {
    bool squeezes = false;
    for (int k = 0; k < 3 && binning->squeezed; k++) {
        double along = binning_along(binning, k, reference);
        squeezes |= binning_squeezed(binning, k, along + 1.25) -
                        binning_squeezed(binning, k, along - 1.25) <
                    2.45;
    }
    return squeezes;
}

FORMULA int binning_index(const Binning *binning, int axis, float along, int margin) {
    int index = (int)(along * binning->bins_per_length[axis]);
    int last = binning->bins[axis] - 1 - margin;
    return index < margin ? margin : index > last ? last : index;
}

/* The row from which an owned particle searches: never one of the margin. */
FORMULA int binning_home_row(const Binning *binning, int axis, float along) {
    return binning_index(binning, axis, along, STENCIL_ROWS);
}

FORMULA int binning_row_start(const Binning *binning, int y, int z) {
    return (z * binning->bins[1] + y) * binning->bins[0];
}

FORMULA int binning_bin(const Binning *binning, BinPoint point) {
    return binning_row_start(binning, binning_index(binning, 1, point.y, 0),
                             binning_index(binning, 2, point.z, 0)) +
           binning_index(binning, 0, point.x, 0);
}

/* The squared distance from a coordinate to a row. */
FORMULA float binning_gap2(const Binning *binning, int axis, float along, int row) {
    float gap = fabsf(fmaf((float)row + 0.5F, binning->bin_size[axis], -along)) -
                0.5F * binning->bin_size[axis];
    return gap > 0 ? gap * gap : 0;
}

/* The bins of a row within the list cutoff of `x`, for a row whose squared distance is under 1. */
FORMULA BinSpan binning_stencil_row(const Binning *binning, int row_start, float x, float gap2) {
    float half = float_quick_root(1 - gap2);
    BinSpan span = {row_start + binning_index(binning, 0, x - half, 0),
                    row_start + binning_index(binning, 0, x + half, 0) + 1};
    return span;
}

FORMULA bool points_within_cutoff(BinPoint a, float x, float y, float z) {
    return fmaf(a.z - z, a.z - z, fmaf(a.y - y, a.y - y, (a.x - x) * (a.x - x))) < 1;
}
