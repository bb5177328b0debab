#pragma once

#include <time.h>

/* In seconds. */
double clock_read(clockid_t clock);

/* Seconds on a clock that never steps back. */
double clock_seconds(void);

/* A reading of that clock in UTC, such as 2026-03-14T02:00:07.250Z. */
enum { DATE_SIZE = 32 };
const char *clock_date(double seconds, char text[DATE_SIZE]);

void clock_sleep(double seconds);
