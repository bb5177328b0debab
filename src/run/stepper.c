#include "run/stepper.h"

#include "domain/totals.h"
#include "physics/forecast.h"
#include "run/faults.h"

static void post_verdict(Stepper *stepper) {
    Engine *engine = stepper->engine;
    timers_enter(engine->timers, PHASE_FORCES);
    stepper->verdict = (Verdict){engine->await_outcome(engine), stepper->wish};
    job_start_maximum(engine->job, (int64_t *)&stepper->verdict, sizeof(Verdict) / sizeof(int64_t));
    stepper->posted = true;
}

/* Reads the verdict on the pass that computed the forces of `step`. */
static void await_verdict(Stepper *stepper, int64_t step) {
    Engine *engine = stepper->engine;
    const Verdict *verdict = &stepper->verdict;
    if (!stepper->posted)
        post_verdict(stepper);
    timers_enter(engine->timers, PHASE_REDUCE);
    job_finish_maximum(engine->job);
    stepper->posted = false;
    fail_on_fault(engine, &verdict->outcome, step, !stepper->lagging);
    if (!stepper->beyond_table)
        stepper->beyond_table = warn_beyond_table(engine, &verdict->outcome, step);
    if ((Request)verdict->request > stepper->agreed)
        stepper->agreed = (Request)verdict->request;
}

void stepper_settle(Stepper *stepper) {
    if (!stepper->in_flight)
        return;
    await_verdict(stepper, stepper->step - 1);
    stepper->lists = (ListAge)stepper->verdict.outcome.lists;
    stepper->in_flight = false;
}

static void refresh_lists(Stepper *stepper) {
    if (stepper->lists < LISTS_STALE)
        return;
    stepper->engine->rebuild(stepper->engine, stepper->lists);
    stepper->list_age = 0;
    stepper->lists = LISTS_FRESH;
}

static void collect_totals(const Stepper *stepper, Totals *totals) {
    stepper->engine->read_totals(stepper->engine, totals);
    exact_sums_reduce(stepper->engine->job, totals->sums, TOTAL_COUNT);
}

static Pass pass_of(const Stepper *stepper, Measure measure) {
    return (Pass){.step = stepper->step,
                  .measure = measure,
                  .close = stepper->lagging,
                  .closing_factor = stepper->closing_factor > 0 ? stepper->closing_factor : 1,
                  .opening_factor = 1};
}

static void measure_in_place(Stepper *stepper, Measure measure, Totals *totals) {
    stepper_settle(stepper);
    refresh_lists(stepper);
    stepper->engine->launch(stepper->engine, pass_of(stepper, measure));
    await_verdict(stepper, stepper->step);
    collect_totals(stepper, totals);
}

/* The chain needs the kinetic energy before it can end a step. True if that took a pass now. */
static bool close_chain(Stepper *stepper) {
    if (!stepper->chain || !stepper->lagging || stepper->closing_factor > 0)
        return false;
    const Model *model = stepper->engine->model;
    Totals totals;
    measure_in_place(stepper, MEASURE_KINETIC, &totals);
    stepper->chain->kinetic =
        0.5 * model->units.energy_per_mv2 * exact_sum_value(&totals.sums[TOTAL_MV2]);
    stepper->closing_factor = chain_half_step(stepper->chain, model);
    fail_on_runaway_chain(stepper->engine, stepper->closing_factor, stepper->step);
    return true;
}

enum { STEPS_PER_ENERGY_CHECK = 64 };

static bool is_guarded(const Stepper *stepper, int64_t step) {
    return stepper->engine->model->interaction == INTERACTION_GRAVITY &&
           step % STEPS_PER_ENERGY_CHECK == 0;
}

static Observables judge(Stepper *stepper, int64_t step, const Totals *totals,
                         const Carried *carried) {
    Observables seen = observe(stepper->engine->model, totals, carried);
    double bound = stepper->frame->parameters.max_energy_error;
    stepper->sound = !(fabs(seen.energy_drift) > bound);
    if (is_guarded(stepper, step))
        fail_on_energy_error(stepper->engine, seen.energy_drift, bound, step);
    return seen;
}

void stepper_advance(Stepper *stepper, Observables *seen) {
    Engine *engine = stepper->engine;
    bool has_forces = close_chain(stepper);
    bool totals = seen || is_guarded(stepper, stepper->step);
    const Carried carried = stepper->frame->carried;
    Pass pass = pass_of(stepper, totals ? MEASURE_ALL : MEASURE_NOTHING);
    pass.open = true;
    pass.reuse = has_forces && !totals;
    if (stepper->chain) {
        pass.opening_factor = chain_half_step(stepper->chain, engine->model);
        fail_on_runaway_chain(engine, pass.opening_factor, stepper->step);
    }

    /* A launch ahead would probably be wasted. */
    if (stepper->lists == LISTS_AGEING)
        stepper_settle(stepper);
    refresh_lists(stepper);
    pass.horizon = forecast_horizon(stepper->list_age + 1);
    engine->launch(engine, pass);
    stepper_settle(stepper);
    if (stepper->lists >= LISTS_STALE) {
        engine->await_outcome(engine);
        refresh_lists(stepper);
        engine->launch(engine, pass);
    }
    engine->accept(engine);
    stepper->step++;
    stepper->list_age++;
    stepper->closing_factor = 0;
    stepper->lagging = stepper->in_flight = true;

    if (totals) {
        stepper_settle(stepper);
        Totals sums;
        collect_totals(stepper, &sums);
        Observables judged = judge(stepper, stepper->step - 1, &sums, &carried);
        if (seen)
            *seen = judged;
    } else if (engine->pass_is_done(engine)) {
        post_verdict(stepper);
    }
}

static void measure_for_output(Stepper *stepper, Totals *totals) {
    Timers *timers = stepper->engine->timers;
    close_chain(stepper);
    stepper_settle(stepper);
    refresh_lists(stepper);
    /* Only output needs this pass, so the engine's time for it counts as that. */
    timers_enter(timers, PHASE_OUTPUT);
    const Timers before = *timers;
    measure_in_place(stepper, MEASURE_ALL, totals);
    *timers = before;
}

Observables stepper_observe(Stepper *stepper) {
    Totals totals;
    measure_for_output(stepper, &totals);
    return judge(stepper, stepper->step, &totals, &stepper->frame->carried);
}

Observables stepper_start(Stepper *stepper, Engine *engine, Frame *frame) {
    Carried *carried = &frame->carried;
    bool chained = engine->model->thermostat.kind == THERMOSTAT_NOSE_HOOVER;
    *stepper = (Stepper){.engine = engine,
                         .frame = frame,
                         .step = frame->step,
                         .chain = chained ? &carried->chain : NULL};
    engine->start(engine, &frame->particles);
    Totals totals;
    measure_for_output(stepper, &totals);
    if (carried->energy_scale == 0 && carried->chain.kinetic == 0)
        carried_begin(carried, engine->model, &totals);
    return judge(stepper, stepper->step, &totals, carried);
}
