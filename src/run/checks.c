#include "run/checks.h"

#include "run/report.h"

#include <inttypes.h>

void checks_prepare(Run *run, const Record *record, const Parameters *options) {
    const Parameters *parameters = &run->frame.parameters;
    run->checks.record = *record;
    bool idle = run->first_step == parameters->steps;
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
    run->checks.baseline = baseline_read(run);
}

/* A run that resumes or stops sees only one of its ends. */
static void observe_end(Run *run, bool initial) {
    Checks *checks = &run->checks;
    if (run->machine.engine->step != (initial ? 0 : run->frame.parameters.steps))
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
           run->checks.baseline.rate > 0;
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

void checks_judge(const Run *run, Summary *summary) {
    const Parameters *parameters = &run->frame.parameters;
    const Checks *checks = &run->checks;
    if (checks->record.hash)
        judge_hash(run, checks->record.hash, "recorded", summary);
    if (parameters_have(parameters, "expect"))
        judge_hash(run, parameters->expect, "expected", summary);
    for (int k = 0; k < checks->finding_count; k++) {
        const Finding *finding = &checks->findings[k];
        char text[NAME_SIZE];
        if (!expectation_holds(&finding->expected, finding->value))
            message_append(next_reason(summary), "%s has %s", checks->record.name,
                           expectation_describe(&finding->expected, finding->value, text));
    }
    double lost = checks->baseline.rate > 0 ? 1 - summary->rate / checks->baseline.rate : 0;
    if (lost > parameters->max_slowdown)
        message_append(next_reason(summary),
                       "the run is %.1f%% slower than the baseline, past --max-slowdown %g; "
                       "compare the phases in the two reports",
                       100 * lost, parameters->max_slowdown);
}

void checks_write(Json *json, const Run *run) {
    const Checks *checks = &run->checks;
    json_text(json, "problem", checks->record.name);
    json_digest(json, "identity", run->directory.identity);
    if (checks->record.hash)
        json_digest(json, "recorded_hash", checks->record.hash);
    else
        json_text(json, "recorded_hash", NULL);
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
    const Baseline *baseline = &checks->baseline;
    if (baseline->rate > 0)
        printf("baseline   %.1f%% of its %.4g particle-steps/s on %.0f %s rank(s)\n",
               100 * summary->rate / baseline->rate, baseline->rate, baseline->ranks,
               baseline->device);
    if (checks_were_asked(run))
        printf("verdict    %s\n", *summary->failed_checks ? "failed" : "passed");
    else if (*checks->record.waiver || *run->frame.parameters.baseline)
        printf("verdict    none, since nothing was checked\n");
}
