#include "run/run.h"

#include "base/clock.h"
#include "check/checks.h"
#include "domain/redistribute.h"
#include "io/report.h"
#include "io/screen.h"

#include <inttypes.h>

static bool falls_on(int64_t step, int64_t interval) {
    return interval > 0 && step % interval == 0;
}

static void log_step(Run *run, int64_t step) {
    Engine *engine = run->machine.engine;
    timers_enter(&run->timers, PHASE_OUTPUT);
    if (engine->audit)
        run->seen.force_error = engine->audit(engine);
    run->last_logged_step = step;
    thermo_write(&run->thermo, step, frame_time_of_step(&run->frame, step), &run->seen);
    screen_log(run, step);
}

static void await_snapshot(Run *run) {
    run->stopwatch.longest_write = fmax(run->stopwatch.longest_write, writer_await(run->writer));
}

/* A snapshot that failed behind the run asks for a checkpoint, since that brings all ranks to wait
 * for the writer at one step. */
static void look_after_writer(Run *run) {
    Stepper *stepper = &run->stepper;
    if (stepper->wish == REQUEST_NONE && writer_has_failed(run->writer))
        stepper->wish = REQUEST_CHECKPOINT;
    if (stepper->agreed == REQUEST_CHECKPOINT && run->frame.parameters.no_checkpoint) {
        await_snapshot(run);
        stepper->agreed = REQUEST_NONE;
        run->stopwatch.last_checkpoint = clock_seconds();
    }
}

Duties run_duties(Run *run) {
    const Parameters *parameters = &run->frame.parameters;
    Stepper *stepper = &run->stepper;
    int64_t step = stepper->step;
    stepper->wish = stopping_wish(&run->stopwatch, parameters);
    look_after_writer(run);
    Duties duties = {.end = step == parameters->steps || stopping_reason(stepper->agreed),
                     .snapshot = falls_on(step, parameters->snapshot_every)};
    /* A resumed run logs the rows of an uninterrupted one, and no more. */
    bool opens_log = step == run->first_step && run->thermo.is_empty;
    duties.log = duties.end || opens_log || falls_on(step, parameters->log_every);
    duties.checkpoint =
        !parameters->no_checkpoint &&
        (duties.end || stepper->agreed == REQUEST_CHECKPOINT ||
         (step > run->first_step && falls_on(step, parameters->checkpoint_every.steps)));
    return duties;
}

void run_write(Run *run, Duties duties) {
    Frame *frame = &run->frame;
    Stepper *stepper = &run->stepper;
    run->seen = stepper_observe(stepper);
    if (duties.log)
        log_step(run, stepper->step);
    /* A state that the next energy check may refuse does not push out a sound checkpoint. */
    duties.checkpoint &= stepper->sound || duties.end;

    double since = clock_seconds();
    await_snapshot(run);
    frame->step = stepper->step;
    frame->time = frame_time_of_step(frame, frame->step);
    frame->particles = stepper->engine->particles(stepper->engine, writer_take_spare(run->writer));
    if (duties.end)
        run->hash = frame_state_hash(run->job, frame);
    bool last = frame->step == frame->parameters.steps;
    bool gadget = frame->parameters.gadget && run->model.interaction == INTERACTION_GRAVITY;
    int formats =
        (duties.snapshot ? AS_H5MD : 0) | (gadget && (duties.snapshot || last) ? AS_GADGET : 0);
    if (duties.checkpoint || duties.end)
        writer_save_now(run->writer, frame, formats);
    else
        writer_save_behind(run->writer, frame, formats);
    /* The checkpoint goes last: a run that resumes from it does not write this step's past. */
    if (duties.checkpoint) {
        thermo_sync(&run->thermo);
        directory_save_checkpoint(&run->directory, frame);
        if (stepper->agreed == REQUEST_CHECKPOINT)
            stepper->agreed = REQUEST_NONE;
    }
    particles_release(&frame->particles);
    stopping_note_write(&run->stopwatch, since, duties.checkpoint);
    stepper->wish = stopping_wish(&run->stopwatch, &frame->parameters);
}

void run_step(Run *run, Duties duties) {
    Stepper *stepper = &run->stepper;
    int64_t step = stepper->step;
    if (step > run->first_step && step - run->first_step == run->frame.parameters.warmup) {
        stepper_settle(stepper);
        job_barrier(run->job);
        timers_discount_loop(&run->timers, PHASE_WARMUP);
        run->first_timed_step = step;
        run->interactions = 0;
    }
    bool log = duties.log && run->last_logged_step != step;
    stepper_advance(stepper, log ? &run->seen : NULL);
    if (log)
        log_step(run, step);
    run->interactions += stepper->engine->interactions;
    screen_progress(run);
}

ExitStatus run_finish(Run *run) {
    const Parameters *parameters = &run->frame.parameters;
    bool finished = run->stepper.step == parameters->steps;
    if (!finished && parameters->no_checkpoint)
        fail(run->job, STATUS_FAILED,
             "stopped at step %" PRId64 " of %" PRId64
             ", and --no-checkpoint leaves nothing to resume from",
             run->stepper.step, parameters->steps);
    directory_finish(&run->directory, run->stepper.agreed == REQUEST_STOP_FOR_FILE);
    thermo_close(&run->thermo);
    Summary summary = report_summarise(run, finished);
    if (finished)
        checks_judge(run, &summary);
    report_write(run, &summary);
    screen_end(run, &summary);

    run->job->on_failure = NULL;
    writer_destroy(run->writer);
    directory_release(&run->directory);
    machine_close(&run->machine);
    frame_release(&run->frame);
    if (!finished)
        return STATUS_STOPPED;
    return *summary.failed_checks ? STATUS_DIFFERENT : STATUS_FINISHED;
}
