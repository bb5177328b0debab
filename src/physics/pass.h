/* A pass computes the forces at one step and carries every particle on to the next. Between
 * passes, velocities are half a step behind positions. */
#pragma once

#include "physics/particle.h"
#include "physics/portable.h"

/* A pass that measures only the kinetic energy opens no step, and keeps its forces for the next. */
typedef enum Measure { MEASURE_NOTHING, MEASURE_KINETIC, MEASURE_ENERGY, MEASURE_ALL } Measure;

/* What a thermostat does to a velocity. */
typedef struct Scaling {
    double factor, offset[3];
} Scaling;

typedef struct Pass {
    int64_t step;
    Measure measure;
    bool close; /* give the half kick that ends this step: all but a run's first pass do */
    bool open;  /* half kick and drift to the next step; if not, keep the forces for output */
    bool reuse; /* the forces that the pass before kept */
    Scaling closing, opening; /* after the closing kick, and before the opening one */
    uint64_t noise_key;
    float horizon; /* forecast_horizon() */
} Pass;

typedef enum Fault {
    FAULT_OVERLAP,      /* a neighbour so close that the force has no fixed-point form */
    FAULT_KICK,         /* a force that the time step cannot follow */
    FAULT_SPEED,        /* more than a box length in one step, or out of gravity's range */
    FAULT_BEYOND_TABLE, /* a density past the embedding table */
    FAULT_COUNT,
    FAULT_NONE = FAULT_COUNT
} Fault;

typedef enum ListAge {
    LISTS_FRESH,
    LISTS_AGEING,   /* probably stale after one more step */
    LISTS_STALE,    /* a particle is half the skin from its anchor */
    LISTS_SCATTERED /* one has gone a cutoff in one step, so any rank may own it now */
} ListAge;

/* What a pass tells the step loop. Ranks combine outcomes by taking the maximum of each word. */
typedef struct Outcome {
    int64_t lists;               /* ListAge, for the next pass */
    int64_t faulty[FAULT_COUNT]; /* fault_mark() of the lowest id with that fault */
    int64_t worst_tide;          /* the bits of the highest tide_on() past its limit */
} Outcome;

#define NO_FAULT_MARK INT64_MIN

/* Reverses the order of ids, and is its own inverse. Input ids never map to NO_FAULT_MARK. */
FORMULA int64_t fault_mark(int64_t id) {
    return ~id;
}

FORMULA Outcome outcome_quiet(void) {
    Outcome outcome = {
        LISTS_FRESH, {NO_FAULT_MARK, NO_FAULT_MARK, NO_FAULT_MARK, NO_FAULT_MARK}, 0};
    return outcome;
}

/* Completes a particle from what a pass that does not open the next step wrote: the velocity of
 * this step, and the force in place of a position. */
FORMULA void particle_take_closed(Particle *particle, const Motion *closed) {
    for (int k = 0; k < 3; k++) {
        particle->motion.velocity[k] = closed->velocity[k];
        particle->force[k] = closed->position[k];
    }
}
