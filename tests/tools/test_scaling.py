"""nbody-scaling, on this machine and through a queue."""

import csv
import json
import os
import re
import signal
from argparse import ArgumentTypeError

import pytest
from harness import BINARY, ROOT, Results, wait_until
from nbody_scaling.cli import gpu_counts
from schedulers.cluster import AWKWARD, ENDLESS, Cluster

SMALL = ("bench", "lj", "--cells", 4, "--steps", 10)


class Study(Cluster):
    def __init__(self, root, scheduler="none"):
        super().__init__(root, scheduler)
        self.path = self.directory / AWKWARD

    def words(self, kind, gpus, repeats, *words):
        options = ["--site", self.site, "--gpus", gpus, "--repeats", repeats, "-o", self.path]
        return [kind, *options, *words]

    def command(self, *words):
        return self.tool("nbody-scaling", *self.words(*words))

    def begin(self, *words, status=0):
        return self.call(*self.command(*words), status=status)

    def ask(self, command, *options, status=0):
        return self.call(*self.tool("nbody-scaling", command, self.path, *options), status=status)

    def column(self, name, kind=str):
        with (self.path / "scaling.csv").open(newline="") as file:
            return [kind(row[name]) for row in csv.DictReader(file)]

    @property
    def page(self):
        return (self.path / "scaling.html").read_text()

    def on_two_ranks(self, command):
        ranks = "${OMPI_COMM_WORLD_SIZE:-$PMI_SIZE}"
        self.pretend(f'(({ranks} == 2)) && {{ {command}; }}; exec "{BINARY}" "$@"')


@pytest.fixture
def study(tmp_path):
    return Study(tmp_path)


@pytest.mark.parametrize(
    ("text", "counts"),
    [("1", [1]), ("8", [1, 2, 4, 8]), ("6", [1, 2, 4, 6]), ("2-4", [2, 3, 4]), ("8, 3,", [3, 8])],
)
def test_counts(text, counts):
    assert gpu_counts(text) == counts


def test_a_vast_range_is_refused_at_once():
    with pytest.raises(ArgumentTypeError, match="up to 100,000"):
        gpu_counts("1-1000000000")


def test_a_strong_study_and_its_arithmetic(study):
    study.nbody.melt(cells=6, name="<b>.h5")
    assert study.begin("strong", 2, 2, "<b>.h5", "--steps", 5).stderr == ""
    expected = study.nbody.run("<b>.h5", "--steps", 5).hash
    assert study.column("hash") == [expected] * 4
    assert f"All 4 finished runs gave the same hash, {expected}" in study.page
    assert "need matplotlib" in study.page
    assert "<b>" not in study.page

    reports = sorted(study.path.glob("*/report.json"))
    for path, rate in zip(reports, (90, 110, 150, 180), strict=True):
        report = json.loads(path.read_text()) | {"rate": rate}
        report["phases"]["forces"] = {"min": 0.1, "mean": 0.2, "max": 0.3}
        path.write_text(json.dumps(report))
    assert re.search(r"\n +2 .* 1\.65 +82% ", study.ask("report").stdout)
    assert study.column("speed_up", float) == pytest.approx([0.9, 1.1, 1.5, 1.8])
    assert study.column("efficiency", float) == pytest.approx([0.9, 1.1, 0.75, 0.9])
    assert study.column("force_imbalance", float) == pytest.approx([0.5] * 4)
    assert study.column("forces_ms", float) == pytest.approx([40] * 4)


def test_a_weak_study_from_bench(study):
    study.begin("weak", 2, 1, *SMALL)
    assert study.column("particles", int) == [256, 512]
    assert "DIFFER" not in study.page
    assert "nbody bench lj --cells 4 --steps 10 --per-rank --no-checkpoint<" in study.page

    again = study.begin("weak", 2, 1, *SMALL, status=2)
    assert (again.stdout, "nothing left to run" in again.stderr) == ("", True)
    assert "not run again: 2 runs measured 20" in study.begin("weak", "1-3", 1, *SMALL).stdout


def test_a_weak_study_of_gravity_takes_the_tree_at_every_count(study, scaling):
    words = ["weak", 2, 1, "--dry-run", "bench", "plummer", "--particles", 16384]
    assert scaling(*study.words(*words)).count(" --solver tree ") == 2
    assert "--solver tree" not in scaling(*study.words(*words, "--solver=direct"))


def test_a_study_of_inputs_has_one_solver_and_one_precision(study):
    """The first input would take the direct sum, and the second mixed precision."""
    study.nbody.call("init", "plummer", "--particles", 64, "--precision", "double", "-o", "1.h5")
    study.nbody.call("init", "plummer", "--particles", 128, "--solver", "tree", "-o", "2.h5")
    study.begin("weak", 2, 1, "{gpus}.h5", "--steps", 2)
    reports = [Results(run).report for run in study.path.glob("gpus-*")]
    methods = [(report["parameters"]["solver"], report["precision"]) for report in reports]
    assert methods == [("tree", "double")] * 2
    assert study.column("particles", int) == [64, 128]


def test_a_study_can_measure_the_file_system(study):
    study.begin("strong", 1, 1, *SMALL, "--checkpoint-every=5")
    run = Results(study.path / "gpus-1-run-1")
    saved = run.report["checkpoints"]
    assert (saved["count"], run.checkpoint.exists()) == (2, True)
    rate = saved["bytes"] / saved["seconds"] / 1e9
    assert study.column("checkpoint_gb_per_second", float) == pytest.approx([rate])


def test_a_wrong_hash_is_shown(study):
    study.on_two_ranks('set -- "$@" --seed 2')
    study.begin("strong", 2, 1, *SMALL, status=3)
    assert "The hashes DIFFER" in study.page


def test_a_failed_point_is_shown_and_can_be_tried_again(study):
    study.on_two_ranks("echo 'nbody: error: =1+1, <i>\"no\"</i>' >&2; exit 1")
    study.begin("strong", "2,3", 1, *SMALL, status=1)
    assert study.column("status") == ["failed", "finished"]
    assert study.column("error") == ['\'=1+1, <i>"no"</i>', ""]
    assert study.column("efficiency") == ["", "1.0"]
    assert "&lt;i&gt;" in study.page

    study.configure(program=BINARY)
    study.ask("continue", status=1)
    study.ask("continue", "--retry-failed")
    assert study.column("status") == ["finished"] * 2


def test_an_interrupted_study_goes_on_where_it_was(study):
    study.on_two_ranks(f'set -- "$@" {ENDLESS[0]} {ENDLESS[1]}')
    process = study.start(*study.command("strong", "1-3", 1, *SMALL))
    wait_until(lambda: "steps 0 to" in text_if_there(study.path / "gpus-2-run-1/job.log"))
    assert "another nbody-scaling" in study.ask("continue", status=2).stderr
    os.killpg(process.pid, signal.SIGINT)
    study.nbody.finish(process, status=75)
    assert study.column("status") == ["finished", "unfinished", "unfinished"]

    first = Results(study.path / "gpus-1-run-1").report
    study.configure(program=BINARY)
    study.begin("strong", "1-3", 1, *SMALL)
    assert study.column("hash") == [first["hash"]] * 3
    assert Results(study.path / "gpus-1-run-1").report == first


def text_if_there(path):
    return path.read_text() if path.exists() else ""


@pytest.mark.parametrize("scheduler", ["torque", "nqsv"])
def test_only_jobs_that_the_queue_lost_are_submitted_again(tmp_path, scheduler):
    study = Study(tmp_path, scheduler)
    study.begin("strong", 1, 3, *SMALL)
    study.run_next()
    study.waiting()[0].set_state("C")
    study.ask("report", status=75)
    assert study.column("status") == ["finished", "unfinished", "queued"]
    (study.spool / "busy").touch()
    assert "cannot describe job" in study.ask("continue", status=1).stderr
    study.ask("continue")
    assert [job.number for job in study.waiting()] == [103, 104]


def test_a_point_that_runs_out_of_time_has_failed(study):
    """Though with a checkpoint it could go on."""
    words = [*SMALL, *ENDLESS, "--checkpoint-every=1h"]
    study.begin("strong", 1, 1, "--walltime", "00:00:02", *words, status=1)
    assert "stopped at step" in study.page


def test_a_study_is_not_mixed_with_another(tmp_path):
    study = Study(tmp_path, "pbs")
    study.begin("strong", 1, 1, *SMALL)
    assert "choose another -o" in study.begin("weak", 1, 1, *SMALL, status=2).stderr
    assert "choose another -o" in study.begin("strong", 1, 1, "bench", "lj", status=2).stderr
    study.begin("strong", "2,", 1, *SMALL)
    assert study.column("gpus", int) == [1, 2]


@pytest.mark.parametrize(
    ("words", "saying"),
    [
        (["strong", 2, 1, "bench", "lj", "--per-rank"], "use 'weak'"),
        (["weak", 2, 1, ROOT / "inputs/melt.h5"], "an input for each count"),
        (["weak", 2, 1, "melt-{gpus}.h5"], "no input file melt-1.h5"),
        (["strong", 2, 1, "verify"], "an input or bench"),
        (["strong", 2, 1, "soak"], "an input or bench"),
        (["strong", "1-600", 2, *SMALL], "up to 1000 runs"),
    ],
)
def test_a_mistake_starts_nothing(study, scaling, words, saying):
    assert saying in scaling(*study.words(*words), status=2)
    assert not study.path.exists()


def test_a_dry_run_starts_nothing(tmp_path):
    study = Study(tmp_path, "pbs")
    scripts = study.begin("weak", 8, 3, "--dry-run", *SMALL).stdout
    assert re.findall(r"select=(\d):ncpus=(\d)", scripts) == [*zip("1112", "1244", strict=True)]
    assert not study.path.exists()
    assert not study.waiting()
