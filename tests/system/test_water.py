"""Rigid water, with ions: forces, constraints, thermostats, and what is refused.

Most run on the CPU alone, since test_same_bits_water.py holds a GPU to its bits.
"""

import numpy as np
import pytest
from ewald import rms_difference
from harness import reference
from waters import (
    BOLTZMANN,
    COULOMB,
    MV2,
    SPECIES,
    Solution,
    answer,
    bond_vectors,
    displacement,
    logged_tensor,
    molecular_pressure,
    pressure_tensor,
    rattle,
    shape_error,
    solution,
)

PROMISED = 4.5e-4  # eV / A
TIGHT = ["--precision", "double", "--accuracy", 1e-9]
KELVIN = COULOMB / 167100.95663  # in eV, as NIST's constants have it

SYSTEMS = {
    "cubic": lambda: solution(1, [4, 4, 4]),
    "oblong with ions": lambda: solution(2, [2, 3, 11], ion_pairs=3),
    "tilted with ions": lambda: solution(3, [3, 4, 5], ion_pairs=1, tilt=0.5),
    "one molecule": lambda: solution(4, [1, 1, 1], spacing=5),
}


@pytest.mark.parametrize("name", SYSTEMS)
def test_forces_energy_and_pressure_against_ewald_sums(nbody, name):
    system = SYSTEMS[name]()
    right = answer(system)
    path = system.write(nbody.directory / "in.h5")
    usual, tight = nbody.run(path), nbody.run(path, *TIGHT)
    assert rms_difference(usual.frame["force"], right.force) < PROMISED
    assert usual.report["pme"]["estimated_error"] < PROMISED
    assert usual.energy["coulomb"] == pytest.approx(right.coulomb, abs=1e-4 * len(right.force))
    assert rms_difference(tight.frame["force"], right.force) < 1e-9 * COULOMB
    assert tight.energy["coulomb"] == pytest.approx(right.coulomb, rel=1e-7)
    assert tight.energy["potential"] == pytest.approx(right.potential, rel=1e-7)
    assert logged_tensor(tight) == pytest.approx(pressure_tensor(system, right), abs=0.02)
    assert logged_tensor(usual) == pytest.approx(pressure_tensor(system, right), abs=50)
    assert tight.report["pressure"] == pytest.approx(molecular_pressure(system, right), abs=0.02)


@pytest.mark.parametrize(
    ("number", "dispersion", "tail", "coulomb"),
    [(1, 9.95387e4, -8.23715e2, -587317.229), (4, 4.48593e5, -1.37286e4, -3549281.358)],
)
def test_the_configurations_of_nist(nbody, number, dispersion, tail, coulomb):
    """Their atoms are wrapped one by one."""
    path = next(reference("spce").glob(f"*config*{number}.txt"))
    position = np.loadtxt(path, skiprows=2, usecols=(1, 2, 3))
    edges = np.array(path.read_text().split()[:3], float)
    system = Solution(position, 0 * position, np.tile([0, 1, 1], len(position) // 3), edges)
    path = system.write(nbody.directory / "in.h5")
    tight = nbody.run(path, "--tail", *TIGHT)
    assert tight.energy["coulomb"] / KELVIN == pytest.approx(coulomb, rel=1e-7)
    assert tight.report["tail_energy"] / KELVIN == pytest.approx(tail, rel=5e-6)
    rest = tight.energy["potential"] - tight.energy["coulomb"] - tight.report["tail_energy"]
    assert rest / KELVIN == pytest.approx(dispersion, rel=5e-6)
    charges_alone = nbody.run(path, "--pair", "0,0,0,3,10,0,1,0,1,10,1,1,0,1,10").frame["force"]
    converged = COULOMB * np.loadtxt(reference(f"spce/coulomb_forces{number}.txt"))
    assert rms_difference(charges_alone, converged) < PROMISED


def test_a_pair_style_may_act_on_hydrogens(device, nbody):
    kinds = SPECIES.copy()
    kinds[1, 2:] = 0.002, 0.4
    system = solution(5, [3, 3, 3], ion_pairs=1)._replace(kinds=kinds, cutoff=6)
    right = answer(system)
    results = nbody.run(system.write(nbody.directory / "in.h5"), *TIGHT)
    assert rms_difference(results.frame["force"], right.force) < 1e-9 * COULOMB
    assert results.energy["potential"] == pytest.approx(right.potential, rel=1e-7)


def test_steps_against_rattle_by_iteration(nbody):
    system = solution(6, [2, 3, 3], ion_pairs=1, tilt=0.3)._replace(cutoff=5)
    last = rattle(system, 4, 0.002)
    frame = nbody.run(system.write(nbody.directory / "in.h5"), "--steps", 4, *TIGHT).frame
    assert np.abs(displacement(last, frame["position"])).max() < 1e-7
    assert np.abs(frame["velocity"] - last.velocity).max() < 1e-5


def test_the_energy_error_goes_with_the_square_of_the_step(nbody):
    path = solution(7, [4, 4, 4], ion_pairs=2).write(nbody.directory / "in.h5")
    spreads = []
    for parts in (1, 2):
        words = ["--dt", 0.001 / parts, "--steps", 100 * parts, "--log-every", 2 * parts]
        spreads.append(np.std(nbody.run(path, "--shift", *words).column("total")))
    assert spreads[0] / spreads[1] == pytest.approx(4, rel=0.1)


@pytest.mark.parametrize("thermostat", ["none", "langevin", "nose-hoover"])
def test_molecules_stay_rigid_and_whole(nbody, thermostat):
    system = solution(8, [4, 4, 4], ion_pairs=2, tilt=0.3)
    words = ["--thermostat", thermostat] + ["--temperature", 400] * (thermostat != "none")
    results = nbody.run(system.write(nbody.directory / "in.h5"), "--steps", 300, *words)
    frame = results.frame
    assert shape_error(system, frame["position"]) < 1e-12
    rates = bond_vectors(system, frame["position"]) * bond_vectors(system, frame["velocity"])
    assert np.abs(rates.sum(axis=2)).max() < 1e-11
    assert frame["image"].any()
    unwrapped = frame["position"] + frame["image"] @ system.edges
    assert shape_error(system, unwrapped) < 1e-12
    assert 0.1 < np.linalg.norm(unwrapped - system.position, axis=1).max() < 8


@pytest.mark.parametrize(
    ("thermostat", "lost"), [("langevin", 0), ("nose-hoover", 3)], ids=["langevin", "nose-hoover"]
)
def test_a_thermostat_gives_each_motion_its_share(nbody, thermostat, lost):
    """Without charges, which leaves thousands of steps cheap."""
    system = solution(9, [4, 4, 4], ion_pairs=4, spacing=3.6)._replace(cutoff=6)
    words = ["--thermostat", thermostat, "--temperature", 300, "--damping", 0.02]
    path = system.write(nbody.directory / "in.h5")
    results = nbody.run(path, "--coulomb", "none", *words, "--steps", 6000, "--log-every", 10)
    freedom = 6 * system.waters + 3 * 8 - lost
    momentum = np.array([results.column(f"momentum_{axis}") for axis in "xyz"])
    bulk = MV2 * (momentum**2).sum(axis=0) / system.mass.sum() / 2
    heat = np.array(results.column("kinetic")) - (bulk if lost else 0)
    assert results.column("temperature") == pytest.approx(2 * heat / freedom / BOLTZMANN)
    assert heat[50:].mean() == pytest.approx(freedom * BOLTZMANN * 300 / 2, rel=0.015)


def test_drawn_velocities_are_rigid_and_at_the_temperature(nbody):
    system = solution(10, [3, 3, 3], ion_pairs=1)
    results = nbody.run(system.write(nbody.directory / "in.h5"), "--initial-temperature", 250)
    velocity = results.frame["velocity"]
    rates = bond_vectors(system, system.position) * bond_vectors(system, velocity)
    assert np.abs(rates.sum(axis=2)).max() < 1e-11
    mv2 = MV2 * system.mass @ (velocity**2).sum(axis=1)
    assert mv2 == pytest.approx((6 * 25 + 3 * 2 - 3) * BOLTZMANN * 250, rel=1e-12)
    assert "note" not in results.stdout


def test_heavy_water_from_a_generated_input_keeps_its_temperature(nbody):
    nbody.call("init", "water", "--particles", 90, "-o", "in.h5")
    results = nbody.run("in.h5", "--mass", "16,2.014", "--steps", 0)
    assert results.report["temperature"] == pytest.approx(300, rel=1e-12)


def test_rounded_and_wrapped_atoms_are_put_right_with_a_note(nbody):
    system = solution(11, [3, 3, 3])
    rounded = system.position.round(2) % np.diag(system.edges)
    changes = {"position": rounded, "velocity": system.velocity.round(1)}
    results = nbody.run(system.write(nbody.directory / "in.h5", **changes))
    assert "put on their rigid shape" in results.stdout
    assert "motion along the bonds was taken out of 27 molecules" in results.stdout
    assert shape_error(system, results.frame["position"]) < 1e-12
    assert np.abs(displacement(system, results.frame["position"])).max() < 0.02


def changed(values, index, value):
    values = values.copy()
    values[index] = value
    return values


SMALL = solution(12, [2, 2, 2])
BAD_INPUTS = {
    "a stretched bond": (
        {"position": changed(SMALL.position, 4, SMALL.position[4] + 0.3)},
        ["molecule 2 is broken", "particle 3"],
    ),
    "another shape": ({"parameters": {"bond_angle": 104.52, "bond_length": 0.9572}}, "is broken"),
    "no shape": ({"parameters": {"bond_angle": None}}, "add --bond-length and --bond-angle"),
    "two atoms": ({"molecule": changed(SMALL.molecule, 5, 0)}, ["molecule 2", "has 2 atoms"]),
    "six atoms": ({"molecule": changed(SMALL.molecule, [3, 4, 5], 1)}, "has 6 atoms"),
    "semiheavy water": ({"mass": changed(SMALL.mass, 2, 2.014)}, ["molecule 1", "is no water"]),
    "a shape without molecules": ({"molecule": 0 * SMALL.molecule}, "have no effect"),
    "one molecule on another": (
        {"position": changed(SMALL.position, [3, 4, 5], SMALL.position[:3])},
        "particles 0 and 3 coincide",
    ),
}


@pytest.mark.parametrize("name", BAD_INPUTS)
def test_a_bad_molecule_is_refused(nbody, name):
    changes, cause = BAD_INPUTS[name]
    nbody.refuses(SMALL.write(nbody.directory / "in.h5", **changes), saying=cause)


def test_a_step_that_settle_cannot_follow(device, nbody):
    spun = changed(SMALL.velocity, [3, 4, 5], 300 * (SMALL.velocity[3:6] - SMALL.velocity[3]))
    path = SMALL.write(nbody.directory / "in.h5", velocity=spun)
    cause = ["step 0: the molecule of particle 3", "SETTLE", "--dt"]
    nbody.refuses(path, "--steps", 5, "--device", device, saying=cause, status=1)


def test_a_collision_names_the_same_pair_while_molecules_migrate(nbody):
    """All drift, so that some are leaving their rank when the fault is found."""
    system = solution(13, [4, 4, 4], ion_pairs=1)
    shot = displacement(system, system.position[0])[-2]
    velocity = changed(system.velocity, -2, 600 * shot / np.linalg.norm(shot)) + 60
    words = [system.write(nbody.directory / "in.h5", velocity=velocity), "--steps", 40]
    words += ["--max-energy-error", 1e9]
    alone = nbody.refuses(*words, saying="next to particle", status=1)
    assert nbody.refuses(*words, "--skin", 0, saying="", status=1, ranks=3) == alone
