#include "soak/soak.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/watchdog.h"
#include "physics/digest.h"
#include "run/stopping.h"
#include "soak/report.h"

#include <stdlib.h>

static const double SECONDS_BETWEEN_REPORTS = 60;

/* Cores share caches, memory and heat with their neighbours. */
static const double CORE_MAX_SLOWDOWN = 0.3;

/* These two are called on a rank that is about to end the job, maybe from the watchdog's thread. */

static int blame(void *context, int rank, const char *message) {
    Soak *soak = context;
    soak->progress = SOAK_FAILED;
    soak->error = message;
    soak->evidence.failed_rank = rank;
    soak->evidence.failure = soak_sighting(soak, rank == soak->comm->rank ? soak->runner.step : 0);
    suspects_find(&soak->evidence, &soak->suspects);
    /* The error is on the screen already, and a second one would only hide it. */
    soak_write_report(soak, &(Problem){0});
    soak_write_junit(soak, &(Problem){0});
    return STATUS_DIFFERENT;
}

/* A message that is lost to all ranks was damaged by its sender. */
static void report_failure(void *context, const char *message) {
    Soak *soak = context;
    if (!soak->directory.lost)
        blame(soak, soak->redundant.lost_from, message);
    directory_abandon(&soak->directory);
}

static void take_directory(Soak *soak) {
    Comm *comm = soak->comm;
    const Parameters *options = soak->options;
    Problem problem = {0};
    schedule_check(options, comm->ranks, &problem);
    fail_on_problem(comm, &problem, STATUS_BAD_INPUT);
    directory_take_for_report(&soak->directory, comm, options, "soak");
    /* So a bad path shows at once, and a soak that dies leaves no earlier success behind. */
    if (comm->rank == 0 && !(soak_write_junit(soak, &problem) && soak_write_report(soak, &problem)))
        directory_abandon(&soak->directory);
    fail_on_problem(comm, &problem, STATUS_BAD_INPUT);
    comm->failure_context = soak;
    comm->on_failure = report_failure;
}

static void begin(Soak *soak) {
    Comm *comm = soak->comm;
    const Parameters *options = soak->options;
    Parameters parameters = *options;
    machine_connect(&soak->machine, comm, options);
    bool on_gpu = soak->machine.gpu;
    parameters_fill_defaults(&parameters);
    runner_open(&soak->runner, comm, &soak->machine, soak->deadline);
    soak->members = members_gather(&soak->redundant, &soak->machine);
    soak->schedule = schedule_create(options, soak->members, comm->ranks, comm->rank);
    soak->first_traces = ALLOCATE(comm, Trace, soak->schedule.count);
    evidence_create(&soak->evidence, comm, soak->members,
                    on_gpu || parameters_have(options, "max-slowdown") ? parameters.max_slowdown
                                                                       : CORE_MAX_SLOWDOWN);
    comm->on_blame = blame;
    watchdog_require_steps(comm);
    if (comm->rank == 0)
        soak_print_beginning(soak);
}

static void end(Soak *soak) {
    /* An error even here replaces the report. */
    runner_close(&soak->runner);
    machine_disconnect(&soak->machine);
    comm_barrier(soak->comm);
    soak->comm->on_failure = NULL;
    soak->comm->on_blame = NULL;
    directory_release(&soak->directory);
    evidence_release(&soak->evidence);
    free(soak->first_traces);
    free(soak->members);
    free(soak);
}

/* What a rank has to say between two rounds. */
typedef struct News {
    int damaged_from;
    bool signalled;
    double seconds_left;
} News;

/* Returns the time that the rank with the least has left. */
static double share_news(Soak *soak) {
    const Comm *comm = soak->comm;
    News mine = {soak->redundant.damaged_from, stopping_signalled(),
                 soak->deadline - clock_seconds()};
    soak->redundant.damaged_from = NO_RANK;
    News *all = ALLOCATE(comm, News, comm->ranks);
    redundant_gather(&soak->redundant, &mine, sizeof mine, all);
    double seconds_left = INFINITY;
    for (int rank = 0; rank < comm->ranks; rank++) {
        seconds_left = fmin(seconds_left, all[rank].seconds_left);
        if (all[rank].signalled)
            soak->progress = SOAK_STOPPED;
        /* All would have seen a fault of the sender, so the receiver is the likelier end. */
        if (all[rank].damaged_from != NO_RANK)
            bad_links_add(&soak->evidence.damaged,
                          (BadLink){rank, all[rank].damaged_from, FROM_PARTNER,
                                    .seen = soak_sighting(soak, soak->runner.step)});
    }
    free(all);
    return seconds_left;
}

typedef struct Plan {
    int task;
    ExitStatus status; /* if there is none */
} Plan;

static void report(Soak *soak) {
    Comm *comm = soak->comm;
    Problem problem = {0};
    soak_print_progress(soak);
    soak->next_report = clock_seconds() + SECONDS_BETWEEN_REPORTS;
    if (directory_is_held(&soak->directory, &problem) && soak_write_junit(soak, &problem) &&
        soak_write_report(soak, &problem))
        return;
    /* A full disk makes no rank a suspect. */
    comm->on_blame = NULL;
    fail(comm, STATUS_FAILED, "%s", problem.message);
}

/* Looks once a second, to spare a shared file system. */
static void obey_stop_file(Soak *soak) {
    const Directory *home = &soak->directory.home;
    if (clock_seconds() < soak->next_look)
        return;
    soak->next_look = clock_seconds() + 1;
    if (!file_exists(home, STOP_NAME))
        return;
    soak->progress = SOAK_STOPPED;
    file_remove(home, STOP_NAME, &(Problem){0});
}

/* Of who they are and why, in any order. */
static uint64_t digest_suspects(const Suspects *suspects) {
    uint64_t sum = 0;
    for (const Suspect *each = suspects->items; each < suspects->items + suspects->count; each++)
        sum += digest_word(digest_word(0, each->symptom), (uint64_t)each->rank);
    return sum;
}

/* Rank 0's. It reports while the others wait, so it cannot replace the report of one that fails. */
static Plan make_plan(Soak *soak, double seconds_left) {
    obey_stop_file(soak);
    int task =
        soak->progress == SOAK_RUNNING ? schedule_next(&soak->schedule, seconds_left) : NO_TASK;
    if (task == NO_TASK && soak->progress == SOAK_RUNNING)
        soak->progress = SOAK_FINISHED;
    uint64_t known = digest_suspects(&soak->suspects);
    suspects_find(&soak->evidence, &soak->suspects);
    if (task == NO_TASK || digest_suspects(&soak->suspects) != known ||
        clock_seconds() > soak->next_report)
        report(soak);
    return (Plan){task, soak_status(soak)};
}

static Plan agree_on_plan(Soak *soak) {
    const Comm *comm = soak->comm;
    double seconds_left = share_news(soak);
    Plan plan = comm->rank == 0 ? make_plan(soak, seconds_left) : (Plan){0};
    Plan *all = ALLOCATE(comm, Plan, comm->ranks);
    redundant_gather(&soak->redundant, &plan, sizeof plan, all);
    plan = all[0];
    free(all);
    return plan;
}

ExitStatus command_soak(Comm *comm, const Parameters *options, double started) {
    Soak *soak = ALLOCATE(comm, Soak, 1);
    soak->comm = comm;
    soak->options = options;
    soak->started = started;
    soak->gpu_fill = NAN;
    soak->deadline = started + options->walltime - fmin(10, 0.1 * options->walltime);
    soak->redundant = (Redundant){comm, .damaged_from = NO_RANK, .lost_from = NO_RANK};
    take_directory(soak);
    begin(soak);
    Plan plan = agree_on_plan(soak);
    for (; plan.task != NO_TASK; plan = agree_on_plan(soak))
        soak_run_round(soak, plan.task);
    end(soak);
    return plan.status;
}
