/* A gather for ranks whose messages cannot be trusted. Each record travels in several copies
 * with a checksum, so a flipped bit is both survived and seen, and no rank has to ask again. */
#pragma once

#include "base/comm.h"

typedef struct Redundant {
    const Comm *comm;
    uint64_t serial;  /* of the gather, so that a stale record does not pass */
    int damaged_from; /* the last rank of which a copy came damaged, or NO_RANK; the caller clears
                         it */
    int lost_from;    /* the same where no copy was whole, which ends the job */
} Redundant;

void redundant_gather(Redundant *self, const void *mine, size_t bytes, void *all);
