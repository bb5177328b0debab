#include "check/trial.h"

#include "base/clock.h"
#include "base/memory.h"
#include "check/plain.h"
#include "check/simulation.h"
#include "domain/redistribute.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { STRETCHES = 10 };

typedef struct Trial {
    const Job *job;
    Simulation run;
    Observables first, last;
    double mean_temperature, best_rate;
    Particle *origins; /* this rank's share at the start */
} Trial;

static void run_stretches(Trial *trial) {
    Stepper *stepper = &trial->run.stepper;
    int64_t steps = trial->run.frame.parameters.steps;
    for (int stretch = 1; stretch <= STRETCHES; stretch++) {
        int64_t count = steps * stretch / STRETCHES - stepper->step;
        if (count == 0)
            continue;
        double started = clock_seconds();
        for (int64_t step = 0; step < count; step++)
            stepper_advance(stepper, NULL);
        stepper_settle(stepper);
        double rate = (double)(count * trial->run.frame.total) / (clock_seconds() - started);
        trial->best_rate = fmax(trial->best_rate, rate);
        if (2 * stretch > STRETCHES && trial->run.model.thermostat.kind != THERMOSTAT_NONE)
            trial->mean_temperature += stepper_observe(stepper).temperature * 2 / STRETCHES;
    }
}

static void simulate(Trial *trial, Machine *machine) {
    const Particles *particles = &trial->run.frame.particles;
    trial->origins = ALLOCATE(trial->job, Particle, particles->count);
    for (int64_t i = 0; i < particles->count; i++)
        trial->origins[i] = particles->items[i];
    trial->first = simulation_start(&trial->run, machine, trial->job);
    run_stretches(trial);
    trial->last = simulation_end(&trial->run, machine);
}

static double energy_change(const Trial *trial) {
    const Observables *first = &trial->first;
    bool chained = trial->run.model.thermostat.kind == THERMOSTAT_NOSE_HOOVER;
    double change =
        chained ? trial->last.conserved - first->conserved : trial->last.total - first->total;
    return change / (first->kinetic + fabs(first->potential));
}

static double return_distance(Trial *trial) {
    Particles *particles = &trial->run.frame.particles;
    particles_order_by_id(trial->job, particles);
    double furthest = 0;
    for (int64_t i = 0; i < particles->count; i++)
        furthest = fmax(furthest, distance_between(particles->items[i].motion.position,
                                                   trial->origins[i].motion.position));
    return job_reduce_double(trial->job, REDUCE_MAX, furthest);
}

static double measure(Trial *trial, Quantity quantity, const char **name) {
    double atoms = trial->run.frame.periodic ? (double)trial->run.frame.total : 1;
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
        return plain_force_error(trial->job, &trial->run.frame);
    }
}

static Result run_workload(Machine *machine, const Job *job, const Workload *workload) {
    double started = clock_seconds();
    const Case *which = workload->which;
    Trial trial = {.job = job, .run.frame = workload_make(job, workload)};
    simulate(&trial, machine);

    uint64_t recorded = workload_recorded_hash(workload, machine->gpu);
    Result result = {.hash = frame_state_hash(job, &trial.run.frame),
                     .is_recorded = recorded != 0,
                     .rate = trial.best_rate};
    snprintf(result.name, sizeof result.name, "%s %s", which->name, workload_precision(workload));
    if (result.is_recorded)
        result_note(&result, result.hash == recorded, "hash %016" PRIx64 ", recorded %016" PRIx64,
                    result.hash, recorded);
    if (workload_is_approximate(workload, machine->gpu))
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
    frame_release(&trial.run.frame);
    result.seconds = clock_seconds() - started;
    return result;
}

int trial_count(void) {
    Workload list[MOST_WORKLOADS];
    return workloads_list(FOR_VERIFY, list);
}

Result trial_run(Machine *machine, const Job *job, int trial) {
    Workload list[MOST_WORKLOADS];
    workloads_list(FOR_VERIFY, list);
    return run_workload(machine, job, &list[trial]);
}

Result trial_time(Machine *machine, const Job *job) {
    Workload timed = {CASES, PRECISION_MIXED, machine->gpu ? CASES->on_gpu : CASES->size};
    Result result = run_workload(machine, job, &timed);
    snprintf(result.name, sizeof result.name, "speed mixed");
    return result;
}
