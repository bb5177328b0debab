"""A run as its directory tells it, and the runs under a folder."""

import csv
import json
import math
import os
import re
from datetime import datetime, timezone
from pathlib import Path
from typing import Any, Dict, Iterable, Iterator, List, NamedTuple, Optional, Sequence, Tuple

from .facts import Facts, counted, facts_of, printable

FINISHED = "finished"
FAILED = "failed"
QUEUED = "queued"
UNFINISHED = "unfinished"  # never begun, stopped, killed, or run by another method than the rest

COMPUTING = ("forces", "lists", "tree", "mesh", "fft")
TRANSFER = ("halo", "transpose", "migrate", "reduce")
PHASES = (*COMPUTING, *TRANSFER, "wait")

# Any of these shows that a run began in a directory.
TRACES = {"report.json", "run.lock", "thermo.csv", "job.status"}
DAMAGE = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError, RecursionError)


class Timing(NamedTuple):
    rate: float
    work: float  # of one particle-step: interactions in open gravity, and otherwise 1
    seconds: float  # of the step loop
    duration: float  # of the whole run
    phases: Dict[str, float]  # milliseconds a step, mean over ranks
    measures: Dict[str, float]  # by their names in the CSV; lacks what was not measured


UNTIMED = Timing(0, 0, 0, 0, {}, {})


class Run(NamedTuple):
    path: Path
    ranks: int
    state: str
    error: str = ""
    report: Dict[str, Any] = {}  # noqa: RUF012
    facts: Facts = {}  # noqa: RUF012
    timing: Timing = UNTIMED
    started: float = 0  # seconds since 1970


class Rank(NamedTuple):
    number: int
    host: str
    particles: float
    pairs: float
    computing: float
    transfer: float
    wait: float
    core_wait: float

    def __str__(self) -> str:
        return f"rank {self.number} on {printable(self.host)}"


def number(value: Any) -> float:
    if not 0 <= float(value) < 1e100:
        raise ValueError(f"{value} is no measurement")
    return float(value)


def imbalance(spread: Dict[str, float]) -> float:
    return spread["max"] / spread["mean"] - 1 if spread["mean"] else 0.0


def measures_of(report: Dict[str, Any]) -> Dict[str, float]:
    efficiency, checkpoints = report.get("efficiency", {}), report.get("checkpoints", {})
    core_wait = (report.get("core_wait") or {}).get("max")
    measures = {
        "load_balance": efficiency.get("load_balance"),
        "communication": efficiency.get("communication"),
        "core_wait": core_wait and core_wait / report["loop_seconds"],
        "joules": report.get("joules"),
        "checkpoint_gb_per_second": checkpoints.get("gb_per_second"),
    }
    return {
        "force_imbalance": imbalance(report["phases"]["forces"]),
        "particle_imbalance": imbalance(report["particles_per_rank"]),
        **{name: number(value) for name, value in measures.items() if value is not None},
    }


def timing_of(report: Dict[str, Any]) -> Timing:
    if not report["rate"]:
        return UNTIMED
    rate, seconds = number(report["rate"]), number(report["loop_seconds"])
    means = {name: number(spread["mean"]) for name, spread in report["phases"].items()}
    if not seconds * sum(means.get(name, 0) for name in COMPUTING):
        raise ValueError("it has a rate but no time")
    return Timing(
        rate,
        1 if "treepm" in report else number(report.get("interactions_per_second") or rate) / rate,
        seconds,
        sum(means.values()),
        {name: 1000 * means[name] / report["steps_timed"] for name in PHASES if name in means},
        measures_of(report),
    )


def is_old(run: Run) -> bool:
    """Release 0.1.0 recorded no date, build, waiting or table of ranks."""
    return "provenance" not in run.report


def start_of(path: Path, report: Dict[str, Any]) -> float:
    """Without a date of its own, a run has that in its path, which outlasts a copy of its files."""
    if "provenance" in report:
        whole, _, fraction = report["provenance"]["started"].partition(".")
        started = datetime.strptime(whole[:19], "%Y-%m-%dT%H:%M:%S").replace(tzinfo=timezone.utc)
        return started.timestamp() + float(f"0.{fraction[:3].rstrip('Z')}")
    written = (path / "report.json" if report else path).stat().st_mtime
    days = re.findall(r"(?<!\d)(20\d\d)-?(0[1-9]|1[0-2])-?([0-3]\d)(?!\d)", str(path))
    if not days:
        return written
    year, month, day = map(int, days[-1])
    month_began = datetime(year, month, 1, tzinfo=timezone.utc).timestamp()
    return month_began + 86400 * (day - 1) + math.fmod(written, 86400)


def date_of(moment: float) -> str:
    return datetime.fromtimestamp(moment, timezone.utc).strftime("%Y-%m-%d %H:%M")


def run_from(path: Path, report: Dict[str, Any]) -> Run:
    timing = timing_of(report)
    error = printable(str(report["error"] or ("" if timing.rate else "no step was timed")))
    state = FAILED if error else FINISHED
    if report["status"] == "stopped":
        state, error = UNFINISHED, f"stopped at step {report['step']}"
    report = {**report, "hash": str(report["hash"] or ""), "step": int(report["step"])}
    ranks = max(int(report["ranks"]), 1)
    return Run(path, ranks, state, error, report, facts_of(report), timing, start_of(path, report))


def read_run(path: Path) -> Optional[Run]:
    """None for a soak, whose report has the same name."""
    try:
        report = json.loads((path / "report.json").read_bytes())
        return None if "suspects" in report else run_from(path, report)
    except FileNotFoundError:
        state, error = UNFINISHED, "no report.json: the run was killed or refused, or is going on"
    except (OSError, *DAMAGE) as damage:
        state, error = FAILED, f"report.json is unreadable or damaged: {damage!r}"
    return Run(path, 0, state, error, started=start_of(path, {}))


def by_number(name: str) -> str:
    """Sorts run-9 before run-10."""
    return re.sub(r"\d+", lambda digits: digits.group().zfill(20), name)


def directories_under(folder: Path) -> Iterator[Path]:
    """Those of runs. Links are followed, but no directory is entered twice."""
    seen = set()
    for directory, below, files in os.walk(folder, followlinks=True):
        below.sort(key=lambda name: (Path(directory, name).is_symlink(), by_number(name)))
        if os.path.realpath(directory) in seen:
            below.clear()
        elif TRACES.intersection(files):
            yield Path(directory)
        seen.add(os.path.realpath(directory))


def runs_under(folder: Path) -> List[Run]:
    """Oldest first. A copy of a report counts once."""
    runs: Dict[object, Run] = {}
    for run in filter(None, map(read_run, directories_under(folder))):
        runs.setdefault(run.path if is_old(run) else repr(run.report), run)
    return sorted(runs.values(), key=lambda run: run.started)


def rank_from(row: Dict[str, str]) -> Rank:
    return Rank(
        int(row["rank"]),
        row["host"],
        number(row["particles"]),
        number(row["pairs"]),
        sum(number(row[name]) for name in COMPUTING if name in row),
        sum(number(row[name]) for name in TRANSFER if name in row),
        number(row["wait"]),
        0 if "nan" in row["core_wait"] else number(row["core_wait"] or 0),
    )


def read_ranks(run: Run) -> List[Rank]:
    """Empty unless ranks.csv is there and whole."""
    try:
        with (run.path / "ranks.csv").open(encoding="utf-8-sig", errors="replace") as file:
            ranks = [rank_from(row) for row in csv.DictReader(file)]
    except (OSError, csv.Error, *DAMAGE):
        return []
    return ranks if len(ranks) == run.ranks and any(rank.computing for rank in ranks) else []


def timed_runs(runs: Iterable[Run]) -> List[Run]:
    """Also those that stopped early or failed a check, as a slow night does."""
    return [run for run in runs if run.timing.rate]


def when_measured(runs: Sequence[Run]) -> str:
    starts = sorted(run.started for run in runs)
    first, last = date_of(starts[0]), date_of(starts[-1])
    return f"{counted(len(starts), 'run')} measured {first}{f' to {last}' * (last != first)} UTC"


def grouped(runs: Sequence[Run], names: Sequence[str]) -> List[List[Run]]:
    """Runs that differ in none of these facts, in their order."""
    # A fact that a run lacks differs from nothing, so only the others can be looked up.
    common = [name for name in names if all(name in run.facts for run in runs)]
    groups: List[List[Run]] = []
    alike: Dict[Tuple[str, ...], List[Tuple[List[Run], Facts]]] = {}
    for run in runs:
        own = {name: run.facts[name] for name in names if name in run.facts}
        candidates = alike.setdefault(tuple(own[name] for name in common), [])
        for group, facts in candidates:
            if all(facts.get(name, value) == value for name, value in own.items()):
                group.append(run)
                facts.update(own)
                break
        else:
            groups.append([run])
            candidates.append((groups[-1], own))
    return groups
