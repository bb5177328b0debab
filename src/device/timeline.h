/* Where the device's time went in the step loop. The host runs ahead of a GPU, so its own timers
 * give the loop's length but not its parts. Here each change of phase puts a time stamp in the
 * device's queue, and the stamps are read long after the device has passed them. */
#pragma once

#include "base/timers.h"
#include "device/device.h"

enum { COMPARED_STEPS = 1024 };

typedef struct Timeline {
    Device *device;
    Timers *timers;
    int stride; /* one block of steps in so many is measured; the same on all ranks */
    int64_t steps;
    bool measuring;

    /* What each stamp begins. */
    struct Stamp {
        Phase phase;
        int step; /* in `busy` */
    } stamps[DEVICE_STAMPS];
    int64_t made, read, latest; /* stamps; the last is the latest in time of those read */

    double seconds[PHASE_COUNT];
    double busy[COMPARED_STEPS]; /* computing and output, in the steps since the last comparison */
    int step_count;
    double slack;  /* how much longer the busiest rank was busy, added up over the steps */
    double paused; /* seconds for which this rank was suspended */
} Timeline;

/* Forgets all that it has measured, and follows the timers from the next step on. */
void timeline_start(Timeline *timeline, Device *device, Timers *timers, int stride);

/* Before each step. If it returns false, call timeline_compare_ranks() and then this again. */
bool timeline_begin_step(Timeline *timeline);

/* Collective. */
void timeline_compare_ranks(Timeline *timeline);

/* For a job that was suspended, so that one phase holds the whole pause. */
void timeline_forget(Timeline *timeline, double pause);

/* Collective. Divides the timers' loop among its phases as the device saw them, and stops. */
void timeline_finish(Timeline *timeline);
