"""XYZ, with the comment lines of extended XYZ, i-PI and NIST.

ASE takes only chemical elements for species, while simulations also write A, B or a type's number,
and it cannot read the specification's nested Lattice.
"""

import re
from collections.abc import Iterator

import numpy as np
from nbody_common.command import Refusal

from nbody_import import elements, units
from nbody_import.ase_formats import cell_edges
from nbody_import.columns import VECTOR_NAMES, canonical, read_columns, to_system
from nbody_import.system import POSITION, SKIP, Job, System
from nbody_import.text import Line, is_number, pick_frame, take
from nbody_import.units import VELOCITY_UNITS

KEY_AND_VALUE = re.compile(
    r"""(?<![\w-])([\w-]+)"?\s*=\s*("(?:\\.|[^"])*"|'.*?'|\{.*?\}|\[\s*\[.*?\]\s*\]|\[.*?\]|\S+)"""
)
# Energies are often in atomic units beside lengths in angstrom, so those need the lengths named.
OTHER_LENGTH = re.compile(
    r"(?i)(^|\bin |units?\W+|[(\[])(bohrs?|[np]m|(nano|pico)met(er|re)s?)\b"
    r"|(^|(coord(inate)?s|positions|geometry|lengths)\W+(in )?)(bohr|a\.u\.|atomic units)"
)
UNSUPPORTED = {"move_mask": "constraints", "bonds": "bonds", "dipoles": "dipoles"}
QUIP_MASS_PER_AMU = (VELOCITY_UNITS["A/fs"] / units.ASE_SPEED) ** 2
# Velocities in another unit than the assumed one are off by 100 times or more in temperature.
COLDEST, HOTTEST = 2, 10_000

Properties = dict[str, list[str]]  # our names for the columns of each


def _frames(lines: Iterator[Line]) -> Iterator[list[Line]]:
    """Each is the comment line and the rows."""
    for line in lines:
        if line.text.lstrip()[:1] not in ("", "#"):
            count = line.size("atoms of a frame, after as many rows as the last one counted")
            yield [next(lines, line), *take(lines, count, line)]


def _properties(comment: Line, stated: str | None, width: int, job: Job) -> Properties:
    if job.columns:
        renamed = {} if "element" in job.columns else {"species": "element"}
        return {"the velocity": [renamed.get(name, name) for name in job.columns]}
    if stated is None and width > 4:
        example = "--columns element,x,y,z" + ",skip" * (width - 4)
        raise Refusal(f"nothing names the columns after the position; name them, as in {example}")
    text = (stated or "species:S:1:pos:R:3").lower()
    if not re.fullmatch(r"([^:]+:[sril]:\d{1,4}(:|$))+", text):
        raise comment.refusal(f"Properties is {stated!r}; write it as species:S:1:pos:R:3")
    vectors = {components[0]: list(components) for components in VECTOR_NAMES}
    scalars = {("species", "s"): "element", ("z", "i"): "atomic_number"}
    properties = {}
    for name, kind, size in re.findall(r"([^:]+):(\w):(\d+)", text):
        one = [scalars.get((name, kind), canonical(name))]
        ours = {"1": one, "3": vectors.get(canonical(name + "x"))}.get(size)
        properties[name] = ours or [SKIP] * int(size)
    if "initial_charges" in properties and "charges" in properties:
        properties["charges"] = [SKIP]
    return properties


def _speed(properties: Properties, kelvin: float, job: Job) -> float:
    """The unit of velocity. `kelvin` is the temperature if it is angstrom per picosecond."""
    name = next((name for name, ours in properties.items() if "vx" in ours), None)
    if job.velocity_unit or name is None:
        return VELOCITY_UNITS[job.velocity_unit or "ase"]
    # The format fixes no unit. These two names have one where they come from: QUIP and GPUMD.
    assumed = kelvin * VELOCITY_UNITS["A/fs"] ** 2
    if name in ("velo", "vel") and not job.units and COLDEST < assumed < HOTTEST:
        job.notes.append(f"took the velocities as A/fs, which means {assumed:.4g} K")
        return VELOCITY_UNITS["A/fs"]
    hints = (f"{u} ({kelvin * s**2:.3g} K)" if kelvin else u for u, s in VELOCITY_UNITS.items())
    raise Refusal(f"does not state the unit of {name}; give --velocity-unit {' or '.join(hints)}")


def _to_atoms(rows: list[Line], properties: Properties, job: Job) -> System:
    columns = read_columns(rows, [name for ours in properties.values() for name in ours])
    if "atomic_number" in columns and "element" not in columns:
        symbols = dict(enumerate(list(elements.weights())[:118], 1))
        columns["element"] = np.array([symbols.get(z, "X") for z in columns["atomic_number"]])
    names, index = np.unique(columns.get("element", [""]), return_inverse=True)
    if are_atoms := elements.are_symbols(names):
        columns["element"] = np.char.capitalize(names)[index]
        weights = np.array([elements.weights()[name.capitalize()] for name in names])[index]
        if "mass" in columns and np.allclose(columns["mass"], weights * QUIP_MASS_PER_AMU, 0.01):
            columns["mass"] = columns["mass"] / QUIP_MASS_PER_AMU
        if "px" in columns:
            columns.setdefault("mass", weights)
    if "px" in columns and "vx" not in columns and job.units == "real":
        raise Refusal("has momenta, which are in ASE's units; leave out --units")
    system = to_system(columns, job)
    system.units = job.units or ("metal" if are_atoms or job.velocity_unit else None)
    if system.units == "metal" and system.velocity is not None and system.velocity.any():
        mass = columns.get("mass", weights if are_atoms else np.zeros(1))[:, None] * units.DALTON
        kelvin = (mass * (system.velocity * 100) ** 2).mean() / units.BOLTZMANN
        system.scale(speed=_speed(properties, kelvin, job))
    return system


def _take_lattice(system: System, comment: Line, lattice: str, pbc: str) -> None:
    sides = Line(comment.number, lattice)
    flags = "".join(word[0] for word in pbc.upper().split())
    if len(sides.words) not in (3, 9) or not re.fullmatch("[TF01]|[TF01]{3}", flags):
        raise comment.refusal("needs 9 numbers and 3 of T or F; correct Lattice and pbc")
    values = sides.reals("Lattice", len(sides.words))
    system.edges = np.diag(values) if len(values) == 3 else np.reshape(values, (3, 3))
    system.periodic = tuple(flag in "T1" for flag in flags)


def _take_ipi(system: System, comment: Line, job: Job) -> None:
    lengths = units.ipi_lengths(comment)
    cell = re.search(r"CELL.(\w+).:(.*)", comment.text)
    if lengths is None and (cell or OTHER_LENGTH.search(comment.text)) and not job.units:
        raise comment.refusal(
            "the lengths may not be in angstrom; state their unit on this line as i-PI does, with "
            "positions{bohr} cell{bohr}, or take them as angstrom with --units metal"
        )
    if lengths:
        units.to_metal(system, job, lengths[0])
    if cell and cell[1] == "abcABC":
        system.edges = cell_edges(Line(comment.number, cell[2]), 0) * (lengths or (1, 1))[1]
    elif cell and job.box is None:
        raise comment.refusal(f"CELL({cell[1]}) is not read; give its edges in angstrom with --box")


def _read_nist(comment: Line, rows: list[Line], job: Job) -> System:
    """NIST's comment is a number and then lx ly lz xy xz yz. A row begins with an id or type."""
    columns = read_columns(rows, ["id", *POSITION])
    if len(np.unique(columns["id"])) < len(rows):
        columns["species"] = columns.pop("id")
    system = to_system(columns, job)
    lx, ly, lz, xy, xz, yz = comment.reals("the box", 6, 1)
    system.edges = np.array([[lx, 0, 0], [xy, ly, 0], [xz, yz, lz]])
    return system


def read(lines: Iterator[Line], job: Job) -> System:
    comment, *rows = pick_frame(_frames(lines), job, len)
    first = rows[0].words if rows else []
    if len(comment.words) == 7 and all(map(is_number, comment.words + first)) and not job.columns:
        return _read_nist(comment, rows, job)
    pairs = KEY_AND_VALUE.findall(comment.text)
    keys = {key.lower(): re.sub(r"""["'{}\[\],]""", " ", value).strip() for key, value in pairs}
    properties = _properties(comment, keys.get("properties"), len(first), job)
    system = _to_atoms(rows, properties, job)
    if "lattice" in keys:
        _take_lattice(system, comment, keys["lattice"], keys.get("pbc", "T"))
    _take_ipi(system, comment, job)
    if left := [name for name, ours in properties.items() if set(ours) == {SKIP}]:
        system.unsupported.update(UNSUPPORTED[name] for name in left if name in UNSUPPORTED)
        job.notes.append(f"left out the properties {', '.join(left)}")
    return system
