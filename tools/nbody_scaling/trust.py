"""Reasons why a study's timings may mislead."""

from typing import Dict, Iterator, List, Sequence

from . import facts
from .analysis import Point, Study
from .findings import DOUBTFUL, GOOD, Finding, count_of
from .runs import Run, is_old, timed_runs

LEAST_SECONDS = 2
MOST_CORE_WAIT = 0.05
MOST_SPREAD = 1.1


def mixtures(runs: Sequence[Run]) -> Iterator[str]:
    values = facts.values_of(run.facts for run in runs)
    values["GPU"] = sorted({model for met in values.get("GPU", []) for model in met.split(", ")})
    mixed = {*facts.differing(run.facts for run in runs), "GPU"}
    for what, names in [
        ("builds", facts.BUILD + facts.LIBRARIES),
        ("cards", ["GPU"]),
        ("machines", ["CPU", "SIMD"]),
        ("settings", ["threads", "transport", "--transport", "--kernel", "--loopback"]),
    ]:
        found = [
            f"{name} {facts.some_of(values[name])}"
            for name in names
            if name in mixed and len(values[name]) > 1
        ]
        if found:
            yield f"mixed {what}: {'; '.join(found)}"


def shared_nodes(runs: Sequence[Run]) -> Iterator[str]:
    latest: Dict[str, Run] = {}  # the run that ends last on each host

    def end_of(run: Run) -> float:
        return run.started + run.timing.duration

    for run in sorted((run for run in runs if not is_old(run)), key=lambda run: run.started):
        for host in run.facts.get("hosts", "").split(", "):
            other = latest.get(host)
            if other and end_of(other) - run.started > 0.01 * run.timing.duration:
                yield f"shared nodes: {other.path.name} and {run.path.name} ran at once on {host}"
                return
            latest[host] = run


def shared_devices(runs: Sequence[Run]) -> Iterator[str]:
    crowd = max(run.report["hardware"].get("ranks_per_gpu") or 0 for run in runs)
    if crowd > 1:
        yield f"shared cards: up to {crowd} ranks ran on one GPU"
    starved = max(runs, key=lambda run: run.timing.measures.get("core_wait", 0))
    share = starved.timing.measures.get("core_wait", 0)
    if share > MOST_CORE_WAIT:
        yield f"shared cores: a rank of {starved.path.name} had no core for {share:.0%} of the time"


def poor_timings(study: Study, points: Sequence[Point]) -> Iterator[str]:
    shortest = min(run.timing.seconds for run in timed_runs(study.runs))
    if shortest < LEAST_SECONDS:
        yield f"timings too short: down to {shortest:.2g} s, where {LEAST_SECONDS} s are needed"
    rates = [(point.values("rate"), point.ranks) for point in points if point.results]
    spread, ranks = max((max(own) / min(own), ranks) for own, ranks in rates)
    if spread > MOST_SPREAD:
        yield f"repeats far apart: a factor of {spread:.2f} on {count_of(study, ranks)}"


def doubts_of_release(runs: Sequence[Run]) -> Iterator[str]:
    old = [run for run in runs if is_old(run)]
    if old:
        yield "reports of release 0.1.0, which show no build, date or sharing of nodes and cores"
    if any(run.facts["device"] == "gpu" for run in old):
        yield "GPU phases of release 0.1.0, in which 'forces' holds transfers and waiting too"


def trust(study: Study, points: Sequence[Point]) -> List[Finding]:
    runs = timed_runs(study.runs)
    if not runs:
        return []
    doubts = [
        *mixtures(runs),
        *shared_nodes(runs),
        *shared_devices(runs),
        *poor_timings(study, points),
        *doubts_of_release(runs),
    ]
    if doubts:
        return [Finding(DOUBTFUL, f"Not to be trusted, for {doubt}.") for doubt in doubts]
    is_repeated = all(len(point.results) != 1 for point in points)
    repeats = "repeats agree" if is_repeated else "but without repeats the scatter is unknown"
    return [Finding(GOOD, f"One build and kind of machine, no sign of sharing, {repeats}.")]
