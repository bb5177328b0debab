"""From a study's runs to the figures of each count."""

import math
from statistics import mean, median
from typing import Dict, List, NamedTuple, Optional, Sequence, TypeVar

from .causes import CAUSES, Split, split_of
from .runs import COMPUTING, Run, is_old, read_ranks, timed_runs

Item = TypeVar("Item")


class Study(NamedTuple):
    name: str  # of its directory
    kind: str  # strong or weak
    command: str
    workers: str  # GPUs or CPU ranks
    runs: List[Run]
    is_planned: bool  # by nbody-scaling, and not made by hand


class Result(NamedTuple):
    run: Run
    figures: Dict[str, float]  # by their columns in the CSV
    split: Optional[Split]
    lost: Dict[str, float]  # efficiency by cause; adds up to 1 - efficiency


class Point(NamedTuple):
    ranks: int
    runs: List[Run]
    results: List[Result]  # of those that were timed, slowest first

    def values(self, name: str) -> List[float]:
        return [result.figures[name] for result in self.results if name in result.figures]

    @property
    def typical(self) -> Result:
        return middle(self.results)[0]


def middle(ordered: Sequence[Item]) -> Sequence[Item]:
    """The one or two that make the median. Their parts add up, as medians of parts would not."""
    return ordered[(len(ordered) - 1) // 2 : len(ordered) // 2 + 1]


def mean_parts(wholes: Sequence[Dict[str, float]]) -> Dict[str, float]:
    if not wholes or not all(wholes):
        return {}
    return {name: mean(whole.get(name, 0) for whole in wholes) for name in wholes[0]}


def computing_share(run: Run) -> float:
    phases = run.timing.phases
    return sum(phases.get(name, 0) for name in COMPUTING) / sum(phases.values())


def split_if_measured(run: Run, ideal_seconds: float = math.inf) -> Optional[Split]:
    ranks = read_ranks(run)
    return split_of(run, ranks, ideal_seconds) if ranks else None


class Base:
    """The median run of the smallest count, which the others are held against."""

    def __init__(self, study: Study) -> None:
        # The work of a particle in gravity grows with the system.
        self.counts_interactions = study.kind == "weak"
        timed = timed_runs(study.runs)
        self.ranks = min(run.ranks for run in timed)
        self.is_alone = all(run.ranks == self.ranks for run in timed)
        runs = middle(sorted((run for run in timed if run.ranks == self.ranks), key=self.speed))
        self.median_speed = mean(map(self.speed, runs))
        self.computing_share = mean(map(computing_share, runs))
        splits = [split_if_measured(run) for run in runs]
        self.shares = mean_parts([split.shares if split else {} for split in splits])

    def speed(self, run: Run) -> float:
        return run.timing.rate * (run.timing.work if self.counts_interactions else 1)

    def result_of(self, run: Run) -> Result:
        speed_up = self.speed(run) / self.median_speed
        efficiency = speed_up * self.ranks / run.ranks
        ideal_share = efficiency * self.computing_share
        figures = {
            "rate": run.timing.rate,
            "speed_up": speed_up,
            "efficiency": efficiency,
            **run.timing.measures,
        }
        if not is_old(run):
            figures["computation_scaling"] = ideal_share / computing_share(run)
        ideal_seconds = ideal_share * run.timing.seconds if run.ranks > self.ranks else math.inf
        split = split_if_measured(run, ideal_seconds)
        # At full efficiency, each part would take as long for the same work as it does in the base.
        lost = {
            cause: split.shares[cause] - efficiency * self.shares[cause]
            for cause in CAUSES
            if split and self.shares
        }
        return Result(run, figures, split, split.overheads if split and self.is_alone else lost)


def points_of(study: Study) -> List[Point]:
    base = Base(study) if timed_runs(study.runs) else None
    points = []
    for ranks in sorted({run.ranks for run in study.runs} - {0}):
        runs = [run for run in study.runs if run.ranks == ranks]
        results = [base.result_of(run) for run in timed_runs(runs) if base]
        points.append(Point(ranks, runs, sorted(results, key=lambda one: one.figures["speed_up"])))
    return points


def lost_at(point: Point) -> Dict[str, float]:
    return mean_parts([result.lost for result in middle(point.results)])


def phases_at(point: Point) -> Dict[str, float]:
    return mean_parts([result.run.timing.phases for result in middle(point.results)])


def median_at(point: Point, name: str) -> Optional[float]:
    return median(point.values(name)) if point.values(name) else None
