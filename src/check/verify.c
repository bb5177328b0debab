#include "check/verify.h"

#include "base/memory.h"
#include "check/each_gpu.h"
#include "check/trial.h"

#include <stdio.h>

static Result *verify_together(const Comm *comm, const Parameters *parameters, int *count) {
    Machine machine;
    machine_connect(&machine, comm, parameters);
    char place[NAME_SIZE];
    snprintf(place, sizeof place, "%d %s rank(s) over %s", comm->ranks, machine.device_name,
             machine.transport_name);
    if (comm->rank == 0)
        printf("%s (%s)\n\n", place, machine.device_reason);
    Result *results = NULL;
    *count = trial_count();
    RESERVE(comm, results, *count);
    for (int trial = 0; trial < *count; trial++) {
        results[trial] = trial_run(&machine, comm, trial);
        memcpy(results[trial].place, place, sizeof place);
        if (comm->rank == 0)
            result_print(&results[trial], true);
    }
    machine_disconnect(&machine);
    return results;
}

static void write_junit(const Comm *comm, const Parameters *options, Suite suite,
                        ExitStatus status) {
    Problem problem = {0};
    if (comm->rank == 0 && parameters_have(options, "junit"))
        junit_write(options->junit, &suite, &problem);
    fail_on_problem(comm, &problem, status);
}

ExitStatus command_verify(const Comm *comm, const Parameters *options) {
    Parameters parameters = *options;
    parameters_fill_defaults(&parameters);
    /* So a bad path shows at once, and a run that dies leaves no earlier success behind. */
    write_junit(comm, options, (Suite){"verify", .error = "did not finish; see its error output"},
                STATUS_BAD_INPUT);
    if (comm->rank == 0)
        printf("nbody " NBODY_VERSION ", numerics %d\n", NUMERICS_VERSION);

    int count = 0;
    Result *results =
        (options->each_gpu ? verify_each_gpu : verify_together)(comm, &parameters, &count);
    int64_t failed = 0;
    for (int k = 0; k < count; k++)
        failed += results[k].failed;
    failed = comm_reduce_integer(comm, REDUCE_MAX, failed);
    write_junit(comm, options, (Suite){"verify", results, count, NULL}, STATUS_FAILED);
    if (comm->rank == 0)
        printf("\n%d passed, %d failed\n", count - (int)failed, (int)failed);
    memory_release(results);
    return failed || count == 0 ? STATUS_DIFFERENT : STATUS_FINISHED;
}
