"""Measures the energy drift of water without a thermostat, in nbody and in GROMACS.

Usage: python3 tools/water_drift.py build/nbody [GMX]

The drift is the slope of a line fitted to the total energy per atom, over 40 ps at 2 fs. GROMACS
has the settings at which nbody-benchmark races it. Both shift the Lennard-Jones potential.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from nbody_benchmark.peers import run
from nbody_benchmark.water_peers import DT, GROMACS_ACCURACY, start, write_for_gromacs
from numpy.typing import NDArray

CELLS, STEPS, EVERY = 2, 20000, 100
KJ_PER_MOL = 96.48533212  # in an eV


def describe(name: str, energies: NDArray[np.float64]) -> None:
    """Leaves out the start, where each program applies its constraints anew."""
    times = DT * EVERY * np.arange(1, len(energies))
    line = np.polyfit(times, energies[1:], 1)
    noise = np.std(energies[1:] - np.polyval(line, times))
    print(f"{name:8} drift {line[0]:+.1e} kJ/mol/ps  fluctuation {noise:.1e} kJ/mol", flush=True)


def run_gromacs(program: str, directory: Path) -> NDArray[np.float64]:
    settings = {**GROMACS_ACCURACY, "nsteps": STEPS, "nstenergy": EVERY, "comm-mode": "none"}
    (directory / "grompp.mdp").write_text("".join(f"{k} = {v}\n" for k, v in settings.items()))
    run([program, "grompp", "-maxwarn", 2], directory)
    run([program, "mdrun", "-ntmpi", 1, "-notunepme", "-nstlist", 200], directory)
    run(["sh", "-c", 'echo Total-Energy | "$0" energy -dp -xvg none', program], directory)
    return np.loadtxt(directory / "energy.xvg")[:, 1]


def main(nbody: Path, gromacs: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        directory = Path(scratch)
        water = start(nbody, directory, CELLS)
        atoms = len(water.positions)
        options = f"--no-tail --shift --steps {STEPS} --log-every {EVERY} -o out"
        run([nbody, "water.h5", *options.split()], directory)
        log = np.genfromtxt(directory / "out/thermo.csv", delimiter=",", names=True)
        describe("nbody", KJ_PER_MOL * log["total"] / atoms)
        write_for_gromacs(directory, water)
        describe("GROMACS", run_gromacs(gromacs, directory) / atoms)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve(), sys.argv[2] if len(sys.argv) == 3 else "gmx")
