"""The water that nbody generates, and charges in files."""

import h5py
import numpy as np
import pytest
from ewald import rms_difference
from harness import read_frame
from systems import write_input
from waters import KJ_PER_MOL, SPECIES, answer, as_solution, shape_error, solution

GRAMS_PER_CC = 1.66053907  # in a dalton per cubic angstrom


@pytest.mark.parametrize("molecules", [20, 216, 331])
def test_the_start_is_the_liquid(nbody, molecules):
    """Hummer and others found -46.82 kJ/mol at 298 K. Without a thermostat, a start that is not the
    liquid's would warm or cool."""
    words = ["--particles", 3 * molecules, "--steps", 150, "--log-every", 5]
    results = nbody.run("bench", "water", *words)
    system = as_solution(results.checkpoint)
    assert system.waters == molecules
    mass = results.frame["mass"].sum()
    assert GRAMS_PER_CC * mass / np.linalg.det(system.edges) == pytest.approx(0.998, abs=1e-4)
    energies = KJ_PER_MOL * np.array(results.column("potential")) / molecules
    temperatures = results.column("temperature")
    assert (energies[0], energies.mean()) == pytest.approx((-46.8, -46.8), abs=1)
    assert temperatures[0] == pytest.approx(300, rel=1e-12)
    assert np.mean(temperatures) == pytest.approx(300, abs=25)


def test_a_stack_of_cells_meets_the_accuracy(device, nbody):
    """Its charges repeat, and so are far from the random ones of the error's estimate."""
    results = nbody.run("bench", "water", "--particles", 3 * 8 * 19, "--steps", 0)
    right = answer(as_solution(results.checkpoint))
    assert rms_difference(results.frame["force"], right.force) < 4.5e-4


def test_the_file_is_the_same_from_any_ranks(nbody):
    words = ["init", "water", "--particles", 303, "--mass", "16,2"]
    nbody.call(*words, "-o", "one.h5")
    nbody.call(*words, "-o", "five.h5", ranks=5)
    assert (nbody.directory / "one.h5").read_bytes() == (nbody.directory / "five.h5").read_bytes()
    frame, system = read_frame(nbody.directory / "one.h5"), as_solution(nbody.directory / "one.h5")
    assert shape_error(system, system.position) < 1e-13
    assert (frame["molecule"] == system.molecule).all()
    assert (frame["charge"] == SPECIES[system.species, 0]).all()
    assert frame["mass"].tolist() == [16, 2, 2] * 101


def test_one_molecule_runs(nbody):
    assert nbody.run("bench", "water", "--particles", 3, "--steps", 5).report["particles"] == 3


@pytest.mark.parametrize(
    ("words", "saying"),
    [
        (["--particles", 1000], ["counts atoms", "1002"]),
        (["--density", 0.998], "atoms per cubic angstrom"),
        (["--units", "reduced"], "--units metal"),
    ],
)
def test_what_is_no_water_is_refused(nbody, words, saying):
    nbody.refuses("init", "water", *words, "-o", "in.h5", saying=saying)


def test_other_programs_charges_are_never_passed_over(nbody):
    system = solution(1, [2, 2, 2], ion_pairs=4)
    plain = nbody.run(system.write(nbody.directory / "plain.h5"))
    path = system.write(nbody.directory / "other.h5", charge=1.602176634e-19 * system.charge)
    with h5py.File(path, "r+") as file:
        atoms = file["particles/all"]
        atoms.move("charge", "charges")
        atoms["charges"].attrs["unit"] = "C"
    assert nbody.run(path).energy == pytest.approx(plain.energy, rel=1e-6)
    with h5py.File(path, "r+") as file:
        del file["particles/all/molecule"]
        file["connectivity/bonds"] = [[0, 1]]
    nbody.refuses(path, saying="charges and bonds")


def test_a_mesh_point_past_its_range_ends_the_run(device, nbody):
    """A thousand like charges lie within one cell of the mesh. Pairs alone could hold them."""
    position = np.indices((10, 10, 10)).reshape(3, -1).T * 0.5
    settings = {"interaction": "lj", "epsilon": 0, "cutoff": 1, "steps": 0, "background": True}
    path = write_input(
        nbody.directory / "in.h5", position, [200] * 3, settings, charge=[1.0] * 1000
    )
    nbody.refuses(path, "--precision", "mixed", "--device", device, saying="mesh")


def test_a_mesh_too_small_for_slabs_goes_into_pencils(device, nbody):
    words = ["bench", "water", "--particles", 48, "--steps", 10]
    alone, shared = nbody.run(*words, device="cpu"), nbody.run(*words, ranks=8)
    assert max(alone.report["pme"]["mesh"]) <= 8
    assert shared.bits == alone.bits
