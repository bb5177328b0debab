/* When to ask for a checkpoint or an early stop: signals, the stop file and the clock. */
#pragma once

#include "io/files.h"
#include "run/suspension.h"
#include "system/engine.h"
#include "system/parameters.h"

/* Call first. A stop signal then waits for the step loop. */
void stopping_catch_signals(void);
bool stopping_signalled(void);

typedef struct Stopwatch {
    double started; /* the program */
    double last_checkpoint;
    double last_look, last_look_for_file;
    const Directory *directory; /* on the one rank that watches for its stop file */
    Suspensions *suspensions;
    int64_t looks;
    double suspended; /* seconds, since the last snapshot */
    double longest_step, longest_write;
} Stopwatch;

/* Call once a step. */
Request stopping_request(Stopwatch *watch, const Parameters *parameters);

/* Call after a write that began at `since`. */
void stopping_note_write(Stopwatch *watch, double since, bool checkpoint);

/* Call after that, with the seconds that the last snapshot took behind the run. */
void stopping_note_snapshot(Stopwatch *watch, double seconds);

/* NULL unless the request is for a stop. */
const char *stopping_reason(Request request);
