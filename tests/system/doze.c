/* Preloaded into a run that only has to go on until its test ends it, to leave the cores to other
 * tests. Once past its start, each thread sleeps several times as long as it computes. */
#include <sched.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static const double SECONDS_TO_START = 0.06, SECONDS_AWAKE = 5e-4;
enum { MICROSECONDS_ASLEEP = 4000 };

static void doze(void) {
    static _Thread_local double due;
    struct timespec clock = {0};
    syscall(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &clock);
    double used = (double)clock.tv_sec + 1e-9 * (double)clock.tv_nsec;
    if (used < SECONDS_TO_START || used < due)
        return;
    due = used + SECONDS_AWAKE;
    usleep(MICROSECONDS_ASLEEP);
}

/* A rank that steps reads the clock, and one that waits yields. */
int clock_gettime(clockid_t clock_id, struct timespec *tp) {
    doze();
    return (int)syscall(SYS_clock_gettime, clock_id, tp);
}

int sched_yield(void) {
    doze();
    return (int)syscall(SYS_sched_yield);
}
