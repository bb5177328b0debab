/* Whom the watchdog blames, in the cases that take a hung GPU or a slow disk to bring about. */
#include "unit.h"

#include "base/stall.h"
#include "base/timers.h"

#include <string.h>

static const double TIMEOUT = 600;

static Watched rank_that(Activity activity, double still, double allowed) {
    return (Watched){{"node7", PHASE_FORCES, (int)activity, still, allowed, false, 0}, 1};
}

static int blamed(Watched first, Watched second, Watched third) {
    char message[MESSAGE_SIZE] = "";
    return find_stall((Watched[]){first, second, third}, 3, TIMEOUT, message);
}

TEST(a_hung_gpu_is_blamed_and_not_those_who_wait) {
    Watched waiting = rank_that(ACTIVITY_AWAITING_RANKS, 700, 0);
    assert_int_equal(blamed(waiting, waiting, rank_that(ACTIVITY_AWAITING_GPU, 650, 0)), 2);
}

TEST(ranks_may_wait_for_ever_for_one_that_computes) {
    assert_int_equal(blamed(rank_that(ACTIVITY_AWAITING_RANKS, 1e6, 0),
                            rank_that(ACTIVITY_AWAITING_GPU, 1e6, 0),
                            rank_that(ACTIVITY_WORKING, 0, 0)),
                     NO_RANK);
}

TEST(a_large_task_gets_its_allowance_and_no_more) {
    Watched waiting = rank_that(ACTIVITY_AWAITING_RANKS, 1e6, 0);
    for (int activity = ACTIVITY_WORKING; activity <= ACTIVITY_AWAITING_GPU; activity++) {
        assert_int_equal(blamed(waiting, rank_that(activity, 1500, 1000), waiting), NO_RANK);
        assert_int_not_equal(blamed(waiting, rank_that(activity, 1700, 1000), waiting), NO_RANK);
    }
}

TEST(a_silent_rank_is_blamed_before_one_that_waits_in_nccl) {
    Watched in_nccl = rank_that(ACTIVITY_AWAITING_GPU, 700, 0);
    Watched frozen = in_nccl;
    frozen.silent = 599;
    assert_int_equal(blamed(in_nccl, frozen, in_nccl), NO_RANK);
    frozen.silent = 601;
    assert_int_equal(blamed(in_nccl, frozen, in_nccl), 1);
}

TEST(an_endless_loop_is_not_laid_to_the_file_system) {
    Watched looping = rank_that(ACTIVITY_WORKING, 700, 0);
    looping.heartbeat.computes = true;
    char message[MESSAGE_SIZE] = "";
    assert_int_equal(find_stall(&looping, 1, TIMEOUT, message), 0);
    assert_non_null(strstr(message, "computed without end"));
    assert_null(strstr(message, "file system"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hung_gpu_is_blamed_and_not_those_who_wait),
        cmocka_unit_test(ranks_may_wait_for_ever_for_one_that_computes),
        cmocka_unit_test(a_large_task_gets_its_allowance_and_no_more),
        cmocka_unit_test(a_silent_rank_is_blamed_before_one_that_waits_in_nccl),
        cmocka_unit_test(an_endless_loop_is_not_laid_to_the_file_system),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
