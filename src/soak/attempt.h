/* One rank's run of a workload, alone, with a digest of every step. */
#pragma once

#include "check/cases.h"
#include "run/machine.h"

enum { MOST_STEPS = 4000, NO_STEP = -1 };

/* What the other ranks learn of it. */
typedef struct Attempt {
    Size size;
    bool complete;      /* if not, the time was up or a signal came */
    uint64_t hash;      /* of the last state */
    uint64_t answer;    /* the digest of that and of every step */
    int64_t changed_at; /* the first step that differs from this rank's first run, or NO_STEP */
    double seconds, stepping; /* in all, and in the steps */
    /* The steps' time, at least and at most, if nothing else had been running on the host. */
    double least, most;
    double gpu_bytes; /* the most that it held; 0 on the CPU */
} Attempt;

/* By step. */
typedef struct Trace {
    uint64_t digests[MOST_STEPS + 1];
} Trace;

typedef struct Runner {
    Comm alone;
    Machine machine;
    int most_threads;
    double deadline;
    _Atomic int64_t step; /* for the report of a failure */
    Trace trace;          /* of the last run */
    Particles particles;  /* some of its last state */
} Runner;

/* Collective. Takes the device and the threads that `machine` has. */
void runner_open(Runner *runner, const Comm *comm, const Machine *machine, double deadline);
void runner_close(Runner *runner);

/* `first` is the trace of this rank's first run of that workload, or NULL. */
Attempt runner_attempt(Runner *runner, const Workload *workload, const Trace *first);
