#include "io/report.h"

#include "base/memory.h"
#include "check/checks.h"
#include "io/files.h"
#include "io/json.h"
#include "io/readings.h"
#include "io/save.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>

static Spread spread_of(const Job *job, double value) {
    return (Spread){job_reduce_double(job, REDUCE_MIN, value),
                    job_reduce_double(job, REDUCE_SUM, value) / job->ranks,
                    job_reduce_double(job, REDUCE_MAX, value)};
}

Summary report_summarise(Run *run, bool finished) {
    const Job *job = run->job;
    timers_enter(&run->timers, PHASE_OUTPUT);
    Summary summary = {.finished = finished};
    for (int phase = 0; phase < PHASE_COUNT; phase++)
        summary.phases[phase] = spread_of(job, run->timers.seconds[phase]);
    summary.particles = spread_of(job, run->machine.engine->owned);
    summary.pairs = spread_of(job, run->machine.engine->count_pairs(run->machine.engine));
    /* The first and the last step have one pass more. */
    double passes = (double)(run->stepper.step - run->first_step + 2);
    summary.messages = spread_of(job, run->machine.engine->messages / passes);
    summary.bytes = spread_of(job, run->machine.engine->bytes / passes);
    summary.host_bytes = spread_of(job, memory_peak_bytes());
    summary.gpu_bytes = spread_of(job, machine_gpu_peak_bytes(&run->machine));
    summary.loop_seconds = job_reduce_double(job, REDUCE_MAX, timers_loop_seconds(&run->timers));
    int64_t steps = run->stepper.step - run->first_timed_step;
    if (steps > 0)
        summary.rate = (double)run->frame.total * (double)steps / summary.loop_seconds;
    double interactions = job_reduce_double(job, REDUCE_SUM, run->interactions);
    if (steps > 0)
        summary.interaction_rate = interactions / summary.loop_seconds;
    return summary;
}

static void write_spread(Json *json, const char *key, Spread spread) {
    json_open(json, key, '{');
    json_real(json, "min", spread.min);
    json_real(json, "mean", spread.mean);
    json_real(json, "max", spread.max);
    json_close(json, '}');
}

static void write_results(Json *json, const Run *run, const Summary *summary) {
    /* A failed run has the same keys, with null for what it did not reach. */
    const Observables unknown = observables_unknown();
    const Observables *seen = summary ? &run->seen : &unknown;
    char hash[VALUE_SIZE];
    snprintf(hash, sizeof hash, "%016" PRIx64, run->hash);
    json_text(json, "hash", summary ? hash : NULL);
    json_integer(json, "numerics_version", NUMERICS_VERSION);
    json_open(json, "energy", '{');
    json_real(json, "kinetic", seen->kinetic);
    json_real(json, "potential", seen->potential);
    json_real(json, "total", seen->total);
    json_close(json, '}');
    json_real(json, "temperature", seen->temperature);
    json_real(json, "pressure", seen->pressure);
    for (const Reading *reading = READINGS; reading->name; reading++)
        if (reading_is_logged(reading, &run->model) && !reading->is_headline)
            json_real(json, reading->name, reading_value(reading, seen));
    if (run->model.interaction == INTERACTION_GRAVITY) {
        json_real(json, "interactions_per_second", summary ? summary->interaction_rate : NAN);
    } else {
        json_real(json, "tail_energy", seen->tail_energy);
        json_real(json, "virial", seen->virial);
    }
    if (run->model.eam)
        json_flag(json, "density_beyond_table", run->frame.carried.beyond_table != 0);
    json_real(json, "rate", summary ? summary->rate : NAN);
}

static void write_costs(Json *json, const Run *run, const Summary *summary) {
    json_integer(json, "steps_timed", run->stepper.step - run->first_timed_step);
    json_real(json, "loop_seconds", summary->loop_seconds);
    json_integer(json, "rebuilds", run->machine.engine->rebuilds);
    json_integer(json, "rebalances", run->machine.engine->rebalances);
    json_open(json, "phases", '{');
    for (int phase = 0; phase < PHASE_COUNT; phase++)
        write_spread(json, phase_name(phase), summary->phases[phase]);
    json_close(json, '}');
    write_spread(json, "particles_per_rank", summary->particles);
    write_spread(json, "pairs_per_rank", summary->pairs);
    json_real(json, "imbalance",
              summary->pairs.mean > 0 ? summary->pairs.max / summary->pairs.mean : 1);
    json_open(json, "sent_per_step", '{');
    write_spread(json, "messages", summary->messages);
    write_spread(json, "bytes", summary->bytes);
    json_close(json, '}');
    json_open(json, "peak_memory", '{');
    write_spread(json, "host_bytes", summary->host_bytes);
    write_spread(json, "gpu_bytes", summary->gpu_bytes);
    json_close(json, '}');
}

static const char *or_null(const char *text) {
    return *text ? text : NULL;
}

static void write_parameters(Json *json, const Run *run) {
    const Parameters *parameters = &run->frame.parameters;
    json_open(json, "parameters", '{');
    EACH_PARAMETER(row) {
        char key[VALUE_SIZE];
        char text[FORMATTED_SIZE];
        parameter_key(row, key);
        const void *value = parameter_value(parameters, row);
        if (!(row->uses & (run->input ? FOR_RUN : FOR_BENCH)) ||
            !parameter_applies(parameters, row, !run->input))
            continue;
        if (row->type == VALUE_TEXT)
            json_text(json, key, or_null(value));
        else if (!parameter_has(parameters, row))
            json_text(json, key, NULL);
        else if (row->type == VALUE_FLAG)
            json_flag(json, key, *(const bool *)value);
        else if (row->type == VALUE_COUNT)
            json_integer(json, key, *(const int64_t *)value);
        else if (row->type == VALUE_REAL || row->type == VALUE_DURATION)
            json_real(json, key, *(const double *)value);
        else
            json_text(json, key, parameter_format(parameters, row, text));
    }
    json_close(json, '}');
}

static void write_platform(Json *json, const Run *run) {
    const Machine *machine = &run->machine;
    Versions versions = machine_versions(run->job);
    json_open(json, "versions", '{');
    json_text(json, "nbody", NBODY_VERSION);
    json_text(json, "compiler", NBODY_COMPILER);
    json_text(json, "mpi", versions.mpi);
    json_text(json, "hdf5", versions.hdf5);
    json_text(json, "cuda", or_null(versions.cuda));
    json_text(json, "nccl", or_null(versions.nccl));
    json_text(json, "driver", or_null(machine->driver));
    json_close(json, '}');
    json_open(json, "hardware", '{');
    json_integer(json, "nodes", machine->nodes);
    json_text(json, "host", run->job->host);
    json_text(json, "cpu", machine->cpu_name);
    json_text(json, "simd", machine->simd);
    json_text(json, "gpu", or_null(machine->gpu_name));
    json_close(json, '}');
}

/* A run that stopped early has not been checked yet. */
static const char *verdict_of(const Run *run, const Summary *summary) {
    if (!checks_were_asked(run) || (summary && !summary->finished))
        return NULL;
    return summary && !*summary->failed_checks ? "passed" : "failed";
}

/* Takes a summary, or the error of a run that has none. */
static void write_document(FILE *stream, const Run *run, const Summary *summary,
                           const char *error) {
    Json document = {.stream = stream};
    Json *json = &document;
    char text[FORMATTED_SIZE];
    json_open(json, NULL, '{');
    json_text(json, "status", !summary ? "failed" : summary->finished ? "finished" : "stopped");
    bool stopped = summary && !summary->finished;
    json_text(json, "stop_reason", stopped ? stopping_reason(run->stepper.agreed) : NULL);
    json_text(json, "verdict", verdict_of(run, summary));
    json_text(json, "error", summary ? or_null(summary->failed_checks) : error);
    json_text(json, "input", run->input);
    json_integer(json, "particles", run->frame.total);
    json_integer(json, "step", run->stepper.step);
    json_integer(json, "steps_run", run->stepper.step - run->first_step);
    json_integer(json, "ranks", run->job->ranks);
    json_integer(json, "threads", run->machine.threads);
    json_text(json, "device", run->machine.device);
    json_text(json, "transport", run->machine.transport_name);
    json_text(json, "precision",
              parameter_format(&run->frame.parameters, parameter_find("precision"), text));
    write_results(json, run, summary);
    if (summary)
        write_costs(json, run, summary);
    write_parameters(json, run);
    write_platform(json, run);
    json_close(json, '}');
}

/* Allocates nothing that could fail in turn, since it may be reporting a lack of memory. */
static void save_document(const Run *run, const Summary *summary, const char *error,
                          Problem *problem) {
    char unfinished[PATH_MAX];
    snprintf(unfinished, sizeof unfinished, "%s" UNFINISHED_SUFFIX, run->directory.report);
    FILE *stream = fopen(unfinished, "w");
    if (!stream) {
        problem_set(problem, "%s", strerror(errno));
        return;
    }
    write_document(stream, run, summary, error);
    bool failed = ferror(stream);
    if (fclose(stream) != 0 || failed)
        problem_set(problem, "%s", strerror(errno));
    if (problem->found || !file_sync(unfinished, problem) ||
        !file_replace(unfinished, run->directory.report, problem))
        file_remove(unfinished, problem);
}

void report_write(const Run *run, const Summary *summary) {
    Problem problem = {0};
    if (run->job->rank == 0)
        save_document(run, summary, NULL, &problem);
    fail_if_any(run->job, problem.found, STATUS_FAILED, "%s was not written: %s; " DISK_REMEDY,
                run->directory.report, problem.message);
}

void report_write_failure(void *run, const char *message) {
    /* The error is on the screen already, and a second one would only hide it. */
    Problem ignored = {0};
    save_document(run, NULL, message, &ignored);
}
