"""Names of columns, and the way from rows of text to a system."""

import re
from collections.abc import Sequence
from functools import cache
from unicodedata import normalize

import numpy as np
from nbody_common.command import Refusal

from nbody_import.system import (
    IMAGE,
    MOMENTUM,
    POSITION,
    SKIP,
    VELOCITY,
    Array,
    Columns,
    Job,
    System,
)
from nbody_import.text import NO_PARTICLES, Line, to_whole

# These stay text, since a 64-bit id does not survive a float.
LABELS = ("id", "species", "element", SKIP)

SCALAR_NAMES = {
    "mass": "m|mass|masses",
    "id": "id|ids|pid|index|idx|(particle|atom|body)(id|ids|index)",
    "species": "species|type|kind|(particle|atom|part)type",
    "element": "element|symbol|typelabel",
    "charge": "q|charge|charges|(initial|partial)charges?",
}
VECTOR_NAMES = {
    POSITION: "|r|pos|positions?|coords?|coordinates?",
    VELOCITY: "v|vel|velo|velocity|velocities",
    MOMENTUM: "p|mom|momentum|momenta",
    IMAGE: "i|image",
}
# Columns that must be all zero, or dropped. Those after the first are LAMMPS's.
UNSUPPORTED = {"charge": "charges", "diameter": "shapes", "radius": "shapes"}
UNSUPPORTED |= dict.fromkeys(["mux", "muy", "muz"], "dipoles")


@cache
def canonical(name: str) -> str:
    """Our name for a column: vx for 'Vel_X', 'x velocity' or 'v.x', and SKIP for an unknown one."""
    plain = re.sub(r"[\W_]", "", name.lower())
    patterns = SCALAR_NAMES | {
        ours: f"({stem}){axis}|{axis}({stem})"
        for components, stem in VECTOR_NAMES.items()
        for ours, axis in zip(components, POSITION, strict=True)
    }
    return next((ours for ours, theirs in patterns.items() if re.fullmatch(theirs, plain)), SKIP)


def _values(row: Line, names: Sequence[str], delimiter: str | None) -> tuple[str | float, ...]:
    cells = row.text.split(delimiter)
    if len(cells) != len(names):
        expected = f"{len(names)} are expected ({', '.join(names)[:100]})"
        raise row.refusal(f"has {len(cells)} values where {expected}; correct or remove the line")
    pairs = zip(cells, names, strict=True)
    return tuple(cell if name in LABELS else row.real(cell, name) for cell, name in pairs)


def read_columns(rows: list[Line], names: Sequence[str], delimiter: str | None = None) -> Columns:
    if not rows:
        raise Refusal(NO_PARTICLES)
    if twice := [name for name in names if name != SKIP and names.count(name) > 1]:
        raise Refusal(f"has two columns for {twice[0]}; name them all with --columns")
    fields = {f"f{k}": name for k, name in enumerate(names) if name != SKIP}
    dtype = [("", "U1" if n == SKIP else object if n in LABELS else float) for n in names]
    try:
        texts = [row.text or "?" for row in rows]  # loadtxt would pass over an empty one
        table = np.loadtxt(texts, dtype, comments=None, delimiter=delimiter, ndmin=1)
        for field in (field for field, name in fields.items() if name not in LABELS):
            np.asarray_chkfinite(table[field])
    except ValueError:  # The slow way takes more spellings, and names the line that is wrong.
        table = np.array([_values(row, names, delimiter) for row in rows], dtype)
    return {name: table[f].astype(str if name in LABELS else float) for f, name in fields.items()}


def whole_numbers(labels: Array) -> Array | None:
    try:
        return labels.astype(np.int64)
    except (ValueError, OverflowError):
        values = [to_whole(label) for label in labels.tolist()]
        return None if None in values else np.array(values, dtype=np.int64)


def _vector(columns: Columns, components: Sequence[str], is_flat: bool) -> Array | None:
    if columns.keys().isdisjoint(components):
        return None
    if missing := [name for name in components[: 2 if is_flat else 3] if name not in columns]:
        raise Refusal(f"has no column {missing[0]}; add it, or name the columns with --columns")
    zeros = np.zeros(len(columns[components[0]]))
    return np.column_stack([columns.get(name, zeros) for name in components])


def _as_int32(values: Array, what: str) -> Array:
    if (values != np.rint(values)).any() or np.abs(values).max() >= 2**31:
        raise Refusal(f"{what} must be whole numbers of at most 32 bits; check the columns")
    return values.astype(np.int32)


def _set_species(system: System, labels: Array, names: Array) -> None:
    distinct, first, index = np.unique(labels, return_index=True, return_inverse=True)
    if distinct[0] == "":
        raise Refusal(f"particle {first[0] + 1} has no species; fill it in")
    if (numbers := whole_numbers(distinct)) is None:
        numbers = np.arange(1, len(distinct) + 1)
        spellings: dict[str, str] = {}
        for name in distinct.tolist():
            twin = spellings.setdefault(normalize("NFKC", name).casefold().rstrip("."), name)
            if twin != name:
                raise Refusal(f"species {twin!a} and {name!a} may be one or two; respell one")
    system.species = _as_int32(numbers, "species")[index]
    if whole_numbers(names[first]) is None and (names == names[first][index]).all():
        system.species_names = dict(zip(numbers.tolist(), names[first].tolist(), strict=True))


def _ids(labels: Array, job: Job) -> Array:
    ids = whole_numbers(labels)
    if ids is not None and ids.max() < 2**63 - 1 and len(np.unique(ids)) == len(ids):
        return ids
    job.notes.append("the ids are not unique whole numbers of 64 bits: renumbered in file order")
    return np.arange(1, len(labels) + 1)


def to_system(columns: Columns, job: Job) -> System:
    is_flat = columns.keys().isdisjoint(["z", "vz", "pz"])
    position, velocity, momentum, image = (_vector(columns, v, is_flat) for v in VECTOR_NAMES)
    if position is None:
        raise Refusal("has no columns x, y and z; name the columns with --columns")
    if is_flat:
        job.notes.append("there is no z, so all particles lie in the plane z = 0")
    mass = columns.get("mass")
    if mass is not None and mass.min() < 0:
        raise Refusal(f"particle {mass.argmin() + 1} has mass {mass.min():g}; check its column")
    if velocity is None and momentum is not None:
        if mass is None or not mass.all():
            raise Refusal("has momenta, which need a mass above 0 for each particle; add them")
        velocity = momentum / mass[:, None]
    system = System(position, velocity, mass)
    system.image = None if image is None else _as_int32(image, "image flags")
    system.ids = _ids(columns["id"], job) if "id" in columns else None
    if (labels := columns.get("species", columns.get("element"))) is not None:
        _set_species(system, labels, columns.get("element", labels))
    system.unsupported = {what for n, what in UNSUPPORTED.items() if np.any(columns.get(n, 0))}
    return system
