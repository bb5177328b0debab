"""Each mistake gets one line that names it, the right status, and no output."""

import h5py
import numpy as np
import pytest
from harness import RANK
from systems import MELT, shaken_lattice, write_input

COUNT = 64


def liquid(nbody, parameters=MELT, **changes):
    position, edges = shaken_lattice(np.random.default_rng(0), [4, 4, 4], 1.3)
    fields = {"position": position, "edges": edges, "id": np.arange(COUNT) + 100}
    fields.update(velocity=np.zeros((COUNT, 3)), mass=np.ones(COUNT))
    for name, change in changes.items():
        if isinstance(change, tuple):
            fields[name][change[0]] = change[1]
        else:
            fields[name] = change
    return write_input(nbody.directory / "in.h5", parameters=parameters, **fields)


@pytest.mark.parametrize(
    ("changes", "saying"),
    [
        ({"position": np.zeros((COUNT, 2))}, ["position", "[64,2]"]),
        ({"position": np.zeros((0, 3))}, ["position", "[0,3]"]),
        ({"position": np.zeros((2, COUNT, 3))}, ["position", "[2,64,3]"]),
        ({"position": 1.0}, ["position", "shape"]),
        ({"position": np.full((COUNT, 3), b"1")}, ["position", "numbers"]),
        ({"velocity": np.zeros((COUNT - 1, 3))}, ["velocity", "[63,3]", "[64,3]"]),
        ({"mass": np.ones((COUNT, 3))}, ["mass", "[64]"]),
        ({"position": ((60, 1), np.nan)}, ["particle 160", "position", "NaN"]),
        ({"position": (60, 1e12)}, ["particle 160", "box lengths"]),
        ({"velocity": ((5, 2), np.inf)}, ["particle 105", "velocity"]),
        ({"mass": (33, 0)}, ["particle 133", "mass", "positive"]),
        ({"mass": (33, -1)}, ["particle 133", "mass"]),
        ({"mass": (33, np.nan)}, ["particle 133", "mass"]),
        ({"id": (63, 100)}, ["duplicate id 100"]),
        ({"id": np.full(COUNT, -1)}, ["duplicate id -1"]),
        ({"id": np.arange(COUNT) + 0.5}, ["id", "whole numbers"]),
        ({"id": np.arange(COUNT, dtype="u8") + np.uint64(2**63)}, ["id", "64 bits"]),
        ({"species": np.full(COUNT, np.nan)}, ["species", "whole numbers"]),
        ({"edges": [5.0, 5.0]}, ["edges", "[2]"]),
        ({"edges": [5.0, -5.0, 5.0]}, ["edges", "positive"]),
        ({"edges": [5.0, np.nan, 5.0]}, ["edges", "finite"]),
        ({"edges": np.ones((3, 3))}, ["edges", "volume"]),
        ({"edges": [5.0, 5.0, 0.1]}, ["0.1 thick"]),
        ({"edges": [5.0, 5.0, 1e9]}, ["over the limit"]),
        ({"edges": None}, ["needs a periodic box"]),
    ],
    ids=lambda value: " ".join(value),
)
def test_bad_particles_and_boxes(nbody, changes, saying):
    # Only a fault in one row can be a single rank's.
    in_one_row = any(isinstance(change, tuple) for change in changes.values())
    nbody.refuses(liquid(nbody, **changes), ranks=3 if in_one_row else 1, saying=saying)
    assert [path.name for path in nbody.directory.iterdir()] == ["in.h5"]


@pytest.mark.parametrize(
    ("parameters", "saying"),
    [
        ({"cutof": 2}, ["'cutof'", "did you mean 'cutoff'"]),
        ({"dt": -1}, ["'dt'", "-1"]),
        ({"steps": 1.5}, ["'steps'", "whole number"]),
        ({"steps": [1, 2]}, ["'steps'", "1,2"]),
        ({"interaction": "tersoff"}, ["tersoff", "one of"]),
        ({"device": "gpu"}, ["'device'", "cannot be stored"]),
        ({"cutoff": 1e-3}, ["cutoff", "sigma"]),
        ({"cutoff": 20, "precision": "mixed"}, ["--precision double"]),
    ],
    ids=lambda value: " ".join(value),
)
def test_bad_attributes(nbody, parameters, saying):
    nbody.refuses(liquid(nbody, {**MELT, **parameters}), saying=saying)


def test_all_missing_parameters_are_listed_at_once(nbody):
    nbody.refuses(liquid(nbody, {}), saying=["--interaction", "--cutoff", "--dt", "--steps"])


@pytest.mark.parametrize(
    ("words", "saying"),
    [
        ("", "usage"),
        ("in.h5 --stpes 3", "did you mean --steps"),
        ("in.h5 -steps 3", "did you mean --steps"),
        ("in.h5 --steps", "needs a value"),
        ("in.h5 --dt --steps 3", "--dt needs a value"),
        ("in.h5 --steps -3", "from 0"),
        ("in.h5 --cells 3", "does not apply"),
        ("in.h5 other.h5", "unexpected 'other.h5'"),
        ("in.h5 --resume", "-o DIR"),
        ("in.h5 --resume --overwrite -o out", "contradict"),
        ("in.h5 --device cpu --transport nccl", "needs GPUs"),
        ("init lj", "-o"),
        ("init lj -o in.h5", "--overwrite"),
        ("init honey -o new.h5", "unknown system 'honey'"),
        ("init lj --cells 3 --particles 5 -o new.h5", "give one"),
        ("bench lj --steps 5 --warmup 5", "--warmup"),
        ("compare in.h5", "usage"),
        ("info in.h5 --steps 3", "does not apply"),
    ],
)
def test_bad_usage(nbody, words, saying):
    before = liquid(nbody).read_bytes()
    nbody.refuses(*words.split(), ranks=2 if "-o" in words or not words else 1, saying=saying)
    assert (nbody.directory / "in.h5").read_bytes() == before


@pytest.mark.parametrize("command", [[], ["info"], ["compare", "in.h5"]])
def test_files_that_cannot_be_read(nbody, command):
    whole = liquid(nbody).read_bytes()
    (nbody.directory / "text.h5").write_text("1 2 3\n")
    (nbody.directory / "empty.h5").touch()
    (nbody.directory / "cut.h5").write_bytes(whole[: len(whole) // 2])
    h5py.File(nbody.directory / "bare.h5", "w").close()
    for name, saying in {
        "missing.h5": "No such file",
        "text.h5": "not an HDF5 file",
        "empty.h5": "not an HDF5 file",
        "cut.h5": "truncated",
        "bare.h5": "/particles/all/position",
        ".": "directory",
    }.items():
        nbody.refuses(*command, name, ranks=1 if command else 2, saying=[name, saying])


@pytest.mark.parametrize(
    ("boundary", "saying"),
    [
        (None, "boundary"),
        (["periodic", "none", "periodic"], "all directions"),
        (["periodic"] * 2, "three"),
    ],
)
def test_bad_boundaries(nbody, boundary, saying):
    with h5py.File(liquid(nbody), "r+") as file:
        del file["particles/all/box"].attrs["boundary"]
        if boundary:
            file["particles/all/box"].attrs["boundary"] = boundary
    nbody.refuses("in.h5", saying=saying)


def test_each_rank_must_find_the_same_input(nbody):
    """Each rank works in a directory of its own, as if on a host with its own disk."""
    whole = liquid(nbody).read_bytes()
    for rank in "01":
        (nbody.directory / rank).mkdir()
    apart = ["sh", "-c", f'cd {RANK} && exec "$@"', "sh"]
    how = {"ranks": 2, "wrapper": apart}
    (nbody.directory / "0/in.h5").write_bytes(whole)
    nbody.refuses("info", "in.h5", saying=["rank 1 on host", "No such file"], **how)
    (nbody.directory / "1/in.h5").write_bytes(whole)
    assert nbody.call("info", "in.h5", **how).stdout == nbody.call("info", "in.h5").stdout
    liquid(nbody, velocity=((60, 1), 1e-9)).rename(nbody.directory / "1/in.h5")
    nbody.refuses("info", "in.h5", saying=["rank 1 on host", "other content"], **how)


def test_a_tiny_file_that_declares_a_billion_rows(nbody):
    with h5py.File(liquid(nbody), "r+") as file:
        del file["particles/all/position"]
        file.create_dataset("particles/all/position", (10**9, 3), "f8", chunks=True)
    nbody.refuses("in.h5", saying="never written")


@pytest.mark.parametrize("ranks", [1, 4])
@pytest.mark.parametrize("offset", [0, 1e-9, 5.2], ids=["same spot", "nearly", "one box apart"])
def test_coincident_atoms_are_both_named(device, nbody, ranks, offset):
    path = liquid(nbody, position=([7, 50], [[2, 2, 2], [2 + offset, 2, 2]]))
    saying = ["step 0", "particles 107 and 150"]
    nbody.refuses(path, "--device", device, ranks=ranks, saying=saying)
