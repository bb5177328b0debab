#include "comm/job.h"

#include "base/clock.h"
#include "base/memory.h"
#include "comm/channels.h"
#include "comm/failure.h"
#include "comm/launcher.h"

#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void mpi_check(const Job *job, int code, const char *call) {
    if (code == MPI_SUCCESS)
        return;
    char reason[MPI_MAX_ERROR_STRING];
    int length = 0;
    bool known = MPI_Error_string(code, reason, &length) == MPI_SUCCESS;
    fail(job, STATUS_FAILED, "%.*s failed: %s; check the network and the other ranks",
         (int)strcspn(call, "("), call, known ? reason : "unknown error");
}

static void poll_until_done(const Job *job, MPI_Request *request) {
    /* Most waits end sooner than a system call would. */
    int polls_before_yield = 32;
    for (;;) {
        int done = 0;
        MPI_CHECK(job, MPI_Test(request, &done, MPI_STATUS_IGNORE));
        if (done)
            return;
        if (polls_before_yield > 0)
            polls_before_yield--;
        else
            sched_yield();
    }
}

void mpi_wait(const Job *job, MPI_Request *requests, int count) {
    for (int k = 0; k < count; k++)
        AWAITING(job, ACTIVITY_AWAITING_RANKS, poll_until_done(job, &requests[k]));
}

/* MPI has its best algorithms for blocking collectives, but only the others can yield the core. */
#define COLLECTIVE(job, blocking, nonblocking, ...)                                                \
    do {                                                                                           \
        MPI_Request request;                                                                       \
        if ((job)->channels->cores_suffice) {                                                      \
            MPI_AWAIT(job, blocking(__VA_ARGS__));                                                 \
        } else {                                                                                   \
            MPI_CHECK(job, nonblocking(__VA_ARGS__, &request));                                    \
            mpi_wait(job, &request, 1);                                                            \
        }                                                                                          \
    } while (0)

void job_set_cores_suffice(const Job *job, bool suffice) {
    job->channels->cores_suffice = job_reduce_integer(job, REDUCE_MIN, suffice || job->ranks == 1);
}

void job_idle(const Job *job) {
    int found = 0;
    if (job->ranks == 1)
        return;
    MPI_CHECK(
        job, MPI_Iprobe(MPI_ANY_SOURCE, TAG_UNUSED, job->channels->all, &found, MPI_STATUS_IGNORE));
    sched_yield();
}

MPI_Datatype mpi_item_type(const Job *job, size_t item_size) {
    MPI_Datatype item;
    MPI_CHECK(job, MPI_Type_contiguous((int)item_size, MPI_BYTE, &item));
    MPI_CHECK(job, MPI_Type_commit(&item));
    return item;
}

static void number_nodes(Job *job) {
    bool is_first = job->node_rank == 0;
    job->nodes = (int)job_reduce_integer(job, REDUCE_SUM, is_first);
    job->node = (int)job_sum_of_lower_ranks(job, is_first);
    COLLECTIVE(job, MPI_Bcast, MPI_Ibcast, &job->node, 1, MPI_INT, 0, job->channels->node);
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

void job_start(Job *job) {
    *job = (Job){.ranks = 1};
    launcher_prepare(job);
    initialize_mpi();
    MPI_CHECK(job, MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
    MPI_CHECK(job, MPI_Comm_rank(MPI_COMM_WORLD, &job->rank));
    MPI_CHECK(job, MPI_Comm_size(MPI_COMM_WORLD, &job->ranks));
    launcher_check(job);
    char host[MPI_MAX_PROCESSOR_NAME];
    int length = 0;
    MPI_CHECK(job, MPI_Get_processor_name(host, &length));
    snprintf(job->host, sizeof job->host, "%.*s", NAME_SIZE - 1, host);

    struct JobChannels *channels = job->channels = ALLOCATE(job, struct JobChannels, 1);
    MPI_CHECK(job, MPI_Comm_dup(MPI_COMM_WORLD, &channels->all));
    MPI_CHECK(job, MPI_Comm_dup(MPI_COMM_WORLD, &channels->step));
    MPI_CHECK(job, MPI_Comm_split_type(channels->all, MPI_COMM_TYPE_SHARED, job->rank,
                                       MPI_INFO_NULL, &channels->node));
    MPI_CHECK(job, MPI_Comm_rank(channels->node, &job->node_rank));
    MPI_CHECK(job, MPI_Comm_size(channels->node, &job->node_ranks));
    job->gpu_index = job->node_rank;
    channels->cores_suffice = job->ranks == 1;
    number_nodes(job);
}

void job_start_watched(Job *job, double stall_timeout) {
    job_start(job);
    watchdog_start(job, stall_timeout);
}

Job job_split_off(const Job *whole, int gpu_index) {
    Job alone = {.ranks = 1,
                 .nodes = 1,
                 .node_ranks = 1,
                 .gpu_index = gpu_index,
                 .channels = ALLOCATE(whole, struct JobChannels, 1),
                 .watchdog = whole->watchdog,
                 .whole = whole};
    memcpy(alone.host, whole->host, sizeof alone.host);
    MPI_CHECK(whole, MPI_Comm_split(MPI_COMM_SELF, 0, 0, &alone.channels->all));
    MPI_CHECK(whole, MPI_Comm_set_errhandler(alone.channels->all, MPI_ERRORS_RETURN));
    alone.channels->node = alone.channels->all;
    alone.channels->cores_suffice = true;
    return alone;
}

void job_rejoin(Job *alone) {
    MPI_CHECK(alone, MPI_Comm_free(&alone->channels->all));
    free(alone->channels);
}

bool mpi_finalize(const Job *job) {
    /* MPICH 4.0 over UCX hangs if a rank starts to disconnect while another is still in a call. */
    if (!IS_OPEN_MPI && job->nodes > 1)
        clock_sleep(0.2);
    return MPI_Finalize() == MPI_SUCCESS;
}

void job_finish(Job *job) {
    /* mpirun kills every rank once one returns a status, so all output must be out by then. */
    fflush(stdout);
    job_barrier(job);
    watchdog_stop(job);
    MPI_CHECK(job, MPI_Comm_free(&job->channels->node));
    MPI_CHECK(job, MPI_Comm_free(&job->channels->step));
    MPI_CHECK(job, MPI_Comm_free(&job->channels->all));
    free(job->channels);
    if (!mpi_finalize(job))
        fputs("nbody: warning: MPI did not shut down cleanly; results are complete\n", stderr);
}

void job_describe_library(const Job *job, char text[NAME_SIZE]) {
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length = 0;
    MPI_CHECK(job, MPI_Get_library_version(version, &length));
    snprintf(text, NAME_SIZE, "%.*s", (int)strcspn(version, ",\n"), version);
}

static void reduce(const Job *job, Reduction reduction, void *values, int count,
                   MPI_Datatype type) {
    const MPI_Op operations[] = {
        [REDUCE_SUM] = MPI_SUM, [REDUCE_MIN] = MPI_MIN, [REDUCE_MAX] = MPI_MAX};
    COLLECTIVE(job, MPI_Allreduce, MPI_Iallreduce, MPI_IN_PLACE, values, count, type,
               operations[reduction], job->channels->all);
}

void job_reduce_integers(const Job *job, Reduction reduction, int64_t *values, int count) {
    reduce(job, reduction, values, count, MPI_INT64_T);
}

void job_reduce_doubles(const Job *job, Reduction reduction, double *values, int count) {
    reduce(job, reduction, values, count, MPI_DOUBLE);
}

void job_reduce_on_node(const Job *job, double *sums, int count) {
    COLLECTIVE(job, MPI_Allreduce, MPI_Iallreduce, MPI_IN_PLACE, sums, count, MPI_DOUBLE, MPI_SUM,
               job->channels->node);
}

int64_t job_reduce_integer(const Job *job, Reduction reduction, int64_t value) {
    job_reduce_integers(job, reduction, &value, 1);
    return value;
}

double job_reduce_double(const Job *job, Reduction reduction, double value) {
    job_reduce_doubles(job, reduction, &value, 1);
    return value;
}

uint64_t job_sum_digests(const Job *job, uint64_t digest) {
    reduce(job, REDUCE_SUM, &digest, 1, MPI_UINT64_T);
    return digest;
}

int64_t job_sum_of_lower_ranks(const Job *job, int64_t value) {
    int64_t inclusive = 0;
    COLLECTIVE(job, MPI_Scan, MPI_Iscan, &value, &inclusive, 1, MPI_INT64_T, MPI_SUM,
               job->channels->all);
    return inclusive - value;
}

/* A lone rank's step can be so short that a call of MPI would show. */
void job_start_maximum(const Job *job, int64_t *values, int count) {
    if (job->ranks > 1)
        MPI_CHECK(job, MPI_Iallreduce(MPI_IN_PLACE, values, count, MPI_INT64_T, MPI_MAX,
                                      job->channels->step, &job->channels->maximum));
}

void job_finish_maximum(const Job *job) {
    if (job->ranks > 1)
        mpi_wait(job, &job->channels->maximum, 1);
}

void job_barrier(const Job *job) {
    COLLECTIVE(job, MPI_Barrier, MPI_Ibarrier, job->channels->all);
}

void job_broadcast(const Job *job, int root, void *data, size_t bytes) {
    COLLECTIVE(job, MPI_Bcast, MPI_Ibcast, data, (int)bytes, MPI_BYTE, root, job->channels->all);
}

void job_gather_to_all(const Job *job, const void *mine, size_t bytes, void *all) {
    COLLECTIVE(job, MPI_Allgather, MPI_Iallgather, mine, (int)bytes, MPI_BYTE, all, (int)bytes,
               MPI_BYTE, job->channels->all);
}

int *job_gather_starts(const Job *job, int count) {
    int *starts = ALLOCATE(job, int, job->ranks + 1);
    job_gather_to_all(job, &count, sizeof count, starts + 1);
    for (int rank = 0; rank < job->ranks; rank++)
        starts[rank + 1] += starts[rank];
    return starts;
}

void job_gather_shares(const Job *job, void *items, const int *starts, size_t item_size) {
    int *counts = ALLOCATE(job, int, job->ranks);
    for (int rank = 0; rank < job->ranks; rank++)
        counts[rank] = starts[rank + 1] - starts[rank];
    MPI_Datatype item = mpi_item_type(job, item_size);
    COLLECTIVE(job, MPI_Allgatherv, MPI_Iallgatherv, MPI_IN_PLACE, 0, item, items, counts, starts,
               item, job->channels->all);
    MPI_CHECK(job, MPI_Type_free(&item));
    free(counts);
}

void job_swap_counts(const Job *job, const int64_t *to_each, int64_t *from_each) {
    COLLECTIVE(job, MPI_Alltoall, MPI_Ialltoall, to_each, 1, MPI_INT64_T, from_each, 1, MPI_INT64_T,
               job->channels->all);
}

void job_swap_counts_among(const Job *job, const int *partners, int partner_count,
                           const int64_t *to_each, int64_t *from_each) {
    MPI_Request *requests = ALLOCATE(job, MPI_Request, 2 * (int64_t)partner_count);
    int count = 0;
    for (int k = 0; k < partner_count; k++) {
        int rank = partners[k];
        if (rank == job->rank) {
            from_each[rank] = to_each[rank];
            continue;
        }
        MPI_CHECK(job, MPI_Irecv(&from_each[rank], 1, MPI_INT64_T, rank, TAG_COUNT,
                                 job->channels->all, &requests[count++]));
        MPI_CHECK(job, MPI_Isend(&to_each[rank], 1, MPI_INT64_T, rank, TAG_COUNT,
                                 job->channels->all, &requests[count++]));
    }
    mpi_wait(job, requests, count);
    free(requests);
}

bool job_agree(const Job *job, Problem *problem) {
    int64_t first = job_reduce_integer(job, REDUCE_MIN, problem->found ? job->rank : job->ranks);
    if (first < job->ranks)
        job_broadcast(job, (int)first, problem, sizeof *problem);
    return !problem->found;
}

int64_t job_share_start(const Job *job, int64_t total, int rank) {
    return total / job->ranks * rank + total % job->ranks * rank / job->ranks;
}
