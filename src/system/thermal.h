/* Velocities that stand for a temperature. All calls are collective, and give the same bits on any
 * ranks. */
#pragma once

#include "base/comm.h"
#include "physics/model.h"
#include "physics/particle.h"

typedef struct Heat {
    double drift[3]; /* the velocity of the centre of mass */
    double mv2;      /* about it */
} Heat;

Heat heat_of(const Comm *comm, const Particles *particles);

/* Takes out the momentum, and scales the velocities to this sum of m v^2. */
void motion_set_energy(const Comm *comm, Particles *particles, double wanted_mv2);

/* The same, and then adds the drift. */
void heat_impose(const Comm *comm, Particles *particles, Heat heat);

/* Maxwell's distribution without momentum, at exactly this temperature as the run counts it. */
void heat_draw(const Comm *comm, const Model *model, Particles *particles, double temperature,
               uint64_t noise_key);
