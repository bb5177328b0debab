/* This process's place in the MPI job, and the collective operations. */
#pragma once

#include "base/problem.h"

#include <stddef.h>
#include <stdint.h>

enum { NAME_SIZE = 256, NO_RANK = -1 };

typedef struct Comm {
    int rank, ranks;
    int node, nodes; /* counted in the order of their lowest ranks */
    int node_rank, node_ranks;
    int gpu_index; /* among the visible GPUs, modulo their number */
    char host[NAME_SIZE];
    struct CommChannels *channels; /* NULL for a thread that must not call MPI */
    struct Watchdog *watchdog;
    const struct Comm *whole; /* set by comm_split_off() */
    /* Called on every rank if all fail together. It may communicate, on channels of its own. */
    void (*wind_up)(void *context);
    /* Called once, on the rank that reports a fatal error. It must not communicate. */
    void (*on_failure)(void *context, const char *message);
    /* Called next, if one rank is at fault. Returns the job's exit status. */
    int (*on_blame)(void *context, int rank, const char *message);
    void *failure_context;
} Comm;

typedef enum Reduction { REDUCE_SUM, REDUCE_MIN, REDUCE_MAX } Reduction;

void comm_start(Comm *comm);

/* The same, and ends the job if a rank stalls for that many seconds. */
void comm_start_watched(Comm *comm, double stall_timeout);
void comm_finish(Comm *comm);

/* A communicator of this rank alone, on the GPU of that index. Its failure is the whole job's. */
Comm comm_split_off(const Comm *whole, int gpu_index);
void comm_rejoin(Comm *alone);

void comm_describe_library(const Comm *comm, char text[NAME_SIZE]);

/* For each turn of a loop that waits for something other than MPI: lets MPI make progress, and any
 * other thread on this core run. */
void comm_idle(const Comm *comm);

/* Collective. Says whether this rank has a core for each of its threads that must keep running.
 * Until all ranks say so, collectives give up the core while they wait. */
void comm_set_cores_suffice(const Comm *comm, bool suffice);

/* Reductions are in place, and every rank gets the result. */
void comm_reduce_integers(const Comm *comm, Reduction reduction, int64_t *values, int count);
void comm_reduce_doubles(const Comm *comm, Reduction reduction, double *values, int count);
void comm_reduce_on_node(const Comm *comm, double *sums, int count);
int64_t comm_reduce_integer(const Comm *comm, Reduction reduction, int64_t value);
double comm_reduce_double(const Comm *comm, Reduction reduction, double value);
uint64_t comm_sum_digests(const Comm *comm, uint64_t digest);
int64_t comm_sum_of_lower_ranks(const Comm *comm, int64_t value);

/* A maximum that runs behind other work. One is in flight at a time. */
void comm_start_maximum(const Comm *comm, int64_t *values, int count);
void comm_finish_maximum(const Comm *comm);

void comm_barrier(const Comm *comm);
void comm_broadcast(const Comm *comm, int root, void *data, size_t bytes);
void comm_gather_to_all(const Comm *comm, const void *mine, size_t bytes, void *all);
/* Where each rank's `count` items start among all, and the end. Release with free(). */
int *comm_gather_starts(const Comm *comm, int count);
/* In place: rank r has items [starts[r], starts[r + 1]), and every rank gets them all. */
void comm_gather_shares(const Comm *comm, void *items, const int *starts, size_t item_size);
/* Every rank sends a block of `bytes` to every rank. */
void comm_swap_blocks(const Comm *comm, const void *to_each, void *from_each, size_t bytes);
void comm_swap_counts(const Comm *comm, const int64_t *to_each, int64_t *from_each);
/* The same with `partners` alone, each of which must name this rank too. */
void comm_swap_counts_among(const Comm *comm, const int *partners, int partner_count,
                            const int64_t *to_each, int64_t *from_each);

/* Gives every rank the problem of the lowest rank that has one. True if none has. */
bool comm_agree(const Comm *comm, Problem *problem);

/* Where the even share of `rank` starts among `total` items. */
int64_t comm_share_start(const Comm *comm, int64_t total, int rank);
