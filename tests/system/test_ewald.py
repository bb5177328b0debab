"""The tests' own Ewald sums give the published values."""

import numpy as np
import pytest
from ewald import ewald, rms_difference
from harness import reference

CORNERS = np.array(list(np.ndindex(2, 2, 2))) / 2
KELVIN = 167100.95663  # in e^2 / A


def test_madelung_constants_in_any_cell():
    salt = (CORNERS, (-1) ** (2 * CORNERS.sum(axis=1)))
    skewed = [[1, 0, 0], [2, 1, 0], [-1, 1, 1]]
    for edges in (np.eye(3), skewed):
        assert ewald(*salt, edges).energy == pytest.approx(-8 * 1.747564594633, rel=1e-12)
    assert ewald(CORNERS[:1], [1], [1] * 3).energy == pytest.approx(-2.837297479 / 2, rel=1e-9)


def test_the_virial_is_the_slope_of_the_energy():
    rng = np.random.default_rng(1)
    position, charge, strain = rng.random((5, 3)), rng.normal(size=5), rng.normal(size=(3, 3))
    cells = [np.eye(3) + amount * strain for amount in (-1e-6, 1e-6)]
    less, more = (ewald(position @ edges, charge, edges).energy for edges in cells)
    virial = ewald(position, charge, np.eye(3)).virial
    assert (less - more) / 2e-6 == pytest.approx((virial * strain).sum(), rel=1e-6)


def test_the_first_water_of_nist():
    path = reference("spce/spce_sample_config_periodic1.txt")
    position = np.loadtxt(path, skiprows=2, usecols=(1, 2, 3))
    molecule = np.arange(300) // 3 + 1
    found = ewald(position, [-0.8476, 0.4238, 0.4238] * 100, [20] * 3, molecule)
    assert KELVIN * found.energy == pytest.approx(-587317.229, rel=1e-8)
    assert rms_difference(found.forces, np.loadtxt(reference("spce/coulomb_forces1.txt"))) < 1e-9
