#include "base/clock.h"
#include "check/devices.h"
#include "check/named.h"
#include "check/verify.h"
#include "cli/commands.h"
#include "cpu/cpu.h"
#include "io/hdf5/h5.h"
#include "physics/arithmetic.h"
#include "run/machine.h"
#include "run/stopping.h"
#include "soak/soak.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <omp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void check_arithmetic(const Comm *comm) {
    volatile double one = 1;
    ArithmeticFlaw flaw = arithmetic_check(one, one);
    fail_if_any(comm, flaw != ARITHMETIC_SOUND, STATUS_FAILED,
                "this build %s, so its results would differ from other machines'; rebuild it "
                "without fast-math flags",
                arithmetic_flaw_text(flaw));
}

static ExitStatus obey(Comm *comm, const Arguments *arguments, double started) {
    switch (arguments->command) {
    case COMMAND_RUN:
    case COMMAND_BENCH:
        return command_run(comm, arguments, started);
    case COMMAND_INIT:
        return command_init(comm, arguments);
    case COMMAND_INFO:
        return command_info(comm, arguments);
    case COMMAND_COMPARE:
        return command_compare(comm, arguments);
    case COMMAND_DEVICES:
        return command_devices(comm, &arguments->options);
    case COMMAND_VERIFY:
        return command_verify(comm, &arguments->options);
    case COMMAND_SOAK:
        return command_soak(comm, &arguments->options, started);
    case COMMAND_VERSION:
        return command_version(comm);
    case COMMAND_PROBLEMS:
        if (comm->rank == 0)
            named_print_table();
        break;
    case COMMAND_HELP:
        if (comm->rank == 0)
            arguments_print_help();
    }
    return STATUS_FINISHED;
}

/* Or the next file to be opened would take a closed stream's place, and get what is printed. */
static void fill_closed_streams(void) {
    int descriptor = 0;
    while (descriptor >= 0 && descriptor <= STDERR_FILENO)
        descriptor = open("/dev/null", O_RDONLY);
    if (descriptor >= 0)
        close(descriptor);
}

static bool is_simulation(Command command) {
    return command == COMMAND_RUN || command == COMMAND_BENCH || command == COMMAND_SOAK;
}

/* The results of a simulation and of init are files, which a closed pipe does not spoil. */
static ExitStatus check_answer(Command command, ExitStatus status) {
    errno = 0;
    if (is_simulation(command) || command == COMMAND_INIT ||
        (fflush(stdout) == 0 && !ferror(stdout)))
        return status;
    fprintf(stderr, "nbody: error: standard output was not written%s%s; check where it leads\n",
            errno ? ": " : "", errno ? strerror(errno) : "");
    return STATUS_FAILED;
}

/* Starting MPI without a launcher can fail or hang, on a login node or inside a batch job. */
static bool needs_mpi(Command command) {
    return (command != COMMAND_HELP && command != COMMAND_VERSION && command != COMMAND_PROBLEMS) ||
           getenv("OMPI_COMM_WORLD_RANK") || getenv("PMI_RANK") || getenv("PMIX_RANK");
}

int main(int count, char **words) {
    double started = clock_seconds();
    fill_closed_streams();
    setlocale(LC_CTYPE, "C.UTF-8");
    /* A file-size limit then fails a write, and a closed pipe does not cost the run. */
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    Arguments arguments;
    Problem problem = {0};
    arguments_parse(count, words, &arguments, &problem);
    if (is_simulation(arguments.command))
        stopping_catch_signals();

    Comm comm = {.ranks = 1};
    h5_start();
    if (!problem.found && !needs_mpi(arguments.command))
        return check_answer(arguments.command, obey(&comm, &arguments, started));
    if (!problem.found)
        machine_prepare(&arguments.options);
    double stall_timeout = arguments_stall_timeout(&arguments);
    if (stall_timeout > 0)
        comm_start_watched(&comm, stall_timeout);
    else
        comm_start(&comm);
    fail_on_problem(&comm, &problem, STATUS_BAD_INPUT);
    check_arithmetic(&comm);
    omp_set_num_threads(cpu_thread_count(&comm));
    ExitStatus status = check_answer(arguments.command, obey(&comm, &arguments, started));
    comm_finish(&comm);
    return status;
}
