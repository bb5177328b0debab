#include "io/hdf5/guard.h"

#include "base/failure.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

static const int SIGNALS[] = {SIGSEGV, SIGBUS, SIGFPE, SIGABRT, SIGVTALRM};
enum { SIGNAL_COUNT = sizeof SIGNALS / sizeof SIGNALS[0], STACK_BYTES = 1 << 16 };

/* One step through a sound file needs a hundredth of this time, or less. */
static const double LEAST_SECONDS = 3;
static const double SLOWEST_BYTES_PER_SECOND = 2e6;
static const double LEAST_MEMORY = 256e6;
static const double MEMORY_PER_BYTE = 4;

static struct {
    const Comm *comm;
    char message[MESSAGE_SIZE];
    time_t seconds;
    char stack[STACK_BYTES]; /* a cycle in the file can overflow the usual one */
    struct sigaction old_actions[SIGNAL_COUNT];
    stack_t old_stack;
    struct rlimit old_limit;
} guard; // NOLINT(cppcoreguidelines-avoid-non-const-global-variables): a handler has no other way

/* The heap may be corrupt, so MPI cannot be used. The launcher ends the job with the first rank
 * that exits, and higher ranks hold back so that one speaks. */
static void give_up(int number) {
    (void)number;
    for (int rank = guard.comm->rank; rank > 0; rank /= 2)
        sleep(2);
    bool told = write(STDERR_FILENO, guard.message, strlen(guard.message)) > 0;
    _exit(told ? STATUS_BAD_INPUT : STATUS_FAILED);
}

static void check(int result) {
    if (result != 0)
        fail(guard.comm, STATUS_FAILED,
             "the system refused a signal handler, timer or limit; "
             "check the sandbox that nbody runs in");
}

/* Infinite where the system does not tell. */
static double data_bytes_in_use(void) {
    double bytes = INFINITY;
    FILE *status = fopen("/proc/self/status", "r");
    if (!status)
        return bytes;
    for (char line[NAME_SIZE]; fgets(line, sizeof line, status);)
        if (strncmp(line, "VmData:", 7) == 0)
            bytes = 1024 * strtod(line + 7, NULL);
    fclose(status);
    return bytes;
}

void guard_begin(const Comm *comm, const char *path, double bytes) {
    guard.comm = comm;
    snprintf(guard.message, sizeof guard.message,
             "nbody: error: %.1500s: is damaged so that the HDF5 library cannot read it; use "
             "another copy\n",
             path);
    struct stat status;
    bytes += stat(path, &status) == 0 ? (double)status.st_size : 0;

    check(sigaltstack(&(stack_t){.ss_sp = guard.stack, .ss_size = STACK_BYTES}, &guard.old_stack));
    struct sigaction action = {.sa_handler = give_up, .sa_flags = SA_ONSTACK};
    for (int k = 0; k < SIGNAL_COUNT; k++)
        check(sigaction(SIGNALS[k], &action, &guard.old_actions[k]));
    guard.seconds = (time_t)fmin(LEAST_SECONDS + bytes / SLOWEST_BYTES_PER_SECOND, 1e7);
    guard_renew();

    check(getrlimit(RLIMIT_DATA, &guard.old_limit));
    struct rlimit limit = guard.old_limit;
    double most = data_bytes_in_use() + LEAST_MEMORY + MEMORY_PER_BYTE * bytes;
    if (most < (double)limit.rlim_cur)
        limit.rlim_cur = (rlim_t)most;
    check(setrlimit(RLIMIT_DATA, &limit));
}

void guard_renew(void) {
    check(setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_sec = guard.seconds}, NULL));
}

void guard_end(void) {
    check(setrlimit(RLIMIT_DATA, &guard.old_limit));
    guard.seconds = 0;
    guard_renew();
    for (int k = 0; k < SIGNAL_COUNT; k++)
        check(sigaction(SIGNALS[k], &guard.old_actions[k], NULL));
    check(sigaltstack(&guard.old_stack, NULL));
}
