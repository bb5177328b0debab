/* The cells of the octree and their moments. A cell's box is that of its massive bodies: the cubes
 * only decide who belongs where. */
#pragma once

#include "gravity/bounds.h"
#include "gravity/keys.h"
#include "physics/gravity.h"

/* These three shape the tree, and so the bits. A bucket is the largest cell with at most
 * BUCKET_BODIES; it is cut along the curve into groups, and one rank owns all of it. */
enum { LEAF_BODIES = 20, GROUP_BODIES = 32, BUCKET_BODIES = 512 };

enum { MOST_CELLS = 1 << 28, NO_CELL = -1 };

/* What a walk reads. Floats are finer than the error of the expansion. */
typedef struct __attribute__((aligned(16))) Cell {
    double centre[3]; /* of mass */
    double mass;
    double error2;    /* the square of its force's error, times the tenth power of the distance */
    float moments[6]; /* xx, yy, zz, xy, xz, yz about the centre */
    float softening2; /* the mean by mass */
    float open2;      /* any group nearer than this opens the cell */
    int first;        /* of its children, or for a leaf its sources */
    unsigned count : 30, is_leaf : 1;
    unsigned is_low : 1; /* a leaf, or a parent of leaves alone */
} Cell;

/* A cell's children as one word. */
typedef uint32_t Siblings;

FORMULA Siblings siblings_of(int first, int count) {
    return (uint32_t)first * OCTANTS + (uint32_t)count - 1;
}

FORMULA int siblings_count(Siblings siblings) {
    return (int)(siblings % OCTANTS) + 1;
}

FORMULA int sibling_at(Siblings siblings, int octant) {
    return octant < siblings_count(siblings) ? (int)(siblings / OCTANTS) + octant : NO_CELL;
}

/* What a cell's parent needs besides the Cell. */
typedef struct __attribute__((aligned(16))) CellExtent {
    Bounds bounds;
    double least_softening2, most_softening2;
    int height; /* levels below it */
} CellExtent;

FORMULA double cell_trace(const Cell *cell) {
    return fabs((double)cell->moments[0] + cell->moments[1] + cell->moments[2]);
}

/* A GPU's thread waits once for all these. The last of `count` fills what is left. */
enum { SOURCES_AT_ONCE = 8 };

FORMULA void load_sources(Source sources[SOURCES_AT_ONCE], const Source *first, int count) {
    UNROLLED
    for (int k = 0; k < SOURCES_AT_ONCE; k++)
        sources[k] = first[k < count ? k : count - 1];
}

/* A cell's parts, children or sources, are added in order, about the first that has mass. */
typedef struct CellSums {
    double about[3];
    double mass, softening2;
    double first[3], second[6];
    CellExtent extent;
} CellSums;

FORMULA void add_outer_product(double moments[6], double weight, const double vector[3]) {
    for (int k = 0; k < 3; k++)
        moments[k] = fma(weight * vector[k], vector[k], moments[k]);
    moments[3] = fma(weight * vector[0], vector[1], moments[3]);
    moments[4] = fma(weight * vector[0], vector[2], moments[4]);
    moments[5] = fma(weight * vector[1], vector[2], moments[5]);
}

FORMULA void cell_sums_add(CellSums *sums, const Source *point, const CellExtent *extent) {
    double offset[3];
    for (int k = 0; k < 3; k++) {
        sums->about[k] = sums->mass > 0 ? sums->about[k] : point->at[k];
        offset[k] = point->at[k] - sums->about[k];
        sums->first[k] = fma(point->mass, offset[k], sums->first[k]);
    }
    add_outer_product(sums->second, point->mass, offset);
    sums->mass += point->mass;
    sums->softening2 = fma(point->mass, point->softening2, sums->softening2);
    CellExtent *all = &sums->extent;
    bounds_include(&all->bounds, extent->bounds.low, extent->bounds.high);
    all->least_softening2 = smaller(all->least_softening2, extent->least_softening2);
    all->most_softening2 = larger(all->most_softening2, extent->most_softening2);
    all->height = extent->height < all->height ? all->height : extent->height + 1;
}

FORMULA void cell_sums_add_sources(CellSums *sums, const Source *first, int count) {
    Source sources[SOURCES_AT_ONCE];
    for (int done = 0; done < count; done += SOURCES_AT_ONCE) {
        load_sources(sources, first + done, count - done);
        UNROLLED
        for (int k = 0; k < SOURCES_AT_ONCE; k++) {
            const double *at = sources[k].at;
            const double softening2 = sources[k].softening2;
            const CellExtent extent = {
                {{at[0], at[1], at[2]}, {at[0], at[1], at[2]}}, softening2, softening2, -1};
            if (done + k < count && sources[k].mass > 0)
                cell_sums_add(sums, &sources[k], &extent);
        }
    }
}

/* The last child stands in for missing ones, without its mass. A loop with no branch lets a GPU
 * overlap its loads, on which the whole build waits. */
FORMULA void cell_sums_add_children(CellSums *sums, const Cell *children, const CellExtent *extents,
                                    int count) {
    UNROLLED
    for (int octant = 0; octant < OCTANTS; octant++) {
        const bool exists = octant < count;
        const Cell child = children[exists ? octant : count - 1];
        const Source point = {{child.centre[0], child.centre[1], child.centre[2]},
                              exists ? child.mass : 0,
                              child.softening2};
        cell_sums_add(sums, &point, &extents[exists ? octant : count - 1]);
        for (int k = 0; k < 6; k++)
            sums->second[k] += exists ? child.moments[k] : 0;
    }
}

/* An expansion converges as if the cell were this much further away, squared. */
FORMULA double smoothness2(const GravityLaw *law, double softening2) {
    return softening2 * (0.3 * plummer_softening2(law, 1));
}

/* However light a cell is, its expansion must converge, which softening helps it to. It must not
 * hold the target, and it knows only one softening. */
FORMULA double least_distance2(const GravityLaw *law, const CellExtent *extent, double radius) {
    const double converging = radius * (1 / smaller(1.75 * law->theta, 0.95));
    const double spread2 = extent->most_softening2 - extent->least_softening2;
    double soft = 0;
    if (spread2 > 0)
        soft = law->spline ? sqrt(extent->most_softening2) : 6 * sqrt(spread2) / law->theta;
    return larger(converging * converging - smoothness2(law, extent->least_softening2),
                  (radius + soft) * (radius + soft));
}

FORMULA void cell_complete(const GravityLaw *law, const CellSums *sums, Cell *cell) {
    const CellExtent *extent = &sums->extent;
    const bool massive = sums->mass > 0;
    const double per_mass = massive ? 1 / sums->mass : 0;
    double shift[3];
    double moments[6];
    for (int k = 0; k < 3; k++) {
        shift[k] = sums->first[k] * per_mass;
        cell->centre[k] = sums->about[k] + shift[k];
    }
    memcpy(moments, sums->second, sizeof moments);
    add_outer_product(moments, -sums->mass, shift);
    for (int k = 0; k < 6; k++)
        cell->moments[k] = (float)moments[k];
    cell->mass = sums->mass;
    cell->is_low = extent->height <= 1;
    const bool alike = extent->least_softening2 == extent->most_softening2;
    cell->softening2 = (float)(alike ? extent->least_softening2 : sums->softening2 * per_mass);

    /* Salmon and Warren's bound on the first term left out, from the second moment. */
    const double radius = massive ? bounds_radius_about(&extent->bounds, cell->centre) : 0;
    const double error = 4 * cell_trace(cell) * radius;
    cell->error2 = error * error;
    cell->open2 = massive ? (float)(least_distance2(law, extent, radius) * (1 + 0x1p-20)) : -1;
}

/* Sets the moments of a cell whose sources or children are complete. Only a leaf has `sources`. */
FORMULA void cell_add_up(const GravityLaw *law, Cell *cells, CellExtent *extents,
                         const Source *sources, int index, int first, int count) {
    Cell cell = {{0}, 0, 0, {0}, 0, 0, first, (unsigned)count, sources != NULL, 0};
    CellSums sums = {{0}, 0, 0, {0}, {0}, {bounds_empty(), INFINITY, 0, 0}};
    if (sources)
        cell_sums_add_sources(&sums, sources + first, count);
    else
        cell_sums_add_children(&sums, cells + first, extents + first, count);
    cell_complete(law, &sums, &cell);
    cells[index] = cell;
    extents[index] = sums.extent;
}
