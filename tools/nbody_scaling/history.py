"""Sorts nightly runs into series, and tells what happened to each."""

import math
from statistics import median
from typing import Dict, List, NamedTuple, Sequence, Tuple

from . import facts
from .changes import LASTING, LEAST_CHANGE, find_changes, scatter_of
from .findings import BAD, DOUBTFUL, GOOD, PLAIN, Finding
from .runs import FAILED, FINISHED, PHASES, Run, date_of, grouped, is_old, timed_runs

PROBLEM = ["problem", "input", "particles", "ranks", "device"]


class Series(NamedTuple):
    title: str
    runs: List[Run]  # oldest first
    timed: List[Run]
    levels: List[List[Run]]  # the timed runs, cut at each lasting change


def alternates(runs: Sequence[Run], name: str) -> bool:
    """As when every night runs two builds, and not as when one replaces the other."""
    values = [run.facts[name] for run in runs if name in run.facts]
    switches = sum(before != after for before, after in zip(values, values[1:]))
    return switches >= 2 * len(set(values))


def sorted_into_series(runs: Sequence[Run]) -> List[List[Run]]:
    names = facts.values_of(run.facts for run in runs)
    series = []
    for problem in grouped(runs, PROBLEM + [name for name in names if facts.is_physics(name)]):
        varying = set(facts.differing(run.facts for run in problem)) - {"hosts", "--seed"}
        series += grouped(problem, [name for name in varying if alternates(problem, name)])
    return series


def what_changed(before: Run, after: Run) -> List[str]:
    old, new = before.facts, after.facts
    return [f"{name} {old[name]} -> {new[name]}" for name in facts.differing([old, new])]


def level_of(runs: Sequence[Run]) -> float:
    return median(run.timing.rate for run in runs)


def levels_in(timed: List[Run]) -> List[List[Run]]:
    events = [0] + [len(what_changed(*pair)) for pair in zip(timed, timed[1:])]
    edges = [0, *find_changes([run.timing.rate for run in timed], events), len(timed)]
    return [timed[first:end] for first, end in zip(edges, edges[1:]) if first < end]


def problem_of(runs: Sequence[Run]) -> str:
    own = {name: text for run in runs for name, text in run.facts.items()}
    source = f"bench {own.get('--interaction')}" if own["input"] == "bench" else own["input"]
    ranks = facts.counted(runs[0].ranks, f"{own['device'].upper()} rank")
    return f"{own.get('problem', source)}, {own['particles']} particles on {ranks}"


def series_in(runs: Sequence[Run]) -> List[Series]:
    """Longest first."""
    namesakes: Dict[str, List[List[Run]]] = {}
    for group in sorted_into_series([run for run in runs if run.facts]):
        namesakes.setdefault(problem_of(group), []).append(group)
    series = []
    for problem, groups in namesakes.items():
        labels = facts.labels_for([[run.facts for run in group] for group in groups])
        for group, label in zip(groups, labels):
            timed = timed_runs(group)
            series.append(
                Series(f"{problem}, {label}".rstrip(", "), group, timed, levels_in(timed))
            )
    return sorted(series, key=lambda one: -len(one.runs))


def night_of(run: Run) -> str:
    return f"{date_of(run.started)[:10]} ({run.path.name})"


def with_it(before: Run, after: Run) -> str:
    changed = what_changed(before, after)
    return (
        f"With it changed: {'; '.join(changed)}."
        if changed
        else "Nothing recorded changed with it."
    )


def phase_that_moved(before: Sequence[Run], after: Sequence[Run]) -> str:
    # Release 0.1.0 divided its time otherwise.
    if is_old(before[-1]) != is_old(after[0]):
        return ""
    was, now = (
        {name: median(run.timing.phases.get(name, 0) for run in runs) for name in PHASES}
        for runs in (before, after)
    )
    sign = 1 if level_of(after) < level_of(before) else -1
    moved, name = max((sign * (now[name] - was[name]), name) for name in PHASES)
    if moved <= 0:
        return ""
    return f", most of all in {name} ({was[name]:.3g} -> {now[name]:.3g} ms a step)"


def lasting_changes(series: Series) -> List[Finding]:
    found = []
    for before, after in zip(series.levels, series.levels[1:]):
        change = level_of(after) / level_of(before) - 1
        text = (
            f"From {night_of(after[0])} the rate is {abs(change):.0%} "
            f"{'lower' if change < 0 else 'higher'}{phase_that_moved(before, after)}. "
            + with_it(before[-1], after[0])
        )
        stands = level_of(series.levels[-1]) < (1 - LEAST_CHANGE) * level_of(before)
        found.append(Finding(BAD if change < 0 and stands else PLAIN, text))
    return found


def steadiness(series: Series) -> List[Finding]:
    count = len(series.timed)
    if count < 2 * LASTING:
        return [Finding(PLAIN, f"It takes {2 * LASTING} timed runs to show a lasting change.")]
    scatter = scatter_of([math.log(run.timing.rate) for run in series.timed])
    found = []
    if len(series.levels) == 1:
        text = f"No lasting change in {count:,} timed runs, which scatter by {scatter:.1%}."
        found.append(Finding(GOOD, text))
    before, last = series.timed[-2:]
    change = last.timing.rate / level_of(series.levels[-1]) - 1
    if -math.log1p(change) > max(3 * scatter, LEAST_CHANGE):
        text = f"The newest run, {night_of(last)}, is {-change:.0%} slower; that may not last. "
        found.append(Finding(DOUBTFUL, text + with_it(before, last)))
    return found


def hash_changes(series: Series) -> List[Tuple[Run, Run]]:
    """Each run whose hash is not that of the one before it with the same seed and last step."""
    latest: Dict[object, Run] = {}
    changes = []
    for run in series.runs:
        if run.report["hash"]:
            key = run.facts.get("--seed"), run.report["step"]
            if latest.get(key, run).report["hash"] != run.report["hash"]:
                changes.append((latest[key], run))
            latest[key] = run
    return changes


def hash_findings(series: Series) -> List[Finding]:
    found = []
    for before, after in hash_changes(series):
        was, now = before.report, after.report
        text = f"On {night_of(after)} the hash went from {was['hash']} to {now['hash']}"
        if was.get("numerics_version") != now.get("numerics_version"):
            text += f", with numerics version {now.get('numerics_version')}"
        elif len({was.get("identity"), now.get("identity")} - {None}) > 1:
            text += ", with another input"
        found.append(Finding(BAD, f"{text}. {with_it(before, after)}"))
    hashes = [run.report["hash"] for run in series.runs if run.report["hash"]]
    if not found and len(set(hashes)) < len(hashes):
        found.append(Finding(GOOD, "Runs of the same steps and seed all gave the same hash."))
    return found


def failures(series: Series) -> List[Finding]:
    failed = [run for run in series.runs if run.state != FINISHED]
    if not failed:
        return []
    last = failed[-1]
    text = (
        f"{len(failed):,} of {len(series.runs):,} runs failed or stopped, last on {night_of(last)}"
    )
    is_current = last is series.runs[-1] and last.state == FAILED
    return [Finding(BAD if is_current else DOUBTFUL, f"{text}: {last.error}")]


def newest(found: List[Finding], what: str, most: int = 8) -> List[Finding]:
    left_out = Finding(
        PLAIN, f"{len(found) - most:,} earlier changes of {what} are in history.csv."
    )
    return found if len(found) <= most else [left_out, *found[-most:]]


def findings_of(series: Series) -> List[Finding]:
    found = newest(lasting_changes(series), "level") + steadiness(series)
    found += newest(hash_findings(series), "hash") + failures(series)
    old = sum(map(is_old, series.runs))
    if old:
        text = (
            f"Runs of release 0.1.0 ({old:,}) are dated by their path or file, and name no build."
        )
        gpu = " Their GPU phases are not to be trusted." * (series.runs[0].facts["device"] == "gpu")
        found.append(Finding(DOUBTFUL, text + gpu))
    return found


def is_history(runs: Sequence[Run]) -> bool:
    """Whether a folder is better shown over time than over counts."""
    series = sorted_into_series([run for run in runs if run.facts])
    days = max((len({run.started // 86400 for run in own}) for own in series), default=0)
    has_one_count = len({own[0].ranks for own in series}) == 1
    is_long = any(len(own) >= 2 * LASTING for own in series)
    return days >= LASTING or (has_one_count and (days > 1 or is_long))
