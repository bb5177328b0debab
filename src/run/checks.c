#include "run/checks.h"

#include "run/report.h"

#include <inttypes.h>

void checks_prepare(Run *run, const Record *record, const Parameters *options) {
    const Parameters *parameters = &run->frame.parameters;
    run->checks.record = *record;
    bool idle = frame_is_at_end(&run->frame);
    /* Of a fresh input, --steps 0 still checks how this build reads or makes it. */
    if (idle && run->from_checkpoint && (record->name || parameters_have(parameters, "expect")))
        fail(run->comm, STATUS_BAD_INPUT,
             "%s would check nothing: the checkpoint is at the last step, %" PRId64
             ", so no step is left; run the first input in a new directory, or with --overwrite",
             record->name ? record->name : "--expect", run->first_step);
    if (!parameters_have(options, "baseline"))
        return;
    if (idle)
        fail(run->comm, STATUS_BAD_INPUT,
             "--baseline needs steps to time, and none is left; raise --steps");
    run->checks.baseline = baseline_read(run, options);
}

/* A run that resumes or stops sees only one of its ends. */
static void observe_end(Run *run, bool initial) {
    Checks *checks = &run->checks;
    const Engine *engine = run->machine.engine;
    if (initial ? engine->step != 0 : !engine_is_at_end(engine, &run->frame.parameters))
        return;
    for (int k = 0; k < MOST_EXPECTATIONS; k++) {
        Expectation expected = checks->record.expectations[k];
        if (expected.quantity && quantity_is_initial(expected.quantity) == initial)
            checks->findings[checks->finding_count++] = (Finding){
                expected, quantity_measure(run->comm, expected.quantity, &run->frame, &run->seen)};
    }
}

void checks_observe_start(Run *run) {
    observe_end(run, true);
}

void checks_observe(Run *run) {
    observe_end(run, false);
}

bool checks_were_asked(const Run *run) {
    return run->checks.record.name || parameters_have(&run->frame.parameters, "expect") ||
           run->checks.baseline.limit.count > 0;
}

static char *next_reason(Summary *summary) {
    if (*summary->failed_checks)
        message_append(summary->failed_checks, ". Also, ");
    return summary->failed_checks;
}

static void judge_hash(const Run *run, uint64_t hash, const char *source, Summary *summary) {
    if (hash != run->hash)
        message_append(next_reason(summary),
                       "the hash is %016" PRIx64 ", not the %s %016" PRIx64
                       "; nbody compare shows where two checkpoints differ",
                       run->hash, source, hash);
}

static void judge_rate(const RateLimit *limit, Summary *summary) {
    if (summary->rate < limit->least)
        message_append(
            next_reason(summary),
            "the run is %.1f%% slower than the baseline, past the %.1f%% that its spread "
            "and --max-slowdown allow; compare the phases in the reports",
            100 * (1 - summary->rate / limit->median), 100 * (1 - limit->least / limit->median));
}

void checks_judge(const Run *run, Summary *summary) {
    const Parameters *parameters = &run->frame.parameters;
    const Checks *checks = &run->checks;
    if (checks->record.hash)
        judge_hash(run, checks->record.hash, "recorded", summary);
    if (parameters_have(parameters, "expect"))
        judge_hash(run, parameters->expect, "expected", summary);
    /* Those two outrank an earlier run, which may be the one that was wrong. */
    uint64_t earlier = baseline_hash(&checks->baseline, run->hash);
    if (earlier && !checks->record.hash && !parameters_have(parameters, "expect"))
        judge_hash(run, earlier, "baseline's", summary);
    for (int k = 0; k < checks->finding_count; k++) {
        const Finding *finding = &checks->findings[k];
        char text[NAME_SIZE];
        if (!expectation_holds(&finding->expected, finding->value))
            message_append(next_reason(summary), "%s has %s", checks->record.name,
                           expectation_describe(&finding->expected, finding->value, text));
    }
    judge_rate(&checks->baseline.limit, summary);
}

static void write_hash(Json *json, const char *key, uint64_t hash) {
    if (hash)
        json_digest(json, key, hash);
    else
        json_text(json, key, NULL);
}

static void write_baseline(Json *json, const Baseline *baseline, uint64_t hash) {
    const RateLimit *limit = &baseline->limit;
    int count = limit->count;
    json_open(json, "baseline", '{');
    json_integer(json, "reports", count);
    json_integer(json, "older", baseline->older);
    json_integer(json, "too_slow", baseline->too_slow);
    json_integer(json, "passed_over", baseline->passed_over);
    json_text_if_any(json, "first", count ? baseline->runs[count - 1].started : "");
    json_text_if_any(json, "last", count ? baseline->runs[0].started : "");
    json_real(json, "median", count ? limit->median : NAN);
    json_real(json, "spread", count > 1 ? limit->spread : NAN);
    json_real(json, "least_rate", count ? limit->least : NAN);
    write_hash(json, "hash", baseline_hash(baseline, hash));
    json_close(json, '}');
}

void checks_write(Json *json, const Run *run) {
    const Checks *checks = &run->checks;
    json_text(json, "problem", checks->record.name);
    json_digest(json, "identity", run->directory.identity);
    write_hash(json, "recorded_hash", checks->record.hash);
    json_open(json, "checks", '[');
    for (int k = 0; k < checks->finding_count; k++) {
        const Finding *finding = &checks->findings[k];
        json_open(json, NULL, '{');
        json_text(json, "name", quantity_name(finding->expected.quantity));
        json_real(json, "value", finding->value);
        json_real(json, "expected", finding->expected.value);
        json_real(json, "tolerance", finding->expected.tolerance);
        json_flag(json, "passed", expectation_holds(&finding->expected, finding->value));
        json_close(json, '}');
    }
    json_close(json, ']');
    if (parameters_have(&run->frame.parameters, "baseline"))
        write_baseline(json, &checks->baseline, run->hash);
    else
        json_text(json, "baseline", NULL);
}

static void print_problem(const Checks *checks) {
    const Record *record = &checks->record;
    if (record->hash)
        printf("problem    %s, whose recorded hash is %016" PRIx64 "\n", record->name,
               record->hash);
    else
        printf("problem    %s, by recorded values: it has no hash for this precision and device\n",
               record->name);
    for (int k = 0; k < checks->finding_count; k++) {
        const Finding *finding = &checks->findings[k];
        char text[NAME_SIZE];
        printf("           %s%s\n",
               expectation_holds(&finding->expected, finding->value) ? "" : "wrong: ",
               expectation_describe(&finding->expected, finding->value, text));
    }
}

void checks_print(const Run *run, const Summary *summary) {
    const Checks *checks = &run->checks;
    if (!summary->finished)
        return;
    if (checks->record.name)
        print_problem(checks);
    if (*checks->record.waiver)
        printf("problem    not checked: %s\n", checks->record.waiver);
    const char *baseline = run->frame.parameters.baseline;
    if (*baseline)
        baseline_print(&checks->baseline, baseline, summary->rate, run->hash);
    if (checks_were_asked(run))
        printf("verdict    %s\n", *summary->failed_checks ? "failed" : "passed");
    else if (*checks->record.waiver || *baseline)
        printf("verdict    none, since nothing was checked\n");
}
