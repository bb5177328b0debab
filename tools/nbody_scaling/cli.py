"""Runs nbody on 1 to N GPUs and says where the efficiency went, or follows nightly runs."""

import argparse
import os
import sys
from pathlib import Path
from typing import List

from nbody_jobs import errors
from nbody_jobs.sites import add_site_options, chosen_overrides, read_settings
from nbody_jobs.submit import add_nbody_arguments, count, nbody_arguments

from . import gather, launch, study
from .runs import FAILED, UNFINISHED
from .study import Plan

EXAMPLES = """examples:
  nbody-scaling strong --local --gpus 4 -o melt melt.h5 --steps 1000
  nbody-scaling weak --site squid --gpus 1,8,16,32 -o weak bench lj --cells 60
  nbody-scaling report weak
  nbody-scaling report -o comparison a100 h100
  nbody-scaling history nightly
"""


def gpu_counts(text: str) -> List[int]:
    if "," in text:
        return sorted({count(item) for item in text.rstrip(",").split(",")})
    if "-" in text.lstrip("-"):
        first, last = sorted(count(item) for item in text.split("-", 1))
        return list(range(first, last + 1))
    most = count(text)
    return sorted({most, *(2**power for power in range(most.bit_length()))})


def add_study_options(start: argparse.ArgumentParser) -> None:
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


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="nbody-scaling",
        description=__doc__,
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    commands.required = True

    def command(name: str, meaning: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=meaning, description=meaning, allow_abbrev=False)

    add_study_options(command("strong", "the same system on each count"))
    add_study_options(
        command("weak", "a system that grows with the count: bench, or inputs named with {gpus}")
    )
    resume = command("continue", "start the runs that are not done or queued")
    resume.add_argument("study", type=Path, metavar="DIR")
    resume.add_argument("--retry-failed", action="store_true", help="and those that failed")
    report = command("report", "gather and compare studies, runs or folders of runs")
    history = command("history", "follow the runs under a folder over time")
    for reader in (report, history):
        reader.add_argument("folders", type=Path, nargs="+", metavar="DIR")
        reader.add_argument(
            "-o", "--output", type=Path, metavar="DIR", help="(DIR; with several, ./comparison)"
        )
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


def scaling() -> int:
    options = parse_options()
    if options.command in ("report", "history"):
        write = gather.report if options.command == "report" else gather.history
        return write(options.folders, options.output)
    if options.command == "continue":
        study.load_plan(options.study)
        with launch.locked(options.study):
            launch.start_runs(options.study, [UNFINISHED] + [FAILED] * options.retry_failed)
    else:
        plan = plan_from(options)
        launch.check_plan(plan)
        scripts = launch.scripts_of(plan, options.study)
        if options.dry_run:
            sys.stdout.buffer.write(os.fsencode("\n".join(scripts)))
            return 0
        options.study.mkdir(parents=True, exist_ok=True)
        with launch.locked(options.study):
            launch.begin(options.study, plan)
    return gather.report([options.study], None)


def main() -> int:
    # Names from a report are printed whatever the locale, and paths as they were given.
    sys.stdout = os.fdopen(sys.stdout.fileno(), "w", 1, "utf-8", "surrogateescape", closefd=False)
    return errors.run_command("nbody-scaling", scaling)
