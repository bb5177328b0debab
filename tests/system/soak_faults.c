/* Preloaded into one rank, to give it a fault that the program knows nothing of. SOAK_FAULT is a
 * kind and a number N:
 *
 * send, receive, give, get  flips a bit in every Nth message: those that it sends or receives, and
 *                           what it gives to a gather or gets from one
 * memory                    flips a low bit of some numbers in its arrays at its Nth step
 * stuck                     the same at every step, with bit N
 * wild, crash, loop         at its Nth step, flips a high bit, crashes, or computes for ever
 * slow                      takes a millisecond more for each step from the Nth on
 * link                      holds each message to rank N for 10 ms
 *
 * A step is a large reduction on a communicator of one rank: the exact sums of a run alone.
 */
#include <malloc.h>
#include <math.h>
#include <mpi.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// NOLINTBEGIN(*-reserved-identifier,cert-dcl*,*-non-const-global-variables,*-parameter-name)
void *__libc_calloc(size_t count, size_t size);
void __libc_free(void *memory);

enum { MOST_ARRAYS = 256, LEAST_ARRAY_BYTES = 8192, WORDS_BETWEEN_FLIPS = 97 };

/* The large blocks that were taken in one piece, as the device's arrays are. */
static _Thread_local void *arrays[MOST_ARRAYS];

static long steps;

static void replace_array(const void *old, void *new) {
    for (int k = 0; k < MOST_ARRAYS; k++)
        if (arrays[k] == old) {
            arrays[k] = new;
            return;
        }
}

void *calloc(size_t count, size_t size) {
    void *memory = __libc_calloc(count, size);
    if (count == 1 && size >= LEAST_ARRAY_BYTES)
        replace_array(NULL, memory);
    return memory;
}

void free(void *memory) {
    replace_array(memory, NULL);
    __libc_free(memory);
}
// NOLINTEND(*-reserved-identifier,cert-dcl*,*-non-const-global-variables,*-parameter-name)

/* N, or -1 if the fault is of another kind. */
static long fault(const char *kind) {
    const char *text = getenv("SOAK_FAULT");
    size_t length = strlen(kind);
    return text && strncmp(text, kind, length) == 0 ? strtol(text + length, NULL, 10) : -1;
}

/* Throughout each array, in words that look like a position or a velocity. */
static void flip_numbers(unsigned long bit) {
    for (int k = 0; k < MOST_ARRAYS; k++) {
        size_t words = malloc_usable_size(arrays[k]) / sizeof(double);
        for (size_t word = 0; word < words; word += WORDS_BETWEEN_FLIPS) {
            double size = fabs(((double *)arrays[k])[word]);
            if (size > 0.01 && size < 100)
                ((unsigned char *)arrays[k])[8 * word + bit / 8] ^= 1U << bit % 8;
        }
    }
}

static void note_reduction(int count, MPI_Comm comm) {
    int ranks = 0;
    if (PMPI_Comm_size(comm, &ranks) != MPI_SUCCESS || ranks > 1 || count < 100 || count > 8000)
        return;
    steps++;
    if (steps == fault("memory"))
        flip_numbers(20);
    if (fault("stuck") >= 0)
        flip_numbers((unsigned long)fault("stuck"));
    if (steps == fault("wild"))
        flip_numbers(55);
    if (steps == fault("crash"))
        raise(SIGSEGV);
    for (volatile bool loops = steps == fault("loop"); loops;)
        continue;
    if (fault("slow") >= 0 && steps >= fault("slow"))
        usleep(1000);
}

int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                  MPI_Comm comm) {
    note_reduction(count, comm);
    return PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm);
}

/* Soak's messages are counted in bytes. */
static void flip_message(const char *kind, const void *message, int bytes) {
    static uint64_t messages;
    if (fault(kind) > 0 && bytes > 0 && ++messages % (uint64_t)fault(kind) == 0) {
        uint64_t bit = (messages * 0x9e3779b97f4a7c15U >> 20) % (8 * (uint64_t)bytes);
        ((unsigned char *)message)[bit / 8] ^= 1U << bit % 8;
    }
}

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request) {
    flip_message("send", buf, count);
    if (dest == fault("link"))
        usleep(10000);
    return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}

/* A receive or a gather that is to be flipped has finished when it returns. */

int MPI_Irecv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
              MPI_Request *request) {
    int code = PMPI_Irecv(buf, count, datatype, source, tag, comm, request);
    /* A small one may be part of a swap, whose other half has yet to be sent. */
    if (code == MPI_SUCCESS && fault("receive") > 0 && count > 65536) {
        code = PMPI_Wait(request, MPI_STATUS_IGNORE);
        flip_message("receive", buf, count);
    }
    return code;
}

/* Gathers before the first step belong to MPI's start, which no check can cover. */
static int bytes_to_gather(int count, MPI_Comm comm, int *ranks) {
    return PMPI_Comm_size(comm, ranks) == MPI_SUCCESS && *ranks > 1 && steps > 0 ? count : 0;
}

int MPI_Iallgather(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                   int recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request) {
    int ranks = 0;
    int bytes = bytes_to_gather(sendcount, comm, &ranks);
    flip_message("give", sendbuf, bytes);
    int code =
        PMPI_Iallgather(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm, request);
    if (code == MPI_SUCCESS && fault("get") > 0) {
        code = PMPI_Wait(request, MPI_STATUS_IGNORE);
        flip_message("get", recvbuf, ranks * bytes);
    }
    return code;
}

int MPI_Allgather(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                  int recvcount, MPI_Datatype recvtype, MPI_Comm comm) {
    int ranks = 0;
    int bytes = bytes_to_gather(sendcount, comm, &ranks);
    flip_message("give", sendbuf, bytes);
    int code = PMPI_Allgather(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm);
    flip_message("get", recvbuf, ranks * bytes);
    return code;
}
