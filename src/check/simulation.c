#include "check/simulation.h"

#include "base/clock.h"
#include "run/model.h"

Observables simulation_start(Simulation *simulation, Machine *machine, const Job *job) {
    Frame *frame = &simulation->frame;
    model_create(&simulation->model, job, frame);
    simulation->timers = (Timers){.since = clock_seconds()};
    machine_load(machine, job, &frame->parameters, &simulation->model, &simulation->timers);
    return stepper_start(&simulation->stepper, machine->engine, frame);
}

Observables simulation_end(Simulation *simulation, Machine *machine) {
    Observables last = stepper_observe(&simulation->stepper);
    simulation->frame.particles = machine->engine->particles(machine->engine, (Particles){0});
    machine_unload(machine);
    return last;
}
