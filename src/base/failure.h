/* The one way out for errors: a single message, a status, and the end of every rank. */
#pragma once

#include "base/comm.h"

#define NORETURN __attribute__((noreturn))

typedef enum ExitStatus {
    STATUS_FINISHED = 0,
    STATUS_FAILED = 1,
    STATUS_BAD_INPUT = 2,
    STATUS_DIFFERENT = 3,
    STATUS_STOPPED = 75
} ExitStatus;

/* Any ranks may call this: one, some or all. The lowest of them prints. */
NORETURN void fail(const Comm *comm, ExitStatus status, const char *format, ...) PRINTF_LIKE(3);

/* Only reports, on any thread. `rank` is at fault, or NO_RANK. Returns the status to exit with. */
ExitStatus announce_failure(const Comm *comm, int rank, ExitStatus status, const char *message);

/* Bounds the last things that a process does, which may hang. `message` is a literal, or NULL. */
void exit_after(double seconds, ExitStatus status, const char *message);

/* Collective: fails on all ranks if it should on any. */
void fail_if_any(const Comm *comm, bool failed, ExitStatus status, const char *format, ...)
    PRINTF_LIKE(4);
void fail_on_problem(const Comm *comm, Problem *problem, ExitStatus status);
