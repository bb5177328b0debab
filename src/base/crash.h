/* Holds a crashing thread for a moment, so that another can say where it happened. */
#pragma once

#include <signal.h>

enum { CRASH_SIGNAL_COUNT = 5 };

typedef struct CrashHandlers {
    struct sigaction previous[CRASH_SIGNAL_COUNT];
} CrashHandlers;

void crash_catch(CrashHandlers *handlers);

/* For the thread that is to report: a signal from outside then holds another. */
void crash_spare_this_thread(void);

/* The signal of a thread that is being held, or 0. */
int crash_signal(void);

/* Lets the crash take its course: MPI's backtrace, a core file, the end of the job. */
void crash_release(const CrashHandlers *handlers);
