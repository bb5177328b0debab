#include "run/suspension.h"

#include "base/clock.h"
#include "base/memory.h"
#include "run/ticker.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

static const double TICK_SECONDS = 0.05;
static const double SHORTEST_SUSPENSION = 0.5; /* a busy machine may hold a thread back for less */

struct Suspensions {
    Ticker *ticker;
    Timeline *timeline;
    Timers before; /* at the last deduction */

    pthread_mutex_t mutex; /* guards the rest */
    double last_seen_running, seconds;
};

/* Either thread may be the first to wake. Call with the mutex. */
static void note_running(Suspensions *self, double now) {
    if (now - self->last_seen_running > SHORTEST_SUSPENSION)
        self->seconds += now - self->last_seen_running;
    self->last_seen_running = fmax(self->last_seen_running, now);
}

static void tick(void *context) {
    Suspensions *self = context;
    pthread_mutex_lock(&self->mutex);
    note_running(self, clock_seconds());
    pthread_mutex_unlock(&self->mutex);
}

Suspensions *suspensions_watch(const Comm *comm, Timeline *timeline) {
    Suspensions *self = ALLOCATE(comm, Suspensions, 1);
    *self = (Suspensions){.timeline = timeline,
                          .before = *timeline->timers,
                          .mutex = PTHREAD_MUTEX_INITIALIZER,
                          .last_seen_running = clock_seconds()};
    self->ticker = ticker_start(comm, TICK_SECONDS, tick, self);
    return self;
}

void suspensions_unwatch(Suspensions *suspensions) {
    ticker_stop(suspensions->ticker);
    free(suspensions);
}

/* It fell in the phase that has grown most. */
static void deduct_from_phase(Timers *timers, const Timers *before, double seconds) {
    timers_enter(timers, timers->current);
    int longest = 0;
    double growth = 0;
    for (int phase = 0; phase < PHASE_COUNT; phase++)
        if (timers->seconds[phase] - before->seconds[phase] > growth) {
            growth = timers->seconds[phase] - before->seconds[phase];
            longest = phase;
        }
    timers->seconds[longest] -= fmin(growth, seconds);
}

double suspensions_deduct(Suspensions *suspensions, double now) {
    pthread_mutex_lock(&suspensions->mutex);
    note_running(suspensions, now);
    double seconds = suspensions->seconds;
    suspensions->seconds = 0;
    pthread_mutex_unlock(&suspensions->mutex);
    Timers *timers = suspensions->timeline->timers;
    if (seconds > 0) {
        deduct_from_phase(timers, &suspensions->before, seconds);
        timeline_forget(suspensions->timeline, seconds);
    }
    suspensions->before = *timers;
    return seconds;
}
