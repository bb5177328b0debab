"""Studies as text and as a page."""

from pathlib import Path
from typing import List, Optional, Sequence

from . import facts, findings, markup
from .analysis import Point, lost_at, median_at
from .causes import CAUSES
from .charts import rate_unit
from .findings import PLAIN, Finding
from .runs import FINISHED, timed_runs, when_measured
from .scaling_charts import FACTORS, Curve, charts_of
from .tables import in_columns
from .trust import trust

READING = "Points are medians of the repeats, and whiskers their range."
MOST_COMPARED = 12  # in sentences; more would bury the figures


def shown(value: Optional[float], form: str) -> str:
    return "-" if value is None else format(value, form)


def summary_row(point: Point, rate_size: float) -> List[str]:
    rate = median_at(point, "rate")
    return [
        str(point.ranks),
        point.typical.run.facts["particles"] if point.results else "-",
        shown(rate and rate / rate_size, "#.4g"),
        shown(median_at(point, "speed_up"), ".2f"),
        *(shown(median_at(point, name), ".0%") for name in ["efficiency", *FACTORS]),
        findings.main_cause(lost_at(point)).replace("_", " ") or "-",
        " ".join(findings.hashes_of(point.runs)) or "-",
        findings.tally(point.runs),
    ]


def summary_rows(curve: Curve) -> List[List[str]]:
    """The heading, then a row for each count."""
    size, unit = rate_unit(max((run.timing.rate for run in curve.study.runs), default=0))
    heading = [curve.study.workers, "particles", unit, "speed-up", "efficiency", "balance"]
    heading += ["communication", "computation", "main loss", "hash", "runs"]
    return [heading, *(summary_row(point, size) for point in curve.points)]


def loss_rows(curve: Curve) -> List[List[str]]:
    rows = [[curve.study.workers, *(cause.replace("_", " ") for cause in CAUSES), "in all"]]
    for point in curve.measured[1:] or curve.measured:
        lost = list(lost_at(point).values())
        if lost:
            rows.append([str(point.ranks), *(f"{100 * part:.1f}" for part in [*lost, sum(lost)])])
    return rows


def findings_of(curve: Curve) -> List[Finding]:
    return [
        *findings.diagnosis(curve.study, curve.points),
        *trust(curve.study, curve.points),
        findings.same_bits(curve.study),
        findings.progress(curve.study.runs),
    ]


def comparisons(curves: Sequence[Curve]) -> List[Finding]:
    """Each study against the first, on the largest count that both have."""
    rates = [{point.ranks: median_at(point, "rate") or 0 for point in c.measured} for c in curves]
    found = []
    for curve, own in zip(curves[1:], rates[1:]):
        ranks = max(own.keys() & rates[0].keys(), default=0)
        if ranks:
            count, ratio = findings.count_of(curve.study, ranks), own[ranks] / rates[0][ranks]
            text = f"On {count}, {curve.letter} ({curve.label}) has {ratio:.2f} times the rate of "
            found.append(Finding(PLAIN, f"{text}{curves[0].letter} ({curves[0].label})."))
    found = found if len(found) < MOST_COMPARED else []
    return found + findings.same_bits_across([curve.study for curve in curves])


def scaling_text(curves: Sequence[Curve]) -> List[str]:
    lines = []
    for curve in curves:
        timed = timed_runs(curve.study.runs)
        lines += [curve.title] * bool(curve.title) + in_columns(summary_rows(curve))
        lines += [finding.text for finding in findings_of(curve)]
        lines += [when_measured(timed)] if timed else []
    return lines + [finding.text for finding in comparisons(curves)]


def details_of(curve: Curve) -> List[str]:
    timed = timed_runs(curve.study.runs)
    values = facts.values_of(run.facts for run in timed)
    platform = {name: facts.some_of(met, 12) for name, met in values.items()}
    trouble = [
        [run.path.name, run.state, run.error]
        for run in curve.study.runs
        if run.state != FINISHED and run.error
    ]
    return [
        markup.table("Medians", summary_rows(curve)),
        markup.table("Lost efficiency, in percentage points", loss_rows(curve)),
        markup.table("Runs that did not finish", [["run", "status", "cause"], *trouble], "prose"),
        markup.definitions(f"What ran: {when_measured(timed)}", platform) if timed else "",
    ]


def scaling_page(curves: Sequence[Curve], output: Path) -> str:
    def opening(curve: Curve) -> List[str]:
        command = markup.element("p", curve.study.command, "command")
        return [command, markup.findings(findings_of(curve))]

    figures = [*markup.figures([charts_of(curves)], output), markup.element("p", READING, "note")]
    if len(curves) == 1:
        (curve,) = curves
        kind = f"{curve.study.kind} scaling" if len(curve.points) > 1 else "where the time went"
        return markup.page(f"nbody: {kind}", [*opening(curve), *figures, *details_of(curve)])
    parts = [markup.findings(comparisons(curves) + doubted(curves)), *figures]
    for curve in curves:
        parts += [markup.element("h2", curve.title), *opening(curve), *details_of(curve)]
    return markup.page(f"nbody: {len(curves)} studies compared", parts)


def doubted(curves: Sequence[Curve]) -> List[Finding]:
    """A warning must come before the pictures that it concerns."""
    found = []
    for mood, text in [
        (findings.BAD, "Failed runs or hashes"),
        (findings.DOUBTFUL, "Not to be trusted"),
    ]:
        letters = [c.letter for c in curves if any(one.mood == mood for one in findings_of(c))]
        if letters:
            found.append(Finding(mood, f"{text}: {facts.some_of(letters, 12)}; see below."))
    return found
