/* The gravity step: kick-drift-kick leapfrog, with forces from the direct sum or the tree. */
#include "gravity/state.h"
#include "system/totals.h"

static void evaluate_forces(Gravity *self) {
    if (self->w.law.solver == SOLVER_DIRECT) {
        direct_gather_sources(self); /* every rank gets all bodies */
        direct_sum(self);
    } else {
        tree_sort_bodies(self); /* along the Hilbert curve */
        tree_build(self);       /* with several ranks: migrate, and fetch the essential tree */
        tree_walk(self);
    }
}

static void add_up(Gravity *self) {
    Engine *engine = &self->engine;
    DEVICE_ZERO(engine->device, self->w.totals, 1);
    RUN(self, add_up_totals, GRAVITY_TOTALS * gravity_slice_bodies(self));
    DOWNLOAD(self, &engine->totals, self->w.totals, 1);
    TRANSFER(engine, PHASE_REDUCE,
             exact_sums_reduce(engine->comm, engine->totals.sums, GRAVITY_TOTALS));
}

void gravity_step(Engine *engine, Update update) {
    Gravity *self = (Gravity *)engine;
    self->w.update = update;
    self->counters = (Counters){.status = status_quiet()};
    evaluate_forces(self);

    GROW(self, next_bodies, self->w.count, 0);
    RUN(self, update_body, self->w.count); /* kick, kick, drift, and the guard on its orbit */
    gravity_read_counters(self);
    engine_post_status(engine, self->counters.status);
    engine_await_status(engine, update.step);
    if (update.measure)
        add_up(self);

    gravity_swap_bodies(self);
    engine->interactions = (double)self->counters.interactions;
    engine->step += update.drift;
    engine->lagging = update.drift;
}
