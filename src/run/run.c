#include "run/run.h"

#include "base/clock.h"
#include "io/text/spectra.h"
#include "run/checks.h"
#include "run/report.h"
#include "run/screen.h"
#include "system/particles.h"

#include <inttypes.h>
#include <stdlib.h>

static bool falls_on(int64_t step, int64_t interval) {
    return interval > 0 && step % interval == 0;
}

/* A log that was taken away is begun again, unless it is another run that has taken it. */
static void reattach_log(Run *run, int64_t step) {
    if (!logs_are_detached(&run->logs))
        return;
    logs_close(&run->logs);
    if (directory_is_held(&run->directory, &run->logs.problem))
        logs_open(&run->logs, step);
}

/* Of the step that was measured last. */
static double time_at(const Run *run, int64_t step) {
    return run->model.cosmological ? run->seen.scale_factor : frame_time_of_step(&run->frame, step);
}

static void log_step(Run *run, int64_t step) {
    Engine *engine = run->machine.engine;
    timers_enter(&run->timers, PHASE_OUTPUT);
    engine->device->trace("log");
    if (engine->methods.force_test)
        run->seen.force_error = engine->methods.force_test(engine);
    run->last_logged_step = step;
    reattach_log(run, step);
    logs_write(&run->logs, step, time_at(run, step), &run->seen);
    screen_log(run, step);
    comm_barrier(run->comm); /* or the others would wait for rank 0's writing in their next halo */
    engine->device->trace(NULL);
}

/* A GPU takes the next step meanwhile, so up to a mean step's time belongs to the loop. */
static void log_in_loop(void *context, int64_t step, bool behind_step) {
    Run *run = context;
    Timers *timers = &run->timers;
    Phase phase = timers->current;
    double before = timers->seconds[PHASE_OUTPUT];
    log_step(run, step);
    timers_enter(timers, phase);
    double mean_step = timers_loop_seconds(timers) / (double)(step + 1 - run->first_timed_step);
    double hidden = behind_step ? fmin(timers->seconds[PHASE_OUTPUT] - before, mean_step) : 0;
    timers->seconds[PHASE_OUTPUT] -= hidden;
    timers->seconds[PHASE_FORCES] += hidden;
}

static void advance_snapshot(Run *run) {
    if (!writer_can_advance(run->writer))
        return;
    Phase phase = run->timers.current;
    double since = clock_seconds();
    timers_enter(&run->timers, PHASE_OUTPUT);
    writer_advance(run->writer);
    timers_enter(&run->timers, phase);
    stopping_note_write(&run->stopwatch, since, false);
}

/* A log that has failed asks for a checkpoint, and ends the run once that is safe. */
static void make_request(Run *run) {
    Request request = stopping_request(&run->stopwatch, &run->frame.parameters);
    run->machine.engine->request =
        request == REQUEST_NONE && run->logs.problem.found ? REQUEST_CHECKPOINT : request;
}

static void close_checkpoint_request(Run *run) {
    fail_on_problem(run->comm, &run->logs.problem, STATUS_FAILED);
    if (run->machine.engine->agreed == REQUEST_CHECKPOINT)
        run->machine.engine->agreed = REQUEST_NONE;
}

OutputsDue run_outputs_due(Run *run) {
    const Parameters *parameters = &run->frame.parameters;
    Engine *engine = run->machine.engine;
    int64_t step = engine->step;
    if (engine->agreed == REQUEST_CHECKPOINT && parameters->no_checkpoint) {
        close_checkpoint_request(run);
        run->stopwatch.last_checkpoint = clock_seconds();
    }
    make_request(run);
    advance_snapshot(run);
    bool last = engine_is_at_end(engine, parameters);
    OutputsDue due = {.end = last || stopping_reason(engine->agreed),
                      .snapshot = falls_on(step, parameters->snapshot_every)};
    /* Nobody can tell beforehand at which step a scale factor is reached. */
    due.snapshot |= last && run->model.until > 0 && parameters->snapshot_every > 0;
    /* A resumed run logs the rows of an uninterrupted one, and no more. */
    bool opens_log = step == run->first_step && run->logs.thermo.is_empty;
    due.log = due.end || opens_log || falls_on(step, parameters->log_every);
    bool is_saved = step == run->first_step && run->directory.checkpoint_valid;
    due.checkpoint =
        !parameters->no_checkpoint && !(is_saved && due.end) &&
        (due.end || engine->agreed == REQUEST_CHECKPOINT ||
         (step > run->first_step && falls_on(step, parameters->checkpoint_every.steps)));
    return due;
}

void run_write_spectrum(Run *run) {
    Engine *engine = run->machine.engine;
    if (!engine->methods.power_spectrum)
        return;
    run->timers.for_output = true;
    const PowerSpectrum spectrum = engine->methods.power_spectrum(engine);
    run->timers.for_output = false;
    timers_enter(&run->timers, PHASE_OUTPUT);
    Problem problem = {0};
    if (run->comm->rank == 0)
        spectrum_write(&run->directory.results, &run->frame, &run->model, &spectrum, &problem);
    free(spectrum.shells);
    fail_on_problem(run->comm, &problem, STATUS_FAILED);
}

void run_write(Run *run, OutputsDue due) {
    Frame *frame = &run->frame;
    Engine *engine = run->machine.engine;
    meters_pause(&run->meters);
    run->seen = engine_observe(engine);
    if (due.end)
        meters_stop(&run->meters);
    if (due.log)
        log_step(run, engine->step);
    /* A state that the next energy check may refuse does not push out a sound checkpoint. */
    due.checkpoint &= engine->sound || due.end;

    timers_enter(&run->timers, PHASE_OUTPUT);
    engine->device->trace("output");
    double since = clock_seconds();
    directory_confirm(&run->directory);
    double behind = writer_await(run->writer);
    frame->step = engine->step;
    frame->time = time_at(run, frame->step);
    frame->particles = engine_particles(engine, writer_take_spare(run->writer));
    if (due.end) {
        run->hash = frame_state_hash(run->comm, frame);
        checks_observe(run);
    }
    bool last = frame_is_at_end(frame);
    if ((due.snapshot || last) && frame->step > 0)
        run_write_spectrum(run);
    bool gadget = frame->parameters.gadget && run->model.interaction == INTERACTION_GRAVITY;
    int formats = (due.snapshot ? AS_H5MD : 0) | (gadget && (due.snapshot || last) ? AS_GADGET : 0);
    if (due.checkpoint || due.end)
        writer_save_now(run->writer, frame, formats);
    else
        writer_save_behind(run->writer, frame, formats);
    /* The checkpoint goes last: a run that resumes from it does not write this step's past. */
    if (due.checkpoint) {
        step_log_sync(&run->logs.thermo); /* or it could reach the disk before those rows */
        directory_save_checkpoint(&run->directory, frame);
        close_checkpoint_request(run);
    }
    particles_release(&frame->particles);
    stopping_note_write(&run->stopwatch, since, due.checkpoint);
    stopping_note_snapshot(&run->stopwatch, behind);
    engine->device->trace(NULL);
    if (!due.end)
        meters_resume(&run->meters);
    make_request(run);
}

void run_step(Run *run, OutputsDue due) {
    Engine *engine = run->machine.engine;
    int64_t step = engine->step;
    if (step > run->first_step && step - run->first_step == run->frame.parameters.warmup) {
        engine_settle(engine);
        meters_start(&run->meters, &run->machine);
        timers_discount_loop(&run->timers, PHASE_WARMUP);
        run->first_timed_step = step;
        run->interactions = 0;
    }
    meters_begin_step(&run->meters, engine);
    bool log = due.log && run->last_logged_step != step;
    engine->observer = log_in_loop;
    engine->observer_context = run;
    engine_advance(engine, log ? &run->seen : NULL);
    run->interactions += engine->interactions;
    screen_progress(run);
}

ExitStatus run_finish(Run *run) {
    const Parameters *parameters = &run->frame.parameters;
    bool finished = engine_is_at_end(run->machine.engine, parameters);
    char end[VALUE_SIZE];
    if (!finished && parameters->no_checkpoint)
        fail(run->comm, STATUS_FAILED,
             "stopped at step %" PRId64 " of %s, and --no-checkpoint leaves nothing to resume from",
             run->machine.engine->step, screen_name_end(parameters, end));
    logs_close(&run->logs);
    fail_on_problem(run->comm, &run->logs.problem, STATUS_FAILED);
    directory_finish(&run->directory, run->machine.engine->agreed == REQUEST_STOP_FOR_FILE);
    writer_rewrite_index(run->writer, &run->frame);
    suspensions_unwatch(run->stopwatch.suspensions);
    timers_enter(&run->timers, PHASE_OUTPUT);
    Summary summary = summary_gather(run, finished);
    if (finished)
        checks_judge(run, &summary);
    report_write(run, &summary);
    screen_end(run, &summary);

    run->comm->on_failure = NULL;
    run->comm->wind_up = NULL;
    writer_destroy(run->writer);
    directory_release(&run->directory);
    free(summary.ranks);
    meters_close(&run->meters);
    machine_close(&run->machine);
    frame_release(&run->frame);
    if (!finished)
        return STATUS_STOPPED;
    return *summary.failed_checks ? STATUS_DIFFERENT : STATUS_FINISHED;
}
