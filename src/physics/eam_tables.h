/* An embedded-atom potential as its file tabulates it, in eV and angstroms. */
#pragma once

#include <stddef.h>

enum { MOST_ELEMENTS = 32, ELEMENT_NAME_SIZE = 16, MOST_TABLE_VALUES = 1 << 26 };

typedef struct EamTables {
    int elements; /* 0 if there is no potential */
    char names[MOST_ELEMENTS][ELEMENT_NAME_SIZE];
    double masses[MOST_ELEMENTS];
    char lattices[MOST_ELEMENTS][ELEMENT_NAME_SIZE]; /* as a file's header names them, or empty */
    int density_points, distance_points;
    double density_step, distance_step, cutoff;
    double *values; /* the three kinds of table below, in that order */
} EamTables;

/* F(rho). */
static inline double *eam_embedding(const EamTables *tables, int element) {
    return tables->values + (size_t)element * tables->density_points;
}

/* rho(r) that an atom of `source` gives one of `host`. */
static inline double *eam_density(const EamTables *tables, int source, int host) {
    return eam_embedding(tables, tables->elements) +
           (size_t)(source * tables->elements + host) * tables->distance_points;
}

/* r phi(r). */
static inline double *eam_pair(const EamTables *tables, int row, int column) {
    return eam_density(tables, tables->elements + row, column);
}

static inline size_t eam_value_count(const EamTables *tables) {
    size_t elements = (size_t)tables->elements;
    return elements *
           ((size_t)tables->density_points + 2 * elements * (size_t)tables->distance_points);
}
