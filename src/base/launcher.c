#include "base/launcher.h"

#include "base/channels.h"
#include "base/clock.h"
#include "base/failure.h"

#include <stdio.h>
#include <stdlib.h>

/* The variables in which a launcher tells a process how many it started, and which this one is. */
typedef struct Launcher {
    const char *size, *rank;
} Launcher;

enum { OPEN_MPI_MPIRUN, HYDRA_OR_PMI, SRUN, LAUNCHER_COUNT };

/* srun comes last, since the others may start their own daemons with it. A batch script is no job
 * step, so it lacks this variable. */
static const Launcher LAUNCHERS[LAUNCHER_COUNT] = {
    [OPEN_MPI_MPIRUN] = {"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"},
    [HYDRA_OR_PMI] = {"PMI_SIZE", "PMI_RANK"},
    [SRUN] = {"SLURM_STEP_NUM_TASKS", "SLURM_PROCID"}};

static long number_in(const char *variable) {
    const char *text = getenv(variable);
    return text ? strtol(text, NULL, 10) : 0;
}

/* The launcher of this process, if it started several. */
static const Launcher *launcher_of_many(void) {
    /* Of the tasks of srun --pty, only the one with the terminal runs what the user types. */
    int count = getenv("SLURM_PTY_PORT") ? SRUN : LAUNCHER_COUNT;
    for (int k = 0; k < count; k++)
        if (getenv(LAUNCHERS[k].size))
            return number_in(LAUNCHERS[k].size) > 1 ? &LAUNCHERS[k] : NULL;
    return NULL;
}

NORETURN static void refuse(const Comm *comm, const Launcher *launcher) {
    char library[NAME_SIZE];
    comm_describe_library(comm, library);
    if (number_in(launcher->rank) == 0)
        fprintf(stderr,
                "nbody: error: the launcher started %ld processes (%s), but it does not fit this "
                "build's MPI (%s), so each would run alone; use %s%s\n",
                number_in(launcher->size), launcher->size, library, NBODY_MPIEXEC,
                getenv(LAUNCHERS[SRUN].size) ? ", or srun with an --mpi that this MPI supports"
                                             : "");
    else
        clock_sleep(2); /* The first to end may bring down the one that is to speak. */
    _Exit(STATUS_BAD_INPUT);
}

/* Without a PMI that it takes, Open MPI prints a page from each process, and may abort. */
void launcher_prepare(const Comm *comm) {
    if (!IS_OPEN_MPI || getenv("PMIX_RANK"))
        return;
    const Launcher *launcher = launcher_of_many();
    if (launcher == &LAUNCHERS[SRUN] || (launcher && TAKES_ONLY_PMIX))
        refuse(comm, launcher);
    /* A lone process needs none, and this is how Open MPI knows of the step. */
    if (!launcher)
        unsetenv("SLURM_STEP_ID");
}

void launcher_check(const Comm *comm) {
    const Launcher *launcher = launcher_of_many();
    if (launcher && comm->ranks == 1)
        refuse(comm, launcher);
}

int launcher_local_rank(void) {
    const char *const variables[] = {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",
                                     "PALS_LOCAL_RANKID", "SLURM_LOCALID"};
    for (size_t k = 0; k < sizeof variables / sizeof *variables; k++)
        if (getenv(variables[k]))
            return (int)labs(number_in(variables[k]) % 1000000);
    return 0;
}
