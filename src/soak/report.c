#include "soak/report.h"

#include "base/clock.h"
#include "check/result.h"
#include "io/text/json.h"
#include "soak/wording.h"

#include <inttypes.h>

#define EACH_TASK(task, soak)                                                                      \
    for (const Task *(task) = (soak)->schedule.tasks;                                              \
         (task) < (soak)->schedule.tasks + (soak)->schedule.count; (task)++)

static int count_skipped(const Soak *soak) {
    int skipped = 0;
    EACH_TASK(task, soak) {
        skipped += !task->checked;
    }
    return skipped;
}

/* What keeps the soak from passing, besides its suspects; or NULL. */
static const char *find_error(const Soak *soak) {
    switch (soak->progress) {
    case SOAK_RUNNING:
        return "it has not finished: it is still running, or was killed";
    case SOAK_STOPPED:
        return "it was told to stop before its time was up";
    case SOAK_FAILED:
        return soak->error;
    default:
        return count_skipped(soak)
                   ? "the time was up before every case was checked; raise --walltime"
                   : NULL;
    }
}

ExitStatus soak_status(const Soak *soak) {
    if (soak->suspects.count == 0 && soak->progress == SOAK_STOPPED)
        return STATUS_STOPPED;
    return soak->suspects.count > 0 || find_error(soak) ? STATUS_DIFFERENT : STATUS_FINISHED;
}

/* NULL for a soak that was stopped before it found anything. */
static const char *find_verdict(const Soak *soak) {
    ExitStatus status = soak_status(soak);
    if (status == STATUS_STOPPED)
        return NULL;
    return status == STATUS_FINISHED ? "passed" : "failed";
}

void soak_print_beginning(const Soak *soak) {
    const Machine *machine = &soak->machine;
    printf("nbody " NBODY_VERSION
           ", numerics %d\nsoak of %d %s rank(s) over %s (%s) for %.0f s, into %s\n\n",
           NUMERICS_VERSION, soak->comm->ranks, machine->device_name, machine->transport_name,
           machine->device_reason, soak->options->walltime, soak->directory.home.path);
    fflush(stdout);
}

static void describe(const Soak *soak, const Suspect *suspect, char *text) {
    suspect_name(soak, suspect, text);
    message_append(text, ": ");
    suspect_evidence(soak, suspect, text);
}

static void print_ending(const Soak *soak) {
    putchar('\n');
    EACH_TASK(task, soak) {
        char name[TASK_NAME_SIZE];
        printf("%-32s %7" PRId64 " run(s) %9.1f s", task_name(&task->workload, name), task->runs,
               task->seconds);
        if (task->hash)
            printf("  %016" PRIx64, task->hash);
        puts(task->checked ? "" : "  not checked");
    }
    if (soak->machine.gpu)
        printf("the largest case filled %.0f%% of rank 0's GPU\n", 100 * soak->gpu_fill);
    for (int k = 0; k < soak->suspects.count; k++) {
        char text[MESSAGE_SIZE] = "";
        char replay[MESSAGE_SIZE] = "";
        describe(soak, &soak->suspects.items[k], text);
        suspect_replay(soak, &soak->suspects.items[k], replay);
        printf("\nsuspect %d: %s\n  replay: %s\n", k + 1, text, replay);
    }
    const char *verdict = find_verdict(soak);
    const char *error = find_error(soak);
    printf("\nsoak %s: %d suspect(s)%s%s\n", verdict ? verdict : "stopped", soak->suspects.count,
           error ? "; " : "", error ? error : "");
}

void soak_print_progress(const Soak *soak) {
    if (soak->progress == SOAK_RUNNING) {
        char first[MESSAGE_SIZE] = "";
        if (soak->suspects.count > 0)
            describe(soak, soak->suspects.items, first);
        printf("%7.0f s  %d suspect(s)%s%s\n", clock_seconds() - soak->started,
               soak->suspects.count, *first ? "; " : "", first);
    } else {
        print_ending(soak);
    }
    fflush(stdout);
}

static void write_member(Json *json, const Soak *soak, int rank) {
    const Member *member = &soak->members[rank];
    json_integer(json, "rank", rank);
    json_text(json, "host", member->host);
    json_text(json, "gpu", *member->uuid ? member->uuid : NULL);
}

static void write_suspect(Json *json, const Soak *soak, const Suspect *suspect) {
    char name[TASK_NAME_SIZE];
    char evidence[MESSAGE_SIZE] = "";
    char replay[MESSAGE_SIZE] = "";
    suspect_evidence(soak, suspect, evidence);
    suspect_replay(soak, suspect, replay);
    json_open(json, NULL, '{');
    write_member(json, soak, suspect->rank);
    if (suspect_is_link(suspect)) {
        json_open(json, "link", '{');
        write_member(json, soak, suspect->partner);
        json_close(json, '}');
    } else {
        json_text(json, "link", NULL);
    }
    json_text(json, "symptom", suspect_symptom(suspect));
    json_text(json, "case", task_name(&suspect->seen.workload, name));
    json_integer(json, "step", suspect->seen.step);
    json_text(json, "evidence", evidence);
    json_text(json, "replay", replay);
    json_close(json, '}');
}

static void write_report(FILE *stream, const void *context) {
    static const char *const statuses[] = {[SOAK_RUNNING] = "running",
                                           [SOAK_FINISHED] = "finished",
                                           [SOAK_STOPPED] = "stopped",
                                           [SOAK_FAILED] = "failed"};
    const Soak *soak = context;
    Json *json = &(Json){.stream = stream};
    json_open(json, NULL, '{');
    json_text(json, "status", statuses[soak->progress]);
    json_text(json, "verdict", find_verdict(soak));
    json_text(json, "error", find_error(soak));
    json_open(json, "suspects", '[');
    for (int k = 0; k < soak->suspects.count; k++)
        write_suspect(json, soak, &soak->suspects.items[k]);
    json_close(json, ']');
    json_open(json, "cases", '[');
    EACH_TASK(task, soak) {
        char name[TASK_NAME_SIZE];
        json_open(json, NULL, '{');
        json_text(json, "name", task_name(&task->workload, name));
        json_integer(json, "runs", task->runs);
        json_real(json, "seconds", task->seconds);
        json_flag(json, "checked", task->checked);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_real(json, "seconds", clock_seconds() - soak->started);
    json_real(json, "walltime", soak->options->walltime);
    json_integer(json, "ranks", soak->comm->ranks);
    json_text(json, "device", soak->machine.device_name);
    json_text(json, "transport", soak->machine.transport_name);
    json_real(json, "gpu_fill", soak->gpu_fill);
    json_text(json, "version", NBODY_VERSION);
    json_integer(json, "numerics_version", NUMERICS_VERSION);
    json_close(json, '}');
}

/* A test for each task. A suspect counts against the task in which it first showed. */
static Suite make_suite(const Soak *soak, Result results[MOST_WORKLOADS]) {
    const Schedule *schedule = &soak->schedule;
    for (int k = 0; k < schedule->count; k++) {
        const Task *task = &schedule->tasks[k];
        char name[TASK_NAME_SIZE];
        results[k] = (Result){.place = "soak", .seconds = task->seconds};
        snprintf(results[k].name, NAME_SIZE, "%s",
                 k == schedule->largest ? "largest" : task_name(&task->workload, name));
        result_note(&results[k], task->checked, "%" PRId64 " run(s)%s", task->runs,
                    task->checked ? "" : ", too few to check it");
    }
    for (int k = 0; k < soak->suspects.count; k++) {
        char text[MESSAGE_SIZE] = "";
        describe(soak, &soak->suspects.items[k], text);
        result_note(&results[soak->suspects.items[k].seen.task], false, "%s", text);
    }
    return (Suite){"soak", results, schedule->count, find_error(soak)};
}

static void write_junit(FILE *stream, const void *suite) {
    junit_print(stream, suite);
}

bool soak_write_junit(const Soak *soak, Problem *problem) {
    Result results[MOST_WORKLOADS];
    Suite suite = make_suite(soak, results);
    return parameters_have(soak->options, "junit")
               ? junit_write(soak->options->junit, &suite, problem)
               : file_write_text(&soak->directory.home, JUNIT_NAME, write_junit, &suite, problem);
}

bool soak_write_report(const Soak *soak, Problem *problem) {
    return file_write_text(&soak->directory.home, REPORT_NAME, write_report, soak, problem);
}
