#include "soak/wording.h"

#include <inttypes.h>
#include <limits.h>
#include <unistd.h>

const char *suspect_symptom(const Suspect *suspect) {
    switch (suspect->symptom) {
    case WRONG_BITS:
        return "wrong bits";
    case DISPUTED_BITS:
        return "disputed bits";
    case DAMAGED_MESSAGES:
    case DAMAGING_LINK:
        return "damaged messages";
    case FAILURE:
        return "failure";
    case SLOW_MESSAGES:
    case SLOW_LINK:
        return "slow messages";
    default:
        return suspect->slowed ? "slowed" : "slow";
    }
}

bool suspect_is_link(const Suspect *suspect) {
    return suspect->symptom == DAMAGING_LINK || suspect->symptom == SLOW_LINK;
}

static void name_rank(const Soak *soak, int rank, char *text) {
    const Member *member = &soak->members[rank];
    message_append(text, "rank %d on %s", rank, member->host);
    if (*member->uuid)
        message_append(text, " (%s)", member->uuid);
}

void suspect_name(const Soak *soak, const Suspect *suspect, char *text) {
    static const char *const words[][2] = {[TO_PARTNER] = {"from", "to"},
                                           [FROM_PARTNER] = {"to", "from"},
                                           [BOTH_WAYS] = {"between", "and"}};
    if (suspect_is_link(suspect))
        message_append(text, "the link %s ", words[suspect->directions][0]);
    name_rank(soak, suspect->rank, text);
    if (suspect_is_link(suspect)) {
        message_append(text, " %s ", words[suspect->directions][1]);
        name_rank(soak, suspect->partner, text);
    }
}

void suspect_evidence(const Soak *soak, const Suspect *suspect, char *text) {
    const Sighting *seen = &suspect->seen;
    char buffer[TASK_NAME_SIZE];
    const char *name = task_name(&seen->workload, buffer);
    switch (suspect->symptom) {
    case WRONG_BITS:
        message_append(text, "%d wrong answer(s), the first from step %" PRId64 " of %s",
                       seen->count, seen->step, name);
        break;
    case DISPUTED_BITS:
        message_append(text,
                       "differs from rank %d from step %" PRId64
                       " of %s, and there are too few ranks "
                       "to tell who is wrong; add another like them",
                       suspect->partner, seen->step, name);
        break;
    case FAILURE:
        message_append(text, "in %s: %s", name, soak->error);
        break;
    case DAMAGED_MESSAGES:
    case DAMAGING_LINK:
        message_append(text, "%d damaged message(s), with %d partner(s)", seen->count,
                       suspect->partners);
        break;
    case SLOW_MESSAGES:
    case SLOW_LINK:
        message_append(text, "messages take %.3g times as long as other links', with %d partner(s)",
                       suspect->weight, suspect->partners);
        break;
    case SLOWER_THAN_PEERS:
        message_append(text, "takes %.3g times as long as others of its kind%s", suspect->weight,
                       suspect->slowed ? ", though it kept up at first; check its cooling" : "");
        break;
    case SLOWER_THAN_BEFORE:
        message_append(text, "takes %.3g times as long as it did at first; check its cooling",
                       suspect->weight);
    }
    if (suspect_is_link(suspect))
        message_append(text, soak->comm->ranks > 2
                                 ? "; the fault may also be in either end"
                                 : "; there are too few ranks to tell the link from its ends");
}

void suspect_replay(const Soak *soak, const Suspect *suspect, char *text) {
    const Parameters *options = soak->options;
    if (soak->comm->ranks > 1) {
        message_append_for_shell(text, NBODY_MPIEXEC);
        message_append(text, " -n %d ", soak->comm->ranks);
    }
    char program[PATH_MAX] = "";
    message_append_for_shell(
        text, readlink("/proc/self/exe", program, sizeof program - 1) > 0 ? program : "nbody");
    char name[TASK_NAME_SIZE];
    /* A fault that needs heat takes as long again to show. */
    message_append(text, " soak --replay %s --walltime %.0fs --device %s --transport %s",
                   task_name(&suspect->seen.workload, name),
                   ceil(fmin(options->walltime, 60 + 3 * suspect->seen.seconds)),
                   soak->machine.device_name, soak->machine.transport_name);
    if (parameters_have(options, "max-slowdown"))
        message_append(text, " --max-slowdown %g", options->max_slowdown);
}
