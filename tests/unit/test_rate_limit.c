#include "unit.h"

#include "run/rate_limit.h"

enum { SEEDS = 4000, NIGHTS = 40 };

typedef double (*Machine)(int seed, int night);

static double quiet(int seed, int night) {
    return 1 + 0.03 * random_normals(random_draw(7, RANDOM_PLACEMENT, seed, night)).values[0];
}

/* Ten equal nights on a busy machine have ranged from 79% to 147%. */
static double noisy(int seed, int night) {
    return 1.13 + 0.68 * sample(seed, night);
}

/* Newest first. Tonight is night -1. */
static RateLimit limit_after(Machine machine, int seed, int nights) {
    double rates[NIGHTS];
    for (int night = 0; night < nights; night++)
        rates[night] = machine(seed, night);
    return rate_limit(rates, nights, NAN);
}

static double part_that_fails(Machine machine, int nights, double loss) {
    int failed = 0;
    for (int seed = 0; seed < SEEDS; seed++)
        failed += (1 - loss) * machine(seed, -1) < limit_after(machine, seed, nights).least;
    print_message("%d nights, a loss of %g: %.2f%% fail\n", nights, loss, 100.0 * failed / SEEDS);
    return (double)failed / SEEDS;
}

TEST(with_a_spread_of_3_percent_a_rate_10_percent_under_the_median_fails) {
    const struct {
        int nights;
        double least_caught;
    } cases[] = {{5, 0.85}, {10, 0.95}, {20, 0.99}};
    for (size_t k = 0; k < sizeof cases / sizeof cases[0]; k++) {
        int caught = 0;
        for (int seed = 0; seed < SEEDS; seed++) {
            RateLimit limit = limit_after(quiet, seed, cases[k].nights);
            caught += 0.9 * limit.median < limit.least;
        }
        print_message("%d nights: %.2f%% caught\n", cases[k].nights, 100.0 * caught / SEEDS);
        assert_true(caught >= cases[k].least_caught * SEEDS);
    }
}

/* Tonight has its own noise, which hides the loss in one night of six. */
TEST(a_quiet_machine_shows_most_losses_at_once_and_few_false_ones) {
    for (int nights = 5; nights <= 20; nights *= 2) {
        assert_true(part_that_fails(quiet, nights, 0) < 0.02);
        assert_true(part_that_fails(quiet, nights, 0.1) > 0.72);
        assert_true(part_that_fails(quiet, nights, 0.2) > 0.98);
    }
}

TEST(equal_nights_pass_on_a_noisy_machine) {
    for (int nights = 1; nights <= 5; nights++)
        assert_true(part_that_fails(noisy, nights, 0) < 0.04);
    assert_true(part_that_fails(noisy, 10, 0) < 0.01);
    assert_true(part_that_fails(noisy, 20, 0) < 0.002);
    assert_true(part_that_fails(noisy, 20, 0.7) > 0.99);
}

static bool is_too_slow(const double *rates, const bool *was_slow, int nights, double rate) {
    double counted[NIGHTS];
    int count = 0;
    for (int k = 0; k < nights; k++)
        if (rate_counts(was_slow, nights, k))
            counted[count++] = rates[k];
    return count > 0 && rate < rate_limit(counted, count, NAN).least;
}

/* As a nightly job goes, from an empty folder. */
static double part_of_series_that_fails(Machine machine, int loss_from, double loss) {
    int failed = 0;
    for (int seed = 0; seed < SEEDS / 10; seed++) {
        double rates[NIGHTS];
        bool was_slow[NIGHTS];
        for (int night = 0, at = NIGHTS - 1; night < NIGHTS; night++, at--) {
            rates[at] = machine(seed, night) * (night < loss_from ? 1 : 1 - loss);
            was_slow[at] = is_too_slow(rates + at + 1, was_slow + at + 1, night, rates[at]);
            failed += was_slow[at] && night >= loss_from;
        }
    }
    double part = failed / (0.1 * SEEDS * (NIGHTS - loss_from));
    print_message("a series with a loss of %g: %.2f%% fail\n", loss, 100 * part);
    return part;
}

TEST(failed_nights_breed_no_false_alarms_and_a_lasting_loss_keeps_failing) {
    assert_true(part_of_series_that_fails(quiet, 0, 0) < 0.02);
    assert_true(part_of_series_that_fails(noisy, 0, 0) < 0.01);
    assert_true(part_of_series_that_fails(quiet, 20, 0.2) > 0.99);
}

TEST(the_median_and_the_spread_are_those_of_the_series) {
    double spreads = 0;
    for (int seed = 0; seed < SEEDS; seed++)
        spreads += limit_after(quiet, seed, 20).spread / SEEDS;
    assert_close(spreads, 0.03, 0.001);
    assert_close(rate_limit((const double[]){5, 1, 2, 3}, 4, NAN).median, 2.5, 0);
}

TEST(wild_nights_do_not_hide_a_loss) {
    const double rates[] = {100, 50, 101, 99, 300, 100, 102, 98, 100, 101};
    assert_close(rate_limit(rates, 10, NAN).least, 93, 1e-9);
}

TEST(a_lasting_speed_up_becomes_the_norm) {
    for (int since = 5; since < NIGHTS; since++) {
        double rates[NIGHTS];
        for (int night = 0; night < NIGHTS; night++)
            rates[night] = (night < since ? 150 : 100) + night % 3;
        assert_close(rate_limit(rates, NIGHTS, NAN).least, 0.93 * 151, 1);
    }
}

TEST(max_slowdown_is_the_least_loss_that_fails) {
    const double rates[] = {100, 100, 100, 100, 100};
    assert_close(rate_limit(rates, 1, 0.1).least, 90, 1e-9);
    assert_close(rate_limit(rates, 5, 0.02).least, 98, 1e-9);
    assert_close(rate_limit(rates, 5, 1).least, 0, 0);
    assert_true(rate_limit((const double[]){79, 147, 100, 120, 90}, 5, 0.02).least < 79);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_a_spread_of_3_percent_a_rate_10_percent_under_the_median_fails),
        cmocka_unit_test(a_quiet_machine_shows_most_losses_at_once_and_few_false_ones),
        cmocka_unit_test(equal_nights_pass_on_a_noisy_machine),
        cmocka_unit_test(failed_nights_breed_no_false_alarms_and_a_lasting_loss_keeps_failing),
        cmocka_unit_test(the_median_and_the_spread_are_those_of_the_series),
        cmocka_unit_test(wild_nights_do_not_hide_a_loss),
        cmocka_unit_test(a_lasting_speed_up_becomes_the_norm),
        cmocka_unit_test(max_slowdown_is_the_least_loss_that_fails)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
