"""The commands that start nothing: they read runs, print what these show, and write a page."""

import shlex
from contextlib import suppress
from pathlib import Path
from string import ascii_uppercase
from typing import List, Optional, Sequence

from nbody_jobs import errors

from . import markup
from .analysis import Study, points_of
from .charts import colour_of
from .findings import BAD, same_bits, same_bits_across
from .history import is_history, series_in
from .history_page import history_csv, history_page, history_text
from .runs import FAILED, QUEUED, UNFINISHED, Run
from .scaling_charts import Curve
from .scaling_page import scaling_page, scaling_text
from .studies import is_study, labels_of, runs_in, studies_in
from .study import replace_file
from .tables import scaling_csv


def output_for(folders: Sequence[Path], output: Optional[Path]) -> Path:
    output = output or (folders[0] if len(folders) == 1 else Path("comparison"))
    output.mkdir(parents=True, exist_ok=True)
    return output


def remove_outdated_figures(path: Path, page: str) -> None:
    """Only those of the page that was at `path`: the others are another page's, or the user's."""
    with suppress(FileNotFoundError):
        earlier = path.read_text("utf-8", "replace")
        for name in markup.figure_files(earlier) - markup.figure_files(page):
            with suppress(FileNotFoundError):
                (path.parent / name).unlink()


def write(stem: Path, table: str, page: str) -> None:
    remove_outdated_figures(stem.with_suffix(".html"), page)
    replace_file(stem.with_suffix(".csv"), table)
    replace_file(stem.with_suffix(".html"), page)
    print(f"wrote {stem}.csv and {stem}.html")
    if not markup.can_draw():
        print(markup.NO_FIGURES)


def write_history(runs: Sequence[Run], output: Path) -> int:
    series, lost = series_in(runs), [run for run in runs if not run.facts]
    print("\n".join(history_text(series, lost)))
    write(output / "history", history_csv(series, lost), history_page(series, lost, output))
    return 0


def history(folders: Sequence[Path], output: Optional[Path]) -> int:
    runs = sorted(
        (run for folder in folders for run in runs_in(folder)), key=lambda run: run.started
    )
    return write_history(runs, output_for(folders, output))


def curves_of(studies: Sequence[Study]) -> List[Curve]:
    count = len(studies)
    letters = ascii_uppercase if count <= 26 else [str(place + 1) for place in range(count)]
    return [
        Curve(letters[place] * (count > 1), label, colour_of(place), study, points_of(study))
        for place, (study, label) in enumerate(zip(studies, labels_of(studies)))
    ]


def status_of(studies: Sequence[Study]) -> int:
    states = {run.state for study in studies for run in study.runs}
    if any(found.mood == BAD for found in [*map(same_bits, studies), *same_bits_across(studies)]):
        return errors.DIFFERS
    if FAILED in states:
        return errors.FAILED
    return errors.STOPPED if UNFINISHED in states else 0


def advise(study: Study) -> None:
    states, folder = {run.state for run in study.runs}, shlex.quote(str(study.runs[0].path.parent))
    if QUEUED in states:
        print(f"when the jobs have run: nbody-scaling report {folder}")
    if UNFINISHED in states and study.is_planned:
        print(f"to go on: nbody-scaling continue {folder}")


def report(folders: Sequence[Path], output: Optional[Path]) -> int:
    if len(folders) == 1 and not is_study(folders[0]):
        runs = runs_in(folders[0])
        if is_history(runs):
            return write_history(runs, output_for(folders, output))
    studies = studies_in(folders)
    curves, output = curves_of(studies), output_for(folders, output)
    print("\n".join(scaling_text(curves)))
    write(output / "scaling", scaling_csv(curves), scaling_page(curves, output))
    for study in studies:
        advise(study)
    return status_of(studies)
