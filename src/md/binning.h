/* The bins in which a rank looks for neighbours: rows along x that are half a list cutoff wide, cut
 * into short bins so that a search can trim each row to the part inside the sphere.
 *
 * Nothing here shapes the bits. A list may hold extra pairs, and the list cutoff has slack for the
 * float arithmetic, so it never lacks one. */
#pragma once

#include "md/decomposition.h"
#include "physics/forecast.h"

/* Rows on each side of a particle's own that can hold a neighbour. */
enum { STENCIL_ROWS = 2, BINS_PER_CUTOFF = 6 };

typedef struct Binning {
    double origin[3];
    float bin_size[3], bins_per_length[3]; /* lengths are in list cutoffs */
    int bins[3];                           /* with the margin for ghosts */
    double points_per_length;
} Binning;

/* A position from the corner of the bins, in list cutoffs. */
typedef struct BinPoint {
    float x, y, z;
} BinPoint;

/* Bins [first, end), numbered through all rows. */
typedef struct BinSpan {
    int first, end;
} BinSpan;

/* What to add to cutoff + skin so that no rounding in the search can lose a pair. */
double binning_slack(const Box *box, double cutoff);

Binning binning_plan(const Box *box, const Region *region, double list_cutoff, int64_t particles);

bool binnings_are_equal(const Binning *a, const Binning *b);

FORMULA int binning_bin_count(const Binning *binning) {
    return binning->bins[0] * binning->bins[1] * binning->bins[2];
}

FORMULA BinPoint binning_point(const Binning *binning, ReferencePosition reference) {
    BinPoint point = {
        (float)(((double)reference.at[0] - binning->origin[0]) * binning->points_per_length),
        (float)(((double)reference.at[1] - binning->origin[1]) * binning->points_per_length),
        (float)(((double)reference.at[2] - binning->origin[2]) * binning->points_per_length)};
    return point;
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
