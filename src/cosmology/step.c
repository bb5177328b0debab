/* The cosmological step: kick-drift-kick leapfrog in comoving coordinates, with forces from the
 * mesh at long range and from the tree within the cutoff. */
#include "base/failure.h"
#include "cosmology/state.h"
#include "physics/elementary.h"
#include "system/totals.h"

#include <inttypes.h>

/* The second half kick, and then what the ranks must agree on. */
static void end_step(Cosmology *self, double kick) {
    Gravity *gravity = &self->gravity;
    Engine *engine = &gravity->engine;
    Workspace *w = &gravity->w;
    const double a = engine->scale_factor;
    self->comoving.kick = kick * w->law.acceleration_unit;
    /* A thousand times round the box in the longest step. */
    self->comoving.fastest =
        1e4 * a * hubble_rate(&engine->model->background, a) * engine->model->box.edges[0][0];
    w->update.after_second_kick.factor = 1 / a;
    RUN_COMOVING(self, end_comoving_step, w->count);
    w->update.second_kick = false;

    const int totals = self->comoving.totals = w->update.measure ? TOTAL_MOMENTUM + 3 : 1;
    DEVICE_ZERO(engine->device, w->totals, 1);
    RUN_COMOVING(self, add_up_first_totals, totals * gravity_slice_bodies(gravity, 64, 32768));
    DOWNLOAD(gravity, &gravity->counters, w->counters, 1);
    DOWNLOAD(gravity, &engine->totals, w->totals, 1);
    engine_post_status(engine, gravity->counters.status);
    engine_await_status(engine, engine->step);
    TRANSFER(engine, PHASE_REDUCE, exact_sums_reduce(engine->comm, engine->totals.sums, totals));
    if (w->update.measure)
        exact_sum_add(&engine->totals.sums[TOTAL_POTENTIAL], long_range_energy(self));
}

/* The first half kick, and the drift. */
static void begin_step(Cosmology *self, double kick, double drift) {
    Workspace *w = &self->gravity.w;
    self->comoving.kick = kick * w->law.acceleration_unit;
    w->update.before_first_kick.factor = self->gravity.engine.scale_factor;
    w->dt = drift;
    RUN_COMOVING(self, begin_comoving_step, w->count);
}

/* At the default --dt, the second bound is GADGET's at its usual accuracy of 0.025. */
static double choose_next(const Engine *engine) {
    const Model *model = engine->model;
    const double a = engine->scale_factor;
    const double tide =
        double_from_bits((uint64_t)engine->status.worst_tide) * tide_unit(&model->gravity);
    const double share = hubble_rate(&model->background, a) * sqrt(80 * a * a * a / tide);
    const double longest = model->dt * fmin(share, 1);
    if (longest < 1e-9)
        fail(engine->comm, STATUS_FAILED,
             "step %" PRId64
             ": at a = %.4g the forces need steps of %.2g in ln a, which would never "
             "end; use a larger --softening or --dt",
             engine->step, a, longest);
    const double next = next_scale_factor(a, longest, model->until);
    if (!(hubble_rate(&model->background, next) > 0 && next <= MOST_SCALE_FACTOR))
        fail(engine->comm, STATUS_FAILED,
             "step %" PRId64 ": the expansion cannot be followed past a = %.4g; end the run before "
             "that with --until",
             engine->step, a);
    return next;
}

void cosmology_step(Engine *engine, Update update) {
    Cosmology *self = (Cosmology *)engine;
    const Background *background = &engine->model->background;
    const double a = engine->scale_factor;
    const double before = update.second_kick ? engine->expansion.scale_factor : a;
    self->gravity.w.update = update;
    gravity_build_tree(&self->gravity);
    long_range_forces(self);
    gravity_walk_tree(&self->gravity);
    end_step(self, kick_factor(background, sqrt(before * a), a));

    /* Layzer and Irvine's integral of K da, by trapezoids in ln a. */
    double *work = &engine->restart->expansion_work;
    const double per_log = 0.25 * a * exact_sum_value(&engine->totals.sums[TOTAL_MV2]);
    *work += per_log * portable_log(a / before);
    engine->expansion = (Expansion){a, *work};
    if (update.drift) {
        const double next = choose_next(engine);
        begin_step(self, kick_factor(background, a, sqrt(a * next)),
                   drift_factor(background, a, next));
        *work += per_log * portable_log(next / a);
        engine->scale_factor = next;
    }
    engine->interactions = (double)self->gravity.counters.interactions;
    engine->step += update.drift;
    engine->lagging = update.drift;
}
