"""Salts under particle-mesh Ewald, and the charges that are refused."""

import itertools

import numpy as np
import pytest
from ewald import ewald, rms_difference
from systems import lennard_jones, shaken_lattice, write_input
from waters import COULOMB, answer, logged_tensor, solution

BARE = {"interaction": "lj", "epsilon": 0, "cutoff": 1, "steps": 0}
CORNERS = np.array(list(itertools.product([0, 0.5], repeat=3)))

# The energy of a cubic cell of side 1. The first two are Madelung's constants.
CELLS = {
    "NaCl": (CORNERS, (-1) ** (2 * CORNERS.sum(axis=1)), -8 * 1.747564594633),
    "CsCl": (CORNERS[[0, 7]], [1, -1], -1.762674773071 * 2 / 3**0.5),
    "one charge": (CORNERS[:1], [1], -1.4186487397403),
    "bcc": (CORNERS[[0, 7]], [1, 1], -3.6392334495086),
}


@pytest.mark.parametrize("name", CELLS)
def test_madelung_energies(nbody, name):
    position, charge, energy = CELLS[name]
    path = write_input(nbody.directory / "in.h5", position + 0.1, [1] * 3, BARE, charge=charge)
    words = [path, "--background"] if sum(charge) else [path]
    assert nbody.run(*words).energy["coulomb"] == pytest.approx(energy, rel=1e-4)
    tight = nbody.run(*words, "--accuracy", 1e-8)
    assert tight.report["precision"] == "double"
    assert tight.energy["potential"] == pytest.approx(energy, rel=1e-7)
    assert logged_tensor(tight) == pytest.approx(np.eye(3) * energy / 3, abs=1e-6)


@pytest.mark.parametrize("side", [0.5, 5.64, 1000])
def test_rock_salt_at_any_scale(nbody, side):
    position, charge, energy = CELLS["NaCl"]
    settings = {**BARE, "units": "metal"}
    path = write_input(
        nbody.directory / "in.h5", position * side, [side] * 3, settings, charge=charge
    )
    assert nbody.run(path).energy["coulomb"] == pytest.approx(COULOMB * energy / side, rel=1e-4)


@pytest.mark.parametrize(("cells", "tilt"), [([4, 4, 4], 0), ([1, 2, 20], 0), ([3, 4, 6], 0.5)])
def test_a_molten_salt_against_ewald_sums(nbody, cells, tilt):
    system = solution(sum(cells), cells, ion_pairs=np.prod(cells) // 2, tilt=tilt, spacing=3.6)
    right = answer(system)
    results = nbody.run(system.write(nbody.directory / "in.h5"))
    assert rms_difference(results.frame["force"], right.force) < 4.5e-4
    assert results.energy["potential"] == pytest.approx(right.potential, abs=1e-3 * np.prod(cells))


@pytest.mark.parametrize("closest", [0.85, 0.01], ids=["a fluid", "a pair beyond quick sums"])
def test_any_charges_in_reduced_units(device, nbody, closest):
    rng = np.random.default_rng(1)
    position, edges = shaken_lattice(rng, [3, 4, 5], 1.2)
    position[1] = position[0] + [0, 0, closest]
    charge = rng.normal(0, 3, len(position)) * (np.arange(len(position)) % 4 < 3)
    epsilon = 1 if closest > 0.5 else 0
    settings = {**BARE, "epsilon": epsilon, "cutoff": 2.5, "background": True, "accuracy": 1e-8}
    results = nbody.run(
        write_input(nbody.directory / "in.h5", position, edges, settings, charge=charge)
    )
    force, energy, virial = lennard_jones(position, edges, 2.5, epsilon)
    right = ewald(position, charge, edges)
    assert rms_difference(results.frame["force"], force + right.forces) < 1e-7
    assert results.energy["potential"] == pytest.approx(energy + right.energy, rel=1e-7)
    assert results.report["virial"] == pytest.approx(virial + np.trace(right.virial), rel=1e-7)
    assert results.report["pme"]["net_charge"] == pytest.approx(charge.sum())


def test_dilute_ions_get_a_long_cutoff_and_a_small_mesh(nbody):
    position, charge = (
        np.array([[0, 0, 0], [1.1, 0, 0], [300, 200, 100], [310, 210, 90]]),
        [1, -1] * 2,
    )
    results = nbody.run(write_input(nbody.directory / "in.h5", position, [1000] * 3, charge=charge))
    assert max(results.report["pme"]["mesh"]) < 100
    right = ewald(position, charge, [1000] * 3)
    assert results.energy["coulomb"] == pytest.approx(right.energy, rel=1e-4)


def test_charges_are_ignored_only_when_told(nbody):
    position, edges = shaken_lattice(np.random.default_rng(2), [4, 4, 4], 1.2)
    charged = write_input(nbody.directory / "charged.h5", position, edges, charge=[1.0, -1] * 32)
    neutral = nbody.run(write_input(nbody.directory / "neutral.h5", position, edges), "--steps", 5)
    ignored = nbody.run(charged, "--steps", 3, "--coulomb", "none")
    assert nbody.run(ignored.checkpoint, "--steps", 5).hash == neutral.hash
    assert "charge" in ignored.frame
    assert "charge" not in neutral.frame
    assert "coulomb" not in neutral.energy
    heeded = nbody.run(charged, "--steps", 5)
    assert heeded.report["parameters"]["coulomb"] == "pme"
    assert heeded.hash != neutral.hash


PAIR = CORNERS[[0, 7]]


@pytest.mark.parametrize(
    ("charge", "edges", "words", "cause"),
    [
        ([1, -0.9], [1] * 3, [], ["net charge of 0.1", "--background"]),
        ([1, np.nan], [1] * 3, [], "particle 1 has charge nan"),
        ([1, -1], None, [], ["charges in an open box", "--coulomb none"]),
        ([1, -1], None, ["--interaction", "gravity"], "charges in an open box"),
        ([0, 0], [1] * 3, ["--coulomb", "pme"], "no particle has a charge"),
        ([0, 0], [1] * 3, ["--accuracy", 1e-4], "--accuracy has no effect"),
        ([1, -1], [1] * 3, ["--coulomb", "none", "--background"], "--background has no effect"),
        ([1, -1], [1] * 3, ["--accuracy", 1e-9, "--precision", "mixed"], "--precision double"),
        ([1, -1], [1] * 3, ["--accuracy", 1e-20], "--accuracy"),
    ],
)
def test_what_cannot_be_run_is_refused(nbody, charge, edges, words, cause):
    path = write_input(nbody.directory / "in.h5", PAIR, edges, BARE, charge=np.array(charge, float))
    nbody.refuses(path, *words, saying=cause)
