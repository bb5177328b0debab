/* From all that went wrong to the few ranks and links that explain it. No MPI and no clock. */
#pragma once

#include "soak/speeds.h"

/* Where a fault first showed. */
typedef struct Sighting {
    int count; /* of all times that it did */
    int task;
    Workload workload; /* at that rank's size; `which` is NULL for the links */
    int64_t step;
    double seconds;
} Sighting;

/* Keeps the first, and counts. */
void sighting_add(Sighting *sighting, Sighting now);

typedef enum Direction { TO_PARTNER = 1, FROM_PARTNER = 2, BOTH_WAYS = 3 } Direction;

typedef struct BadLink {
    int rank, partner; /* the likelier end comes first */
    int directions;
    double weight;
    Sighting seen;
} BadLink;

enum { MOST_BAD_LINKS = 1024, MOST_SUSPECTS = 100 };

typedef struct BadLinks {
    BadLink items[MOST_BAD_LINKS];
    int count;
} BadLinks;

void bad_links_add(BadLinks *links, BadLink link);

typedef struct RankFaults {
    Sighting wrong, disputed;
    int opponent; /* in the dispute */
} RankFaults;

typedef struct Evidence {
    Speeds speeds;
    RankFaults *by_rank;
    BadLinks damaged;
    Sighting timed, sent; /* the last timed case, and the last particles over the links */
    int failed_rank;      /* that crashed, stalled or met an error; or NO_RANK */
    Sighting failure;
    int *scratch;
} Evidence;

void evidence_create(Evidence *evidence, const Comm *comm, const Member *members,
                     double max_slowdown);
void evidence_release(Evidence *evidence);

/* In order of how surely they point to a fault of that rank. */
typedef enum Symptom {
    WRONG_BITS,
    DAMAGED_MESSAGES,
    FAILURE,
    DAMAGING_LINK,
    DISPUTED_BITS,
    SLOWER_THAN_PEERS,
    SLOW_MESSAGES,
    SLOW_LINK,
    SLOWER_THAN_BEFORE
} Symptom;

typedef struct Suspect {
    Symptom symptom;
    int rank, partner;        /* the link's other end, or the opponent in a dispute; else NO_RANK */
    int directions, partners; /* of bad messages */
    double weight;            /* how often it was wrong, or how many times slower */
    bool slowed;              /* after it had kept up */
    Sighting seen;
} Suspect;

typedef struct Suspects {
    Suspect items[MOST_SUSPECTS]; /* likeliest first */
    int count;
} Suspects;

/* Allocates nothing, since it also serves a rank that has crashed. */
void suspects_find(const Evidence *evidence, Suspects *suspects);
