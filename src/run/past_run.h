/* Reads the report of an earlier run, if this run can be held against it. */
#pragma once

#include "base/clock.h"
#include "system/parameters.h"

struct Run;

typedef struct PastRun {
    double rate, ranks;
    char device[VALUE_SIZE];
    char started[DATE_SIZE]; /* empty if the report does not say */
    bool was_slow;           /* it failed for that */
    uint64_t hash;           /* 0 unless this run has to end on the same bits */
} PastRun;

/* It must be of the same work. One `of_many` must also have finished on a like machine, and have
 * failed for nothing but slowness. The problem's message goes on from the report's name. */
bool past_run_read(const struct Run *run, const char *path, bool of_many, PastRun *past,
                   Problem *problem);
