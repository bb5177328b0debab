/* What a soak runs, how large, and in which order. No MPI and no clock. */
#pragma once

#include "soak/attempt.h"
#include "soak/members.h"

/* A workload, or the links if `workload.which` is NULL. */
typedef struct Task {
    Workload workload;
    bool is_timed;
    int64_t runs;
    uint64_t hash;   /* this rank's, in the last */
    bool checked;    /* every answer has been held against another, or every pairing tried */
    double seconds;  /* of all runs */
    double expected; /* of the next */
} Task;

typedef struct Schedule {
    Task tasks[MOST_WORKLOADS];
    int count;
    int links;          /* each of these is a task, or NO_TASK */
    int probe, largest; /* the second is sized by the time and memory of the first */
    int last;           /* the workload last chosen */
    double links_share; /* of the time */
} Schedule;

enum { NO_TASK = -1, TASK_NAME_SIZE = 64 };

/* Such as lj-mixed-500x100, or links. */
const char *task_name(const Workload *workload, char name[TASK_NAME_SIZE]);

/* Refuses options that no soak can follow. */
bool schedule_check(const Parameters *options, int ranks, Problem *problem);
Schedule schedule_create(const Parameters *options, const Member *members, int ranks, int rank);

/* Gives the largest task the size for the kind of device that `rank` has. */
void schedule_size_largest(Schedule *schedule, const Parameters *options, const Member *members,
                           const Attempt *probes, int ranks, int rank);

/* NO_TASK if none fits into the time that is left. */
int schedule_next(Schedule *schedule, double seconds_left);
