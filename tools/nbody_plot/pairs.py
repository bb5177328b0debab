"""The radial distribution function in a periodic box of any shape and size."""

import math

import numpy as np
from nbody_common.command import Refusal
from scipy.spatial import cKDTree

from nbody_plot.snapshot import Array, Snapshot

BINS = 200
CENTRES = 5000
MOST_PAIRS = 3_000_000  # in memory at once
MOST_IMAGES = 20_000
REACH = 4.5  # in distances between neighbours


def fractions_of(position: Array, edges: Array) -> Array:
    fractions: Array = position @ np.linalg.inv(edges)
    fractions -= np.floor(fractions)  # several times as quick as % 1
    return fractions


def widths_of(edges: Array) -> Array:
    """The distances between opposite faces."""
    return np.asarray(1 / np.linalg.norm(np.linalg.inv(edges), axis=0))


def _tree(position: Array, leafsize: int = 128) -> cKDTree:
    """Large leaves are quick to build, and best searched by one centre at a time."""
    return cKDTree(position, leafsize, balanced_tree=False, compact_nodes=False)


def neighbour_distance(snapshot: Snapshot, edges: Array) -> float:
    """The lower quartile, since the mean density says nothing about a droplet in its vapour."""
    mean_spacing = float(abs(np.linalg.det(edges)) / snapshot.survey.count) ** (1 / 3)
    centres = fractions_of(snapshot.survey.sample.position[:100], edges) @ edges
    nearest = np.full(len(centres), 1.2 * mean_spacing)
    for block in snapshot.blocks():
        distances, _ = _tree(fractions_of(block.position, edges) @ edges).query(centres, k=2)
        apart = np.where(distances > 1e-6 * mean_spacing, distances, np.inf)
        nearest = np.minimum(nearest, apart.min(axis=1))
    return float(np.quantile(nearest, 0.25))


def _with_images(fractions: Array, margin: Array) -> Array:
    """All copies that lie within that fraction of each edge from the box."""
    for axis, reach in enumerate(margin):
        copies = []
        for shift in range(-math.ceil(reach), math.ceil(reach) + 1):
            inside = abs(fractions[:, axis] + shift - 0.5) < 0.5 + reach
            copies.append(fractions[inside] + shift * np.eye(3)[axis])
        fractions = np.concatenate(copies)
    return fractions


def _count_pairs(centres: cKDTree, position: Array, reach: float) -> Array:
    """By distance. Where a clump would give too many, a random share of it stands for all."""
    others, share = _tree(position), 1.0
    trial = centres.data[:: 1 + centres.n // 200]
    expected = others.query_ball_point(trial, reach, return_length=True).mean() * centres.n
    if expected > MOST_PAIRS:
        share = MOST_PAIRS / expected
        others = _tree(position[np.random.default_rng(1).random(len(position)) < share])
    distances = centres.sparse_distance_matrix(others, reach, output_type="ndarray")["v"]
    bins = (distances[distances > 1e-6 * reach] * (BINS / reach)).astype(int)
    return np.bincount(bins, minlength=BINS)[:BINS] / share


def radial_distribution(
    snapshot: Snapshot, edges: Array, reach: float, most: int = CENTRES
) -> tuple[Array, Array]:
    """r and g(r), from the neighbours of at most that many particles, chosen at random."""
    sample = snapshot.survey.sample.position[:most]
    margin = reach / widths_of(edges)
    if np.prod(2 * np.ceil(margin) + 1) > MOST_IMAGES:
        raise Refusal(f"{snapshot.path} has a box far thinner than its atoms' spacing; check edges")
    centres = _tree(_with_images(fractions_of(sample, edges), margin) @ edges, leafsize=1)
    pairs = sum(
        _count_pairs(centres, fractions_of(block.position, edges) @ edges, reach)
        for block in snapshot.blocks()
    )
    bounds = np.linspace(0, reach, BINS + 1)
    density = snapshot.survey.count / abs(np.linalg.det(edges))
    ideal = 4 / 3 * np.pi * np.diff(bounds**3) * len(sample) * density
    return (bounds[1:] + bounds[:-1]) / 2, pairs / ideal
