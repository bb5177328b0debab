#include "base/comm.h"

#include "base/channels.h"
#include "base/clock.h"
#include "base/failure.h"
#include "base/launcher.h"
#include "base/memory.h"

#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void mpi_check(const Comm *comm, int code, const char *call) {
    if (code == MPI_SUCCESS)
        return;
    char reason[MPI_MAX_ERROR_STRING];
    int length = 0;
    bool known = MPI_Error_string(code, reason, &length) == MPI_SUCCESS;
    fail(comm, STATUS_FAILED, "%.*s failed: %s; check the network and the other ranks",
         (int)strcspn(call, "("), call, known ? reason : "unknown error");
}

static void poll_until_done(const Comm *comm, MPI_Request *request) {
    /* Most waits end sooner than a system call would. */
    int polls_before_yield = 32;
    /* Where no rank needs the core, a yield hands it to another job for a whole time slice. */
    double keeps_core_until = comm->channels->cores_suffice ? clock_seconds() + 1e-3 : 0;
    for (;;) {
        int done = 0;
        MPI_CHECK(comm, MPI_Test(request, &done, MPI_STATUS_IGNORE));
        if (done)
            return;
        if (polls_before_yield > 0)
            polls_before_yield--;
        else if (clock_seconds() > keeps_core_until)
            sched_yield();
    }
}

void mpi_wait(const Comm *comm, MPI_Request *requests, int count) {
    for (int k = 0; k < count; k++)
        AWAITING(comm, ACTIVITY_AWAITING_RANKS, poll_until_done(comm, &requests[k]));
}

/* MPI has its best algorithms for blocking collectives, but only the others can yield the core. */
#define COLLECTIVE(comm, blocking, nonblocking, ...)                                               \
    do {                                                                                           \
        MPI_Request request;                                                                       \
        if ((comm)->channels->cores_suffice) {                                                     \
            MPI_AWAIT(comm, blocking(__VA_ARGS__));                                                \
        } else {                                                                                   \
            MPI_CHECK(comm, nonblocking(__VA_ARGS__, &request));                                   \
            mpi_wait(comm, &request, 1);                                                           \
        }                                                                                          \
    } while (0)

void comm_set_cores_suffice(const Comm *comm, bool suffice) {
    comm->channels->cores_suffice =
        comm_reduce_integer(comm, REDUCE_MIN, suffice || comm->ranks == 1);
}

void comm_idle(const Comm *comm) {
    int found = 0;
    if (comm->ranks == 1)
        return;
    MPI_CHECK(comm, MPI_Iprobe(MPI_ANY_SOURCE, TAG_UNUSED, comm->channels->all, &found,
                               MPI_STATUS_IGNORE));
    sched_yield();
}

MPI_Datatype mpi_item_type(const Comm *comm, size_t item_size) {
    MPI_Datatype item;
    MPI_CHECK(comm, MPI_Type_contiguous((int)item_size, MPI_BYTE, &item));
    MPI_CHECK(comm, MPI_Type_commit(&item));
    return item;
}

static void number_nodes(Comm *comm) {
    bool is_first = comm->node_rank == 0;
    comm->nodes = (int)comm_reduce_integer(comm, REDUCE_SUM, is_first);
    comm->node = (int)comm_sum_of_lower_ranks(comm, is_first);
    COLLECTIVE(comm, MPI_Bcast, MPI_Ibcast, &comm->node, 1, MPI_INT, 0, comm->channels->node);
}

static void initialize_mpi(void) {
    /* MPICH takes SIGUSR1 for news from its launcher, and a lone rank then hangs in wait for one.
     */
    struct sigaction own;
    sigaction(SIGUSR1, NULL, &own);
    int threading = 0;
    if (MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &threading) != MPI_SUCCESS) {
        fputs("nbody: error: MPI did not start; check the MPI installation\n", stderr);
        exit(STATUS_FAILED);
    }
    sigaction(SIGUSR1, &own, NULL);
}

void comm_start(Comm *comm) {
    *comm = (Comm){.ranks = 1};
    launcher_prepare(comm);
    initialize_mpi();
    MPI_CHECK(comm, MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
    MPI_CHECK(comm, MPI_Comm_rank(MPI_COMM_WORLD, &comm->rank));
    MPI_CHECK(comm, MPI_Comm_size(MPI_COMM_WORLD, &comm->ranks));
    launcher_check(comm);
    char host[MPI_MAX_PROCESSOR_NAME];
    int length = 0;
    MPI_CHECK(comm, MPI_Get_processor_name(host, &length));
    snprintf(comm->host, sizeof comm->host, "%.*s", NAME_SIZE - 1, host);

    struct CommChannels *channels = comm->channels = ALLOCATE(comm, struct CommChannels, 1);
    MPI_CHECK(comm, MPI_Comm_dup(MPI_COMM_WORLD, &channels->all));
    MPI_CHECK(comm, MPI_Comm_dup(MPI_COMM_WORLD, &channels->step));
    MPI_CHECK(comm, MPI_Comm_split_type(channels->all, MPI_COMM_TYPE_SHARED, comm->rank,
                                        MPI_INFO_NULL, &channels->node));
    MPI_CHECK(comm, MPI_Comm_rank(channels->node, &comm->node_rank));
    MPI_CHECK(comm, MPI_Comm_size(channels->node, &comm->node_ranks));
    comm->gpu_index = comm->node_rank;
    channels->cores_suffice = comm->ranks == 1;
    number_nodes(comm);
}

void comm_start_watched(Comm *comm, double stall_timeout) {
    comm_start(comm);
    watchdog_start(comm, stall_timeout);
}

Comm comm_split_off(const Comm *whole, int gpu_index) {
    Comm alone = {.ranks = 1,
                  .nodes = 1,
                  .node_ranks = 1,
                  .gpu_index = gpu_index,
                  .channels = ALLOCATE(whole, struct CommChannels, 1),
                  .watchdog = whole->watchdog,
                  .whole = whole};
    memcpy(alone.host, whole->host, sizeof alone.host);
    MPI_CHECK(whole, MPI_Comm_split(MPI_COMM_SELF, 0, 0, &alone.channels->all));
    MPI_CHECK(whole, MPI_Comm_set_errhandler(alone.channels->all, MPI_ERRORS_RETURN));
    alone.channels->node = alone.channels->all;
    alone.channels->cores_suffice = true;
    return alone;
}

void comm_rejoin(Comm *alone) {
    MPI_CHECK(alone, MPI_Comm_free(&alone->channels->all));
    free(alone->channels);
}

bool mpi_finalize(const Comm *comm) {
    /* MPICH 4.0 over UCX hangs if a rank starts to disconnect while another is still in a call. */
    if (!IS_OPEN_MPI && comm->nodes > 1)
        clock_sleep(0.2);
    return MPI_Finalize() == MPI_SUCCESS;
}

void comm_finish(Comm *comm) {
    /* mpirun kills every rank once one returns a status, so all output must be out by then. */
    fflush(stdout);
    comm_barrier(comm);
    watchdog_stop(comm);
    MPI_CHECK(comm, MPI_Comm_free(&comm->channels->node));
    MPI_CHECK(comm, MPI_Comm_free(&comm->channels->step));
    MPI_CHECK(comm, MPI_Comm_free(&comm->channels->all));
    free(comm->channels);
    if (!mpi_finalize(comm))
        fputs("nbody: warning: MPI did not shut down cleanly; results are complete\n", stderr);
}

void comm_describe_library(const Comm *comm, char text[NAME_SIZE]) {
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length = 0;
    MPI_CHECK(comm, MPI_Get_library_version(version, &length));
    snprintf(text, NAME_SIZE, "%.*s", (int)strcspn(version, ",\n"), version);
}

static void reduce(const Comm *comm, Reduction reduction, void *values, int count,
                   MPI_Datatype type) {
    const MPI_Op operations[] = {
        [REDUCE_SUM] = MPI_SUM, [REDUCE_MIN] = MPI_MIN, [REDUCE_MAX] = MPI_MAX};
    COLLECTIVE(comm, MPI_Allreduce, MPI_Iallreduce, MPI_IN_PLACE, values, count, type,
               operations[reduction], comm->channels->all);
}

void comm_reduce_integers(const Comm *comm, Reduction reduction, int64_t *values, int count) {
    reduce(comm, reduction, values, count, MPI_INT64_T);
}

void comm_reduce_doubles(const Comm *comm, Reduction reduction, double *values, int count) {
    reduce(comm, reduction, values, count, MPI_DOUBLE);
}

void comm_reduce_on_node(const Comm *comm, double *sums, int count) {
    COLLECTIVE(comm, MPI_Allreduce, MPI_Iallreduce, MPI_IN_PLACE, sums, count, MPI_DOUBLE, MPI_SUM,
               comm->channels->node);
}

int64_t comm_reduce_integer(const Comm *comm, Reduction reduction, int64_t value) {
    comm_reduce_integers(comm, reduction, &value, 1);
    return value;
}

double comm_reduce_double(const Comm *comm, Reduction reduction, double value) {
    comm_reduce_doubles(comm, reduction, &value, 1);
    return value;
}

uint64_t comm_sum_digests(const Comm *comm, uint64_t digest) {
    reduce(comm, REDUCE_SUM, &digest, 1, MPI_UINT64_T);
    return digest;
}

int64_t comm_sum_of_lower_ranks(const Comm *comm, int64_t value) {
    int64_t inclusive = 0;
    COLLECTIVE(comm, MPI_Scan, MPI_Iscan, &value, &inclusive, 1, MPI_INT64_T, MPI_SUM,
               comm->channels->all);
    return inclusive - value;
}

/* A lone rank's step can be so short that a call of MPI would show. */
void comm_start_maximum(const Comm *comm, int64_t *values, int count) {
    if (comm->ranks > 1)
        MPI_CHECK(comm, MPI_Iallreduce(MPI_IN_PLACE, values, count, MPI_INT64_T, MPI_MAX,
                                       comm->channels->step, &comm->channels->maximum));
}

void comm_finish_maximum(const Comm *comm) {
    if (comm->ranks > 1)
        mpi_wait(comm, &comm->channels->maximum, 1);
}

void comm_barrier(const Comm *comm) {
    COLLECTIVE(comm, MPI_Barrier, MPI_Ibarrier, comm->channels->all);
}

void comm_broadcast(const Comm *comm, int root, void *data, size_t bytes) {
    COLLECTIVE(comm, MPI_Bcast, MPI_Ibcast, data, (int)bytes, MPI_BYTE, root, comm->channels->all);
}

void comm_gather_to_all(const Comm *comm, const void *mine, size_t bytes, void *all) {
    COLLECTIVE(comm, MPI_Allgather, MPI_Iallgather, mine, (int)bytes, MPI_BYTE, all, (int)bytes,
               MPI_BYTE, comm->channels->all);
}

int *comm_gather_starts(const Comm *comm, int count) {
    int *starts = ALLOCATE(comm, int, comm->ranks + 1);
    comm_gather_to_all(comm, &count, sizeof count, starts + 1);
    for (int rank = 0; rank < comm->ranks; rank++)
        starts[rank + 1] += starts[rank];
    return starts;
}

void comm_gather_shares(const Comm *comm, void *items, const int *starts, size_t item_size) {
    int *counts = ALLOCATE(comm, int, comm->ranks);
    for (int rank = 0; rank < comm->ranks; rank++)
        counts[rank] = starts[rank + 1] - starts[rank];
    MPI_Datatype item = mpi_item_type(comm, item_size);
    COLLECTIVE(comm, MPI_Allgatherv, MPI_Iallgatherv, MPI_IN_PLACE, 0, item, items, counts, starts,
               item, comm->channels->all);
    MPI_CHECK(comm, MPI_Type_free(&item));
    free(counts);
}

void comm_swap_blocks(const Comm *comm, const void *to_each, void *from_each, size_t bytes) {
    COLLECTIVE(comm, MPI_Alltoall, MPI_Ialltoall, to_each, (int)bytes, MPI_BYTE, from_each,
               (int)bytes, MPI_BYTE, comm->channels->all);
}

void comm_swap_counts(const Comm *comm, const int64_t *to_each, int64_t *from_each) {
    comm_swap_blocks(comm, to_each, from_each, sizeof *to_each);
}

void comm_swap_counts_among(const Comm *comm, const int *partners, int partner_count,
                            const int64_t *to_each, int64_t *from_each) {
    MPI_Request *requests = ALLOCATE(comm, MPI_Request, 2 * (int64_t)partner_count);
    int count = 0;
    for (int k = 0; k < partner_count; k++) {
        int rank = partners[k];
        if (rank == comm->rank) {
            from_each[rank] = to_each[rank];
            continue;
        }
        MPI_CHECK(comm, MPI_Irecv(&from_each[rank], 1, MPI_INT64_T, rank, TAG_COUNT,
                                  comm->channels->all, &requests[count++]));
        MPI_CHECK(comm, MPI_Isend(&to_each[rank], 1, MPI_INT64_T, rank, TAG_COUNT,
                                  comm->channels->all, &requests[count++]));
    }
    mpi_wait(comm, requests, count);
    free(requests);
}

bool comm_agree(const Comm *comm, Problem *problem) {
    int64_t first =
        comm_reduce_integer(comm, REDUCE_MIN, problem->found ? comm->rank : comm->ranks);
    if (first < comm->ranks)
        comm_broadcast(comm, (int)first, problem, sizeof *problem);
    return !problem->found;
}

int64_t comm_share_start(const Comm *comm, int64_t total, int rank) {
    return total / comm->ranks * rank + total % comm->ranks * rank / comm->ranks;
}
