"""The figures of one study, or of several in the same axes."""

from statistics import median
from typing import Callable, Dict, List, NamedTuple, Sequence

from .analysis import Point, Study, lost_at, phases_at
from .causes import CAUSES
from .charts import (
    BLUE,
    COUNTS,
    GREEN,
    GREY,
    NAMES,
    ORANGE,
    PHASE_COLOURS,
    PINK,
    RANKS,
    RED,
    Chart,
    Line,
    colour_of,
    rate_unit,
    stack_of,
)
from .findings import count_of, worst_point
from .runs import FAILED, read_ranks

FACTORS = {"load_balance": "o-", "communication": "s--", "computation_scaling": "^:"}
CAUSE_COLOURS = dict(zip(CAUSES, (RED, GREEN, PINK, ORANGE, GREY, BLUE)))
RANK_COLOURS = {"computing": BLUE, "transfer": ORANGE, "wait": GREY}


class Curve(NamedTuple):
    """A study among those on a page. One that is alone has no letter and no label."""

    letter: str
    label: str
    colour: str
    study: Study
    points: List[Point]

    @property
    def title(self) -> str:
        return f"{self.letter}: {self.label}" if self.letter else ""

    @property
    def measured(self) -> List[Point]:
        return [point for point in self.points if point.results]


def line_of(curve: Curve, column: str, unit: float) -> Line:
    points = [point for point in curve.points if point.values(column)]
    values = [[value / unit for value in point.values(column)] for point in points]
    return Line(
        curve.title,
        [point.ranks for point in points],
        [median(own) for own in values],
        curve.colour,
        ranges=[(min(own), max(own)) for own in values],
    )


def workers_of(curves: Sequence[Curve]) -> str:
    return " or ".join(sorted({curve.study.workers for curve in curves}))


def notes_of(curves: Sequence[Curve]) -> List[str]:
    """A figure that shows only letters must explain them, for its file stands alone."""
    return [curve.title for curve in curves if curve.title]


def over_counts(
    name: str, title: str, unit: str, curves: Sequence[Curve], lines: List[Line]
) -> Chart:
    points = [point for curve in curves for point in curve.points]
    failed = [point.ranks for point in points if any(run.state == FAILED for run in point.runs)]
    ticks = [(ranks, str(ranks)) for ranks in sorted({point.ranks for point in points})]
    events = [Line("failed", failed, (), RED, "x")]
    return Chart(name, title, COUNTS, workers_of(curves), unit, lines, ticks=ticks, events=events)


def rate_chart(curves: Sequence[Curve]) -> Chart:
    fastest = max(max(point.values("rate")) for curve in curves for point in curve.measured)
    size, unit = rate_unit(fastest)
    lines = [line_of(c, "rate", size)._replace(label=c.title or "measured") for c in curves]
    for curve, line in zip(curves, list(lines)):
        if len(line.x) < 2:
            continue
        efficiency = line_of(curve, "efficiency", 1)
        ideal = [rate / share for rate, share in zip(line.y, efficiency.y)]
        label = "ideal" if len(lines) == len(curves) else ""
        lines.append(Line(label, line.x, ideal, curve.colour if curve.letter else GREY, ":"))
    chart = over_counts("rate", "Rate", unit, curves, lines)
    rates = [rate for line in lines for rate in line.y]
    return chart._replace(is_logarithmic=max(rates) > 5 * min(rates))


def factors_chart(curves: Sequence[Curve]) -> Chart:
    lines = []
    for place, (column, style) in enumerate(FACTORS.items()):
        for curve in curves:
            label = f"{curve.letter} {column.replace('_', ' ')}".strip()
            colour = curve.colour if curve.letter else colour_of(place)
            line = line_of(curve, column, 0.01)
            lines.append(line._replace(label=label, style=style, colour=colour))
    chart = over_counts("factors", "Factors of the efficiency (POP)", "%", curves, lines)
    return chart._replace(notes=notes_of(curves))


def bars(
    chart: Chart,
    curves: Sequence[Curve],
    parts_at: Callable[[Point], Dict[str, float]],
    colours: Dict[str, str],
) -> Chart:
    """A bar for each count and study, with a gap between counts."""
    counts = sorted({point.ranks for curve in curves for point in curve.measured})
    shown = sorted(
        (counts.index(point.ranks), order, point.ranks, curve.letter, parts_at(point))
        for order, curve in enumerate(curves)
        for point in curve.measured
    )
    gap, half = (0.5 if len(curves) > 1 else 0), (0.38 if len(shown) < 100 else 0.5)
    places = [place + gap * bar[0] for place, bar in enumerate(shown)]
    edges = [(place - half, place + half) for place in places]
    ticks = [(place, f"{bar[3]}\n{bar[2]}".strip()) for place, bar in zip(places, shown)]
    stack = stack_of(edges, [bar[4] for bar in shown], colours)
    return chart._replace(
        x_title=workers_of(curves), stack=stack, ticks=ticks, notes=notes_of(curves)
    )


def losses_chart(curves: Sequence[Curve]) -> Chart:
    def points_lost(point: Point) -> Dict[str, float]:
        return {cause: 100 * lost for cause, lost in lost_at(point).items()}

    chart = Chart("losses", "Lost efficiency by cause", NAMES, "", "percentage points")
    return bars(chart, curves, points_lost, CAUSE_COLOURS)


def ranks_chart(curve: Curve) -> Chart:
    run = worst_point(curve.points).typical.run
    ranks = read_ranks(run)
    scale = 1000 / run.report["steps_timed"]
    half = 0.4 if len(ranks) < 100 else 0.5
    edges = [(rank.number - half, rank.number + half) for rank in ranks]
    times = [{name: scale * getattr(rank, name) for name in RANK_COLOURS} for rank in ranks]
    title = f"Time by rank on {count_of(curve.study, run.ranks)}"
    name = f"ranks-{curve.letter}".strip("-")
    stack = stack_of(edges, times, RANK_COLOURS)
    return Chart(name, title, RANKS, "rank", "ms a step", stack=stack, notes=notes_of([curve]))


def phases_chart(curves: Sequence[Curve]) -> Chart:
    """Ideal scaling gives bars of one height."""
    is_summed = all(curve.study.kind == "strong" and len(curve.points) > 1 for curve in curves)

    def spent(point: Point) -> Dict[str, float]:
        return {
            name: ms * (point.ranks if is_summed else 1) for name, ms in phases_at(point).items()
        }

    unit = f"ms a step, {'summed' if is_summed else 'mean'} over ranks"
    return bars(Chart("phases", "Time by phase", NAMES, "", unit), curves, spent, PHASE_COLOURS)


def charts_of(curves: Sequence[Curve]) -> List[Chart]:
    """Those that have something to show."""
    curves = [curve for curve in curves if curve.measured]
    if not curves:
        return []
    scaled = [curve for curve in curves if len(curve.measured) > 1]

    def plain(column: str, title: str, unit: str, size: float = 1) -> Chart:
        lines = [line_of(curve, column, size) for curve in curves]
        return over_counts(column.replace("_", "-"), title, unit, curves, lines)

    charts = [rate_chart(curves)] if scaled or len(curves) > 1 else []
    if scaled:
        efficiency = plain("efficiency", "Efficiency", "% of ideal", 0.01)
        charts += [efficiency, factors_chart(scaled)]
    charts.append(losses_chart(scaled or curves))
    charts.append(phases_chart(curves))
    charts += [ranks_chart(curve) for curve in curves[:4] if worst_point(curve.points).ranks > 1]
    charts.append(plain("joules", "Energy to solution", "kJ in the step loop, all GPUs", 1000))
    charts.append(plain("checkpoint_gb_per_second", "Checkpoints", "GB/s"))
    return [chart for chart in charts if not chart.is_empty]
