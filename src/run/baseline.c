#include "run/baseline.h"

#include "io/text/json_lookup.h"
#include "run/run.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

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

static bool is_unchanged_since(const char *path, const char *report_path) {
    struct stat file;
    struct stat report;
    return stat(path, &file) == 0 && stat(report_path, &report) == 0 &&
           (file.st_mtim.tv_sec - report.st_mtim.tv_sec) * 1000000000 <=
               report.st_mtim.tv_nsec - file.st_mtim.tv_nsec;
}

/* Either none, or one of the same name that is older than the report. */
static bool had_same_file(const char *theirs, const char *ours, const Run *run) {
    char path[TEXT_SIZE] = "";
    json_scalar(theirs, path, sizeof path);
    return strcmp(basename(path), basename(ours)) == 0 &&
           (!*ours || is_unchanged_since(ours, run->frame.parameters.baseline));
}

/* The pressure gives away the volume, unless it has a tail correction. */
static bool had_same_volume(const char *report, const Run *run) {
    double virial =
        2 * json_number(json_member(report, "energy"), "kinetic") + json_number(report, "virial");
    double volume =
        virial / 3 * run->model.units.pressure_per_energy_density / json_number(report, "pressure");
    return run->model.tail || !(fabs(volume / run->frame.box.volume - 1) > 1e-6);
}

/* The reports of release 0.1.0 do not describe their system, so its sources must be the same. */
static bool had_same_sources(const char *report, const Run *run, Problem *problem) {
    const Parameters *ours = &run->frame.parameters;
    const char *theirs = json_member(report, "parameters");
    static const char *const options[] = {"mass", "cells", "group", "boundary"};
    for (size_t k = 0; k < sizeof options / sizeof options[0]; k++)
        has_same_parameter(theirs, ours, parameter_find(options[k]), problem);
    if (!had_same_volume(report, run))
        problem_set(problem, "is of other work: it has another density");
    if (!had_same_file(json_member(report, "input"), run->input ? run->input : "", run) ||
        !had_same_file(json_member(theirs, "potential"), ours->potential, run))
        problem_set(problem, "may be of other work: it does not describe its system, and its input "
                             "or potential has another name or has been written since");
    return !problem->found;
}

/* Another seed or number of steps is the same work. So is another machine. */
static bool is_of_same_work(const char *report, const Run *run, Problem *problem) {
    double particles = json_number(report, "particles");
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
    const char *work = json_member(report, "work");
    return work ? work_matches(work, &run->work, run->frame.total, problem)
                : had_same_sources(report, run, problem);
}

static void read_report(const Run *run, Baseline *baseline, Problem *problem) {
    char *report = json_load(run->comm, AT_FDCWD, run->frame.parameters.baseline);
    if (!report) {
        problem_set(problem, "cannot be read: %s", strerror(errno));
    } else {
        baseline->rate = json_number(report, "rate");
        baseline->ranks = json_number(report, "ranks");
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
    const Comm *comm = run->comm;
    const Parameters *parameters = &run->frame.parameters;
    Baseline baseline = {0};
    Problem problem = {0};
    if (comm->rank == 0)
        read_report(run, &baseline, &problem);
    fail_if_any(comm, problem.found, STATUS_BAD_INPUT,
                "the baseline %s %s; give the report.json of an earlier run of this work",
                parameters->baseline, problem.message);
    comm_broadcast(comm, 0, &baseline, sizeof baseline);
    return baseline;
}
