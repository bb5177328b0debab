#include "check/bandwidth.h"

#include "base/clock.h"
#include "base/failure.h"
#include "base/memory.h"
#include "cpu/cpu.h"
#include "physics/digest.h"

#include <stdio.h>
#include <stdlib.h>

enum { BLOCK_BYTES = 1 << 24, BLOCK_WORDS = BLOCK_BYTES / sizeof(uint64_t) };
enum { ROUNDS = 3, BLOCK_REPEATS = 4, WORD_REPEATS = 32 };

typedef enum Path { PATH_UPLOAD, PATH_DOWNLOAD, PATH_COPY, PATH_REDUCTION, PATH_EXCHANGE } Path;

typedef struct Rig {
    const Comm *comm;
    Device *device;
    Transport *transport;
    uint64_t *host;
    void *outgoing, *incoming;
    Pattern ring;
} Rig;

static void move(Rig *rig, Path path) {
    Device *device = rig->device;
    if (path == PATH_UPLOAD)
        device->upload(device, rig->outgoing, rig->host, BLOCK_BYTES);
    else if (path == PATH_DOWNLOAD)
        device_download(device, rig->host, rig->outgoing, BLOCK_BYTES);
    else if (path == PATH_COPY)
        device->copy(device, rig->incoming, rig->outgoing, BLOCK_BYTES);
    else if (path == PATH_REDUCTION)
        comm_reduce_double(rig->comm, REDUCE_MAX, 0);
    else
        transport_exchange(rig->transport,
                           &(Exchange){&rig->ring, rig->outgoing, rig->incoming, sizeof(uint64_t)});
}

/* The best round, since the first also sets up buffers and connections. */
static double seconds_to_move(Rig *rig, Path path, int repeats) {
    double best = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        comm_barrier(rig->comm);
        double started = clock_seconds();
        for (int repeat = 0; repeat < repeats; repeat++)
            move(rig, path);
        uint64_t awaited = 0;
        device_download(rig->device, &awaited, rig->outgoing, sizeof awaited);
        best = fmin(best, (clock_seconds() - started) / repeats);
    }
    return best;
}

static double block_rate(Rig *rig, Path path) {
    return BLOCK_BYTES / seconds_to_move(rig, path, BLOCK_REPEATS);
}

static uint64_t test_word(int rank, int word) {
    return digest_word((uint64_t)rank << 32, (uint64_t)word);
}

static Rig rig_create(const Comm *comm, Device *device, Transport *transport) {
    Rig rig = {.comm = comm, .device = device, .transport = transport};
    rig.host = ALLOCATE(comm, uint64_t, BLOCK_WORDS);
    rig.outgoing = device_reserve(device, NULL, BLOCK_BYTES, 0);
    rig.incoming = device_reserve(device, NULL, BLOCK_BYTES, 0);
    for (int word = 0; word < BLOCK_WORDS; word++)
        rig.host[word] = test_word(comm->rank, word);
    device->upload(device, rig.outgoing, rig.host, BLOCK_BYTES);
    return rig;
}

static void rig_destroy(Rig *rig) {
    pattern_release(&rig->ring);
    free(rig->host);
    device_release_arrays(rig->device);
}

/* Returns the rank that sends to this one. Both are NO_RANK outside the ring. */
static int plan_ring(Rig *rig, int receiver, int64_t words) {
    int64_t *counts = ALLOCATE(rig->comm, int64_t, rig->comm->ranks);
    if (receiver != NO_RANK)
        counts[receiver] = words;
    pattern_plan(rig->comm, &rig->ring, counts);
    free(counts);
    for (int p = 0; p < rig->ring.peer_count; p++)
        if (rig->ring.peers[p].receive_count > 0)
            return rig->ring.peers[p].rank;
    return NO_RANK;
}

static void check_delivery(Rig *rig, int sender) {
    const Comm *comm = rig->comm;
    device_download(rig->device, rig->host, rig->incoming, BLOCK_BYTES);
    int wrong = 0;
    for (int word = 0; word < BLOCK_WORDS && sender != NO_RANK; word++)
        wrong += rig->host[word] != test_word(sender, word);
    fail_if_any(comm, wrong > 0, STATUS_FAILED,
                "rank %d on %s received %d wrong words from rank %d; check the link between them "
                "and their memory",
                comm->rank, comm->host, wrong, sender);
}

/* On all of the node's interfaces, or 0 if the kernel does not say. */
static double bytes_received_by_kernel(void) {
    FILE *file = fopen("/proc/net/dev", "r");
    if (!file)
        return 0;
    double bytes = 0;
    for (char line[MESSAGE_SIZE]; fgets(line, sizeof line, file);) {
        const char *colon = strchr(line, ':');
        bytes += colon ? strtod(colon + 1, NULL) : 0;
    }
    fclose(file);
    return bytes;
}

static RingLink measure_ring(Rig *rig, int receiver) {
    RingLink link = {.sender = plan_ring(rig, receiver, 1)};
    link.latency = seconds_to_move(rig, PATH_EXCHANGE, WORD_REPEATS);
    plan_ring(rig, receiver, BLOCK_WORDS);
    rig->device->zero(rig->device, rig->incoming, BLOCK_BYTES);
    double before = bytes_received_by_kernel();
    link.bandwidth = block_rate(rig, PATH_EXCHANGE);
    link.uses_tcp =
        bytes_received_by_kernel() - before > 0.5 * ROUNDS * BLOCK_REPEATS * BLOCK_BYTES;
    check_delivery(rig, link.sender);
    return link;
}

static RingLink measure_ring_of_nodes(Rig *rig) {
    const Comm *comm = rig->comm;
    int64_t *first_ranks = ALLOCATE(comm, int64_t, comm->nodes);
    first_ranks[comm->node] = comm->node_rank == 0 ? comm->rank : 0;
    comm_reduce_integers(comm, REDUCE_SUM, first_ranks, comm->nodes);
    int receiver =
        comm->node_rank == 0 ? (int)first_ranks[(comm->node + 1) % comm->nodes] : NO_RANK;
    free(first_ranks);
    return measure_ring(rig, receiver);
}

/* Between host buffers, so that no copy from a GPU is in the time. */
static RingLink measure_nodes_by_mpi(const Comm *comm) {
    Rig rig = rig_create(comm, cpu_open(comm, 1), transport_create_mpi(comm));
    RingLink link = measure_ring_of_nodes(&rig);
    rig.transport->destroy(rig.transport);
    rig_destroy(&rig);
    rig.device->destroy(rig.device);
    return link;
}

Bandwidths bandwidths_measure(const Machine *machine, const Comm *comm) {
    Rig rig = rig_create(comm, machine->device, machine->transport);
    Bandwidths found = {.nodes_by_mpi.sender = NO_RANK, .nodes_by_nccl.sender = NO_RANK};
    if (machine->gpu) {
        found.upload = block_rate(&rig, PATH_UPLOAD);
        found.download = block_rate(&rig, PATH_DOWNLOAD);
    }
    found.copy = block_rate(&rig, PATH_COPY);
    if (comm->ranks > 1) {
        found.reduction_seconds = seconds_to_move(&rig, PATH_REDUCTION, WORD_REPEATS);
        found.ranks = measure_ring(&rig, (comm->rank + 1) % comm->ranks);
    }
    if (comm->nodes > 1)
        found.nodes_by_mpi = measure_nodes_by_mpi(comm);
    if (comm->nodes > 1 && strcmp(machine->transport_name, "nccl") == 0)
        found.nodes_by_nccl = measure_ring_of_nodes(&rig);
    rig_destroy(&rig);
    return found;
}
