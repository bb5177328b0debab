"""Starts the runs of a study."""

import errno
import fcntl
import os
from pathlib import Path
from typing import IO, Dict, List, Sequence

from nbody_jobs import batch
from nbody_jobs.errors import Problem
from nbody_jobs.script import CHECKS, check_arguments, script_for
from nbody_jobs.sites import Settings, read_settings

from . import study
from .runs import FAILED, FINISHED, UNFINISHED, Run, timed_runs, when_measured
from .study import Plan

MOST_RUNS = 1000


def check_plan(plan: Plan) -> None:
    arguments = plan.arguments
    if not arguments or arguments[0] in CHECKS:
        raise Problem("say what to time: an input or bench; see --help")
    if len(plan.gpus) * plan.repeats > MOST_RUNS:
        raise Problem(f"a study takes up to {MOST_RUNS} runs; give fewer --gpus or --repeats")
    grows = study.has_input_for_each_count(plan)
    if plan.kind == "strong" and (grows or "--per-rank" in arguments):
        raise Problem("that system grows with the count; use 'weak'")
    if plan.kind == "weak" and not grows and arguments[0] != "bench":
        raise Problem("weak scaling needs bench, or an input for each count: 'melt-{gpus}.h5'")
    for gpus in plan.gpus:
        check_arguments(study.arguments_for(plan, gpus), Path.cwd())


def scripts_of(plan: Plan, directory: Path) -> List[str]:
    settings = read_settings(plan.site, plan.overrides)
    jobs = (study.job_for(plan, gpus, study.run_path(directory, gpus, 1), {}) for gpus in plan.gpus)
    return [script_for(job, settings) for job in jobs]


def locked(directory: Path) -> IO[bytes]:
    lock = (directory / "study.lock").open("ab")
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        if error.errno == errno.EWOULDBLOCK:  # any other is a file system without locks
            raise Problem(f"another nbody-scaling is running {directory}") from error
    return lock


def start_run(plan: Plan, settings: Settings, run: Run, method: Dict[str, str]) -> bool:
    """Returns whether to go on to the next."""
    study.forget_outcome(run)
    script = script_for(study.job_for(plan, run.ranks, run.path, method), settings)
    print(f"{run.path.name}: ", end="", flush=True)
    if settings["scheduler"] != "none":
        job_id = batch.submit(settings["scheduler"], script, run.path)
        (run.path / "job.id").write_text(job_id + "\n")
        print(f"job {job_id}")
        return True
    with (run.path / "job.log").open("wb") as log:
        ending = batch.run_here(script, log)
    outcome = study.inspect_run(plan, run.path, run.ranks)
    print(f"{outcome.state}: {outcome.error}" if outcome.error else outcome.state)
    return not ending.interrupted and outcome.state != UNFINISHED


def start_runs(directory: Path, states: Sequence[str]) -> None:
    plan = study.load_plan(directory)
    settings = read_settings(plan.site, plan.overrides)
    # Left alone, the ranks of every count would fill the machine, and the curve would be flat.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    runs = study.inspect_runs(directory, plan)
    if timed_runs(runs):
        print(f"kept from before, and not run again: {when_measured(timed_runs(runs))}")
    pending = [run for run in runs if run.state in states]
    while pending:
        method = study.common_method(runs)
        if not all(start_run(plan, settings, run, method) for run in pending):
            return
        # A run that finished just now may show that others need another solver or precision.
        runs = study.inspect_runs(directory, plan)
        if study.common_method(runs) == method:
            return
        pending = [run for run in runs if run.state == UNFINISHED]


def begin(directory: Path, plan: Plan) -> None:
    study.save_plan(directory, plan)
    runs = study.inspect_runs(directory, study.load_plan(directory))
    if all(run.state in (FINISHED, FAILED) for run in runs):
        raise Problem(
            f"{directory} holds this study, with nothing left to run; choose another -o to measure "
            "it again, or use 'report' or 'continue --retry-failed'"
        )
    start_runs(directory, [UNFINISHED])
