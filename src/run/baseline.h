/* --baseline: the earlier runs that a run is held against, from one report or a folder of them. */
#pragma once

#include "run/past_run.h"
#include "run/rate_limit.h"

typedef struct Baseline {
    bool is_folder;
    RateLimit limit;            /* its count is 0 if there is nothing to compare with */
    PastRun runs[MOST_RATES];   /* those of the limit, newest first */
    int older, too_slow;        /* comparable reports that do not count */
    int passed_over;            /* those that are not comparable */
    char example[MESSAGE_SIZE]; /* of why one was passed over */
} Baseline;

/* Collective. Refuses a single report that cannot be read, or is of other work. `options` are
 * those of the command line. */
Baseline baseline_read(const struct Run *run, const Parameters *options);

/* What the baseline's runs of the same input ended on: `hash` if any did, else the newest one's. 0
 * if there is no such run. */
uint64_t baseline_hash(const Baseline *baseline, uint64_t hash);

void baseline_print(const Baseline *baseline, const char *path, double rate, uint64_t hash);
