#include "md/binning.h"

#include "base/memory.h"

#include <stdlib.h>

double binning_slack(const Box *box, double cutoff) {
    double extent = 0;
    for (int k = 0; k < 3; k++)
        extent =
            fmax(extent, fabs(box->edges[0][k]) + fabs(box->edges[1][k]) + fabs(box->edges[2][k]));
    /* For reference positions and the fixed-point grid, and for float positions and bin
     * coordinates. */
    return 0x1p-12 * cutoff + 0x1p-20 * extent;
}

enum { MOST_CELLS = 1 << 14 };

/* Memory follows the particles, not the volume. A liquid takes under two bins for each. */
static double most_bins(int64_t particles) {
    return fmin(8.0 * (double)particles + 4096, 0x1p30);
}

/* Returns how many bins these extents take. */
static double lay_out_bins(Binning *binning, const double extents[3]) {
    const int margins[3] = {BINS_PER_CUTOFF, STENCIL_ROWS, STENCIL_ROWS};
    double total = 1;
    for (int k = 0; k < 3; k++) {
        double inner = fmin(fmax(1, floor(extents[k] * margins[k])), 0x1p30);
        double size = fmax(extents[k] / inner, 1.0 / margins[k]);
        binning->bins[k] = (int)inner + 2 * margins[k];
        binning->bin_size[k] = (float)size;
        binning->bins_per_length[k] = (float)(1 / size);
        binning->margin[k] = (float)(margins[k] * size);
        total *= binning->bins[k];
    }
    return total;
}

Binning binning_plan(const Box *box, const Region *region, double list_cutoff, int64_t particles) {
    Binning binning = {.points_per_length = 1 / list_cutoff};
    double extents[3] = {0, 0, 0};
    for (int k = 0, first = 0; k < 3; k++) {
        for (int edge = 0; edge < 3; edge++) {
            double from = region->low[edge] * box->edges[edge][k];
            double to = region->high[edge] * box->edges[edge][k];
            binning.corner[k] += fmin(from, to);
            extents[k] += fabs(to - from) / list_cutoff;
        }
        int cells = (int)fmin(floor(extents[k]) + 1, MOST_CELLS);
        binning.squeezes[k] = (Squeeze){extents[k], cells / fmax(extents[k], 1), first, cells};
        first += cells + 1;
    }
    binning.squeezed = lay_out_bins(&binning, extents) > most_bins(particles);
    return binning;
}

/* A cell's claim on room is its share of the particles, or that of a nearby cell from which they
 * may come, and a little for those that the sample missed. */
static void find_claims(const Squeeze *squeeze, const int64_t *counts, double *claims) {
    enum { NEARBY = 2 };
    int64_t sampled = 1;
    for (int cell = 0; cell < squeeze->cells; cell++)
        sampled += counts[cell];
    for (int cell = 0; cell < squeeze->cells; cell++) {
        int64_t most = 0;
        for (int other = cell - NEARBY; other <= cell + NEARBY; other++)
            if (other >= 0 && other < squeeze->cells && counts[other] > most)
                most = counts[other];
        claims[cell] = (double)most / (double)sampled + 1.0 / 16 / squeeze->cells;
    }
}

/* Gives each cell `room` times its claim, up to its true width. */
static double lay_out_squeezed(Binning *binning, const double *claims, double room, double *edges) {
    double extents[3];
    for (int k = 0; k < 3; k++) {
        const Squeeze *squeeze = &binning->squeezes[k];
        double widest = 1 / squeeze->cells_per_length;
        double edge = edges[squeeze->first] = 0;
        for (int at = squeeze->first; at < squeeze->first + squeeze->cells; at++)
            edges[at + 1] = edge += room * claims[at] < widest ? room * claims[at] : widest;
        extents[k] = edge;
    }
    return lay_out_bins(binning, extents);
}

void binning_squeeze(const Comm *comm, Binning *binning, int64_t particles, const int64_t *counts,
                     double *edges) {
    double *claims = ALLOCATE(comm, double, binning_edge_count(binning));
    for (const Squeeze *axis = binning->squeezes; axis < binning->squeezes + 3; axis++)
        find_claims(axis, counts + axis->first, claims + axis->first);
    /* The most room that fits, to within a tenth. */
    double room = 0x1p-4;
    for (int halvings = 0; halvings < 8; halvings++) {
        double more = room * exp2(ldexp(16, -halvings));
        if (lay_out_squeezed(binning, claims, more, edges) <= most_bins(particles))
            room = more;
    }
    lay_out_squeezed(binning, claims, room, edges);
    free(claims);
}
