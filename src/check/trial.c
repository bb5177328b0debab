#include "check/trial.h"

#include "base/clock.h"
#include "base/memory.h"
#include "check/plain.h"
#include "domain/redistribute.h"
#include "run/model.h"
#include "run/stepper.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { STRETCHES = 10 };

typedef struct Trial {
    const Job *job;
    Frame frame;
    Model model;
    Observables first, last;
    double mean_temperature, best_rate;
    Particle *origins; /* this rank's share at the start */
} Trial;

static void run_stretches(Trial *trial, Stepper *stepper) {
    int64_t steps = trial->frame.parameters.steps;
    for (int stretch = 1; stretch <= STRETCHES; stretch++) {
        int64_t count = steps * stretch / STRETCHES - stepper->step;
        if (count == 0)
            continue;
        double started = clock_seconds();
        for (int64_t step = 0; step < count; step++)
            stepper_advance(stepper, NULL);
        stepper_settle(stepper);
        double rate = (double)(count * trial->frame.total) / (clock_seconds() - started);
        trial->best_rate = fmax(trial->best_rate, rate);
        if (2 * stretch > STRETCHES && trial->model.thermostat.kind != THERMOSTAT_NONE)
            trial->mean_temperature += stepper_observe(stepper).temperature * 2 / STRETCHES;
    }
}

static void simulate(Trial *trial, Machine *machine) {
    const Job *job = trial->job;
    Frame *frame = &trial->frame;
    model_create(&trial->model, job, frame);
    trial->origins = ALLOCATE(job, Particle, frame->particles.count);
    for (int64_t i = 0; i < frame->particles.count; i++)
        trial->origins[i] = frame->particles.items[i];

    Timers timers = {.since = clock_seconds()};
    machine_load(machine, job, &frame->parameters, &trial->model, &timers);
    Stepper stepper;
    trial->first = stepper_start(&stepper, machine->engine, frame);
    run_stretches(trial, &stepper);
    trial->last = stepper_observe(&stepper);
    frame->particles = machine->engine->particles(machine->engine, (Particles){0});
    machine_unload(machine);
}

static double energy_change(const Trial *trial) {
    const Observables *first = &trial->first;
    bool chained = trial->model.thermostat.kind == THERMOSTAT_NOSE_HOOVER;
    double change =
        chained ? trial->last.conserved - first->conserved : trial->last.total - first->total;
    return change / (first->kinetic + fabs(first->potential));
}

static double return_distance(Trial *trial) {
    Particles *particles = &trial->frame.particles;
    particles_order_by_id(trial->job, particles);
    double furthest = 0;
    for (int64_t i = 0; i < particles->count; i++)
        furthest = fmax(furthest, distance_between(particles->items[i].motion.position,
                                                   trial->origins[i].motion.position));
    return job_reduce_double(trial->job, REDUCE_MAX, furthest);
}

static double measure(Trial *trial, Quantity quantity, const char **name) {
    double atoms = trial->frame.periodic ? (double)trial->frame.total : 1;
    switch (quantity) {
    case FIRST_POTENTIAL:
        *name = "potential energy at step 0";
        return trial->first.potential / atoms;
    case FIRST_TOTAL:
        *name = "total energy at step 0";
        return trial->first.total / atoms;
    case FIRST_PRESSURE:
        *name = "pressure at step 0";
        return trial->first.pressure;
    case ENERGY_CHANGE:
        *name = "relative change of energy";
        return energy_change(trial);
    case MEAN_TEMPERATURE:
        *name = "mean temperature";
        return trial->mean_temperature;
    case RETURN_DISTANCE:
        *name = "distance from the start";
        return return_distance(trial);
    default:
        *name = "force error against all pairs";
        return plain_force_error(trial->job, &trial->frame);
    }
}

static Result run_case(Machine *machine, const Job *job, const Case *which, Precision precision) {
    double started = clock_seconds();
    bool mixed = precision == PRECISION_MIXED;
    Trial trial = {.job = job, .frame = case_make(job, which, precision)};
    simulate(&trial, machine);

    uint64_t recorded = mixed ? which->mixed_hash : which->double_hash;
    bool approximates = machine->gpu && mixed && trial.model.interaction == INTERACTION_GRAVITY;
    Result result = {.hash = frame_state_hash(job, &trial.frame),
                     .is_recorded = recorded != 0 && !approximates,
                     .rate = trial.best_rate};
    snprintf(result.name, sizeof result.name, "%s %s", which->name, mixed ? "mixed" : "double");
    if (result.is_recorded)
        result_note(&result, result.hash == recorded, "hash %016" PRIx64 ", recorded %016" PRIx64,
                    result.hash, recorded);
    if (approximates)
        result_note(&result, true, "no recorded hash, since it depends on the kind of GPU");
    for (int k = 0; k < MOST_EXPECTATIONS && which->expectations[k].quantity; k++) {
        const Expectation *expected = &which->expectations[k];
        const char *name = NULL;
        double value = measure(&trial, expected->quantity, &name);
        result_note(&result, fabs(value - expected->value) <= expected->tolerance,
                    "%s %.10g, expected %.10g within %g", name, value, expected->value,
                    expected->tolerance);
    }
    free(trial.origins);
    frame_release(&trial.frame);
    result.seconds = clock_seconds() - started;
    return result;
}

/* NULL past the last. */
static const Case *find_trial(int trial, Precision *precision) {
    for (const Case *which = CASES; which->name; which++) {
        *precision = PRECISION_MIXED;
        if (which->mixed_hash && trial-- == 0)
            return which;
        *precision = PRECISION_DOUBLE;
        if (which->double_hash && trial-- == 0)
            return which;
    }
    return NULL;
}

int trial_count(void) {
    Precision precision = PRECISION_AUTO;
    int count = 0;
    while (find_trial(count, &precision))
        count++;
    return count;
}

Result trial_run(Machine *machine, const Job *job, int trial) {
    Precision precision = PRECISION_AUTO;
    const Case *which = find_trial(trial, &precision);
    return run_case(machine, job, which, precision);
}

Result trial_time(Machine *machine, const Job *job) {
    return run_case(machine, job, machine->gpu ? &TIMED_ON_GPU : &TIMED_ON_CPU, PRECISION_MIXED);
}
