"""Published models of water and ions, for files that only name their atoms, and mixing rules."""

import math
from itertools import chain, combinations_with_replacement
from typing import NamedTuple

from nbody_common.command import Refusal

from nbody_import.system import Job, Shape, System

USUAL_CUTOFF = 10.0


class LennardJones(NamedTuple):
    epsilon: float
    sigma: float


class WaterModel(NamedTuple):
    """In kcal/mol and angstrom."""

    shape: Shape
    hydrogen_charge: float
    oxygen: LennardJones
    ions: dict[str, LennardJones]


def _ions(**epsilon_and_radius: tuple[float, float]) -> dict[str, LennardJones]:
    """A radius is half the distance of the minimum."""
    return {
        name: LennardJones(epsilon, radius * 2 ** (5 / 6))
        for name, (epsilon, radius) in epsilon_and_radius.items()
    }


ION_CHARGES = dict.fromkeys("Li Na K Rb Cs".split(), 1) | dict.fromkeys("F Cl Br I".split(), -1)

# SPC/E is as NIST has it. The ions are Joung and Cheatham's, which were fitted to each model.
# fmt: off
WATER_MODELS = {
    "SPC/E": WaterModel(Shape(1.0, 109.47), 0.4238, LennardJones(0.155394268, 3.16555789), _ions(
        Li=(0.3367344, 0.791), Na=(0.3526418, 1.212), K=(0.4297054, 1.593),
        Rb=(0.4451036, 1.737), Cs=(0.0898565, 2.021), F=(0.0074005, 2.257),
        Cl=(0.0127850, 2.711), Br=(0.0269586, 2.751), I=(0.0427845, 2.919),
    )),
    "TIP3P": WaterModel(Shape(0.9572, 104.52), 0.417, LennardJones(0.1521, 3.15061), _ions(
        Li=(0.0279896, 1.025), Na=(0.0874393, 1.369), K=(0.1936829, 1.705),
        Rb=(0.3278219, 1.813), Cs=(0.4065394, 1.976), F=(0.0033640, 2.303),
        Cl=(0.0355910, 2.513), Br=(0.0586554, 2.608), I=(0.0536816, 2.860),
    )),
}
# fmt: on

MIXING_RULES = ("arithmetic", "geometric")


def mixed(one: LennardJones, other: LennardJones, rule: str) -> LennardJones:
    if one == other:
        return one
    sigma = (one.sigma + other.sigma) / 2
    sigma = sigma if rule == "arithmetic" else math.sqrt(one.sigma * other.sigma)
    return LennardJones(math.sqrt(one.epsilon * other.epsilon), sigma)


def mixed_rows(kinds: dict[int, LennardJones], rule: str) -> list[list[float]]:
    pairs = combinations_with_replacement(sorted(kinds), 2)
    return [[i, j, *mixed(kinds[i], kinds[j], rule)] for i, j in pairs]


def store_pairs(system: System, rows: list[list[float]], job: Job) -> None:
    """Rows are I, J, epsilon, sigma and perhaps a cutoff. nbody wants a sigma even for no pair."""
    if job.cutoff is None and any(len(row) < 5 for row in rows):
        if (system.units or job.units) not in ("real", "metal"):
            raise Refusal("does not state its Lennard-Jones cutoff; give it with --cutoff")
        job.notes.append(f"took a Lennard-Jones cutoff of {USUAL_CUTOFF:g}; --cutoff gives another")
    complete = (
        (
            i,
            j,
            *((epsilon, sigma) if epsilon and sigma else (0.0, 1.0)),
            job.cutoff or (*cutoff, USUAL_CUTOFF)[0],
        )
        for i, j, epsilon, sigma, *cutoff in rows
    )
    system.parameters.update(interaction="lj", pair=",".join(map(str, chain(*complete))))
