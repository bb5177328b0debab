/* report.json. */
#pragma once

#include "run/run.h"

typedef struct Spread {
    double min, mean, max;
} Spread;

/* What takes all ranks to know. */
typedef struct Summary {
    bool finished;
    Spread phases[PHASE_COUNT];
    Spread messages, bytes; /* sent in a step */
    Spread particles, pairs, host_bytes, gpu_bytes;
    double loop_seconds; /* of the slowest rank */
    double rate, interaction_rate;
    char failed_checks[MESSAGE_SIZE]; /* why; empty if none failed */
} Summary;

/* Collective. */
Summary report_summarise(Run *run, bool finished);
void report_write(const Run *run, const Summary *summary);

/* On any one rank, and without MPI. */
void report_write_failure(const Run *run, const char *message);
