/* The MPI handles behind a Comm. Only code that calls MPI itself includes this. */
#pragma once

#include "base/watchdog.h"

#include <mpi.h>

#ifdef OPEN_MPI
enum { IS_OPEN_MPI = 1, TAKES_ONLY_PMIX = OMPI_MAJOR_VERSION >= 5 };
#else
enum { IS_OPEN_MPI = 0, TAKES_ONLY_PMIX = 0 };
#endif

/* MPI_COMM_WORLD is kept for failures, which may come in the middle of any other traffic. */
struct CommChannels {
    MPI_Comm all, node;
    /* Ranks start a step's maximum at different times, so no other collective may share its order.
     */
    MPI_Comm step;
    MPI_Request maximum;
    bool cores_suffice;
};

/* Of messages on `all`. */
enum { TAG_ITEMS, TAG_COUNT, TAG_UNUSED };

void mpi_check(const Comm *comm, int code, const char *call);
#define MPI_CHECK(comm, call) mpi_check(comm, call, #call)

/* For calls that wait for other ranks. */
#define MPI_AWAIT(comm, call) AWAITING(comm, ACTIVITY_AWAITING_RANKS, mpi_check(comm, call, #call))

/* MPI's own waits spin without ever giving up the core. This one does. */
void mpi_wait(const Comm *comm, MPI_Request *requests, int count);

/* For right after a barrier. True if MPI shut down cleanly. */
bool mpi_finalize(const Comm *comm);

/* Counting items rather than bytes keeps messages over 2 GB within MPI's int. Free it after use. */
MPI_Datatype mpi_item_type(const Comm *comm, size_t item_size);
