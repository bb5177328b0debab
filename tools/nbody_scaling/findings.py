"""What a study shows, in sentences."""

from collections import Counter
from typing import Dict, Iterable, List, NamedTuple, Sequence, Tuple

from .analysis import Point, Study, lost_at, median_at
from .causes import CAUSES
from .facts import counted
from .runs import FAILED, FINISHED, Run, is_old, timed_runs

GOOD, PLAIN, DOUBTFUL, BAD = "good", "plain", "doubtful", "bad"
REAL_LOSS = 0.05  # less is within the usual scatter of timings


class Finding(NamedTuple):
    mood: str
    text: str


def tally(runs: Iterable[Run]) -> str:
    states = Counter(run.state for run in runs)
    return ", ".join(f"{states[state]} {state}" for state in sorted(states, reverse=True))


def progress(runs: Sequence[Run]) -> Finding:
    states = {run.state for run in runs}
    mood = BAD if FAILED in states else GOOD if states == {FINISHED} else PLAIN
    return Finding(mood, f"Runs: {tally(runs)}.")


def hashes_of(runs: Iterable[Run]) -> List[str]:
    return sorted({run.report["hash"] for run in timed_runs(runs)})


def system_of(run: Run) -> Tuple[object, ...]:
    """Runs that agree in this must end on one hash. Release 0.1.0 recorded no identity."""
    start = [run.facts.get(name) for name in ("particles", "input", "--seed", "--precision")]
    # Mixed-precision gravity has a hash for each kind of device.
    is_exact = (run.facts["--interaction"], run.facts.get("--precision")) != ("gravity", "mixed")
    ending = [str(run.report.get(name)) for name in ("identity", "step", "numerics_version")]
    return (*start, *ending, is_exact or run.facts["device"])


def same_bits_across(studies: Sequence[Study]) -> List[Finding]:
    """Of the systems that several studies have."""
    systems: Dict[Tuple[object, ...], Dict[int, str]] = {}
    for place, study in enumerate(studies):
        for run in timed_runs(study.runs):
            if "identity" in run.report:
                systems.setdefault(system_of(run), {})[place] = run.report["hash"]
    shared = [set(hashes.values()) for hashes in systems.values() if len(hashes) > 1]
    if any(len(hashes) > 1 for hashes in shared):
        return [Finding(BAD, "The hashes DIFFER between studies of the same system.")]
    return [Finding(GOOD, "Studies of the same system gave the same hash.")] if shared else []


def same_bits(study: Study) -> Finding:
    systems: Dict[Tuple[object, ...], List[Run]] = {}
    for run in timed_runs(study.runs):
        size = run.ranks if study.kind == "weak" else 0
        systems.setdefault((size,) if study.is_planned else system_of(run), []).append(run)
    repeated = [runs for runs in systems.values() if len(runs) > 1]
    if any(len(hashes_of(runs)) > 1 for runs in repeated):
        return Finding(BAD, "The hashes DIFFER: runs of one system did not end in the same state.")
    if not repeated:
        return Finding(PLAIN, "No two finished runs are of one system, so no hash was compared.")
    if len(systems) > 1:
        return Finding(GOOD, "All finished runs of the same system gave the same hash.")
    runs = repeated[0]
    return Finding(GOOD, f"All {len(runs)} finished runs gave the same hash, {hashes_of(runs)[0]}.")


def count_of(study: Study, ranks: int) -> str:
    return counted(ranks, study.workers[:-1])


def main_cause(lost: Dict[str, float]) -> str:
    """Empty if there is no real loss."""
    return max(lost, key=lost.__getitem__) if sum(lost.values()) >= REAL_LOSS else ""


def explain(opening: str, point: Point, lost: Dict[str, float]) -> Finding:
    split = point.typical.split
    if not lost or not split:
        is_release = any(is_old(result.run) for result in point.results)
        why = "release 0.1.0 did not measure waiting" if is_release else "a ranks.csv is missing"
        return Finding(PLAIN, f"{opening}. No cause can be named, since {why}.")
    cause = main_cause(lost)
    if not cause:
        return Finding(GOOD, f"{opening}: there is no real loss.")
    part, whole = round(100 * lost[cause]), round(100 * sum(lost.values()))
    share = f"{part} of the {whole} points lost"
    if part > whole:
        share = f"{part} points, of which {part - whole} are won back elsewhere"
    return Finding(
        PLAIN, f"{opening}; the main cause is {CAUSES[cause]} ({share}): {split.evidence[cause]}."
    )


def within_a_count(study: Study, point: Point) -> Finding:
    count, split = count_of(study, point.ranks), point.typical.split
    if not split:
        return explain(
            f"On {count} the rate is {median_at(point, 'rate'):.4g} particle-steps/s", point, {}
        )
    opening = f"On {count}, {split.shares['computation']:.0%} of the time is useful computing"
    return explain(opening, point, split.overheads)


def worst_point(points: Sequence[Point]) -> Point:
    base, *others = (point for point in points if point.results)
    return min(others or [base], key=lambda point: median_at(point, "efficiency") or 0)


def diagnosis(study: Study, points: Sequence[Point]) -> List[Finding]:
    """Of the count with the least efficiency, and of the smallest if that has losses of its own."""
    measured = [point for point in points if point.results]
    if len(measured) < 2:
        return [within_a_count(study, point) for point in measured]
    base, worst = measured[0], worst_point(points)
    opening = (
        f"On {count_of(study, worst.ranks)} the efficiency is "
        f"{median_at(worst, 'efficiency'):.0%} of that on {base.ranks:,}"
    )
    findings = [explain(opening, worst, lost_at(worst))]
    own = within_a_count(study, base)
    if base.ranks > 1 and base.typical.split and own.mood != GOOD:
        findings.append(own)
    return findings
