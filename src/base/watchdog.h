/* Ends a job in which a rank has stalled or crashed, and names that rank.
 *
 * A thread on each rank sends heartbeats to rank 0, so a rank is heard from whatever its main
 * thread is in: MPI, NCCL, HDF5 or a step of an hour. Rank 0 answers each, so its own loss
 * is noticed too. That thread never calls MPI. */
#pragma once

#include "base/comm.h"

typedef enum Activity { ACTIVITY_WORKING, ACTIVITY_AWAITING_RANKS, ACTIVITY_AWAITING_GPU } Activity;

/* Both are collective. Without a watchdog, the other calls do nothing. Once it has stopped, the
 * process has the timeout to exit. */
void watchdog_start(Comm *comm, double timeout);
void watchdog_stop(Comm *comm);

/* A waiting rank spins, so only it can tell that it is not at work. Each costs two stores. */
void watchdog_note(const Comm *comm, Activity activity);
#define AWAITING(comm, activity, statement)                                                        \
    (watchdog_note(comm, activity), (statement), watchdog_note(comm, ACTIVITY_WORKING))

/* How long a healthy disk and a healthy GPU may take with one task, besides the timeout. */
void watchdog_allow(const Comm *comm, double disk_seconds, double gpu_seconds);

/* From now on, using the processor is no sign of life: only phases entered and waits ended are. */
void watchdog_require_steps(const Comm *comm);

/* Has the timers show their phase to the watchdog. */
struct Timers;
void watchdog_follow(const Comm *comm, struct Timers *timers);
