"""Text dumps of LAMMPS, in the styles atom and custom."""

import re
from collections.abc import Iterator

import numpy as np
from nbody_common.command import Refusal

from nbody_import.columns import UNSUPPORTED, canonical, read_columns, to_system
from nbody_import.lammps_data import set_box
from nbody_import.system import IMAGE, POSITION, SKIP, Array, Job, System, along
from nbody_import.text import Line, pick_frame

# Each item's own line and those under it, by its first word: BOX, ATOMS and so on.
Items = dict[str, list[Line]]


def _frames(lines: Iterator[Line]) -> Iterator[Items]:
    items: Items = {}
    under: list[Line] = []
    for line in lines:
        if "ITEM:" in line.text and line.words[1:]:
            if "ATOMS" in items:
                yield items
                items = {"UNITS": items["UNITS"]} if "UNITS" in items else {}
            under = items[line.words[1]] = []
        if line.text:
            under.append(line)
    yield items


def _box(item: list[Line]) -> tuple[Array, Array]:
    """The edges and the origin."""
    width = 4 if "abc" in item[0].words else 3 if "xy" in item[0].words else 2
    rows = np.array([line.reals("the box", width) for line in item[1:]])
    if width == 4:
        return rows[:, :3], rows[:, 3]
    xy, xz, yz = rows[:, 2] if width == 3 else (0, 0, 0)
    # The bounds of a tilted box are those of the upright box around it.
    low = rows[:, 0] - [min(0, xy, xz, xy + xz), min(0, yz), 0]
    lx, ly, lz = rows[:, 1] - [max(0, xy, xz, xy + xz), max(0, yz), 0] - low
    return np.array([[lx, 0, 0], [xy, ly, 0], [xz, yz, lz]]), low


def _names(theirs: list[str]) -> tuple[list[str], bool]:
    """Ours, and whether the positions are scaled. Unwrapped ones hold the images already."""
    order = ("", "s", "u", "su") if "ix" in theirs else ("u", "su", "", "s")
    suffix = next((suffix for suffix in order if f"x{suffix}" in theirs), "")
    ours = dict.fromkeys(POSITION + (IMAGE if "u" in suffix else ()), SKIP)
    ours |= {axis + suffix: axis for axis in POSITION} | {name: name for name in UNSUPPORTED}
    ours |= {"typelabel": SKIP} if "element" in theirs else {}
    return [ours.get(name) or canonical(name) for name in theirs], "s" in suffix


def read(lines: Iterator[Line], job: Job) -> System:
    # Atoms may come and go, and it is still one trajectory.
    items = pick_frame(_frames(lines), job, lambda _: 1)
    if "ENTRIES" in items:
        raise Refusal("is a dump of style local, with no atoms; use the style atom or custom")
    heading, *rows = items.get("ATOMS", [Line(0, "")])
    count = items.get("NUMBER", [heading])[-1].words
    if len(items.get("BOX", [])) != 4 or count != [str(len(rows))]:
        raise Refusal("the frame is incomplete; choose an earlier one, such as --frame -2")
    theirs = heading.words[2:]
    names, is_scaled = _names(theirs)
    names = job.columns or names
    system = to_system(read_columns(rows, names), job)
    edges, origin = _box(items["BOX"])
    if is_scaled:
        system.position = origin + along(edges, system.position)
    if "z" not in names:
        if not origin[2] < 0 < origin[2] + edges[2, 2] < edges[:2].max():
            raise heading.refusal("has no z, though its box has three dimensions; dump z too")
        system.position[:, 2] = 0
    set_box(system, edges, origin, job)
    boundaries = re.findall(r"\b[pfsm]{2}\b", items["BOX"][0].text)
    system.periodic = tuple(word == "pp" for word in boundaries) or system.periodic
    if "UNITS" in items:
        system.units = items["UNITS"][-1].words[0]
    if left := [name for name, ours in zip(theirs, names, strict=False) if ours == SKIP]:
        job.notes.append(f"left out the columns {', '.join(left)}")
    return system
