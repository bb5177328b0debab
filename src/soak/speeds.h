/* Which ranks and links are slow. No MPI and no clock.
 *
 * One timing proves nothing on a machine that has other users. So each only counts as slow or not,
 * and it takes a long run of mostly slow ones to make a suspect. */
#pragma once

#include "soak/attempt.h"
#include "soak/links.h"
#include "soak/members.h"

/* Timings weigh 1, or their seconds if that is more. */
typedef struct Tally {
    float total;
    float score;       /* of the present run: slow timings raise it, and others lower it */
    float began;       /* `total` when that run began */
    float peak, onset; /* the highest score, and when its run began */
    float ratios;      /* the sum over the slow timings of their time over the expected one */
    int slow;
} Tally;

bool tally_is_slow(const Tally *tally);

/* Whether it first kept up for as long as it takes to be found slow. */
bool tally_has_slowed(const Tally *tally);

/* Short cases add up to one timing. */
typedef struct Pace {
    double seconds, expected;
    Tally tally;
} Pace;

typedef struct RankSpeed {
    Pace among_peers, over_time;
    float first_seconds[MOST_WORKLOADS];
} RankSpeed;

typedef struct Speeds {
    const Member *members;
    int ranks;
    double max_slowdown;
    RankSpeed *by_rank;
    Tally *by_link; /* by sender and pairing */
    double pending; /* the seconds of the cases that are not yet in a timing */
    double next_timing[MOST_PAIRINGS];
    double *scratch;
} Speeds;

Speeds speeds_create(const Comm *comm, const Member *members, double max_slowdown);
void speeds_release(Speeds *speeds);

/* The arrays are by rank. `index` is the workload's. */
void speeds_add_attempts(Speeds *speeds, const Attempt *attempts, int index);
void speeds_add_visits(Speeds *speeds, const Visits *visits, double now);
