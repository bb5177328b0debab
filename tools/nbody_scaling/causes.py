"""Divides a run's step loop into computing and the causes of all else."""

import math
from statistics import median_low
from typing import Dict, List, NamedTuple, Sequence

from .facts import some_of
from .runs import Rank, Run

# By their columns in the CSV. Only growth against the smallest count makes computation a loss.
CAUSES = {
    "slow_rank": "a slow rank",
    "uneven_system": "an uneven system",
    "shared_cores": "shared cores",
    "transfer": "transfer",
    "jitter": "jitter",
    "computation": "computation that does not scale",
}


class Split(NamedTuple):
    shares: Dict[str, float]  # of the step loop; they add up to 1
    evidence: Dict[str, str]

    @property
    def overheads(self) -> Dict[str, float]:
        """With no other count to hold a run against, all but its computing is lost."""
        return {**self.shares, "computation": 0}


def mean(values: Sequence[float]) -> float:
    """That of statistics is exact, and too slow for thousands of ranks."""
    return sum(values) / len(values)


def computing_on_a_core(rank: Rank, seconds: float, at_least: float) -> float:
    """No rank has computed for longer than it had a core, but its GPU may have gone on without."""
    return min(rank.computing, seconds, max(seconds - rank.core_wait, at_least))


def at_the_usual_pace(ranks: Sequence[Rank], times: Sequence[float]) -> List[float]:
    """Each rank's time, less what neither its pairs nor its particles explain."""
    # An empty rank has no pace: its time is what any step costs.
    explained = [[0 if rank.particles else time for rank, time in zip(ranks, times)]]
    for loads in ([rank.pairs for rank in ranks], [rank.particles for rank in ranks]):
        pace = median_low([time / load for time, load in zip(times, loads) if load] or [0])
        explained.append([pace * load for load in loads])
    return [min(time, max(others)) for time, *others in zip(times, *explained)]


def slow_ranks(ranks: Sequence[Rank], times: Sequence[float], usual: Sequence[float]) -> str:
    excess = [time - expected for time, expected in zip(times, usual)]
    worst = excess.index(max(excess))
    ratio = times[worst] / usual[worst] if usual[worst] else math.inf
    text = f"{ranks[worst]} takes {ratio:.2f} times as long for its work"
    alike = [
        str(rank)
        for place, rank in enumerate(ranks)
        if place != worst and excess[place] > excess[worst] / 2
    ]
    return f"{text} as the usual rank" + (f", as nearly do {some_of(alike, 3)}" if alike else "")


def heaviest_rank(ranks: Sequence[Rank], usual: List[float]) -> str:
    rank = ranks[usual.index(max(usual))]
    pairs = rank.pairs / (mean([other.pairs for other in ranks]) or 1)
    particles = rank.particles / (mean([other.particles for other in ranks]) or 1)
    return f"{rank} has {pairs:.2f} times the mean's pairs and {particles:.2f} times its particles"


def transfers(run: Run, rank: Rank) -> str:
    link = (
        "a slow link or too little work to hide it" if run.ranks > 1 else "copies within the rank"
    )
    spent = 1000 * rank.transfer / run.report["steps_timed"]
    return f"{spent:.3g} ms a step go to halos, migration and reductions, from {link}"


def split_of(run: Run, ranks: Sequence[Rank], ideal_seconds: float) -> Split:
    """`ideal_seconds` is what a rank would compute for at the pace of the smallest count."""
    seconds = run.timing.seconds
    at_least = ideal_seconds if run.facts["device"] == "gpu" else 0
    times = [computing_on_a_core(rank, seconds, at_least) for rank in ranks]
    usual = at_the_usual_pace(ranks, times)
    busiest = ranks[times.index(max(times))]
    starved = max(ranks, key=lambda rank: rank.core_wait)
    # A rank that lacks a core while it waits for the busiest costs nothing.
    shared = min(starved.core_wait, seconds - max(times))
    rest = seconds - max(times) - shared
    # Even the busiest rank waits, in the steps in which another is slower.
    jitter = rest * busiest.wait / (busiest.wait + busiest.transfer or 1)
    parts = {
        "slow_rank": max(times) - max(usual),
        "uneven_system": max(usual) - mean(usual),
        "shared_cores": shared,
        "transfer": rest - jitter,
        "jitter": jitter,
        "computation": mean(usual),
    }
    evidence = {
        "slow_rank": slow_ranks(ranks, times, usual),
        "uneven_system": heaviest_rank(ranks, usual),
        "shared_cores": f"{starved} had no core for {starved.core_wait / seconds:.0%} of the time",
        "transfer": transfers(run, busiest),
        "jitter": "the slowest rank changes from step to step",
        "computation": f"the same work takes {mean(usual) / ideal_seconds:.2f} times as long",
    }
    return Split({cause: part / seconds for cause, part in parts.items()}, evidence)
