#include "check/each_gpu.h"

#include "base/memory.h"
#include "check/trial.h"
#include "run/placement.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct Candidate {
    GpuInfo gpu; /* under --device cpu, only the processor's name */
    char place[NAME_SIZE];
    int rank, index;
    int first, count; /* of its results */
} Candidate;

typedef struct Inventory {
    const Comm *comm;
    const Parameters *parameters;
    Candidate *candidates;
    int candidate_count, rounds;
    Result *results;
    int result_count;
} Inventory;

static Candidate candidate_for(const Inventory *inventory, int round) {
    const Comm *comm = inventory->comm;
    Candidate mine = {.rank = comm->rank};
    if (inventory->parameters->device == DEVICE_CPU) {
        cpu_describe(mine.gpu.name);
        memcpy(mine.gpu.uuid, &comm->rank, sizeof comm->rank);
        snprintf(mine.place, NAME_SIZE, "rank %d on %.100s", comm->rank, comm->host);
        return mine;
    }
    char uuid[UUID_TEXT_SIZE];
    mine.index = comm->gpu_index + round;
    mine.gpu = machine_identify_gpu(mine.index);
    fail_if_any(comm, mine.gpu.state != GPU_READY, STATUS_FAILED,
                "rank %d on %s has no usable GPU: %s; put that right, or run with --device cpu",
                comm->rank, comm->host, mine.gpu.reason);
    mine.index %= mine.gpu.visible;
    snprintf(mine.place, NAME_SIZE, "%.60s %s on %.100s", mine.gpu.name,
             gpu_uuid_text(&mine.gpu, uuid), comm->host);
    return mine;
}

/* In each round every rank offers its next visible GPU, which it gets if no rank has it yet. */
static void share_out(Inventory *inventory) {
    const Comm *comm = inventory->comm;
    Candidate *offers = ALLOCATE(comm, Candidate, comm->ranks);
    inventory->rounds = 1;
    for (int round = 0; round < inventory->rounds; round++) {
        Candidate mine = candidate_for(inventory, round);
        comm_gather_to_all(comm, &mine, sizeof mine, offers);
        for (const Candidate *offer = offers; offer < offers + comm->ranks; offer++) {
            bool taken = false;
            for (int k = 0; k < inventory->candidate_count; k++)
                taken |= gpus_are_same(&inventory->candidates[k].gpu, &offer->gpu);
            RESERVE(comm, inventory->candidates, inventory->candidate_count + 1);
            if (!taken)
                inventory->candidates[inventory->candidate_count++] = *offer;
            if (offer->gpu.visible > inventory->rounds)
                inventory->rounds = offer->gpu.visible;
        }
    }
    free(offers);
}

/* The timed trial comes last. A GPU that cannot start has one result, which says so. */
static void try_alone(const Inventory *inventory, Candidate *candidate) {
    Result *results = &inventory->results[candidate->first];
    bool on_gpu = inventory->parameters->device != DEVICE_CPU;
    GpuInfo gpu = on_gpu ? machine_probe_gpu(candidate->index) : candidate->gpu;
    if (on_gpu && gpu.state != GPU_READY) {
        results[candidate->count++] = (Result){.name = "start"};
        result_note(results, false, "%s", gpu.reason);
        return;
    }
    Comm alone = comm_split_off(inventory->comm, candidate->index);
    Machine machine;
    machine_connect(&machine, &alone, inventory->parameters);
    machine.threads = 1;
    for (; candidate->count < trial_count(); candidate->count++)
        results[candidate->count] = trial_run(&machine, &alone, candidate->count);
    results[candidate->count++] = trial_time(&machine, &alone);
    machine_disconnect(&machine);
    comm_rejoin(&alone);
}

static void try_all(Inventory *inventory) {
    const Comm *comm = inventory->comm;
    int most = trial_count() + 1;
    RESERVE(comm, inventory->results, inventory->candidate_count * most);
    for (int k = 0; k < inventory->candidate_count; k++) {
        inventory->candidates[k].first = k * most;
        if (inventory->candidates[k].rank == comm->rank)
            try_alone(inventory, &inventory->candidates[k]);
    }
    for (int k = 0; k < inventory->candidate_count; k++) {
        Candidate *candidate = &inventory->candidates[k];
        Result *results = &inventory->results[candidate->first];
        comm_broadcast(comm, candidate->rank, &candidate->count, sizeof candidate->count);
        comm_broadcast(comm, candidate->rank, results, (size_t)candidate->count * sizeof *results);
        for (int trial = 0; trial < candidate->count; trial++)
            memcpy(results[trial].place, candidate->place, NAME_SIZE);
        memmove(&inventory->results[inventory->result_count], results,
                (size_t)candidate->count * sizeof *results);
        candidate->first = inventory->result_count;
        inventory->result_count += candidate->count;
    }
}

/* Holds a result against those of the same model of GPU. */
static void judge_among_peers(const Inventory *inventory, const Candidate *candidate, int trial) {
    Result *result = &inventory->results[candidate->first + trial];
    int peers = 0;
    int agreeing = 0;
    double best_rate = 0;
    for (int k = 0; k < inventory->candidate_count; k++) {
        const Candidate *peer = &inventory->candidates[k];
        if (peer->count != candidate->count || strcmp(peer->gpu.name, candidate->gpu.name) != 0)
            continue;
        peers++;
        agreeing += inventory->results[peer->first + trial].hash == result->hash;
        best_rate = fmax(best_rate, inventory->results[peer->first + trial].rate);
    }
    if (peers == 1) {
        if (!result->is_recorded)
            result_note(result, true,
                        "%.4g particle-steps/s; no other of this model to compare with",
                        result->rate);
        return;
    }
    if (!result->is_recorded)
        result_note(result, 2 * agreeing > peers, "%d of %d of this model have this hash", agreeing,
                    peers);
    if (trial == trial_count())
        result_note(result, result->rate >= (1 - inventory->parameters->max_slowdown) * best_rate,
                    "%.4g particle-steps/s, %.1f%% slower than the fastest of this model",
                    result->rate, 100 * (1 - result->rate / best_rate));
}

static void print_inventory(const Inventory *inventory) {
    for (int k = 0; k < inventory->candidate_count; k++) {
        const Candidate *candidate = &inventory->candidates[k];
        printf("\n%s\n", candidate->place);
        for (int trial = 0; trial < candidate->count; trial++)
            result_print(&inventory->results[candidate->first + trial], trial == trial_count());
    }
    putchar('\n');
    for (int k = 0; k < inventory->candidate_count; k++) {
        const Candidate *candidate = &inventory->candidates[k];
        char failures[MESSAGE_SIZE] = "";
        for (int trial = 0; trial < candidate->count; trial++)
            if (inventory->results[candidate->first + trial].failed)
                message_append(failures, "%s%s", *failures ? ", " : "",
                               inventory->results[candidate->first + trial].name);
        if (*failures)
            printf("%s fails: %s\n", candidate->place, failures);
    }
}

Result *verify_each_gpu(const Comm *comm, const Parameters *parameters, int *count) {
    Inventory inventory = {.comm = comm, .parameters = parameters};
    share_out(&inventory);
    if (comm->rank == 0)
        printf("%d %s, each alone\n", inventory.candidate_count,
               parameters->device == DEVICE_CPU ? "CPU rank(s)" : "GPU(s)");
    fflush(stdout);
    try_all(&inventory);
    for (int k = 0; k < inventory.candidate_count; k++)
        for (int trial = 0;
             trial < inventory.candidates[k].count && inventory.candidates[k].count > 1; trial++)
            judge_among_peers(&inventory, &inventory.candidates[k], trial);
    if (comm->rank == 0)
        print_inventory(&inventory);
    memory_release(inventory.candidates);
    *count = inventory.result_count;
    return inventory.results;
}
