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
    double queued_at_start;

    /* What meters_stop() leaves. */
    double joules;    /* 0 on a rank that does not read them */
    double core_wait; /* seconds */
} Meters;

/* All but the last are collective. A second start forgets the steps so far. */
void meters_open(Meters *meters, const Comm *comm, const Machine *machine);
void meters_start(Meters *meters, const Machine *machine);
void meters_begin_step(Meters *meters, Engine *engine);
void meters_stop(Meters *meters);
void meters_close(Meters *meters);
