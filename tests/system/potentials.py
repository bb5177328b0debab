"""EAM files: Debian's, and small ones with known answers."""

from pathlib import Path

import numpy as np
from harness import REFERENCE, skip_unless

DEBIAN = Path("/usr/share/lammps")
POINTS, DENSITY_STEP, DISTANCE_STEP, CUTOFF = 60, 0.1, 0.08, 4.4


def debian_potential(name):
    """The reference files have some of the same, for machines without the package."""
    path = REFERENCE / "eam" / name
    path = path if path.exists() else DEBIAN / "potentials" / name
    skip_unless(path.exists(), f"{name} of the package lammps-data")
    return path


def embedding(density, element=0):
    return 0.1 * density**2 - (1 + 0.2 * element) * density


def density_at(distance, strength=1.0):
    return 0.06 * strength * np.maximum(CUTOFF - distance, 0) ** 2


def alloy_text(finnis_sinclair=False, per_line=5, space=" "):
    """Two elements. The tables are cubics at most, which the interpolation gives exactly."""
    distance = DISTANCE_STEP * np.arange(POINTS)

    def table(values):
        rows = (values[first : first + per_line] for first in range(0, POINTS, per_line))
        return [space.join(f"{value:.16e}" for value in row) for row in rows]

    lines = [
        "made",
        "for",
        "tests",
        "2 Cu Ni",
        f"{POINTS} {DENSITY_STEP} {POINTS} {DISTANCE_STEP} {CUTOFF}",
    ]
    for element, header in enumerate(["29 63.5 3.6 fcc", "28 58.7 3.5 fcc"]):
        lines += [header, *table(embedding(DENSITY_STEP * np.arange(POINTS), element))]
        for host in range(2 if finnis_sinclair else 1):
            lines += table(density_at(distance, 1 + 0.3 * element + 0.1 * host))
    for strength in (0.3, 0.35, 0.4):
        lines += table(strength * np.maximum(3 - distance, 0) ** 3)
    return "\n".join(lines) + "\n"
