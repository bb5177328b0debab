"""A launcher that does not fit the build is refused. Ranks that share a core take turns."""

import os
import re
import resource
import shutil

import pytest
from harness import HYDRA, MPIRUN, on_one_core, program

RUN = ["bench", "lj", "--cells", 3, "--steps", 0, "--device", "cpu", "-o", "out"]
# What Slurm sets for a batch script of four tasks, and adds for the first task of a job step.
BATCH = {"SLURM_JOBID": 7, "SLURM_NTASKS": 4, "SLURM_NODELIST": "localhost", "SLURM_PROCID": 0}
STEP = {**BATCH, "SLURM_STEP_ID": 0, "SLURM_STEP_NUM_TASKS": 4}


def test_the_other_mpis_launcher_is_refused(nbody):
    other = program("mpirun.openmpi" if HYDRA else "mpiexec.hydra")
    error = nbody.refuses(*RUN, wrapper=[other, "-n", 2], saying="started 2 processes")
    assert os.path.samefile(re.search(r"use (\S+)$", error)[1], shutil.which(MPIRUN))
    assert not list(nbody.directory.iterdir())


def test_an_srun_without_pmi_is_refused(nbody):
    nbody.refuses(*RUN, env=STEP, saying=["started 4 processes", "srun with an --mpi"])


@pytest.mark.parametrize(
    "slurm",
    [BATCH, {**STEP, "SLURM_STEP_NUM_TASKS": 1}, {**STEP, "SLURM_PTY_PORT": 40000}],
    ids=["batch script", "srun -n 1", "srun --pty"],
)
def test_a_lone_rank_runs_in_an_allocation(nbody, slurm):
    assert nbody.call(*RUN, env=slurm).stderr == ""


def test_one_rank_runs_under_a_launcher_whose_daemons_srun_started(nbody):
    launcher = [MPIRUN, "-n", 1, "env", "SLURM_STEP_NUM_TASKS=4"]
    assert nbody.call(*RUN, wrapper=launcher).stderr == ""


def test_a_waiting_rank_gives_up_its_core(nbody):
    """Ranks that spin to the end of each time slice use over 100 times what a lone rank does."""
    words = ["bench", "lj", "--cells", 4, "--steps", 600, "--no-checkpoint"]
    spinning_mpi = {"OMPI_MCA_mpi_yield_when_idle": 0}
    used = [sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])]
    for ranks in (1, 2):
        nbody.run(*words, ranks=ranks, wrapper=on_one_core(), env=spinning_mpi)
        used.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]))
    assert used[2] - used[1] < 30 * (used[1] - used[0])
