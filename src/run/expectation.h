/* Values that a run of a known system must give. */
#pragma once

#include "system/frame.h"

/* Energies are per atom, or of all bodies under gravity. */
typedef enum Quantity {
    QUANTITY_NONE,
    FIRST_POTENTIAL,
    FIRST_TOTAL,
    FIRST_PRESSURE,

    LAST_POTENTIAL,
    LAST_TEMPERATURE,
    ENERGY_DRIFT,     /* as the guard on the energy has it */
    TREE_FORCE_ERROR, /* the median, as the log has it */
    /* Sums of all components with signs that are random by id, over the root of their number. Each
     * is off by about the rms error of its terms, so a few wrong bodies show among millions. */
    VELOCITY_CHECKSUM,
    ACCELERATION_CHECKSUM,

    /* These need the whole run in one job, and only verify measures them. */
    ENERGY_CHANGE,    /* over the first K + |U|; a Nose-Hoover chain's energy counts */
    MEAN_TEMPERATURE, /* in the second half of the run */
    RETURN_DISTANCE,  /* the furthest that a particle ends from its start */
    FORCE_ERROR,      /* rms and relative, at the last step, against all pairs */
} Quantity;

typedef struct Expectation {
    Quantity quantity;
    double value, tolerance;
} Expectation;

enum { MOST_EXPECTATIONS = 6 };

const char *quantity_name(Quantity quantity);

/* Whether it is of step 0. */
bool quantity_is_initial(Quantity quantity);

/* Collective. `seen` and the frame's particles are those of the quantity's step. */
double quantity_measure(const Comm *comm, Quantity quantity, const Frame *frame,
                        const Observables *seen);

bool expectation_holds(const Expectation *expected, double value);
const char *expectation_describe(const Expectation *expected, double value, char text[NAME_SIZE]);
