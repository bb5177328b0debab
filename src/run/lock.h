/* One writer for a directory. Rank 0 holds flock() on run.lock, as the job scripts do, and on the
 * directory itself, which outlasts a deleted run.lock. Many cluster file systems have no flock(),
 * or one for each host, so it also names itself in run.owner and keeps touching that file. */
#pragma once

#include "io/files.h"
#include "run/ticker.h"

#define LOCK_NAME "run.lock"
#define OWNER_NAME "run.owner"

typedef struct Lock {
    const Comm *comm;
    const Directory *directory;
    int file;
    _Atomic int owner_file;
    Ticker *heartbeat; /* NULL until it is taken */
    bool is_anothers;  /* why it could not be had */
} Lock;

bool lock_take(Lock *lock, const Comm *comm, const Directory *directory, Problem *problem);

/* Takes it again if its files were deleted or replaced. False if another run has been quicker. */
bool lock_confirm(Lock *lock, Problem *problem);

/* For a process that is about to end: spares the next run the wait. */
void lock_abandon(const Lock *lock);
void lock_release(Lock *lock);
