#include "cosmology/cosmology.h"

#include "base/memory.h"
#include "cosmology/state.h"

static void destroy(Engine *engine) {
    Cosmology *self = (Cosmology *)engine;
    mesh_destroy(self->mesh);
    self->destroy_gravity(engine);
}

Engine *cosmology_create(Engine shared) {
    const Model *model = shared.model;
    Cosmology *self = ALLOCATE(shared.comm, Cosmology, 1);
    gravity_prepare(&self->gravity, shared);
    EngineMethods *methods = &self->gravity.engine.methods;
    self->destroy_gravity = methods->destroy;
    methods->step = cosmology_step;
    methods->power_spectrum = long_range_power;
    methods->destroy = destroy;
    methods->settle = NULL;
    methods->force_test = NULL;

    const double least_softening = 1e-3 * model->spacing * model->gravity.length_scale;
    self->comoving.least_softening2 = least_softening * least_softening;
    self->comoving.box = model->box;
    long_range_start(self);
    return &self->gravity.engine;
}
