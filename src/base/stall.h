/* What heartbeats say, and when they amount to a stall. No MPI and no clock. */
#pragma once

#include "base/watchdog.h"

typedef struct Heartbeat {
    char host[NAME_SIZE];
    int phase, activity;
    double still;   /* seconds since the rank last computed, ended a wait or entered a phase */
    double allowed; /* for what it is doing, besides the timeout */
    bool computes;
    int exit_status; /* not 0 once the job has failed, and that has been reported */
} Heartbeat;

/* What a listener knows of one rank. */
typedef struct Watched {
    Heartbeat heartbeat;
    double silent; /* seconds since that heartbeat */
} Watched;

/* Judges ranks [0, ranks). Returns the one at fault and appends what is wrong, or NO_RANK. */
int find_stall(const Watched *watched, int ranks, double timeout, char *message);
