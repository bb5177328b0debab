/* What takes all ranks to know at the end of a run, and ranks.csv. */
#pragma once

#include "run/run.h"

/* What each rank has measured. The first are the seconds of each Phase. */
typedef enum Cost {
    COST_CORE_WAIT = PHASE_COUNT,
    COST_COMPUTING,
    COST_PARTICLES,
    COST_PAIRS,
    COST_INTERACTIONS,
    COST_MESSAGES, /* sent in a step */
    COST_BYTES,
    COST_HOST_BYTES,
    COST_GPU_BYTES,
    COST_JOULES,
    COST_COUNT
} Cost;

typedef struct Spread {
    double min, mean, max;
} Spread;

typedef struct Summary {
    bool finished;
    double (*ranks)[COST_COUNT]; /* release with free() */
    Spread costs[COST_COUNT];
    int slowest_rank;
    double loop_seconds; /* the longest of the ranks' */
    double rate, interaction_rate;
    double load_balance, communication; /* NAN if no step was timed */
    double joules;                      /* NAN if unknown */
    char failed_checks[MESSAGE_SIZE];   /* why; empty if none failed */
} Summary;

/* Collective. */
Summary summary_gather(Run *run, bool finished);

/* On one rank. */
void summary_write_ranks(const Run *run, const Summary *summary, Problem *problem);
