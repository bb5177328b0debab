#include "run/report.h"

#include "base/memory.h"
#include "io/text/json.h"
#include "io/text/json_lookup.h"
#include "io/text/keywords.h"
#include "run/checks.h"
#include "run/provenance.h"

#include <inttypes.h>
#include <stdlib.h>

static void write_spread(Json *json, const char *key, Spread spread) {
    json_open(json, key, '{');
    json_real(json, "min", spread.min);
    json_real(json, "mean", spread.mean);
    json_real(json, "max", spread.max);
    json_close(json, '}');
}

static void write_pme(Json *json, const PmePlan *plan) {
    json_open(json, "pme", '{');
    json_real(json, "cutoff", plan->splitting.cutoff);
    json_real(json, "splitting", plan->splitting.shape);
    json_open(json, "mesh", '[');
    for (int k = 0; k < 3; k++)
        json_integer(json, NULL, plan->size[k]);
    json_close(json, ']');
    json_integer(json, "order", plan->order);
    json_real(json, "estimated_error", plan->estimated_error);
    json_real(json, "net_charge", plan->net_charge);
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
    json_real(json, "numerics_crossed_from",
              run->oldest_numerics < NUMERICS_VERSION ? (double)run->oldest_numerics : NAN);
    json_open(json, "energy", '{');
    json_real(json, "kinetic", seen->kinetic);
    json_real(json, "potential", seen->potential);
    if (run->model.coulomb)
        json_real(json, "coulomb", seen->coulomb);
    json_real(json, "total", seen->total);
    json_close(json, '}');
    json_real(json, "temperature", seen->temperature);
    json_real(json, "pressure", seen->pressure);
    for (const Keyword *keyword = KEYWORDS; keyword->name; keyword++)
        if (keyword_is_logged(keyword, &run->model) && !keyword->is_headline)
            json_real(json, keyword->name, keyword_value(keyword, seen));
    if (run->model.interaction == INTERACTION_GRAVITY) {
        json_real(json, "interactions_per_second", summary ? summary->interaction_rate : NAN);
    } else {
        json_real(json, "tail_energy", seen->tail_energy);
        json_real(json, "virial", seen->virial);
    }
    if (run->model.coulomb)
        write_pme(json, &run->model.pme);
    if (run->model.cosmological) {
        json_open(json, "treepm", '{');
        json_integer(json, "mesh", run->model.pme.size[0]);
        json_real(json, "cutoff", 1 / run->model.gravity.length_scale);
        json_close(json, '}');
    }
    if (run->model.rigid_molecules > 0)
        json_integer(json, "rigid_molecules", run->model.rigid_molecules);
    if (run->model.eam)
        json_flag(json, "density_beyond_table", run->frame.restart.beyond_table != 0);
    json_real(json, "rate", summary ? summary->rate : NAN);
}

static void write_costs(Json *json, const Run *run, const Summary *summary) {
    json_integer(json, "steps_timed", run->machine.engine->step - run->first_timed_step);
    json_real(json, "loop_seconds", summary->loop_seconds);
    json_integer(json, "rebuilds", run->machine.engine->rebuilds);
    json_integer(json, "rebalances", run->machine.engine->rebalances);
    json_open(json, "phases", '{');
    for (int phase = 0; phase < PHASE_COUNT; phase++)
        write_spread(json, phase_name(phase), summary->costs[phase]);
    json_close(json, '}');
    write_spread(json, "core_wait", summary->costs[COST_CORE_WAIT]);
    json_open(json, "efficiency", '{');
    json_real(json, "load_balance", summary->load_balance);
    json_real(json, "communication", summary->communication);
    json_real(json, "slowest_rank", summary->rate > 0 ? (double)summary->slowest_rank : NAN);
    json_close(json, '}');
    json_real(json, "joules", summary->joules);
    write_spread(json, "particles_per_rank", summary->costs[COST_PARTICLES]);
    write_spread(json, "pairs_per_rank", summary->costs[COST_PAIRS]);
    const Spread pairs = summary->costs[COST_PAIRS];
    json_real(json, "imbalance", pairs.mean > 0 ? pairs.max / pairs.mean : 1);
    json_open(json, "sent_per_step", '{');
    write_spread(json, "messages", summary->costs[COST_MESSAGES]);
    write_spread(json, "bytes", summary->costs[COST_BYTES]);
    json_close(json, '}');
    json_open(json, "peak_memory", '{');
    write_spread(json, "host_bytes", summary->costs[COST_HOST_BYTES]);
    write_spread(json, "gpu_bytes", summary->costs[COST_GPU_BYTES]);
    json_close(json, '}');
}

static void write_checkpoints(Json *json, const RunDirectory *directory) {
    json_open(json, "checkpoints", '{');
    json_integer(json, "count", directory->saved.count);
    json_real(json, "bytes", directory->saved.bytes);
    json_real(json, "seconds", directory->saved.seconds);
    json_real(json, "gb_per_second", directory->saved.bytes / directory->saved.seconds / 1e9);
    json_close(json, '}');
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
            json_text_if_any(json, key, value);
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

/* A run that stopped early has not been checked yet. */
static const char *verdict_of(const Run *run, const Summary *summary) {
    if (!checks_were_asked(run) || (summary && !summary->finished))
        return NULL;
    return summary && !*summary->failed_checks ? "passed" : "failed";
}

/* Has a summary, or the error of a run that has none. */
typedef struct Report {
    const Run *run;
    const Summary *summary;
    const char *error;
} Report;

static void write_document(FILE *stream, const void *context) {
    const Report *report = context;
    const Run *run = report->run;
    const Summary *summary = report->summary;
    Json document = {.stream = stream};
    Json *json = &document;
    char text[FORMATTED_SIZE];
    json_open(json, NULL, '{');
    json_text(json, "status", !summary ? "failed" : summary->finished ? "finished" : "stopped");
    bool stopped = summary && !summary->finished;
    json_text(json, "stop_reason", stopped ? stopping_reason(run->machine.engine->agreed) : NULL);
    json_text(json, "verdict", verdict_of(run, summary));
    json_text_if_any(json, "error", summary ? summary->failed_checks : report->error);
    checks_write(json, run);
    json_text(json, "input", run->input);
    json_integer(json, "particles", run->frame.total);
    json_integer(json, "step", run->machine.engine->step);
    json_integer(json, "steps_run", run->machine.engine->step - run->first_step);
    json_integer(json, "ranks", run->comm->ranks);
    json_integer(json, "threads", run->machine.threads);
    json_text(json, "device", run->machine.device_name);
    json_text(json, "transport", run->machine.transport_name);
    json_text(json, "precision",
              parameter_format(&run->frame.parameters, parameter_find("precision"), text));
    write_results(json, run, summary);
    if (summary) {
        write_costs(json, run, summary);
        write_checkpoints(json, &run->directory);
    }
    work_write(json, &run->work);
    write_parameters(json, run);
    provenance_write(json, run);
    json_close(json, '}');
}

/* The timing, and the machine that it is of. */
// clang-format off
static const char *const TIMING_KEYS[] = {
    "ranks", "threads", "device", "transport", "interactions_per_second", "rate", "steps_timed",
    "loop_seconds", "rebuilds", "rebalances", "phases", "core_wait", "efficiency", "joules",
    "particles_per_rank", "pairs_per_rank", "imbalance", "sent_per_step", "peak_memory",
    "checkpoints", "provenance", "versions", "hardware"};
// clang-format on

static void write_with_earlier_timing(FILE *stream, const void *context) {
    const Run *run = ((const Report *)context)->run;
    char *text = NULL;
    FILE *memory = open_memstream(&text, &(size_t){0});
    if (memory)
        write_document(memory, context);
    if (!memory || fclose(memory) != 0)
        fail(run->comm, STATUS_FAILED, "out of host memory for the report; ask for more");
    for (size_t k = 0; k < sizeof TIMING_KEYS / sizeof TIMING_KEYS[0]; k++) {
        const char *ours = json_member(text, TIMING_KEYS[k]);
        const char *earlier = json_member(run->directory.earlier_report, TIMING_KEYS[k]);
        if (!ours || !earlier)
            continue;
        char *merged = memory_format(run->comm, "%.*s%.*s%s", (int)(ours - text), text,
                                     (int)(json_skip(earlier) - earlier), earlier, json_skip(ours));
        free(text);
        text = merged;
    }
    fputs(text, stream);
    free(text);
}

void report_write(const Run *run, const Summary *summary) {
    /* A job that found no step left has timed nothing, so the timing of the one before stands. */
    bool repeats = run->directory.resumed && run->machine.engine->step == run->first_step &&
                   json_is_digest(json_member(run->directory.earlier_report, "hash"), run->hash);
    Problem problem = {0};
    if (run->comm->rank == 0 && !repeats)
        summary_write_ranks(run, summary, &problem);
    if (run->comm->rank == 0)
        file_write_text(&run->directory.results, REPORT_NAME,
                        repeats ? write_with_earlier_timing : write_document,
                        &(Report){run, summary, NULL}, &problem);
    fail_on_problem(run->comm, &problem, STATUS_FAILED);
}

void report_write_failure(const Run *run, const char *message) {
    /* The error is on the screen already, and a second one would only hide it. */
    file_remove(&run->directory.results, RANKS_NAME, &(Problem){0});
    file_write_text(&run->directory.results, REPORT_NAME, write_document,
                    &(Report){run, NULL, message}, &(Problem){0});
}
