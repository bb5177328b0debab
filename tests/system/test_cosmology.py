"""Cosmology's forces, growth, spectrum and guard, against Ewald sums, theory and GADGET-4."""

import h5py
import numpy as np
import pytest
from harness import long_run, read_frame, reference
from universes import (
    G,
    at_rest,
    clumps,
    ewald_accelerations,
    growing_mode,
    growth,
    lattice,
    read_spectrum,
    waves,
)

precisions = pytest.mark.parametrize("precision", ["mixed", "double"])


def relative_errors(found, exact):
    return np.linalg.norm(found - exact, axis=1) / np.linalg.norm(exact, axis=1)


@precisions
@pytest.mark.parametrize(("a", "median", "rare"), [("0.02", 1e-3, 3e-3), ("1", 1e-4, 1e-3)])
def test_forces_of_gadgets_run(device, nbody, precision, a, median, rare):
    path = reference(f"cosmology/gadget4_a{a}.hdf5")
    frame = nbody.run(path, "--steps", 0, "--precision", precision).frame
    with h5py.File(reference(f"cosmology/ewald_a{a}.hdf5")) as file:
        errors = relative_errors(frame["force"] / (G * frame["mass"][0] ** 2), file["Spline"][:])
    assert np.median(errors) < median
    assert np.percentile(errors, 99) < rare


@precisions
def test_a_pair_at_every_separation(device, nbody, precision):
    """From within the softening to well past the cutoff of 8, across a corner of the box."""
    rng = np.random.default_rng(1)
    directions = rng.normal(size=(500, 3))
    apart = directions * (np.geomspace(0.01, 12, 500) / np.linalg.norm(directions, axis=1))[:, None]
    position = (np.vstack([[0, 0, 0], apart]) + np.array([1.23, 30.77, 0.1])) % 32
    frame = nbody.run(
        at_rest(position, [1] + [1e-15] * 500).write(nbody), "--steps", 0, "--precision", precision
    ).frame
    exact = ewald_accelerations(at_rest(position, [1] + [0] * 500))
    assert relative_errors((frame["force"] / frame["mass"][:, None])[1:], exact[1:]).max() < 1.5e-3


def test_a_lone_particle_hardly_pulls_itself(device, nbody):
    for position in np.random.default_rng(0).uniform(0, 32, (5, 1, 3)):
        lone = at_rest(position)
        force = nbody.run(lone.write(nbody), "--steps", 0).frame["force"]
        assert np.linalg.norm(force) < 1e-3 * G * lone.mass[0] ** 2 / 8**2


@pytest.mark.parametrize(("count", "softening"), [(2, 0.08), (9, 4), (70, 0.001), (600, 0.3)])
def test_seeded_halos_and_the_path_of_tracers(device, nbody, count, softening):
    """A short step's change of momentum shows the acceleration of a tracer too."""
    universe = clumps(count, count).but(softening=softening)
    universe = universe.but(velocity=0 * universe.velocity)
    results = nbody.run(universe.write(nbody), "--until", 0.5 + 1e-9)
    time = 1e-9 / (0.5 * 100 * np.sqrt(0.308 / 0.5**3 + 0.692))
    errors = relative_errors(results.frame["velocity"] * 0.25 / time, ewald_accelerations(universe))
    assert np.median(errors) < 1e-3
    assert errors.max() < 2e-2


def test_a_lattice_has_madelungs_energy(device, nbody):
    """That of Wigner's simple cubic crystal, with gravity's sign."""
    universe = at_rest(lattice([6, 6, 6]) + 0.4)
    results = nbody.run(universe.write(nbody), "--steps", 0)
    expected = 216 * 1.4186487 * G * universe.mass[0] ** 2 / (32 / 6) / universe.a
    assert results.energy["potential"] == pytest.approx(expected, rel=1e-3)


def sheets(count, amplitude, **settings):
    """Their particles are close and soft, so that only the wave across them can grow."""
    flat = at_rest(lattice([count, 12, 12]), softening=1.6, **settings)
    displacement = -amplitude * np.sin(2 * np.pi / 32 * flat.position) * [1, 0, 0]
    return flat, displacement


def test_the_growth_factor_is_the_published_one():
    """From reference/cosmology/growth.txt."""
    found = [growth(at_rest(lattice([1, 1, 1])), a) for a in (0.02, 0.5, 1)]
    assert found == pytest.approx([0.01999993464, 0.4773587341, 0.78374132417], rel=1e-8)


@pytest.mark.parametrize(("matter", "dark_energy"), [(0.308, 0.692), (0.3, 0), (1.2, 0.4)])
@long_run
def test_a_small_wave_grows_as_linear_theory_has_it(device, nbody, matter, dark_energy):
    flat, displacement = sheets(4, 0.3, omega_matter=matter, omega_lambda=dark_energy)
    results = nbody.run(growing_mode(flat, displacement).write(nbody))
    moved = (results.frame["position"] - flat.position + 16) % 32 - 16
    found = (moved * displacement).sum() / (displacement**2).sum()
    assert found == pytest.approx(growth(flat, 1), rel=2e-3)
    assert read_spectrum(results, results.report["step"])["growth"] == pytest.approx(
        growth(flat, 1)
    )
    assert (results.report["scale_factor"], results.report["redshift"]) == (1, 0)


@long_run
def test_a_pancake_follows_zeldovich_until_it_crosses(device, nbody):
    """It would cross at a = 0.25, and by 0.2 its middle is three times as dense as the mean."""
    flat = at_rest(lattice([8, 24, 24]), softening=0.45)
    displacement = -np.sin(2 * np.pi / 32 * flat.position) * [1, 0, 0] * 32 / (2 * np.pi * 0.25)
    frame = nbody.run(growing_mode(flat, displacement).write(nbody), "--until", 0.2).frame
    exact = growing_mode(flat.but(a=0.2), displacement)
    missed = (frame["position"] - exact.position + 16) % 32 - 16
    assert np.abs(missed[:, 0]).max() < 0.005 * 0.2 * displacement.max()
    assert np.abs(frame["velocity"] - exact.velocity)[:, 0].max() < 0.02 * exact.velocity.max()


@long_run
def test_gadgets_start_ends_on_the_spectrum_of_exact_forces(device, nbody):
    results = nbody.run(reference("cosmology/gadget4_a0.02.hdf5"), "--until", 1, "--log-every", 20)
    table = np.loadtxt(reference("cosmology/measured_pk.txt"))
    for step, column in ((0, 1), (results.report["step"], -1)):
        spectrum = read_spectrum(results, step)[:8]
        assert spectrum["k"] == pytest.approx(table[:, 0], rel=1e-6)
        assert spectrum["power"] == pytest.approx(table[:, column], rel=0.01)
    assert np.abs(results.column("layzer_irvine_error")).max() < 5e-4


def test_each_snapshot_has_the_spectrum_of_its_particles(device, nbody):
    results = nbody.run(
        clumps(3, 1700).but(softening=1).write(nbody), "--until", 0.54, "--snapshot-every", 3
    )
    last = results.report["step"]
    steps = [int(path.stem[6:]) for path in sorted(results.path.glob("power-*.csv"))]
    assert steps == [*range(0, last, 3), last]
    frequencies = waves(9)
    shells = np.linalg.norm(frequencies, axis=1).round()
    for step in (3, last):
        frame = read_frame(results.path / f"snapshot-{step:010}.h5")
        shares = frame["mass"] / frame["mass"].sum()
        power = np.abs(shares @ np.exp(2j * np.pi / 32 * frame["position"] @ frequencies.T)) ** 2
        spectrum = read_spectrum(results, step)
        expected = [32**3 * power[shells == n].mean() for n in range(1, 10)]
        assert spectrum["power"] == pytest.approx(expected, rel=3e-3)
        assert list(spectrum["modes"]) == [2 * (shells == n).sum() for n in range(1, 10)]
        assert spectrum["shot_noise"] == pytest.approx(32**3 * (shares**2).sum())


def test_layzer_and_irvine_stop_a_run_and_advise_a_step_that_works(device, nbody):
    path = clumps(4, 60).write(nbody)
    words = [path, "--until", 0.52, "--device", device]
    message = nbody.refuses(*words, "--dt", 3, saying="Layzer-Irvine", status=1)
    nbody.call(*words, "--dt", message.partition("--dt ")[2].split()[0])


def test_what_the_steps_cannot_follow(device, nbody):
    pair = at_rest(np.array([[1.0, 2, 3], [1, 2, 3], [9, 9, 9]]), softening=0)
    nbody.refuses(pair.write(nbody), "--device", device, saying=["0 and 1", "--softening"])
    closed = at_rest(lattice([2, 2, 2]), a=1, omega_matter=3, omega_lambda=0).write(nbody)
    nbody.refuses(closed, "--until", 2, saying="does not expand")
    nbody.refuses(closed, "--steps", 10**6, "--device", device, saying="a = 1.", status=1)
