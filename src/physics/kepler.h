/* Two bodies as if they were alone, in the user's units. */
#pragma once

#include "physics/model.h"
#include "physics/particle.h"

/* In radians of an orbit: a step that follows it well. */
#define SAFE_STEP_ANGLE 0.1

/* The part of its energy that one body may be off by. A tighter bound is for the total alone. */
static inline double orbit_tolerance(const Model *model) {
    return fmax(model->max_energy_error, 0.01);
}

typedef struct Orbit {
    double mu; /* G times both masses */
    double softening;
    double position[3], velocity[3]; /* of one from the other */
} Orbit;

Orbit orbit_of(const Model *model, const Particle *one, const Particle *other);

/* Per unit of reduced mass; negative if they are bound. */
double orbit_energy(const Orbit *orbit);
double orbit_pericentre(const Orbit *orbit);

/* Leapfrog keeps not the energy, but one that differs from it by this times dt^2. So a run that
 * starts here goes on with an energy that is off by as much. */
double orbit_energy_offset(const Orbit *orbit);

/* A time step that follows the whole orbit, from any start on it. */
double orbit_safe_dt(const Orbit *orbit);
