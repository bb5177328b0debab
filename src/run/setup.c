#include "base/clock.h"
#include "check/checks.h"
#include "io/report.h"
#include "io/screen.h"
#include "run/model.h"
#include "run/run.h"

#include <inttypes.h>

static void check_output_options(const Job *job, const Parameters *parameters) {
    if (parameters->resume && parameters->overwrite)
        fail(job, STATUS_BAD_INPUT, "--resume and --overwrite contradict each other; give one");
    if ((parameters->resume || parameters->overwrite) && !*parameters->output)
        fail(job, STATUS_BAD_INPUT, "--%s needs the directory: add -o DIR",
             parameters->resume ? "resume" : "overwrite");
}

void run_prepare(Run *run, Job *job, const char *input, Frame *frame, double started) {
    *run = (Run){.job = job,
                 .input = input,
                 .frame = *frame,
                 .timers = {.current = PHASE_SETUP, .since = started},
                 .stopwatch = {.started = started},
                 .last_logged_step = -1};
    *frame = (Frame){0};
    frame = &run->frame;
    Parameters *parameters = &frame->parameters;
    check_output_options(job, parameters);
    model_create(&run->model, job, frame);

    frame->origin = frame_origin(job, frame);
    directory_inspect(&run->directory, job, input, frame);
    if (frame->step > parameters->steps)
        fail(job, STATUS_BAD_INPUT,
             "the checkpoint is at step %" PRId64 ", past --steps %" PRId64
             ", which is the number of the last step; raise it",
             frame->step, parameters->steps);
    run->from_checkpoint = frame->sealed;
    frame->sealed = true;
    frame->numerics_version = NUMERICS_VERSION;
    run->first_step = run->first_timed_step = frame->step;
    checks_prepare(run);
}

void run_choose_machine(Run *run) {
    machine_open(&run->machine, run->job, &run->frame.parameters, &run->model, &run->timers);
}

/* Until a write has been timed. */
static const double ASSUMED_BYTES_PER_SECOND = 1e8;

/* The last snapshot before a failure is the one that its user will want to see. */
static void wind_up_failure(void *context, const char *message) {
    Run *run = context;
    report_write_failure(run, message);
    writer_linger(run->writer);
}

void run_begin(Run *run, const char *stem) {
    run->seen = stepper_start(&run->stepper, run->machine.engine, &run->frame);
    timers_discount_loop(&run->timers, PHASE_SETUP);
    timers_enter(&run->timers, PHASE_SETUP);

    directory_take(&run->directory, &run->frame.parameters, stem);
    run->writer = writer_create(run->job, run->directory.path);
    run->job->on_failure = wind_up_failure;
    run->job->failure_context = run;
    run->thermo = thermo_open(run->job, run->directory.thermo, &run->model, run->first_step);
    screen_begin(run);
    run->stopwatch.stop_file = run->job->rank == 0 ? run->directory.stop : NULL;
    run->stopwatch.last_look = run->stopwatch.last_checkpoint = clock_seconds();
    run->stopwatch.longest_write =
        (double)run->frame.total * sizeof(Particle) / ASSUMED_BYTES_PER_SECOND;
}
