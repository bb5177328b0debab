#include "base/clock.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

double clock_read(clockid_t clock) {
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

double clock_seconds(void) {
    return clock_read(CLOCK_MONOTONIC);
}

const char *clock_date(double seconds, char text[DATE_SIZE]) {
    double moment = clock_read(CLOCK_REALTIME) - (clock_seconds() - seconds);
    struct tm date = {0};
    gmtime_r(&(time_t){(time_t)moment}, &date);
    size_t used = strftime(text, DATE_SIZE, "%Y-%m-%dT%H:%M:%S", &date);
    snprintf(text + used, DATE_SIZE - used, ".%03dZ", (int)(1000 * fmod(moment, 1)));
    return text;
}

void clock_sleep(double seconds) {
    time_t whole = (time_t)seconds;
    struct timespec pause = {whole, (long)(1e9 * (seconds - (double)whole))};
    nanosleep(&pause, NULL);
}
