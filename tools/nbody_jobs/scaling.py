"""Runs nbody on 1 to N GPUs, and gathers the reports into scaling.csv and scaling.html."""

import argparse
import errno
import fcntl
import os
import sys
from pathlib import Path
from typing import IO, Dict, List, Sequence

from . import analysis, batch, errors, page, study
from .errors import Problem
from .script import CHECKS, check_arguments, script_for
from .sites import Settings, add_site_options, chosen_overrides, read_settings
from .study import Plan, Run
from .submit import add_nbody_arguments, count, nbody_arguments

MOST_RUNS = 1000
EXAMPLES = """examples:
  nbody-scaling strong --local --gpus 4 -o melt melt.h5 --steps 1000
  nbody-scaling weak --site squid --gpus 1,8,16,32 -o weak bench lj --cells 60
  nbody-scaling report weak
"""


def gpu_counts(text: str) -> List[int]:
    if "," in text:
        return sorted({count(item) for item in text.rstrip(",").split(",")})
    if "-" in text.lstrip("-"):
        first, last = sorted(count(item) for item in text.split("-", 1))
        return list(range(first, last + 1))
    most = count(text)
    return sorted({most, *(2**power for power in range(most.bit_length()))})


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="nbody-scaling",
        description=__doc__,
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    commands.required = True
    for kind, meaning in [
        ("strong", "the same system on each count"),
        ("weak", "a system that grows with the count: bench, or inputs named with {gpus}"),
    ]:
        start = commands.add_parser(kind, help=meaning, description=meaning, allow_abbrev=False)
        start.add_argument(
            "--gpus",
            type=gpu_counts,
            required=True,
            metavar="COUNTS",
            help="8 for 1,2,4,8; or a range such as 1-4; or a list",
        )
        start.add_argument("--repeats", type=count, default=3, metavar="N", help="of each (3)")
        start.add_argument(
            "-o",
            "--output",
            dest="study",
            type=Path,
            required=True,
            metavar="DIR",
            help="the study's directory; continued if it exists",
        )
        start.add_argument("--dry-run", action="store_true", help="print each count's script")
        add_site_options(start)
        add_nbody_arguments(start)
    resume = commands.add_parser("continue", help="start the runs that are not done or queued")
    resume.add_argument("study", type=Path, metavar="DIR")
    resume.add_argument("--retry-failed", action="store_true", help="and those that failed")
    report = commands.add_parser("report", help="gather what is there, and start nothing")
    report.add_argument("study", type=Path, metavar="DIR")
    return parser.parse_args()


def plan_from(options: argparse.Namespace) -> Plan:
    overrides = chosen_overrides(options)
    settings = read_settings(options.site, overrides)
    overrides.update(scheduler=settings["scheduler"], device=settings["device"])
    return Plan(
        options.command,
        options.gpus,
        options.repeats,
        nbody_arguments(options),
        os.getcwd(),
        settings["file"],
        overrides,
    )


def check_plan(plan: Plan) -> None:
    arguments = plan.arguments
    if not arguments or arguments[0] in CHECKS:
        raise Problem("say what to time: an input or bench; see --help")
    if len(plan.gpus) * plan.repeats > MOST_RUNS:
        raise Problem(f"a study takes up to {MOST_RUNS} runs; give fewer --gpus or --repeats")
    if study.has_option(arguments, "--checkpoint-every"):
        raise Problem("a run is timed in one piece, with no checkpoint; drop --checkpoint-every")
    grows = any("{gpus}" in argument for argument in arguments)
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
    script = script_for(study.job_for(plan, run.gpus, run.path, method), settings)
    print(f"{run.path.name}: ", end="", flush=True)
    if settings["scheduler"] != "none":
        job_id = batch.submit(settings["scheduler"], script, run.path)
        (run.path / "job.id").write_text(job_id + "\n")
        print(f"job {job_id}")
        return True
    with (run.path / "job.log").open("wb") as log:
        ending = batch.run_here(script, log)
    outcome = study.inspect_run(run.path.parent, plan, run.gpus, run.repeat)
    print(f"{outcome.state}: {outcome.error}" if outcome.error else outcome.state)
    return not ending.interrupted and outcome.state != study.UNFINISHED


def start_runs(directory: Path, states: Sequence[str]) -> None:
    plan = study.load_plan(directory)
    settings = read_settings(plan.site, plan.overrides)
    # Left alone, the ranks of every count would fill the machine, and the curve would be flat.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    runs = study.inspect_runs(directory, plan)
    if analysis.finished_runs(runs):
        print(f"kept from before, and not run again: {analysis.when_measured(runs)}")
    pending = [run for run in runs if run.state in states]
    while pending:
        method = study.common_method(runs)
        if not all(start_run(plan, settings, run, method) for run in pending):
            return
        # A run that finished just now may show that others need another solver or precision.
        runs = study.inspect_runs(directory, plan)
        if study.common_method(runs) == method:
            return
        pending = [run for run in runs if run.state == study.UNFINISHED]


def begin(directory: Path, plan: Plan) -> None:
    study.save_plan(directory, plan)
    runs = study.inspect_runs(directory, study.load_plan(directory))
    if all(run.state in (study.FINISHED, study.FAILED) for run in runs):
        raise Problem(
            f"{directory} holds this study, with nothing left to run; choose another -o to measure "
            "it again, or use 'report' or 'continue --retry-failed'"
        )
    start_runs(directory, [study.UNFINISHED])


def gather(directory: Path) -> int:
    plan = study.load_plan(directory)
    runs = study.inspect_runs(directory, plan)
    study.replace_file(directory / "scaling.csv", analysis.csv_table(runs))
    study.replace_file(directory / "scaling.html", page.html_page(plan, runs))

    rows = page.summary_rows(plan, analysis.points_of(runs))
    widths = [max(len(cell) for cell in column) for column in zip(*rows)]
    for row in rows:
        print("  ".join(cell.rjust(width) for cell, width in zip(row, widths)))
    print(analysis.hash_verdict(plan.kind, runs))
    if analysis.finished_runs(runs):
        print(analysis.when_measured(runs))
    print(f"wrote {directory / 'scaling.csv'} and {directory / 'scaling.html'}")
    states = {run.state for run in runs}
    if study.QUEUED in states:
        print(f"when the jobs have run: nbody-scaling report {directory}")
    if study.UNFINISHED in states:
        print(f"to go on: nbody-scaling continue {directory}")
    if not analysis.hashes_agree(plan.kind, runs):
        return errors.DIFFERS
    if study.FAILED in states:
        return errors.FAILED
    return errors.STOPPED if study.UNFINISHED in states else 0


def scaling() -> int:
    options = parse_options()
    if options.command == "continue":
        study.load_plan(options.study)
        with locked(options.study):
            start_runs(options.study, [study.UNFINISHED] + [study.FAILED] * options.retry_failed)
    elif options.command != "report":
        plan = plan_from(options)
        check_plan(plan)
        scripts = scripts_of(plan, options.study)
        if options.dry_run:
            sys.stdout.buffer.write(os.fsencode("\n".join(scripts)))
            return 0
        options.study.mkdir(parents=True, exist_ok=True)
        with locked(options.study):
            begin(options.study, plan)
    return gather(options.study)


def main() -> int:
    return errors.run_command("nbody-scaling", scaling)
