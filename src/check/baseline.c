#include "check/baseline.h"

#include "base/memory.h"
#include "check/json_lookup.h"
#include "run/run.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

enum { MOST_REPORT_BYTES = 1 << 20 };

static bool read_text(const char *path, char *text, Problem *problem) {
    FILE *file = fopen(path, "r");
    if (!file)
        return problem_set(problem, "cannot be read: %s", strerror(errno));
    if (fread(text, 1, MOST_REPORT_BYTES, file) == 0 && ferror(file))
        problem_set(problem, "cannot be read: %s", strerror(errno));
    fclose(file);
    return !problem->found;
}

static double number_in(const char *report, const char *key) {
    char text[VALUE_SIZE];
    return json_scalar(json_member(report, key), text, sizeof text) ? strtod(text, NULL) : 0;
}

static bool has_same_parameter(const char *theirs, const Parameters *ours, const Parameter *row,
                               Problem *problem) {
    char key[VALUE_SIZE];
    char text[FORMATTED_SIZE];
    parameter_key(row, key);
    const char *value = json_member(theirs, key);
    /* A report lists what applied to its run: bench has a density, and a run from a file none. */
    if (!value)
        return true;
    Parameters parsed = {0};
    if (json_scalar(value, text, sizeof text) &&
        !parameter_parse(&parsed, row, text, "has a parameter that", problem))
        return false;
    char our_text[FORMATTED_SIZE];
    const char *was = parameter_has(&parsed, row) ? parameter_format(&parsed, row, text) : "unset";
    const char *is = parameter_has(ours, row) ? parameter_format(ours, row, our_text) : "unset";
    return strcmp(was, is) == 0 ||
           problem_set(problem, "is of other work: its --%s is %s, and this run's %s", row->name,
                       was, is);
}

/* Another seed or number of steps is the same work. So is another machine. */
static bool is_of_same_work(const char *report, const Run *run, Problem *problem) {
    double particles = number_in(report, "particles");
    if (particles != (double)run->frame.total)
        return problem_set(problem,
                           "is of other work: it has %.0f particles, and this run %" PRId64,
                           particles, run->frame.total);
    const Parameters *ours = &run->frame.parameters;
    EACH_PARAMETER(row) {
        bool is_work = (row->uses & SHAPES_BITS) || row == parameter_find("density");
        if (is_work && row != parameter_find("seed") && parameter_applies(ours, row, !run->input) &&
            (row->uses & (run->input ? FOR_RUN : FOR_BENCH)) &&
            !has_same_parameter(json_member(report, "parameters"), ours, row, problem))
            return false;
    }
    return true;
}

static void read_report(const Run *run, Baseline *baseline, Problem *problem) {
    char *report = ALLOCATE(run->job, char, MOST_REPORT_BYTES + 1);
    if (read_text(run->frame.parameters.baseline, report, problem)) {
        baseline->rate = number_in(report, "rate");
        baseline->ranks = number_in(report, "ranks");
        json_scalar(json_member(report, "device"), baseline->device, sizeof baseline->device);
        if (!json_member(json_member(report, "parameters"), "interaction"))
            problem_set(problem, "is no complete report of nbody");
        else if (!(baseline->rate > 0 && isfinite(baseline->rate)))
            problem_set(problem, "has no rate, since its run failed or timed no step");
        else
            is_of_same_work(report, run, problem);
    }
    free(report);
}

Baseline baseline_read(const Run *run) {
    const Job *job = run->job;
    const Parameters *parameters = &run->frame.parameters;
    Baseline baseline = {0};
    Problem problem = {0};
    if (job->rank == 0)
        read_report(run, &baseline, &problem);
    fail_if_any(job, problem.found, STATUS_BAD_INPUT,
                "the baseline %s %s; give the report.json of an earlier run of this work",
                parameters->baseline, problem.message);
    job_broadcast(job, 0, &baseline, sizeof baseline);
    return baseline;
}
