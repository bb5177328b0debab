"""Makes studies of what the user names: studies' directories, single runs and folders of runs."""

import shlex
from pathlib import Path
from typing import List, Sequence

from nbody_jobs.errors import Problem

from . import facts
from .analysis import Study
from .runs import Run, grouped, runs_under
from .study import arguments_of, inspect_runs, load_plan

WORKERS = {"gpu": "GPUs", "cpu": "CPU ranks"}


def is_study(folder: Path) -> bool:
    return (folder / "study.json").exists()


def runs_in(folder: Path) -> List[Run]:
    runs = runs_under(folder)
    if not runs:
        raise Problem(
            f"{folder} holds no study and no run's report.json; name a directory that does, or "
            "start a study with 'strong' or 'weak'"
        )
    return runs


def planned_study(folder: Path) -> Study:
    plan = load_plan(folder)
    command = " ".join(map(shlex.quote, ["nbody", *arguments_of(plan)]))
    workers = WORKERS[plan.overrides["device"]]
    return Study(
        folder.resolve().name, plan.kind, command, workers, inspect_runs(folder, plan), True
    )


def curves_in(runs: Sequence[Run]) -> List[List[Run]]:
    """A curve has one problem. Runs of one count that differ in more than chance are on two."""
    names = facts.differing(run.facts for run in runs)
    curves = []
    for problem in grouped(runs, [name for name in names if facts.is_physics(name)] + ["device"]):
        apart = {
            name
            for count in grouped(problem, ["ranks"])
            for name in facts.differing(run.facts for run in count)
        }
        apart -= {"hosts", "particles", "--seed", "--steps", "--warmup"}
        for alike in grouped(problem, list(apart)):
            curves += by_size(alike)
    return curves


def by_size(runs: List[Run]) -> List[List[Run]]:
    """If a count has several sizes: by size, or by size for each rank if that gives fewer."""
    if all(len(grouped(count, ["particles"])) == 1 for count in grouped(runs, ["ranks"])):
        return [runs]
    loads = [round(run.report["particles"] / run.ranks) for run in runs]
    weak = [[run for run, own in zip(runs, loads) if own == load] for load in sorted(set(loads))]
    return min(grouped(runs, ["particles"]), weak, key=len)


def made_by_hand(name: str, runs: Sequence[Run]) -> List[Study]:
    known, unknown = [run for run in runs if run.facts], [run for run in runs if not run.facts]
    studies = []
    for curve in curves_in(known) or [[]]:
        values = facts.values_of(run.facts for run in curve)
        kind = "weak" if len(values.get("particles", [])) > 1 else "strong"
        command = str(curve[0].report.get("provenance", {}).get("command") or "") if curve else ""
        workers = WORKERS.get(values.get("device", [""])[0], "ranks")
        studies.append(Study(name, kind, command, workers, curve + unknown, False))
        unknown = []
    return studies


def studies_in(folders: Sequence[Path]) -> List[Study]:
    """Single runs are pooled, so that 'report one two four' is one study."""
    studies: List[Study] = []
    singles: List[Run] = []
    for folder in folders:
        below = [plan.parent for plan in sorted(folder.glob("*/study.json"))]
        if is_study(folder) or below:
            studies += map(planned_study, [folder] if is_study(folder) else below)
        elif (folder / "report.json").exists():
            singles += runs_in(folder)
        else:
            studies += made_by_hand(folder.resolve().name, runs_in(folder))
    return studies + (made_by_hand("runs", singles) if singles else [])


def labels_of(studies: Sequence[Study]) -> List[str]:
    """By what differs; by directory where that is not enough."""
    if len(studies) == 1:
        return [""]
    labels = facts.labels_for([[run.facts for run in study.runs] for study in studies])
    if len({study.kind for study in studies}) > 1:
        labels = [f"{study.kind}, {label}".rstrip(", ") for study, label in zip(studies, labels)]
    return [
        label
        if label and labels.count(label) == 1
        else f"{facts.printable(study.name)}, {label}".rstrip(", ")
        for study, label in zip(studies, labels)
    ]
