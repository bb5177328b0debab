"""nbody's own start of water in GROMACS and LAMMPS. Each returns atom-steps per second."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from .peers import last_number, mdrun, run

DT, TEMPERATURE, CUTOFF = 0.002, 300, 10  # ps, K, angstrom
# In kcal/mol and angstrom.
EPSILON, SIGMA = 0.155394, 3.16555789
NAMES, CHARGES, MASSES = ("OW", "HW", "HW"), (-0.8476, 0.4238, 0.4238), (15.9994, 1.00794, 1.00794)
# Its RMS force error at these settings is 4.5e-4 eV/A, which nbody's default meets.
GROMACS_ACCURACY = {
    "dt": DT,
    "rvdw": CUTOFF / 10,
    "rcoulomb": CUTOFF / 10,
    "coulombtype": "PME",
    "fourierspacing": 0.12,
    "pme-order": 4,
    "ewald-rtol": 1e-5,
}


class Water(NamedTuple):
    """In angstrom and picoseconds. Molecules are whole, with the oxygen first."""

    positions: list[list[float]]
    velocities: list[list[float]]
    edges: list[float]


def start(nbody: Path, directory: Path, cells: int) -> Water:
    import h5py  # which the other rows do not need

    run([nbody, "init", "water", "--cells", cells, "-o", "water.h5"], directory)
    with h5py.File(directory / "water.h5") as file:
        names = ("position", "velocity", "box/edges")
        position, velocity, edges = (file[f"particles/all/{name}/value"][0] for name in names)
    return Water(position.tolist(), velocity.tolist(), edges.diagonal().tolist())


def write_for_gromacs(directory: Path, water: Water) -> None:
    count = len(water.positions)
    with (directory / "conf.gro").open("w") as file:
        file.write(f"water\n{count}\n")
        for atom, (at, speed) in enumerate(zip(water.positions, water.velocities, strict=True)):
            numbers = "".join(f"{value / 10:11.6f}" for value in (*at, *speed))
            file.write(f"{(atom // 3 + 1) % 100000:5}SOL  {NAMES[atom % 3]:>5}    1{numbers}\n")
        file.write(" ".join(f"{edge / 10:.6f}" for edge in water.edges) + "\n")
    atoms = "".join(f"{k + 1} {NAMES[k]} 1 SOL {NAMES[k]} 1 {CHARGES[k]}\n" for k in range(3))
    (directory / "topol.top").write_text(
        f"[ defaults ]\n1 2\n[ atomtypes ]\nOW 8 {MASSES[0]} 0 A {SIGMA / 10} {EPSILON * 4.184}\n"
        f"HW 1 {MASSES[1]} 0 A 0 0\n[ moleculetype ]\nSOL 2\n[ atoms ]\n{atoms}"
        "[ settles ]\n1 1 0.1 0.163298\n[ exclusions ]\n1 2 3\n2 1 3\n3 1 2\n"
        f"[ system ]\nwater\n[ molecules ]\nSOL {count // 3}\n"
    )


def gromacs(program: str, directory: Path, water: Water) -> float:
    write_for_gromacs(directory, water)
    settings = {
        **GROMACS_ACCURACY,
        "nsteps": min(30000, max(1200, 10**9 // len(water.positions) // 400 * 400)),
        "tau-t": 1,
        "ref-t": TEMPERATURE,
    }
    options = "-pme gpu -notunepme -nstlist 200"
    return len(water.positions) * mdrun(program, directory, settings, options) / DT


def write_for_lammps(directory: Path, water: Water) -> None:
    count = len(water.positions)
    oxygens = range(1, count, 3)
    sections: dict[str, Sequence[Sequence[float]]] = {
        "Masses": [(1, MASSES[0]), (2, MASSES[1])],
        "Atoms # full": [
            (atom + 1, atom // 3 + 1, 2 if atom % 3 else 1, CHARGES[atom % 3], *at)
            for atom, at in enumerate(water.positions)
        ],
        "Velocities": [
            (atom + 1, *(value / 1000 for value in speed))
            for atom, speed in enumerate(water.velocities)
        ],
        "Bonds": [(o + k, 1, o, o + k) for o in oxygens for k in (1, 2)],
        "Angles": [(o, 1, o + 1, o, o + 2) for o in oxygens],
    }
    lines = ["water", f"{count} atoms", f"{2 * count // 3} bonds", f"{count // 3} angles"]
    lines += ["2 atom types", "1 bond types", "1 angle types"]
    lines += [f"0 {edge} {k}lo {k}hi" for edge, k in zip(water.edges, "xyz", strict=True)]
    for name, rows in sections.items():
        lines += ["", name, "", *(" ".join(map(str, row)) for row in rows)]
    (directory / "water.data").write_text("\n".join(lines) + "\n")


def lammps(command: Sequence[str], directory: Path, water: Water) -> float:
    """Its measure of accuracy is nbody's, and this is nbody's default."""
    write_for_lammps(directory, water)
    (directory / "in.water").write_text(
        f"units real\natom_style full\nread_data water.data\npair_style lj/cut/coul/long {CUTOFF}\n"
        f"pair_coeff * * 0 0\npair_coeff 1 1 {EPSILON} {SIGMA}\nkspace_style pppm 3e-5\n"
        "bond_style zero\nbond_coeff 1 1.0\nangle_style zero\nangle_coeff 1 109.47\n"
        "neigh_modify delay 0 every 1 check yes\nfix rigid all shake 1e-6 50 0 b 1 a 1\n"
        f"fix nve all nve\ntimestep {1000 * DT}\nrun 10\nrun 40\n"
    )
    log = run([*command, "-in", "in.water"], directory)
    return len(water.positions) * 40 / last_number(r"Loop time of (\S+)", log)
