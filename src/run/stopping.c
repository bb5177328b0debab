#include "run/stopping.h"

#include "base/clock.h"
#include "run/results.h"

#include <signal.h>

// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): a handler has no other way
static volatile sig_atomic_t stop_signalled;

static void note_signal(int number) {
    (void)number;
    stop_signalled = 1;
}

void stopping_catch_signals(void) {
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    /* A second Ctrl-C kills. */
    action.sa_flags |= (int)SA_RESETHAND;
    sigaction(SIGINT, &action, NULL);
    /* A launcher's blocked signals are inherited. */
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGUSR1);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGINT);
    pthread_sigmask(SIG_UNBLOCK, &stops, NULL);
}

bool stopping_signalled(void) {
    return stop_signalled;
}

/* The seconds since `since` in which this rank was not suspended. */
static double look(Stopwatch *watch, double since) {
    watch->last_look = clock_seconds();
    double suspended = suspensions_deduct(watch->suspensions, watch->last_look);
    watch->suspended += suspended;
    return watch->last_look - since - suspended;
}

/* Once steps have been timed, one that is far longer has waited for a rank that was suspended. If
 * they stay that long, the estimate catches up. */
static void note_step(Stopwatch *watch, double walltime) {
    enum { LOOKS_TO_LEARN = 4 };
    double seconds = look(watch, watch->last_look);
    if (++watch->looks > LOOKS_TO_LEARN)
        seconds = fmin(seconds, fmax(4 * watch->longest_step, walltime / 50));
    watch->longest_step = fmax(watch->longest_step, seconds);
}

Request stopping_request(Stopwatch *watch, const Parameters *parameters) {
    note_step(watch, parameters->walltime);
    double now = watch->last_look;
    /* Ranks agree on a stop up to two steps late, and the last step is computed once more. */
    double reserve =
        4 * watch->longest_step + 3 * watch->longest_write + fmin(10, 0.1 * parameters->walltime);
    if (stop_signalled)
        return REQUEST_STOP_FOR_SIGNAL;
    /* Once a second, to spare a shared file system. */
    if (watch->directory && now - watch->last_look_for_file > 1) {
        if (file_exists(watch->directory, STOP_NAME))
            return REQUEST_STOP_FOR_FILE;
        watch->last_look_for_file = now;
    }
    if (parameters->walltime > 0 && now - watch->started + reserve > parameters->walltime)
        return REQUEST_STOP_FOR_WALLTIME;
    double interval = parameters->checkpoint_every.seconds;
    return interval > 0 && now - watch->last_checkpoint > interval ? REQUEST_CHECKPOINT
                                                                   : REQUEST_NONE;
}

void stopping_note_write(Stopwatch *watch, double since, bool checkpoint) {
    watch->longest_write = fmax(watch->longest_write, look(watch, since));
    if (checkpoint)
        watch->last_checkpoint = watch->last_look;
}

void stopping_note_snapshot(Stopwatch *watch, double seconds) {
    watch->longest_write = fmax(watch->longest_write, seconds - watch->suspended);
    watch->suspended = 0;
}

const char *stopping_reason(Request request) {
    static const char *const reasons[] = {[REQUEST_STOP_FOR_WALLTIME] = "walltime",
                                          [REQUEST_STOP_FOR_FILE] = "stop file",
                                          [REQUEST_STOP_FOR_SIGNAL] = "signal"};
    return reasons[request];
}
