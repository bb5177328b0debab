"""A row for each run, as CSV, and rows of text in columns."""

import csv
import io
import math
from collections import Counter
from typing import Any, Dict, Iterable, Iterator, List, Sequence

from .analysis import Result
from .causes import CAUSES
from .findings import main_cause
from .runs import PHASES, Run, date_of
from .scaling_charts import FACTORS, Curve

Row = Dict[str, Any]

PLATFORM = ["device", "transport", "hash"]
PHASE_COLUMNS = [f"{name}_ms" for name in PHASES]
COSTS = ["core_wait", "joules", "checkpoint_gb_per_second"]
ORIGIN = ["started", "revision", "hosts", "run", "error"]
SCALING_COLUMNS = [
    *"gpus repeat status nodes particles rate speed_up efficiency".split(),
    *["force_imbalance", "particle_imbalance", *PLATFORM, *PHASE_COLUMNS, *FACTORS],
    *(f"lost_{cause}" for cause in CAUSES),
    *["main_cause", "slowest_rank", *COSTS, *ORIGIN],
]
HISTORY_COLUMNS = [
    *"series status ranks nodes particles rate level".split(),
    *[*PLATFORM, *PHASE_COLUMNS, "load_balance", "communication", *COSTS, *ORIGIN],
]


def as_text(cell: Any) -> Any:
    """A spreadsheet would take such a cell for a formula."""
    is_risky = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
    return "'" + cell if is_risky else cell


def csv_text(columns: Sequence[str], rows: Iterable[Row]) -> str:
    table = io.StringIO()
    writer = csv.writer(table, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([as_text(row.get(name)) for name in columns] for row in rows)
    return table.getvalue()


def row_of(run: Run) -> Row:
    row: Row = {"status": run.state, "run": str(run.path), "error": run.error}
    if run.facts:
        row.update({name: run.report[name] for name in ["ranks", "particles", *PLATFORM]})
        row.update({name: run.facts.get(name) for name in ("revision", "hosts")})
        row.update(nodes=run.report["hardware"].get("nodes"), started=date_of(run.started))
        row.update(slowest_rank=run.report.get("efficiency", {}).get("slowest_rank"))
        row.update({f"{name}_ms": spent for name, spent in run.timing.phases.items()})
        row.update(run.timing.measures, rate=run.timing.rate or None)
    return row


def figures_of(result: Result) -> Row:
    lost = {f"lost_{cause}": share for cause, share in result.lost.items()}
    return {**result.figures, **lost, "main_cause": main_cause(result.lost)}


def rows_of(curve: Curve) -> Iterator[Row]:
    results = [result for point in curve.points for result in point.results]
    figures = {result.run.path: figures_of(result) for result in results}
    repeats: Dict[int, int] = Counter()
    for run in sorted(curve.study.runs, key=lambda run: run.ranks or math.inf):
        repeats[run.ranks] += 1
        place = {"study": curve.title, "gpus": run.ranks or None, "repeat": repeats[run.ranks]}
        yield {**row_of(run), **figures.get(run.path, {}), **place}


def scaling_csv(curves: Sequence[Curve]) -> str:
    rows = (row for curve in curves for row in rows_of(curve))
    return csv_text(["study"] * (len(curves) > 1) + SCALING_COLUMNS, rows)


def in_columns(rows: Sequence[Sequence[str]]) -> List[str]:
    widths = [max(len(cell) for cell in column) for column in zip(*rows)]
    return ["  ".join(cell.rjust(width) for cell, width in zip(row, widths)) for row in rows]
