#include "base/timers.h"

#include "base/clock.h"
#include "base/phase_display.h"

void timers_enter(Timers *timers, Phase phase) {
    double now = clock_seconds();
    timers->seconds[timers->current] += now - timers->since;
    timers->current = phase;
    timers->since = now;
    PhaseDisplay *display = timers->display;
    if (!display)
        return;
    unsigned entries = atomic_load_explicit(&display->entries, memory_order_relaxed);
    atomic_store_explicit(&display->entries, entries + 1, memory_order_relaxed);
    atomic_store_explicit(&display->phase, (int)phase, memory_order_relaxed);
}

double timers_loop_seconds(const Timers *timers) {
    double seconds = 0;
    for (int phase = PHASE_FORCES; phase <= PHASE_REDUCE; phase++)
        seconds += timers->seconds[phase];
    return seconds;
}

void timers_discount_loop(Timers *timers, Phase phase) {
    timers_enter(timers, timers->current);
    timers->seconds[phase] += timers_loop_seconds(timers);
    for (int looped = PHASE_FORCES; looped <= PHASE_REDUCE; looped++)
        timers->seconds[looped] = 0;
}

const char *phase_name(Phase phase) {
    static const char *const names[PHASE_COUNT] = {"setup", "warmup", "forces", "halo",  "migrate",
                                                   "lists", "tree",   "reduce", "output"};
    return names[phase];
}
