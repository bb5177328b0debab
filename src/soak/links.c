#include "soak/links.h"

#include "base/host.h"
#include "base/memory.h"
#include "soak/checksum.h"

#include <stdlib.h>

/* The sizes take each of MPI's ways to send. They are parts of one buffer, with one checksum. */
typedef enum Message { GREETING, READY, RECEIPT, LARGE } Message;
static const size_t STARTS[] = {[GREETING] = 0, [READY] = 2048, [RECEIPT] = 2304, [LARGE] = 2312};

enum { NEAR_PAIRINGS = 31 };

/* A partner's rank differs in the bits of a mask below this. */
static int mask_limit(int ranks) {
    int limit = 1;
    while (limit < ranks)
        limit *= 2;
    return limit;
}

int pairing_count(int ranks) {
    return ranks > MOST_PAIRINGS ? MOST_PAIRINGS : mask_limit(ranks) - 1;
}

int pairing_partner(int ranks, int pairing, int rank) {
    int mask = pairing + 1;
    if (pairing >= NEAR_PAIRINGS) {
        int stride = (mask_limit(ranks) - NEAR_PAIRINGS - 1) / (MOST_PAIRINGS - NEAR_PAIRINGS);
        mask = NEAR_PAIRINGS + 1 + (pairing - NEAR_PAIRINGS) * stride;
    }
    return (rank ^ mask) < ranks ? rank ^ mask : NO_RANK;
}

size_t links_timed_bytes(bool on_gpu) {
    return on_gpu ? 1 << 24 : 1 << 18;
}

typedef struct Partners {
    Device *device;
    Transport *transport;
    int partner;
    size_t bytes;              /* of each buffer */
    char *outgoing, *incoming; /* on the device */
    char *host;
} Partners;

/* Returns when the device has done it. The result is host_own_seconds() once it was posted. */
static double move(const Partners *pair, Message message, bool send, bool receive) {
    int64_t start = (int64_t)STARTS[message];
    int64_t count = (int64_t)(message == LARGE ? pair->bytes : STARTS[message + 1]) - start;
    Peer peer = {pair->partner, start, send ? count : 0, start, receive ? count : 0};
    const Pattern pattern = {&peer, 1, peer.send_count, peer.receive_count};
    pair->transport->start(pair->transport,
                           &(Exchange){&pattern, pair->outgoing, pair->incoming, 1});
    double posted = host_own_seconds();
    pair->transport->finish(pair->transport);
    char awaited = 0;
    device_download(pair->device, &awaited, pair->incoming, sizeof awaited);
    return posted;
}

/* One way at a time, and only once both are ready, so that a delay has a direction and does not
 * pass from pair to pair. */
static void send_large(const Partners *pair, Visit *visit) {
    move(pair, READY, false, true);
    double started = host_own_seconds();
    visit->posting = (float)(move(pair, LARGE, true, false) - started);
    move(pair, RECEIPT, false, true);
    visit->sending = (float)(host_own_seconds() - started);
}

static void receive_large(const Partners *pair, Visit *visit) {
    move(pair, READY, true, false);
    double started = host_own_seconds();
    move(pair, LARGE, false, true);
    visit->receiving = (float)(host_own_seconds() - started);
    move(pair, RECEIPT, true, false);
}

/* The particles, over and over, and from another byte on each time. */
static void pack(char *buffer, size_t bytes, const Particles *cargo, uint64_t serial) {
    size_t length = (size_t)cargo->count * sizeof(Particle);
    for (size_t at = 0, from = serial % length; at < bytes; from = 0) {
        size_t part = length - from < bytes - at ? length - from : bytes - at;
        memcpy(buffer + at, (const char *)cargo->items + from, part);
        at += part;
    }
}

static void swap(const Partners *pair, int rank, const Particles *cargo, uint64_t serial,
                 Visit *visit) {
    size_t checked = pair->bytes - sizeof(uint64_t);
    pack(pair->host, checked, cargo, serial);
    checksum_append(pair->host, checked, serial, rank);
    pair->device->upload(pair->device, pair->outgoing, pair->host, pair->bytes);
    move(pair, GREETING, true, true);
    if (rank < pair->partner)
        send_large(pair, visit);
    receive_large(pair, visit);
    if (rank > pair->partner)
        send_large(pair, visit);
    device_download(pair->device, pair->host, pair->incoming, pair->bytes);
    visit->damaged = !checksum_holds(pair->host, checked, serial, pair->partner);
}

Visits links_visit(const Comm *comm, const Machine *machine, const Particles *cargo,
                   int64_t round) {
    Device *device = machine->device;
    Partners pair = {device, machine->transport,
                     .bytes = STARTS[LARGE] + links_timed_bytes(machine->gpu)};
    pair.outgoing = device_reserve(device, NULL, pair.bytes, 0);
    pair.incoming = device_reserve(device, NULL, pair.bytes, 0);
    pair.host = ALLOCATE(comm, char, pair.bytes);
    /* Or the first partner would be timed with the faults of new pages. */
    device->zero(device, pair.incoming, pair.bytes);

    int pairings = pairing_count(comm->ranks);
    Visits visits = {.count = pairings < PAIRINGS_PER_ROUND ? pairings : PAIRINGS_PER_ROUND};
    for (int k = 0; k < visits.count; k++) {
        int64_t serial = round * visits.count + k;
        visits.items[k].pairing = (int)(serial % pairings);
        pair.partner = pairing_partner(comm->ranks, visits.items[k].pairing, comm->rank);
        if (pair.partner != NO_RANK)
            swap(&pair, comm->rank, cargo, (uint64_t)serial, &visits.items[k]);
    }
    free(pair.host);
    device_release_arrays(device);
    return visits;
}
