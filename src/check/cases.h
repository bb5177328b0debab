/* What nbody bench, verify and soak run, and the right answers. */
#pragma once

#include "run/expectation.h"

typedef struct Size {
    int64_t particles, steps;
} Size;

static inline bool sizes_are_equal(Size a, Size b) {
    return a.particles == b.particles && a.steps == b.steps;
}

typedef struct Case {
    const char *name;
    int command; /* FOR_BENCH, FOR_VERIFY or FOR_SOAK */
    const char *system;
    const char *options; /* all that shape the bits, so that no default does */
    Size size;
    uint64_t mixed_hash, double_hash; /* at that size; 0 where none is recorded */
    Expectation expectations[MOST_EXPECTATIONS];
    const char *on_gpu; /* of soak's cases: a named problem like it that keeps a GPU busy */
} Case;

/* The table ends with a row whose name is NULL. The first row is the one that is timed and resized.
 */
extern const Case CASES[];
#define EACH_CASE(which, wanted)                                                                   \
    for (const Case *(which) = CASES; (which)->name; (which)++)                                    \
        if ((which)->command == (wanted))

/* A case in one precision and at one size. */
typedef struct Workload {
    const Case *which;
    Precision precision;
    Size size;
} Workload;

enum { MOST_WORKLOADS = 32 };

/* The cases of that command in each precision that they have. Returns their number. */
int workloads_list(int command, Workload list[MOST_WORKLOADS]);

/* Mixed-precision gravity on a GPU: its bits may depend on the kind of card. */
bool workload_is_approximate(const Workload *workload, bool on_gpu);

/* 0 if it has none. */
uint64_t workload_recorded_hash(const Workload *workload, bool on_gpu);

const char *workload_precision(const Workload *workload);

/* The larger workload that a GPU runs beside one of soak's. */
Workload workload_for_gpu(const Workload *workload);

/* Collective. */
Parameters case_options(const Comm *comm, const Case *which, Size size);
Frame workload_make(const Comm *comm, const Workload *workload);
