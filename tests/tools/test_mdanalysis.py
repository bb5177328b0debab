"""A run's snapshots open as one trajectory in MDAnalysis, by the lines that the manual shows."""

import re
import shutil

import numpy as np
import pytest
from foreign import GALACTIC_UNITS, gadget_tree, write_tree
from harness import ROOT, need_libraries, read_frame
from systems import write_input


def open_as_documented(directory, monkeypatch):
    need_libraries("MDAnalysis")
    (lines,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/plotting.md").read_text(), re.S)
    monkeypatch.chdir(directory)
    names = {}
    exec(lines, names)
    return names["universe"]


@pytest.mark.parametrize("units", ["reduced", "metal"])
def test_a_resumed_run_is_one_trajectory(nbody, monkeypatch, units):
    melt = nbody.melt("--units", units, "--dt", 1e-4, "--snapshot-every", 10, cells=4)
    whole = nbody.run(melt, "--steps", 60)
    # Stops on a snapshot, between two, and with snapshots that are newer than the checkpoint.
    nbody.run(melt, "--steps", 20, out="run")
    parted = nbody.run(melt, "--steps", 35, "--resume", out="run", ranks=2)
    shutil.copy(whole.path / "snapshot-0000000040.h5", parted.path)
    nbody.run(melt, "--steps", 60, "--resume", out="run")

    universe = open_as_documented(nbody.directory, monkeypatch)
    assert [frame.data["step"] for frame in universe.trajectory] == list(range(0, 61, 10))
    for frame in universe.trajectory:
        expected = read_frame(whole.path / f"snapshot-{frame.data['step']:010}.h5")
        assert frame.time == pytest.approx(1e-4 * frame.data["step"])
        length = 4 * (4 / 0.8442) ** (1 / 3)
        unwrapped = expected["position"] + length * expected["image"]
        np.testing.assert_allclose(universe.atoms.positions, unwrapped, atol=1e-6)
        np.testing.assert_allclose(universe.atoms.velocities, expected["velocity"], rtol=1e-6)
        np.testing.assert_allclose(universe.atoms.forces, expected["force"], rtol=1e-6)
        assert frame.dimensions == pytest.approx([length] * 3 + [90] * 3)


def test_displacements_are_those_of_the_log(nbody, monkeypatch):
    words = ["--steps", 400, "--snapshot-every", 200, "--log-every", 200]
    run = nbody.run("bench", "lj", "--cells", 3, "--density", 0.5, *words, out="run")
    universe = open_as_documented(nbody.directory, monkeypatch)
    from MDAnalysis.analysis.msd import EinsteinMSD

    assert universe.trajectory.dt == pytest.approx(200 * 0.005)
    assert universe.trajectory.totaltime == pytest.approx(400 * 0.005)
    by_lag = EinsteinMSD(universe, fft=False).run().results.timeseries
    assert by_lag[2] == pytest.approx(run.column("msd")[2], rel=1e-5)
    assert by_lag[1] < by_lag[2]


def test_an_open_box_in_gadgets_units(nbody, monkeypatch):
    path = write_tree(nbody.directory / "in.hdf5", {**gadget_tree(), **GALACTIC_UNITS})
    words = ["--softening", 1, "--dt", 1e-6, "--steps", 2, "--snapshot-every", 1]
    run = nbody.run(path, *words, out="run")
    universe = open_as_documented(nbody.directory, monkeypatch)
    assert (len(universe.trajectory), universe.dimensions) == (3, None)
    np.testing.assert_allclose(universe.trajectory[2].positions, run.frame["position"], rtol=1e-6)


def test_a_tilted_box_with_species_and_masses(nbody, monkeypatch):
    edges = [[6, 0, 0], [3, 27**0.5, 0], [0, 0, 7]]
    columns = {"id": [8, 2], "mass": [3.0, 4.0], "species": [5, 6]}
    path = write_input(nbody.directory / "two.h5", [[1, 1, 1], [2, 2, 2]], edges, **columns)
    nbody.run(path, "--steps", 1, "--snapshot-every", 1, out="run")
    universe = open_as_documented(nbody.directory, monkeypatch)
    assert universe.dimensions == pytest.approx([6, 6, 7, 90, 90, 60])
    chosen = universe.select_atoms("type 5")
    assert (chosen.positions.tolist(), chosen.masses.tolist()) == ([[1, 1, 1]], [3])


def test_molecules_are_whole(nbody, monkeypatch):
    words = ["--particles", 150, "--steps", 200, "--snapshot-every", 100]
    run = nbody.run("bench", "water", *words, out="run", ranks=2)
    assert run.frame["image"].any()
    universe = open_as_documented(nbody.directory, monkeypatch)
    assert [len(residue.atoms) for residue in universe.residues] == [3] * 50
    for _ in universe.trajectory:
        atoms = np.array([residue.atoms.positions for residue in universe.residues])
        np.testing.assert_allclose(
            np.linalg.norm(atoms[:, 1:] - atoms[:, :1], axis=2), 1, atol=1e-5
        )
