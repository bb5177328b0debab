#include "run/checks.h"

#include <inttypes.h>

void checks_prepare(Run *run) {
    const Parameters *parameters = &run->frame.parameters;
    bool idle = run->first_step == parameters->steps;
    /* Of a fresh input, --steps 0 still checks how this build reads or makes it. */
    if (idle && run->from_checkpoint && parameters_have(parameters, "expect"))
        fail(run->comm, STATUS_BAD_INPUT,
             "--expect would check nothing: the checkpoint is at the last step, %" PRId64
             ", so no step is left; run the first input in a new directory, or with --overwrite",
             run->first_step);
    if (!parameters_have(parameters, "baseline"))
        return;
    if (idle)
        fail(run->comm, STATUS_BAD_INPUT,
             "--baseline needs steps to time, and none is left; raise --steps");
    run->baseline = baseline_read(run);
}

bool checks_were_asked(const Run *run) {
    const Parameters *parameters = &run->frame.parameters;
    return parameters_have(parameters, "expect") || parameters_have(parameters, "baseline");
}

void checks_judge(const Run *run, Summary *summary) {
    const Parameters *parameters = &run->frame.parameters;
    char *reasons = summary->failed_checks;
    if (parameters_have(parameters, "expect") && parameters->expect != run->hash)
        message_append(reasons,
                       "the hash is %016" PRIx64 ", not the expected %016" PRIx64
                       "; nbody compare shows where two checkpoints differ",
                       run->hash, parameters->expect);
    double lost = run->baseline.rate > 0 ? 1 - summary->rate / run->baseline.rate : 0;
    if (lost > parameters->max_slowdown)
        message_append(reasons,
                       "%sthe run is %.1f%% slower than the baseline, past --max-slowdown %g; "
                       "compare the phases in the two reports",
                       *reasons ? ". Also, " : "", 100 * lost, parameters->max_slowdown);
}
