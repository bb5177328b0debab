"""Makes the small cells of liquid water that `nbody init water` stacks.

Usage: python3 inputs/water_cells.py build/nbody > src/init/water_cells.h
"""

import csv
import itertools
import subprocess
import sys
import tempfile
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

SIZES = (16, 17, 18, 19, 20, 21, 23, 25, 27, 29, 216)
DENSITY = 0.100083 / 3  # molecules per cubic angstrom
ENERGY = -46.7 / 96.48533  # of a molecule of the liquid at 300 K, in eV
CHARGES = np.array([-0.8476, 0.4238, 0.4238])
SHAPE = np.array([[0, 0, 0], [0.81649, 0.57736, 0], [-0.81649, 0.57736, 0]])
MODEL = (
    "--interaction lj --units metal --tail --bond-length 1 --bond-angle 109.47 --device cpu "
    "--pair 0,0,0.00673853,3.16555789,10,0,1,0,1,10,1,1,0,1,10 --thermostat langevin "
    "--temperature 300"
)
CALMING = "--dt 0.0002 --damping 0.002 --steps 500"
MELTING = "--dt 0.002 --damping 0.5 --steps 12000 --snapshot-every 40 --log-every 40 --edited"

HEADER = """\
/* Cubic cells of liquid SPC/E water at 300 K, as inputs/water_cells.py has made them. */
#pragma once

#include <stdint.h>

typedef struct CellMolecule {{
    int16_t at[3];  /* the oxygen, in thousandths of the edge */
    int8_t turn[4]; /* a quaternion, of any length */
}} CellMolecule;

static const int WATER_CELL_SIZES[] = {{{sizes}}};

/* One cell after the other. In each, the most weakly bound molecules come last. */
// clang-format off
static const CellMolecule WATER_CELLS[] = {{
{rows}
}};
// clang-format on"""


def write_start(path: Path, size: int, edge: float) -> None:
    """Each molecule goes into the largest gap."""
    sites = np.random.default_rng(size).random((50 * size, 3))
    oxygens, gaps = [], np.ones(len(sites))
    for _ in range(size):
        oxygens.append(sites[gaps.argmax()])
        gaps = np.minimum(gaps, np.linalg.norm((sites - oxygens[-1] + 0.5) % 1 - 0.5, axis=1))
    with h5py.File(path, "w") as file:
        group = file.create_group("particles/all")
        group["position"] = (edge * np.array(oxygens)[:, None] + SHAPE).reshape(-1, 3)
        group["molecule"] = np.repeat(np.arange(size) + 1, 3)
        group["charge"] = np.tile(CHARGES, size)
        group["species"] = np.tile([0, 1, 1], size)
        group["mass"] = np.tile([15.9994, 1.00794, 1.00794], size)
        group["box/edges"] = [edge] * 3
        group["box"].attrs["boundary"] = ["periodic"] * 3


def typical_state(nbody: str, size: int, edge: float, directory: Path) -> Array:
    """The snapshot whose energy and pressure are nearest to the liquid's."""
    write_start(directory / "start.h5", size, edge)
    for source, run, options in [
        ("start.h5", "calm", CALMING),
        ("calm/checkpoint.h5", "melt", MELTING),
    ]:
        words = [nbody, source, "-o", run, *MODEL.split(), *options.split()]
        subprocess.run(words, cwd=directory, stdout=subprocess.DEVNULL, check=True)

    def flaw(row: dict[str, str]) -> float:
        return (
            abs(float(row["potential"]) / size - ENERGY) / 0.002
            + abs(float(row["pressure"])) / 1000
        )

    rows = list(csv.DictReader((directory / "melt/thermo.csv").read_text().splitlines()))
    step = int(min(rows[len(rows) // 3 :], key=flaw)["step"])
    with h5py.File(directory / f"melt/snapshot-{step:010}.h5") as file:
        return np.reshape(file["particles/all/position/value"][0], (size, 3, 3))


def binding(atoms: Array, edge: float) -> Array:
    """Each molecule's Coulomb energy with those within 5 angstrom."""
    energies = np.zeros(len(atoms))
    for shift in itertools.product((-edge, 0, edge), repeat=3):
        distances = np.linalg.norm(atoms[:, None, :, None] - atoms[None, :, None] + shift, axis=-1)
        i, j = np.nonzero((distances[:, :, 0, 0] < 5) & (distances[:, :, 0, 0] > 0))
        np.add.at(energies, i, (np.outer(CHARGES, CHARGES) / distances[i, j]).sum(axis=(1, 2)))
    return energies


def quaternion(molecule: Array) -> Array:
    """Of the rotation from SHAPE, scaled so that its largest part is 99."""
    one, two = molecule[1:] - molecule[0]
    axes = np.array([one - two, one + two, np.cross(one - two, one + two)])
    rotation = (axes / np.linalg.norm(axes, axis=1)[:, None]).T
    skew, trace = rotation - rotation.T, np.trace(rotation)
    products = np.empty((4, 4))  # of each two parts
    products[1:, 1:] = rotation + rotation.T + (1 - trace) * np.eye(3)
    products[0] = products[:, 0] = 1 + trace, skew[2, 1], skew[0, 2], skew[1, 0]
    return np.asarray(99 * products[products.diagonal().argmax()] / products.diagonal().max())


def rows_of_cell(nbody: str, size: int) -> list[str]:
    edge = (size / DENSITY) ** (1 / 3)
    with tempfile.TemporaryDirectory() as directory:
        atoms = typical_state(nbody, size, edge, Path(directory))
    entries = [
        "{{{{{},{},{}}},{{{},{},{},{}}}}},".format(
            *np.rint(1000 * molecule[0] / edge).astype(int) % 1000,
            *np.rint(quaternion(molecule)).astype(int),
        )
        for molecule in atoms[np.argsort(binding(atoms, edge))]
    ]
    return [f"/* {size} */", *("".join(entries[k : k + 3]) for k in range(0, size, 3))]


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    cells = [rows_of_cell(str(Path(sys.argv[1]).resolve()), size) for size in SIZES]
    print(HEADER.format(sizes=", ".join(map(str, SIZES)), rows="\n".join(itertools.chain(*cells))))
