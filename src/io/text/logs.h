/* thermo.csv, which is the same on every machine, and walltime.csv, which is not. Rank 0 alone
 * writes them. A failure is kept here, so that the run can save its state before it ends. */
#pragma once

#include "io/text/keywords.h"
#include "io/text/step_log.h"

#define THERMO_NAME "thermo.csv"
#define WALLTIME_NAME "walltime.csv"

typedef struct Logs {
    const Directory *directory;
    const Model *model;
    double started; /* when the job did */

    StepLog thermo, walltime;
    /* Those of the file's header after step and time. NULL is one that this run does not have. */
    const Keyword *columns[LONGEST_HEADER];
    int column_count;
    int64_t last_step; /* of this job's last row */
    double last_seconds;
    Problem problem;
} Logs;

/* Takes the first three members as set. Drops the rows from `step` on. */
void logs_open(Logs *logs, int64_t step);
bool logs_are_detached(const Logs *logs);
void logs_write(Logs *logs, int64_t step, double time, const Observables *seen);
void logs_close(Logs *logs);
