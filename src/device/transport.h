/* Moves packed buffers between ranks. */
#pragma once

#include "base/comm.h"

/* One partner of an exchange. Offsets and counts are in items. */
typedef struct Peer {
    int rank;
    int64_t send_offset, send_count;
    int64_t receive_offset, receive_count;
} Peer;

/* Both buffers of an exchange are in order of rank. */
typedef struct Pattern {
    Peer *peers;
    int peer_count;
    int64_t send_total, receive_total;
} Pattern;

/* Collective: learns what arrives from how much each rank sends to each. */
void pattern_plan(const Comm *comm, Pattern *pattern, const int64_t *send_counts);
/* The same where ranks send only to their `partners`, at a cost that does not grow with the job. */
void pattern_plan_among(const Comm *comm, Pattern *pattern, const int64_t *send_counts,
                        const int *partners, int partner_count);
void pattern_release(Pattern *pattern);

typedef struct Exchange {
    const Pattern *pattern;
    const void *send;
    void *receive;
    size_t item_size;
} Exchange;

/* On one equal share of 64-bit words for each rank. */
typedef enum Collective {
    GATHER_SHARES, /* `send` is this rank's share, in its place in `receive`, which gets all */
    SUM_SHARES     /* `send` has all shares, as integers; `receive` gets the sum of this rank's */
} Collective;

/* Buffers lie in the memory of the back end that the transport serves. Work given to that back
 * end after finish() or collect() sees the received data. One exchange is in flight at a time. */
typedef struct Transport Transport;
struct Transport {
    void (*start)(Transport *transport, const Exchange *exchange);
    void (*finish)(Transport *transport);
    void (*collect)(Transport *transport, Collective kind, const void *send, void *receive,
                    int words);
    void (*destroy)(Transport *transport);
};

/* MPI, between buffers that it can reach. */
Transport *transport_create_mpi(const Comm *comm);

void transport_exchange(Transport *transport, const Exchange *exchange);
