/* The cells of the octree, and the groups of particles that walk it together. Their boxes are those
 * of their particles: the cubes only decide who belongs where. */
#pragma once

#include "gravity/keys.h"
#include "physics/gravity.h"

/* These three shape the tree, and so the bits. A bucket is the largest cell with at most
 * BUCKET_BODIES; it is cut along the curve into groups, and one rank owns all of it. */
enum { LEAF_BODIES = 32, GROUP_BODIES = 32, BUCKET_BODIES = 512 };

/* A walk takes this many sets of siblings off its stack at a time, which fixes the order of its
 * sums on both back ends. It leaves at most one batch of sets of siblings for each level. */
enum {
    PARENTS_PER_BATCH = 4,
    CELLS_PER_BATCH = PARENTS_PER_BATCH * OCTANTS,
    WALK_STACK = CELLS_PER_BATCH * (KEY_LEVELS + 1)
};

/* What a walk reads. */
typedef struct __attribute__((aligned(16))) Cell {
    double centre[3]; /* of mass */
    double open2;     /* a group nearer than this opens the cell; negative if it has no mass */
    double mass;
    double softening2; /* the mean by mass */
    double moments[6]; /* xx, yy, zz, xy, xz, yz about the centre */
    int first, count;  /* its children, or for a leaf its sources */
    bool is_leaf;
} Cell;

typedef struct Bounds {
    double low[3], high[3];
} Bounds;

/* What only the build needs. */
typedef struct CellExtent {
    Bounds bounds;
    double least_softening2, most_softening2;
    int begin, end; /* its bodies on the rank that owns it */
    bool in_bucket;
} CellExtent;

typedef struct Group {
    Bounds bounds;
    int first, count;
    bool needs_double; /* floats from its middle are too coarse for the softening */
} Group;

enum { MOST_CELLS = 1 << 29 };

/* A cell's children as one word of a walk's stack. */
FORMULA uint32_t siblings_of(int first, int count) {
    return (uint32_t)first * OCTANTS + (uint32_t)count - 1;
}

/* The child at `octant` of such a word, or -1. */
FORMULA int sibling_at(uint32_t siblings, int octant) {
    return (uint32_t)octant <= siblings % OCTANTS ? (int)(siblings / OCTANTS) + octant : -1;
}

FORMULA void bounds_include(Bounds *bounds, const double low[3], const double high[3]) {
    for (int k = 0; k < 3; k++) {
        bounds->low[k] = low[k] < bounds->low[k] ? low[k] : bounds->low[k];
        bounds->high[k] = high[k] > bounds->high[k] ? high[k] : bounds->high[k];
    }
}

FORMULA Bounds bounds_empty(void) {
    Bounds bounds = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
    return bounds;
}

FORMULA void bounds_middle(const Bounds *bounds, double middle[3]) {
    for (int k = 0; k < 3; k++)
        middle[k] = 0.5 * (bounds->low[k] + bounds->high[k]);
}

FORMULA double bounds_longest_side(const Bounds *bounds) {
    return fmax(fmax(bounds->high[0] - bounds->low[0], bounds->high[1] - bounds->low[1]),
                bounds->high[2] - bounds->low[2]);
}

/* Rounding keeps order, so what a box opens is opened by any box around it too. */
FORMULA bool bounds_open_cell(const Bounds *bounds, const Cell *cell) {
    double gap[3];
    for (int k = 0; k < 3; k++) {
        double below = bounds->low[k] - cell->centre[k];
        double above = cell->centre[k] - bounds->high[k];
        double outside = below > above ? below : above;
        gap[k] = outside > 0 ? outside : 0;
    }
    return length_squared(gap) <= cell->open2;
}

/* A cell's parts, children or sources, are added in order, about a point inside it. */
typedef struct CellSums {
    double about[3];
    double mass, softening2;
    double first[3], second[6];
    Bounds bounds;
    double least_softening2, most_softening2;
} CellSums;

FORMULA CellSums cell_sums_about(const double point[3]) {
    CellSums sums = {{point[0], point[1], point[2]}, 0, 0, {0}, {0}, bounds_empty(), INFINITY, 0};
    return sums;
}

FORMULA void add_outer_product(double moments[6], double weight, const double vector[3]) {
    for (int k = 0; k < 3; k++)
        moments[k] = fma(weight * vector[k], vector[k], moments[k]);
    moments[3] = fma(weight * vector[0], vector[1], moments[3]);
    moments[4] = fma(weight * vector[0], vector[2], moments[4]);
    moments[5] = fma(weight * vector[1], vector[2], moments[5]);
}

FORMULA void cell_sums_add_point(CellSums *sums, const double at[3], double mass,
                                 double softening2) {
    double offset[3];
    for (int k = 0; k < 3; k++) {
        offset[k] = at[k] - sums->about[k];
        sums->first[k] = fma(mass, offset[k], sums->first[k]);
    }
    add_outer_product(sums->second, mass, offset);
    sums->mass += mass;
    sums->softening2 = fma(mass, softening2, sums->softening2);
}

FORMULA void cell_sums_add_source(CellSums *sums, const Source *source) {
    cell_sums_add_point(sums, source->at, source->mass, source->softening2);
    bounds_include(&sums->bounds, source->at, source->at);
    sums->least_softening2 = fmin(sums->least_softening2, source->softening2);
    sums->most_softening2 = fmax(sums->most_softening2, source->softening2);
}

FORMULA void cell_sums_add_child(CellSums *sums, const Cell *child, const CellExtent *extent) {
    cell_sums_add_point(sums, child->centre, child->mass, child->softening2);
    for (int k = 0; k < 6; k++)
        sums->second[k] += child->moments[k];
    bounds_include(&sums->bounds, extent->bounds.low, extent->bounds.high);
    sums->least_softening2 = fmin(sums->least_softening2, extent->least_softening2);
    sums->most_softening2 = fmax(sums->most_softening2, extent->most_softening2);
}

/* A light cell adds little to any acceleration, so its angle may be wider, up to 1.75 times theta.
 */
FORMULA double opening_angle(const GravityLaw *law, double mass) {
    double widening =
        mass > 0 && mass < law->light_mass ? sqrt(sqrt(sqrt(sqrt(law->light_mass / mass)))) : 1;
    return fmin(law->theta * fmin(widening, 1.75), 1.0);
}

/* Barnes's criterion: the size over theta, plus the offset of the centre of mass. The offset is
 * what keeps a cell open for a satellite in the corner furthest from its mass. */
FORMULA double opening_radius(const GravityLaw *law, const CellSums *sums, const double centre[3]) {
    double offset[3];
    bounds_middle(&sums->bounds, offset);
    for (int k = 0; k < 3; k++)
        offset[k] -= centre[k];
    double size = bounds_longest_side(&sums->bounds);
    /* An expansion knows one Plummer softening, and no spline. */
    double soft = law->spline
                      ? law->most_softening + size
                      : 6 * sqrt(sums->most_softening2 - sums->least_softening2) / law->theta;
    return fmax(size / opening_angle(law, sums->mass), soft) + sqrt(length_squared(offset));
}

FORMULA void cell_complete(const GravityLaw *law, const CellSums *sums, Cell *cell,
                           CellExtent *extent) {
    bool massive = sums->mass > 0;
    double shift[3];
    for (int k = 0; k < 3; k++) {
        shift[k] = massive ? sums->first[k] / sums->mass : 0;
        cell->centre[k] = sums->about[k] + shift[k];
    }
    for (int k = 0; k < 6; k++)
        cell->moments[k] = sums->second[k];
    add_outer_product(cell->moments, -sums->mass, shift);
    cell->mass = sums->mass;
    bool alike = sums->least_softening2 == sums->most_softening2;
    cell->softening2 = alike || !massive ? sums->least_softening2 : sums->softening2 / sums->mass;
    /* Two sources cost less than an expansion. */
    double radius =
        cell->is_leaf && cell->count <= 2 ? INFINITY : opening_radius(law, sums, cell->centre);
    cell->open2 = massive ? radius * radius : -1;
    extent->bounds = sums->bounds;
    extent->least_softening2 = sums->least_softening2;
    extent->most_softening2 = sums->most_softening2;
}

/* Sets the moments of a cell whose sources or children are complete. Summing about the heaviest
 * part keeps the second moments from cancelling. */
FORMULA void cell_add_up(const GravityLaw *law, Cell *cells, CellExtent *extents,
                         const Source *sources, int index) {
    Cell *cell = &cells[index];
    int end = cell->first + cell->count;
    int heaviest = cell->first;
    for (int part = cell->first + 1; part < end; part++)
        if (cell->is_leaf ? sources[part].mass > sources[heaviest].mass
                          : cells[part].mass > cells[heaviest].mass)
            heaviest = part;
    CellSums sums = cell_sums_about(cell->is_leaf ? sources[heaviest].at : cells[heaviest].centre);
    for (int part = cell->first; part < end; part++)
        if (cell->is_leaf)
            cell_sums_add_source(&sums, &sources[part]);
        else
            cell_sums_add_child(&sums, &cells[part], &extents[part]);
    cell_complete(law, &sums, cell, &extents[index]);
}
