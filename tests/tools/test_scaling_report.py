"""nbody-scaling report on runs made by hand: comparisons, doubts and figures."""

import json
import re
import xml.etree.ElementTree

import pytest
from harness import need_libraries
from reports import as_of_first_release, make_run, read_rows, texts_in


def make_study(folder, seconds=20, **changes):
    for ranks in (1, 2):
        make_run(folder / str(ranks), [seconds / ranks] * ranks, ranks - 1, **changes)
    return folder


def test_single_runs_make_one_study(scaling, tmp_path):
    text = scaling("report", *sorted(make_study(tmp_path / "runs").iterdir()), "-o", "out")
    assert "On 2 CPU ranks the efficiency is 91% of that on 1; the main cause is transfer" in text
    assert "Not to be trusted" not in text
    assert [row["gpus"] for row in read_rows(tmp_path / "out/scaling.csv")] == ["1", "2"]


@pytest.mark.parametrize(
    ("changes", "labels"),
    [
        ({"hardware": {"cpu": "Xeon"}}, ("CPU EPYC", "CPU Xeon")),
        ({"provenance": {"build": {"flags": "-O1"}}}, ("flags -O3", "flags -O1")),
        ({"transport": "nccl"}, ("transport mpi", "transport nccl")),
        ({"parameters": {"precision": "double"}}, ("precision mixed", "precision double")),
        ({"parameters": {"seed": 2}, "threads": 4}, ("threads 1, seed 1", "threads 4, seed 2")),
        ({"particles": 4000}, ("particles 32,000", "particles 4,000")),
        ({"host": "m"}, ("hosts n0", "hosts m0")),
        ({}, ("old", "new")),
    ],
)
def test_studies_are_labelled_by_what_differs(scaling, tmp_path, changes, labels):
    make_study(tmp_path / "old")
    make_study(tmp_path / "new", 9, **changes)
    ratio = 2 * changes.get("particles", 32_000) / 32_000
    expected = f"B ({labels[1]}) has {ratio:.2f} times the rate of A ({labels[0]})"
    assert expected in scaling("report", "old", "new")
    rows = read_rows(tmp_path / "comparison/scaling.csv")
    assert [row["study"] for row in rows[::2]] == [f"A: {labels[0]}", f"B: {labels[1]}"]


def test_a_study_without_checkpoints_is_not_labelled_by_their_interval(scaling, tmp_path):
    make_study(tmp_path / "a", parameters={"checkpoint_every": 20})
    make_study(tmp_path / "b", parameters={"checkpoint_every": "900s", "no_checkpoint": True})
    assert "B (checkpoint-every never)" in scaling("report", "a", "b")


def test_studies_of_one_system_must_agree_in_their_hash(scaling, tmp_path):
    make_study(tmp_path / "a", identity="1")
    make_study(tmp_path / "b", identity="1", hash="bb")
    make_study(tmp_path / "c", identity="2", hash="cc")
    assert "DIFFER between studies" in scaling("report", "a", "b", status=3)
    assert "DIFFER" not in scaling("report", "a", "c")


def test_one_folder_may_hold_several_curves(scaling, tmp_path):
    for ranks in (1, 2, 4):
        for load in (1000, 3000):
            make_run(tmp_path / f"runs/{ranks}-{load}", [5] * ranks, particles=load * ranks)
        make_run(tmp_path / f"runs/eam-{ranks}", [8] * ranks, parameters={"interaction": "eam"})
    scaling("report", "runs")
    rows = read_rows(tmp_path / "runs/scaling.csv")
    assert len({row["study"] for row in rows}) == 3
    assert [float(row["efficiency"]) for row in rows] == pytest.approx([1] * 6 + [1, 0.5, 0.25])


@pytest.mark.parametrize(
    ("changes", "doubt"),
    [
        ({"provenance": {"build": {"revision": "fff"}}}, "mixed builds: revision abc1234, fff"),
        ({"versions": {"mpi": "MPICH"}}, "mixed builds: MPI"),
        ({"hardware": {"gpus": ["A100", "T4"]}}, "mixed cards: GPU A100, T4"),
        ({"hardware": {"cpu": "Xeon"}}, "mixed machines"),
        ({"threads": 2}, "mixed settings: threads 1, 2"),
        ({"hardware": {"ranks_per_gpu": 4}}, "shared cards: up to 4 ranks"),
        ({"core_wait": [0, 0, 0, 1]}, "shared cores: a rank of 4 had no core for 20%"),
        ({"provenance": {"started": "2026-03-01T02:01:10Z"}}, "shared nodes: 1 and 4 .* on n0"),
        ({"computing": [0.6] * 4}, "timings too short: down to 0.6 s"),
        ({"computing": [22] * 2}, "repeats far apart: a factor of 2.00 on 2 CPU ranks"),
    ],
)
def test_a_study_says_when_it_cannot_be_trusted(scaling, tmp_path, changes, doubt):
    make_run(make_study(tmp_path / "study") / "4", **{"computing": [5] * 4, **changes})
    text = scaling("report", "study")
    assert re.findall("Not to be trusted, for (.*)", text) == re.findall(f"{doubt}.*", text) != []
    assert 'class="finding doubtful"' in (tmp_path / "study/scaling.html").read_text()


def test_reports_of_the_first_release(scaling, tmp_path):
    for run in make_study(tmp_path / "study", device="gpu").iterdir():
        as_of_first_release(run)
    text = scaling("report", "study")
    assert "efficiency is 91% of that on 1. No cause can be named, since release 0.1.0" in text
    assert "Not to be trusted, for GPU phases" in text


@pytest.mark.parametrize(
    "damage",
    ["", "[]", '{"rate": 1}', {"rate": "fast"}, {"rate": -1}, {"loop_seconds": 0}, {"hardware": 1}],
)
def test_a_damaged_report_is_a_failed_run(scaling, tmp_path, damage):
    path = make_run(make_study(tmp_path / "study") / "4", [5] * 4) / "report.json"
    is_text = isinstance(damage, str)
    path.write_text(damage if is_text else json.dumps(json.loads(path.read_text()) | damage))
    assert "Runs: 2 finished, 1 failed." in scaling("report", "study", status=1)
    assert "damaged" in read_rows(tmp_path / "study/scaling.csv")[-1]["error"]


def test_a_night_that_was_too_slow_is_explained(scaling, tmp_path):
    make_run(tmp_path / "night", [5, 10], error="too slow")
    assert "a slow rank" in scaling("report", "night", status=1)


def test_a_folder_with_no_run_is_refused(scaling, tmp_path):
    assert "holds no study" in scaling("report", "nowhere", status=2)
    assert not list(tmp_path.iterdir())


def test_figures_are_files_too_and_text_stays_text(scaling, tmp_path):
    need_libraries("matplotlib")
    awkward = r"=$\x$<i>&"
    make_study(tmp_path / "a", joules=2000)
    make_study(tmp_path / "b", host=awkward, checkpoints={"gb_per_second": 1.5})
    make_run(tmp_path / "b/again", [1] * 2, host=awkward, error="no", rate=None)
    scaling("report", "a", "b", status=1, draws=True)
    page = (tmp_path / "comparison/scaling.html").read_text()
    assert {"A: hosts n0", f"B: hosts {awkward}0", "failed"} <= set(texts_in(page))
    assert "<i>" not in page
    assert read_rows(tmp_path / "comparison/scaling.csv")[2]["hosts"] == f"'{awkward}0"

    figures = tmp_path / "comparison/figures"
    names = "rate efficiency factors losses phases ranks-A ranks-B joules checkpoint-gb-per-second"
    assert page.count("<svg") == len(names.split())
    for name in names.split():
        assert (figures / f"{name}.pdf").read_bytes().startswith(b"%PDF")
        assert (figures / f"{name}.png").read_bytes().startswith(b"\x89PNG")
        assert xml.etree.ElementTree.parse(figures / f"{name}.svg").getroot().tag.endswith("svg")
