#pragma once

#include "init/unit_cell.h"
#include "system/frame.h"

/* Unit masses on every site of a lattice, sized by cells or particles, per-rank and density. A
 * number of particles that cannot fill it ends the job. */
void crystal_make_whole(const Comm *comm, Frame *frame, const UnitCell *cell);

/* The same for a fluid's start: any number of particles, in a cube with vacancies. */
void crystal_make_fcc(const Comm *comm, Frame *frame);

/* Whether --particles sets the size, rather than --cells. */
bool is_sized_by_count(const Comm *comm, const Parameters *parameters);

/* What --per-rank multiplies the size by. */
int count_copies(const Comm *comm, const Parameters *parameters);

/* Multiplies the shortest edge by each prime factor in turn, largest first. */
void repeat_for_ranks(int64_t cells[3], int ranks);

/* Random velocities with no net momentum, at exactly the given temperature. */
void crystal_heat(const Comm *comm, Frame *frame);
