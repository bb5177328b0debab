/* The HDF5 snapshots of GADGET, and of SWIFT, AREPO and GIZMO, which share their layout. */
#pragma once

#include "io/hdf5/blocks.h"
#include "io/scan.h"

/* In cgs, the CODATA 2010 value, which AREPO has. */
static const double NEWTON = 6.6738e-8;

/* A dataset of nbody's own, since GADGET's types cannot tell all species apart. */
#define GADGET_SPECIES "NbodySpecies"

/* In cgs. NAN where the file does not tell. */
typedef struct CodeUnits {
    double length, velocity, mass;
} CodeUnits;

/* Mpc, km/s and 1e10 solar masses, as GADGET has them. */
static const CodeUnits COSMOLOGICAL_UNITS = {3.085678e24, 1e5, 1.989e43};

static inline bool units_are_known(CodeUnits units) {
    return units.length > 0 && units.velocity > 0 && units.mass > 0;
}

static inline double unit_of_gravity(CodeUnits units) {
    return units.length * units.velocity * units.velocity / units.mass;
}

/* 100 km/s/Mpc in those units. */
static inline double hubble_of_100(CodeUnits units) {
    return 100 * (units.length / COSMOLOGICAL_UNITS.length) *
           (COSMOLOGICAL_UNITS.velocity / units.velocity);
}

/* The true sizes of units that stand for a length and a mass over h. */
static inline CodeUnits units_without_h(CodeUnits units, double h) {
    return (CodeUnits){units.length / h, units.velocity, units.mass / h};
}

void units_give_names(Frame *frame, CodeUnits units);

/* What the files of a snapshot add up to. */
typedef struct Census {
    int64_t counts[MOST_TYPES];
    double to_cgs[FIELD_COUNT]; /* what the datasets say of their units, or 0 */
    double velocity_scaling;    /* and of the power of a that makes velocities peculiar, or NAN */
    double masses[MOST_TYPES];  /* of one particle of each type, or 0 */
} Census;

/* The part of gadget_scan() that finds the box, the units, G and the softenings. */
void gadget_scan_physics(Scan *scan, const Census *census);

/* Its parts in cosmology.c. The second needs the box, and returns the units' true sizes. */
bool gadget_is_cosmological(Scan *scan, bool has_box);
CodeUnits gadget_scan_cosmology(Scan *scan, const Census *census, CodeUnits units);

FileLayout gadget_lay_out;
