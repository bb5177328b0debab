/* The files that nbody makes in a directory, and so the only ones that it ever removes. One rank
 * calls these. */
#pragma once

#include "run/lock.h"

#define CHECKPOINT_NAME "checkpoint.h5"
#define PREVIOUS_NAME "checkpoint.previous.h5"
#define REPORT_NAME "report.json"
#define RANKS_NAME "ranks.csv"
#define JUNIT_NAME "junit.xml"
#define STOP_NAME "stop"

/* Where a run keeps its files until they can replace those of another. */
#define REPLACEMENT_NAME "overwrite" UNFINISHED_SUFFIX

enum { CHECKPOINTS = 1, LOGS = 2, REPORT = 4, JUNIT = 8, UNFINISHED = 16, CONTROLS = 32 };
enum { RESULTS = CHECKPOINTS | LOGS | REPORT };

/* The kinds of file that are there. */
int results_find(const Directory *directory, Problem *problem);

/* Whether `path` is one of them, or of the replacement's, under any name. */
bool results_include(const Directory *directory, const char *path, Problem *problem);
void results_remove(const Directory *directory, int kinds, Problem *problem);

typedef enum Progress {
    NO_CHECKPOINT_YET,
    LOGS_ARE_ANOTHERS, /* than the checkpoints; release 0.1.0 left this after a failed overwrite */
    HAS_HAD_CHECKPOINT,
    REMOVING_OLD_RESULTS,
    MOVING_NEW_RESULTS
} Progress;

/* What run.lock says of the results. Runs are known by a digest of their input and physics. */
typedef struct Claim {
    uint64_t run; /* 0 if unknown */
    Progress progress;
    uint64_t replacing_run; /* or 0 */
} Claim;

Claim claim_read(const Lock *lock);
bool claim_write(const Lock *lock, Claim claim, Problem *problem);

/* Puts the replacement's files in place of the results, if the claim's progress says that this has
 * begun. After a kill, it goes on where it was. */
void results_replace(const Lock *lock, Claim *claim, Problem *problem);
void results_discard_replacement(const Directory *directory, Problem *problem);
