"""GROMACS and PDB files, which name their atoms.

ASE's readers take CU for carbon, know one precision and one frame of a .gro file, drop a .g96
file's velocities, and lose the cell of every model but the first.
"""

import re
from collections.abc import Iterator
from itertools import takewhile

import numpy as np
from nbody_common.command import Refusal

from nbody_import import elements, units
from nbody_import.ase_formats import cell_edges
from nbody_import.columns import read_columns, to_system
from nbody_import.residues import Label, take_water_and_ions
from nbody_import.system import POSITION, SKIP, VELOCITY, Columns, Job, System
from nbody_import.text import Line, pick_frame, take

ANGSTROMS_PER_NM = 10

Records = dict[str, Line]  # the latest of each kind


def _cut(rows: list[Line], start: int, width: int, count: int) -> Columns:
    """Numbers that fill their columns have no space between them."""
    fields = [slice(start + k * width, start + (k + 1) * width) for k in range(count)]
    numbers = [Line(number, " ".join([text[each] for each in fields])) for number, text in rows]
    return read_columns(numbers, (POSITION + VELOCITY)[:count])


def _to_atoms(columns: Columns, labels: list[Label], job: Job) -> System:
    residues = [None, *(label[2] for label in labels), None]
    symbols = [
        elements.element_of(name.strip(), residue.strip(), own not in (before, after))
        or f"{residue.strip()}:{name.strip()}"
        for (name, residue, own), before, after in zip(labels, residues, residues[2:], strict=False)
    ]
    return to_system(columns | {"element": np.array(symbols)}, job)


def _require_elements(system: System, rows: list[Line], job: Job) -> None:
    unknown = [name for name in system.names if ":" in name]
    if unknown and not job.masses and job.units not in units.CONSISTENT:
        kind = system.kinds[system.names.index(unknown[0])]
        raise rows[int(np.argmax(system.species == kind))].refusal(
            f"the name {unknown[0]} does not settle the element; write its symbol, as in Ca, or "
            f"give --masses for {', '.join(system.names)[:200]}"
        )


def _gromacs_system(
    rows: list[Line], columns: Columns, labels: list[Label], box: Line, job: Job
) -> System:
    system = _to_atoms(columns, labels, job)
    sides = box.reals("the box", 3) + (box.reals("the box", 6, 3) if box.words[3:] else [0] * 6)
    system.edges = np.take(sides, [[0, 3, 4], [5, 1, 6], [7, 8, 2]]) if any(sides) else None
    units.to_metal(system, job, ANGSTROMS_PER_NM, ANGSTROMS_PER_NM)
    take_water_and_ions(system, labels, job)
    if system.unsupported.issubset(job.drop):  # or that refusal comes first
        _require_elements(system, rows, job)
    return system


def _gro_frames(lines: Iterator[Line]) -> Iterator[list[Line]]:
    """Each is the atoms and then the box."""
    for _title in lines:
        if count := next((line for line in lines if line.text), None):
            yield take(lines, count.size("atoms") + 1, count)


def read_gro(lines: Iterator[Line], job: Job) -> System:
    *rows, box = pick_frame(_gro_frames(lines), job, len)
    # The distance between two decimal points is the width of every number.
    points = re.findall(r"\.[^.]*", rows[0].text[20:] if rows else "")
    width = len(points[0]) if points else 8
    columns = _cut(rows, 20, width, 6 if points[3:] else 3)
    return _gromacs_system(rows, columns, [(t[10:15], t[5:10], t[:10]) for _, t in rows], box, job)


def _g96_frames(lines: Iterator[Line]) -> Iterator[dict[str, list[Line]]]:
    """Each has the lines of its blocks, by their names."""
    blocks: dict[str, list[Line]] = {}
    lines = (line for line in lines if line.text and line.text[0] != "#")
    for _, name in lines:
        if name == "POSITION" and name in blocks:
            yield blocks
            blocks = {}
        blocks[name] = list(takewhile(lambda line: line.text != "END", lines))
    yield blocks


def read_g96(lines: Iterator[Line], job: Job) -> System:
    blocks = pick_frame(_g96_frames(lines), job, lambda frame: len(frame.get("POSITION", [])))
    rows, names = blocks.get("POSITION", []), [SKIP] * 4
    columns = read_columns(rows, [*names, *POSITION])
    if "VELOCITY" in blocks:
        speeds = take(iter(blocks["VELOCITY"]), len(rows), rows[-1])
        columns |= read_columns(speeds, [*names, *VELOCITY])
    labels = [(words[2], words[1], words[0] + words[1]) for words in (row.words for row in rows)]
    box, *_ = blocks.get("BOX") or [Line(0, "0 0 0")]
    return _gromacs_system(rows, columns, labels, box, job)


def _pdb_frames(lines: Iterator[Line], records: Records) -> Iterator[tuple[list[Line], Records]]:
    rows: list[Line] = []
    for line in lines:
        if line.text.startswith(("ATOM", "HETATM")):
            rows.append(line)
        elif rows and line.text.startswith(("END", "MODEL")):
            yield rows, dict(records)
            rows = []
        else:
            records[line.text[:6].rstrip()] = line
    if rows:
        yield rows, records


def read_pdb(lines: Iterator[Line], job: Job) -> System:
    seen: Records = {}
    rows, records = pick_frame(_pdb_frames(lines, seen), job, lambda frame: len(frame[0]))
    labels = [
        (t[76:78], t[76:78], "") if t[76:78].strip().isalpha() else (t[12:16], t[17:21], t[17:27])
        for _, t in rows
    ]
    system = _to_atoms(_cut(rows, 30, 8, 3), labels, job)
    _require_elements(system, rows, job)
    length, cell_length = units.ipi_lengths(records.get("TITLE", Line(0, ""))) or (1, 1)
    units.to_metal(system, job, length)
    # An edge of a micrometre fills its columns.
    cell = records.get("CRYST1", Line(0, "CRYST1 0 0 0"))
    sides = Line(cell.number, re.sub(r"(\.\d{3})(?=\d{5}\.)", r"\1 ", cell.text[6:]))
    # The standard marks a structure that has no cell with edges of 1, and VMD with edges of 0.
    if set(sides.reals("the cell", 3)) not in ({0}, {1}):
        system.edges = cell_edges(sides, 0) * cell_length
        if job.box is None and not re.match(r"(P ?1)?$", group := cell.text[55:66].strip()):
            raise Refusal(
                f"lists only the atoms from which the space group {group} makes the crystal; "
                "import its CIF file, or take them as they are with --box periodic"
            )
    found = {
        "bonds": "CONECT" in seen or any(line.text.startswith("CONECT") for line in lines),
        "charges": any(re.fullmatch(r"[1-9][-+]|[-+][1-9]", t[78:80]) for _, t in rows),
        "occupancies": any(re.fullmatch(r" *0?\.0*[1-9]\d*", t[54:60]) for _, t in rows),
    }
    system.unsupported = {what for what, is_present in found.items() if is_present}
    return system
