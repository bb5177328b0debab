"""Right answers: published values, all pairs in numpy, and conservation laws."""

import numpy as np
import pytest
from harness import long_run, reference
from systems import MELT, as_matrix, lennard_jones, rms_error, shaken_lattice, write_input

TOLERANCE = {"mixed": 1e-5, "double": 1e-10}
in_both_precisions = pytest.mark.parametrize("precision", TOLERANCE)


def assert_matches(results, all_pairs, precision):
    force, energy, virial = all_pairs
    tolerance = TOLERANCE[precision]
    assert rms_error(results.frame["force"], force) < tolerance
    assert results.energy["potential"] == pytest.approx(energy, rel=tolerance)
    # The virial's terms cancel, so its error follows their size rather than its own.
    assert results.report["virial"] == pytest.approx(
        virial, abs=tolerance * (abs(virial) + abs(energy))
    )


def read_nist(name):
    lines = reference(f"nist_lj/{name}").read_text().splitlines()
    position = np.loadtxt(lines[2:])[:, 1:]
    if name.endswith(".txt"):
        return position, np.loadtxt(lines[:1])
    _, lx, ly, lz, xy, xz, yz = np.loadtxt(lines[1:2])
    return position, np.array([[lx, 0, 0], [xy, ly, 0], [xz, yz, lz]])


NIST = [
    ("lj_sample_config_periodic1.txt", 3, -4351.5401945439, -568.6654653182, -198.4888837442),
    ("lj_sample_config_periodic1.txt", 4, -4467.4957249480, -1263.8833718721, -83.7689864033),
    ("lj_sample_config_periodic4.txt", 3, -16.7903213046, -46.2491967463, -0.5451660015),
    ("lj_sample_config_periodic4.txt", 4, -17.0604532203, -47.8688281911, -0.2300783928),
    (
        "lj_triclinic_sample_config_periodic3.xyz",
        3,
        -505.7856794527,
        557.5300432359,
        -29.3718643070,
    ),
]


@in_both_precisions
@pytest.mark.parametrize("case", NIST, ids=lambda case: f"{case[0]}-{case[1]}")
def test_nist(device, nbody, precision, case):
    name, cutoff, energy, virial, tail = case
    position, edges = read_nist(name)
    path = write_input(nbody.directory / "in.h5", position, edges)
    results = nbody.run(path, "--cutoff", cutoff, "--precision", precision, "--tail", ranks=3)
    tolerance = TOLERANCE[precision]
    assert results.report["tail_energy"] == pytest.approx(tail, abs=1e-10)
    assert results.energy["potential"] == pytest.approx(energy + tail, rel=tolerance)
    assert results.report["virial"] == pytest.approx(virial, rel=tolerance)
    volume = np.linalg.det(as_matrix(edges))
    tail_pressure = (
        16 / 3 * np.pi * (len(position) / volume) ** 2 * (2 / 3 / cutoff**9 - 1 / cutoff**3)
    )
    assert results.report["pressure"] == pytest.approx(
        virial / 3 / volume + tail_pressure, rel=10 * tolerance
    )


@pytest.mark.parametrize(
    ("cells", "edge", "cutoff", "tail"),
    [([8, 10, 10], 10.0, 3, -198.4888837442), ([2, 3, 5], 8.0, 4, -0.2300783928)],
)
def test_nists_tail_energies_need_only_the_counts_and_boxes(nbody, cells, edge, cutoff, tail):
    """Configurations 1 and 4 of the NIST Standard Reference Simulation Website."""
    position, _ = shaken_lattice(np.random.default_rng(0), cells, 1)
    path = write_input(nbody.directory / "in.h5", position, [edge] * 3)
    report = nbody.run(path, "--cutoff", cutoff, "--tail").report
    assert report["tail_energy"] == pytest.approx(tail, abs=1e-10)


@in_both_precisions
def test_standard_melt_starts_as_in_lammps(device, nbody, precision):
    results = nbody.run("bench", "lj", "--steps", 0, "--precision", precision)
    digits = {"abs": 5e-8} if precision == "double" else {"rel": 1e-5}
    assert results.report["particles"] == 32000
    assert results.report["temperature"] == pytest.approx(1.44, rel=1e-14)
    assert results.energy["potential"] / 32000 == pytest.approx(-6.7733681, **digits)
    assert results.energy["total"] / 32000 == pytest.approx(-4.6134356, **digits)
    assert results.report["pressure"] == pytest.approx(-5.0197073, **digits)


@pytest.mark.parametrize("seed", range(16))
def test_random_systems_match_all_pairs(device, nbody, seed):
    """Thin and tilted boxes, gases to solids, any units, and forces taken after many steps."""
    rng = np.random.default_rng(seed)
    precision = ("mixed", "double")[seed % 2]
    sigma, epsilon = 10 ** rng.uniform(-10, 10, 2)
    cells = [rng.integers(2, 5), rng.integers(3, 9), rng.integers(4, 14)]
    position, edges = shaken_lattice(rng, rng.permutation(cells), rng.choice([1.0, 1.2, 1.6, 3.0]))
    box = np.diag(edges)
    if seed % 4 >= 2:
        # Whole lattice steps of tilt keep the particles apart.
        box[1, 0], box[2, 1] = box[0, 0], -box[1, 1]
        rotation = np.linalg.qr(rng.normal(size=(3, 3)))[0]
        position, box = position @ rotation, box @ rotation
    law = {
        "cutoff": rng.uniform(2, 5) * sigma,
        "epsilon": epsilon,
        "sigma": sigma,
        "shift": seed % 3 == 0,
    }
    path = write_input(
        nbody.directory / "in.h5",
        position * sigma,
        box * sigma,
        {**MELT, **law, "dt": 0.003 * sigma / epsilon**0.5, "steps": 150, "precision": precision},
        velocity=rng.normal(size=position.shape) * epsilon**0.5,
        mass=rng.uniform(1, 3, len(position)),
    )
    results = nbody.run(path, "--skin", 0.25 * sigma, ranks=int(rng.choice([1, 2, 3, 5, 6])))
    assert results.report["rebuilds"] > 0
    assert_matches(results, lennard_jones(results.frame["position"], box * sigma, **law), precision)


@pytest.mark.parametrize(
    ("cells", "spacing", "closest", "box", "cutoff"),
    [
        pytest.param([8, 8, 8], 1.1, 0.85, 1e6, 2.5, id="droplet across the corner of a huge box"),
        pytest.param([8, 8, 8], 1.1, 0.85, 64.0, 2.5, id="box that equals the coordinate window"),
        pytest.param([9, 9, 9], 1.0, 0.85, None, 9.0, id="long cutoff"),
        pytest.param([6, 6, 6], 1.0, 0.1, None, 2.5, id="close pairs"),
        pytest.param([9, 9, 9], 1.0, 0.85, None, 1.122, id="short cutoff"),
        pytest.param([1, 1, 40], 1.1, 0.85, None, 2.5, id="box thinner than the cutoff"),
    ],
)
def test_extremes_match_all_pairs(device, nbody, cells, spacing, closest, box, cutoff):
    position, edges = shaken_lattice(np.random.default_rng(1), cells, spacing, closest)
    edges = np.full(3, box) if box else edges
    # On this grid, wrapping into a huge box is exact.
    position = np.round((position - 3) * 2**30) / 2**30
    path = write_input(nbody.directory / "in.h5", position, edges)
    all_pairs = lennard_jones(position, edges, cutoff)
    for precision in TOLERANCE:
        results = nbody.run(path, "--precision", precision, "--cutoff", cutoff, ranks=2)
        assert_matches(results, all_pairs, precision)


def test_steps_are_velocity_verlet(device, nbody):
    rng = np.random.default_rng(2)
    position, edges = shaken_lattice(rng, [5, 5, 6], 1.1)
    velocity, mass = rng.normal(size=position.shape), rng.uniform(1, 4, len(position))
    path = write_input(nbody.directory / "in.h5", position, edges, velocity=velocity, mass=mass)
    frame = nbody.run(path, "--steps", 60, "--precision", "double", ranks=4).frame

    force = lennard_jones(position, edges, 2.5)[0]
    for _ in range(60):
        velocity += 0.0025 * force / mass[:, None]
        position += 0.005 * velocity
        force = lennard_jones(position, edges, 2.5)[0]
        velocity += 0.0025 * force / mass[:, None]
    assert np.abs(frame["position"] + frame["image"] * edges - position).max() < 1e-10
    assert np.abs(frame["velocity"] - velocity).max() < 1e-9
    assert ((frame["position"] >= 0) & (frame["position"] <= edges)).all()


@in_both_precisions
@long_run
def test_energy_and_momentum_are_conserved(device, nbody, precision):
    options = ["--cells", 6, "--shift", "--steps", 2000, "--log-every", 100]
    results = nbody.run("bench", "lj", *options, "--precision", precision)
    assert np.ptp(results.column("total")[2:]) / 864 < 5e-4
    assert np.abs(results.column("momentum_x")).max() < 1e-11


def test_a_fast_particle_passes_through_several_regions_in_a_step(device, nbody):
    position = np.array([[1.0, 1, 1], [1, 8, 8]])
    velocity = np.array([[3, 0, 7000.0], [0, 0, 0]])
    edges = np.array([16.0, 16, 90])
    path = write_input(nbody.directory / "in.h5", position, edges, velocity=velocity)
    frame = nbody.run(path, "--steps", 40, ranks=7).frame
    assert frame["position"] + frame["image"] * edges == pytest.approx(position + 0.2 * velocity)


def test_a_pair_that_closes_in_suddenly_is_not_missed(device, nbody):
    """Travel grows faster than the step loop predicts, so it has to drop a pass and repeat it."""
    position = np.array([[5, 5, 5], [5.7, 5, 5], [8.3, 5, 5], [2.4, 5, 5]])
    path = write_input(nbody.directory / "in.h5", position, [20.0] * 3, {**MELT, "steps": 30})
    always_fresh = nbody.run(path, "--skin", 0, device="cpu")
    for skin in (0.05, 0.2):
        assert nbody.run(path, "--skin", skin, ranks=2).bits == always_fresh.bits
