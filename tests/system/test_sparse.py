"""Boxes that are mostly empty, whose bins are squeezed."""

import numpy as np
import pytest
from systems import MELT, lennard_jones, rms_error, shaken_lattice, write_input


def clusters_in_vapour(rng, width, cells):
    """Cubes of liquid in a tilted box, the first across its corner, and close pairs around them."""
    box = width * np.array([[1, 0, 0], [0.3, 0.8, 0], [0, -0.2, 1.4]])
    centres = np.array([[0, 0, 0], [0.3, 0.6, 0.3], [0.7, 0.3, 0.6]]) @ box
    cubes = [shaken_lattice(rng, [n] * 3, 1.12, closest=1.0) for n in cells]
    liquid = [at - edges / 2 + centre for (at, edges), centre in zip(cubes, centres, strict=True)]
    vapour = shaken_lattice(rng, [5] * 3, 0.2, closest=0.1)[0] + 0.1
    vapour = vapour[::2] @ box
    vapour = vapour[np.linalg.norm(vapour[:, None] - centres, axis=2).min(axis=1) > 2 * max(cells)]
    # Ranges of the fixed-point grid apart, these would be taken for neighbours if they were listed.
    partners = vapour + np.array([[1.2, 0, 0], [64, 1.1, 0], [0, 64, 65.1]])[:, None]
    return np.vstack([*liquid, vapour, *partners]), box


@pytest.mark.parametrize("width", [400, 30000])
def test_forces_are_those_of_all_pairs(nbody, device, width):
    position, box = clusters_in_vapour(np.random.default_rng(width), width, [7, 5, 3])
    results = nbody.run(write_input(nbody.directory / "in.h5", position, box))
    force, energy, _ = lennard_jones(position, box, 2.5)
    assert rms_error(results.frame["force"], force) < 1e-5
    assert results.energy["potential"] == pytest.approx(energy, rel=1e-6)


def test_fast_clusters_have_one_hash(nbody, device):
    """They leave the stretches that were kept wide for them. A GPU's are large, for caches."""
    rng = np.random.default_rng(1)
    position, box = clusters_in_vapour(rng, 900, [22 if device == "gpu" else 8, 6, 3])
    velocity = rng.normal(size=position.shape) + np.array([20, -9, 4])
    parameters = MELT | {"steps": 120}
    path = write_input(nbody.directory / "in.h5", position, box, parameters, velocity=velocity)
    results = nbody.run(path)
    assert results.report["rebuilds"] > 20
    assert nbody.run(path, "--skin", 1.5, device="cpu", ranks=3).bits == results.bits


@pytest.mark.parametrize("kernel", ["tuned", "plain"])
def test_atoms_that_do_not_interact_may_coincide(nbody, device, kernel):
    position = np.array([[1, 1, 1], [1, 1, 1], [2.2, 1, 1]])
    pairs = [[0, 0, 1, 1, 2.5], [0, 1, 0, 1, 2.5], [1, 1, 1, 1, 2.5]]
    parameters = {"interaction": "lj", "pair": pairs, "dt": 0.005, "steps": 0}
    path = write_input(nbody.directory / "in.h5", position, [99] * 3, parameters, species=[0, 1, 0])
    energy = nbody.run(path, "--kernel", kernel).energy["potential"]
    assert energy == pytest.approx(4 * (1.2**-12 - 1.2**-6), rel=1e-6)
