#pragma once

#include <stdatomic.h>

/* What another thread may read of the timers. */
typedef struct PhaseDisplay {
    atomic_int phase;
    atomic_uint entries;
} PhaseDisplay;
