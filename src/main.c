#include "base/clock.h"
#include "check/devices.h"
#include "check/verify.h"
#include "cli/commands.h"
#include "io/h5.h"
#include "physics/arithmetic.h"
#include "run/stopping.h"

#include <locale.h>
#include <signal.h>
#include <stdlib.h>

static void check_arithmetic(const Job *job) {
    volatile double one = 1;
    ArithmeticFlaw flaw = arithmetic_check(one, one);
    fail_if_any(job, flaw != ARITHMETIC_SOUND, STATUS_FAILED,
                "this build %s, so its results would differ from other machines'; rebuild it "
                "without fast-math flags",
                arithmetic_flaw_text(flaw));
}

static ExitStatus obey(Job *job, const Arguments *arguments, double started) {
    switch (arguments->command) {
    case COMMAND_RUN:
    case COMMAND_BENCH:
        return command_run(job, arguments, started);
    case COMMAND_INIT:
        return command_init(job, arguments);
    case COMMAND_INFO:
        return command_info(job, arguments);
    case COMMAND_COMPARE:
        return command_compare(job, arguments);
    case COMMAND_DEVICES:
        return command_devices(job, &arguments->options);
    case COMMAND_VERIFY:
        return command_verify(job, &arguments->options);
    case COMMAND_VERSION:
        return command_version(job);
    case COMMAND_HELP:
        if (job->rank == 0)
            arguments_print_help();
    }
    return STATUS_FINISHED;
}

int main(int count, char **words) {
    double started = clock_seconds();
    setlocale(LC_CTYPE, "C.UTF-8");
    /* A file-size limit then fails a write, and a closed pipe does not cost the run. */
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    Arguments arguments;
    Problem problem = {0};
    arguments_parse(count, words, &arguments, &problem);
    if (arguments.command == COMMAND_RUN || arguments.command == COMMAND_BENCH)
        stopping_catch_signals();

    Job job;
    h5_start();
    double stall_timeout = arguments_stall_timeout(&arguments);
    if (stall_timeout > 0)
        job_start_watched(&job, stall_timeout);
    else
        job_start(&job);
    fail_on_problem(&job, &problem, STATUS_BAD_INPUT);
    check_arithmetic(&job);
    ExitStatus status = obey(&job, &arguments, started);
    job_finish(&job);
    return status;
}
