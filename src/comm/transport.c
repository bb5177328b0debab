#include "comm/transport.h"

#include "base/memory.h"
#include "comm/channels.h"
#include "comm/failure.h"

#include <limits.h>
#include <stdlib.h>

static void route_fill(const Job *job, Route *route, const int64_t *send_counts,
                       const int64_t *receive_counts) {
    *route = (Route){.peers = route->peers};
    for (int rank = 0; rank < job->ranks; rank++) {
        if (send_counts[rank] == 0 && receive_counts[rank] == 0)
            continue;
        RESERVE(job, route->peers, route->peer_count + 1);
        route->peers[route->peer_count++] = (Peer){rank, route->send_total, send_counts[rank],
                                                   route->receive_total, receive_counts[rank]};
        route->send_total += send_counts[rank];
        route->receive_total += receive_counts[rank];
    }
    if (route->send_total > INT_MAX || route->receive_total > INT_MAX)
        fail(job, STATUS_FAILED, "one rank would exchange over 2^31 particles; use more ranks");
}

void route_plan(const Job *job, Route *route, const int64_t *send_counts) {
    int64_t *receive_counts = ALLOCATE(job, int64_t, job->ranks);
    job_swap_counts(job, send_counts, receive_counts);
    route_fill(job, route, send_counts, receive_counts);
    free(receive_counts);
}

void route_plan_among(const Job *job, Route *route, const int64_t *send_counts, const int *partners,
                      int partner_count) {
    int64_t *receive_counts = ALLOCATE(job, int64_t, job->ranks);
    job_swap_counts_among(job, partners, partner_count, send_counts, receive_counts);
    route_fill(job, route, send_counts, receive_counts);
    free(receive_counts);
}

void route_release(Route *route) {
    memory_release(route->peers);
    *route = (Route){0};
}

typedef struct MpiTransport {
    Transport base;
    const Job *job;
    MPI_Request *requests;
    int request_count;
} MpiTransport;

static void mpi_start(Transport *transport, const Exchange *exchange) {
    MpiTransport *self = (MpiTransport *)transport;
    const Job *job = self->job;
    const Route *route = exchange->route;
    MPI_Datatype item = mpi_item_type(job, exchange->item_size);
    for (int p = 0; p < route->peer_count; p++) {
        const Peer *peer = &route->peers[p];
        if (peer->receive_count > 0)
            MPI_CHECK(job, MPI_Irecv((char *)exchange->receive +
                                         peer->receive_offset * exchange->item_size,
                                     (int)peer->receive_count, item, peer->rank, TAG_ITEMS,
                                     job->channels->all, &self->requests[self->request_count++]));
        if (peer->send_count > 0)
            MPI_CHECK(job, MPI_Isend((const char *)exchange->send +
                                         peer->send_offset * exchange->item_size,
                                     (int)peer->send_count, item, peer->rank, TAG_ITEMS,
                                     job->channels->all, &self->requests[self->request_count++]));
    }
    MPI_CHECK(job, MPI_Type_free(&item));
}

static void mpi_finish(Transport *transport) {
    MpiTransport *self = (MpiTransport *)transport;
    mpi_wait(self->job, self->requests, self->request_count);
    self->request_count = 0;
}

static void mpi_destroy(Transport *transport) {
    free(((MpiTransport *)transport)->requests);
    free(transport);
}

Transport *transport_create_mpi(const Job *job) {
    MpiTransport *self = ALLOCATE(job, MpiTransport, 1);
    self->base = (Transport){mpi_start, mpi_finish, mpi_destroy};
    self->job = job;
    self->requests = ALLOCATE(job, MPI_Request, 2 * (int64_t)job->ranks);
    return &self->base;
}

void transport_exchange(Transport *transport, const Exchange *exchange) {
    if (exchange->route->peer_count == 0)
        return;
    transport->start(transport, exchange);
    transport->finish(transport);
}
