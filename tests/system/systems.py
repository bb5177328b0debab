"""Inputs made with h5py, and their right answers from numpy."""

import itertools

import h5py
import numpy as np

MELT = {"interaction": "lj", "cutoff": 2.5, "dt": 0.005, "steps": 0}


def write_input(path, position, edges, parameters=MELT, **columns):
    with h5py.File(path, "w") as file:
        group = file.create_group("particles/all")
        group["position"] = position
        for name, values in columns.items():
            group[name] = values
        box = group.create_group("box")
        box.attrs["boundary"] = ["none" if edges is None else "periodic"] * 3
        if edges is not None:
            box["edges"] = edges
        file.create_group("parameters/nbody").attrs.update(parameters)
    return path


def as_matrix(edges):
    return np.diag(edges) if np.ndim(edges) == 1 else np.asarray(edges)


def shaken_lattice(rng, cells, spacing, closest=0.85):
    """A simple cubic lattice, shaken as far as keeps neighbours `closest` apart, and its box."""
    points = np.array(list(itertools.product(*map(range, cells))), dtype=float)
    shake = rng.uniform(-0.5, 0.5, points.shape) * (spacing - closest)
    return points * spacing + shake, np.array(cells) * spacing


def separations(position, edges, cutoff):
    """Yields i, j and r_i - r_j of every ordered pair within the cutoff, image by image."""
    box = as_matrix(edges)
    inverse = np.linalg.inv(box)
    apart = (position[:, None] - position[None]).reshape(-1, 3)
    planes = (apart - np.round(apart @ inverse) @ box).T.copy()
    reach = np.floor(cutoff * np.linalg.norm(inverse, axis=0) + 0.5).astype(int)
    for image in itertools.product(*(range(-n, n + 1) for n in reach)):
        shifted = planes + (np.array(image) @ box)[:, None]
        distance2 = np.einsum("kp,kp->p", shifted, shifted)
        pairs = np.flatnonzero((distance2 < cutoff**2) & (distance2 > 0))
        yield *np.divmod(pairs, len(position)), shifted[:, pairs].T


def lennard_jones(position, edges, cutoff, epsilon=1.0, sigma=1.0, shift=False):
    """Forces, energy and virial from all pairs in FP64."""
    force = np.zeros_like(position)
    energy = virial = 0.0
    offset = 4 * ((sigma / cutoff) ** 12 - (sigma / cutoff) ** 6) if shift else 0
    for i, _, apart in separations(position, edges, cutoff):
        distance2 = (apart**2).sum(axis=1)
        s6 = (sigma**2 / distance2) ** 3
        pair_virial = 24 * epsilon * s6 * (2 * s6 - 1)
        for axis in range(3):
            force[:, axis] += np.bincount(i, apart[:, axis] * pair_virial / distance2, len(force))
        energy += epsilon * (4 * s6 * (s6 - 1) - offset).sum() / 2
        virial += pair_virial.sum() / 2
    return force, energy, virial


def rms_error(values, expected):
    return np.sqrt(((values - expected) ** 2).sum() / (expected**2).sum())
