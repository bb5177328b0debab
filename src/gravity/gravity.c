/* The engine's start and end, and the copies of bodies to and from the host. */
#include "gravity/gravity.h"

#include "base/failure.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "gravity/sort_kernels.h"
#include "gravity/state.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

/* Bodies cross to and from the host in batches of this many. */
enum { BATCH = 1 << 16 };

int gravity_checked_count(const Gravity *self, int64_t count) {
    if (count > INT_MAX / PIECES_PER_BODY)
        fail(self->engine.comm, STATUS_FAILED,
             "%" PRId64 " particles on one rank are over gravity's limit of %d; use more ranks",
             count, INT_MAX / PIECES_PER_BODY);
    return (int)count;
}

static void start(Engine *engine, Particles *particles) {
    Gravity *self = (Gravity *)engine;
    const Model *model = engine->model;
    if (model->gravity.solver == SOLVER_DIRECT)
        direct_share_out(self, particles);
    engine->owned = self->w.count = gravity_checked_count(self, particles->count);
    if (model->gravity.solver == SOLVER_TREE)
        tree_start(self, particles);
    GROW(self, bodies, self->w.count, 0);
    GROW(self, next_bodies, self->w.count, 0);
    Body *batch = ALLOCATE(engine->comm, Body, self->w.count < BATCH ? self->w.count : BATCH);
    for (int first = 0; first < self->w.count; first += BATCH) {
        int count = self->w.count - first < BATCH ? self->w.count - first : BATCH;
        PARALLEL_FOR(count)
        for (int i = 0; i < count; i++) {
            const Particle *particle = &particles->items[first + i];
            double softening = model->softenings[type_of(&model->types, particle->species)];
            batch[i] = (Body){*particle, softening * softening, 1};
        }
        self->engine.device->upload(self->engine.device, self->w.bodies + first, batch,
                                    sizeof *batch * (size_t)count);
    }
    free(batch);
}

static double count_pairs(Engine *engine) {
    return engine->interactions;
}

static void download(Engine *engine, Particle *particles) {
    Gravity *self = (Gravity *)engine;
    Body *batch = ALLOCATE(engine->comm, Body, self->w.count < BATCH ? self->w.count : BATCH);
    for (int first = 0; first < self->w.count; first += BATCH) {
        int count = self->w.count - first < BATCH ? self->w.count - first : BATCH;
        DOWNLOAD(self, batch, self->w.bodies + first, count);
        PARALLEL_FOR(count)
        for (int i = 0; i < count; i++)
            particles[first + i] = batch[i].particle;
    }
    free(batch);
}

static void destroy(Engine *engine) {
    pattern_release(&((Gravity *)engine)->pattern);
    top_tree_release(&((Gravity *)engine)->top_tree);
    free(engine);
}

void gravity_prepare(Gravity *self, Engine shared) {
    bool tree = shared.model->gravity.solver == SOLVER_TREE;
    self->engine = shared;
    self->engine.methods = (EngineMethods){.start = start,
                                           .step = gravity_step,
                                           .settle = gravity_settle,
                                           .force_test = tree ? tree_force_test : NULL,
                                           .count_pairs = count_pairs,
                                           .download = download,
                                           .destroy = destroy};
    self->kernels =
        shared.model->cosmological ? shared.device->gravity_periodic : shared.device->gravity;
    self->w.law = shared.model->gravity;
    self->w.precision = shared.model->precision;
    self->w.dt = shared.model->dt;
    self->w.common_mass = shared.model->common_mass * self->w.law.mass_scale;
    self->w.total = shared.model->particles;
    self->w.rank = shared.comm->rank;
    self->w.ranks = shared.comm->ranks;
}

Engine *gravity_create(Engine shared) {
    Gravity *self = ALLOCATE(shared.comm, Gravity, 1);
    gravity_prepare(self, shared);
    return &self->engine;
}
