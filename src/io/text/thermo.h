/* thermo.csv, which rank 0 alone writes. A failure is kept in the log, so that the run can save its
 * state before it ends. */
#pragma once

#include "io/files.h"
#include "io/text/keywords.h"

#define THERMO_NAME "thermo.csv"

enum { MOST_LOG_FIELDS = 256 };

typedef struct ThermoLog {
    const Directory *directory;
    const Model *model;
    FILE *stream;  /* NULL on other ranks, and after a failure */
    bool is_empty; /* had no rows when opened */
    /* Those of the file's header after step and time. NULL is one that this run does not have. */
    const Keyword *columns[MOST_LOG_FIELDS];
    int column_count;
    Problem problem;
} ThermoLog;

/* Takes `directory` and `model` from the log. Drops the rows from `step` on, which this run will
 * write again. */
void thermo_open(ThermoLog *log, int64_t step);

/* Whether its file was moved, deleted or replaced, as gzip and editors do. */
bool thermo_is_detached(const ThermoLog *log);
void thermo_write(ThermoLog *log, int64_t step, double time, const Observables *seen);

/* A checkpoint should not reach the disk before the rows that lead up to it. */
void thermo_sync(ThermoLog *log);
void thermo_close(ThermoLog *log);
