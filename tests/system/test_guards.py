"""A time step that is too long ends as a failure, with advice that works. Sound runs go on."""

import re

import h5py
import numpy as np
import pytest
from harness import long_run, read_frame
from stars import made, write_stars
from systems import MELT, write_input

SUN = 4 * np.pi**2


def failure(nbody, *words, saying=(), **how):
    """The step of a failure, and the time step that it advises."""
    nbody.runs += 1
    if "-o" not in words:
        words = (*words, "-o", f"failed{nbody.runs}")
    message = nbody.refuses(*words, "--device", nbody.device, status=1, saying=saying, **how)
    return int(re.search(r"step (\d+)", message)[1]), float(re.search(r"--dt (\S+)", message)[1])


def at_pericentre(mass, axis, eccentricity):
    """Position and velocity about a mass, for G = 1."""
    distance = axis * (1 - eccentricity)
    return np.array([distance, 0, 0]), np.array(
        [0, np.sqrt(mass * (1 + eccentricity) / distance), 0]
    )


def semi_major_axis(frame, one, other):
    apart, speed = (
        np.linalg.norm(frame[k][one] - frame[k][other]) for k in ("position", "velocity")
    )
    return 1 / (2 / apart - speed**2 / frame["mass"][[one, other]].sum())


@pytest.mark.parametrize(
    "words",
    [
        "eam --cells 4 --dt 0.023",
        "eam --cells 4 --dt 0.023 --thermostat nose-hoover",
        "lj --cells 6 --dt 0.025",
        "lj --cells 4 --dt 0.5",
        "kob-andersen --cells 4 --dt 0.017 --thermostat nose-hoover",
    ],
)
def test_md_that_runs_away_fails_and_the_advice_works(device, nbody, words):
    nbody.call("init", *words.split(), "--steps", 1500, "-o", "in.h5")
    dt = failure(nbody, "in.h5")[1]
    assert 0.001 <= dt <= 0.005
    nbody.run("in.h5", "--dt", dt, "--steps", 300)


def test_the_verdict_is_the_same_for_any_outputs_stops_and_ranks(device, nbody):
    path = nbody.melt("--dt", 0.027, "--steps", 3000, cells=4)
    verdict = failure(nbody, path)
    assert failure(nbody, path, "--log-every", 1, "--checkpoint-every", 50, "-o", "a") == verdict
    nbody.run(path, "--steps", verdict[0] - 1, out="b")
    assert failure(nbody, path, "--resume", "-o", "b", ranks=3) == verdict
    sound = nbody.run("a/checkpoint.h5", "--steps", (verdict[0] - 1) // 50 * 50)
    assert sound.report["steps_run"] <= 50


@long_run
def test_an_unshifted_drop_may_evaporate(nbody):
    """Each pair that parts takes 0.06 from the logged energy, and that is no error."""
    words = ["droplet", "--cells", 3, "--temperature", 4, "--cutoff", 2, "--dt", 0.003]
    results = nbody.run("bench", *words, "--steps", 4500)
    assert np.ptp(results.column("total")) > 0.1 * results.energy["kinetic"]


@pytest.mark.parametrize("second", [1.2, 2.45])
def test_two_atoms_from_rest_are_left_alone(nbody, second):
    path = write_input(nbody.directory / "in.h5", [[0.0, 0, 0], [second, 0, 0]], [9.0] * 3, MELT)
    assert nbody.run(path, "--steps", 10000).report["status"] == "finished"


def test_a_moving_cluster_is_judged_as_one_at_rest(device, nbody):
    stars = made(nbody, "plummer", 128)
    parameters = {"softening": 0.03, "dt": 0.02, "steps": 200, "log_every": 50}
    runs = []
    for speed in (0, 3000):
        columns = {"mass": stars["mass"], "velocity": stars["velocity"] + [speed, 0, 0]}
        path = write_stars(
            nbody.directory / f"{speed}.h5", stars["position"], parameters, **columns
        )
        runs.append(nbody.run(path, "--precision", "double"))
        failure(nbody, path, "--max-energy-error", 1e-7, saying="K + |W|")
    for name in ("virial_ratio", "energy_drift"):
        assert runs[1].column(name) == pytest.approx(runs[0].column(name), abs=1e-6)


@pytest.mark.parametrize(
    ("mass", "axis", "eccentricity", "dt", "start"),
    [
        pytest.param(6.6e-6, 0.3871, 0.2056, 0.04, 1, id="Mercury"),
        pytest.param(0, 0.5, 0.99, 0.01, -1, id="a comet from aphelion"),
        pytest.param(0, 17.8, 0.967, 0.015, 1, id="Halley from perihelion"),
    ],
)
@pytest.mark.parametrize("solver", ["direct", "tree"])
def test_a_light_body_is_not_lost(device, nbody, solver, mass, axis, eccentricity, dt, start):
    position, velocity = at_pericentre(SUN, axis, start * eccentricity)
    jupiter = at_pericentre(SUN, 5.2, 0)
    path = write_stars(
        nbody.directory / "in.h5",
        [[0, 0, 0], -jupiter[0], position],
        {"solver": solver},
        velocity=np.array([[0, 0, 0], -jupiter[1], velocity]) + 50,
        mass=[SUN, 0.038, mass],
    )
    advice = failure(nbody, path, "--dt", dt, "--steps", 100, saying="particle 2,")[1]
    if device == "cpu":
        frame = nbody.run(path, "--dt", advice, "--steps", int(0.25 / advice)).frame
        assert semi_major_axis(frame, 0, 2) == pytest.approx(axis, rel=0.02)


def test_a_head_on_fall_is_told_to_soften(nbody):
    path = write_stars(nbody.directory / "in.h5", [[0.0, 0, 0], [1, 0, 0]], mass=[1.0, 0])
    message = nbody.refuses(path, "--dt", 0.01, "--steps", 500, status=1, saying="particle 1,")
    softening, dt = re.search(r"--softening (\S+) and use --dt (\S+)", message).groups()
    results = nbody.run(path, "--softening", softening, "--dt", dt, "--steps", int(3 / float(dt)))
    assert np.linalg.norm(results.frame["position"][1]) <= 1


@pytest.mark.parametrize("solver", ["direct", "tree"])
def test_a_hard_binary_in_a_cluster(device, nbody, solver):
    stars = made(nbody, "plummer", 600)
    position, velocity = at_pericentre(2 / 600, 3e-4, 0)
    stars["position"][401] = stars["position"][400] + position
    stars["velocity"][401] = stars["velocity"][400] + velocity
    columns = {name: stars[name] for name in ("position", "velocity", "mass")}
    path = write_stars(nbody.directory / "in.h5", parameters={"solver": solver}, **columns)
    words = [path, "--steps", 30, "--dt"]
    verdict = failure(nbody, *words, 2e-4, saying=["400", "401"])
    assert failure(nbody, *words, 2e-4, "--log-every", 1, ranks=3) == verdict
    frame = nbody.run(*words, verdict[1]).frame
    assert semi_major_axis(frame, 400, 401) == pytest.approx(3e-4, rel=1e-3)


@pytest.mark.parametrize("kernel", ["plummer", "spline"])
def test_a_satellite_of_a_millionth_of_the_mass(device, nbody, kernel):
    stars = made(nbody, "plummer", 300)
    path = write_stars(
        nbody.directory / "in.h5",
        np.vstack([stars["position"], 1e-4 * stars["position"] + [50, 0, 0]]),
        {"softening": [0.05, 1e-5], "softening_kernel": kernel, "solver": "tree", "steps": 60},
        velocity=np.vstack([stars["velocity"], 0.1 * stars["velocity"] + [0, 0.14, 0]]),
        mass=np.r_[stars["mass"], 1e-6 * stars["mass"]],
        species=np.repeat([0, 1], 300),
    )
    results = nbody.run(path, "--dt", failure(nbody, path, "--dt", 1 / 256)[1])
    assert results.report["precision"] == "mixed"
    satellite = results.frame["position"][300:]
    radius = np.median(np.linalg.norm(satellite - np.median(satellite, axis=0), axis=1))
    assert radius == pytest.approx(0.77e-4, rel=0.15)


def test_an_error_that_passes_does_not_depend_on_who_looks(nbody):
    """At each pericentre the energy is off by 1%, for a few steps."""
    path = write_stars(
        nbody.directory / "in.h5",
        [[0.0, 0, 0], [1, 0, 0]],
        {"steps": 1000},
        velocity=[[0, -0.2, 0], [0, 0.2, 0]],
        mass=[0.5, 0.5],
    )
    watched = nbody.run(path, "--log-every", 1, "--checkpoint-every", 249)
    assert max(np.abs(watched.column("energy_drift"))) > 0.01
    assert watched.hash == nbody.run(path).hash


@pytest.mark.parametrize("solver", ["direct", "tree"])
def test_mixed_precision_is_taken_only_where_it_is_accurate(device, nbody, solver):
    rng = np.random.default_rng(0)
    ring = rng.normal(size=(200, 3)) * [1, 1, 0.01]
    parameters = {"softening": 0.01, "solver": solver}
    far = write_stars(nbody.directory / "far.h5", [*ring, [1e13, 0, 0]], parameters)
    assert nbody.run(far).frame["force"][-1, 0] == pytest.approx(-200e-26, rel=1e-9, abs=0)
    nbody.refuses(far, "--precision", "mixed", saying=["particle 200", "--precision double"])

    def disc(share):
        mass = np.r_[1, np.full(200, share / 200)]
        return write_stars(nbody.directory / "disc.h5", [[0, 0, 0], *ring], parameters, mass=mass)

    assert nbody.run(disc(0.1)).report["precision"] == "mixed"
    assert nbody.run(disc(1e-6), ranks=2).report["precision"] == "double"
    nbody.refuses(disc(1e-6), "--precision", "mixed", saying="lighter than")


def test_a_density_past_the_table_fails_unless_it_is_accepted(device, nbody):
    nbody.call("init", "eam", "--cells", 3, "-o", "in.h5")
    position = read_frame(nbody.directory / "in.h5")["position"]
    corners = np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]])
    with h5py.File(nbody.directory / "in.h5", "r+") as file:
        file["particles/all/position/value"][0, 51:55] = position[50] + 0.4 * corners
    words = ["in.h5", "--dt", 1e-5]
    nbody.refuses(*words, "--device", device, status=1, saying=["particle 50", "--extrapolate"])
    first = nbody.run(*words, "--extrapolate", "--steps", 400)
    assert "warning" in first.stdout
    assert nbody.run(first.checkpoint, "--steps", 410).report["density_beyond_table"]


@pytest.mark.parametrize(("host", "other"), [(0.01, 1), (1, 0.5)], ids=["moon", "comet in a pair"])
def test_a_start_at_the_pericentre_of_any_heavy_body(nbody, host, other):
    position, velocity = at_pericentre(host, 1, 0.95)
    far = at_pericentre(host + other, 300, 0)
    columns = {"velocity": [[0, 0, 0], far[1], velocity], "mass": [host, other, 0]}
    path = write_stars(nbody.directory / "in.h5", [[0, 0, 0], far[0], position], **columns)
    dt = 0.35 * np.sqrt(0.05**3 / host)
    advice = failure(nbody, path, "--dt", dt, "--steps", 100, saying="particle 2,", ranks=2)[1]
    frame = nbody.run(path, "--dt", advice, "--steps", 1000).frame
    assert semi_major_axis(frame, 0, 2) == pytest.approx(1, rel=0.02)
