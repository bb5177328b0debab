/* The HDF5 snapshots of GADGET, and of SWIFT, AREPO and GIZMO, which share their layout. */
#pragma once

#include "io/hdf5/blocks.h"
#include "io/scan.h"

/* In cgs, the CODATA 2010 value, which AREPO has. */
static const double NEWTON = 6.6738e-8;

/* A dataset of nbody's own, since GADGET's types cannot tell all species apart. */
#define GADGET_SPECIES "NbodySpecies"

/* The part of gadget_scan() that finds the box, G and the softening of the types present. */
void gadget_scan_physics(Scan *scan, const int64_t counts[MOST_TYPES]);

/* Names the frame's units. `to_cgs` has what the datasets say of theirs, or 0. */
void gadget_scan_units(Scan *scan, const double to_cgs[FIELD_COUNT]);

FileLayout gadget_lay_out;
