"""What goes into files and what comes out, and the commands that read them."""

import os
import shutil
import signal
from pathlib import Path

import h5py
import numpy as np
import pytest
from harness import ROOT, Nbody, read_frame, reference
from systems import MELT, shaken_lattice, write_input
from test_faults import file_fault


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    nbody = Nbody(tmp_path_factory.mktemp("original"))
    return nbody.run(nbody.melt(cells=3), "--steps", 20, ranks=3).checkpoint


@pytest.fixture
def checkpoint(nbody, original):
    return Path(shutil.copy(original, nbody.directory))


def test_a_checkpoint_is_h5md(checkpoint):
    with h5py.File(checkpoint, "r") as file:
        assert list(file["h5md"].attrs["version"]) == [1, 1]
        assert file["h5md/creator"].attrs["name"] == b"nbody"
        group = file["particles/all"]
        assert group["box"].attrs["dimension"] == 3
        assert list(group["box"].attrs["boundary"]) == [b"periodic"] * 3
        vectors = dict.fromkeys(["position", "velocity", "force", "image"], (1, 108, 3))
        for name, shape in {**vectors, "id": (1, 108), "box/edges": (1, 3, 3)}.items():
            assert group[name]["value"].shape == shape
            assert (group[name]["step"][0], group[name]["time"][0]) == (20, 0.1)
        assert list(group["id/value"][0]) == list(range(108))
        parameters = file["parameters/nbody"].attrs
        assert (parameters["precision"], parameters["shift"]) == (b"mixed", np.False_)
        assert not {"device", "skin", "transport", "output"} & set(parameters)


def test_rows_are_in_order_of_id_and_keep_their_fields(nbody):
    rng = np.random.default_rng(0)
    position, edges = shaken_lattice(rng, [4, 5, 6], 1.2)
    ids = rng.integers(-(2**63), 2**63 - 1, 120)
    ids[:2] = -(2**63), 2**63 - 2
    fields = {"id": ids, "mass": rng.uniform(1, 2, 120), "species": rng.integers(1, 9, 120)}
    image = rng.integers(-5, 5, (120, 3))
    path = write_input(
        nbody.directory / "in.h5", position + 2 * edges, edges, image=image, **fields
    )
    frame = nbody.run(path, ranks=5).frame
    order = np.argsort(ids)
    for name, values in fields.items():
        assert (frame[name] == values[order]).all()
    unwrapped = frame["position"] + frame["image"] * edges
    assert unwrapped == pytest.approx((position + (image + 2) * edges)[order])


def test_every_form_that_h5py_writes_gives_the_same_run(nbody):
    position, edges = shaken_lattice(np.random.default_rng(1), [4, 4, 4], 1.25)
    position = position.astype("f4")
    parameters = {**MELT, "steps": 10, "shift": True, "checkpoint_every": 5}
    plain = write_input(nbody.directory / "plain.h5", position.astype("f8"), edges, parameters)
    with h5py.File(nbody.directory / "fancy.h5", "w", libver="latest", userblock_size=512) as file:
        group = file.create_group("particles/all")
        frames = np.stack([position * 0, position]).astype(">f4")
        group.create_dataset("position/value", data=frames, compression="gzip", shuffle=True)
        group["position/step"] = [0, 700]
        group["id/value"] = np.arange(64.0)[None]
        group["mass"] = np.ones((64, 1), "u1")
        group["box/edges/value"] = [np.eye(3), np.diag(edges)]
        group["box"].attrs["boundary"] = np.bytes_("periodic")
        attributes = file.create_group("parameters/nbody").attrs
        attributes.update(
            interaction=np.bytes_("LJ"), steps=1e1, cutoff=np.float32(2.5), dt="0.005"
        )
        attributes.update(shift=1, sigma=[1], units="reduced", checkpoint_every="1h")
    assert nbody.run("fancy.h5", ranks=3).bits == nbody.run(plain).bits


def test_an_option_overrides_the_file(nbody):
    path = nbody.melt("--shift", "--steps", 5)
    parameters = nbody.run(path, "--no-shift", "--dt=0.001").report["parameters"]
    assert (parameters["shift"], parameters["dt"], parameters["steps"]) == (False, 0.001, 5)


def test_time_goes_on_when_a_checkpoint_gets_another_time_step(nbody, checkpoint):
    results = nbody.run(checkpoint, "--dt", 0.001, "--steps", 30)
    assert results.column("time") == pytest.approx([0.1, 0.11])


def set_value(name, index, value):
    return lambda file: file[f"particles/all/{name}"].__setitem__(index, value)


EDITS = {
    "position": set_value("position/value", (0, 5, 0), 0.4),
    "unwritten slab": set_value("velocity/value", (0, slice(50, None)), 0),
    "force": set_value("force/value", (0, 5, 0), 1),
    "image": set_value("image/value", (0, 5, 0), 7),
    "mass": set_value("mass", 5, 2),
    "species": set_value("species", 5, 2),
    "box": set_value("box/edges/value", (0, 0, 0), 9),
    "step": set_value("position/step", 0, 3),
    "time": set_value("position/time", 0, 3),
    "parameter": lambda file: file["parameters/nbody"].attrs.modify("dt", 0.001),
    "lost parameter": lambda file: file["parameters/nbody"].attrs.__delitem__("tail"),
    "lost series": lambda file: file.__delitem__("particles/all/velocity"),
}


@pytest.mark.parametrize("edit", EDITS)
def test_a_changed_checkpoint_needs_edited(nbody, checkpoint, edit):
    with h5py.File(checkpoint, "r+") as file:
        EDITS[edit](file)
    nbody.refuses(checkpoint, ranks=2, saying="--edited")
    nbody.refuses("info", checkpoint, saying="--edited")
    assert nbody.run(checkpoint, "--edited", "--steps", 0).report["step"] == 0


def test_a_flipped_bit_is_refused_or_harmless(nbody, checkpoint):
    whole = checkpoint.read_bytes()
    expected = nbody.call("info", checkpoint).stdout
    rng = np.random.default_rng(2)
    for place in [*rng.integers(0, 6000, 40), *rng.integers(0, len(whole), 20)]:
        flipped = bytearray(whole)
        flipped[place] ^= 1 << rng.integers(8)
        checkpoint.write_bytes(flipped)
        done = nbody.call("info", checkpoint, status=None)
        assert (done.returncode, done.stderr.count("\n")) == (2, 1) or done.stdout == expected


def test_a_later_format_is_refused(nbody, checkpoint):
    with h5py.File(checkpoint, "r+") as file:
        file["parameters/nbody/checkpoint"].attrs.modify("format_version", 99)
    nbody.refuses(checkpoint, saying="format version 99")


def test_a_checkpoint_of_format_1_opens_whole(nbody):
    """Written by `nbody bench lj --cells 2 --steps 25` in release 0.1.0."""
    stored = ROOT / "tests/data/format-1.h5"
    whole = nbody.run("bench", "lj", "--cells", 2, "--steps", 40)
    assert nbody.run(stored, "--steps", 40).bits == whole.bits


def splitmix(value):
    value = (value + 0x9E3779B97F4A7C15) % 2**64
    value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    value = (value ^ value >> 27) * 0x94D049BB133111EB % 2**64
    return value ^ value >> 31


def unmix(value):
    for shift, factor in ((31, 0x94D049BB133111EB), (27, 0xBF58476D1CE4E5B9), (30, 1)):
        value = (value ^ value >> shift ^ value >> 2 * shift) * pow(factor, -1, 2**64) % 2**64
    return (value - 0x9E3779B97F4A7C15) % 2**64


def directory_of_numerics(nbody, version):
    """What release 0.1.0 left of format-1.h5's run, checksummed as of another version."""
    (nbody.directory / "out").mkdir()
    path = shutil.copy(ROOT / "tests/data/format-1.h5", nbody.directory / "out/checkpoint.h5")
    with h5py.File(path, "r+") as file:
        attributes = file["parameters/nbody/checkpoint"].attrs
        checksum, last_words = int(attributes["checksum"]), [0, 0, int(attributes["origin"])]
        for word in reversed([1, *last_words]):
            checksum = unmix(checksum) ^ word
        for word in [version, *last_words]:
            checksum = splitmix(checksum ^ word)
        attributes.modify("checksum", np.uint64(checksum))
        attributes.modify("numerics_version", version)
    return ["bench", "lj", "--cells", 2, "--resume"]


def test_later_numerics_are_refused(nbody):
    words = directory_of_numerics(nbody, 3)
    assert "whole      yes" in nbody.call("info", "out/checkpoint.h5").stdout
    shutil.copy(ROOT / "tests/data/format-1.h5", nbody.directory / "out/checkpoint.previous.h5")
    nbody.refuses("out/checkpoint.h5", "--steps", 30, saying="numerics version 3")
    nbody.refuses(*words, "-o", "out", ranks=2, saying="numerics version 3")


def test_older_numerics_go_on_and_every_later_report_says_so(nbody):
    words = directory_of_numerics(nbody, 0)
    for steps in (30, 40):
        report = nbody.run(*words, "--steps", steps, out="out").report
        assert (report["numerics_version"], report["numerics_crossed_from"]) == (2, 0)
    whole = nbody.run(*words, "--steps", 40).report
    assert (whole["hash"], whole["numerics_crossed_from"]) == (report["hash"], None)


def test_released_checkpoints_open_whole_and_go_on(nbody):
    lines = reference("released_1/expected.txt").read_text().splitlines()[1:]
    assert len(lines) == 5
    for name, stored, reached, energy in map(str.split, lines):
        path = reference(f"released_1/{name}.h5")
        assert f"hash       {stored}" in nbody.call("info", path).stdout
        results = nbody.run(path, "--steps", 60)
        # Numerics 2 has other sums for gravity, and the tree has another opening rule.
        assert results.hash == reached or results.report["parameters"]["interaction"] == "gravity"
        tolerance = 1e-5 if "tree" in name else 1e-12
        assert results.energy["total"] == pytest.approx(float(energy), rel=tolerance)


def test_init_replaces_only_a_regular_file_that_is_no_input(nbody):
    os.mkfifo(nbody.directory / "pipe")
    nbody.refuses("init", "lj", "-o", "pipe", "--overwrite", saying="not a regular file")
    (nbody.directory / "p.eam").write_text("mine")
    (nbody.directory / "link").symlink_to("p.eam")
    words = ["init", "eam", "--potential", "link", "-o", "p.eam", "--overwrite"]
    nbody.refuses(*words, saying="is the potential")


def test_of_two_inits_at_once_the_second_is_refused(nbody):
    fault = file_fault(nbody, "suspend", 1, "same.h5")
    slow = nbody.start("init", "lj", "--cells", 2, "-o", "same.h5", env=fault)
    os.waitpid(slow.pid, os.WUNTRACED)
    nbody.call("init", "lj", "--cells", 3, "-o", "same.h5")
    winner = (nbody.directory / "same.h5").read_bytes()
    slow.send_signal(signal.SIGCONT)
    assert "same.h5 exists" in nbody.finish(slow, status=2).stderr
    assert [path.read_bytes() for path in nbody.directory.glob("same*")] == [winner]


def test_info_gives_the_hash_that_the_manual_defines(nbody, checkpoint):
    frame = read_frame(checkpoint)
    total = 0
    for row in np.column_stack([frame[name].view("u8") for name in ("id", "position", "velocity")]):
        digest = 0
        for word in row:
            digest = splitmix(digest ^ int(word))
        total += digest
    info = dict(
        line.split(maxsplit=1)
        for line in nbody.call("info", checkpoint, ranks=2).stdout.splitlines()
    )
    assert info["hash"] == f"{total % 2**64:016x}"
    assert (info["particles"], info["step"], info["whole"]) == ("108", "20", "yes")


def test_compare_says_how_far_and_where(nbody, checkpoint):
    copy = shutil.copy(checkpoint, nbody.directory / "copy.h5")
    assert "identical" in nbody.call("compare", checkpoint, copy, ranks=3).stdout
    with h5py.File(copy, "r+") as file:
        file["particles/all/position/value"][0, 90, 1] += 0.25
        file["particles/all/velocity/value"][0, 4, 1] += 1e-9
    text = nbody.call("compare", checkpoint, copy, ranks=3, status=3).stdout
    for phrase in ("2 of 108", "from id 4", "0.25, at id 90", "1e-09, at id 4", "(not whole)"):
        assert phrase in text
    with h5py.File(copy, "r+") as file:
        file["particles/all/id/value"][0, 60] = 500
    assert (
        "id 60 is in only one" in nbody.call("compare", checkpoint, copy, ranks=3, status=3).stdout
    )
    other = nbody.melt(cells=2, name="small.h5")
    assert "108 particles against 32" in nbody.call("compare", checkpoint, other, status=3).stdout
