"""LAMMPS as the judge: its data files, and Debian's lmp run live."""

import subprocess

import numpy as np
from harness import TIMEOUT, environment, program


def read_data(path):
    """Positions, box and other columns of an atomic-style data file, in order of id."""
    lines = [line.partition("#")[0].split() for line in path.read_text().splitlines()[1:]]
    count = next(int(words[0]) for words in lines if words[1:] == ["atoms"])
    box = np.diag(
        [
            float(words[1]) - float(words[0])
            for words in lines
            if words[-1:] in (["xhi"], ["yhi"], ["zhi"])
        ]
    )
    for words in lines:
        if words[-1:] == ["yz"]:
            box[1, 0], box[2, 0], box[2, 1] = map(float, words[:3])

    def section(name, rows):
        start = lines.index([name]) + 2
        table = np.array(lines[start : start + rows], dtype=float)
        return table[np.argsort(table[:, 0])]

    atoms = section("Atoms", count)
    columns = {"id": atoms[:, 0].astype(int), "species": atoms[:, 1].astype(int)}
    if ["Velocities"] in lines:
        columns["velocity"] = section("Velocities", count)[:, 1:4]
    return {"position": atoms[:, 2:5], "edges": box, **columns}


def write_data(path, position, edges, species, velocity=None):
    data = [f"\n{len(position)} atoms\n{species.max() + 1} atom types"]
    data += [f"0 {edges[k]:.17g} {axis}lo {axis}hi" for k, axis in enumerate("xyz")]
    data += ["\nAtoms\n"] + [
        f"{i + 1} {species[i] + 1} {words(row)}" for i, row in enumerate(position)
    ]
    if velocity is not None:
        data += ["\nVelocities\n"] + [f"{i + 1} {words(row)}" for i, row in enumerate(velocity)]
    path.write_text("\n".join(data) + "\n")


def run_script(directory, script):
    subprocess.run(
        [program("lmp"), "-screen", "none"],
        input="\n".join(script) + "\n",
        text=True,
        cwd=directory,
        env=environment(),
        timeout=TIMEOUT,
        check=True,
    )


def lammps_forces(directory, position, edges, cases):
    """Energy and forces in metal units for each case of species and commands, from one process."""
    script = []
    for k, (species, commands) in enumerate(cases):
        write_data(directory / f"data{k}", position, edges, species)
        script += ["clear", "units metal", f"read_data data{k}", *commands, "run 0"]
        script += [f"print $(pe:%.17g) file energy{k}"]
        script += [f"write_dump all custom dump{k} fx fy fz modify sort id format float %.17g"]
    run_script(directory, script)
    return [
        (np.loadtxt(directory / f"energy{k}"), np.loadtxt(directory / f"dump{k}", skiprows=9))
        for k in range(len(cases))
    ]


def run_lammps(directory, frame, edges, units, commands, steps, dt):
    """Runs from a frame whose species count from 0. Returns the last state and thermo."""
    kinds = frame["species"].max() + 1
    write_data(directory / "data", frame["position"], edges, frame["species"], frame["velocity"])
    masses = [
        f"mass {kind + 1} {frame['mass'][frame['species'] == kind][0]:.17g}"
        for kind in range(kinds)
    ]
    names = ["pe", "ke", "press", "pxx", "pyy", "pzz", "pxy", "pxz", "pyz", "c_msd[4]"]
    script = [f"units {units}", "read_data data", *commands, *masses, f"timestep {dt}"]
    script += ["neigh_modify delay 0 every 1 check yes", "fix nve all nve", "compute msd all msd"]
    script += ["thermo_style custom " + " ".join(names), "thermo_modify norm no", f"run {steps}"]
    script += ['print "' + " ".join(f"$({name}:%.17g)" for name in names) + '" file thermo']
    script += ["write_dump all custom dump vx vy vz fx fy fz modify sort id format float %.17g"]
    run_script(directory, script)
    state = np.loadtxt(directory / "dump", skiprows=9)
    thermo = dict(zip(names, np.loadtxt(directory / "thermo"), strict=True))
    return {"velocity": state[:, :3], "force": state[:, 3:], **thermo}


def words(vector):
    return " ".join(f"{value:.17g}" for value in vector)
