#include "base/failure.h"

#include "base/channels.h"
#include "base/clock.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* How long a failing rank waits to learn whether others fail with it. */
static const double PATIENCE_SECONDS = 2;

/* Not through a stream, since a thread that has crashed or stalled may hold their locks. */
static void print_error(const char *message) {
    char line[MESSAGE_SIZE + 16];
    int length = snprintf(line, sizeof line, "nbody: error: %.*s\n", MESSAGE_SIZE, message);
    while (write(STDERR_FILENO, line, (size_t)length) < 0 && errno == EINTR)
        continue;
}

typedef struct Countdown {
    double seconds;
    ExitStatus status;
    const char *message;
} Countdown;

static void *count_down(void *context) {
    const Countdown *countdown = context;
    /* In short sleeps, so that a suspension counts for little. */
    for (int64_t tenths = 0; (double)tenths < 10 * countdown->seconds; tenths++)
        clock_sleep(0.1);
    if (countdown->message)
        print_error(countdown->message);
    _Exit(countdown->status);
}

void exit_after(double seconds, ExitStatus status, const char *message) {
    Countdown *countdown = malloc(sizeof *countdown);
    if (countdown)
        *countdown = (Countdown){seconds, status, message};
    pthread_t thread;
    if (countdown && pthread_create(&thread, NULL, count_down, countdown) == 0)
        return;
    free(countdown);
    alarm((unsigned)seconds + 1);
}

static bool completes_in(double seconds, MPI_Request *request) {
    double deadline = clock_seconds() + seconds;
    int done = 0;
    while (MPI_Test(request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done &&
           clock_seconds() < deadline)
        clock_sleep(1e-3);
    return done;
}

static bool all_ranks_arrive(double seconds) {
    MPI_Request request;
    return MPI_Ibarrier(MPI_COMM_WORLD, &request) == MPI_SUCCESS && completes_in(seconds, &request);
}

static bool lower_rank_failed(void) {
    int found = 0;
    return MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE) ==
               MPI_SUCCESS &&
           found;
}

/* A rank that is told leaves the rest to the lower one, so the messages do not grow as the square
 * of the ranks. The pause lets that news come in. */
static void tell_higher_ranks(const Comm *comm) {
    for (int rank = comm->rank + 1; rank < comm->ranks && !lower_rank_failed(); rank++) {
        MPI_Request request;
        if (MPI_Isend(NULL, 0, MPI_BYTE, rank, 0, MPI_COMM_WORLD, &request) != MPI_SUCCESS ||
            MPI_Request_free(&request) != MPI_SUCCESS)
            return;
        if (rank == comm->rank + 1)
            clock_sleep(PATIENCE_SECONDS / 20);
    }
}

/* If they do not, all but the lowest of those that do are told of a lower one. */
static bool all_ranks_fail(const Comm *comm) {
    MPI_Request arrival;
    if (MPI_Ibarrier(MPI_COMM_WORLD, &arrival) != MPI_SUCCESS)
        return false;
    if (completes_in(PATIENCE_SECONDS / 4, &arrival))
        return true;
    tell_higher_ranks(comm);
    return completes_in(PATIENCE_SECONDS * 3 / 4, &arrival);
}

ExitStatus announce_failure(const Comm *comm, int rank, ExitStatus status, const char *message) {
    print_error(message);
    if (comm->on_failure)
        comm->on_failure(comm->failure_context, message);
    if (comm->on_blame && rank != NO_RANK)
        return (ExitStatus)comm->on_blame(comm->failure_context, rank, message);
    return status;
}

/* Skips the exit handlers: after an error they can hang or crash. */
NORETURN static void end_together(const Comm *comm, ExitStatus status, const char *message) {
    if (comm->wind_up)
        comm->wind_up(comm->failure_context);
    if (comm->rank == 0) {
        fflush(stdout);
        status = announce_failure(comm, comm->ranks == 1 ? 0 : NO_RANK, status, message);
    }
    /* Without this, the launcher may kill the slower ranks and give that as the status. */
    if (all_ranks_arrive(30 * PATIENCE_SECONDS) && comm->ranks > 1) {
        exit_after(PATIENCE_SECONDS, status, NULL);
        mpi_finalize(comm);
    }
    _Exit(status);
}

static ExitStatus announce_own(const Comm *comm, ExitStatus status, const char *message) {
    char named[MESSAGE_SIZE] = "";
    message_append(named, "rank %d on %s: %s", comm->rank, comm->host, message);
    fflush(stdout);
    return announce_failure(comm, comm->rank, status, named);
}

void fail(const Comm *comm, ExitStatus status, const char *format, ...) {
    char message[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    if (comm->whole) {
        message_append(message, " (on GPU %d of %s alone)", comm->gpu_index, comm->host);
        comm = comm->whole;
    }
    if (!comm->channels)
        _Exit(announce_own(comm, status, message));
    if (all_ranks_fail(comm))
        end_together(comm, status, message);
    if (lower_rank_failed())
        all_ranks_arrive(5 * PATIENCE_SECONDS);
    else
        status = announce_own(comm, status, message);
    clock_sleep(0.1); /* Hydra drops output that it has not yet passed on. */
    MPI_Abort(MPI_COMM_WORLD, status);
    _Exit(status);
}

void fail_if_any(const Comm *comm, bool failed, ExitStatus status, const char *format, ...) {
    Problem problem = {.found = failed};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem.message, sizeof problem.message, format, arguments);
    va_end(arguments);
    fail_on_problem(comm, &problem, status);
}

void fail_on_problem(const Comm *comm, Problem *problem, ExitStatus status) {
    if (comm_agree(comm, problem))
        return;
    if (comm->whole)
        fail(comm, status, "%s", problem->message);
    end_together(comm, status, problem->message);
}
