"""Gravitating inputs, and their right answers from numpy."""

import numpy as np
from harness import read_frame
from systems import write_input

GRAVITY = {"interaction": "gravity", "dt": 0.005, "steps": 0}


def write_stars(path, position, parameters=None, **columns):
    return write_input(path, position, None, {**GRAVITY, **(parameters or {})}, **columns)


def made(nbody, system, count):
    """The particles of one of nbody's own models."""
    nbody.call("init", system, "--particles", count, "-o", f"{system}.h5")
    return read_frame(nbody.directory / f"{system}.h5")


def spline(distance, radius):
    """Potential and pull over distance, from the integrals of the cubic spline kernel."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        u = distance / radius
        inner = np.polynomial.Polynomial([0, 0, 32, 0, -192, 192])
        outer = np.polynomial.Polynomial([0, 0, 64, -192, 192, -64])
        enclosed = np.where(u < 0.5, inner.integ()(u), 1 + outer.integ(lbnd=1)(np.minimum(u, 1)))
        shells = [(-(shell // [0, 1])).integ(lbnd=end) for shell, end in [(inner, 0.5), (outer, 1)]]
        beyond = np.where(u < 0.5, shells[0](u) + shells[1](0.5), shells[1](np.minimum(u, 1)))
        potential = np.where(distance > 0, enclosed / distance, 0) + beyond / radius
        return potential, np.where(distance > 0, enclosed / distance**3, 0)


def field(position, mass, softening=0.0, kernel="plummer", rows=None):
    """Accelerations and potentials for G = 1, from all pairs in FP64."""
    softening = np.broadcast_to(softening, len(mass))
    rows = np.arange(len(mass)) if rows is None else rows
    pull, potential = np.zeros((len(rows), 3)), np.zeros(len(rows))
    planes = position.T.copy()
    at_once = 1 + 30_000 // len(mass)  # so that the pairs stay in the cache
    for first in range(0, len(rows), at_once):
        block = slice(first, first + at_once)
        some = rows[block]
        apart = planes[:, None] - planes[:, some, None]
        distance2 = np.einsum("kij,kij->ij", apart, apart)
        distance2[np.arange(len(some)), some] = 1e200
        larger = np.maximum(softening[None], softening[some, None])
        if kernel == "spline":
            inverse, cube = spline(np.sqrt(distance2), 2.8 * larger)
        else:
            inverse = 1 / np.sqrt(distance2 + larger**2)
            cube = inverse**2 * inverse
        pull[block] = np.einsum("kij,ij->ik", apart, cube * mass)
        potential[block] = -inverse @ mass
    return pull, potential


def errors_against(results, expected, rows):
    found = results.frame["force"][rows] / results.frame["mass"][rows, None]
    return np.linalg.norm(found - expected, axis=1) / np.linalg.norm(expected, axis=1)


def errors(results, softening, kernel="plummer", every=1):
    """Relative errors of the accelerations of a run's last step."""
    frame = results.frame
    rows = np.arange(0, len(frame["mass"]), every)
    expected = field(frame["position"], frame["mass"], softening, kernel, rows)[0]
    return errors_against(results, expected, rows)


def half_mass_radius(position, mass):
    radius = np.linalg.norm(position - np.median(position, axis=0), axis=1)
    order = np.argsort(radius)
    return radius[order][np.searchsorted(np.cumsum(mass[order]), mass.sum() / 2)]
