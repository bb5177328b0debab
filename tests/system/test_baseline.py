"""--baseline with a folder of nights. test_rate_limit.c has the statistics."""

import json
import os

import pytest
from harness import Nbody

BENCH = ["bench", "lj", "--cells", 3, "--steps", 10, "--no-checkpoint"]
TONIGHT = [*BENCH, "--baseline", "nights"]
SLOW, FAST = 1.0, 1e30
OTHER_HASH = "0123456789abcdef"


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    return Nbody(tmp_path_factory.mktemp("template")).run(*BENCH).report


@pytest.fixture
def night(nbody, template):
    """Leaves the report of a night. A key that is set to ... is left out."""

    def write(name, rate, year=2020, **changes):
        provenance = {"started": f"{year}-01-01T02:00:00.000Z"}
        report = template | {"rate": rate, "provenance": provenance} | changes
        path = nbody.directory / "nights" / str(name) / "report.json"
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps({key: item for key, item in report.items() if item is not ...}))
        return path

    return write


def test_a_series_from_its_first_night(nbody):
    words = [*TONIGHT, "--max-slowdown", 1]
    first = nbody.run(*words, out="nights/1")
    assert (first.report["verdict"], first.report["baseline"]["reports"]) == (None, 0)
    assert "no comparable report under nights yet" in first.stdout
    for _ in range(2):
        second = nbody.run(*words, "--overwrite", out="nights/2")
        baseline = second.report["baseline"]
        assert (second.report["verdict"], baseline["reports"]) == ("passed", 1)
        assert (baseline["median"], baseline["hash"]) == (first.report["rate"], first.hash)
        assert baseline["last"] == first.report["provenance"]["started"]


def test_a_pipe_is_waited_for_only_if_it_has_a_writer(nbody, night):
    os.mkfifo(nbody.directory / "nights")
    nbody.refuses(*TONIGHT, saying="no complete report")
    (nbody.directory / "nights").unlink()
    late = ["sh", "-c", '{ sleep 0.3; cat "$0"; } | "$@"', night(1, SLOW)]
    run = nbody.run(*BENCH, "--baseline", "/dev/stdin", wrapper=late)
    assert run.report["baseline"]["median"] == SLOW


def test_an_empty_folder_leaves_the_verdict_to_the_other_checks(nbody, template):
    (nbody.directory / "nights").mkdir()
    assert nbody.run(*TONIGHT, "--expect", template["hash"]).report["verdict"] == "passed"


def test_a_loss_fails_on_every_rank_and_says_against_what(nbody, night):
    for k, part in enumerate([0.97, 1, 1.03, 0.99, 1.01]):
        night(k, FAST * part, year=2020 + k, ranks=2)
    run = nbody.run(*TONIGHT, ranks=2, status=3)
    assert (run.report["verdict"], "slower" in run.report["error"]) == ("failed", True)
    assert run.report["baseline"]["least_rate"] == pytest.approx(0.93 * FAST)
    assert "5 comparable report(s) under nights, 2020-01-01 to 2024-01-01" in run.stdout
    assert "spread of 2.2%" in run.stdout


def test_only_comparable_reports_count(nbody, night, template):
    night("deep/er/good", SLOW)
    others = [
        {"status": "stopped"},
        {"status": "failed", "rate": None},
        {"verdict": "failed"},
        {"particles": 500},
        {"ranks": 2},
        {"threads": 64},
        {"device": "gpu"},
        {"step": 1000},
        {"hardware": template["hardware"] | {"cpu": "another"}},
        {"parameters": template["parameters"] | {"precision": "double"}},
        {"parameters": template["parameters"] | {"kernel": "plain"}},
        {"parameters": ...},
    ]
    for k, changes in enumerate(others):
        night(k, **{"rate": FAST} | changes)
    damaged = [b"", b"[1, 2]", b"\0\xff" * 99, json.dumps(template).encode()[:-9]]
    for k, content in enumerate(damaged):
        night(f"damaged{k}", FAST).write_bytes(content)
    os.mkfifo(nbody.directory / "nights/report.json")
    run = nbody.run(*TONIGHT)
    baseline = run.report["baseline"]
    assert (baseline["reports"], baseline["median"]) == (1, SLOW)
    assert baseline["passed_over"] == len(others) + len(damaged)
    assert f"passed over {baseline['passed_over']} report(s), such as nights/" in run.stdout


def test_a_slow_night_counts_only_if_the_loss_did_not_last(nbody, night):
    slow = {"verdict": "failed", "baseline": {"least_rate": 2 * SLOW}}
    for k, letter in enumerate(".s.sss.ss"):
        night(k, SLOW, year=2000 + k, **(slow if letter == "s" else {}))
    baseline = nbody.run(*TONIGHT).report["baseline"]
    assert (baseline["reports"], baseline["too_slow"]) == (4, 5)


def test_links_are_followed_but_no_report_counts_twice_or_from_above(nbody, night):
    nights = nbody.directory / "nights"
    night("a", SLOW)
    night("b", SLOW).parent.rename(nbody.directory / "archive")
    night("c", FAST).parent.rename(nbody.directory / "beside")
    links = {
        "latest": "a",
        "b": "../archive",
        "up": "..",
        "a/back": "..",
        "self": "self",
        "root": "/",
    }
    for name, target in (links | {"report.json": "a/report.json", "gone": "nowhere"}).items():
        (nights / name).symlink_to(target)
    baseline = nbody.run(*TONIGHT).report["baseline"]
    assert (baseline["reports"], baseline["passed_over"]) == (2, 0)


def test_of_a_thousand_nights_the_newest_count_whatever_their_names(nbody, night):
    for k in range(1000):
        night(k, SLOW if k < 20 else FAST, year=3000 - k)
    baseline = nbody.run(*TONIGHT).report["baseline"]
    assert (baseline["reports"], baseline["older"], baseline["median"]) == (20, 980, SLOW)


def test_reports_of_the_first_release_give_rates_in_the_order_of_their_files(nbody, night):
    absent = dict.fromkeys(["provenance", "identity", "work", "verdict"], ...)
    for k in range(25):
        path = night(k, SLOW if k < 12 else FAST, hash=OTHER_HASH, **absent)
        os.utime(path, (1000 - k, 1000 - k))
    baseline = nbody.run(*TONIGHT).report["baseline"]
    assert (baseline["median"], baseline["hash"], baseline["last"]) == (SLOW, None, None)


def test_other_bits_from_the_same_input_fail(nbody, night, template):
    path = night(1, SLOW, hash=OTHER_HASH)
    for baseline in ("nights", path):
        report = nbody.run(*BENCH, "--baseline", baseline, status=3).report
        assert f"not the baseline's {OTHER_HASH}" in report["error"]
    assert nbody.run(*TONIGHT, "--expect", template["hash"]).report["verdict"] == "passed"
    night(0, SLOW, year=2010)
    assert nbody.run(*TONIGHT).report["baseline"]["hash"] == template["hash"]


@pytest.mark.parametrize(
    ("changes", "options"),
    [({"numerics_version": 0}, []), ({}, ["--seed", 2]), ({}, ["--steps", 11])],
)
def test_other_bits_for_a_reason_pass(nbody, night, changes, options):
    night(1, SLOW, hash=OTHER_HASH, **changes)
    run = nbody.run(*TONIGHT, *options)
    assert (run.report["verdict"], "hashes are not compared" in run.stdout) == ("passed", True)


def test_mixed_gravity_of_another_device_owes_no_hash(nbody):
    words = ["bench", "plummer", "--particles", 64, "--steps", 2]
    report = nbody.run(*words).report | {"rate": SLOW, "hash": OTHER_HASH}
    for device, status in (("gpu", 0), ("cpu", 3)):
        (nbody.directory / "base.json").write_text(json.dumps(report | {"device": device}))
        nbody.run(*words, "--baseline", "base.json", status=status)
