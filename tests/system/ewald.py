"""Converged Ewald sums in numpy, with Gaussians and no mesh: the reference for charges."""

import itertools
import math
from typing import NamedTuple

import numpy as np

REACH = 5.8  # erfc of this, and exp of minus its square, are below 3e-15
erfc = np.frompyfunc(math.erfc, 1, 1)


class Coulomb(NamedTuple):
    """With a Coulomb constant of 1. The virial is the tensor of the sum of r f."""

    energy: float
    forces: np.ndarray
    virial: np.ndarray


def whole_numbers(most):
    return np.array(list(itertools.product(*(range(-n, n + 1) for n in most))), float)


def nearest(apart, edges):
    return apart - np.rint(apart @ np.linalg.inv(edges)) @ edges


def pairs_within(position, edges, cutoff):
    """Yields i, j and the vector from an image of j to i. Each pair comes twice."""
    heights = 1 / np.linalg.norm(np.linalg.inv(edges), axis=0)
    apart = nearest(position[:, None] - position, edges)
    for shift in whole_numbers(np.floor(cutoff / heights + 0.5).astype(int)) @ edges:
        shifted = apart + shift
        distance2 = np.einsum("ijk,ijk->ij", shifted, shifted)
        i, j = np.nonzero((distance2 < cutoff**2) & (distance2 > 0))
        yield i, j, shifted[i, j]


def pair_sums(count, i, apart, energy, force_over_distance):
    forces = np.zeros((count, 3))
    np.add.at(forces, i, force_over_distance[:, None] * apart)
    return Coulomb(energy.sum() / 2, forces, (apart.T * force_over_distance) @ apart / 2)


def short_range(position, charge, edges, alpha):
    for i, j, apart in pairs_within(position, edges, REACH / alpha):
        r = np.linalg.norm(apart, axis=1)
        product = charge[i] * charge[j]
        energy = product * erfc(alpha * r).astype(float) / r
        slope = product * 2 * alpha / math.sqrt(math.pi) * np.exp(-((alpha * r) ** 2))
        yield pair_sums(len(charge), i, apart, energy, (energy + slope) / r**2)


def long_range(position, charge, edges, alpha):
    longest = 2 * alpha * REACH
    numbers = whole_numbers((longest * np.linalg.norm(edges, axis=1) / (2 * np.pi)).astype(int))
    waves = 2 * np.pi * numbers[len(numbers) // 2 + 1 :] @ np.linalg.inv(edges).T  # one of k, -k
    waves = waves[np.linalg.norm(waves, axis=1) < longest]
    for k in np.array_split(waves, len(waves) // 2000 + 1):
        k2 = (k**2).sum(axis=1)
        green = 4 * np.pi / abs(np.linalg.det(edges)) * np.exp(-k2 / (4 * alpha**2)) / k2
        phases = np.exp(1j * position @ k.T)
        density = charge @ phases
        energies = green * np.abs(density) ** 2
        forces = 2 * charge[:, None] * (phases * (green * density.conj())).imag @ k
        stretch = (k.T * energies * (2 / k2 + 1 / (2 * alpha**2))) @ k
        yield Coulomb(energies.sum(), forces, energies.sum() * np.eye(3) - stretch)


def within_molecules(position, charge, edges, molecule):
    """Minus the bare interaction of atoms that share a label other than 0."""
    i, j = np.nonzero((molecule[:, None] == molecule) & (molecule != 0))
    i, j = i[i != j], j[i != j]
    apart = nearest(position[i] - position[j], edges)
    r = np.linalg.norm(apart, axis=1)
    energy = -charge[i] * charge[j] / r
    return pair_sums(len(charge), i, apart, energy, energy / r**2)


def ewald(position, charge, edges, molecule=None):
    """In a tin-foil boundary, with a uniform background that cancels any net charge."""
    position, charge, edges = (np.asarray(a, float) for a in (position, charge, edges))
    edges = np.diag(edges) if edges.ndim == 1 else edges
    volume = abs(np.linalg.det(edges))
    alpha = 2.9 * (len(charge) / volume**2) ** (1 / 6)
    background = -np.pi * charge.sum() ** 2 / (2 * volume * alpha**2)
    own = -alpha / math.sqrt(math.pi) * (charge**2).sum()
    parts = [
        Coulomb(own + background, np.zeros_like(position), background * np.eye(3)),
        *short_range(position, charge, edges, alpha),
        *long_range(position, charge, edges, alpha),
    ]
    if molecule is not None:
        parts.append(within_molecules(position, charge, edges, np.asarray(molecule)))
    return Coulomb(*(sum(values) for values in zip(*parts, strict=True)))


def rms_difference(forces, others):
    return math.sqrt(((forces - others) ** 2).sum(axis=1).mean())
