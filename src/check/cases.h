/* What nbody verify and nbody soak run, and the right answers. */
#pragma once

#include "system/frame.h"

/* What is measured in a case. Energies are per atom, or of all bodies under gravity. */
typedef enum Quantity {
    QUANTITY_NONE,
    FIRST_POTENTIAL,
    FIRST_TOTAL,
    FIRST_PRESSURE,
    ENERGY_CHANGE,    /* over the first K + |U|; a Nose-Hoover chain's energy counts */
    MEAN_TEMPERATURE, /* in the second half of the run */
    RETURN_DISTANCE,  /* the furthest that a particle ends from its start */
    FORCE_ERROR,      /* rms and relative, at the last step, against plain.h */
} Quantity;

typedef struct Expectation {
    Quantity quantity;
    double value, tolerance;
} Expectation;

enum { MOST_EXPECTATIONS = 4 };

typedef struct Size {
    int64_t particles, steps;
} Size;

static inline bool sizes_are_equal(Size a, Size b) {
    return a.particles == b.particles && a.steps == b.steps;
}

typedef struct Case {
    const char *name;
    int command; /* FOR_VERIFY or FOR_SOAK */
    const char *system;
    const char *options; /* all that shape the bits, so that no default does */
    Size size;
    uint64_t mixed_hash, double_hash; /* at that size; 0 if it does not run in that precision */
    Expectation expectations[MOST_EXPECTATIONS];
    Size on_gpu; /* of soak's cases: large enough to keep a GPU busy */
} Case;

/* The table ends with a row whose name is NULL. The first row is the one that is timed and resized.
 */
extern const Case CASES[];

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

/* Collective. */
Frame workload_make(const Comm *comm, const Workload *workload);
