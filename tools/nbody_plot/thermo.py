"""Reads a run's thermo.csv."""

import csv
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from nbody_common.command import Refusal

from nbody_plot.snapshot import Array

REQUIRED = ("time", "kinetic", "potential", "total")
OPTIONAL = ("temperature", "conserved", "layzer_irvine_error")
UNENDED = "..."


def _numbers(rows: Iterable[list[str]], header: list[str], names: list[str]) -> Iterator[float]:
    places = [header.index(name) for name in names]
    for row in filter(any, rows):
        # A live run may be in the middle of its last line.
        if row[-1].endswith(UNENDED) and (len(row) < len(header) or len(row) - 1 in places):
            return
        if len(row) != len(header):
            raise ValueError(f"it has {len(row)} fields, and the header has {len(header)}")
        yield from [float(row[place]) for place in places]


def read_thermo(path: Path) -> dict[str, Array]:
    with path.open(encoding="utf-8-sig", errors="replace") as lines:
        marked = (line if line.endswith("\n") else line + UNENDED for line in lines)
        rows = csv.reader(marked, skipinitialspace=True)
        try:
            header = [name.strip().lower() for name in next(filter(any, rows), REQUIRED)]
            if missing := [name for name in REQUIRED if name not in header]:
                raise ValueError(f"the header lacks a column '{missing[0]}' between commas")
            names = [name for name in (*REQUIRED, *OPTIONAL) if name in header]
            table = np.fromiter(_numbers(rows, header, names), float)
        except (ValueError, csv.Error) as error:
            raise Refusal(
                f"{path}: line {rows.line_num}: {error}; use the file as nbody wrote it"
            ) from error
    return dict(zip(names, table.reshape(-1, len(names)).T, strict=True))
