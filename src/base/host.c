#include "base/host.h"

#include "base/clock.h"

#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* The number after the first `prefix` that starts a line, and after `skipped` other numbers. */
static double read_number(const char *path, const char *prefix, int skipped, double fallback) {
    FILE *file = fopen(path, "r");
    if (!file)
        return fallback;
    char line[256];
    bool found = false;
    while (!found && fgets(line, sizeof line, file))
        found = strncmp(line, prefix, strlen(prefix)) == 0;
    fclose(file);
    char *at = line + strlen(prefix);
    double number = 0;
    for (int k = 0; k <= skipped && found; k++) {
        const char *start = at;
        number = strtod(start, &at);
        found = at > start;
    }
    return found ? number : fallback;
}

static double queued_seconds(void) {
    return 1e-9 * read_number("/proc/thread-self/schedstat", "", 1, 0);
}

double host_own_seconds(void) {
    /* Again if the thread lost its core between the readings. */
    for (double before = queued_seconds();;) {
        double now = clock_seconds();
        double after = queued_seconds();
        if (after == before)
            return now - after;
        before = after;
    }
}

double host_queued_seconds(int threads) {
    double sum = 0;
#pragma omp parallel num_threads(threads) reduction(+ : sum)
    sum += queued_seconds();
    return sum;
}

/* The least limit of a control group and those above it. */
static double limit_of_group(const char *root, char *group, const char *name) {
    double least = INFINITY;
    for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
        *end = '\0';
        char path[2 * PATH_MAX];
        snprintf(path, sizeof path, "%s%s/%s", root, group, name);
        least = fmin(least, read_number(path, "", 0, INFINITY));
    }
    return least;
}

double host_memory_bytes(void) {
    double bytes = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    FILE *groups = fopen("/proc/self/cgroup", "r");
    if (!groups)
        return bytes;
    for (char line[PATH_MAX]; fgets(line, sizeof line, groups);) {
        char *version_1 = strstr(line, ":memory:");
        if (version_1)
            bytes =
                fmin(bytes, limit_of_group("/sys/fs/cgroup/memory", version_1 + strlen(":memory:"),
                                           "memory.limit_in_bytes"));
        else if (strncmp(line, "0::", 3) == 0)
            bytes = fmin(bytes, limit_of_group("/sys/fs/cgroup", line + 3, "memory.max"));
    }
    fclose(groups);
    return bytes;
}

double host_available_bytes(void) {
    return fmin(host_memory_bytes(),
                1024 * read_number("/proc/meminfo", "MemAvailable:", 0, INFINITY));
}

/* The first may be that of the program that started this one. Sandboxes lack the second. */
double host_peak_bytes(void) {
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    return 1024 *
           fmin((double)usage.ru_maxrss, read_number("/proc/self/status", "VmHWM:", 0, INFINITY));
}
