"""What a nightly test uses on its own cases: compare, --expect and --baseline."""

import json
import os
import re
import shutil

import h5py
import pytest
from harness import Nbody, Results

BENCH = ["bench", "lj", "--cells", 3, "--steps", 10, "--device", "cpu"]


@pytest.fixture(scope="module")
def earlier(tmp_path_factory):
    return Nbody(tmp_path_factory.mktemp("earlier")).run(*BENCH)


@pytest.fixture(scope="module")
def copper(tmp_path_factory):
    nbody = Nbody(tmp_path_factory.mktemp("copper"))
    nbody.call("init", "eam", "--cells", 3, "--steps", 1, "-o", "copper.h5")
    return nbody.run("copper.h5")


def changed_copy(nbody, earlier, column, rows, change):
    copy = shutil.copy(earlier.checkpoint, nbody.directory / "copy.h5")
    with h5py.File(copy, "r+") as file:
        for row in rows:
            file[f"particles/all/{column}/value"][0, row, 1] += change
    return copy


def baseline(nbody, earlier, **changes):
    """Laid out otherwise than nbody does, with a decoy for each key that matters."""
    report = {"decoy": {"rate": 1, "text": '"rate": 2, }'}, **earlier.report, **changes}
    (nbody.directory / "base.json").write_text(json.dumps(report, sort_keys=True))
    return ["--baseline", "base.json"]


def test_compare_lists_the_first_particles_across_ranks(nbody, earlier):
    rows = range(3, 108, 10)
    copy = changed_copy(nbody, earlier, "velocity", rows, 0.125)
    text = nbody.call("compare", earlier.checkpoint, copy, ranks=3, status=3).stdout
    listed = re.findall(r"id (\d+): position by 0, velocity by 0.125\n", text)
    assert [int(row) for row in listed] == list(rows[:8])
    assert text.endswith("and 3 more\n")


def test_compare_with_a_tolerance(nbody, earlier):
    words = ["compare", earlier.checkpoint, changed_copy(nbody, earlier, "position", [7], 1e-6)]
    text = nbody.call(*words, "--tolerance", 2e-6, ranks=2).stdout
    assert "equal within the tolerance:\n  positions by up to 1e-06, at id 7" in text
    assert "id 7: position by 1e-06" in nbody.call(*words, "--tolerance", 5e-7, status=3).stdout


def test_no_tolerance_lets_a_nan_pass(nbody, earlier):
    copy = changed_copy(nbody, earlier, "velocity", [7], float("nan"))
    text = nbody.call("compare", earlier.checkpoint, copy, "--tolerance", 1e9, status=3).stdout
    assert "id 7: position by 0, velocity by inf" in text


def test_a_baseline_gives_status_3_past_the_slowdown(nbody, earlier):
    faster = nbody.run(*BENCH, "--seed", 2, *baseline(nbody, earlier, rate=1e-3), ranks=2)
    assert "baseline " in faster.stdout
    assert (faster.report["verdict"], faster.report["error"]) == ("passed", None)
    unreachable = [*BENCH, *baseline(nbody, earlier, rate=1e30)]
    assert (
        nbody.call(*unreachable, "-o", "slow", ranks=2, status=3).stderr.count("100.0% slower") == 1
    )
    report = Results(nbody.directory / "slow").report
    assert (report["verdict"], "slower" in report["error"]) == ("failed", True)
    assert nbody.run(*unreachable, "--max-slowdown", 1).hash == earlier.hash


def test_the_verdict_on_an_expected_hash(nbody, earlier):
    assert earlier.report["verdict"] is None
    assert nbody.run(*BENCH, "--expect", earlier.hash).report["verdict"] == "passed"
    wrong = nbody.run(*BENCH, "--expect", earlier.hash, "--steps", 0, status=3).report
    assert (wrong["verdict"], earlier.hash in wrong["error"]) == ("failed", True)
    endless = [*BENCH, "--expect", earlier.hash, "--steps", 10**9]
    assert nbody.run(*endless, "--walltime", 0.001, status=75).report["verdict"] is None
    assert nbody.run(*endless, "--dt", 5, status=1).report["verdict"] == "failed"
    nbody.refuses(earlier.checkpoint, "--expect", earlier.hash, saying="no step is left")


def scale(name, factor):
    def edit(file):
        file[name][...] *= factor

    return edit


@pytest.mark.parametrize(
    ("edit", "saying"),
    [
        (scale("particles/all/box/edges/value", 1.1), "density"),
        (scale("parameters/nbody/eam/pair", 1.01), "another EAM potential"),
        (scale("particles/all/mass", 2), "other masses"),
        (scale("particles/all/velocity/value", 0.1), "speed"),
        (scale("particles/all/position/value", 0.5), "radius"),
    ],
)
def test_a_baseline_of_another_system_is_refused(nbody, copper, edit, saying):
    path = shutil.copy(copper.path.parent / "copper.h5", nbody.directory)
    with h5py.File(path, "r+") as file:
        edit(file)
    nbody.refuses(path, "--baseline", copper.path / "report.json", saying=["other work", saying])


def test_a_report_that_does_not_describe_its_system_needs_the_same_sources(nbody, earlier, copper):
    """As release 0.1.0 wrote them."""

    def old(results):
        report = {key: value for key, value in results.report.items() if key != "work"}
        (nbody.directory / "old.json").write_text(json.dumps(report))
        return ["--baseline", "old.json", "--max-slowdown", 1]

    assert nbody.run(*BENCH, *old(earlier)).report["verdict"] == "passed"
    nbody.refuses(*BENCH, "--mass", 2, "--dt", 0.005, *old(earlier), saying="--mass")
    path = shutil.copy(copper.path.parent / "copper.h5", nbody.directory)
    options = old(copper)
    assert nbody.run(path, *options).report["verdict"] == "passed"
    os.utime(nbody.directory / "old.json", (1, 1))
    nbody.refuses(path, *options, saying="has been written since")
    with h5py.File(path, "r+") as file:
        scale("particles/all/box/edges/value", 1.1)(file)
    nbody.refuses(path, *old(copper), saying="another density")


def test_a_run_from_a_file_takes_the_report_of_the_same_bench(nbody, earlier):
    words = [nbody.melt(cells=3), "--baseline", earlier.path / "report.json", "--max-slowdown", 1]
    assert "baseline " in nbody.run(*words).stdout


@pytest.mark.parametrize(
    ("options", "saying"),
    [
        (["--cells", 4], "108 particles, and this run 256"),
        (["--cutoff", 2], "--cutoff is 2.5, and this run's 2"),
        (["--density", 0.5], "--density is 0.8442"),
        (["--precision", "double"], "--precision is mixed"),
        (["--thermostat", "langevin"], "--thermostat is none"),
        (["--steps", 0], "needs steps to time"),
    ],
)
def test_a_baseline_of_other_work_is_refused_before_the_run(nbody, earlier, options, saying):
    nbody.refuses(*BENCH, *baseline(nbody, earlier), *options, "-o", "out", saying=saying)
    assert not (nbody.directory / "out").exists()


def test_an_unreadable_baseline_is_refused(nbody, earlier):
    words = [*BENCH, *baseline(nbody, earlier, rate=None)]
    nbody.refuses(*words, ranks=2, saying="has no rate")
    whole = (earlier.path / "report.json").read_bytes()
    for content in (b"", whole[:-3], whole[:9], b'{"rate": 1}', earlier.checkpoint.read_bytes()):
        (nbody.directory / "base.json").write_bytes(content)
        nbody.refuses(*words, saying="no complete report")
    nbody.refuses(*BENCH, "--baseline", "absent.json", saying=["absent.json", "No such file"])
    nbody.refuses(*BENCH, "--baseline", "base.json/nights", saying="Not a directory")
    nbody.refuses(*BENCH, "--max-slowdown", 0.5, saying="--baseline")
