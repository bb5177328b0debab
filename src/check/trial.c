#include "check/trial.h"

#include "base/clock.h"
#include "base/memory.h"
#include "check/plain.h"
#include "check/simulation.h"
#include "system/particles.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { INTERVALS = 10 };

typedef struct Trial {
    const Comm *comm;
    Simulation run;
    Observables first, last;
    double mean_temperature, best_rate;
    Particle *origins; /* this rank's share at the start */
} Trial;

static void run_intervals(Trial *trial) {
    Engine *engine = trial->run.engine;
    int64_t steps = trial->run.frame.parameters.steps;
    for (int interval = 1; interval <= INTERVALS; interval++) {
        int64_t count = steps * interval / INTERVALS - engine->step;
        if (count == 0)
            continue;
        double started = clock_seconds();
        for (int64_t step = 0; step < count; step++)
            engine_advance(engine, NULL);
        engine_settle(engine);
        double rate = (double)(count * trial->run.frame.total) / (clock_seconds() - started);
        trial->best_rate = fmax(trial->best_rate, rate);
        if (2 * interval > INTERVALS && trial->run.model.thermostat.method != THERMOSTAT_NONE)
            trial->mean_temperature += engine_observe(engine).temperature * 2 / INTERVALS;
    }
}

static void simulate(Trial *trial, Machine *machine) {
    const Particles *particles = &trial->run.frame.particles;
    trial->origins = ALLOCATE(trial->comm, Particle, particles->count);
    for (int64_t i = 0; i < particles->count; i++)
        trial->origins[i] = particles->items[i];
    trial->first = simulation_start(&trial->run, machine, trial->comm);
    run_intervals(trial);
    trial->last = simulation_end(&trial->run, machine);
}

static double energy_change(const Trial *trial) {
    const Observables *first = &trial->first;
    bool chained = trial->run.model.thermostat.method == THERMOSTAT_NOSE_HOOVER;
    double change =
        chained ? trial->last.conserved - first->conserved : trial->last.total - first->total;
    return change / (first->kinetic + fabs(first->potential));
}

static double return_distance(Trial *trial) {
    Particles *particles = &trial->run.frame.particles;
    particles_order_by_id(trial->comm, particles);
    double furthest = 0;
    for (int64_t i = 0; i < particles->count; i++)
        furthest = fmax(furthest,
                        distance_between(particles->items[i].position, trial->origins[i].position));
    return comm_reduce_double(trial->comm, REDUCE_MAX, furthest);
}

static double measure(Trial *trial, Quantity quantity) {
    switch (quantity) {
    case ENERGY_CHANGE:
        return energy_change(trial);
    case MEAN_TEMPERATURE:
        return trial->mean_temperature;
    case RETURN_DISTANCE:
        return return_distance(trial);
    case FORCE_ERROR:
        return plain_force_error(trial->comm, &trial->run.frame);
    default:
        return quantity_measure(trial->comm, quantity, &trial->run.frame,
                                quantity_is_initial(quantity) ? &trial->first : &trial->last);
    }
}

static Result run_workload(Machine *machine, const Comm *comm, const Workload *workload) {
    double started = clock_seconds();
    const Case *which = workload->which;
    Trial trial = {.comm = comm, .run.frame = workload_make(comm, workload)};
    simulate(&trial, machine);

    uint64_t recorded = workload_recorded_hash(workload, machine->gpu);
    Result result = {.hash = frame_state_hash(comm, &trial.run.frame),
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
        double value = measure(&trial, expected->quantity);
        char text[NAME_SIZE];
        result_note(&result, expectation_holds(expected, value), "%s",
                    expectation_describe(expected, value, text));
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

Result trial_run(Machine *machine, const Comm *comm, int trial) {
    Workload list[MOST_WORKLOADS];
    workloads_list(FOR_VERIFY, list);
    return run_workload(machine, comm, &list[trial]);
}

Result trial_time(Machine *machine, const Comm *comm) {
    Workload timed = {CASES, PRECISION_MIXED, CASES->size};
    if (machine->gpu)
        timed = workload_for_gpu(&timed);
    Result result = run_workload(machine, comm, &timed);
    snprintf(result.name, sizeof result.name, "speed mixed");
    return result;
}
