/* Ranks pair off in changing ways, and swap particles over the transport of a run. */
#pragma once

#include "run/machine.h"
#include "soak/redundant.h"

/* NCCL keeps buffers for each partner that a rank has had, so there is a limit to them. */
enum { MOST_PAIRINGS = 63, PAIRINGS_PER_ROUND = 7 };

/* Up to 64 ranks, the pairings join every two. Beyond, they join each rank to the 31 others of its
 * block, which covers its host, and to others all over the job. */
int pairing_count(int ranks);

/* NO_RANK if the rank sits that pairing out. */
int pairing_partner(int ranks, int pairing, int rank);

/* What a rank saw of one partner. Its times leave out waits for a core. */
typedef struct Visit {
    int pairing;
    bool damaged;    /* what came from the partner */
    float receiving; /* the partner's large message */
    float posting;   /* its own, without waiting for anyone */
    float sending;   /* the same until the partner has it */
} Visit;

typedef struct Visits {
    Visit items[PAIRINGS_PER_ROUND];
    int count;
} Visits;

/* The size of the large message. */
size_t links_timed_bytes(bool on_gpu);

/* Collective. Successive rounds go through the pairings. */
Visits links_visit(const Comm *comm, const Machine *machine, const Particles *cargo, int64_t round);
