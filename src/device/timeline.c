#include "device/timeline.h"

#include <math.h>
#include <string.h>

/* A block has a few rebuilds of the lists. */
enum { BLOCK_STEPS = 32 };

static const Phase UNMEASURED = PHASE_WARMUP;

/* A stamp of work that overlaps may be earlier than one made before it, and then ends nothing. */
static void read_stamp(Timeline *self) {
    const struct Stamp begun = self->stamps[self->read++ % DEVICE_STAMPS];
    double seconds = self->device->seconds_between(
        self->device, (int)(self->latest % DEVICE_STAMPS), (int)(self->read % DEVICE_STAMPS));
    if (seconds < 0)
        return;
    self->latest = self->read;
    self->seconds[begun.phase] += seconds;
    if (phase_is_computing(begun.phase) || begun.phase == PHASE_OUTPUT)
        self->busy[begun.step] += seconds;
}

static void stamp(Timeline *self, Phase phase) {
    if (self->made - self->read > DEVICE_STAMPS / 2)
        read_stamp(self);
    int slot = (int)(self->made++ % DEVICE_STAMPS);
    self->stamps[slot] = (struct Stamp){phase, self->step_count - 1};
    self->device->stamp(self->device, slot);
}

static void on_change(void *context, Phase phase) {
    Timeline *self = context;
    if (self->measuring)
        stamp(self, phase);
}

static void set_measuring(Timeline *self, bool measuring) {
    if (measuring != self->measuring)
        stamp(self, measuring ? self->timers->current : UNMEASURED);
    self->measuring = self->device->stamping = measuring;
}

void timeline_start(Timeline *timeline, Device *device, Timers *timers, int stride) {
    *timeline = (Timeline){.device = device, .timers = timers, .stride = stride};
    timers->on_change = on_change;
    timers->context = timeline;
}

bool timeline_begin_step(Timeline *timeline) {
    if (timeline->step_count == COMPARED_STEPS)
        return false;
    bool measured = timeline->steps++ / BLOCK_STEPS % timeline->stride == 0;
    timeline->step_count += measured;
    set_measuring(timeline, measured);
    return true;
}

static void read_all(Timeline *self) {
    while (self->read + 1 < self->made)
        read_stamp(self);
}

void timeline_compare_ranks(Timeline *timeline) {
    set_measuring(timeline, false);
    read_all(timeline);
    double *busy = timeline->busy;
    for (int step = 0; step < timeline->step_count; step++)
        timeline->slack -= busy[step];
    comm_reduce_doubles(timeline->device->comm, REDUCE_MAX, busy, timeline->step_count);
    for (int step = 0; step < timeline->step_count; step++)
        timeline->slack += busy[step];
    memset(busy, 0, sizeof timeline->busy);
    timeline->step_count = 0;
}

void timeline_forget(Timeline *timeline, double pause) {
    timeline->paused += pause;
    if (timeline->measuring)
        stamp(timeline, timeline->timers->current);
    read_all(timeline);
    memset(timeline->seconds, 0, sizeof timeline->seconds);
    memset(timeline->busy, 0, sizeof timeline->busy);
    timeline->slack = 0;
}

/* A rank that is done early waits in its next transfer. */
static void separate_waiting(double *seconds, double slack) {
    double transfers = 0;
    EACH_LOOP_PHASE(phase) {
        transfers += phase_is_transfer(phase) ? seconds[phase] : 0;
    }
    double waiting = fmin(fmax(slack, 0), transfers);
    seconds[PHASE_WAIT] += waiting;
    EACH_LOOP_PHASE(phase) {
        if (phase_is_transfer(phase) && waiting > 0)
            seconds[phase] *= 1 - waiting / transfers;
    }
}

/* A pause that other ranks did not have was no suspension of the job, but a slow rank. */
static void count_own_pauses(Timeline *self) {
    const Comm *comm = self->device->comm;
    double own = self->paused - comm_reduce_double(comm, REDUCE_MIN, self->paused);
    self->timers->seconds[PHASE_FORCES] += own;
    separate_waiting(self->timers->seconds, comm_reduce_double(comm, REDUCE_MAX, own) - own);
}

void timeline_finish(Timeline *timeline) {
    Timers *timers = timeline->timers;
    timeline_compare_ranks(timeline);
    timers->on_change = NULL;
    separate_waiting(timeline->seconds, timeline->slack);
    double loop = timers_loop_seconds(timers);
    double measured = 0;
    EACH_LOOP_PHASE(phase) {
        measured += timeline->seconds[phase];
    }
    EACH_LOOP_PHASE(phase) {
        if (measured > 0)
            timers->seconds[phase] = loop * timeline->seconds[phase] / measured;
    }
    count_own_pauses(timeline);
}
