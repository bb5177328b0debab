/* A CSV file with a row for each logged step, which the jobs of a run write in turn. */
#pragma once

#include "io/files.h"

enum { LONGEST_HEADER = 4096 };

typedef struct StepLog {
    const Directory *directory;
    const char *name;
    Problem *problem;
    FILE *stream;  /* NULL if not open, and after a failure */
    bool is_empty; /* had no rows when opened */
    char header[LONGEST_HEADER];
} StepLog;

/* Drops the rows from `step` on, which this run will write again. A new file gets `header`. An old
 * one keeps its own, which must have the same first two fields. */
void step_log_open(StepLog *log, const char *header, int64_t step);

/* Whether its file was moved, deleted or replaced, as gzip and editors do. */
bool step_log_is_detached(const StepLog *log);
void step_log_end_row(StepLog *log);
void step_log_sync(StepLog *log);
void step_log_close(StepLog *log);
