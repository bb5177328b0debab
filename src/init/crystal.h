#pragma once

#include "init/unit_cell.h"
#include "system/frame.h"

/* Unit masses on every site of a lattice, sized by cells or particles, per-rank and density. A
 * number of particles that cannot fill it ends the job. */
void crystal_make_whole(const Comm *comm, Frame *frame, const UnitCell *cell);

/* The same for a fluid's start: any number of particles, in a cube with vacancies. */
void crystal_make_fcc(const Comm *comm, Frame *frame);

/* Random velocities with no net momentum, at exactly the given temperature. */
void crystal_heat(const Comm *comm, Frame *frame);
