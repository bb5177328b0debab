"""nbody compare sees all that a file holds."""

import shutil

import h5py
import numpy as np
import pytest
from harness import Nbody
from systems import write_input


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    words = ["bench", "eam", "--cells", 2, "--steps", 2, "--thermostat", "nose-hoover"]
    return Nbody(tmp_path_factory.mktemp("compare")).run(*words).checkpoint


@pytest.mark.parametrize(
    ("name", "saying"),
    [
        ("particles/all/image/value", "image differs for 1 particles"),
        ("particles/all/mass", "mass or species differs for 1"),
        ("particles/all/species", "mass or species differs for 1"),
        ("particles/all/force/value", "force differs for 1"),
        ("particles/all/initial_position", "initial_position differs for 1"),
        ("particles/all/box/edges/value", "the boxes differ by 1"),
        ("particles/all/position/step", "step 2 against 3"),
        ("particles/all/position/time", "time 0.01 against 1.01"),
        ("parameters/nbody/eam/pair", "the potentials differ"),
        ("parameters/nbody@dt", "--dt 0.005 against 1.005"),
        ("parameters/nbody/checkpoint@chain_velocities", "chains differ"),
        ("parameters/nbody/checkpoint@epoch_time", "does not match its own checksum"),
    ],
)
def test_one_changed_number(nbody, checkpoint, name, saying):
    copy = shutil.copy(checkpoint, nbody.directory / "copy.h5")
    name, _, attribute = name.partition("@")
    with h5py.File(copy, "r+") as file:
        item = file[name]
        if attribute:
            item.attrs[attribute] += 1
        else:
            item[(0,) * item.ndim] += 1
    assert saying in nbody.call("compare", checkpoint, copy, status=3).stdout


def test_a_tolerance_reaches_across_a_face_but_not_across_the_box(nbody):
    for name, x in {"inside.h5": 1e-9, "outside.h5": -1e-9, "far.h5": 5 + 1e-9}.items():
        write_input(nbody.directory / name, np.array([[x, 1, 1]]), [5.0] * 3)
    words = ["compare", "--tolerance", 1e-6, "inside.h5"]
    assert "equal within" in nbody.call(*words, "outside.h5").stdout
    assert "image differs" in nbody.call(*words, "far.h5", status=3).stdout
