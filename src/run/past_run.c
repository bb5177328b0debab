#include "run/past_run.h"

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
    if (parameter_is_same(&parsed, ours, row))
        return true;
    char our_text[FORMATTED_SIZE];
    return problem_set(problem, "is of other work: its --%s is %s, and this run's %s", row->name,
                       parameter_has(&parsed, row) ? parameter_format(&parsed, row, text) : "unset",
                       parameter_has(ours, row) ? parameter_format(ours, row, our_text) : "unset");
}

static bool is_unchanged_since(const char *path, const char *report_path) {
    struct stat file;
    struct stat report;
    return stat(path, &file) == 0 && stat(report_path, &report) == 0 &&
           (file.st_mtim.tv_sec - report.st_mtim.tv_sec) * 1000000000 <=
               report.st_mtim.tv_nsec - file.st_mtim.tv_nsec;
}

/* Either none, or one of the same name that is older than the report. */
static bool had_same_file(const char *theirs, const char *ours, const char *report_path) {
    char path[TEXT_SIZE] = "";
    json_scalar(theirs, path, sizeof path);
    return strcmp(basename(path), basename(ours)) == 0 &&
           (!*ours || is_unchanged_since(ours, report_path));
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
static bool had_same_sources(const char *report, const char *path, const Run *run,
                             Problem *problem) {
    const Parameters *ours = &run->frame.parameters;
    const char *theirs = json_member(report, "parameters");
    static const char *const options[] = {"mass", "cells", "group", "boundary"};
    for (size_t k = 0; k < sizeof options / sizeof options[0]; k++)
        has_same_parameter(theirs, ours, parameter_find(options[k]), problem);
    if (!had_same_volume(report, run))
        problem_set(problem, "is of other work: it has another density");
    if (!had_same_file(json_member(report, "input"), run->input ? run->input : "", path) ||
        !had_same_file(json_member(theirs, "potential"), ours->potential, path))
        problem_set(problem, "may be of other work: it does not describe its system, and its input "
                             "or potential has another name or has been written since");
    return !problem->found;
}

/* Another seed or number of steps is the same work. So is another machine. */
static bool is_of_same_work(const char *report, const char *path, const Run *run,
                            Problem *problem) {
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
                : had_same_sources(report, path, run, problem);
}

static const char *model_of(const Machine *machine) {
    return machine->gpu ? machine->card.name : machine->cpu_name;
}

/* The key of a model in `hardware` is the name of its device. */
static bool had_same_model(const char *report, const Machine *machine) {
    return json_is(json_member(report, "device"), machine->device_name) &&
           json_is(json_member(json_member(report, "hardware"), machine->device_name),
                   model_of(machine));
}

/* The transport counts as it was asked for, so that a fall back to a slower one shows as a loss. */
static bool ran_alike(const char *report, const Run *run, Problem *problem) {
    const Machine *machine = &run->machine;
    const Parameters *ours = &run->frame.parameters;
    double ranks = json_number(report, "ranks");
    double threads = json_number(report, "threads");
    double steps = json_number(report, "step");
    if (!had_same_model(report, machine))
        problem_set(problem, "ran on another device than this run's %s", model_of(machine));
    if (ranks != run->comm->ranks)
        problem_set(problem, "ran on %.0f rank(s), and this run on %d", ranks, run->comm->ranks);
    if (!machine->gpu && threads != machine->threads)
        problem_set(problem, "had %.0f thread(s), and this run %d", threads, machine->threads);
    if (ours->steps == INT64_MAX)
        has_same_parameter(json_member(report, "parameters"), ours, parameter_find("until"),
                           problem);
    else if (steps > 2 * (double)ours->steps || 2 * steps < (double)ours->steps)
        problem_set(problem, "ran to step %.0f, and this run to %" PRId64, steps, ours->steps);
    static const char *const options[] = {"transport", "kernel", "loopback"};
    for (size_t k = 0; k < sizeof options / sizeof options[0]; k++)
        has_same_parameter(json_member(report, "parameters"), ours, parameter_find(options[k]),
                           problem);
    return !problem->found;
}

static bool has_failed(const char *report) {
    return json_is(json_member(report, "verdict"), "failed");
}

static bool ended_well(const char *report, bool was_slow, Problem *problem) {
    if (!json_is(json_member(report, "status"), "finished"))
        return problem_set(problem, "is of a run that did not finish");
    return !has_failed(report) || was_slow || problem_set(problem, "failed its own checks");
}

static bool ended_alike(const char *report, const Parameters *ours) {
    double step = json_number(report, "step");
    double a = json_number(report, "scale_factor");
    if (ours->until > 0 && a >= ours->until)
        return a == ours->until && step <= (double)ours->steps;
    return step == (double)ours->steps;
}

static bool owes_same_bits(const char *report, const Run *run) {
    bool depends_on_device = run->model.interaction == INTERACTION_GRAVITY &&
                             run->model.precision == PRECISION_MIXED &&
                             (run->machine.gpu || !json_is(json_member(report, "device"), "cpu"));
    return !has_failed(report) &&
           json_is_digest(json_member(report, "identity"), run->directory.identity) &&
           ended_alike(report, &run->frame.parameters) &&
           json_number(report, "numerics_version") == NUMERICS_VERSION &&
           isnan(json_number(report, "numerics_crossed_from")) &&
           run->oldest_numerics == NUMERICS_VERSION &&
           (!depends_on_device || had_same_model(report, &run->machine));
}

static PastRun summarise(const char *report, const Run *run) {
    PastRun past = {.rate = json_number(report, "rate"), .ranks = json_number(report, "ranks")};
    json_scalar(json_member(report, "device"), past.device, sizeof past.device);
    json_scalar(json_member(json_member(report, "provenance"), "started"), past.started,
                sizeof past.started);
    past.was_slow = past.rate < json_number(json_member(report, "baseline"), "least_rate");
    char hash[VALUE_SIZE];
    if (owes_same_bits(report, run) && json_scalar(json_member(report, "hash"), hash, sizeof hash))
        past.hash = strtoull(hash, NULL, 16);
    return past;
}

bool past_run_read(const Run *run, const char *path, bool of_many, PastRun *past,
                   Problem *problem) {
    char *report = json_load(run->comm, AT_FDCWD, path);
    if (!report)
        return problem_set(problem, "cannot be read: %s", strerror(errno));
    *past = summarise(report, run);
    if (!json_member(json_member(report, "parameters"), "interaction"))
        problem_set(problem, "is no complete report of nbody");
    else if (!(past->rate > 0 && isfinite(past->rate)))
        problem_set(problem, "has no rate, since its run failed or timed no step");
    else if (is_of_same_work(report, path, run, problem) && of_many &&
             ended_well(report, past->was_slow, problem))
        ran_alike(report, run, problem);
    free(report);
    return !problem->found;
}
