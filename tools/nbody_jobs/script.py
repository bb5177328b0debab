"""Fills in a script from jobs/, so that it needs no options and no environment."""

import os
import re
import shlex
from pathlib import Path
from typing import List, NamedTuple, Optional, Sequence

from .errors import Problem
from .schedulers import scheduler_named, shape_of
from .sites import JOBS, Settings

# nbody's commands that take no input file
CHECKS = ("verify", "devices", "soak")
COMMANDS = ("bench", *CHECKS)


class Job(NamedTuple):
    arguments: Sequence[str]
    directory: Path  # what relative paths in the arguments start from
    output: Optional[Path]
    ranks: int
    nodes: Optional[int] = None
    chains: bool = True  # or else the wall time is a failure


def check_arguments(arguments: Sequence[str], directory: Path) -> None:
    """Finds now what would otherwise fail after the wait in the queue."""
    if not arguments:
        raise Problem("say what to run: an input file, or bench and a system; see --help")
    own = "output|device|gpus|nodes|site|dry-run" + ("" if arguments[0] == "soak" else "|walltime")
    for argument in arguments:
        if re.fullmatch(rf"-o|--({own})(=.*)?", argument):
            raise Problem(f"put {argument} before {arguments[0]}; all that follows goes to nbody")
        if argument == "--overwrite" and arguments[0] != "soak":
            raise Problem("a job continues what is in its output; name a new one to start again")
    if arguments[0] not in COMMANDS and not (directory / arguments[0]).is_file():
        raise Problem(f"there is no input file {arguments[0]} in {directory}")


def quoted(value: object) -> str:
    """On one line, where neither a scheduler nor the next job can take it for something else."""
    return shlex.quote(str(value)).replace("\n", "'$'\\n''")


def tuning_lines() -> List[str]:
    """PBS and NQSV pass no variables on. These are those of tuning_variables in launcher.sh."""
    return [
        f"[[ -v {name} ]] || export {name}={quoted(value)}"
        for name, value in sorted(os.environ.items())
        if re.fullmatch(r"(NCCL|CUDA|UCX)_\w+", name, re.ASCII) and name != "CUDA_VISIBLE_DEVICES"
    ]


def request_lines(job: Job, settings: Settings) -> List[str]:
    variables = {
        "JOBS": JOBS,
        "SITE": settings["file"],
        "DEVICE": settings["device"],
        "RANKS": job.ranks,
        "DIRECTORY": job.directory,
        "OUTPUT": job.output or "",
    }
    if settings["scheduler"] == "none":
        variables["WALLTIME"] = settings["walltime"]
    if not job.chains:
        variables["ONE_PIECE"] = "yes"
    lines = tuning_lines() + [f"NBODY_{name}={quoted(value)}" for name, value in variables.items()]
    return [*lines, "set -- " + " ".join(quoted(argument) for argument in job.arguments)]


def directive_lines(job: Job, settings: Settings) -> List[str]:
    if settings["scheduler"] == "none":
        if (job.nodes or 1) > 1:
            raise Problem("without a scheduler there is only this node; leave out --nodes")
        return []
    scheduler = scheduler_named(settings["scheduler"])
    directives = scheduler.directives(shape_of(settings, job.ranks, job.nodes), settings)
    return [f"{scheduler.prefix} {text}" for text in [*directives, settings["directives"]] if text]


def script_for(job: Job, settings: Settings) -> str:
    name = "local" if settings["scheduler"] == "none" else settings["scheduler"]
    header, body = (JOBS / f"{name}.sh").read_text().split("\n\n", 1)
    title = header.splitlines()[:2]
    return "\n".join(
        [*title, *directive_lines(job, settings), "", *request_lines(job, settings), "", body]
    )
