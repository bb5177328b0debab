"""Finds where the level of a noisy series changed for good."""

import math
from itertools import accumulate
from statistics import median
from typing import Iterator, List, Sequence, Tuple

LASTING = 3  # so many values in a row make a level; fewer are outliers
LEAST_CHANGE = 0.03
LEAST_SCATTER = 0.003


def scatter_of(logs: Sequence[float]) -> float:
    """A standard deviation from the gaps between neighbours, of which a step spoils only one."""
    gaps = sorted(abs(after - before) for before, after in zip(logs, logs[1:])) or [0]
    usual = [gap for gap in gaps if gap <= 4 * median(gaps)]
    return max(math.sqrt(sum(gap**2 for gap in usual) / len(usual) / 2), LEAST_SCATTER)


def without_dips(logs: Sequence[float], scatter: float) -> List[float]:
    """A value that is far too low to be part of any lasting level is raised to its neighbours."""
    tops = [max(logs[first : first + LASTING]) for first in range(max(len(logs) - LASTING, 0) + 1)]
    floors = [min(tops[max(place - LASTING + 1, 0) : place + 1]) for place in range(len(logs))]
    return [value if floor - value < 3 * scatter else floor for value, floor in zip(logs, floors)]


def without_outliers(logs: Sequence[float], scatter: float) -> List[float]:
    mirrored = [-value for value in without_dips(logs, scatter)]
    return [-value for value in without_dips(mirrored, scatter)]


def windows(first: int, end: int) -> Iterator[Tuple[int, int]]:
    """The whole, then overlapping halves, quarters and so on: in the whole, a short dip is lost."""
    width = end - first
    while width >= 2 * LASTING:
        for start in range(first, end - width, width // 2):
            yield start, start + width
        yield end - width, end
        width //= 2


class Series:
    def __init__(self, values: Sequence[float]) -> None:
        logs = [math.log(value) for value in values]
        self.scatter = scatter_of(logs)
        self.sums = [0, *accumulate(without_outliers(logs, self.scatter))]
        # In standard errors. Few values tell the scatter poorly, and many give chance more tries.
        count = len(values)
        self.threshold = 3.5 + 0.25 * math.log(count) + 14 / count

    def score(self, first: int, cut: int, end: int) -> float:
        """The difference of the means before and after the cut, in standard errors."""
        before = (self.sums[cut] - self.sums[first]) / (cut - first)
        after = (self.sums[end] - self.sums[cut]) / (end - cut)
        if abs(after - before) < LEAST_CHANGE:
            return 0
        return abs(after - before) / self.scatter / math.sqrt(1 / (cut - first) + 1 / (end - cut))

    def scores(self, first: int, end: int) -> List[Tuple[float, int]]:
        cuts = range(first + LASTING, end - LASTING + 1)
        return [(self.score(first, cut, end), cut) for cut in cuts]

    def cuts(self) -> List[int]:
        """Binary segmentation."""
        found, pending = [], [(0, len(self.sums) - 1)]
        while pending:
            first, end = pending.pop()
            tried = (scored for window in windows(first, end) for scored in self.scores(*window))
            score, cut = max(tried, default=(0, 0))
            if score > self.threshold:
                found.append(cut)
                pending += [(first, cut), (cut, end)]
        return sorted(found)


def find_changes(values: Sequence[float], events: Sequence[int]) -> List[int]:
    """The first place of each new level. Scatter blurs it, so of the places that fit about as well
    it takes the one with most `events`: the number of things that are known to be new there."""
    if not values:
        return []
    series = Series(values)
    edges = [0]
    cuts = series.cuts()
    for end in [*cuts[1:], len(values)][: len(cuts)]:
        scores = series.scores(edges[-1], end)
        best = max(scores, default=(0, 0))[0]
        if best > series.threshold:
            # Within a likelihood ratio of e^3.
            likely = [(events[cut], score, cut) for score, cut in scores if score**2 > best**2 - 6]
            edges.append(max(likely)[2])
    return edges[1:]
