"""Inputs of rigid water and ions, and their right answers from numpy."""

import itertools
from typing import NamedTuple

import h5py
import numpy as np
from ewald import ewald, nearest, pairs_within
from harness import read_frame
from lammps import words
from systems import as_matrix, write_input

COULOMB = 14.3996454784  # eV A
BOLTZMANN = 8.617343e-5  # eV / K
MV2 = 1.0364269e-4  # eV in g/mol (A/ps)^2
BAR = 1.6021765e6  # in eV / A^3
KJ_PER_MOL = 96.48533212  # in an eV
BONDS = [(0, 1), (0, 2), (1, 2)]

# Charge, mass, epsilon and sigma of SPC/E's O and H, and of sodium and chloride.
SPECIES = np.array(
    [
        (-0.8476, 15.9994, 78.19743111 * 8.617333262e-5, 3.16555789),
        (0.4238, 1.008, 0, 1),
        (1, 22.99, 0.0153, 2.16),
        (-1, 35.45, 0.00055, 4.83),
    ]
)
HALF_ANGLE = np.radians(109.47 / 2)
SHAPE = np.array([[0, 0, 0], *([s * np.sin(HALF_ANGLE), np.cos(HALF_ANGLE), 0] for s in (-1, 1))])


class Solution(NamedTuple):
    """The waters come first, each as O, H, H."""

    position: np.ndarray
    velocity: np.ndarray
    species: np.ndarray
    edges: np.ndarray
    cutoff: float = 10
    kinds: np.ndarray = SPECIES

    @property
    def waters(self):
        return int((self.species == 0).sum())

    @property
    def molecule(self):
        index = np.arange(len(self.species))
        return np.where(index < 3 * self.waters, index // 3 + 1, 0)

    @property
    def charge(self):
        return self.kinds[self.species, 0]

    @property
    def mass(self):
        return self.kinds[self.species, 1]

    def mixed(self, a, b):
        """Epsilon and sigma by Lorentz and Berthelot."""
        one, other = self.kinds[a].T, self.kinds[b].T
        return np.sqrt(one[2] * other[2]), (one[3] + other[3]) / 2

    def write(self, path, rows=slice(None), parameters=None, **changes):
        pairs = itertools.combinations_with_replacement(np.unique(self.species), 2)
        settings = {"interaction": "lj", "units": "metal", "dt": 0.002, "steps": 0}
        settings["pair"] = [[a, b, *self.mixed(a, b), self.cutoff] for a, b in pairs]
        if self.waters:
            settings |= {"bond_length": 1.0, "bond_angle": 109.47}
        names = ("position", "velocity", "species", "mass", "charge", "molecule")
        columns = {name: getattr(self, name) for name in names}
        columns |= {"id": np.arange(len(self.species)), **changes}
        columns = {name: values[rows] for name, values in columns.items()}
        settings |= parameters or {}
        settings = {name: value for name, value in settings.items() if value is not None}
        return write_input(path, edges=self.edges, parameters=settings, **columns)


def as_solution(path):
    frame = read_frame(path)
    with h5py.File(path) as file:
        edges = file["particles/all/box/edges/value"][0]
    return Solution(frame["position"], frame["velocity"], frame["species"], edges)


def solution(seed, cells, ion_pairs=0, tilt=0.0, spacing=3.2, speed=4.0):
    """Waters turned at random, and ions, on a shaken lattice. They have speeds of about `speed`."""
    rng = np.random.default_rng(seed)
    lattice = spacing * (np.eye(3) + tilt * np.tril(rng.uniform(-1, 1, (3, 3)), -1))
    points = np.array(list(itertools.product(*map(range, cells)))) @ lattice
    points = rng.permutation(points + rng.uniform(-0.1, 0.1, points.shape))
    ions, centres = points[: 2 * ion_pairs], points[2 * ion_pairs :]
    arms = SHAPE @ np.linalg.qr(rng.normal(size=(len(centres), 3, 3)))[0]
    spins, drifts = rng.normal(0, speed, (2, len(centres), 1, 3))
    motion = (drifts + np.cross(spins, arms)).reshape(-1, 3)
    return Solution(
        np.vstack([(centres[:, None] + arms).reshape(-1, 3), ions]),
        np.vstack([motion, rng.normal(0, speed, ions.shape)]),
        np.array([0, 1, 1] * len(centres) + [2, 3] * ion_pairs),
        np.array(cells)[:, None] * lattice,
    )


class Answer(NamedTuple):
    """In metal units. The virial is a tensor, without the constraints."""

    force: np.ndarray
    potential: float
    coulomb: float
    virial: np.ndarray


def answer(system):
    edges = as_matrix(system.edges)
    charges = ewald(system.position, system.charge, edges, system.molecule)
    force, energy = COULOMB * charges.forces, COULOMB * charges.energy
    virial = COULOMB * charges.virial
    for i, j, apart in pairs_within(system.position, edges, system.cutoff):
        distance2 = (apart**2).sum(axis=1)
        bonded = (system.molecule[i] == system.molecule[j]) & (distance2 < 3)
        epsilon, sigma = system.mixed(system.species[i], system.species[j])
        ratio6 = np.where(bonded, 0, sigma**2 / distance2) ** 3
        pushes = 24 * epsilon * ratio6 * (2 * ratio6 - 1) / distance2
        np.add.at(force, i, pushes[:, None] * apart)
        energy += (2 * epsilon * ratio6 * (ratio6 - 1)).sum()
        virial += (apart.T * pushes) @ apart / 2
    return Answer(force, energy, COULOMB * charges.energy, virial)


def bond_vectors(system, vectors):
    """By molecule, bond and axis."""
    atoms = vectors[: 3 * system.waters].reshape(-1, 3, 3)
    return np.stack([atoms[:, b] - atoms[:, a] for a, b in BONDS], axis=1)


def shape_error(system, position):
    lengths = np.linalg.norm(bond_vectors(system, position), axis=2)
    return np.abs(lengths - [1, 1, 2 * np.sin(HALF_ANGLE)]).max()


def along_bonds(system, bonds, sizes):
    """What impulses of those sizes along the bonds add to each atom's velocity."""
    change = np.zeros_like(system.position)
    atoms = change[: 3 * system.waters].reshape(-1, 3, 3)
    for k, (a, b) in enumerate(BONDS):
        atoms[:, a] -= sizes[:, k, None] * bonds[:, k]
        atoms[:, b] += sizes[:, k, None] * bonds[:, k]
    return change / system.mass[:, None]


def solve_bonds(system, directions, bonds, errors):
    """The impulses along `directions` that cancel these errors in the rates along `bonds`."""
    columns = [
        (bonds * bond_vectors(system, along_bonds(system, directions, unit[None]))).sum(axis=2)
        for unit in np.eye(3)
    ]
    return np.linalg.solve(np.stack(columns, axis=2), -errors[..., None])[..., 0]


def rattle(system, steps, dt):
    """Andersen's velocity Verlet, with Newton's iterations where nbody has closed forms."""
    per_force = dt / 2 / MV2 / system.mass[:, None]
    kick = per_force * answer(system).force
    for _ in range(steps):
        old = bond_vectors(system, system.position)
        position = system.position + dt * (system.velocity + kick)
        for _ in range(6):
            new = bond_vectors(system, position)
            errors = (new**2 - old**2).sum(axis=2) / 2
            position = position + along_bonds(system, old, solve_bonds(system, old, new, errors))
        velocity = (position - system.position) / dt
        system = system._replace(position=position)
        kick = per_force * answer(system).force
        rates = (new * bond_vectors(system, velocity + kick)).sum(axis=2)
        held = along_bonds(system, new, solve_bonds(system, new, new, rates))
        system = system._replace(velocity=velocity + kick + held)
    return system


def pressure_tensor(system, found):
    """In bar, with the forces that keep the bonds' lengths from changing at this instant."""
    bonds = bond_vectors(system, system.position)
    growth = bonds * bond_vectors(system, found.force / MV2 / system.mass[:, None])
    growth = (growth + bond_vectors(system, system.velocity) ** 2).sum(axis=2)
    held = np.einsum("mb,mbi,mbj->ij", solve_bonds(system, bonds, bonds, growth), bonds, bonds)
    flow = (system.velocity.T * system.mass) @ system.velocity
    return BAR * (MV2 * (flow + held) + found.virial) / abs(np.linalg.det(system.edges))


def molecular_pressure(system, found):
    """From the centres of mass alone, with no constraint force at all. It has the same value."""
    count = 3 * system.waters
    weights = system.mass[:3] / system.mass[:3].sum()
    position, velocity = (v[:count].reshape(-1, 3, 3) for v in (system.position, system.velocity))
    arms = position - (weights @ position)[:, None]
    flow = system.mass[:3].sum() * ((weights @ velocity) ** 2).sum()
    flow += system.mass[count:] @ (system.velocity[count:] ** 2).sum(axis=1)
    virial = np.trace(found.virial) - (arms.reshape(-1, 3) * found.force[:count]).sum()
    return BAR * (MV2 * flow + virial) / 3 / abs(np.linalg.det(system.edges))


def logged_tensor(results):
    names = [["".join(sorted(a + b)) for b in "xyz"] for a in "xyz"]
    return np.array([[results.report[f"pressure_{name}"] for name in row] for row in names])


def displacement(system, position):
    return nearest(position - system.position, as_matrix(system.edges))


def lammps_script(directory, system, kspace):
    """Writes a data file of pure water in a rectangular box, and gives the commands up to a run."""
    count, waters = len(system.species), system.waters
    lines = [f"\n{count} atoms\n{2 * waters} bonds\n{waters} angles"]
    lines += ["2 atom types\n1 bond types\n1 angle types"]
    lines += [f"0 {system.edges[k, k]:.17g} {axis}lo {axis}hi" for k, axis in enumerate("xyz")]
    lines += ["\nAtoms\n"] + [
        f"{i + 1} {i // 3 + 1} {system.species[i] + 1} {system.charge[i]} {words(row)}"
        for i, row in enumerate(system.position)
    ]
    lines += ["\nVelocities\n"] + [f"{i + 1} {words(row)}" for i, row in enumerate(system.velocity)]
    lines += ["\nBonds\n"]
    lines += [f"{k + 1} 1 {k // 2 * 3 + 1} {k // 2 * 3 + 2 + k % 2}" for k in range(2 * waters)]
    lines += ["\nAngles\n"]
    lines += [f"{k + 1} 1 {3 * k + 2} {3 * k + 1} {3 * k + 3}" for k in range(waters)]
    (directory / "data").write_text("\n".join(lines) + "\n")
    return f"""units metal
        atom_style full
        read_data data
        mass 1 {SPECIES[0, 1]}
        mass 2 {SPECIES[1, 1]}
        pair_style lj/cut/coul/long {system.cutoff}
        pair_coeff * * 0 1
        pair_coeff 1 1 {words(SPECIES[0, 2:])}
        pair_modify tail yes
        kspace_style {kspace}
        bond_style zero
        bond_coeff 1 1
        angle_style zero
        angle_coeff 1 109.47
        neigh_modify delay 0 every 1 check yes
        timestep 0.002""".splitlines()
