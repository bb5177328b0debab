"""The history of nightly runs."""

import os
import random
import re
import shutil
import subprocess

import pytest
from harness import BINARY, ROOT, TIMEOUT, environment, need_libraries
from nbody_scaling.changes import find_changes
from reports import as_of_first_release, make_run, read_rows, texts_in

SEEDS = range(100)


def changes_in(levels, seed, noise=lambda rng: rng.gauss(1, 0.03), event=None):
    rng = random.Random(seed)
    events = [night == event for night in range(len(levels))]
    return find_changes([level * noise(rng) for level in levels], events)


def test_a_tenth_lost_is_found_in_a_spread_of_three_percent():
    found = [changes_in([1] * 20 + [0.9] * 10, seed) for seed in SEEDS]
    assert all(len(nights) == 1 and abs(nights[0] - 20) < 5 for nights in found)
    assert found.count([20]) >= 75
    dated = [changes_in([1] * 20 + [0.9] * 10, seed, event=20) for seed in SEEDS]
    assert dated.count([20]) >= 95


@pytest.mark.parametrize(
    "noise",
    [
        lambda rng: rng.gauss(1, 0.03),
        lambda rng: rng.uniform(0.79, 1.47),
        lambda rng: 1 / (1 + rng.expovariate(6)),
    ],
)
def test_equal_nights_show_no_change(noise):
    assert sum(bool(changes_in([1] * 30, seed, noise)) for seed in SEEDS) <= 3


def test_outliers_are_no_change():
    levels = [0.5] + [1] * 9 + [0.6, 1, 0.6] + [1] * 7 + [1.5] + [1] * 7 + [0.7, 0.7]
    assert sum(bool(changes_in(levels, seed)) for seed in SEEDS) <= 3


def test_a_short_dip_is_found_among_a_thousand_nights():
    first, end = changes_in([1] * 500 + [0.85] * 10 + [1] * 490, 1)
    assert (first, end) == (500, 510)


def make_nights(folder, count=20, **since_night_12):
    rng = random.Random(1)
    for night in range(count):
        changes = since_night_12 if night >= 12 else {}
        run = {"computing": [rng.gauss(10, 0.1)] * 2, "transfer": 1, "day": night, **changes}
        make_run(folder / f"night-{night}", **run)


def test_a_change_is_dated_and_what_changed_with_it_is_named(scaling, tmp_path):
    make_nights(tmp_path / "nightly", transfer=2.2, host="m", versions={"mpi": "Open MPI v5"})
    text = scaling("history", "nightly")
    assert (
        "From 2026-03-13 (night-12) the rate is 10% lower, most of all in halo (1 -> 2.2 ms a step)"
        ". With it changed: MPI Open MPI v4 -> Open MPI v5; hosts n0 -> m0."
    ) in text
    assert scaling("report", "nightly") == text
    levels = [float(row["level"]) for row in read_rows(tmp_path / "nightly/history.csv")]
    assert levels == pytest.approx([32e6 / 11] * 12 + [32e6 / 12.2] * 8, rel=0.01)


def test_a_new_hash_is_shown_unless_other_steps_explain_it(scaling, tmp_path):
    make_nights(tmp_path / "a", hash="bb", provenance={"build": {"revision": "fff"}})
    text = scaling("history", "a")
    assert "(night-12) the hash went from 00000000000000aa to bb. With it changed: revision" in text
    assert "No lasting change in 20 timed runs" in text
    make_nights(tmp_path / "b", hash="bb", step=2000)
    assert "the hash went" not in scaling("history", "b")


def test_problems_and_builds_that_run_side_by_side_are_separate_series(scaling, tmp_path):
    for night in range(8):
        for place, changes in enumerate(
            [
                {},
                {"particles": 4000},
                {"parameters": {"precision": "double"}},
                {"provenance": {"build": {"compiler": "Clang"}}},
            ]
        ):
            path = tmp_path / f"nightly/{night}/{place}"
            make_run(path, [10 + 5 * place], day=night + place / 100, **changes)
    text = scaling("report", "nightly")
    assert text.count("No lasting change in 8 timed runs") == 4
    assert len({row["series"] for row in read_rows(tmp_path / "nightly/history.csv")}) == 4


def test_links_copies_and_soaks_do_not_count(scaling, tmp_path):
    nightly = tmp_path / "nightly"
    make_nights(nightly, 2)
    shutil.copytree(nightly / "night-0", nightly / "copy")
    (nightly / "a-loop").symlink_to(nightly)
    (nightly / "soak").mkdir()
    (nightly / "soak/report.json").write_text('{"suspects": []}')
    scaling("history", "nightly")
    assert len(read_rows(nightly / "history.csv")) == 2


def test_runs_of_one_date_differ_by_their_reports_and_follow_their_numbers(scaling, tmp_path):
    for night in range(12):
        changes = {"hash": "bb" if night > 8 else "aa", "rate": 8 if night > 5 else 10}
        make_run(tmp_path / f"nightly/n{night}", [10], day=0, joules=night, **changes)
    text = scaling("history", "nightly")
    assert "12 runs measured" in text
    assert "(n6) the rate is 20% lower. Nothing recorded" in text  # and no phase has moved
    assert re.findall(r"\((n\d+)\) the hash went", text) == ["n9"]


def test_a_page_takes_away_only_its_own_outdated_figures(scaling, tmp_path):
    make_nights(tmp_path / "nightly", 2)
    figures = tmp_path / "nightly/figures"
    figures.mkdir()
    for name in ("history-2-rate.pdf", "history-2-rate-retouched.pdf"):
        (figures / name).touch()
    (tmp_path / "nightly/history.html").write_text(
        '<a href="figures/history-2-rate.pdf">pdf</a> <a href="figures/history-2-rate.svg">svg</a>'
    )
    scaling("history", "nightly")
    assert [path.name for path in figures.iterdir()] == ["history-2-rate-retouched.pdf"]


def test_runs_of_the_first_release_are_dated_by_their_path(scaling, tmp_path):
    for day in range(20, 0, -1):
        run = make_run(tmp_path / f"nightly/2026-03-{day:02}", [10 if day < 8 else 12], day=day - 1)
        if day < 8:
            as_of_first_release(run)
    text = scaling("history", "nightly")
    assert "From 2026-03-08 (2026-03-08) the rate is 17% lower. With it changed: version" in text


def test_failed_and_killed_nights_show(scaling, tmp_path):
    need_libraries("matplotlib")
    nightly = tmp_path / "nightly"
    make_nights(nightly, 8)
    make_run(nightly / "blown", [1] * 2, day=8, rate=None, hash=None, error="<i>$lost$")
    make_run(nightly / "slow", [20] * 2, day=9, error="too slow")
    (nightly / "2026-03-05").mkdir()
    (nightly / "2026-03-05/run.lock").touch()
    text = scaling("history", "nightly", draws=True)
    assert "2 of 10 runs failed or stopped, last on 2026-03-10 (slow): too slow" in text
    assert "The newest run, 2026-03-10 (slow), is 45% slower" in text
    assert "1 run left no readable report: 2026-03-05" in text
    page = (nightly / "history.html").read_text()
    assert {"failed", "no report", "forces"} <= set(texts_in(page))
    assert "&lt;i&gt;$lost$" in page


def test_the_nightly_job_of_the_manual(tmp_path):
    """On two nights, with a smaller problem, and as on a login node with no matplotlib."""
    (job,) = re.findall(r"^```sh\n(.*?)^```", (ROOT / "docs/nightly.md").read_text(), re.M | re.S)
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['matplotlib'] = None")
    path = f"{BINARY.parent}:{ROOT / 'tools'}:{os.environ['PATH']}"
    settings = environment(PATH=path, PYTHONPATH=tmp_path, CUDA_VISIBLE_DEVICES="", PROBLEM="lj-4k")
    subprocess.run(["sh", "-c", job], cwd=tmp_path, env=settings, timeout=TIMEOUT, check=True)
    next(tmp_path.glob("nightly/2*")).rename(tmp_path / "nightly/yesterday")
    done = subprocess.run(["sh", "-c", job], cwd=tmp_path, env=settings, timeout=TIMEOUT)
    first, second = read_rows(tmp_path / "nightly/history.csv")
    assert first["series"] == second["series"] == "lj-4k, 4,000 particles on 2 CPU ranks"
    assert (first["status"], first["hash"]) == ("finished", second["hash"])
    # A busy machine can slow the second night by more than any limit.
    assert done.returncode == {"finished": 0, "failed": 3}[second["status"]]
    assert (tmp_path / "nightly/history.html").exists()
