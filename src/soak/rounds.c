#include "base/clock.h"
#include "base/memory.h"
#include "soak/state.h"

#include <stdlib.h>

Sighting soak_sighting(const Soak *soak, int64_t step) {
    return (Sighting){.task = soak->task,
                      .workload = soak->schedule.tasks[soak->task].workload,
                      .step = step,
                      .seconds = clock_seconds() - soak->started};
}

enum { STEPS_PER_PAGE = 32 };

/* Traces are too long to gather every time, and in a large job to gather whole. */
static void find_first_steps(Soak *soak, const Attempt *attempts, Ruling *rulings) {
    const Comm *comm = soak->comm;
    int64_t last = NO_STEP;
    for (int rank = 0; rank < comm->ranks; rank++)
        if (rulings[rank].opponent != NO_RANK && attempts[rank].size.steps > last)
            last = attempts[rank].size.steps;
    if (last == NO_STEP)
        return;
    uint64_t *pages = ALLOCATE(comm, uint64_t, (int64_t)comm->ranks * STEPS_PER_PAGE);
    for (int64_t first = 0; first <= last; first += STEPS_PER_PAGE) {
        int64_t count = last + 1 - first < STEPS_PER_PAGE ? last + 1 - first : STEPS_PER_PAGE;
        redundant_gather(&soak->redundant, soak->runner.trace.digests + first,
                         (size_t)count * sizeof *pages, pages);
        for (int rank = 0; rank < comm->ranks; rank++) {
            Ruling *ruling = &rulings[rank];
            for (int k = 0; k < count && ruling->opponent != NO_RANK; k++)
                if (first + k < ruling->step &&
                    pages[rank * count + k] != pages[ruling->opponent * count + k])
                    ruling->step = first + k;
        }
    }
    free(pages);
}

static void note_ruling(RankFaults *faults, const Ruling *ruling, Sighting seen) {
    if (ruling->standing == ANSWER_WRONG) {
        sighting_add(&faults->wrong, seen);
    } else if (ruling->standing == ANSWER_DISPUTED) {
        faults->opponent = faults->disputed.count ? faults->opponent : ruling->opponent;
        sighting_add(&faults->disputed, seen);
    } else if (faults->disputed.task == seen.task) {
        /* The opponent has since contradicted itself. */
        faults->disputed = (Sighting){0};
    }
}

static void weigh_answers(Soak *soak, Task *task, const Attempt *attempts) {
    const Comm *comm = soak->comm;
    Ruling *rulings = ALLOCATE(comm, Ruling, comm->ranks);
    answers_judge(soak->members, attempts, comm->ranks, &task->workload, rulings);
    find_first_steps(soak, attempts, rulings);
    task->hash = attempts[comm->rank].hash;
    task->checked = true;
    for (int rank = 0; rank < comm->ranks; rank++) {
        Sighting seen = soak_sighting(soak, rulings[rank].step);
        seen.workload.size = attempts[rank].size;
        note_ruling(&soak->evidence.by_rank[rank], &rulings[rank], seen);
        task->checked &= rulings[rank].compared || task->runs > 0;
    }
    free(rulings);
}

/* False if some rank was cut short. */
static bool run_workload(Soak *soak, int index) {
    const Comm *comm = soak->comm;
    Task *task = &soak->schedule.tasks[index];
    Trace *first = &soak->first_traces[index];
    Attempt mine = runner_attempt(&soak->runner, &task->workload, task->runs > 0 ? first : NULL);
    if (soak->machine.gpu)
        soak->gpu_fill = fmax(soak->gpu_fill, mine.gpu_bytes / soak->members[comm->rank].gpu_bytes);
    if (task->runs == 0)
        *first = soak->runner.trace;
    Attempt *attempts = ALLOCATE(comm, Attempt, comm->ranks);
    redundant_gather(&soak->redundant, &mine, sizeof mine, attempts);
    bool complete = true;
    for (int rank = 0; rank < comm->ranks; rank++)
        complete &= attempts[rank].complete;
    if (complete)
        weigh_answers(soak, task, attempts);
    if (complete && task->is_timed) {
        speeds_add_attempts(&soak->evidence.speeds, attempts, index);
        soak->evidence.timed = soak_sighting(soak, 0);
    }
    if (complete && index == soak->schedule.probe && task->runs == 0)
        schedule_size_largest(&soak->schedule, soak->options, soak->members, attempts, comm->ranks,
                              comm->rank);
    free(attempts);
    return complete;
}

static void visit_links(Soak *soak, Task *task) {
    const Comm *comm = soak->comm;
    Evidence *evidence = &soak->evidence;
    Visits mine = links_visit(comm, &soak->machine, &soak->runner.particles, task->runs);
    Visits *all = ALLOCATE(comm, Visits, comm->ranks);
    redundant_gather(&soak->redundant, &mine, sizeof mine, all);
    evidence->sent = soak_sighting(soak, soak->runner.step);
    for (int rank = 0; rank < comm->ranks; rank++)
        for (const Visit *visit = all[rank].items; visit < all[rank].items + mine.count; visit++)
            if (visit->damaged)
                bad_links_add(&evidence->damaged,
                              (BadLink){pairing_partner(comm->ranks, visit->pairing, rank), rank,
                                        TO_PARTNER, .seen = evidence->sent});
    speeds_add_visits(&evidence->speeds, all, evidence->sent.seconds);
    task->checked = (task->runs + 1) * mine.count >= pairing_count(comm->ranks);
    free(all);
}

void soak_run_round(Soak *soak, int index) {
    Task *task = &soak->schedule.tasks[index];
    double started = clock_seconds();
    soak->task = index;
    if (!task->workload.which)
        visit_links(soak, task);
    else if (!run_workload(soak, index))
        return;
    double seconds = clock_seconds() - started;
    task->runs++;
    task->seconds += seconds;
    task->expected = seconds;
}
