/* A run, from its first frame to its report. cli/commands.c calls these in order; all are
 * collective. */
#pragma once

#include "base/failure.h"
#include "io/text/logs.h"
#include "io/writer.h"
#include "run/checks.h"
#include "run/directory.h"
#include "run/meters.h"
#include "run/stopping.h"
#include "run/work.h"

typedef struct Screen {
    bool on_terminal;
    bool progress_shown;
    double loop_started, last_progress;
} Screen;

typedef struct Run {
    Comm *comm;
    const char *input; /* NULL for a system made in memory */
    Frame frame;       /* its particles are in the back end, except during output */
    Model model;
    Machine machine;
    RunDirectory directory;
    Writer *writer;
    Logs logs;
    Screen screen;
    Timers timers;
    Meters meters;
    Stopwatch stopwatch;
    Work work; /* of the input */
    Checks checks;

    bool from_checkpoint;    /* or from a snapshot; not from a fresh input */
    int64_t oldest_numerics; /* that has shaped the state */
    int64_t first_step, first_timed_step, last_logged_step;
    double interactions; /* of this rank, in the timed steps */
    Observables seen;
    uint64_t hash;
} Run;

/* What is due at a step. */
typedef struct OutputsDue {
    bool log, snapshot, checkpoint, end;
} OutputsDue;

/* setup.c. Takes over the frame; `started` is when the program began. */
void run_prepare(Run *run, Comm *comm, const char *input, const Parameters *options, Frame *frame,
                 double started);
void run_choose_machine(Run *run);

/* Checks the first forces, and only then touches the directory. */
void run_begin(Run *run, const char *stem);

/* run.c */
OutputsDue run_outputs_due(Run *run);
void run_write(Run *run, OutputsDue due);
/* Of the frame's step, which has just been observed. Only cosmology has one. */
void run_write_spectrum(Run *run);
void run_step(Run *run, OutputsDue due);
ExitStatus run_finish(Run *run);
