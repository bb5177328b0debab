"""Units that a file states, and their way into the two systems that nbody has."""

import math
import re

from nbody_common.command import Refusal

from nbody_import import elements
from nbody_import.system import Job, System
from nbody_import.text import Line

# In SI: CODATA 2018, and the IAU's au and solar GM. A library's would change with its version, and
# with them the bits of an input.
G, BOLTZMANN = 6.67430e-11, 1.380649e-23
ELECTRONVOLT, DALTON = 1.602176634e-19, 1.66053906660e-27
AU, YEAR = 149597870700.0, 365.25 * 86400
PARSEC = AU * 648000 / math.pi
EV_PER_KCAL_PER_MOL = 4184 / 6.02214076e23 / ELECTRONVOLT

ANGSTROMS = {"å|a|ang|angstroms?": 1, "nm|nanometers?": 10, "bohrs?|atomic_unit": 0.529177210903}
LENGTHS = {name: size * 1e-10 for name, size in ANGSTROMS.items()} | {"cm": 1e-2, "m": 1, "km": 1e3}
LENGTHS |= {"au": AU, "pc": PARSEC, "kpc": 1e3 * PARSEC, "mpc": 1e6 * PARSEC}
TIMES = {"fs": 1e-15, "ps": 1e-12, "s|sec": 1, "d|day": 86400}
TIMES |= {"yr|year": YEAR, "myr": 1e6 * YEAR, "gyr": 1e9 * YEAR}
MASSES = {"u|amu|da|g/mol": DALTON, "g": 1e-3, "kg": 1}
MASSES |= {"m_?(sun|sol|☉)|solmass|solar ?mass(es)?": 1.32712440018e20 / G}

# In angstrom per picosecond. The last is Hartree's atomic unit, as CP2K has it.
ASE_SPEED = math.sqrt(ELECTRONVOLT / DALTON) / 100
VELOCITY_UNITS = {"A/ps": 1.0, "A/fs": 1000.0, "ase": ASE_SPEED, "au": 21876.9126364}

# Systems of LAMMPS in which mass times speed squared is an energy as it stands.
CONSISTENT = ("reduced", "lj", "si", "cgs", "micro", "nano")
SYSTEMS = ("metal", "real", *CONSISTENT)


def _look_up(table: dict[str, float], unit: str) -> float:
    for spellings, size in table.items():
        if re.fullmatch(spellings, unit.strip().lower()):
            return size
    raise Refusal(f"the unit {unit!r} is unknown; convert it, or bypass a header with --columns")


def to_metal(system: System, job: Job, length: float = 1, speed: float = 1) -> None:
    """For a format of atoms whose units are this many angstroms, and angstroms per picosecond."""
    if job.units not in CONSISTENT:
        system.units = "metal"
        system.scale(length, speed)


def ipi_lengths(title: Line) -> tuple[float, float] | None:
    """The units of the positions and the cell in angstroms, if a title gives them as i-PI does."""
    stated = dict(re.findall(r"(\w+)\{([a-z_/]+)\}", title.text))
    cell, positions = stated.pop("cell", "bohr"), stated.get("positions", stated.get("x_centroid"))
    if positions:
        return _look_up(ANGSTROMS, positions), _look_up(ANGSTROMS, cell)
    if others := re.search(r"\b(velocities|momenta|forces|[vpf]_centroid)\{", title.text):
        raise title.refusal(f"the file holds {others[1]}; give the one with the positions")
    return None


def apply_column_units(system: System, job: Job, length: str, speed: str, mass: str) -> None:
    """Atoms are converted to metal units. Bodies keep their numbers, and get the G that fits."""
    stated = [(length, system.position), (speed, system.velocity), (mass, system.mass)]
    if any(not unit and values is not None for unit, values in stated):
        raise Refusal("gives units for only some columns; add the others, or give --columns")
    if length.lower() == "au" and elements.are_symbols(system.names):
        raise Refusal("has atoms, whose au is not the astronomers'; write bohr for it")
    metres = _look_up(LENGTHS, length)
    ratio = re.sub(r"[ .*]+(\w+)\^?-1$|_(?:per_)?(\w+)$", r"/\1\2", speed or f"{length}/s")
    distance, _, time = ratio.partition("/")
    metres_per_second = _look_up(LENGTHS, distance) / _look_up(TIMES, time or speed)
    if metres < 1e-6 or (metres <= 1 and elements.are_symbols(system.names)):
        system.units = "metal"
        system.scale(metres / 1e-10, metres_per_second / 100)
        if system.mass is not None:
            system.mass = system.mass * (_look_up(MASSES, mass) / DALTON)
        job.notes.append("converted the units of the header to angstrom, ps and g/mol")
    elif system.mass is None:
        raise Refusal("has units but no masses, so G is unknown; add a column of masses")
    elif job.box is None or isinstance(job.box, str):  # open
        seconds = metres / metres_per_second
        system.parameters["G"] = G * _look_up(MASSES, mass) * seconds**2 / metres**3
        job.notes.append(f"the unit of time is {seconds:.6g} s ({seconds / YEAR:.6g} years)")


def convert_to_nbody(system: System, job: Job) -> None:
    both = {system.units, job.units} - {None}
    if len(both) > 1 and both != {"lj", "reduced"}:
        raise Refusal(f"is in {system.units} units, not {job.units}; leave out --units")
    units = system.units or job.units
    if units == "real":
        system.scale(speed=VELOCITY_UNITS["A/fs"])
        job.notes.append("converted real units to metal: give nbody times in ps and energies in eV")
    elif units in CONSISTENT[2:]:
        job.notes.append(f"{units} units are kept, with temperatures as energies")
    elif units not in (None, *SYSTEMS):
        raise Refusal(f"is in {units} units, which nbody lacks; write it in metal units")
    if units:
        system.parameters["units"] = "reduced" if units in CONSISTENT else "metal"
