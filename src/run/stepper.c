#include "run/stepper.h"

#include "domain/totals.h"
#include "physics/forecast.h"
#include "run/faults.h"

#include <inttypes.h>
#include <stdio.h>

static void post_verdict(Stepper *stepper) {
    Engine *engine = stepper->engine;
    timers_enter(engine->timers, PHASE_FORCES);
    stepper->verdict = (Verdict){engine->await_outcome(engine), stepper->wish};
    job_start_maximum(engine->job, (int64_t *)&stepper->verdict, sizeof(Verdict) / sizeof(int64_t));
    stepper->posted = true;
}

static void note_beyond_table(Stepper *stepper, int64_t step) {
    int64_t mark = stepper->verdict.outcome.faulty[FAULT_BEYOND_TABLE];
    Carried *carried = &stepper->frame->carried;
    if (mark == NO_FAULT_MARK || carried->beyond_table != 0)
        return;
    carried->beyond_table = 1;
    if (stepper->engine->job->rank == 0)
        printf("warning: step %" PRId64 ": the density at particle %" PRId64
               " is beyond the potential's table; the embedding energy goes on in a straight line "
               "there\n",
               step, fault_mark(mark));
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
    fail_on_fault(engine, &stepper->frame->carried, &verdict->outcome, step, !stepper->lagging);
    note_beyond_table(stepper, step);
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

/* The chain leaves the centre of mass alone. */
static Scaling scaling_by(const Stepper *stepper, double factor) {
    Scaling scaling = {factor, {0, 0, 0}};
    for (int k = 0; k < 3 && stepper->chain; k++)
        scaling.offset[k] = (1 - factor) * stepper->chain->drift[k];
    return scaling;
}

static Pass pass_of(const Stepper *stepper, Measure measure) {
    uint64_t seed = stepper->engine->model->thermostat.seed;
    return (Pass){
        .step = stepper->step,
        .measure = measure,
        .close = stepper->lagging,
        .closing = scaling_by(stepper, stepper->closing_factor > 0 ? stepper->closing_factor : 1),
        .opening = scaling_by(stepper, 1),
        .noise_key = carried_noise_key(&stepper->frame->carried, seed)};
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
    chain_take_kinetic(stepper->chain, model, exact_sum_value(&totals.sums[TOTAL_MV2]));
    stepper->closing_factor = chain_half_step(stepper->chain, model);
    fail_on_runaway_chain(stepper->engine, stepper->closing_factor, stepper->step);
    return true;
}

/* `carried` is as it was at that step. */
static Observables judge(Stepper *stepper, int64_t step, const Totals *totals,
                         const Carried *carried) {
    const Model *model = stepper->engine->model;
    Observables seen = observe(model, totals, carried);
    stepper->sound = !(guard_error(carried, model, &seen, step) > model->max_energy_error);
    if (!guard_is_due(carried, step))
        return seen;
    if (!stepper->sound)
        fail_on_energy_error(stepper->engine, carried, &seen, step);
    guard_schedule(&stepper->frame->carried, model, &seen, step);
    return seen;
}

void stepper_advance(Stepper *stepper, Observables *seen) {
    Engine *engine = stepper->engine;
    if (stepper->lost_orbit.found)
        fail_on_orbit(engine, stepper->lost_orbit.id, 0, stepper->step);
    bool has_forces = close_chain(stepper);
    const Carried carried = stepper->frame->carried;
    Pass pass = pass_of(stepper, seen                                    ? MEASURE_ALL
                                 : guard_is_due(&carried, stepper->step) ? MEASURE_ENERGY
                                                                         : MEASURE_NOTHING);
    pass.open = true;
    pass.reuse = has_forces && !pass.measure;
    if (stepper->chain) {
        pass.opening = scaling_by(stepper, chain_half_step(stepper->chain, engine->model));
        fail_on_runaway_chain(engine, pass.opening.factor, stepper->step);
    }

    /* A launch ahead would probably be wasted. */
    if (stepper->lists == LISTS_AGEING || engine->synchronous)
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

    if (pass.measure) {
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
    timers_enter(timers, PHASE_OUTPUT);
}

Observables stepper_observe(Stepper *stepper) {
    Totals totals;
    measure_for_output(stepper, &totals);
    return judge(stepper, stepper->step, &totals, &stepper->frame->carried);
}

Observables stepper_start(Stepper *stepper, Engine *engine, Frame *frame) {
    const Model *model = engine->model;
    Carried *carried = &frame->carried;
    bool chained = model->thermostat.kind == THERMOSTAT_NOSE_HOOVER;
    *stepper = (Stepper){.engine = engine,
                         .frame = frame,
                         .step = frame->step,
                         .chain = chained ? &carried->chain : NULL};
    bool unguarded = carried->guard_next == 0;
    if (model->interaction != INTERACTION_GRAVITY && unguarded)
        carried->safe_dt = guard_safe_dt(engine->job, model, &frame->particles);
    if (model->interaction == INTERACTION_GRAVITY && frame->step == frame->epoch.step)
        stepper->lost_orbit = guard_first_step(engine->job, model, &frame->particles);

    engine->start(engine, &frame->particles);
    Totals totals;
    measure_for_output(stepper, &totals);
    Observables first = observe(model, &totals, carried);
    if (chained && carried->chain.kinetic == 0)
        chain_begin(&carried->chain, model, exact_sum_value(&totals.sums[TOTAL_MV2]),
                    first.momentum);
    if (unguarded)
        guard_take_baseline(carried, model, &first, frame->step);
    return judge(stepper, stepper->step, &totals, carried);
}
