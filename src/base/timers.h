/* Wall time by phase. One phase runs at a time, so they add up to the whole. */
#pragma once

typedef enum Phase {
    PHASE_SETUP,
    PHASE_WARMUP,
    PHASE_FORCES,
    PHASE_HALO,
    PHASE_MIGRATE,
    PHASE_LISTS,
    PHASE_TREE,
    PHASE_REDUCE,
    PHASE_OUTPUT,
    PHASE_COUNT
} Phase;

typedef struct Timers {
    double seconds[PHASE_COUNT];
    Phase current;
    double since;
    struct PhaseDisplay *display; /* or NULL */
} Timers;

void timers_enter(Timers *timers, Phase phase);

/* The phases of the step loop: not set-up, warm-up or output. */
double timers_loop_seconds(const Timers *timers);

/* Moves the step loop's time so far into `phase`. */
void timers_discount_loop(Timers *timers, Phase phase);

const char *phase_name(Phase phase);
