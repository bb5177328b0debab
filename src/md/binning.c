#include "md/binning.h"

double binning_slack(const Box *box, double cutoff) {
    double extent = 0;
    for (int k = 0; k < 3; k++)
        extent =
            fmax(extent, fabs(box->edges[0][k]) + fabs(box->edges[1][k]) + fabs(box->edges[2][k]));
    /* For reference positions and the fixed-point grid, and for float positions and bin
     * coordinates. */
    return 0x1p-12 * cutoff + 0x1p-20 * extent;
}

Binning binning_plan(const Box *box, const Region *region, double list_cutoff, int64_t particles) {
    double low[3] = {0, 0, 0};
    double extent[3] = {0, 0, 0};
    for (int k = 0; k < 3; k++)
        for (int edge = 0; edge < 3; edge++) {
            double from = region->low[edge] * box->edges[edge][k];
            double to = region->high[edge] * box->edges[edge][k];
            low[k] += fmin(from, to);
            extent[k] += fabs(to - from) / list_cutoff;
        }

    const int margins[3] = {BINS_PER_CUTOFF, STENCIL_ROWS, STENCIL_ROWS};
    /* Bins widen in a sparse region, so that memory follows the particles, not the volume. */
    double most_bins = fmin(8.0 * (double)particles + 4096, 0x1p30);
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
    } while (total > most_bins);

    Binning binning = {.points_per_length = 1 / list_cutoff};
    for (int k = 0; k < 3; k++) {
        double size = fmax(extent[k] / inner[k], 1.0 / margins[k]);
        binning.bins[k] = (int)inner[k] + 2 * margins[k];
        binning.bin_size[k] = (float)size;
        binning.bins_per_length[k] = (float)(1 / size);
        binning.origin[k] = low[k] - margins[k] * size * list_cutoff;
    }
    return binning;
}

bool binnings_are_equal(const Binning *a, const Binning *b) {
    bool equal = a->points_per_length == b->points_per_length;
    for (int k = 0; k < 3; k++)
        equal &= a->bins[k] == b->bins[k] && a->bin_size[k] == b->bin_size[k] &&
                 a->origin[k] == b->origin[k];
    return equal;
}
