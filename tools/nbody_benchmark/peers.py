"""The standard melt in GROMACS and LAMMPS. Each returns atom-steps per second."""

import itertools
import math
import os
import re
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

DENSITY, START_TEMPERATURE, SETTLED_TEMPERATURE, CUTOFF, DT = 0.8442, 1.44, 0.72, 2.5, 0.005

# Argon in GROMACS's units.
SIGMA, EPSILON, MASS, BOLTZMANN = 0.3405, 0.996, 39.948, 0.0083144626
PICOSECONDS_PER_STEP = DT * SIGMA * math.sqrt(MASS / EPSILON)


def run(command: Sequence[object], directory: Path, **environment: str) -> str:
    words = [str(word) for word in command]
    return subprocess.run(
        words,
        cwd=directory,
        env={**os.environ, **environment},
        check=True,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ).stdout


def last_number(pattern: str, text: str) -> float:
    return float(re.findall(pattern, text)[-1])


def mdrun(program: str, directory: Path, settings: Mapping[str, object], options: str) -> float:
    """Runs conf.gro and topol.top, and returns picoseconds per second."""
    # Without a thermostat, however weak, GROMACS does not prune its lists and is slower.
    common = {"tcoupl": "v-rescale", "tc-grps": "System", "nsttcouple": 100}
    common |= {"nstlog": 0, "nstenergy": 0, "nstcalcenergy": 1000, "nstcomm": 1000}
    (directory / "grompp.mdp").write_text(
        "".join(f"{key} = {value}\n" for key, value in {**common, **settings}.items())
    )
    run([program, "grompp", "-maxwarn", 2], directory)
    options += " -ntmpi 1 -pin on -nb gpu -update gpu -resethway -noconfout"
    threads = min(16, len(os.sched_getaffinity(0)))
    log = run(
        [program, "mdrun", "-ntomp", threads, *options.split()],
        directory,
        GMX_CUDA_GRAPH="1",
        OMP_NUM_THREADS=str(threads),
    )
    return last_number(r"Performance:\s+([\d.]+)", log) * 1000 / 86400


def write_argon(directory: Path, cells: int) -> None:
    half = SIGMA * (4 / DENSITY) ** (1 / 3) / 2
    places = [f"{half * k:8.3f}" for k in range(2 * cells)]
    with (directory / "conf.gro").open("w") as file:
        file.write(f"argon\n{4 * cells**3}\n")
        for x, y, z in itertools.product(range(2 * cells), repeat=3):
            if (x + y + z) % 2 == 0:
                file.write(f"    1AR      AR    1{places[x]}{places[y]}{places[z]}\n")
        file.write(f"{2 * half * cells:.5f} " * 3 + "\n")
    (directory / "topol.top").write_text(
        f"[ defaults ]\n1 2\n[ atomtypes ]\nAR 18 {MASS} 0 A {SIGMA} {EPSILON}\n"
        f"[ moleculetype ]\nAR 0\n[ atoms ]\n1 AR 1 AR AR 1 0 {MASS}\n"
        f"[ system ]\nargon\n[ molecules ]\nAR {4 * cells**3}\n"
    )


def gromacs(program: str, directory: Path, cells: int) -> float:
    atoms = 4 * cells**3
    write_argon(directory, cells)
    settings = {
        "dt": PICOSECONDS_PER_STEP,
        "nsteps": min(40000, max(1000, 2 * 10**9 // atoms // 200 * 200)),
        "rvdw": CUTOFF * SIGMA,
        "rcoulomb": CUTOFF * SIGMA,
        "gen-vel": "yes",
        "gen-temp": START_TEMPERATURE * EPSILON / BOLTZMANN,
        "gen-seed": 1,
        "tau-t": 200,
        "ref-t": SETTLED_TEMPERATURE * EPSILON / BOLTZMANN,
    }
    return atoms * mdrun(program, directory, settings, "-nstlist 100") / PICOSECONDS_PER_STEP


def lammps_has_gpu_code(program: str, directory: Path) -> bool:
    return "KOKKOS package API: CUDA" in run([program, "-h"], directory)


def lammps(command: Sequence[str], directory: Path, cells: int, exact_lists: bool) -> float:
    lists = "every 1 check yes" if exact_lists else "every 20 check no"
    (directory / "in.melt").write_text(
        f"lattice fcc {DENSITY}\nregion box block 0 {cells} 0 {cells} 0 {cells}\n"
        "create_box 1 box\ncreate_atoms 1 box\nmass 1 1\n"
        f"velocity all create {START_TEMPERATURE} 87287 loop geom\n"
        f"pair_style lj/cut {CUTOFF}\npair_coeff 1 1 1 1\nneigh_modify delay 0 {lists}\n"
        "fix nve all nve\nrun 200\nrun 800\n"
    )
    log = run([*command, "-in", "in.melt"], directory)
    return 4 * cells**3 * 800 / last_number(r"Loop time of (\S+)", log)
