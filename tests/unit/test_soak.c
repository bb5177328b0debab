/* Soak's reasoning, on machines that no test can start: unlike GPUs, shared ones, thousands. */
#include "unit.h"

#include "soak/answers.h"
#include "soak/schedule.h"
#include "soak/suspects.h"

#include <stdio.h>
#include <stdlib.h>

enum { RANKS = 5, MANY = 3000 };

/* A GPU of one kind for each rank, and eight ranks a host. */
static Member *make_gpus(int ranks) {
    Member *members = calloc((size_t)ranks, sizeof *members);
    assert_non_null(members);
    for (int rank = 0; rank < ranks; rank++) {
        members[rank] = (Member){.uuid = "GPU", .sharers = 1, .most_particles = 1e8};
        snprintf(members[rank].host, NAME_SIZE, "node%d", rank / 8);
    }
    return members;
}

/* At a size that has no recorded hash. */
static Workload find_workload(const char *name, Precision precision) {
    const Case *which = CASES;
    while (strcmp(which->name, name) != 0)
        which++;
    return (Workload){which, precision, {500000, 2000}};
}

/* One letter a rank: its answer, and then R for right, W for wrong or D for disputed. */
static void expect(const Member *members, Workload workload, const char *answers,
                   const char *standings) {
    Attempt attempts[RANKS] = {0};
    Ruling rulings[RANKS];
    char found[RANKS + 1] = "";
    int ranks = (int)strlen(answers);
    for (int rank = 0; rank < ranks; rank++)
        attempts[rank] = (Attempt){workload.size, .answer = (uint64_t)answers[rank],
                                   .changed_at = answers[rank] == '!' ? 3 : NO_STEP};
    answers_judge(members, attempts, ranks, &workload, rulings);
    for (int rank = 0; rank < ranks; rank++)
        found[rank] = "?RWD"[rulings[rank].standing];
    assert_string_equal(found, standings);
}

TEST(a_majority_or_a_change_of_mind_decides) {
    Member *members = make_gpus(RANKS);
    Workload melt = find_workload("lj", PRECISION_MIXED);
    expect(members, melt, "baaca", "WRRWR");
    expect(members, melt, "aabb", "DDDD");
    expect(members, melt, "abc", "DDD");
    expect(members, melt, "!a", "WR");
    free(members);
}

TEST(a_shared_gpu_has_one_vote) {
    Member *members = make_gpus(RANKS);
    members[0].sharers = members[1].sharers = members[2].sharers = 3;
    expect(members, find_workload("lj", PRECISION_MIXED), "aaabb", "WWWRR");
    expect(members, find_workload("lj", PRECISION_MIXED), "aaab", "DDDD");
    free(members);
}

TEST(unlike_gpus_may_differ_only_in_mixed_gravity) {
    Member *members = make_gpus(RANKS);
    members[3].kind = members[4].kind = 3;
    expect(members, find_workload("tree", PRECISION_MIXED), "aaabb", "RRRRR");
    expect(members, find_workload("tree", PRECISION_DOUBLE), "aaabb", "RRRWW");
    free(members);
}

TEST(pairings_are_mutual_and_join_all_of_a_small_comm) {
    const int sizes[] = {2, 3, 5, 33, 64, 65, MANY};
    for (size_t k = 0; k < sizeof sizes / sizeof sizes[0]; k++)
        for (int ranks = sizes[k], rank = 0; rank < ranks; rank++) {
            int partners = 0;
            for (int pairing = 0; pairing < pairing_count(ranks); pairing++) {
                int partner = pairing_partner(ranks, pairing, rank);
                partners += partner != NO_RANK;
                assert_true(partner == NO_RANK ||
                            (partner != rank && pairing_partner(ranks, pairing, partner) == rank));
            }
            assert_true(ranks > 64 ? partners >= 8 : partners == ranks - 1);
        }
}

typedef struct Machines {
    Member *members;
    Evidence evidence;
    Suspects suspects;
} Machines;

static Machines *machines_create(int ranks) {
    Machines *machines = calloc(1, sizeof *machines);
    assert_non_null(machines);
    machines->members = make_gpus(ranks);
    evidence_create(&machines->evidence, &(Comm){.ranks = ranks}, machines->members, 0.1);
    return machines;
}

static void expect_suspect(Machines *machines, Symptom symptom, int rank, int partner) {
    suspects_find(&machines->evidence, &machines->suspects);
    assert_int_equal(machines->suspects.count, 1);
    assert_int_equal(machines->suspects.items->symptom, symptom);
    assert_int_equal(machines->suspects.items->rank, rank);
    assert_int_equal(machines->suspects.items->partner, partner);
}

static void machines_destroy(Machines *machines) {
    evidence_release(&machines->evidence);
    free(machines->members);
    free(machines);
}

/* Times scatter by 4%, and one in ten is doubled. */
static double noisy(double seconds, int64_t trial, int rank) {
    return seconds * (1 + 0.04 * sample(trial, rank)) * (sample(trial, -1 - rank) > 0.4 ? 2 : 1);
}

TEST(a_gpu_that_slows_is_told_from_noise_and_from_a_slower_kind) {
    Machines *machines = machines_create(RANKS);
    machines->members[4].kind = machines->members[4].peer = 4;
    for (int round = 0; round < 2000; round++) {
        const double seconds[RANKS] = {1, 1, round < 1000 ? 1 : 1.2, 1, 3};
        Attempt attempts[RANKS];
        for (int rank = 0; rank < RANKS; rank++) {
            double time = noisy(seconds[rank], round, rank);
            attempts[rank] = (Attempt){.seconds = time, .least = time, .most = time};
        }
        speeds_add_attempts(&machines->evidence.speeds, attempts, 0);
    }
    expect_suspect(machines, SLOWER_THAN_PEERS, 2, NO_RANK);
    assert_true(machines->suspects.items->slowed);
    machines_destroy(machines);
}

TEST(one_slow_link_is_found_among_thousands_of_ranks) {
    Machines *machines = machines_create(MANY);
    Visits *visits = calloc(MANY, sizeof *visits);
    assert_non_null(visits);
    const int sender = 1234;
    const int receiver = pairing_partner(MANY, 40, sender);
    for (int round = 0; round < 8 * MOST_PAIRINGS / PAIRINGS_PER_ROUND; round++) {
        for (int rank = 0; rank < MANY; rank++)
            for (int k = 0; k < PAIRINGS_PER_ROUND; k++) {
                int pairing = (round * PAIRINGS_PER_ROUND + k) % MOST_PAIRINGS;
                int partner = pairing_partner(MANY, pairing, rank);
                float usual = partner / 8 == rank / 8 ? 1e-4F : 1e-3F;
                visits[rank].count = k + 1;
                visits[rank].items[k] = (Visit){
                    pairing, .sending = rank == sender && partner == receiver ? 1e-2F : usual,
                    .receiving = rank == receiver && partner == sender ? 1e-2F : usual};
            }
        speeds_add_visits(&machines->evidence.speeds, visits, round);
    }
    expect_suspect(machines, SLOW_LINK, sender, receiver);
    free(visits);
    machines_destroy(machines);
}

TEST(a_link_is_blamed_until_one_end_has_another_bad_one) {
    Machines *machines = machines_create(RANKS);
    bad_links_add(&machines->evidence.damaged, (BadLink){1, 3, .directions = TO_PARTNER});
    bad_links_add(&machines->evidence.damaged, (BadLink){3, 1, .directions = TO_PARTNER});
    expect_suspect(machines, DAMAGING_LINK, 1, 3);
    assert_int_equal(machines->suspects.items->directions, BOTH_WAYS);
    bad_links_add(&machines->evidence.damaged, (BadLink){0, 3, .directions = TO_PARTNER});
    expect_suspect(machines, DAMAGED_MESSAGES, 3, NO_RANK);
    machines_destroy(machines);
}

TEST(the_largest_case_fills_each_kind_of_gpu_if_there_is_time) {
    Member *members = make_gpus(3);
    members[1].kind = 1;
    members[2].kind = 2;
    members[0].gpu_room = members[2].gpu_room = 120e9;
    members[1].gpu_room = 12e9;
    members[2].most_particles = 1e6;
    /* An atom takes 2 us to make, 50 ns to move, and 15 kB. */
    const Attempt probe = {{200000, 12}, .seconds = 0.52, .stepping = 0.12, .gpu_bytes = 3e9};
    /* Wall time, rank, atoms. */
    const double expected[][3] = {{180, 0, 8e6}, {180, 1, 8e5}, {180, 2, 1e6}, {26, 0, 2.5e6}};
    for (int k = 0; k < 4; k++) {
        const Parameters options = {.walltime = expected[k][0]};
        int rank = (int)expected[k][1];
        Schedule schedule = schedule_create(&options, members, 3, rank);
        schedule_size_largest(&schedule, &options, members, (Attempt[]){probe, probe, probe}, 3,
                              rank);
        const Workload *largest = &schedule.tasks[schedule.largest].workload;
        double atoms = (double)largest->size.particles;
        assert_close(atoms / expected[k][2], 0.975, 0.025);
        assert_close(atoms * (2e-6 + 50e-9 * (double)largest->size.steps) / options.walltime, 0.25,
                     0.015);

        Parameters replay = {0};
        char name[TASK_NAME_SIZE];
        parameters_set(&replay, "replay", task_name(largest, name));
        assert_ptr_equal(schedule_create(&replay, members, 1, 0).tasks->workload.which,
                         largest->which);
    }
    free(members);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_majority_or_a_change_of_mind_decides),
        cmocka_unit_test(a_shared_gpu_has_one_vote),
        cmocka_unit_test(unlike_gpus_may_differ_only_in_mixed_gravity),
        cmocka_unit_test(pairings_are_mutual_and_join_all_of_a_small_comm),
        cmocka_unit_test(a_gpu_that_slows_is_told_from_noise_and_from_a_slower_kind),
        cmocka_unit_test(one_slow_link_is_found_among_thousands_of_ranks),
        cmocka_unit_test(a_link_is_blamed_until_one_end_has_another_bad_one),
        cmocka_unit_test(the_largest_case_fills_each_kind_of_gpu_if_there_is_time)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
