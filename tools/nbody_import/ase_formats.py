"""The formats that ASE reads for us: POSCAR, CIF, its own trajectories and many more."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import IO, Any

import numpy as np
from nbody_common.command import Refusal

from nbody_import import elements, units
from nbody_import.columns import read_columns, to_system
from nbody_import.system import POSITION, VELOCITY, Array, Job, System
from nbody_import.text import Line, is_number, pick_frame, take

SAME_SITE = 1e-3  # of an edge, as in ASE


def format_of(path: Path) -> str | None:
    from ase.io.formats import PEEK_BYTES, UnknownFileTypeError, filetype, ioformats, match_magic

    with suppress(UnknownFileTypeError):
        # ASE takes a relative name that begins with "mysql" or the like for a server.
        found = ioformats.get(filetype(str(path.absolute())))
        # Anybody's table may be named .dat or .out, which ASE takes for GAMESS's or Espresso's.
        if found and found.can_read and not (path.suffix in (".dat", ".out") and found.magic):
            return str(found.name)
        with path.open("rb") as file:
            return str(match_magic(file.read(PEEK_BYTES)).name)
    return None


def cell_edges(line: Line, start: int) -> Array:
    """From the three lengths and three angles in a line."""
    from ase.cell import Cell

    with suppress(AssertionError, FloatingPointError), np.errstate(all="raise"):
        return np.asarray(Cell.fromcellpar(line.reals("the cell", 6, start)))
    raise line.refusal("no cell has these angles; correct them")


def _as_listed(block: Any) -> Any:
    """The atoms of a CIF's block, if it has no symmetry and no site twice, as in a supercell."""
    from scipy.spatial import cKDTree

    if block.get_cell().rank < 3 or block.get_spacegroup(True).nsymop > 1:
        return None
    atoms = block.get_unsymmetrized_structure()
    atoms.pbc = True
    sites = atoms.get_scaled_positions()
    if cKDTree(sites, boxsize=1).query(sites, k=2, p=np.inf)[0][:, 1].min() <= SAME_SITE:
        return None
    atoms.set_scaled_positions(sites)
    shares = dict(enumerate(block.get("_atom_site_occupancy", [])))
    atoms.info = {**block, "occupancy": {"all": shares}}
    return atoms


def _cif_frames(source: Any) -> Iterator[Any]:
    """ASE's own search for equal sites takes time in the square of their number."""
    from ase.io.cif import parse_cif

    for block in parse_cif(source):
        if block.has_structure():
            yield _as_listed(block) or block.get_atoms(store_tags=True)


def _frames(source: str | IO[Any], name: str) -> Iterator[Any]:
    from ase.io.formats import ioformats, iread

    if name not in ioformats:
        raise Refusal(f"--format {name} is unknown; see --help and 'ase info --formats'")
    try:
        if name == "cif":
            yield from _cif_frames(source)
        else:
            yield from iread(source, ":", format=name, do_not_split_by_at_sign=True)
    except (ModuleNotFoundError, MemoryError):
        raise
    except Exception as error:  # ASE's readers raise whatever they run into.
        cause = f"ASE cannot read it as {name} ({type(error).__name__}: {str(error)[:200]})"
        raise Refusal(f"{cause}; use a complete copy, or give the right --format") from error


def _symbols(atoms: Any) -> list[str | None]:
    """ASE reads only the C of a CIF's CU1 or DL_POLY's CU."""
    symbols = [symbol if symbol != "X" else None for symbol in atoms.get_chemical_symbols()]
    types = atoms.info.get("_atom_site_type_symbol")
    if labels := types or atoms.info.get("_atom_site_label"):
        for k, site in enumerate(atoms.arrays.get("spacegroup_kinds", range(len(atoms)))):
            if re.match("[A-Z]{2}", labels[site]):
                symbols[k] = elements.element_of(labels[site], "", bool(types))
    for k, rest in enumerate(atoms.arrays.get("dlp4_labels", [])):
        if rest[:1].isupper():
            symbols[k] = elements.element_of(f"{symbols[k]}{rest}", "", False)
    return symbols


def read(source: str | IO[Any], name: str, job: Job) -> System:
    with warnings.catch_warnings(record=True) as caught:
        atoms = pick_frame(_frames(source, name), job, len)
    if not atoms:
        raise Refusal(f"ASE finds no atoms in it as {name}; give the right --format")
    job.notes.append(f"read by ASE as {name}")
    job.notes += [f"ASE warns: {each.message}" for each in caught if each.category is UserWarning]
    symbols = _symbols(atoms)
    if None in symbols and job.units not in units.CONSISTENT:
        raise Refusal(f"has no element for atom {symbols.index(None) + 1}; write it as in Ca")
    columns = dict(zip(POSITION, atoms.positions.T, strict=True))
    system = to_system(columns | {"element": np.array([each or "X" for each in symbols])}, job)
    system.mass = atoms.get_masses() if atoms.has("masses") or atoms.has("momenta") else None
    system.velocity = atoms.get_velocities() if atoms.has("momenta") else None
    if atoms.cell.rank > 0:
        system.edges, system.periodic = atoms.cell.array, tuple(atoms.pbc.tolist())
    sites = atoms.info.get("occupancy", {}).values()
    found = {
        "bonds": name in ("mol", "sdf") or atoms.has("bonds"),  # ASE passes over the first two's.
        "charges": atoms.get_initial_charges().any(),
        "constraints": any(len(getattr(each, "index", [0])) for each in atoms.constraints),
        "occupancies": any(0 < share < 1 for site in sites for share in site.values()),
    }
    system.unsupported = {what for what, is_present in found.items() if is_present}
    units.to_metal(system, job, speed=units.ASE_SPEED)
    return system


def read_cif(lines: Iterator[Line], job: Job) -> System:
    return read(io.BytesIO("\n".join(line.text for line in lines).encode()), "cif", job)


def _poscar_velocities(rest: list[Line], count: int) -> Array | None:
    if rest and rest[0].text.lower().lstrip().startswith("lattice vel"):
        rest = rest[8:]
    mode = rest.pop(0) if rest and rest[0].words[0].isalpha() else None
    if not rest or not is_number(rest[0].words[0]):
        return None
    velocity = np.column_stack([*read_columns(take(iter(rest), count, rest[0]), VELOCITY).values()])
    if mode and mode.words[0][0] not in "CcKk" and velocity.any():
        raise mode.refusal("these velocities are per time step; make them Cartesian, in A/fs")
    return np.multiply(velocity, units.VELOCITY_UNITS["A/fs"])


def read_poscar(lines: Iterator[Line], job: Job) -> System:
    """Versions of ASE differ on the scale and the velocities, so it is shown neither."""
    title = next(lines, Line(1, ""))
    scale, *edges, counts = take(lines, 5, title)
    # VASP 4 has the elements in the title, where FCC is none. VASP 6 writes Cu_pv/1a2b for Cu.
    head = [re.sub(r"\b[A-Z]{2,}\b", "", title.text), "1", *(edge.text for edge in edges)]
    if not counts.words[0].isdecimal():
        head.append(re.sub(r"[_/]\S*", "", counts.text).title())
        (counts,) = take(lines, 1, counts)
    numbers = list(takewhile(str.isdecimal, counts.words))
    count = sum(Line(counts.number, word).size("atoms") for word in numbers or counts.words)
    rows = take(lines, 1, counts)
    rows += take(lines, count + (rows[0].words[0][0] in "Ss"), rows[0])
    text = io.StringIO("\n".join([*head, " ".join(numbers), *(row.text.strip() for row in rows)]))
    text.name = str(job.file.absolute())  # ASE looks beside it for a POTCAR, to name the elements.
    system = read(text, "vasp", job)
    # One factor, one for each axis, or the cell's volume with a minus sign.
    is_three = len(list(takewhile(is_number, scale.words))) == 3
    factors = np.array(scale.reals("the scale", 3 if is_three else 1))
    a, b, c = (edge.reals("an edge", 3) for edge in edges)
    volume = abs(np.dot(a, np.cross(b, c)))
    system.scale(np.cbrt(-factors / volume) if factors[0] < 0 < volume else factors)
    system.velocity = _poscar_velocities([line for line in lines if line.text], count)
    return system
