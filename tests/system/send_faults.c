/* Preloaded into a rank to make one of its MPI_Isend calls go wrong.
 *
 * SEND_LOST       the number of the message that goes nowhere
 * SEND_FAILS      the number of the call that returns an error
 * SEND_LATE       the number of the call that first computes for 1.5 s
 * SEND_NOTICES    a file that gains a byte for each message on MPI_COMM_WORLD, which failures use
 * SEND_UNFLUSHED  if set, MPI_Finalize waits for ever
 *
 * It also stands for an MPI that can give no more than MPI_THREAD_FUNNELED.
 */
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static bool is_chosen(const char *variable, long number) {
    const char *chosen = getenv(variable);
    return chosen && strtol(chosen, NULL, 10) == number;
}

static void count_notice(const char *path) {
    FILE *file = fopen(path, "a");
    if (!file || fputc('.', file) == EOF || fclose(file) != 0)
        abort();
}

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided) {
    if (required > MPI_THREAD_FUNNELED)
        abort();
    return PMPI_Init_thread(argc, argv, required, provided);
}

int MPI_Finalize(void) {
    while (getenv("SEND_UNFLUSHED"))
        pause();
    return PMPI_Finalize();
}

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request) {
    static long calls;
    calls++;
    const char *notices = getenv("SEND_NOTICES");
    if (notices && comm == MPI_COMM_WORLD)
        count_notice(notices);
    if (is_chosen("SEND_LATE", calls))
        for (double end = PMPI_Wtime() + 1.5; PMPI_Wtime() < end;)
            continue;
    if (is_chosen("SEND_FAILS", calls))
        return MPI_ERR_OTHER;
    return PMPI_Isend(buf, count, datatype, is_chosen("SEND_LOST", calls) ? MPI_PROC_NULL : dest,
                      tag, comm, request);
}
