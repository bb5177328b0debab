"""Rigid water: makes its molecules whole, and puts them on one shape."""

import math

import numpy as np
from nbody_common.command import Refusal

from nbody_import.force_fields import WATER_MODELS
from nbody_import.system import Array, Job, Shape, System, along

# Of a distance. Three decimals of a nanometre leave 1.3%.
ROUNDING, UNNOTICED = 0.03, 1e-6
ONLY_WATER = "nbody's only molecule is rigid water of three sites"


def _dot(one: Array, other: Array) -> Array:
    return np.asarray(sum(one[:, k] * other[:, k] for k in range(3)))[:, None]


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.sqrt(_dot(vectors, vectors)))


def _bonds(system: System, waters: Array) -> list[Array]:
    """From each oxygen to the nearest image of each of its hydrogens."""
    bonds = [system.position[waters[:, k]] - system.position[waters[:, 0]] for k in (1, 2)]
    if system.edges is None or np.linalg.matrix_rank(system.edges) < 3:
        return bonds
    inverse = np.linalg.inv(system.edges)
    return [bond - along(system.edges, np.rint(bond @ inverse)) for bond in bonds]


def _sides(one: Array, two: Array) -> Array:
    return np.asarray(np.sqrt(np.hstack([_dot(side, side) for side in (one, two, one - two)])))


def _half_base(shape: Shape) -> float:
    return shape.length * math.sin(math.radians(shape.angle / 2))


def _misfit(sides: Array, shape: Shape) -> Array:
    return np.asarray(abs(sides / [shape.length, shape.length, 2 * _half_base(shape)] - 1).max(-1))


def find_shape(system: System, waters: Array, stated: list[Shape]) -> Shape | None:
    """The stated or published shape that the molecules have, else their own. None if no water has
    that."""
    typical = np.median(_sides(*_bonds(system, waters)), axis=0)
    shapes = [*stated, *(model.shape for model in WATER_MODELS.values())]
    length = float(typical[:2].mean())
    if not (0.9 < length < 1.1 and 1.5 < typical[2] / length < 1.7):
        return None
    angle = math.degrees(2 * math.asin(typical[2] / length / 2))
    scatter = ROUNDING / math.sqrt(len(waters))
    fitting = (shape for shape in shapes if _misfit(typical, shape) < max(0.003, scatter / 2))
    return next(fitting, Shape(round(length, 5), round(angle, 3)))


def _label(system: System, row: int) -> int:
    return row + 1 if system.ids is None else int(system.ids[row])


def make_rigid(system: System, waters: Array, shape: Shape, job: Job) -> None:
    """Each molecule keeps its centre of mass, its plane and its bisector."""
    one, two = _bonds(system, waters)
    misfit = _misfit(_sides(one, two), shape)
    if not misfit.max() <= ROUNDING:
        raise Refusal(
            f"the water of atom {_label(system, waters[misfit.argmax(), 0])} is "
            f"{misfit.max():.0%} off the rigid shape ({shape}), so it is broken or flexible, or "
            "the box is wrong; import a state of a run with rigid water"
        )
    if misfit.max() > UNNOTICED:
        job.notes.append(f"put the water on its rigid shape ({shape}), from {misfit.max():.2g} off")
    bisector = _unit(_unit(one) + _unit(two))
    across = _half_base(shape) * _unit(_unit(one) - _unit(two))
    height = shape.length * math.cos(math.radians(shape.angle / 2)) * bisector
    oxygen = system.position[waters[:, 0]] + (one + two - 2 * height) / 18
    system.position[waters.T] = oxygen, oxygen + height + across, oxygen + height - across
    if system.image is not None:
        system.image[waters[:, 1:]] = system.image[waters[:, :1]]
    system.molecule = np.zeros(len(system.position), np.int64)
    oxygens = waters[:, 0] if system.ids is None else system.ids[waters[:, 0]]
    system.molecule[waters] = np.argsort(np.argsort(oxygens))[:, None] + 1
    system.parameters.update(bond_length=shape.length, bond_angle=shape.angle)
