#include "base/timers.h"

#include "base/clock.h"
#include "base/phase_display.h"

void timers_enter(Timers *timers, Phase phase) {
    double now = clock_seconds();
    timers->seconds[timers->current] += now - timers->since;
    timers->since = now;
    Phase counted = timers->for_output ? PHASE_OUTPUT : phase;
    if (counted != timers->current && timers->on_change)
        timers->on_change(timers->context, counted);
    timers->current = counted;
    PhaseDisplay *display = timers->display;
    if (!display)
        return;
    unsigned entries = atomic_load_explicit(&display->entries, memory_order_relaxed);
    atomic_store_explicit(&display->entries, entries + 1, memory_order_relaxed);
    atomic_store_explicit(&display->phase, (int)phase, memory_order_relaxed);
}

double timers_loop_seconds(const Timers *timers) {
    double seconds = 0;
    EACH_LOOP_PHASE(phase) {
        seconds += timers->seconds[phase];
    }
    return seconds;
}

void timers_discount_loop(Timers *timers, Phase phase) {
    timers_enter(timers, timers->current);
    timers->seconds[phase] += timers_loop_seconds(timers);
    EACH_LOOP_PHASE(looped) {
        timers->seconds[looped] = 0;
    }
}

const char *phase_name(Phase phase) {
    static const char *const names[PHASE_COUNT] = {
        "setup", "warmup",    "forces",  "lists",  "tree", "mesh",  "fft",
        "halo",  "transpose", "migrate", "reduce", "wait", "output"};
    return names[phase];
}
