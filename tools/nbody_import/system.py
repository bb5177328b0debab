"""What every reader is given, and what it returns."""

from argparse import Namespace
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Columns = dict[str, Array]

SKIP = "skip"  # the name of a column that is left out
POSITION, VELOCITY = ("x", "y", "z"), ("vx", "vy", "vz")
MOMENTUM, IMAGE = ("px", "py", "pz"), ("ix", "iy", "iz")
# What a file may hold that changes the motion, and that an input cannot always carry.
DROPPABLE = ("bonds", "charges", "coefficients", "constraints", "dipoles", "occupancies", "shapes")


class Job(Namespace):
    """The options of the command line, and the notes for the user that gather on the way."""

    notes: list[str]


class Shape(NamedTuple):
    """Of a rigid water, in angstrom and degrees."""

    length: float
    angle: float

    def __str__(self) -> str:
        return f"{self.length:g} angstrom, {self.angle:g} degrees"


@dataclass
class System:
    """Whatever is None is left to nbody's default."""

    position: Array
    velocity: Array | None = None
    mass: Array | None = None
    species: Array | None = None
    ids: Array | None = None
    image: Array | None = None
    charge: Array | None = None
    molecule: Array | None = None
    waters: Array | None = None  # the rows of each one's oxygen and hydrogens
    shape: Shape | None = None
    edges: Array | None = None  # three row vectors
    periodic: tuple[bool, ...] = (True, True, True)  # along each of the edges, if there are any
    species_names: dict[int, str] = field(default_factory=dict)
    units: str | None = None  # as LAMMPS names them
    parameters: dict[str, str | float] = field(default_factory=dict)
    unsupported: set[str] = field(default_factory=set)  # of DROPPABLE
    reason: str = ""  # why the bonds are among those

    @property
    def kinds(self) -> list[int]:
        """The species that are present, in ascending order."""
        return [0] if self.species is None else np.unique(self.species).tolist()

    @property
    def names(self) -> list[str]:
        return [self.species_names.get(kind, "") for kind in self.kinds]

    def per_particle(self, per_species: list[float]) -> Array:
        species = np.zeros(len(self.position)) if self.species is None else self.species
        return np.take(per_species, np.searchsorted(self.kinds, species))

    def scale(self, length: float | Array = 1, speed: float = 1) -> None:
        self.position = self.position * length
        self.edges = None if self.edges is None else self.edges * length
        self.velocity = None if self.velocity is None else self.velocity * speed


def along(edges: Array, fractions: Array) -> Array:
    """The matrix product, summed in an order that no BLAS changes."""
    return np.asarray(sum(fractions[:, [k]] * edges[k] for k in range(3)))
