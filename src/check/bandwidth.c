#include "check/bandwidth.h"

#include "base/clock.h"
#include "base/memory.h"
#include "comm/failure.h"
#include "cpu/cpu.h"
#include "physics/digest.h"

#include <stdio.h>
#include <stdlib.h>

enum { BLOCK_BYTES = 1 << 24, BLOCK_WORDS = BLOCK_BYTES / sizeof(uint64_t) };
enum { ROUNDS = 3, BLOCK_REPEATS = 4, WORD_REPEATS = 32 };

typedef enum Path { PATH_UPLOAD, PATH_DOWNLOAD, PATH_COPY, PATH_REDUCTION, PATH_EXCHANGE } Path;

typedef struct Rig {
    const Job *job;
    Executor *executor;
    Transport *transport;
    uint64_t *host;
    void *outgoing, *incoming;
    Route ring;
} Rig;

static void move(Rig *rig, Path path) {
    Executor *executor = rig->executor;
    if (path == PATH_UPLOAD)
        executor->upload(executor, rig->outgoing, rig->host, BLOCK_BYTES);
    else if (path == PATH_DOWNLOAD)
        executor->download(executor, rig->host, rig->outgoing, BLOCK_BYTES);
    else if (path == PATH_COPY)
        executor->copy(executor, rig->incoming, rig->outgoing, BLOCK_BYTES);
    else if (path == PATH_REDUCTION)
        job_reduce_double(rig->job, REDUCE_MAX, 0);
    else
        transport_exchange(rig->transport,
                           &(Exchange){&rig->ring, rig->outgoing, rig->incoming, sizeof(uint64_t)});
}

/* The best round, since the first also sets up buffers and connections. */
static double seconds_to_move(Rig *rig, Path path, int repeats) {
    double best = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        job_barrier(rig->job);
        double started = clock_seconds();
        for (int repeat = 0; repeat < repeats; repeat++)
            move(rig, path);
        uint64_t awaited = 0;
        rig->executor->download(rig->executor, &awaited, rig->outgoing, sizeof awaited);
        best = fmin(best, (clock_seconds() - started) / repeats);
    }
    return best;
}

static double block_rate(Rig *rig, Path path) {
    return BLOCK_BYTES / seconds_to_move(rig, path, BLOCK_REPEATS);
}

static uint64_t pattern(int rank, int word) {
    return digest_word((uint64_t)rank << 32, (uint64_t)word);
}

static Rig rig_create(const Job *job, Executor *executor, Transport *transport) {
    Rig rig = {.job = job, .executor = executor, .transport = transport};
    rig.host = ALLOCATE(job, uint64_t, BLOCK_WORDS);
    rig.outgoing = executor->reserve(executor, NULL, BLOCK_BYTES, 0);
    rig.incoming = executor->reserve(executor, NULL, BLOCK_BYTES, 0);
    for (int word = 0; word < BLOCK_WORDS; word++)
        rig.host[word] = pattern(job->rank, word);
    executor->upload(executor, rig.outgoing, rig.host, BLOCK_BYTES);
    return rig;
}

static void rig_destroy(Rig *rig) {
    route_release(&rig->ring);
    free(rig->host);
    rig->executor->destroy(rig->executor);
}

/* Returns the rank that sends to this one. Both are NO_RANK outside the ring. */
static int plan_ring(Rig *rig, int receiver, int64_t words) {
    int64_t *counts = ALLOCATE(rig->job, int64_t, rig->job->ranks);
    if (receiver != NO_RANK)
        counts[receiver] = words;
    route_plan(rig->job, &rig->ring, counts);
    free(counts);
    for (int p = 0; p < rig->ring.peer_count; p++)
        if (rig->ring.peers[p].receive_count > 0)
            return rig->ring.peers[p].rank;
    return NO_RANK;
}

static void check_delivery(Rig *rig, int sender) {
    const Job *job = rig->job;
    rig->executor->download(rig->executor, rig->host, rig->incoming, BLOCK_BYTES);
    int wrong = 0;
    for (int word = 0; word < BLOCK_WORDS && sender != NO_RANK; word++)
        wrong += rig->host[word] != pattern(sender, word);
    fail_if_any(job, wrong > 0, STATUS_FAILED,
                "rank %d on %s received %d wrong words from rank %d; check the link between them "
                "and their memory",
                job->rank, job->host, wrong, sender);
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
    rig->executor->zero(rig->executor, rig->incoming, BLOCK_BYTES);
    double before = bytes_received_by_kernel();
    link.bandwidth = block_rate(rig, PATH_EXCHANGE);
    link.uses_tcp =
        bytes_received_by_kernel() - before > 0.5 * ROUNDS * BLOCK_REPEATS * BLOCK_BYTES;
    check_delivery(rig, link.sender);
    return link;
}

static RingLink measure_ring_of_nodes(Rig *rig) {
    const Job *job = rig->job;
    int64_t *first_ranks = ALLOCATE(job, int64_t, job->nodes);
    first_ranks[job->node] = job->node_rank == 0 ? job->rank : 0;
    job_reduce_integers(job, REDUCE_SUM, first_ranks, job->nodes);
    int receiver = job->node_rank == 0 ? (int)first_ranks[(job->node + 1) % job->nodes] : NO_RANK;
    free(first_ranks);
    return measure_ring(rig, receiver);
}

/* Between host buffers, so that no copy from a GPU is in the time. */
static RingLink measure_nodes_by_mpi(const Job *job) {
    Rig rig = rig_create(job, cpu_executor_create(job, 1), transport_create_mpi(job));
    RingLink link = measure_ring_of_nodes(&rig);
    rig.transport->destroy(rig.transport);
    rig_destroy(&rig);
    return link;
}

Bandwidths bandwidths_measure(const Machine *machine, const Job *job) {
    Rig rig = rig_create(job, machine_create_executor(machine, job), machine->transport);
    Bandwidths found = {.nodes_by_mpi.sender = NO_RANK, .nodes_by_nccl.sender = NO_RANK};
    if (machine->gpu) {
        found.upload = block_rate(&rig, PATH_UPLOAD);
        found.download = block_rate(&rig, PATH_DOWNLOAD);
    }
    found.copy = block_rate(&rig, PATH_COPY);
    if (job->ranks > 1) {
        found.reduction_seconds = seconds_to_move(&rig, PATH_REDUCTION, WORD_REPEATS);
        found.ranks = measure_ring(&rig, (job->rank + 1) % job->ranks);
    }
    if (job->nodes > 1)
        found.nodes_by_mpi = measure_nodes_by_mpi(job);
    if (job->nodes > 1 && strcmp(machine->transport_name, "nccl") == 0)
        found.nodes_by_nccl = measure_ring_of_nodes(&rig);
    rig_destroy(&rig);
    return found;
}
