#include "run/baseline.h"

#include "base/memory.h"
#include "run/report_search.h"
#include "run/run.h"

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

typedef struct Entry {
    PastRun past;
    time_t written;
    int place; /* in the order of names */
} Entry;

typedef struct History {
    const Run *run;
    Baseline *baseline;
    Entry *entries;
    int count;
} History;

static void add_report(const char *path, time_t written, void *context) {
    History *history = context;
    Baseline *baseline = history->baseline;
    Entry entry = {.written = written, .place = history->count};
    Problem problem = {0};
    if (past_run_read(history->run, path, true, &entry.past, &problem)) {
        RESERVE(history->run->comm, history->entries, history->count + 1);
        history->entries[history->count++] = entry;
        return;
    }
    baseline->passed_over++;
    *baseline->example = '\0';
    message_append(baseline->example, "%s, which %s", path, problem.message);
}

/* A report without a date is of release 0.1.0, and so older than any that has one. */
static int newest_first(const void *a, const void *b) {
    const Entry *one = a;
    const Entry *other = b;
    int order = strcmp(other->past.started, one->past.started);
    if (order == 0 && !*one->past.started)
        order = (other->written > one->written) - (other->written < one->written);
    return order ? order : other->place - one->place;
}

static void choose_runs(const History *history, double max_slowdown) {
    Baseline *baseline = history->baseline;
    bool *was_slow = ALLOCATE(history->run->comm, bool, history->count);
    for (int k = 0; k < history->count; k++)
        was_slow[k] = history->entries[k].past.was_slow;
    double rates[MOST_RATES];
    int count = 0;
    for (int k = 0; k < history->count && count < MOST_RATES; k++) {
        if (rate_counts(was_slow, history->count, k)) {
            baseline->runs[count] = history->entries[k].past;
            rates[count++] = history->entries[k].past.rate;
        } else {
            baseline->too_slow++;
        }
    }
    free(was_slow);
    if (count > 0)
        baseline->limit = rate_limit(rates, count, max_slowdown);
    baseline->older = history->count - baseline->too_slow - baseline->limit.count;
}

static void read_folder(const Run *run, double max_slowdown, Baseline *baseline, Problem *problem) {
    const Parameters *parameters = &run->frame.parameters;
    History history = {.run = run, .baseline = baseline};
    reports_search(run->comm, parameters->baseline, parameters->output, add_report, &history,
                   problem);
    if (history.count == 0)
        return;
    qsort(history.entries, (size_t)history.count, sizeof *history.entries, newest_first);
    choose_runs(&history, max_slowdown);
    memory_release(history.entries);
}

static void read_baseline(const Run *run, const Parameters *options, Baseline *baseline,
                          Problem *problem) {
    const Parameters *parameters = &run->frame.parameters;
    const char *path = parameters->baseline;
    struct stat file;
    bool exists = stat(path, &file) == 0;
    /* The first night of a series has no folder yet. */
    baseline->is_folder =
        exists ? S_ISDIR(file.st_mode) : errno == ENOENT && fnmatch("*.json", path, 0) != 0;
    if (baseline->is_folder && exists)
        read_folder(run, parameters_have(options, "max-slowdown") ? options->max_slowdown : NAN,
                    baseline, problem);
    else if (!baseline->is_folder && past_run_read(run, path, false, baseline->runs, problem))
        baseline->limit = rate_limit(&baseline->runs->rate, 1, parameters->max_slowdown);
}

Baseline baseline_read(const Run *run, const Parameters *options) {
    const Comm *comm = run->comm;
    Baseline baseline = {0};
    Problem problem = {0};
    if (comm->rank == 0)
        read_baseline(run, options, &baseline, &problem);
    fail_if_any(comm, problem.found, STATUS_BAD_INPUT,
                "the baseline %s %s; give the report.json of an earlier run of this work, or a "
                "folder of such runs",
                options->baseline, problem.message);
    comm_broadcast(comm, 0, &baseline, sizeof baseline);
    return baseline;
}

uint64_t baseline_hash(const Baseline *baseline, uint64_t hash) {
    uint64_t found = 0;
    for (int k = 0; k < baseline->limit.count; k++)
        if (!found || baseline->runs[k].hash == hash)
            found = baseline->runs[k].hash;
    return found;
}

static void print_runs(const Baseline *baseline, const char *path, double rate) {
    const RateLimit *limit = &baseline->limit;
    const PastRun *first = &baseline->runs[limit->count - 1];
    printf("baseline   %.1f%% of %s %.4g particle-steps/s on %.0f %s rank(s); under %.1f%% fails\n",
           100 * rate / limit->median, baseline->is_folder ? "a median of" : "its", limit->median,
           first->ranks, first->device, 100 * limit->least / limit->median);
    if (!baseline->is_folder)
        return;
    printf("           from %d comparable report(s) under %s", limit->count, path);
    if (baseline->older > 0)
        printf(", the newest of %d", limit->count + baseline->older);
    if (*first->started)
        printf(", %.10s to %.10s", first->started, baseline->runs[0].started);
    if (limit->count > 1)
        printf(", with a spread of %.1f%%", 100 * limit->spread);
    putchar('\n');
}

void baseline_print(const Baseline *baseline, const char *path, double rate, uint64_t hash) {
    if (baseline->limit.count > 0)
        print_runs(baseline, path, rate);
    else
        printf("baseline   no comparable report under %s yet, so the rate is not judged\n", path);
    if (baseline->too_slow > 0)
        printf("           left out %d run(s) that failed for slowness\n", baseline->too_slow);
    if (baseline->passed_over > 0)
        printf("           passed over %d report(s), such as %s\n", baseline->passed_over,
               baseline->example);
    uint64_t earlier = baseline_hash(baseline, hash);
    if (earlier)
        printf("           the same input ended on %016" PRIx64 " there: the hash %s\n", earlier,
               earlier == hash ? "is the same" : "has changed");
    else if (baseline->limit.count > 0)
        printf(
            "           no run there is known to owe the same bits, so hashes are not compared\n");
}
