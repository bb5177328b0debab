#include "system/particles.h"

#include "base/memory.h"
#include "base/parallel.h"
#include "device/transport.h"
#include "system/totals.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* Fresh pages can cost more than all else in a set-up, so the threads fault them in together. */
Particles particles_create(const Comm *comm, int64_t count) {
    enum { PAGE_BYTES = 4096 };
    Particle *items = ALLOCATE(comm, Particle, count);
    PARALLEL_FOR(count)
    for (int64_t i = 0; i < count; i += PAGE_BYTES / sizeof *items)
        items[i].id = 0;
    return (Particles){items, count};
}

Particles particles_reuse(const Comm *comm, Particles spare, int64_t count) {
    Particle *items =
        spare.items && count > 0 ? realloc(spare.items, (size_t)count * sizeof *items) : NULL;
    if (items)
        return (Particles){items, count};
    particles_release(&spare);
    return particles_create(comm, count);
}

void particles_release(Particles *particles) {
    free(particles->items);
    *particles = (Particles){0};
}

typedef struct SortKey {
    uint64_t id; /* above the lowest */
    int64_t index;
} SortKey;

void particles_require_memory(const Comm *comm, int64_t total) {
    char purpose[MESSAGE_SIZE] = "";
    message_append(purpose, "holding %" PRId64 " particles", total);
    double each = 2 * sizeof(Particle) + sizeof(SortKey);
    memory_require(comm, each * (double)total / comm->ranks, purpose);
}

/* The particles are in order of destination. */
static void exchange_packed(const Comm *comm, Particles *particles, const int64_t *counts) {
    Pattern pattern = {0};
    pattern_plan(comm, &pattern, counts);
    Particles received = particles_create(comm, pattern.receive_total);
    Transport *transport = transport_create_mpi(comm);
    transport_exchange(transport,
                       &(Exchange){&pattern, particles->items, received.items, sizeof(Particle)});
    transport->destroy(transport);
    pattern_release(&pattern);
    particles_release(particles);
    *particles = received;
}

void particles_send(const Comm *comm, Particles *particles, const int *destinations) {
    if (comm->ranks == 1)
        return;
    int64_t *counts = ALLOCATE(comm, int64_t, comm->ranks);
    int64_t *next = ALLOCATE(comm, int64_t, comm->ranks);
    for (int64_t i = 0; i < particles->count; i++)
        counts[destinations[i]]++;
    for (int rank = 1; rank < comm->ranks; rank++)
        next[rank] = next[rank - 1] + counts[rank - 1];
    Particles packed = particles_create(comm, particles->count);
    for (int64_t i = 0; i < particles->count; i++)
        packed.items[next[destinations[i]]++] = particles->items[i];
    particles_release(particles);
    *particles = packed;
    exchange_packed(comm, particles, counts);
    free(next);
    free(counts);
}

/* A radix sort over only the digits in which the ids differ. */
static SortKey *sort_keys(const Comm *comm, SortKey *keys, int64_t count, uint64_t highest) {
    enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };
    SortKey *spare = ALLOCATE(comm, SortKey, count);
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

void particles_sort_locally(const Comm *comm, Particles *particles) {
    int64_t lowest = INT64_MAX;
    int64_t highest = INT64_MIN;
    bool sorted = true;
    PARALLEL_FOR_WITH(particles->count,
                      reduction(min : lowest) reduction(max : highest) reduction(&& : sorted))
    for (int64_t i = 0; i < particles->count; i++) {
        int64_t id = particles->items[i].id;
        sorted = sorted && (i == 0 || id >= particles->items[i - 1].id);
        lowest = id < lowest ? id : lowest;
        highest = id > highest ? id : highest;
    }
    if (sorted)
        return;
    SortKey *keys = ALLOCATE(comm, SortKey, particles->count);
    PARALLEL_FOR(particles->count)
    for (int64_t i = 0; i < particles->count; i++)
        keys[i] = (SortKey){(uint64_t)particles->items[i].id - (uint64_t)lowest, i};
    keys = sort_keys(comm, keys, particles->count, (uint64_t)highest - (uint64_t)lowest);
    Particles ordered = particles_create(comm, particles->count);
    PARALLEL_FOR(particles->count)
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
        if (sorted->items[middle].id < id)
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
static int64_t *find_first_ids(const Comm *comm, const Particles *sorted) {
    int64_t count = sorted->count;
    int64_t total = comm_reduce_integer(comm, REDUCE_SUM, count);
    int64_t lowest = comm_reduce_integer(comm, REDUCE_MIN, count ? sorted->items[0].id : INT64_MAX);
    int64_t highest =
        comm_reduce_integer(comm, REDUCE_MAX, count ? sorted->items[count - 1].id : INT64_MIN);
    int64_t *first_ids = ALLOCATE(comm, int64_t, comm->ranks);
    int64_t *below = ALLOCATE(comm, int64_t, comm->ranks);
    for (int rank = 0; rank < comm->ranks; rank++)
        first_ids[rank] = lowest;
    for (uint64_t step = (uint64_t)1 << 63; step > 0; step /= 2) {
        if (step > (uint64_t)highest - (uint64_t)lowest)
            continue;
        for (int rank = 0; rank < comm->ranks; rank++)
            below[rank] = count_ids_below(sorted, id_plus(first_ids[rank], step));
        comm_reduce_integers(comm, REDUCE_SUM, below, comm->ranks);
        for (int rank = 0; rank < comm->ranks; rank++)
            if (below[rank] <= comm_share_start(comm, total, rank))
                first_ids[rank] = id_plus(first_ids[rank], step);
    }
    free(below);
    return first_ids;
}

void particles_share_by_id(const Comm *comm, Particles *particles) {
    if (comm->ranks == 1)
        return;
    int64_t *first_ids = find_first_ids(comm, particles);
    int64_t *counts = ALLOCATE(comm, int64_t, comm->ranks);
    int64_t end = particles->count;
    for (int rank = comm->ranks - 1; rank >= 0; rank--) {
        int64_t start = count_ids_below(particles, first_ids[rank]);
        counts[rank] = end - start;
        end = start;
    }
    /* Rows from a file are often in place, and then need no second copy. */
    if (comm_reduce_integer(comm, REDUCE_MAX, counts[comm->rank] != particles->count))
        exchange_packed(comm, particles, counts);
    free(counts);
    free(first_ids);
}

void particles_order_by_id(const Comm *comm, Particles *particles) {
    particles_sort_locally(comm, particles);
    particles_share_by_id(comm, particles);
    particles_sort_locally(comm, particles);
}

void particles_sum(const Comm *comm, const Particles *particles, ParticleTerms *terms_of,
                   const void *context, int count, double *sums) {
    ExactSum totals[MOST_TERMS] = {0};
#pragma omp parallel if (particles->count >= LEAST_PARALLEL_ITEMS)
    {
        ExactSum mine[MOST_TERMS] = {0};
#pragma omp for nowait
        for (int64_t i = 0; i < particles->count; i++) {
            double terms[MOST_TERMS];
            terms_of(&particles->items[i], context, terms);
            for (int k = 0; k < count; k++)
                exact_sum_add(&mine[k], terms[k]);
        }
#pragma omp critical
        for (int k = 0; k < count; k++)
            exact_sum_merge(&totals[k], &mine[k]);
    }
    exact_sums_reduce(comm, totals, count);
    for (int k = 0; k < count; k++)
        sums[k] = exact_sum_value(&totals[k]);
}

Particle particles_find_best(const Comm *comm, const Particles *particles,
                             double (*score)(const Particle *, const void *context),
                             const void *context) {
    Particle best = {.id = INT64_MAX};
    double highest = -INFINITY;
    for (int64_t i = 0; i < particles->count; i++) {
        double value = score(&particles->items[i], context);
        if (value > highest || (value == highest && particles->items[i].id < best.id)) {
            best = particles->items[i];
            highest = value;
        }
    }
    int64_t mine = highest == comm_reduce_double(comm, REDUCE_MAX, highest) ? best.id : INT64_MAX;
    bool owner = mine == comm_reduce_integer(comm, REDUCE_MIN, mine);
    comm_broadcast(comm, (int)comm_reduce_integer(comm, REDUCE_MAX, owner ? comm->rank : 0), &best,
                   sizeof best);
    return best;
}
