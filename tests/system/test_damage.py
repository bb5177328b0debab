"""Damaged and absurd HDF5 ends in one line of error: no crash, no hang and little memory."""

import os
import resource
import struct

import h5py
import numpy as np
import pytest
from foreign import gadget_tree, write_tree
from harness import SANITIZED

MUTATIONS = int(os.environ.get("NBODY_MUTATIONS", "30"))
MOST_BYTES = 400e6
FRAMES = np.random.default_rng(0).uniform(0, 5, (2, 20, 3))
TREES = {
    "gadget": {**gadget_tree(), "Parameters@SofteningHalo": "0.1"},
    "h5md": {
        "particles/a/position/value": {"data": FRAMES, "compression": "gzip", "chunks": (1, 8, 3)},
        "particles/a/position/step": {"data": [0, 1], "maxshape": (None,)},
        "particles/a/position/value@unit": "nm",
        "particles/a/id": np.arange(20),
        "particles/a/box@boundary": ["periodic"] * 3,
        "particles/a/box@edges": [5.0] * 3,
        "parameters/nbody@interaction": "lj",
    },
}


def look_at(nbody, path):
    """Returns the status and the error, having checked both and the memory."""
    with nbody.start("info", path) as process:
        stderr = process.stderr.read()
        _, wait_status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(wait_status)
    assert (process.returncode, stderr.count("\n")) in [(0, 0), (2, 1)], stderr
    # A child's peak starts at its parent's.
    inherited = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    assert SANITIZED or usage.ru_maxrss <= max(MOST_BYTES / 1024, inherited)
    return process.returncode, stderr


@pytest.mark.parametrize("kind", TREES)
def test_seeded_mutations(nbody, kind):
    path = write_tree(nbody.directory / "in.h5", TREES[kind])
    whole = np.frombuffer(path.read_bytes(), "u1")
    assert look_at(nbody, path) == (0, "")
    refused = 0
    for seed in range(MUTATIONS):
        rng = np.random.default_rng(seed)
        mutant = whole.copy()
        # Most of a small file is padding, so the damage goes in or just after what is not.
        places = rng.choice(np.flatnonzero(whole[:-4]), 3) + rng.integers(0, 4, 3)
        mutant[places] = rng.choice([0, 1, 127, 255, *rng.integers(0, 256, 4)], 3)
        path.write_bytes(mutant.tobytes())
        refused += look_at(nbody, path)[0] == 2
    assert refused > MUTATIONS / 5


def test_a_heap_on_which_hdf5_loops_for_ever(nbody):
    """Its first object becomes free space of no length, so that HDF5 1.10 never gets past it."""
    path = write_tree(nbody.directory / "in.h5", TREES["h5md"])
    content = bytearray(path.read_bytes())
    struct.pack_into("16x", content, content.index(b"GCOL") + 16)
    path.write_bytes(content)
    nbody.refuses("info", path, ranks=2, saying="in.h5")


FRAME_COUNT = 60_000
IN_CHUNKS_OF_ONE = {"data": np.arange(FRAME_COUNT), "chunks": (1,), "maxshape": (None,)}
SPREAD = np.random.default_rng(0).uniform(0, 5, (FRAME_COUNT, 3))
HEAVY = {
    "a chunk for each step": {
        "all/position/value": SPREAD[:, None],
        "all/position/step": IN_CHUNKS_OF_ONE,
        "all/velocity/value": np.zeros((1, 1, 3)),
        "all/velocity/step": [5],
    },
    "a chunk for each row": {"all/position": SPREAD, "all/id": IN_CHUNKS_OF_ONE},
    "compressed past deflate's limit": {
        "all/position": {
            "data": np.ones((10 * FRAME_COUNT, 3), "i8"),
            "chunks": (10 * FRAME_COUNT, 3),
            "scaleoffset": 0,
            "compression": "gzip",
        }
    },
    "many groups": {
        "all/position": SPREAD[:9],
        **{f"a{k}/position": SPREAD[:1] for k in range(300)},
    },
}


@pytest.mark.parametrize("kind", HEAVY)
def test_sound_files_that_are_hard_work_are_read(nbody, kind):
    tree = {f"particles/{name}": value for name, value in HEAVY[kind].items()}
    assert look_at(nbody, write_tree(nbody.directory / "in.h5", tree)) == (0, "")


def test_positions_in_a_linked_file(nbody):
    source = write_tree(nbody.directory / "source.h5", {"particles/all/position": SPREAD[:999]})
    link = h5py.ExternalLink(source.name, "particles/all/position")
    path = write_tree(nbody.directory / "in.h5", {"particles/all/position": link})
    assert "identical" in nbody.call("compare", path, source).stdout


def test_compressed_positions_that_were_partly_written(nbody):
    declared = {"shape": (20, 3), "dtype": "f8", "chunks": (10, 3), "compression": "gzip"}
    path = write_tree(nbody.directory / "in.h5", {"particles/all/position": declared})
    with h5py.File(path, "r+") as file:
        file["particles/all/position"][:10] = SPREAD[:10]
    assert "never written" in look_at(nbody, path)[1]


BILLION = {"shape": (10**9, 3), "dtype": "f4", "chunks": (1000, 3)}


@pytest.mark.parametrize(
    ("changes", "saying"),
    [
        ({"Header@NumPart_ThisFile": None, "PartType1/Coordinates": BILLION}, "never written"),
        ({"PartType1/Coordinates": {"shape": (20, 3), "dtype": "f4"}}, "never written"),
        ({"PartType1/Velocities": BILLION}, "[1000000000,3]"),
        ({"PartType1/Velocities": {"data": FRAMES[0], "compression": "lzf"}}, "'lzf'"),
        ({"PartType1/Velocities": np.zeros(20, "f4,f4,f4")}, "numbers"),
        ({"PartType1/Velocities": h5py.SoftLink("/PartType1/Velocities")}, "Velocities"),
        ({"Header@NumPart_ThisFile": [0, 1e300]}, "NumPart_ThisFile"),
        ({"Header@MassTable": "heavy"}, "MassTable"),
        ({"Header@BoxSize": np.nan}, "BoxSize"),
        ({"Header@NumFilesPerSnapshot": 2**62}, "NumFilesPerSnapshot"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_absurd_files(nbody, changes, saying):
    path = write_tree(nbody.directory / "in.h5", {**gadget_tree(), **changes})
    assert saying in look_at(nbody, path)[1]
