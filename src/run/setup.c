#include "base/clock.h"
#include "io/text/json_lookup.h"
#include "model/model.h"
#include "run/report.h"
#include "run/resume.h"
#include "run/run.h"
#include "run/screen.h"

#include <inttypes.h>

static void check_output_options(const Comm *comm, const Parameters *parameters) {
    if (parameters->resume && parameters->overwrite)
        fail(comm, STATUS_BAD_INPUT, "--resume and --overwrite contradict each other; give one");
    if ((parameters->resume || parameters->overwrite) && !*parameters->output)
        fail(comm, STATUS_BAD_INPUT, "--%s needs the directory: add -o DIR",
             parameters->resume ? "resume" : "overwrite");
}

/* The last snapshot before a failure is the one that its user will want to see. */
static void wind_up(void *context) {
    Run *run = context;
    run->comm->wind_up = NULL;
    writer_wind_up(run->writer);
}

static void leave_after_failure(void *context, const char *message) {
    Run *run = context;
    if (run->writer && !run->directory.lost)
        report_write_failure(run, message);
    directory_abandon(&run->directory);
}

/* The checkpoints that follow a crossing bear the new version, so the report hands it on. */
static int64_t find_oldest_numerics(const Run *run) {
    double version =
        run->frame.checksummed ? (double)run->frame.numerics_version : NUMERICS_VERSION;
    return (int64_t)fmin(version,
                         json_number(run->directory.earlier_report, "numerics_crossed_from"));
}

/* A resumed run may take other bounds from its checkpoint than its model was made with. */
static void inspect_directory(Run *run, const Parameters *options) {
    Frame *frame = &run->frame;
    double bound = frame->parameters.max_energy_error;
    directory_inspect(&run->directory, run->comm, run->input, options, frame);
    run->model.extrapolate = frame->parameters.extrapolate;
    bool gravity = run->model.interaction == INTERACTION_GRAVITY;
    if (frame->parameters.max_energy_error != bound)
        (gravity ? model_set_gravity : model_set_short_range)(&run->model, run->comm, frame);
}

void run_prepare(Run *run, Comm *comm, const char *input, const Parameters *options, Frame *frame,
                 double started) {
    *run = (Run){.comm = comm,
                 .input = input,
                 .frame = *frame,
                 .timers = {.current = PHASE_SETUP, .since = started},
                 .stopwatch = {.started = started},
                 .last_logged_step = -1};
    *frame = (Frame){0};
    frame = &run->frame;
    Parameters *parameters = &frame->parameters;
    check_output_options(comm, parameters);
    refuse_later_release(comm, input ? input : "", frame);
    model_create(&run->model, comm, frame);

    frame->origin = frame_origin(comm, frame);
    run->work = work_of(comm, frame);
    comm->on_failure = leave_after_failure;
    comm->failure_context = run;
    inspect_directory(run, options);
    if (frame->step > parameters->steps)
        fail(comm, STATUS_BAD_INPUT,
             "the checkpoint is at step %" PRId64 ", past --steps %" PRId64
             ", which is the number of the last step; raise it",
             frame->step, parameters->steps);
    /* Other programs round their last scale factor. */
    if (run->model.until > 0 && frame->time > run->model.until * (1 + 1e-6))
        fail(comm, STATUS_BAD_INPUT,
             "the scale factor is %.9g already, past --until %.9g; raise it", frame->time,
             run->model.until);
    run->from_checkpoint = frame->checksummed;
    run->oldest_numerics = find_oldest_numerics(run);
    frame->checksummed = true;
    frame->numerics_version = NUMERICS_VERSION;
    run->first_step = run->first_timed_step = frame->step;
}

void run_choose_machine(Run *run) {
    machine_open(&run->machine, run->comm, &run->frame.parameters, &run->model, &run->timers);
    meters_open(&run->meters, run->comm, &run->machine);
}

/* Until a write has been timed. */
static const double ASSUMED_BYTES_PER_SECOND = 1e8;

static void open_log(Run *run) {
    Logs *logs = &run->logs;
    logs->directory = &run->directory.results;
    logs->model = &run->model;
    logs->started = run->stopwatch.started;
    if (run->comm->rank == 0)
        logs_open(logs, run->first_step);
    fail_on_problem(run->comm, &logs->problem, STATUS_FAILED);
    comm_broadcast(run->comm, 0, &logs->thermo.is_empty, sizeof logs->thermo.is_empty);
}

void run_begin(Run *run, const char *stem) {
    run->seen = engine_start(run->machine.engine, &run->frame);
    timers_discount_loop(&run->timers, PHASE_SETUP);
    timers_enter(&run->timers, PHASE_SETUP);

    /* A stop may have saved a state that the guard will refuse. It never pushes out a sound one. */
    run->directory.checkpoint_valid &= run->machine.engine->sound;
    directory_take(&run->directory, &run->frame, stem);
    run->writer = writer_create(run->comm, &run->directory.results, &run->frame);
    run->comm->wind_up = wind_up;
    open_log(run);
    if (run->first_step == 0) /* linear theory starts from it */
        run_write_spectrum(run);
    screen_begin(run);
    run->stopwatch.directory = run->comm->rank == 0 ? &run->directory.home : NULL;
    meters_start(&run->meters, &run->machine);
    run->stopwatch.suspensions = suspensions_watch(run->comm, &run->meters.timeline);
    run->stopwatch.last_look = run->stopwatch.last_checkpoint = clock_seconds();
    run->stopwatch.longest_write =
        (double)run->frame.total * sizeof(Particle) / ASSUMED_BYTES_PER_SECOND;
}
