/* Schedulers suspend jobs, by SIGSTOP or by freezing them. That time is neither a step nor a write.
 * A thread notices it, as a gap between its ticks. */
#pragma once

#include "base/comm.h"
#include "device/timeline.h"

typedef struct Suspensions Suspensions;

Suspensions *suspensions_watch(const Comm *comm, Timeline *timeline);
void suspensions_unwatch(Suspensions *suspensions);

/* Takes the seconds of suspension since the last call out of the timers, and returns them. */
double suspensions_deduct(Suspensions *suspensions, double now);
