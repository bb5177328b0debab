#include "check/each_gpu.h"

#include "base/memory.h"
#include "check/seat.h"
#include "check/trial.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct Candidate {
    GpuInfo gpu; /* under --device cpu, only the processor's name */
    char place[NAME_SIZE];
    int rank, index;
    int first, count; /* of its results */
} Candidate;

typedef struct Survey {
    const Job *job;
    const Parameters *parameters;
    Candidate *candidates;
    int candidate_count, rounds;
    Result *results;
    int result_count;
} Survey;

static Candidate candidate_for(const Survey *survey, int round) {
    const Job *job = survey->job;
    Candidate mine = {.rank = job->rank};
    if (survey->parameters->device == DEVICE_CPU) {
        cpu_describe(mine.gpu.name);
        memcpy(mine.gpu.uuid, &job->rank, sizeof job->rank);
        snprintf(mine.place, NAME_SIZE, "rank %d on %.100s", job->rank, job->host);
        return mine;
    }
    char uuid[UUID_TEXT_SIZE];
    mine.index = job->gpu_index + round;
    mine.gpu = machine_identify_gpu(mine.index);
    fail_if_any(job, mine.gpu.state != GPU_READY, STATUS_FAILED,
                "rank %d on %s has no usable GPU: %s; put that right, or run with --device cpu",
                job->rank, job->host, mine.gpu.reason);
    mine.index %= mine.gpu.visible;
    snprintf(mine.place, NAME_SIZE, "%.60s %s on %.100s", mine.gpu.name,
             gpu_uuid_text(&mine.gpu, uuid), job->host);
    return mine;
}

/* In each round every rank offers its next visible GPU, which it gets if no rank has it yet. */
static void share_out(Survey *survey) {
    const Job *job = survey->job;
    Candidate *offers = ALLOCATE(job, Candidate, job->ranks);
    survey->rounds = 1;
    for (int round = 0; round < survey->rounds; round++) {
        Candidate mine = candidate_for(survey, round);
        job_gather_to_all(job, &mine, sizeof mine, offers);
        for (const Candidate *offer = offers; offer < offers + job->ranks; offer++) {
            bool taken = false;
            for (int k = 0; k < survey->candidate_count; k++)
                taken |= gpus_are_same(&survey->candidates[k].gpu, &offer->gpu);
            RESERVE(job, survey->candidates, survey->candidate_count + 1);
            if (!taken)
                survey->candidates[survey->candidate_count++] = *offer;
            if (offer->gpu.visible > survey->rounds)
                survey->rounds = offer->gpu.visible;
        }
    }
    free(offers);
}

/* The timed trial comes last. A GPU that cannot start has one result, which says so. */
static void try_alone(const Survey *survey, Candidate *candidate) {
    Result *results = &survey->results[candidate->first];
    bool on_gpu = survey->parameters->device != DEVICE_CPU;
    GpuInfo gpu = on_gpu ? machine_probe_gpu(candidate->index) : candidate->gpu;
    if (on_gpu && gpu.state != GPU_READY) {
        results[candidate->count++] = (Result){.name = "start"};
        result_note(results, false, "%s", gpu.reason);
        return;
    }
    Job alone = job_split_off(survey->job, candidate->index);
    Machine machine;
    machine_connect(&machine, &alone, survey->parameters);
    machine.threads = 1;
    for (; candidate->count < trial_count(); candidate->count++)
        results[candidate->count] = trial_run(&machine, &alone, candidate->count);
    results[candidate->count++] = trial_time(&machine, &alone);
    machine_disconnect(&machine);
    job_rejoin(&alone);
}

static void try_all(Survey *survey) {
    const Job *job = survey->job;
    int most = trial_count() + 1;
    RESERVE(job, survey->results, survey->candidate_count * most);
    for (int k = 0; k < survey->candidate_count; k++) {
        survey->candidates[k].first = k * most;
        if (survey->candidates[k].rank == job->rank)
            try_alone(survey, &survey->candidates[k]);
    }
    for (int k = 0; k < survey->candidate_count; k++) {
        Candidate *candidate = &survey->candidates[k];
        Result *results = &survey->results[candidate->first];
        job_broadcast(job, candidate->rank, &candidate->count, sizeof candidate->count);
        job_broadcast(job, candidate->rank, results, (size_t)candidate->count * sizeof *results);
        for (int trial = 0; trial < candidate->count; trial++)
            memcpy(results[trial].place, candidate->place, NAME_SIZE);
        memmove(&survey->results[survey->result_count], results,
                (size_t)candidate->count * sizeof *results);
        candidate->first = survey->result_count;
        survey->result_count += candidate->count;
    }
}

/* Holds a result against those of the same model of GPU. */
static void judge_among_peers(const Survey *survey, const Candidate *candidate, int trial) {
    Result *result = &survey->results[candidate->first + trial];
    int peers = 0;
    int agreeing = 0;
    double best_rate = 0;
    for (int k = 0; k < survey->candidate_count; k++) {
        const Candidate *peer = &survey->candidates[k];
        if (peer->count != candidate->count || strcmp(peer->gpu.name, candidate->gpu.name) != 0)
            continue;
        peers++;
        agreeing += survey->results[peer->first + trial].hash == result->hash;
        best_rate = fmax(best_rate, survey->results[peer->first + trial].rate);
    }
    if (peers == 1) {
        if (!result->is_recorded)
            result_note(result, true,
                        "%.4g particle-steps/s; no other of this model to compare with",
                        result->rate);
        return;
    }
    if (!result->is_recorded)
        result_note(result, 2 * agreeing > peers, "%d of %d of this model have this hash", agreeing,
                    peers);
    if (trial == trial_count())
        result_note(result, result->rate >= (1 - survey->parameters->max_slowdown) * best_rate,
                    "%.4g particle-steps/s, %.1f%% slower than the fastest of this model",
                    result->rate, 100 * (1 - result->rate / best_rate));
}

static void print_survey(const Survey *survey) {
    for (int k = 0; k < survey->candidate_count; k++) {
        const Candidate *candidate = &survey->candidates[k];
        printf("\n%s\n", candidate->place);
        for (int trial = 0; trial < candidate->count; trial++)
            result_print(&survey->results[candidate->first + trial], trial == trial_count());
    }
    putchar('\n');
    for (int k = 0; k < survey->candidate_count; k++) {
        const Candidate *candidate = &survey->candidates[k];
        char failures[MESSAGE_SIZE] = "";
        for (int trial = 0; trial < candidate->count; trial++)
            if (survey->results[candidate->first + trial].failed)
                message_append(failures, "%s%s", *failures ? ", " : "",
                               survey->results[candidate->first + trial].name);
        if (*failures)
            printf("%s fails: %s\n", candidate->place, failures);
    }
}

Result *verify_each_gpu(const Job *job, const Parameters *parameters, int *count) {
    Survey survey = {.job = job, .parameters = parameters};
    share_out(&survey);
    if (job->rank == 0)
        printf("%d %s, each alone\n", survey.candidate_count,
               parameters->device == DEVICE_CPU ? "CPU rank(s)" : "GPU(s)");
    fflush(stdout);
    try_all(&survey);
    for (int k = 0; k < survey.candidate_count; k++)
        for (int trial = 0; trial < survey.candidates[k].count && survey.candidates[k].count > 1;
             trial++)
            judge_among_peers(&survey, &survey.candidates[k], trial);
    if (job->rank == 0)
        print_survey(&survey);
    memory_release(survey.candidates);
    *count = survey.result_count;
    return survey.results;
}
