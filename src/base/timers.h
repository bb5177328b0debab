/* The host's wall time by phase. One phase runs at a time, so they add up to the whole. */
#pragma once

#include <stdbool.h>

/* docs/measuring.md defines them. The step loop is those from forces to wait. */
typedef enum Phase {
    PHASE_SETUP,
    PHASE_WARMUP,
    PHASE_FORCES,
    PHASE_LISTS,
    PHASE_TREE,
    PHASE_MESH,
    PHASE_FFT,
    PHASE_HALO,
    PHASE_TRANSPOSE,
    PHASE_MIGRATE,
    PHASE_REDUCE,
    PHASE_WAIT, /* never entered: device/timeline.h takes it out of the transfers */
    PHASE_OUTPUT,
    PHASE_COUNT
} Phase;

#define EACH_LOOP_PHASE(phase) for (Phase phase = PHASE_FORCES; (phase) <= PHASE_WAIT; (phase)++)

static inline bool phase_is_computing(Phase phase) {
    return phase >= PHASE_FORCES && phase <= PHASE_FFT;
}

static inline bool phase_is_transfer(Phase phase) {
    return phase >= PHASE_HALO && phase <= PHASE_REDUCE;
}

typedef struct Timers {
    double seconds[PHASE_COUNT];
    Phase current;
    double since;
    bool for_output;                               /* while set, every phase counts as output */
    struct PhaseDisplay *display;                  /* or NULL */
    void (*on_change)(void *context, Phase phase); /* or NULL */
    void *context;
} Timers;

void timers_enter(Timers *timers, Phase phase);
double timers_loop_seconds(const Timers *timers);

/* Moves the step loop's time so far into `phase`. */
void timers_discount_loop(Timers *timers, Phase phase);

const char *phase_name(Phase phase);
