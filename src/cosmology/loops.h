/* Cosmology's functions of one item. At a step a body has its peculiar velocity a dx/dt, and
 * between steps the momentum a^2 dx/dt in its place. */
#pragma once

#include "cosmology/kernels.h"
#include "gravity/body_kernels.h"
#include "mesh/point.h"

#include <assert.h>

static_assert(sizeof(MeshForce) == sizeof(Gravitation), "one takes the other's place");

/* A tracer's rounds to nothing on the mesh, but still gets a force. */
FORMULA double mesh_weight(const Source *source) {
    return larger(source->mass, 0x1p-400);
}

FORMULA void make_mesh_point(const Comoving *c, int body) {
    const Source *source = &c->w.sources[body];
    ((MeshPoint *)c->mesh_points)[body] =
        mesh_point(&c->scaled_box, source->at, mesh_weight(source));
}

FORMULA void take_mesh_force(const Comoving *c, int body) {
    const double per_weight = 1 / mesh_weight(&c->w.sources[body]);
    for (int k = 0; k < 3; k++)
        c->w.gravitation[body].acceleration[k] *= per_weight;
}

FORMULA void comoving_kick(const Comoving *c, int body, double kick[3]) {
    for (int k = 0; k < 3; k++)
        kick[k] = c->kick * c->w.gravitation[body].acceleration[k];
}

/* Also finds the highest acceleration over softening, which sets the next step's length. */
FORMULA void end_comoving_step(const Comoving *c, int body) {
    const Workspace *w = &c->w;
    Particle *particle = &w->bodies[body].particle;
    const Gravitation sums = w->gravitation[body];
    double kick[3];
    comoving_kick(c, body, kick);
    second_half_kick(&w->update, kick, particle->velocity);
    for (int k = 0; k < 3 && !w->update.drift; k++)
        particle->force[k] = particle->mass * (sums.acceleration[k] * w->law.acceleration_unit);

    StepStatus *status = &w->counters->status;
    const double softening2 =
        larger(plummer_softening2(&w->law, w->sources[body].softening2), c->least_softening2);
    const double tide = sqrt(length_squared(sums.acceleration) / softening2);
    if (!(tide + sums.potential < INFINITY))
        status_note_fault(status, FAULT_OVERLAP, particle->id);
    else if (!(length_squared(particle->velocity) < c->fastest * c->fastest))
        status_note_fault(status, FAULT_SPEED, particle->id);
    else
        atomic_raise(&status->worst_tide, (int64_t)double_to_bits(tide));
}

FORMULA void add_up_first_totals(const Comoving *c, int item) {
    add_up_totals(&c->w, item / c->totals * GRAVITY_TOTALS + item % c->totals);
}

FORMULA void begin_comoving_step(const Comoving *c, int body) {
    Particle *particle = &c->w.bodies[body].particle;
    double kick[3];
    double crossings[3];
    comoving_kick(c, body, kick);
    first_half_kick(&c->w.update, kick, particle->velocity);
    drift(c->w.dt, particle->velocity, particle->position);
    if (box_wrap(&c->box, particle->position, crossings))
        for (int k = 0; k < 3; k++)
            particle->image[k] += (int32_t)crossings[k];
}
