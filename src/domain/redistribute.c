#include "domain/redistribute.h"

#include "base/memory.h"
#include "comm/transport.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

Particles particles_create(const Job *job, int64_t count) {
    return (Particles){ALLOCATE(job, Particle, count), count};
}

Particles particles_reuse(const Job *job, Particles spare, int64_t count) {
    Particle *items =
        spare.items && count > 0 ? realloc(spare.items, (size_t)count * sizeof *items) : NULL;
    if (items)
        return (Particles){items, count};
    particles_release(&spare);
    return particles_create(job, count);
}

void particles_release(Particles *particles) {
    free(particles->items);
    *particles = (Particles){0};
}

typedef struct SortKey {
    uint64_t id; /* above the lowest */
    int64_t index;
} SortKey;

void particles_require_memory(const Job *job, int64_t total) {
    char purpose[MESSAGE_SIZE] = "";
    message_append(purpose, "holding %" PRId64 " particles", total);
    double each = 2 * sizeof(Particle) + sizeof(SortKey);
    memory_require(job, each * (double)total / job->ranks, purpose);
}

/* The particles are in order of destination. */
static void exchange_packed(const Job *job, Particles *particles, const int64_t *counts) {
    Route route = {0};
    route_plan(job, &route, counts);
    Particles received = particles_create(job, route.receive_total);
    Transport *transport = transport_create_mpi(job);
    transport_exchange(transport,
                       &(Exchange){&route, particles->items, received.items, sizeof(Particle)});
    transport->destroy(transport);
    route_release(&route);
    particles_release(particles);
    *particles = received;
}

void particles_send(const Job *job, Particles *particles, const int *destinations) {
    if (job->ranks == 1)
        return;
    int64_t *counts = ALLOCATE(job, int64_t, job->ranks);
    int64_t *next = ALLOCATE(job, int64_t, job->ranks);
    for (int64_t i = 0; i < particles->count; i++)
        counts[destinations[i]]++;
    for (int rank = 1; rank < job->ranks; rank++)
        next[rank] = next[rank - 1] + counts[rank - 1];
    Particles packed = particles_create(job, particles->count);
    for (int64_t i = 0; i < particles->count; i++)
        packed.items[next[destinations[i]]++] = particles->items[i];
    particles_release(particles);
    *particles = packed;
    exchange_packed(job, particles, counts);
    free(next);
    free(counts);
}

/* A radix sort over only the digits in which the ids differ. */
static SortKey *sort_keys(const Job *job, SortKey *keys, int64_t count, uint64_t highest) {
    enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };
    SortKey *spare = ALLOCATE(job, SortKey, count);
    for (int shift = 0; shift < 64 && highest >> shift; shift += DIGIT_BITS) {
        int64_t next[DIGITS + 1] = {0};
        for (int64_t i = 0; i < count; i++)
            next[(keys[i].id >> shift) % DIGITS + 1]++;
        for (int digit = 0; digit < DIGITS; digit++)
            next[digit + 1] += next[digit];
        for (int64_t i = 0; i < count; i++)
            spare[next[(keys[i].id >> shift) % DIGITS]++] = keys[i];
        SortKey *sorted = spare;
        spare = keys;
        keys = sorted;
    }
    free(spare);
    return keys;
}

void particles_sort_locally(const Job *job, Particles *particles) {
    int64_t lowest = INT64_MAX;
    int64_t highest = INT64_MIN;
    bool sorted = true;
    for (int64_t i = 0; i < particles->count; i++) {
        int64_t id = particles->items[i].label.id;
        sorted &= id >= highest;
        lowest = id < lowest ? id : lowest;
        highest = id > highest ? id : highest;
    }
    if (sorted)
        return;
    SortKey *keys = ALLOCATE(job, SortKey, particles->count);
    for (int64_t i = 0; i < particles->count; i++)
        keys[i] = (SortKey){(uint64_t)particles->items[i].label.id - (uint64_t)lowest, i};
    keys = sort_keys(job, keys, particles->count, (uint64_t)highest - (uint64_t)lowest);
    Particles ordered = particles_create(job, particles->count);
    for (int64_t i = 0; i < particles->count; i++)
        ordered.items[i] = particles->items[keys[i].index];
    free(keys);
    particles_release(particles);
    *particles = ordered;
}

static int64_t count_ids_below(const Particles *sorted, int64_t id) {
    int64_t low = 0;
    int64_t high = sorted->count;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (sorted->items[middle].label.id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static int64_t id_plus(int64_t id, uint64_t step) {
    uint64_t room = (uint64_t)INT64_MAX - (uint64_t)id;
    return step > room ? INT64_MAX : (int64_t)((uint64_t)id + step);
}

/* For each rank, the highest id with at most the lower ranks' shares below it, found bit by bit. */
static int64_t *find_first_ids(const Job *job, const Particles *sorted) {
    int64_t count = sorted->count;
    int64_t total = job_reduce_integer(job, REDUCE_SUM, count);
    int64_t lowest =
        job_reduce_integer(job, REDUCE_MIN, count ? sorted->items[0].label.id : INT64_MAX);
    int64_t highest =
        job_reduce_integer(job, REDUCE_MAX, count ? sorted->items[count - 1].label.id : INT64_MIN);
    int64_t *first_ids = ALLOCATE(job, int64_t, job->ranks);
    int64_t *below = ALLOCATE(job, int64_t, job->ranks);
    for (int rank = 0; rank < job->ranks; rank++)
        first_ids[rank] = lowest;
    for (uint64_t step = (uint64_t)1 << 63; step > 0; step /= 2) {
        if (step > (uint64_t)highest - (uint64_t)lowest)
            continue;
        for (int rank = 0; rank < job->ranks; rank++)
            below[rank] = count_ids_below(sorted, id_plus(first_ids[rank], step));
        job_reduce_integers(job, REDUCE_SUM, below, job->ranks);
        for (int rank = 0; rank < job->ranks; rank++)
            if (below[rank] <= job_share_start(job, total, rank))
                first_ids[rank] = id_plus(first_ids[rank], step);
    }
    free(below);
    return first_ids;
}

void particles_share_by_id(const Job *job, Particles *particles) {
    if (job->ranks == 1)
        return;
    int64_t *first_ids = find_first_ids(job, particles);
    int64_t *counts = ALLOCATE(job, int64_t, job->ranks);
    int64_t end = particles->count;
    for (int rank = job->ranks - 1; rank >= 0; rank--) {
        int64_t start = count_ids_below(particles, first_ids[rank]);
        counts[rank] = end - start;
        end = start;
    }
    /* Rows from a file are often in place, and then need no second copy. */
    if (job_reduce_integer(job, REDUCE_MAX, counts[job->rank] != particles->count))
        exchange_packed(job, particles, counts);
    free(counts);
    free(first_ids);
}

void particles_order_by_id(const Job *job, Particles *particles) {
    particles_sort_locally(job, particles);
    particles_share_by_id(job, particles);
    particles_sort_locally(job, particles);
}

Particle particles_find_best(const Job *job, const Particles *particles,
                             double (*score)(const Particle *, const void *context),
                             const void *context) {
    Particle best = {.label.id = INT64_MAX};
    double highest = -INFINITY;
    for (int64_t i = 0; i < particles->count; i++) {
        double value = score(&particles->items[i], context);
        if (value > highest || (value == highest && particles->items[i].label.id < best.label.id)) {
            best = particles->items[i];
            highest = value;
        }
    }
    int64_t mine =
        highest == job_reduce_double(job, REDUCE_MAX, highest) ? best.label.id : INT64_MAX;
    bool owner = mine == job_reduce_integer(job, REDUCE_MIN, mine);
    job_broadcast(job, (int)job_reduce_integer(job, REDUCE_MAX, owner ? job->rank : 0), &best,
                  sizeof best);
    return best;
}
