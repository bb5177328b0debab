/* A soak in progress. Every rank has all the evidence, so that any which fails can report it. */
#pragma once

#include "run/directory.h"
#include "soak/answers.h"
#include "soak/schedule.h"
#include "soak/suspects.h"

typedef enum SoakProgress { SOAK_RUNNING, SOAK_FINISHED, SOAK_STOPPED, SOAK_FAILED } SoakProgress;

typedef struct Soak {
    Comm *comm;
    const Parameters *options;
    double started, deadline, next_report, next_look;
    RunDirectory directory;
    Machine machine; /* the whole job's, for the links */
    Runner runner;
    Redundant redundant;
    Member *members;

    Schedule schedule;
    Trace *first_traces; /* by task */
    _Atomic int task;    /* under way, or the last */
    Evidence evidence;
    Suspects suspects;
    double gpu_fill; /* the most of this rank's GPU that a case has taken; NaN on the CPU */
    SoakProgress progress;
    const char *error; /* under SOAK_FAILED */
} Soak;

/* rounds.c. Collective: all ranks do that task, and weigh what came of it. */
void soak_run_round(Soak *soak, int index);

/* Where and when the soak is. */
Sighting soak_sighting(const Soak *soak, int64_t step);
