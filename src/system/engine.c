#include "system/engine.h"

#include "system/faults.h"
#include "system/particles.h"

static void take_step(Engine *engine, Measure measure, bool drift) {
    uint64_t key = restart_noise_key(engine->restart, engine->model->thermostat.seed);
    timers_enter(engine->timers, PHASE_FORCES);
    engine->device->trace("step");
    engine->methods.step(engine, (Update){.step = engine->step,
                                          .measure = measure,
                                          .second_kick = engine->lagging,
                                          .drift = drift,
                                          .after_second_kick.factor = 1,
                                          .before_first_kick.factor = 1,
                                          .noise_key = key});
    engine->device->trace(NULL);
}

static Observables observe_totals(const Engine *engine) {
    const Model *model = engine->model;
    Observables seen = observe(model, &engine->totals, engine->restart, engine->thermostat_energy);
    if (model->cosmological)
        observe_expansion(model, engine->restart, engine->expansion, &seen);
    return seen;
}

static Observables judge(Engine *engine, int64_t step) {
    const Model *model = engine->model;
    Observables seen = observe_totals(engine);
    engine->sound = !(guard_error(engine->restart, model, &seen, step) > model->max_energy_error);
    if (!guard_is_due(engine->restart, step))
        return seen;
    if (!engine->sound)
        fail_on_energy_error(engine, &seen, step);
    guard_schedule(engine->restart, model, &seen, step);
    return seen;
}

/* Only output needs these forces, so their time counts as that. */
static void measure_for_output(Engine *engine) {
    engine_settle(engine);
    engine->timers->for_output = true;
    take_step(engine, MEASURE_ALL, false);
    engine->timers->for_output = false;
}

Observables engine_start(Engine *engine, Frame *frame) {
    const Model *model = engine->model;
    RestartState *restart = engine->restart = &frame->restart;
    engine->step = frame->step;
    bool unguarded = restart->guard_next == 0;
    if (model->interaction != INTERACTION_GRAVITY && unguarded)
        restart->safe_dt = guard_safe_dt(engine->comm, model, &frame->particles);
    if (model->cosmological)
        engine->scale_factor = frame->time;
    else if (model->interaction == INTERACTION_GRAVITY && frame->step == frame->epoch.step)
        engine->lost_orbit = guard_first_step(engine->comm, model, &frame->particles);

    engine->methods.start(engine, &frame->particles);
    engine->spare = frame->particles;
    frame->particles = (Particles){0};
    measure_for_output(engine);
    const Observables first = observe_totals(engine);
    if (unguarded)
        guard_take_baseline(restart, model, &first, frame->step);
    return judge(engine, engine->step);
}

void engine_advance(Engine *engine, Observables *seen) {
    int64_t step = engine->step;
    if (engine->lost_orbit.found)
        fail_on_orbit(engine, engine->lost_orbit.id, step);
    bool due = guard_is_due(engine->restart, step);
    take_step(engine, seen ? MEASURE_ALL : due ? MEASURE_ENERGY : MEASURE_NOTHING, true);
    engine->seen = seen;
    engine->unjudged = seen || due;
    if (due || (seen && !(engine->delivers_late && engine->observer))) {
        engine_settle(engine);
        engine_deliver(engine, false);
    }
}

void engine_deliver(Engine *engine, bool behind_step) {
    if (!engine->unjudged)
        return;
    engine->unjudged = false;
    const Observables seen = judge(engine, engine->step - 1);
    if (engine->seen)
        *engine->seen = seen;
    if (engine->seen && engine->observer)
        engine->observer(engine->observer_context, engine->step - 1, behind_step);
}

Observables engine_observe(Engine *engine) {
    measure_for_output(engine);
    return judge(engine, engine->step);
}

Particles engine_particles(Engine *engine, Particles spare) {
    if (!spare.items) {
        spare = engine->spare;
        engine->spare = (Particles){0};
    }
    Particles particles = particles_reuse(engine->comm, spare, engine->owned);
    engine->methods.download(engine, particles.items);
    return particles;
}

void engine_settle(Engine *engine) {
    if (engine->methods.settle)
        engine->methods.settle(engine);
}

void engine_destroy(Engine *engine) {
    particles_release(&engine->spare);
    device_release_arrays(engine->device);
    engine->methods.destroy(engine);
}

void engine_post_status(Engine *engine, StepStatus mine) {
    engine->status = mine;
    engine->status.request = engine->request;
    comm_start_maximum(engine->comm, (int64_t *)&engine->status, sizeof mine / sizeof(int64_t));
}

void engine_await_status(Engine *engine, int64_t step) {
    TRANSFER(engine, PHASE_REDUCE, comm_finish_maximum(engine->comm));
    fail_on_fault(engine, step);
    if ((Request)engine->status.request > engine->agreed)
        engine->agreed = (Request)engine->status.request;
}

void engine_start_exchange(Engine *engine, const Exchange *exchange) {
    for (int p = 0; p < exchange->pattern->peer_count; p++) {
        int64_t count = exchange->pattern->peers[p].send_count;
        engine->messages += count > 0;
        engine->bytes += (double)count * (double)exchange->item_size;
    }
    if (exchange->pattern->peer_count > 0)
        engine->transport->start(engine->transport, exchange);
}

static void exchange_now(Engine *engine, const Exchange *exchange) {
    engine_start_exchange(engine, exchange);
    if (exchange->pattern->peer_count > 0)
        engine->transport->finish(engine->transport);
}

void engine_exchange(Engine *engine, Phase phase, const Exchange *exchange) {
    TRANSFER(engine, phase, exchange_now(engine, exchange));
}
