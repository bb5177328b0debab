/* This process's place in the MPI job, and the collective operations. */
#pragma once

#include "base/problem.h"

#include <stddef.h>
#include <stdint.h>

enum { NAME_SIZE = 256, NO_RANK = -1 };

typedef struct Job {
    int rank, ranks;
    int node, nodes; /* counted in the order of their lowest ranks */
    int node_rank, node_ranks;
    int gpu_index; /* among the visible GPUs, modulo their number */
    char host[NAME_SIZE];
    struct JobChannels *channels; /* NULL for a thread that must not call MPI */
    struct Watchdog *watchdog;
    const struct Job *whole; /* set by job_split_off() */
    /* Called on every rank if all fail together. It may communicate, on channels of its own. */
    void (*wind_up)(void *context);
    /* Called once, on the rank that reports a fatal error. It must not communicate. */
    void (*on_failure)(void *context, const char *message);
    /* Called next, if one rank is at fault. Returns the job's exit status. */
    int (*on_blame)(void *context, int rank, const char *message);
    void *failure_context;
} Job;

typedef enum Reduction { REDUCE_SUM, REDUCE_MIN, REDUCE_MAX } Reduction;

void job_start(Job *job);

/* The same, and ends the job if a rank stalls for that many seconds. */
void job_start_watched(Job *job, double stall_timeout);
void job_finish(Job *job);

/* A job of this rank alone, on the GPU of that index. Its failure is the whole job's. */
Job job_split_off(const Job *whole, int gpu_index);
void job_rejoin(Job *alone);

void job_describe_library(const Job *job, char text[NAME_SIZE]);

/* For each turn of a loop that waits for something other than MPI: lets MPI make progress, and any
 * other thread on this core run. */
void job_idle(const Job *job);

/* Collective. Says whether this rank has a core for each of its threads that must keep running.
 * Until all ranks say so, collectives give up the core while they wait. */
void job_set_cores_suffice(const Job *job, bool suffice);

/* Reductions are in place, and every rank gets the result. */
void job_reduce_integers(const Job *job, Reduction reduction, int64_t *values, int count);
void job_reduce_doubles(const Job *job, Reduction reduction, double *values, int count);
void job_reduce_on_node(const Job *job, double *sums, int count);
int64_t job_reduce_integer(const Job *job, Reduction reduction, int64_t value);
double job_reduce_double(const Job *job, Reduction reduction, double value);
uint64_t job_sum_digests(const Job *job, uint64_t digest);
int64_t job_sum_of_lower_ranks(const Job *job, int64_t value);

/* A maximum that runs behind other work. One is in flight at a time. */
void job_start_maximum(const Job *job, int64_t *values, int count);
void job_finish_maximum(const Job *job);

void job_barrier(const Job *job);
void job_broadcast(const Job *job, int root, void *data, size_t bytes);
void job_gather_to_all(const Job *job, const void *mine, size_t bytes, void *all);
/* Where each rank's `count` items start among all, and the end. Release with free(). */
int *job_gather_starts(const Job *job, int count);
/* In place: rank r has items [starts[r], starts[r + 1]), and every rank gets them all. */
void job_gather_shares(const Job *job, void *items, const int *starts, size_t item_size);
void job_swap_counts(const Job *job, const int64_t *to_each, int64_t *from_each);
/* The same with `partners` alone, each of which must name this rank too. */
void job_swap_counts_among(const Job *job, const int *partners, int partner_count,
                           const int64_t *to_each, int64_t *from_each);

/* Gives every rank the problem of the lowest rank that has one. True if none has. */
bool job_agree(const Job *job, Problem *problem);

/* Where the even share of `rank` starts among `total` items. */
int64_t job_share_start(const Job *job, int64_t total, int rank);
