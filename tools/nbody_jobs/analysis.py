"""From a study's runs to the figures of each GPU count."""

import csv
import io
import time
from statistics import median
from typing import Any, Dict, List, NamedTuple, Optional, Sequence

from .study import FINISHED, Run

OUTSIDE_THE_LOOP = ("setup", "warmup", "output")


class Figures(NamedTuple):
    particles: int
    rate: float
    speed_up: float
    efficiency: float
    force_imbalance: float
    particle_imbalance: float
    phases: Dict[str, float]  # milliseconds a step, mean over ranks


class Point(NamedTuple):
    gpus: int
    runs: List[Run]
    finished: List[Figures]
    typical: Optional[Figures]  # the median of each figure


def imbalance(spread: Dict[str, float]) -> float:
    return spread["max"] / spread["mean"] - 1 if spread["mean"] else 0.0


def finished_runs(runs: Sequence[Run]) -> List[Run]:
    return [run for run in runs if run.state == FINISHED]


def when_measured(runs: Sequence[Run]) -> str:
    ends = sorted((run.path / "report.json").stat().st_mtime for run in finished_runs(runs))
    first, last = (time.strftime("%Y-%m-%d %H:%M", time.localtime(ends[k])) for k in (0, -1))
    return f"{len(ends)} run(s) measured " + (first if first == last else f"{first} to {last}")


def baseline_gpus(runs: Sequence[Run]) -> int:
    return min((run.gpus for run in finished_runs(runs)), default=1)


def figures_of(run: Run, runs: Sequence[Run]) -> Figures:
    """A rate counts particle-steps, so one formula serves strong and weak scaling."""
    base = baseline_gpus(runs)
    base_rate = median(other.report["rate"] for other in finished_runs(runs) if other.gpus == base)
    report = run.report
    speed_up = report["rate"] / base_rate
    return Figures(
        particles=report["particles"],
        rate=report["rate"],
        speed_up=speed_up,
        efficiency=speed_up * base / run.gpus,
        force_imbalance=imbalance(report["phases"]["forces"]),
        particle_imbalance=imbalance(report["particles_per_rank"]),
        phases={
            name: 1000 * seconds["mean"] / report["steps_timed"]
            for name, seconds in report["phases"].items()
            if name not in OUTSIDE_THE_LOOP
        },
    )


def median_figures(repeats: Sequence[Figures]) -> Figures:
    return Figures(
        particles=repeats[0].particles,
        rate=median(one.rate for one in repeats),
        speed_up=median(one.speed_up for one in repeats),
        efficiency=median(one.efficiency for one in repeats),
        force_imbalance=median(one.force_imbalance for one in repeats),
        particle_imbalance=median(one.particle_imbalance for one in repeats),
        phases={
            name: median(one.phases.get(name, 0) for one in repeats) for name in repeats[0].phases
        },
    )


def points_of(runs: Sequence[Run]) -> List[Point]:
    points = []
    for gpus in sorted({run.gpus for run in runs}):
        own = [run for run in runs if run.gpus == gpus]
        finished = [figures_of(run, runs) for run in finished_runs(own)]
        points.append(Point(gpus, own, finished, median_figures(finished) if finished else None))
    return points


def hashes_of(runs: Sequence[Run]) -> List[str]:
    return sorted({run.report["hash"] for run in finished_runs(runs)})


def hashes_agree(kind: str, runs: Sequence[Run]) -> bool:
    """In a weak study, only the repeats of one count are the same system."""
    groups = [runs] if kind == "strong" else [point.runs for point in points_of(runs)]
    return all(len(hashes_of(group)) <= 1 for group in groups)


def hash_verdict(kind: str, runs: Sequence[Run]) -> str:
    finished = finished_runs(runs)
    if not hashes_agree(kind, runs):
        return "The hashes DIFFER: runs of the same system did not end in the same state."
    if kind == "strong" and len(finished) > 1:
        return f"All {len(finished)} finished runs gave the same hash, {hashes_of(runs)[0]}."
    if len(finished) > len({run.gpus for run in finished}):
        return "At each size, all finished repeats gave the same hash."
    return "No two finished runs have the same system, so no hashes were compared."


def as_text(cell: str) -> str:
    """A spreadsheet would take such a cell for a formula."""
    return "'" + cell if cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell


def csv_table(runs: Sequence[Run]) -> str:
    rows = []
    for run in sorted(runs, key=lambda run: (run.gpus, run.repeat)):
        row: Dict[str, Any] = {"gpus": run.gpus, "repeat": run.repeat, "status": run.state}
        if run.state == FINISHED:
            figures = figures_of(run, runs)._asdict()
            phases = figures.pop("phases")
            row.update(nodes=run.report["hardware"]["nodes"], **figures)
            row.update({name: run.report[name] for name in ("device", "transport", "hash")})
            row.update({f"{name}_ms": spent for name, spent in phases.items()})
        rows.append({**row, "error": as_text(run.error)})
    columns = ["gpus", "repeat", "status", "nodes", *Figures._fields[:-1]]
    columns += ["device", "transport", "hash"]
    columns += dict.fromkeys(name for row in rows for name in row if name.endswith("_ms"))
    table = io.StringIO()
    writer = csv.DictWriter(table, [*columns, "error"], lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return table.getvalue()
