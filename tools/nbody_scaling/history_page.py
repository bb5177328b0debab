"""Nightly runs as text, a table and a page."""

from pathlib import Path
from statistics import median
from typing import List, Sequence, Tuple

from . import facts, markup
from .charts import BLUE, DATES, GREY, PHASE_COLOURS, PINK, RED, Chart, Line, rate_unit, stack_of
from .findings import BAD, Finding
from .history import Series, findings_of, hash_changes, level_of, what_changed
from .runs import FINISHED, Run, date_of, when_measured
from .tables import HISTORY_COLUMNS, csv_text, row_of

MOST_DRAWN = 24  # series; each takes half a second of a core


def starts_of(runs: Sequence[Run]) -> List[float]:
    return [run.started for run in runs]


def edges_of(runs: Sequence[Run]) -> List[Tuple[float, float]]:
    """Bars as wide as the usual gap, so that a missing night shows."""
    starts = starts_of(runs)
    half = median([after - before for before, after in zip(starts, starts[1:])] or [86400]) / 2
    half = max(half, 0.1) * (0.85 if len(runs) < 100 else 1.1)
    return [(start - half, start + half) for start in starts]


def charts_of(series: Series, number: int, lost: Sequence[Run]) -> List[Chart]:
    timed = series.timed
    if not timed:
        return []
    size, unit = rate_unit(max(run.timing.rate for run in timed))
    rates = Line("run", starts_of(timed), [run.timing.rate / size for run in timed], BLUE, "o")
    ends = [
        (level[end].started, level_of(level) / size) for level in series.levels for end in (0, -1)
    ]
    levels = Line("median of each level", [x for x, _ in ends], [y for _, y in ends], "black", "-")
    events = [
        Line(
            "failed", starts_of([run for run in series.runs if run.state != FINISHED]), (), RED, "x"
        ),
        Line("new hash", [run.started for _, run in hash_changes(series)], (), PINK, "D"),
        Line("no report", starts_of(lost), (), GREY, "x"),
    ]
    stack = stack_of(edges_of(timed), [run.timing.phases for run in timed], PHASE_COLOURS)
    name = f"history-{number}"
    return [
        Chart(f"{name}-rate", "Rate", DATES, "UTC", unit, [rates, levels], events=events),
        Chart(f"{name}-phases", "Time by phase", DATES, "UTC", "ms a step", stack=stack),
    ]


def run_rows(series: Series) -> List[List[str]]:
    """Newest first."""
    size, unit = rate_unit(max(run.timing.rate for run in series.runs))
    rows = [
        [
            date_of(run.started),
            run.path.name,
            run.state,
            f"{run.timing.rate / size:#.4g}" if run.timing.rate else "-",
            run.report["hash"] or "-",
            "; ".join([run.error] * bool(run.error) + what_changed(before, run)),
        ]
        for before, run in zip([series.runs[0], *series.runs], series.runs)
    ]
    return [
        ["started (UTC)", "run", "status", unit, "hash", "error, and what changed"],
        *rows[::-1],
    ]


def lost_findings(lost: Sequence[Run]) -> List[Finding]:
    names = facts.some_of([run.path.name for run in reversed(lost)])
    return [
        Finding(BAD, f"{facts.counted(len(lost), 'run')} left no readable report: {names}.")
    ] * bool(lost)


def history_text(all_series: Sequence[Series], lost: Sequence[Run]) -> List[str]:
    lines = []
    for series in all_series:
        lines.append(f"{series.title}: {when_measured(series.runs)}")
        lines += [f"  {finding.text}" for finding in findings_of(series)]
    return lines + [finding.text for finding in lost_findings(lost)]


def history_csv(all_series: Sequence[Series], lost: Sequence[Run]) -> str:
    rows = []
    for series in all_series:
        levels = {}
        for level in series.levels:
            levels.update(dict.fromkeys((run.path for run in level), level_of(level)))
        rows += [
            {**row_of(run), "series": series.title, "level": levels.get(run.path)}
            for run in series.runs
        ]
    return csv_text(HISTORY_COLUMNS, [*rows, *map(row_of, lost)])


def history_page(all_series: Sequence[Series], lost: Sequence[Run], output: Path) -> str:
    parts = [markup.findings(lost_findings(lost))]
    charts = [
        charts_of(series, number, lost) if number <= MOST_DRAWN else []
        for number, series in enumerate(all_series, start=1)
    ]
    for series, figures in zip(all_series, markup.figures(charts, output)):
        parts += [
            markup.element("h2", series.title),
            markup.element("p", f"{when_measured(series.runs)}.", "note"),
            markup.findings(findings_of(series)),
            figures,
            markup.table("Every run", run_rows(series), "prose"),
            markup.definitions("What ran last", series.runs[-1].facts),
        ]
    rows = [[date_of(run.started), str(run.path), run.error] for run in reversed(lost)]
    parts.append(markup.table("Runs with no report", [["UTC", "run", "cause"], *rows], "prose"))
    return markup.page("nbody: history", parts)
