"""A study as one HTML page that needs no other file."""

import shlex
from collections import Counter
from html import escape
from pathlib import Path
from statistics import median
from typing import Callable, Dict, Iterable, List, Sequence, Tuple

from . import analysis
from .analysis import Figures, Point
from .charts import Counts, Sample, line_chart, stacked_bars
from .study import FAILED, FINISHED, Plan, Run


def tally(runs: Iterable[Run]) -> str:
    states = Counter(run.state for run in runs)
    return ", ".join(f"{states[state]} {state}" for state in sorted(states, reverse=True))


def worker_name(plan: Plan) -> str:
    return "GPUs" if plan.overrides["device"] == "gpu" else "CPU ranks"


def rate_unit(points: Sequence[Point]) -> Tuple[float, str]:
    fastest = max((point.typical.rate for point in points if point.typical), default=0)
    size, prefix = (1e9, "G") if fastest >= 1e9 else (1e6, "M") if fastest >= 1e6 else (1e3, "k")
    return size, f"{prefix} particle-steps/s"


def samples(points: Sequence[Point], figure: Callable[[Figures], float]) -> Dict[int, Sample]:
    values = {point.gpus: [figure(one) for one in point.finished] for point in points}
    return {gpus: Sample(median(own), min(own), max(own)) for gpus, own in values.items() if own}


def charts(plan: Plan, points: Sequence[Point], base: int) -> List[str]:
    gaps = {
        point.gpus: FAILED if any(run.state == FAILED for run in point.runs) else "no result yet"
        for point in points
        if not point.typical
    }
    counts = Counts(plan.gpus, worker_name(plan), gaps)
    size, unit = rate_unit(points)
    rates = samples(points, lambda one: one.rate / size)
    ideal = {gpus: gpus / base for gpus in plan.gpus}
    ideal_rate = {gpus: factor * rates[base].value for gpus, factor in ideal.items()}
    speed_up = {"measured": samples(points, lambda one: one.speed_up)}
    efficiency = {"measured": samples(points, lambda one: 100 * one.efficiency)}
    phases = {point.gpus: point.typical.phases for point in points if point.typical}
    imbalance = {
        "time in forces": samples(points, lambda one: 100 * one.force_imbalance),
        "particles": samples(points, lambda one: 100 * one.particle_imbalance),
    }
    return [
        line_chart("Rate", unit, counts, {"measured": rates}, ideal_rate, logarithmic=True),
        line_chart("Speed-up", f"rate / rate on {base}", counts, speed_up, ideal, logarithmic=True),
        line_chart("Efficiency", "% of ideal", counts, efficiency, dict.fromkeys(plan.gpus, 100)),
        stacked_bars("Time by phase", "ms a step, mean over ranks", counts, phases),
        line_chart("Imbalance", "largest rank, % over the mean", counts, imbalance, {}),
    ]


def summary_rows(plan: Plan, points: Sequence[Point]) -> List[List[str]]:
    """The heading, then a row for each count."""
    size, unit = rate_unit(points)
    figures = ["particles", unit, "speed-up", "efficiency", "imbalance"]
    rows = [[worker_name(plan), *figures, "hash", "runs"]]
    for point in points:
        typical = point.typical
        cells = ["-"] * len(figures)
        if typical:
            cells = [
                f"{typical.particles:,}",
                f"{typical.rate / size:#.4g}",
                f"{typical.speed_up:.2f}",
                f"{typical.efficiency:.0%}",
                f"{typical.force_imbalance:.0%}",
            ]
        hashes = " ".join(analysis.hashes_of(point.runs)) or "-"
        rows.append([str(point.gpus), *cells, hashes, tally(point.runs)])
    return rows


def table(plan: Plan, points: Sequence[Point]) -> str:
    heading, *rows = summary_rows(plan, points)
    lines = ["<tr>" + "".join(f"<th>{escape(cell)}</th>" for cell in heading) + "</tr>"]
    for point, row in zip(points, rows):
        style = ' class="failed"' if any(run.state == FAILED for run in point.runs) else ""
        lines.append(f"<tr{style}>" + "".join(f"<td>{escape(cell)}</td>" for cell in row) + "</tr>")
    return '<h2>Medians</h2><div class="scrolls"><table>' + "\n".join(lines) + "</table></div>"


def failures(runs: Sequence[Run]) -> str:
    items = "".join(
        f"<li><code>{escape(run.path.name)}</code>: {escape(run.error)}</li>"
        for run in runs
        if run.state == FAILED
    )
    return f"<h2>Failed runs</h2><ul>{items}</ul>" if items else ""


def platform(runs: Sequence[Run]) -> str:
    """Lists every value met, so that a study over mixed hardware shows it."""
    facts: Dict[str, List[str]] = {}
    for run in analysis.finished_runs(runs):
        report = run.report
        chosen = {name: report[name] for name in ("precision", "transport", "threads")}
        chosen["solver"] = report["parameters"].get("solver")
        for name, value in {**report["hardware"], **chosen, **report["versions"]}.items():
            if value is not None and str(value) not in facts.setdefault(name, []):
                facts[name].append(str(value))
    items = "".join(
        f"<dt>{escape(name)}</dt><dd>{escape(', '.join(values))}</dd>"
        for name, values in facts.items()
    )
    if not items:
        return ""
    return f"<h2>What ran</h2><p>{analysis.when_measured(runs)}.</p><dl>{items}</dl>"


def verdicts(plan: Plan, runs: Sequence[Run]) -> str:
    states = {run.state for run in runs}
    progress = FAILED if FAILED in states else "good" if states == {FINISHED} else ""
    bits = progress.replace(FAILED, "") if analysis.hashes_agree(plan.kind, runs) else FAILED
    return (
        f'<p class="verdict {progress}">Runs: {tally(runs)}.</p>'
        f'<p class="verdict {bits}">{escape(analysis.hash_verdict(plan.kind, runs))}</p>'
    )


def html_page(plan: Plan, runs: Sequence[Run]) -> str:
    points = analysis.points_of(runs)
    title = escape(f"nbody: {plan.kind} scaling")
    command = " ".join(shlex.quote(argument) for argument in ["nbody", *plan.arguments])
    figures = ""
    if analysis.finished_runs(runs):
        figures = "\n".join(charts(plan, points, analysis.baseline_gpus(runs)))
    return f"""<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>{Path(__file__).with_name("page.css").read_text()}</style></head>
<body><h1>{title}</h1>
<p><code>{escape(command)}</code>. Points are medians of the repeats, and whiskers their range.</p>
{verdicts(plan, runs)}
<div class="charts">{figures}</div>
{table(plan, points)}
{failures(runs)}
{platform(runs)}
</body></html>
"""
