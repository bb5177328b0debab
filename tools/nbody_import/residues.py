"""Water and ions by the names that GROMACS files give them. Those files hold no force field."""

from itertools import groupby

import numpy as np
from nbody_common.command import Refusal

from nbody_import import force_fields, units, water
from nbody_import.force_fields import ION_CHARGES, WATER_MODELS, LennardJones, WaterModel
from nbody_import.system import Job, System

Label = tuple[str, str, str]  # the names of an atom and its residue, and what sets that one apart

HYDROGENS = {"H", "D", "T"}
ORGANIC = {*HYDROGENS, "C", "N", "O", "F", "P", "S", "Cl"}


def _residues(labels: list[Label]) -> list[list[int]]:
    """Rows. Numbers wrap around in a long file, but neighbours differ."""
    return [list(rows) for _, rows in groupby(range(len(labels)), lambda row: labels[row][2])]


def _waters_in(rows: list[int], symbols: list[str]) -> list[list[int]]:
    """Some programs put all water into one residue. None if it holds anything else."""
    threes = [rows[k : k + 3] for k in range(0, len(rows), 3)]
    threes = [sorted(three, key=lambda row: symbols[row] != "O") for three in threes]
    is_water = all(
        len(three) == 3
        and symbols[three[0]] == "O"
        and symbols[three[1]] == symbols[three[2]] in HYDROGENS
        for three in threes
    )
    return threes if is_water else []


def _is_molecule(symbols: set[str]) -> bool:
    """Of several elements, and unlike an alloy or a mineral. A name with a colon is no element."""
    known = {symbol for symbol in symbols if ":" not in symbol}
    return len(symbols) > 1 and bool(known) and known <= ORGANIC


def _choose_model(system: System, waters: list[list[int]], job: Job) -> WaterModel:
    name = "SPC/E"
    if waters:
        system.waters = np.array(waters)
        system.shape = water.find_shape(system, system.waters, [])
        fitting = [name for name, model in WATER_MODELS.items() if model.shape == system.shape]
        if not fitting:
            raise Refusal(
                f"its water has the shape of neither {' nor '.join(WATER_MODELS)}; import it from "
                "a LAMMPS data file, which has the charges, or as atoms with --drop bonds"
            )
        (name,) = fitting
        job.notes.append(f"took the water as {name}, whose shape it has")
    return WATER_MODELS[name]


def _apply(system: System, model: WaterModel, job: Job) -> None:
    charges = {"O": -2 * model.hydrogen_charge} | dict.fromkeys(HYDROGENS, model.hydrogen_charge)
    pairs = {"O": model.oxygen} | dict.fromkeys(HYDROGENS, LennardJones(0, 0)) | model.ions
    system.charge = system.per_particle([(charges | ION_CHARGES)[n] for n in system.names]) * 1.0
    kinds = {
        kind: LennardJones(pairs[name].epsilon * units.EV_PER_KCAL_PER_MOL, pairs[name].sigma)
        for kind, name in zip(system.kinds, system.names, strict=True)
    }
    force_fields.store_pairs(system, force_fields.mixed_rows(kinds, job.mix or "arithmetic"), job)
    if ions := [name for name in system.names if name in ION_CHARGES]:
        job.notes.append(f"took {', '.join(ions)} as Joung and Cheatham's ions")


def take_water_and_ions(system: System, labels: list[Label], job: Job) -> None:
    """Atoms stay free and neutral unless there is water, or nothing but ions of both signs."""
    symbols = [system.species_names[kind] for kind in np.asarray(system.species).tolist()]
    waters: list[list[int]] = []
    others: dict[str, set[str]] = {}  # the elements, by the name of the residue
    for rows in _residues(labels):
        waters += (found := _waters_in(rows, symbols))
        if not found:
            others.setdefault(labels[rows[0]][1].strip(), set()).update(symbols[k] for k in rows)
    strangers = [name for name, held in others.items() if not held <= ION_CHARGES.keys()]
    molecules = strangers if waters else [name for name in strangers if _is_molecule(others[name])]
    is_salt = not strangers and {ION_CHARGES.get(name) for name in system.names} == {1, -1}
    if molecules or (waters and ("bonds" in job.drop or system.units != "metal")):
        system.unsupported.add("bonds")
        system.reason = (
            f"it has the residue {', '.join(molecules)[:100]}, but {water.ONLY_WATER}, and its "
            f"only ions here are {', '.join(ION_CHARGES)}"
            if molecules
            else "water needs angstroms"
        )
    elif waters or (is_salt and system.units == "metal" and "charges" not in job.drop):
        _apply(system, _choose_model(system, waters, job), job)
