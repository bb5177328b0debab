/* The HDF5 snapshots of GADGET, and of SWIFT, AREPO and GIZMO, which share their layout. */
#pragma once

#include "io/blocks.h"
#include "io/survey.h"

enum { MOST_TYPES = MOST_KINDS };

/* In cgs, the CODATA 2010 value, which AREPO has. */
static const double NEWTON = 6.6738e-8;

/* A dataset of nbody's own, since GADGET's types cannot tell all species apart. */
#define GADGET_SPECIES "NbodySpecies"

/* The part of gadget_survey() that finds the box, G and the softening of the types present. */
void gadget_survey_physics(Survey *survey, const int64_t counts[MOST_TYPES]);

/* Names the frame's units. `to_cgs` has what the datasets say of theirs, or 0. */
void gadget_survey_units(Survey *survey, const double to_cgs[COLUMN_COUNT]);

FileLayout gadget_lay_out;
