#include "device/transport.h"

#include "base/channels.h"
#include "base/failure.h"
#include "base/memory.h"

#include <limits.h>
#include <stdlib.h>

static void pattern_fill(const Comm *comm, Pattern *pattern, const int64_t *send_counts,
                         const int64_t *receive_counts) {
    *pattern = (Pattern){.peers = pattern->peers};
    for (int rank = 0; rank < comm->ranks; rank++) {
        if (send_counts[rank] == 0 && receive_counts[rank] == 0)
            continue;
        RESERVE(comm, pattern->peers, pattern->peer_count + 1);
        pattern->peers[pattern->peer_count++] =
            (Peer){rank, pattern->send_total, send_counts[rank], pattern->receive_total,
                   receive_counts[rank]};
        pattern->send_total += send_counts[rank];
        pattern->receive_total += receive_counts[rank];
    }
    if (pattern->send_total > INT_MAX || pattern->receive_total > INT_MAX)
        fail(comm, STATUS_FAILED, "one rank would exchange over 2^31 particles; use more ranks");
}

void pattern_plan(const Comm *comm, Pattern *pattern, const int64_t *send_counts) {
    int64_t *receive_counts = ALLOCATE(comm, int64_t, comm->ranks);
    comm_swap_counts(comm, send_counts, receive_counts);
    pattern_fill(comm, pattern, send_counts, receive_counts);
    free(receive_counts);
}

void pattern_plan_among(const Comm *comm, Pattern *pattern, const int64_t *send_counts,
                        const int *partners, int partner_count) {
    int64_t *receive_counts = ALLOCATE(comm, int64_t, comm->ranks);
    comm_swap_counts_among(comm, partners, partner_count, send_counts, receive_counts);
    pattern_fill(comm, pattern, send_counts, receive_counts);
    free(receive_counts);
}

void pattern_release(Pattern *pattern) {
    memory_release(pattern->peers);
    *pattern = (Pattern){0};
}

typedef struct MpiTransport {
    Transport base;
    const Comm *comm;
    MPI_Request *requests;
    int request_count;
} MpiTransport;

static void mpi_start(Transport *transport, const Exchange *exchange) {
    MpiTransport *self = (MpiTransport *)transport;
    const Comm *comm = self->comm;
    const Pattern *pattern = exchange->pattern;
    MPI_Datatype item = mpi_item_type(comm, exchange->item_size);
    for (int p = 0; p < pattern->peer_count; p++) {
        const Peer *peer = &pattern->peers[p];
        if (peer->receive_count > 0)
            MPI_CHECK(comm, MPI_Irecv((char *)exchange->receive +
                                          peer->receive_offset * exchange->item_size,
                                      (int)peer->receive_count, item, peer->rank, TAG_ITEMS,
                                      comm->channels->all, &self->requests[self->request_count++]));
        if (peer->send_count > 0)
            MPI_CHECK(comm, MPI_Isend((const char *)exchange->send +
                                          peer->send_offset * exchange->item_size,
                                      (int)peer->send_count, item, peer->rank, TAG_ITEMS,
                                      comm->channels->all, &self->requests[self->request_count++]));
    }
    MPI_CHECK(comm, MPI_Type_free(&item));
}

static void mpi_finish(Transport *transport) {
    MpiTransport *self = (MpiTransport *)transport;
    mpi_wait(self->comm, self->requests, self->request_count);
    self->request_count = 0;
}

static void mpi_collect(Transport *transport, Collective kind, const void *send, void *receive,
                        int words) {
    const Comm *comm = ((MpiTransport *)transport)->comm;
    MPI_Comm all = comm->channels->all;
    MPI_Request request;
    if (kind == GATHER_SHARES)
        MPI_CHECK(comm, MPI_Iallgather(MPI_IN_PLACE, 0, MPI_INT64_T, receive, words, MPI_INT64_T,
                                       all, &request));
    else
        MPI_CHECK(comm, MPI_Ireduce_scatter_block(send, receive, words, MPI_INT64_T, MPI_SUM, all,
                                                  &request));
    mpi_wait(comm, &request, 1);
}

static void mpi_destroy(Transport *transport) {
    free(((MpiTransport *)transport)->requests);
    free(transport);
}

Transport *transport_create_mpi(const Comm *comm) {
    MpiTransport *self = ALLOCATE(comm, MpiTransport, 1);
    self->base = (Transport){mpi_start, mpi_finish, mpi_collect, mpi_destroy};
    self->comm = comm;
    self->requests = ALLOCATE(comm, MPI_Request, 2 * (int64_t)comm->ranks);
    return &self->base;
}

void transport_exchange(Transport *transport, const Exchange *exchange) {
    if (exchange->pattern->peer_count == 0)
        return;
    transport->start(transport, exchange);
    transport->finish(transport);
}
