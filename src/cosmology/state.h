/* What the parts of the cosmology engine share. */
#pragma once

#include "cosmology/kernels.h"
#include "gravity/state.h"
#include "mesh/mesh.h"

typedef struct Cosmology {
    Gravity gravity;
    Mesh *mesh;
    Bounds region; /* of the mesh around this rank's bodies, in fractions of the box */
    Comoving comoving;
    void (*destroy_gravity)(Engine *engine);
} Cosmology;

#define RUN_COMOVING(self, loop, items)                                                            \
    cosmology_run(self, (self)->gravity.engine.device->cosmology->loop, items)

static inline void cosmology_run(Cosmology *self, Loop loop, int items) {
    Device *device = self->gravity.engine.device;
    self->comoving.w = self->gravity.w;
    device->run(device, loop, &self->comoving, items);
}

/* long_range.c. All are collective. */
void long_range_start(Cosmology *self);
/* After the tree is built: starts each body's gravitation with the mesh's part. */
void long_range_forces(Cosmology *self);
/* Comoving, of the last step that measured. */
double long_range_energy(Cosmology *self);
PowerSpectrum long_range_power(Engine *engine);

/* step.c */
void cosmology_step(Engine *engine, Update update);
