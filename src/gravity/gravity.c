#include "gravity/gravity.h"

#include "base/memory.h"
#include "comm/failure.h"
#include "domain/redistribute.h"
#include "gravity/system.h"
#include "gravity/tree_stages.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

/* Bodies cross to and from the host in batches of this many. */
enum { BATCH = 1 << 16 };

void gravity_set_count(Gravity *self, int64_t count) {
    if (count > INT_MAX / PIECES_PER_BODY)
        fail(self->engine.job, STATUS_FAILED,
             "%" PRId64 " particles on one rank are over gravity's limit of %d; use more ranks",
             count, INT_MAX / PIECES_PER_BODY);
    self->engine.owned = self->w.count = (int)count;
}

static void start(Engine *engine, Particles *particles) {
    Gravity *self = (Gravity *)engine;
    const Model *model = engine->model;
    self->total = model->particles;
    if (model->gravity.solver == SOLVER_DIRECT)
        direct_share_out(self, particles);
    gravity_set_count(self, particles->count);
    GROW(self, bodies, self->w.count, 0);
    Body *batch = ALLOCATE(engine->job, Body, self->w.count < BATCH ? self->w.count : BATCH);
    for (int first = 0; first < self->w.count; first += BATCH) {
        int count = self->w.count - first < BATCH ? self->w.count - first : BATCH;
        for (int i = 0; i < count; i++) {
            const Particle *particle = &particles->items[first + i];
            double softening = model->softenings[kind_of(&model->kinds, particle->label.species)];
            batch[i] = (Body){*particle, softening * softening, 1};
        }
        self->executor->upload(self->executor, self->w.bodies + first, batch,
                               sizeof *batch * (size_t)count);
    }
    free(batch);
    particles_release(particles);
}

static void launch(Engine *engine, Pass pass) {
    Gravity *self = (Gravity *)engine;
    self->w.pass = pass;
    self->counters = (Counters){.outcome = outcome_quiet()};
    if (self->w.law.solver == SOLVER_DIRECT)
        direct_compute(self);
    else
        tree_compute(self);

    timers_enter(engine->timers, PHASE_FORCES);
    GROW(self, next_bodies, self->w.count, 0);
    RUN(self, step_body, self->w.count);
    if (pass.measure) {
        self->executor->zero(self->executor, GROW(self, totals, 1, 0), sizeof(Totals));
        RUN(self, add_up_totals, GRAVITY_TOTALS * gravity_slice_bodies(self));
    }
    gravity_read_counters(self);
    engine->interactions = (double)self->counters.interactions;
    self->outcomes[self->unread++] = self->counters.outcome;
}

static void accept(Engine *engine) {
    gravity_swap_bodies((Gravity *)engine);
}

static bool pass_is_done(Engine *engine) {
    (void)engine;
    return true;
}

static Outcome await_outcome(Engine *engine) {
    Gravity *self = (Gravity *)engine;
    Outcome oldest = self->outcomes[0];
    self->outcomes[0] = self->outcomes[1];
    self->unread--;
    return oldest;
}

static void read_totals(Engine *engine, Totals *totals) {
    Gravity *self = (Gravity *)engine;
    DOWNLOAD(self, totals, self->w.totals, 1);
}

static double count_pairs(Engine *engine) {
    return engine->interactions;
}

static Particles copy_particles(Engine *engine, Particles spare) {
    Gravity *self = (Gravity *)engine;
    Particles particles = particles_reuse(engine->job, spare, self->w.count);
    Body *batch = ALLOCATE(engine->job, Body, self->w.count < BATCH ? self->w.count : BATCH);
    for (int first = 0; first < self->w.count; first += BATCH) {
        int count = self->w.count - first < BATCH ? self->w.count - first : BATCH;
        DOWNLOAD(self, batch, self->w.next_bodies + first, count);
        for (int i = 0; i < count; i++)
            particles.items[first + i] = batch[i].particle;
    }
    free(batch);
    return particles;
}

static void destroy(Engine *engine) {
    route_release(&((Gravity *)engine)->route);
    free(engine);
}

Engine *gravity_create(const Job *job, const Model *model, Timers *timers, Executor *executor,
                       Transport *transport) {
    Gravity *self = ALLOCATE(job, Gravity, 1);
    self->engine = (Engine){.job = job,
                            .model = model,
                            .timers = timers,
                            .synchronous = true,

                            .start = start,
                            .launch = launch,
                            .accept = accept,
                            .pass_is_done = pass_is_done,
                            .await_outcome = await_outcome,
                            .read_totals = read_totals,
                            .audit = model->gravity.solver == SOLVER_TREE ? tree_audit : NULL,
                            .count_pairs = count_pairs,
                            .particles = copy_particles,
                            .destroy = destroy};
    self->executor = executor;
    self->transport = transport;
    self->w.law = model->gravity;
    self->w.dt = model->dt;
    return &self->engine;
}
