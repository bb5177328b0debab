#include "base/crash.h"

#include "base/clock.h"

#include <stdatomic.h>
#include <stddef.h>

static const int CRASH_SIGNALS[CRASH_SIGNAL_COUNT] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};

// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): a handler has no other way
static atomic_int held_signal;

static void hold(int number, siginfo_t *info, void *context) {
    (void)context;
    held_signal = number;
    /* The crash may have taken the watchdog with it, or a lock that it needs. */
    for (int hundredths = 0; held_signal && hundredths < 500; hundredths++)
        clock_sleep(0.01);
    if (held_signal)
        signal(number, SIG_DFL);
    /* A faulting instruction is run again on return, but a signal that was sent is not. */
    if (info->si_code <= 0)
        raise(number);
}

void crash_catch(CrashHandlers *handlers) {
    const struct sigaction action = {.sa_sigaction = hold, .sa_flags = SA_SIGINFO};
    for (int k = 0; k < CRASH_SIGNAL_COUNT; k++)
        sigaction(CRASH_SIGNALS[k], &action, &handlers->previous[k]);
}

void crash_spare_this_thread(void) {
    sigset_t signals;
    sigemptyset(&signals);
    for (int k = 0; k < CRASH_SIGNAL_COUNT; k++)
        sigaddset(&signals, CRASH_SIGNALS[k]);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
}

int crash_signal(void) {
    return held_signal;
}

void crash_release(const CrashHandlers *handlers) {
    for (int k = 0; k < CRASH_SIGNAL_COUNT; k++)
        sigaction(CRASH_SIGNALS[k], &handlers->previous[k], NULL);
    held_signal = 0;
}
