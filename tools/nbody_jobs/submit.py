"""Queues a run of nbody that goes on from job to job until it is done.

It also queues verify, devices and soak.
"""

import argparse
import os
import sys
from pathlib import Path
from typing import List

from . import batch
from .errors import Problem, run_command
from .script import Job, check_arguments, script_for
from .sites import add_site_options, chosen_overrides, read_settings

MOST_GPUS = 100_000
EXAMPLES = """examples:
  nbody-submit --site gowonda --gpus 2 --walltime 02:00:00 melt.h5 --steps 1000000
  nbody-submit --scheduler slurm --nodes 2 --dry-run bench lj --cells 100
  nbody-submit --site squid --nodes 2 --walltime 04:00:00 -o burn-in soak
"""


def count(text: str) -> int:
    if not text.strip().isdecimal() or not 1 <= int(text) <= MOST_GPUS:
        raise argparse.ArgumentTypeError(
            f"'{text}' is not a positive whole number up to {MOST_GPUS:,}"
        )
    return int(text)


def add_nbody_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "arguments",
        nargs=argparse.REMAINDER,
        metavar="INPUT.h5 | bench SYSTEM ...",
        help="this and all that follows goes to nbody",
    )


def nbody_arguments(options: argparse.Namespace) -> List[str]:
    """What follows -- is an input, even if it looks like an option."""
    words: List[str] = options.arguments
    if len(words) > 1 and words[0] == "--":
        words = words[1:]
    return [f"./{words[0]}", *words[1:]] if words and words[0].startswith("-") else words


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="nbody-submit",
        usage="%(prog)s [options] (INPUT.h5 | bench SYSTEM) [nbody's options]",
        description=__doc__,
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--gpus", type=count, metavar="N", help="in all (1, or all of --nodes)")
    parser.add_argument("--nodes", type=count, metavar="N", help="(as few as hold the GPUs)")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="DIR", help="continued if it exists (nbody-ID.out)"
    )
    parser.add_argument("--dry-run", action="store_true", help="print the script and stop")
    add_site_options(parser)
    add_nbody_arguments(parser)
    return parser.parse_args()


def submit() -> int:
    options = parse_options()
    settings = read_settings(options.site, chosen_overrides(options))
    arguments = nbody_arguments(options)
    check_arguments(arguments, Path.cwd())
    if "$" in settings["results"]:
        raise Problem(f"results is {settings['results']} in {settings['file']}; set that variable")
    ranks = options.gpus or (options.nodes * int(settings["gpus_per_node"]) if options.nodes else 1)
    job = Job(arguments, Path.cwd(), options.output, ranks, options.nodes)
    script = script_for(job, settings)
    if options.dry_run:
        sys.stdout.buffer.write(os.fsencode(script))
        return 0
    if settings["scheduler"] == "none":
        return batch.run_here(script).status
    results = Path(settings["results"])
    job_id = batch.submit(settings["scheduler"], script, results)
    output = options.output or results / f"nbody-{job_id.split('.')[0]}.out"
    print(f"submitted job {job_id}; results go to {output}, and its log to {results.resolve()}")
    return 0


def main() -> int:
    return run_command("nbody-submit", submit)
