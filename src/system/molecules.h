/* Rigid molecules among the particles in host memory. Atoms with one `molecule` other than 0 are a
 * molecule; one alone is as free as those with 0. */
#pragma once

#include "base/comm.h"
#include "physics/model.h"

/* Collective. Makes each molecule's atoms neighbours on one rank, in order of id, but with the odd
 * one of three first: the oxygen. */
void molecules_gather(const Comm *comm, Particles *particles);

/* The rest takes gathered particles. This is the size of the molecule that starts at `first`. */
int64_t molecule_size(const Particles *particles, int64_t first);

bool atoms_are_alike(const Particle *one, const Particle *other);

Triple molecule_positions(const Particle atoms[SITES]);

/* Takes out the motion along the bonds, unless that is only rounding. Returns in how many
 * molecules. */
int64_t molecules_constrain_velocities(Particles *particles);

/* Collective. As heat_draw(), for whole molecules and free atoms. Of the model it reads only the
 * units and the degrees of freedom. */
void heat_draw_rigid(const Comm *comm, const Model *model, Particles *particles, double temperature,
                     uint64_t noise_key);
