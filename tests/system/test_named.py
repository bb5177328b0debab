"""Named problems that check themselves."""

import re
import struct

import pytest
from harness import BINARY, Nbody, long_run
from potentials import alloy_text

SMALLEST = ["lj-4k", "eam-4k", "water-5k", "direct-4k", "tree-4k"]


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    head, *rows = Nbody(tmp_path_factory.mktemp("table")).call("problems").stdout.splitlines()
    return {row.split()[0]: dict(zip(head.split(), row.split(), strict=True)) for row in rows}


def test_every_problem_has_a_record_of_its_own(table):
    assert {"lj-32k", "lj-2m", "eam-2m", "tree-1m", *SMALLEST} <= set(table)
    assert all(row["mixed_on_gpu"] != "none" for row in table.values())
    hashes = [row[key] for row in table.values() for key in ("mixed_on_cpu", "double")]
    hashes = [text for text in hashes if text not in ("values", "none")]
    assert len(set(hashes)) == len(hashes)


@long_run
@pytest.mark.parametrize("precision", ["mixed", "double"])
@pytest.mark.parametrize("name", SMALLEST)
def test_the_smallest_problems_pass(nbody, device, table, name, precision):
    run = nbody.run("bench", name, "--precision", precision, "--no-checkpoint")
    assert (run.report["problem"], run.report["verdict"]) == (name, "passed")
    assert run.report["particles"] == int(table[name]["particles"])
    recorded = table[name]["double" if precision == "double" else f"mixed_on_{device}"]
    assert (run.hash if run.report["recorded_hash"] else "values") == recorded
    assert {check["passed"] for check in run.report["checks"]} == {True}
    assert run.stdout.endswith("verdict    passed\n")


def test_what_cannot_change_the_bits_keeps_the_verdict(nbody):
    how = "--kernel plain --skin 0.5 --warmup 3 --log-every 7 --snapshot-every 50 --transport mpi"
    as_it_is = "--steps 100 --seed 1 --dt 5e-3 --interaction lj --no-shift --precision auto"
    run = nbody.run("bench", "lj-4k", *how.split(), *as_it_is.split(), ranks=2)
    assert run.report["verdict"] == "passed"


def test_a_problem_is_checked_across_a_restart_but_not_twice(nbody):
    words = ["bench", "tree-4k", "--resume"]
    assert nbody.run(*words, "--steps", 4, out="out").report["verdict"] is None
    report = nbody.run(*words, out="out", ranks=2).report
    assert (report["steps_run"], report["verdict"]) == (6, "passed")
    nbody.refuses(*words, "-o", "out", saying="tree-4k would check nothing")


def test_a_stopped_problem_has_no_verdict_yet(nbody):
    report = nbody.run("bench", "lj-4k", "--walltime", 0.001, status=75).report
    assert (report["problem"], report["verdict"]) == ("lj-4k", None)


@pytest.mark.parametrize(
    "change",
    [
        "lj-4k --cells 5",
        "lj-4k --particles 500",
        "lj-4k --per-rank",
        "lj-4k --density 0.8",
        "lj-4k --mass 2",
        "lj-4k --initial-temperature 1",
        "lj-4k --seed 2",
        "lj-4k --sigma 2",
        "lj-4k --pair 0,0,1,1,2",
        "lj-4k --thermostat langevin",
        "tree-4k --solver direct",
    ],
)
def test_a_changed_problem_is_its_system_and_has_no_verdict(nbody, table, change):
    name, *options = change.split()
    run = nbody.run("bench", name, *options, "--steps", 1)
    assert (run.report["problem"], run.report["verdict"]) == (None, None)
    size = [] if "--cells" in options else ["--particles", table[name]["particles"]]
    assert run.hash == nbody.run("bench", table[name]["system"], *size, *options, "--steps", 1).hash
    assert re.search(
        f"not checked: with (--[a-z-]+, )*{options[0]}[ ,].* than {name}\n", run.stdout
    )


def test_another_potential_takes_the_verdict_away(nbody):
    (nbody.directory / "own.eam.alloy").write_text(alloy_text())
    options = ["--potential", "own.eam.alloy", "--elements", "Cu", "--density", 0.08, "--steps", 0]
    run = nbody.run("bench", "eam-4k", *options)
    assert (run.report["verdict"], "--potential" in run.stdout) == (None, True)


def test_an_unknown_name_gets_the_nearest_and_the_list(nbody):
    nbody.refuses("bench", "lj-2M", saying=["did you mean lj-2m?", "tree-1m", "plummer"])
    assert "did you mean" not in nbody.refuses("bench", "water", saying="lj-32k")


def with_other_record(nbody, recorded, planted):
    """The program, as if its table had another number."""
    image = BINARY.read_bytes()
    assert recorded in image
    path = nbody.directory / "planted"
    path.write_bytes(image.replace(recorded, planted))
    path.chmod(0o755)
    return ["sh", "-c", f'shift; exec "{path}" "$@"', "sh"]


def test_another_hash_fails(nbody, table):
    recorded = int(table["lj-4k"]["mixed_on_cpu"], 16)
    wrapper = with_other_record(nbody, struct.pack("Q", recorded), struct.pack("Q", recorded ^ 1))
    report = nbody.run("bench", "lj-4k", wrapper=wrapper, ranks=2, status=3).report
    assert report["verdict"] == "failed"
    assert f"not the recorded {recorded ^ 1:016x}" in report["error"]


def test_a_precision_without_a_record_has_no_verdict(nbody, table):
    wrapper = with_other_record(
        nbody, struct.pack("Q", int(table["lj-4k"]["double"], 16)), bytes(8)
    )
    run = nbody.run("bench", "lj-4k", "--precision", "double", wrapper=wrapper)
    assert run.report["verdict"] is None
    assert "lj-4k has no record in double precision" in run.stdout


def test_a_recorded_hash_does_not_excuse_a_wrong_value(nbody):
    wrapper = with_other_record(nbody, struct.pack("d", -6.7733681), struct.pack("d", -6.7733))
    run = nbody.run("bench", "lj-4k", wrapper=wrapper, status=3)
    assert run.hash == run.report["recorded_hash"]
    assert "wrong: potential energy at step 0" in run.stdout
    assert [check["passed"] for check in run.report["checks"]] == [False, True, True]


def test_the_recorded_values_tell_forces_that_are_off_by_a_ten_thousandth(nbody):
    """Mixed gravity has no more on a GPU. A wider angle stands in for a faulty sum."""
    wrapper = with_other_record(nbody, b"theta=0.45", b"theta=0.64")
    rough = nbody.run("bench", "tree-4k", wrapper=wrapper, status=3).report
    assert rough["force_error_median"] < 1.2e-4
    told = {check["name"] for check in rough["checks"] if not check["passed"]}
    assert told >= {"checksum of velocities", "checksum of accelerations"}
