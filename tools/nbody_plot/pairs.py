"""The radial distribution function in a periodic box of any shape and size."""

import itertools

import numpy as np
from nbody_common.command import Refusal
from scipy.spatial import cKDTree

from nbody_plot.snapshot import Array, Snapshot

BINS = 200
MOST_CENTRES = 5000
MOST_IMAGES = 20_000
REACH = 4.5  # in distances between neighbours


def fractions_of(position: Array, edges: Array) -> Array:
    return np.asarray(position @ np.linalg.inv(edges) % 1)


def widths_of(edges: Array) -> Array:
    """The distances between opposite faces."""
    return np.asarray(1 / np.linalg.norm(np.linalg.inv(edges), axis=0))


def _tree(position: Array) -> cKDTree:
    return cKDTree(position, leafsize=64, balanced_tree=False, compact_nodes=False)


def neighbour_distance(snapshot: Snapshot, edges: Array) -> float:
    """Measured, since the mean density says nothing about a droplet in a large box."""
    sample, count = snapshot.sample(100)
    mean_spacing = float(abs(np.linalg.det(edges)) / count) ** (1 / 3)
    centres = fractions_of(sample.position, edges) @ edges
    nearest = np.full(len(sample), 1.2 * mean_spacing)
    for block in snapshot.blocks():
        distances, _ = _tree(fractions_of(block.position, edges) @ edges).query(centres, k=2)
        apart = np.where(distances > 1e-6 * mean_spacing, distances, np.inf)
        nearest = np.minimum(nearest, apart.min(axis=1))
    return float(np.median(nearest))


def radial_distribution(snapshot: Snapshot, edges: Array, reach: float) -> tuple[Array, Array]:
    """r and g(r), from all neighbours of a random sample of the particles."""
    sample, count = snapshot.sample(MOST_CENTRES)
    margin = reach / widths_of(edges)
    if np.prod(2 * np.ceil(margin) + 1) > MOST_IMAGES:
        raise Refusal(f"{snapshot.path} has a box far thinner than its atoms' spacing; check edges")
    fractions = fractions_of(sample.position, edges)
    images = []
    for shift in itertools.product(*(range(-n, n + 1) for n in np.ceil(margin).astype(int))):
        moved = fractions + shift
        images.append(moved[(abs(moved - 0.5) < 0.5 + margin).all(axis=1)])
    centres = _tree(np.concatenate(images) @ edges)

    pairs = np.zeros(BINS)
    for block in snapshot.blocks():
        others = _tree(fractions_of(block.position, edges) @ edges)
        distances = centres.sparse_distance_matrix(others, reach, output_type="ndarray")["v"]
        pairs += np.histogram(distances[distances > 1e-6 * reach], BINS, (0, reach))[0]
    bounds = np.linspace(0, reach, BINS + 1)
    ideal = 4 / 3 * np.pi * np.diff(bounds**3) * len(sample) * count / abs(np.linalg.det(edges))
    return (bounds[1:] + bounds[:-1]) / 2, pairs / ideal
