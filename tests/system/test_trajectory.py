"""Snapshots are written behind the run, and must be as sound as if it had waited for them."""

import errno
import re
import shutil
import signal
from xml.etree import ElementTree

import pytest
from harness import ROOT, Nbody, Results, read_frame, wait_until
from test_faults import file_fault

WORDS = ["melt.h5", "--steps=20", "--snapshot-every=4", "--checkpoint-every=10", "--device=cpu"]


def trajectory(directory):
    return {path.name: path.read_bytes() for path in directory.glob("snapshot*")}


def indexed(directory):
    """The files that the index names, in its order."""
    items = ElementTree.parse(directory / "snapshots.xdmf").iterfind(".//Geometry/DataItem")
    return [item.text.partition(":")[0] for item in items]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    nbody = Nbody(tmp_path_factory.mktemp("original"))
    return nbody.run(nbody.melt(cells=3), *WORDS[1:]).path


@pytest.fixture
def expected(nbody, original):
    shutil.copy(original.parent / "melt.h5", nbody.directory)
    return original


def test_a_snapshot_has_the_bytes_of_a_checkpoint(nbody, expected):
    assert indexed(expected) == [f"snapshot-{step:010}.h5" for step in range(0, 21, 4)]
    several = nbody.run(*WORDS, ranks=3).path
    assert trajectory(several) == trajectory(expected)
    waited = nbody.run(*WORDS, "--steps", 8).frame
    behind = read_frame(several / "snapshot-0000000008.h5")
    assert all(behind[name].tobytes() == waited[name].tobytes() for name in waited)
    assert nbody.run(several / "snapshot-0000000008.h5").hash == Results(expected).hash


@pytest.mark.parametrize(
    ("path", "at"),
    [*(("snapshot-0000000008", at) for at in (1, 3, 6)), ("snapshot-0000000016", 2)]
    + [("snapshots.xdmf", at) for at in (1, 4, 5)],
)
def test_a_kill_costs_no_frame_and_doubles_none(nbody, expected, path, at):
    fault = file_fault(nbody, "kill", at, path)
    nbody.call(*WORDS, "-o", "out", env=fault, status=-signal.SIGKILL)
    left = trajectory(nbody.directory / "out")
    finished = {name: content for name, content in left.items() if name.endswith(".h5")}
    assert finished
    assert finished.items() <= trajectory(expected).items()
    assert trajectory(nbody.run(*WORDS, "--resume", out="out").path) == trajectory(expected)


def test_a_resumed_run_indexes_each_frame_once_and_none_ahead(nbody, expected):
    out = shutil.copytree(expected, nbody.directory / "out")
    shutil.copy(out / "snapshot-0000000004.h5", out / "checkpoint.h5")
    counting = file_fault(nbody, "kill", 10**9, "snapshots.xdmf.unfinished")
    nbody.run(*WORDS, "--resume", "--steps", 17, out="out", env=counting)
    assert indexed(out) == indexed(expected)[:-1]
    # A sync and a rename for each of two whole indexes, at the start and at the end.
    assert (nbody.directory / "counter").stat().st_size == 4


def test_a_snapshot_appears_while_the_run_goes_on(nbody, expected):
    words = ["melt.h5", "--steps=1e12", "--snapshot-every=1e11", "--device=cpu", "-o", "out"]
    process = nbody.start(*words, ranks=2)
    wait_until((nbody.directory / "out/snapshots.xdmf").exists)
    (nbody.directory / "out/stop").touch()
    nbody.finish(process, status=75)
    first = [
        read_frame(path / "snapshot-0000000000.h5") for path in (expected, nbody.directory / "out")
    ]
    assert first[0]["force"].tobytes() == first[1]["force"].tobytes()


@pytest.mark.parametrize("options", [[], ["--no-checkpoint"]])
def test_a_full_disk_ends_a_long_run_at_once(nbody, options):
    nbody.melt(cells=3)
    fault = file_fault(nbody, errno.ENOSPC, 1, "snapshot-")
    words = ["melt.h5", "--steps=1e12", "--snapshot-every=1e11", "--device=cpu", *options]
    saying = ["snapshot-0000000000.h5 was not written", "No space left"]
    nbody.refuses(*words, "-o", "out", ranks=2, env=fault, status=1, saying=saying)
    assert Results(nbody.directory / "out").report["status"] == "failed"
    assert not [*(nbody.directory / "out").glob("*.h5*")]


def test_a_run_that_blows_up_finishes_its_last_snapshot(nbody):
    words = [nbody.melt(), "--dt", 0.2, "--snapshot-every", 50]
    assert indexed(nbody.run(*words, ranks=2, status=1).path) == ["snapshot-0000000000.h5"]


def test_the_manuals_example_runs(nbody, monkeypatch):
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/inputs.md").read_text(), re.S)
    monkeypatch.chdir(nbody.directory)
    exec(example, {})
    results = nbody.run("input.h5")
    assert (results.report["particles"], results.report["step"]) == (512, 100)
    assert results.column("total")[-1] == pytest.approx(results.column("total")[0], rel=1e-3)
