/* A frame on its way through the step loop of any other run, with no files. Collective. */
#pragma once

#include "run/machine.h"
#include "system/engine.h"

typedef struct Simulation {
    Frame frame; /* the caller makes and releases it */
    Model model;
    Timers timers;
    Engine *engine;
} Simulation;

/* Measures the first step. */
Observables simulation_start(Simulation *simulation, Machine *machine, const Comm *comm);

/* Measures the last step, and brings the particles back into the frame. */
Observables simulation_end(Simulation *simulation, Machine *machine);
