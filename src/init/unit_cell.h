/* The crystal structures of metals, and which of them a potential gives an element. */
#pragma once

#include "physics/eam_tables.h"

#include <stdbool.h>

/* A rectangular cell. */
typedef struct UnitCell {
    const char *name;
    int atoms;
    double sites[4][3]; /* in fractions of the edges */
    double edges[3];    /* in lattice constants */
} UnitCell;

extern const UnitCell FCC_CELL;

/* Atoms in a cube of one lattice constant. */
double unit_cell_density(const UnitCell *cell);

typedef struct Crystal {
    UnitCell cell;
    double constant;
    double energy; /* per atom; 0 if the potential binds no such crystal */
} Crystal;

/* The element's fcc, bcc or hcp crystal at zero temperature and pressure. */
Crystal crystal_of_element(const EamTables *tables, int element);
