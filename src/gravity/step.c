/* The gravity step: kick-drift-kick leapfrog, with forces from the direct sum or the tree. */
#include "gravity/state.h"
#include "system/totals.h"

void gravity_build_tree(Gravity *self) {
    const bool shared = self->engine.comm->ranks > 1;
    tree_make_keys(self); /* places on the Hilbert curve */
    tree_sort_keys(self, shared ? top_tree_migrate(self) : self->w.count);
    tree_build(self);
    if (shared)
        top_tree_complete(self);
}

void gravity_walk_tree(Gravity *self) {
    const bool shared = self->engine.comm->ranks > 1;
    tree_describe_groups(self); /* their boxes, and the errors that they can bear */
    if (shared)
        essential_tree_plan(self);
    for (self->w.stage = 0; self->w.stage < self->w.stages; self->w.stage++) {
        if (shared)
            essential_tree_fetch(self); /* while the stage before walks */
        tree_walk(self);
    }
}

static void evaluate_forces(Gravity *self) {
    if (self->w.law.solver == SOLVER_DIRECT) {
        direct_gather_sources(self); /* every rank gets all bodies */
        direct_sum(self);
    } else {
        gravity_build_tree(self);
        GROW(self, gravitation, self->w.count, 0);
        gravity_walk_tree(self);
    }
}

static void update_bodies(Gravity *self) {
    RUN(self, update_body, self->w.count); /* kick, kick, drift, and the guard on its orbit */
    if (self->w.law.solver == SOLVER_TREE)
        RUN(self, bound_slice, gravity_slice_bodies(self, 16, 8192));
    gravity_request_counters(self);
    if (self->w.update.measure) {
        DEVICE_ZERO(self->engine.device, self->w.totals, 1);
        RUN(self, add_up_totals, GRAVITY_TOTALS * gravity_slice_bodies(self, 8, 8192));
    }
    gravity_swap_bodies(self);
    self->in_flight = true;
    self->updated_step = self->w.update.step;
}

/* The direct sum's forces are launched before the status of the step before is known, so that a GPU
 * never waits for the host. The tree needs the bodies' new bounds first. */
void gravity_step(Engine *engine, Update update) {
    Gravity *self = (Gravity *)engine;
    self->w.update = update;
    evaluate_forces(self);
    gravity_settle(engine);
    update_bodies(self);
    if (update.measure || self->w.law.solver == SOLVER_TREE)
        gravity_settle(engine);
    if (update.measure) {
        DOWNLOAD(self, &engine->totals, self->w.totals, 1);
        TRANSFER(engine, PHASE_REDUCE,
                 exact_sums_reduce(engine->comm, engine->totals.sums, GRAVITY_TOTALS));
    }
    engine->interactions = (double)self->counters.interactions;
    engine->step += update.drift;
    engine->lagging = update.drift;
}

void gravity_settle(Engine *engine) {
    Gravity *self = (Gravity *)engine;
    if (!self->in_flight)
        return;
    self->in_flight = false;
    gravity_await_counters(self);
    gravity_swap_bodies(self); /* a fault is explained from the bodies before the update */
    engine_post_status(engine, self->counters.status);
    engine_await_status(engine, self->updated_step);
    gravity_swap_bodies(self);
}
