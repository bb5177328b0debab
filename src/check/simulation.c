#include "check/simulation.h"

#include "base/clock.h"
#include "model/model.h"

Observables simulation_start(Simulation *simulation, Machine *machine, const Comm *comm) {
    Frame *frame = &simulation->frame;
    model_create(&simulation->model, comm, frame);
    simulation->timers = (Timers){.since = clock_seconds()};
    machine_load(machine, comm, &frame->parameters, &simulation->model, &simulation->timers);
    simulation->engine = machine->engine;
    return engine_start(machine->engine, frame);
}

Observables simulation_end(Simulation *simulation, Machine *machine) {
    Observables last = engine_observe(simulation->engine);
    simulation->frame.particles = engine_particles(machine->engine, (Particles){0});
    machine_unload(machine);
    return last;
}
