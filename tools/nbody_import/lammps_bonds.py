"""Water among the bonds of a LAMMPS data file."""

import numpy as np
from nbody_common.command import Refusal

from nbody_import.columns import read_columns, whole_numbers
from nbody_import.system import SKIP, Array, System
from nbody_import.text import Line


def bonded_rows(bonds: list[Line], ids: Array) -> Array:
    """The rows of the two atoms of each bond."""
    columns = read_columns(bonds, [SKIP, SKIP, "id", "species"])  # both stay text
    ends = whole_numbers(np.column_stack([columns["id"], columns["species"]]).ravel())
    if ends is None or not np.isin(ends, ids).all():
        raise Refusal("a bond names an atom that is not under Atoms; correct it")
    order = np.argsort(ids)
    return order[np.searchsorted(ids[order], ends)].reshape(-1, 2)


def _groups_of_three(labels: Array, rows: Array) -> Array | None:
    """None unless each label is on three of the rows."""
    _, counts = np.unique(labels[rows], return_counts=True)
    ordered = rows[np.argsort(labels[rows], kind="stable")]
    return ordered.reshape(-1, 3) if len(rows) and (counts == 3).all() else None


def triples_by_bonds(bonds: Array, count: int) -> Array | None:
    """Molecule ids are often careless, so the bonds decide. Two rounds cross three atoms."""
    labels = np.arange(count)
    for _ in range(2):
        np.minimum.at(labels, bonds, labels[bonds[:, ::-1]])
    if (labels[bonds[:, 0]] != labels[bonds[:, 1]]).any():
        return None
    return _groups_of_three(labels, np.unique(bonds))


def triples_by_molecule(molecule: Array) -> Array | None:
    """For a file without bonds, as fix rigid takes it."""
    _, index, counts = np.unique(molecule, return_inverse=True, return_counts=True)
    return _groups_of_three(molecule, np.flatnonzero(counts[index] == 3))


def oxygen_first(system: System, triples: Array) -> Array | None:
    """None unless all are one kind of molecule, with two like atoms and another."""
    traits = [each for each in (system.species, system.charge) if each is not None]
    atoms = np.column_stack(traits)[triples]
    is_odd = (atoms != atoms[:, [1, 2, 0]]).any(axis=2) & (atoms != atoms[:, [2, 0, 1]]).any(axis=2)
    waters = np.take_along_axis(triples, np.argsort(~is_odd, axis=1, kind="stable"), axis=1)
    atoms = np.column_stack(traits)[waters]
    return waters if (is_odd.sum(axis=1) == 1).all() and (atoms == atoms[0]).all() else None
