/* What measures the timed steps of a run, beside its timers. */
#pragma once

#include "device/timeline.h"
#include "run/energy.h"
#include "run/machine.h"
#include "run/placement.h"

typedef struct Meters {
    Placement *placements; /* of all ranks */
    int ranks_per_gpu;     /* the most */
    bool reads_energy;     /* as the first rank on each card does */
    EnergyMeter energy;
    Timeline timeline;
    double core_wait; /* seconds; complete while paused */
    double joules;    /* after meters_stop(); 0 on a rank that does not read them */
} Meters;

/* Collective. A second start forgets the steps so far. */
void meters_open(Meters *meters, const Comm *comm, const Machine *machine);
void meters_start(Meters *meters, const Machine *machine);
void meters_begin_step(Meters *meters, Engine *engine);
void meters_stop(Meters *meters);
void meters_close(Meters *meters);

/* Round an output, so that waiting for a core there is not put down to the steps. */
void meters_pause(Meters *meters);
void meters_resume(Meters *meters);
