/* What tells one system from another for a timing, beyond its size and its parameters. */
#pragma once

#include "io/text/json.h"
#include "system/frame.h"

typedef struct Work {
    uint64_t box, potential, composition; /* digests; the last of the masses and species */
    double density;                       /* NaN in open space */
    double radius, speed; /* mean distances from the mean position and the mean velocity */
} Work;

/* Collective. */
Work work_of(const Comm *comm, const Frame *frame);
void work_write(Json *json, const Work *work);

/* Against what work_write() left in a report. Another seed's sample of one system is the same. */
bool work_matches(const char *theirs, const Work *ours, int64_t particles, Problem *problem);
