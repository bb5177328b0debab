/* Keeps passes flowing. Each pass is launched before the ranks have agreed on the one before it,
 * so that reduction hides behind the forces and a GPU never waits for the host. In the rare case
 * that the lists turn out to have been stale, the pass is dropped and repeated. */
#pragma once

#include "domain/engine.h"
#include "io/frame.h"
#include "run/guards.h"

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
    Frame *frame; /* for its parameters, and what it carries from step to step */
    int64_t step;
    bool sound;     /* the energy was within its bound at the step last measured */
    Chain *chain;   /* NULL without a Nose-Hoover thermostat */
    Request wish;   /* this rank's; the caller sets it */
    Request agreed; /* all ranks' so far; the caller clears it */

    bool lagging;   /* velocities are half a step behind */
    bool in_flight; /* the last pass has no verdict yet */
    bool posted;    /* and its reduction has begun */
    Verdict verdict;
    ListAge lists;
    LostOrbit lost_orbit;  /* which only a run that takes a step fails for */
    int64_t list_age;      /* in steps */
    double closing_factor; /* of the present step; 0 until the chain has given it */
} Stepper;

/* All calls are collective. A fault in the physics ends the job. */

/* Hands the frame's particles to the engine, and measures the first step. */
Observables stepper_start(Stepper *stepper, Engine *engine, Frame *frame);

/* Moves on one step. With `seen`, also measures the step that it leaves. */
void stepper_advance(Stepper *stepper, Observables *seen);

/* Measures the present step and readies it for output, without moving. */
Observables stepper_observe(Stepper *stepper);

/* Waits for the pass in flight. */
void stepper_settle(Stepper *stepper);
