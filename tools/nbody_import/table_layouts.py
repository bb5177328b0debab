"""The layouts of the field's tables: the short lines above the rows, and the order of columns."""

from collections.abc import Iterator

import numpy as np
from nbody_common.command import Refusal

from nbody_import.system import POSITION, SKIP, VELOCITY, Array, Columns
from nbody_import.text import Line, to_whole

NIST = ["id", *POSITION]
NEMO = ["mass", *POSITION, *VELOCITY]
NBABEL = ["id", *NEMO]

# How many numbers each line above the rows has.
NIST_LEAD = [3, 1]  # the box, then N
NEMO_LEAD = [2]  # N and the time


def widths(lines: list[Line]) -> list[int]:
    return [len(line.words) for line in lines]


def split_frames(lines: list[Line]) -> Iterator[tuple[list[Line], list[Line]]]:
    """The lead and the rows of each. A lead must count its rows, which finds a file cut short."""
    narrowest_row = min(4, max(widths(lines[:4])))
    lead_length = next(k for k, line in enumerate(lines) if len(line.words) >= narrowest_row)
    if lead_length == 0:
        yield [], lines
        return
    is_row = [width >= narrowest_row for width in widths(lines)] + [False] * 4
    start = 0
    while start < len(lines):
        end = is_row.index(False, start + lead_length)
        lead, rows = lines[start : start + lead_length], lines[start + lead_length : end]
        if not rows or len(rows) not in [to_whole(word) for line in lead for word in line.words]:
            problem = f"is too short for a row, and does not count the {len(rows)} rows that follow"
            raise lines[start].refusal(f"{problem}; use a complete copy, or correct it")
        yield lead, rows
        start = end


def read_blocks(lines: list[Line]) -> Columns | None:
    """NEMO's and treecode's snapshots: N, 3, the time, then all masses, positions, velocities."""
    if widths(lines[:4]) != [1] * 4 or lines[1].words != ["3"]:
        return None
    count = lines[0].size("bodies")
    values = np.array([line.real(word, "a value") for line in lines[3:] for word in line.words])
    if len(values) != 7 * count:
        raise Refusal(f"{count} bodies need {7 * count} numbers; give one whole snapshot")
    position, velocity = values[count:].reshape(2, count, 3)
    return dict(zip(NEMO, [values[:count], *position.T, *velocity.T], strict=True))


def infer_names(columns: list[Array], lead: list[int]) -> list[str]:
    """Refuses where the values would fit a second order too."""
    width = len(columns)
    may_be_mass = [column.min() >= 0 and column.max() > 0 for column in columns]
    is_whole = [(column % 1 == 0).all() for column in columns[:2]]
    may_be_ids = is_whole[0] and len(np.unique(columns[0])) == len(columns[0])
    if width == 3 or (width == 4 and lead == NIST_LEAD):
        return NIST[-width:]
    if width == 7 and may_be_mass[0]:
        may_be_other = may_be_mass[3] or may_be_mass[6] or may_be_ids
        if lead == NEMO_LEAD or not may_be_other:
            return NEMO
    if width == 8 and may_be_mass[1]:
        may_be_types = is_whole[1] and (columns[1] != 1).any()
        if (columns[0] == -1).all() or (may_be_ids and not (may_be_types or may_be_mass[7])):
            return NBABEL
    example = (NBABEL if width > 7 else NEMO if width in (4, 7) else NEMO[1:]) + [SKIP] * width
    option = f"--columns {','.join(example[:width])[:200]}"
    raise Refusal(f"the order of its {width} columns is not certain; name them, as in {option}")
