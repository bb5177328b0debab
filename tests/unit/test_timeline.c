/* The timeline, on a device whose clock the test sets. */
#include "unit.h"

#include "base/clock.h"
#include "device/timeline.h"

typedef struct Bench {
    Device device;
    double now, stamps[DEVICE_STAMPS];
    int stamp_count;
    Timers timers;
    Timeline timeline;
} Bench;

static void stamp(Device *device, int slot) {
    Bench *bench = (Bench *)device;
    bench->stamps[slot] = bench->now;
    bench->stamp_count++;
}

static double seconds_between(Device *device, int earlier_slot, int later_slot) {
    const Bench *bench = (Bench *)device;
    return bench->stamps[later_slot] - bench->stamps[earlier_slot];
}

static void enter_at(Bench *bench, double time, Phase phase) {
    bench->now = time;
    timers_enter(&bench->timers, phase);
}

/* A step of 10 s has 1 s to send the halo, and then 6 s of interior. The boundary begins when the
 * halo has come. Returns the share of `phase` in the loop. */
static double share_of(const Comm *comm, Phase phase, double arrival, int stride, int *stamps) {
    Bench bench = {.device = {.comm = comm, .stamp = stamp, .seconds_between = seconds_between},
                   .timers = {.since = clock_seconds()}};
    timeline_start(&bench.timeline, &bench.device, &bench.timers, stride);
    for (int step = 0; step < 3 * COMPARED_STEPS; step++) {
        while (!timeline_begin_step(&bench.timeline))
            timeline_compare_ranks(&bench.timeline);
        enter_at(&bench, 10 * step, PHASE_HALO);
        enter_at(&bench, 10 * step + 1, PHASE_FORCES);
        enter_at(&bench, 10 * step + 7, PHASE_HALO);
        enter_at(&bench, 10 * step + arrival, PHASE_FORCES);
        bench.now = 10 * step + 10;
    }
    timers_enter(&bench.timers, PHASE_OUTPUT);
    double loop = timers_loop_seconds(&bench.timers);
    timeline_finish(&bench.timeline);
    *stamps = bench.stamp_count;
    return bench.timers.seconds[phase] / loop;
}

/* MPI starts only once in a process. */
TEST(a_halo_counts_as_far_as_it_is_not_hidden) {
    Comm comm;
    comm_start(&comm);
    int all = 0;
    int sampled = 0;
    assert_float_equal(share_of(&comm, PHASE_HALO, 4, 1, &all), 0.1, 1e-6);
    assert_float_equal(share_of(&comm, PHASE_FORCES, 4, 1, &all), 0.9, 1e-6);
    assert_float_equal(share_of(&comm, PHASE_HALO, 9, 1, &all), 0.3, 1e-6);
    assert_float_equal(share_of(&comm, PHASE_HALO, 9, 16, &sampled), 0.3, 1e-6);
    assert_in_range(sampled, all / 17, all / 15);
    comm_finish(&comm);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_halo_counts_as_far_as_it_is_not_hidden)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
