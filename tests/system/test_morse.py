"""The Morse pair style, against LAMMPS and numpy."""

import numpy as np
import pytest
from harness import ROOT, read_frame
from lammps import run_lammps
from systems import rms_error, separations, shaken_lattice, write_input

MORSE = ["--interaction", "morse"]
PAIRS = {(0, 0): (1, 5, 1.1, 2.5), (0, 1): (1.5, 7, 0.9, 2), (1, 1): (0.4, 3, 1.0, 3)}
AS_OPTIONS = [f"--pair={','.join(map(str, pair + values))}" for pair, values in PAIRS.items()]


def morse(distance, epsilon, alpha, r0):
    """The energy, and the force over the distance."""
    decay = np.exp(alpha * (r0 - distance))
    return epsilon * decay * (decay - 2), 2 * alpha * epsilon * decay * (decay - 1) / distance


@pytest.mark.parametrize("mixture", [False, True])
def test_a_hundred_steps_beside_lammps(nbody, mixture):
    nbody.call("init", "kob-andersen", "--cells", 4, "--density", 1, "-o", "made.h5")
    start = read_frame(nbody.directory / "made.h5")
    edges = [256 ** (1 / 3)] * 3
    columns = {name: start[name] for name in ("position", "velocity", "species")}
    path = write_input(nbody.directory / "in.h5", edges=edges, parameters={}, **columns)
    commands = ["pair_style morse 2.5", "pair_coeff * * 1 5 1.1", "pair_modify shift yes"]
    options = ["--alpha", 5, "--r0", 1.1, "--cutoff", 2.5]
    if mixture:
        commands += [
            f"pair_coeff {a + 1} {b + 1} {' '.join(map(str, v))}" for (a, b), v in PAIRS.items()
        ]
        options = AS_OPTIONS
    theirs = run_lammps(nbody.directory, start, edges, "lj", commands, 100, 0.004)
    words = [*MORSE, *options, "--shift", "--dt", 0.004, "--steps", 100, "--precision", "double"]
    results = nbody.run(path, *words)
    for name in ("velocity", "force"):
        assert rms_error(results.frame[name], theirs[name]) < 1e-9
    assert results.energy["potential"] == pytest.approx(theirs["pe"], rel=1e-9)
    assert results.report["pressure"] == pytest.approx(theirs["press"], rel=1e-8)


@pytest.mark.parametrize(("precision", "tolerance"), [("mixed", 1e-5), ("double", 1e-10)])
@pytest.mark.parametrize(
    ("epsilon", "alpha", "r0", "closest"),
    [(0.3, 6, 1.1, 0.9), (1e6, 12, 1.9, 0.6), (1e-9, 0.5, 1, 0.01)],
    ids=["ordinary", "forces of 1e21", "soft"],
)
def test_all_pairs(device, nbody, precision, tolerance, epsilon, alpha, r0, closest):
    position, edges = shaken_lattice(np.random.default_rng(1), [5, 6, 7], 1.2, closest)
    force, energy = np.zeros_like(position), 0
    for i, _, apart in separations(position, edges, 2.5):
        each, pushes = morse(np.linalg.norm(apart, axis=1), epsilon, alpha, r0)
        np.add.at(force, i, apart * pushes[:, None])
        energy += each.sum() / 2
    parameters = {"interaction": "morse", "epsilon": epsilon, "alpha": alpha, "r0": r0}
    path = write_input(nbody.directory / "in.h5", position, edges, parameters)
    results = nbody.run(path, "--cutoff", 2.5, "--steps", 0, "--precision", precision)
    assert rms_error(results.frame["force"], force) < tolerance
    assert results.energy["potential"] == pytest.approx(energy, rel=tolerance)


def test_the_tail_is_the_integral_beyond_the_cutoff(nbody):
    words = [ROOT / "inputs/melt.h5", *MORSE, "--alpha", 2, "--r0", 1.2, "--steps", 0]
    plain, tailed = nbody.run(*words).report, nbody.run(*words, "--tail").report
    distance = np.arange(2.5 + 5e-5, 20, 1e-4)
    energy, push = morse(distance, 1, 2, 1.2)
    shells = 2 * np.pi * 0.8442 * distance**2 * 1e-4
    assert tailed["tail_energy"] == pytest.approx(4000 * shells @ energy, rel=1e-7)
    virial = shells @ (push * distance**2)
    assert tailed["pressure"] - plain["pressure"] == pytest.approx(0.8442 * virial / 3, rel=1e-7)


@pytest.mark.parametrize("precision", ["mixed", "double"])
def test_one_hash(device, nbody, precision):
    words = [ROOT / "inputs/kob-andersen.h5", *MORSE, *AS_OPTIONS, "--precision", precision]
    whole = nbody.run(*words, "--steps", 40, device="cpu")
    half = nbody.run(*words, "--steps", 17, "--kernel", "plain")
    assert nbody.run(half.checkpoint, "--steps", 40, ranks=3).bits == whole.bits


@pytest.mark.parametrize(
    ("words", "saying"),
    [
        ("--alpha 40 --r0 2.4", "overlap"),
        ("--alpha 3000 --r0 1", "over the limit"),
        ("--alpha 100 --r0 1 --precision mixed", "--precision double"),
        ("--alpha 5", "--r0"),
        ("--alpha 5 --r0 1 --sigma 2", "--sigma has no effect"),
        ("--pair 0,0,1,1,2.5", "six numbers I,J,EPSILON,ALPHA,R0,CUTOFF"),
    ],
)
def test_what_is_out_of_range_is_refused(nbody, words, saying):
    nbody.refuses(ROOT / "inputs/melt.h5", *MORSE, *words.split(), saying=saying)
