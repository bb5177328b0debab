"""A scaling study's directory: its plan in study.json, and one directory for each run."""

import json
import os
import shutil
from pathlib import Path
from typing import Dict, List, NamedTuple, Sequence

from nbody_jobs import batch
from nbody_jobs.errors import STOPPED, Problem
from nbody_jobs.script import Job

from .runs import FAILED, FINISHED, QUEUED, UNFINISHED, UNTIMED, Run, read_run

# What nbody chooses by itself depends on the system. If one run needs these, all take them.
GENERAL_METHOD = {"solver": "tree", "precision": "double"}
GRAVITY_SYSTEMS = ("plummer", "galaxies", "cold-collapse")


class Plan(NamedTuple):
    kind: str  # strong or weak
    gpus: List[int]
    repeats: int
    arguments: List[str]
    directory: str  # where the study was started
    site: str
    overrides: Dict[str, str]


def load_plan(study: Path) -> Plan:
    path = study / "study.json"
    if not path.is_file():
        raise Problem(f"{study} holds no study; start one with 'strong' or 'weak'")
    try:
        return Plan(**json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise Problem(f"{path} is damaged: {error}") from error


def replace_file(path: Path, text: str) -> None:
    unfinished = path.with_name(f"{path.name}.{os.getpid()}.partial")
    unfinished.write_bytes(text.encode("utf-8", "replace"))
    unfinished.replace(path)


def save_plan(study: Path, plan: Plan) -> None:
    """A study may grow, but its runs must stay comparable."""
    if (study / "study.json").exists():
        old = load_plan(study)
        for field in ("kind", "arguments", "directory", "site"):
            if getattr(old, field) != getattr(plan, field):
                raise Problem(
                    f"{study} holds a study whose {field} is {getattr(old, field)}; "
                    "choose another -o"
                )
        for name in ("scheduler", "device"):
            if old.overrides[name] != plan.overrides[name]:
                raise Problem(
                    f"{study} holds a study with --{name} {old.overrides[name]}; choose another -o"
                )
        plan = plan._replace(
            gpus=sorted({*old.gpus, *plan.gpus}), repeats=max(old.repeats, plan.repeats)
        )
    replace_file(study / "study.json", json.dumps(plan._asdict(), indent=2) + "\n")


def has_option(arguments: Sequence[str], option: str) -> bool:
    return any(argument.split("=")[0] == option for argument in arguments)


def has_input_for_each_count(plan: Plan) -> bool:
    return any("{gpus}" in argument for argument in plan.arguments)


def arguments_of(plan: Plan) -> List[str]:
    arguments = list(plan.arguments)
    if plan.kind == "weak" and not has_input_for_each_count(plan):
        arguments += [] if "--per-rank" in arguments else ["--per-rank"]
    is_gravity = any(name in arguments for name in GRAVITY_SYSTEMS)
    if plan.kind == "weak" and is_gravity and not has_option(arguments, "--solver"):
        arguments += ["--solver", "tree"]  # known before any run, which spares a second wait
    # A run is timed in one piece, so a checkpoint serves only to measure the file system.
    if not has_option(arguments, "--checkpoint-every"):
        arguments.append("--no-checkpoint")
    return arguments


def arguments_for(plan: Plan, gpus: int) -> List[str]:
    return [argument.replace("{gpus}", str(gpus)) for argument in arguments_of(plan)]


def run_path(study: Path, gpus: int, repeat: int) -> Path:
    return study / f"gpus-{gpus}-run-{repeat}"


def job_for(plan: Plan, gpus: int, output: Path, method: Dict[str, str]) -> Job:
    arguments = arguments_for(plan, gpus)
    for name, value in method.items():
        arguments += [f"--{name}", value]
    return Job(arguments, Path(plan.directory), output.resolve(), gpus, chains=False)


def method_of(run: Run) -> Dict[str, str]:
    """The part of GENERAL_METHOD that a finished run took."""
    return {name: way for name, way in GENERAL_METHOD.items() if run.facts.get(f"--{name}") == way}


def common_method(runs: Sequence[Run]) -> Dict[str, str]:
    return dict(item for run in runs for item in method_of(run).items())


def text_of(path: Path) -> str:
    return path.read_text("utf-8", "replace").strip() if path.exists() else ""


def why_failed(path: Path, status: str) -> str:
    lines = [line for line in text_of(path / "job.stderr").splitlines() if line.strip("- ")]
    ours = [line.split("error: ", 1)[1] for line in lines if line.startswith("nbody: error: ")]
    return ours[0] if ours else " ".join([f"exit status {status}.", *lines[:3]])


def inspect_run(plan: Plan, path: Path, gpus: int) -> Run:
    job_id = "" if (path / "job.status").exists() else text_of(path / "job.id")
    if job_id and batch.is_queued(plan.overrides["scheduler"], job_id):
        return Run(path, gpus, QUEUED)
    # Read only now: the job may have ended while the queue was asked.
    status = text_of(path / "job.status")
    if status in ("", str(STOPPED)):
        return Run(path, gpus, UNFINISHED)
    if status != "0":
        return Run(path, gpus, FAILED, why_failed(path, status))
    run = read_run(path)
    if run and run.state == FINISHED:
        return run._replace(ranks=gpus)
    return Run(path, gpus, FAILED, run.error if run else "report.json is of a soak")


def inspect_runs(study: Path, plan: Plan) -> List[Run]:
    """Every count once before any twice: half a study then has a whole curve."""
    runs = [
        inspect_run(plan, run_path(study, gpus, repeat), gpus)
        for repeat in range(1, plan.repeats + 1)
        for gpus in plan.gpus
    ]
    method = common_method(runs)
    needed = " and ".join(f"--{name} {value}" for name, value in method.items())
    return [
        run._replace(state=UNFINISHED, error=f"other runs take {needed}", timing=UNTIMED)
        if run.state == FINISHED and method_of(run) != method
        else run
        for run in runs
    ]


def forget_outcome(run: Run) -> None:
    if run.path.exists():
        shutil.rmtree(run.path)
    run.path.mkdir()
