/* --baseline: holds a run's rate against that in an earlier report. */
#pragma once

#include "system/parameters.h"

struct Run;

typedef struct Baseline {
    double rate; /* 0 without the option */
    double ranks;
    char device[VALUE_SIZE];
} Baseline;

/* Collective. Refuses a report that cannot be read, or is of other work. */
Baseline baseline_read(const struct Run *run);
