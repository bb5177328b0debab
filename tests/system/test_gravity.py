"""Gravity's right answers: published orbits and energies, and all pairs in numpy."""

import re

import h5py
import numpy as np
import pytest
from harness import ROOT, long_run, reference
from stars import errors, errors_against, field, half_mass_radius, made, write_stars
from systems import write_input

FIGURE_EIGHT_PERIOD = 6.32591398
with_both_solvers = pytest.mark.parametrize("solver", ["direct", "tree"])


def from_table(nbody, name, skip=0, first=0):
    table = np.loadtxt(reference(f"tables/{name}"), skiprows=skip)[:, first:]
    return write_stars(
        nbody.directory / "in.h5", table[:, 1:4], mass=table[:, 0], velocity=table[:, 4:]
    )


@pytest.mark.parametrize("name", ["nbabel_input128", "nbabel_input1k"])
def test_nbabel_energies(device, nbody, name):
    results = nbody.run(from_table(nbody, name, first=1), ranks=2)
    assert results.report["precision"] == "double"
    assert results.energy["kinetic"] == pytest.approx(0.25, abs=1e-12)
    assert results.energy["potential"] == pytest.approx(-0.5, abs=1e-12)


def test_the_figure_eight_closes_with_second_order(device, nbody):
    path = ROOT / "inputs/figure-eight.h5"
    start = nbody.run(path, "--steps", 0, device="cpu")
    assert start.energy["total"] == pytest.approx(-1.287141991766, abs=1e-12)
    misses = []
    for steps, where in ((500, device), (1000, device), (10000, "cpu")):
        end = nbody.run(
            path, "--steps", steps, "--dt", FIGURE_EIGHT_PERIOD / steps, device=where
        ).frame
        misses.append(np.abs(end["position"] - start.frame["position"]).max())
    assert misses[0] / misses[1] == pytest.approx(4, rel=0.02)
    assert misses[2] < 1e-6


def test_the_outer_solar_system(device, nbody):
    results = nbody.run(ROOT / "inputs/outer-solar-system.h5", "--steps", 1000, "--dt", 0.01)
    assert results.column("total")[0] == pytest.approx(-0.169075164, abs=1e-9)
    assert results.energy["total"] == pytest.approx(-0.169075065460, abs=1e-12)
    assert results.report["momentum_drift"] < 1e-14
    assert results.report["angular_momentum_drift"] < 1e-13


@pytest.mark.parametrize(
    ("kernel", "solver", "precision", "potential", "tolerance"),
    [
        ("spline", "direct", "double", -0.66045079, 1e-8),
        ("spline", "direct", "mixed", -0.66045079, 1e-6),
        ("spline", "tree", "mixed", -0.66045079, 5e-5),
        ("plummer", "direct", "double", -0.65731641, 1e-8),
    ],
)
def test_the_gas_sphere(device, nbody, kernel, solver, precision, potential, tolerance):
    with h5py.File(reference("gadget/g4_gassphere_000.hdf5"), "r") as file:
        position = file["PartType0/Coordinates"][...]
        mass = np.full(len(position), file["Header"].attrs["MassTable"][0])
    parameters = {
        "softening": 0.04,
        "softening_kernel": kernel,
        "solver": solver,
        "precision": precision,
    }
    results = nbody.run(write_stars(nbody.directory / "in.h5", position, parameters, mass=mass))
    assert results.energy["potential"] == pytest.approx(potential, abs=tolerance)


@pytest.mark.parametrize(("system", "softening"), [("plummer", 0.01), ("galaxies", 0.05)])
@long_run
def test_accelerations_at_the_defaults(device, nbody, system, softening):
    stars = made(nbody, system, 17000)
    rows = np.arange(0, 17000, 25)
    expected = field(stars["position"], stars["mass"], softening, rows=rows)[0]
    for offset in (0, 1e6):
        position = stars["position"] + offset
        parameters = {"softening": softening}
        path = write_stars(nbody.directory / "in.h5", position, parameters, mass=stars["mass"])
        tree = nbody.run(path)
        assert (tree.report["parameters"]["solver"], tree.report["precision"]) == ("tree", "mixed")
        found = errors_against(tree, expected, rows)
        assert np.median(found) < 1.4e-4
        assert np.percentile(found, 99) < 5e-4
        assert tree.report["force_error_median"] == pytest.approx(np.median(found), rel=0.3)
    direct = nbody.run(path, "--solver", "direct")
    assert np.percentile(errors_against(direct, expected, rows), 99) < 1e-5


def test_satellites_are_as_accurate_as_their_host(device, nbody):
    host = made(nbody, "plummer", 6000)["position"]
    noise = np.random.default_rng(1).normal(size=(2000, 3))
    satellites = [  # positions and mass
        (0.002 * host[::3] + [3, 1, 0.5], 1e-5),
        (0.002 * host[1::3] + [0.2, 0, 0.1], 1e-5),
        (1e-4 * host[2::3] + [0, 30, 0], 1e-9),
        (noise * [2e-3, 2e-3, 1e-4] + [-2, 0, 0], 1e-5),
        (noise * [1e-2, 3e-4, 3e-4] + [0, 0, -4], 1e-3),
    ]
    position = np.vstack([host, *(where for where, _ in satellites)])
    mass = np.r_[np.full(6000, 1 / 6000), np.repeat([mass / 2000 for _, mass in satellites], 2000)]
    parameters = {"softening": 1e-5, "solver": "tree", "precision": "double", "dt": 1e-8}
    results = nbody.run(write_stars(nbody.directory / "in.h5", position, parameters, mass=mass))
    found = errors(results, 1e-5, every=10).reshape(8, -1)
    assert np.percentile(found, 99, axis=1).max() < 1e-3


def test_a_light_disc_feels_its_own_gravity(device, nbody):
    disc = np.random.default_rng(2).normal(size=(4000, 3)) * [1, 1, 0.02]
    position, mass = np.vstack([[0, 0, 0], disc]), np.r_[1, np.full(4000, 0.01 / 4000)]
    parameters = {"softening": 0.01, "solver": "tree", "dt": 1e-6}
    results = nbody.run(write_stars(nbody.directory / "in.h5", position, parameters, mass=mass))
    rows = np.arange(1, 4001, 10)
    whole = field(position, mass, 0.01, rows=rows)[0]
    own = field(disc, mass[1:], 0.01, rows=rows - 1)[0]
    miss = results.frame["force"][rows] / mass[1] - whole
    assert np.median(np.linalg.norm(miss, axis=1) / np.linalg.norm(own, axis=1)) < 1e-3


@pytest.mark.parametrize("kernel", ["plummer", "spline"])
def test_a_cluster_inside_its_softening_is_no_direct_sum(device, nbody, kernel):
    stars = made(nbody, "cold-collapse", 4000)
    parameters = {"softening": 1, "softening_kernel": kernel, "solver": "tree"}
    path = write_stars(nbody.directory / "in.h5", stars["position"], parameters, mass=stars["mass"])
    results = nbody.run(path)
    assert np.percentile(errors(results, 1, kernel, every=40), 99) < 1e-3
    direct = nbody.run(path, "--solver", "direct")
    assert results.energy["potential"] == pytest.approx(direct.energy["potential"], rel=5e-5)
    assert results.report["pairs_per_rank"]["mean"] < 0.5 * 4000**2


def test_the_error_falls_with_theta(nbody):
    words = ["bench", "plummer", "--particles", 4000, "--steps", 0, "--solver", "tree"]
    medians = [
        nbody.run(*words, "--theta", theta).report["force_error_median"] for theta in (1, 0.5, 0.25)
    ]
    assert 4 * medians[2] < medians[1] < medians[0] / 4 < 2.5e-4


@pytest.mark.parametrize("kernel", ["plummer", "spline"])
@pytest.mark.parametrize(
    ("solver", "precision", "tolerance"),
    [("direct", "double", 1e-12), ("direct", "mixed", 1e-5), ("tree", "mixed", 1.5e-3)],
)
def test_softening_by_species_in_si_units(device, nbody, kernel, solver, precision, tolerance):
    stars = made(nbody, "plummer", 1500)
    kiloparsec, sun, constant = 3.086e19, 1.989e30, 6.674e-11
    species = np.arange(1500) % 3
    softening = np.array([0.01, 0.12, 0.04]) * kiloparsec
    position, mass = stars["position"] * kiloparsec, (1 + species) * 1e7 * sun
    parameters = {
        "G": constant,
        "softening": softening,
        "softening_kernel": kernel,
        "solver": solver,
    }
    path = write_stars(
        nbody.directory / "in.h5", position, parameters, mass=mass, species=5 * species - 2
    )
    results = nbody.run(path, "--precision", precision)
    pull, potential = field(position, mass, softening[species], kernel)
    miss = results.frame["force"] / (constant * mass[:, None]) - pull
    assert (
        np.percentile(np.linalg.norm(miss, axis=1) / np.linalg.norm(pull, axis=1), 99) < tolerance
    )
    assert results.energy["potential"] == pytest.approx(
        constant * mass @ potential / 2, rel=tolerance
    )


def test_a_satellite_in_the_corner_of_a_large_cell(device, nbody):
    """The case of Salmon and Warren, in which a criterion of size over distance alone fails."""
    stars = made(nbody, "plummer", 3000)["position"]
    core = stars[np.linalg.norm(stars, axis=1) < 1.5]
    position = np.vstack([0.01 * core, 1 + 0.002 * core[::4], [[-1, -1, -1], [7, 7, 7]]])
    mass = np.r_[np.ones(len(core)), np.full(len(position) - len(core), 1e-4)]
    path = write_stars(
        nbody.directory / "in.h5", position, {"softening": 1e-4, "theta": 1.0}, mass=mass
    )
    assert errors(nbody.run(path, "--solver", "tree"), 1e-4)[len(core) :].max() < 0.05


@with_both_solvers
def test_escapers_a_million_radii_out(device, nbody, solver):
    stars = made(nbody, "plummer", 3000)
    position = stars["position"]
    position[-3:] = [[1e6, 2e6, 3e5], [1e6 + 0.02, 2e6, 3e5], [-1e6, 5, 5]]
    path = write_stars(
        nbody.directory / "in.h5",
        position,
        {"softening": 0.01, "solver": solver},
        mass=stars["mass"],
    )
    results = nbody.run(path, ranks=2)
    assert results.report["precision"] == "mixed"
    found = errors(results, 0.01)
    assert found[-3:].max() < 1e-5
    assert np.percentile(found, 99) < (1e-5 if solver == "direct" else 1e-3)
    # Keys too short for the cluster would make it one leaf, with half of all pairs on each rank.
    assert solver == "direct" or results.report["pairs_per_rank"]["mean"] < 0.4 * 3000**2


@with_both_solvers
def test_test_particles_orbit_and_pull_on_nothing(device, nbody, solver):
    angle = np.repeat(np.linspace(0, 6, 50), 2)
    ring = np.column_stack([np.cos(angle), np.sin(angle), 0 * angle])
    position, velocity = (
        np.vstack([[0, 0, 0], ring]),
        np.vstack([[0, 0, 0], ring[:, [1, 0, 2]] * [-1, 1, 0]]),
    )
    path = write_stars(
        nbody.directory / "in.h5", position, velocity=velocity, mass=np.r_[1, 0 * angle]
    )
    frame = nbody.run(path, "--solver", solver, "--steps", 500, "--dt", np.pi / 500).frame
    assert not frame["position"][0].any()
    assert frame["position"] == pytest.approx(-position, abs=1e-4)


@with_both_solvers
def test_thousands_on_one_spot(device, nbody, solver):
    position = np.vstack([np.full((2500, 3), 0.3), [[1.3, 0.3, 0.3]]])
    path = write_stars(
        nbody.directory / "in.h5", position, {"solver": solver}, mass=np.full(2501, 1e-3)
    )
    results = nbody.run(path, "--softening", 0.1, "--steps", 2, ranks=2)
    assert errors(results, 0.1).max() < 1e-4
    nbody.refuses(path, "--device", device, ranks=2, saying=["particles 0 and 1", "--softening"])


@with_both_solvers
def test_fewer_particles_than_ranks(device, nbody, solver):
    alone = write_stars(nbody.directory / "one.h5", [[1.0, 2, 3]], velocity=[[2.0, 0, 0]])
    frame = nbody.run(alone, "--steps", 100, "--solver", solver, "--softening", 0.1, ranks=2).frame
    assert frame["position"] == pytest.approx(np.array([[2, 2, 3]]))
    words = [ROOT / "inputs/figure-eight.h5", "--steps", 30, "--solver", solver]
    assert nbody.run(*words, ranks=4).bits == nbody.run(*words, device="cpu").bits


@pytest.mark.parametrize("log_every", [0, 7])
@long_run
def test_burraus_encounter_is_no_success(nbody, log_every):
    path = write_stars(
        nbody.directory / "in.h5", [[1.0, 3, 0], [-2, -1, 0], [1, -1, 0]], mass=[3.0, 4, 5]
    )
    assert nbody.run(path).energy["total"] == pytest.approx(-769 / 60, rel=1e-14)
    words = [
        path,
        "--dt",
        1e-4,
        "--steps",
        200000,
        "--log-every",
        log_every * 100,
        "--device",
        "cpu",
    ]
    message = nbody.refuses(*words, status=1, saying=["--dt", "--max-energy-error"])
    assert int(re.search(r"step (\d+)", message)[1]) <= 158400
    nbody.run(*words, "--max-energy-error", 1e30)


def test_what_gravity_refuses(nbody):
    path = write_input(
        nbody.directory / "box.h5", [[0.0, 0, 0]], [5.0] * 3, {"interaction": "gravity", "steps": 0}
    )
    nbody.refuses(path, saying="periodic gravity")
    path = write_stars(nbody.directory / "in.h5", np.eye(3), species=[4, 4, 9])
    nbody.refuses(path, "--softening", "1,2,3", saying=["3 values", "4, 9"])
    nbody.refuses(path, "--cutoff", 3, saying="no effect")
    nbody.refuses(path, "--thermostat", "langevin", saying="no effect")


@long_run
def test_a_plummer_model_keeps_its_half_mass_radius(nbody):
    """For ten crossing times of 2 sqrt(2)."""
    options = ["--particles", 1024, "--softening", 0.03, "--dt", 1 / 64, "--steps", 1810]
    results = nbody.run("bench", "plummer", *options, "--log-every", 181)
    assert results.column("total")[0] == pytest.approx(-0.25, rel=0.03)
    assert np.mean(results.column("virial_ratio")) == pytest.approx(1, abs=0.03)
    frame = results.frame
    assert half_mass_radius(frame["position"], frame["mass"]) == pytest.approx(0.7686, rel=0.08)


@long_run
def test_each_galaxy_is_in_equilibrium(nbody):
    stars = made(nbody, "galaxies", 4000)
    first = stars["id"] % 4 < 2
    columns = {name: stars[name][first] for name in ("position", "velocity", "mass", "species")}
    columns["velocity"] -= np.average(columns["velocity"], axis=0, weights=columns["mass"])
    path = write_stars(
        nbody.directory / "one.h5", parameters={"softening": 0.05, "dt": 1 / 32}, **columns
    )
    results = nbody.run(path, "--steps", 400, "--log-every", 40)
    assert results.column("virial_ratio") == pytest.approx([1] * 11, abs=0.07)
    for species in (0, 1):
        part = columns["species"] == species
        radii = [
            half_mass_radius(frame["position"][part], frame["mass"][part])
            for frame in (columns, results.frame)
        ]
        assert radii[1] == pytest.approx(radii[0], rel=0.12)


@long_run
def test_a_cold_sphere_collapses_in_its_free_fall_time(nbody):
    results = nbody.run(
        "bench", "cold-collapse", "--particles", 1500, "--steps", 1024, "--log-every", 8
    )
    assert results.column("potential")[0] == pytest.approx(-3 / 5, rel=0.01)
    deepest = results.column("time")[np.argmin(results.column("potential"))]
    assert deepest == pytest.approx(np.pi / 8**0.5, rel=0.07)
    assert np.abs(results.column("energy_drift")).max() < 5e-3
