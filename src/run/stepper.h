/* Keeps passes flowing. Each pass is launched before the ranks have agreed on the one before it,
 * so that reduction hides behind the forces and a GPU never waits for the host. In the rare case
 * that the lists turn out to have been stale, the pass is dropped and repeated. */
#pragma once

#include "domain/engine.h"
#include "physics/nose_hoover.h"

/* In order of precedence. */
typedef enum Request {
    REQUEST_NONE,
    REQUEST_CHECKPOINT,
    REQUEST_STOP_FOR_WALLTIME,
    REQUEST_STOP_FOR_FILE,
    REQUEST_STOP_FOR_SIGNAL
} Request;

/* All that ranks share about a pass: one maximum over 64-bit words. */
typedef struct Verdict {
    Outcome outcome;
    int64_t request;
} Verdict;

typedef struct Stepper {
    Engine *engine;
    int64_t step;
    Chain *chain;   /* NULL without a Nose-Hoover thermostat */
    Request wish;   /* this rank's; the caller sets it */
    Request agreed; /* all ranks' so far; the caller clears it */

    bool lagging;   /* velocities are half a step behind */
    bool in_flight; /* the last pass has no verdict yet */
    bool posted;    /* and its reduction has begun */
    Verdict verdict;
    ListAge lists;
    int64_t list_age;      /* in steps */
    double closing_factor; /* of the present step; 0 until the chain has given it */
    bool beyond_table;     /* some density has left the embedding table */
} Stepper;

/* All calls are collective. A fault in the physics ends the job. */

/* Moves on one step. With `totals`, also measures the step that it leaves, and gives the chain as
 * it was at that step. */
void stepper_advance(Stepper *stepper, Totals *totals, Chain *chain);

/* Measures the present step and readies it for output, without moving. */
void stepper_observe(Stepper *stepper, Totals *totals);

/* Waits for the pass in flight. */
void stepper_settle(Stepper *stepper);
