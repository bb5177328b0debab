"""The rules of a run's directory."""

import errno
import os
import shutil
import signal
import socket
from contextlib import contextmanager

import h5py
import pytest
from harness import RANK, ROOT, Nbody, Results, wait_until
from test_faults import file_fault

ENDLESS = ["melt.h5", "--steps", 10**9, "--log-every", 10, "--device", "cpu"]
FROM_THE_START = ["run.lock", "thermo.csv", "walltime.csv"]
ALWAYS_LEFT = [*FROM_THE_START, "checkpoint.h5", "ranks.csv", "report.json"]


def contents(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir() if path.is_file()}


def damage(path):
    with h5py.File(path, "r+") as file:
        file["particles/all/velocity/value"][0, 7] = 0


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    nbody = Nbody(tmp_path_factory.mktemp("original"))
    nbody.melt("--seed", 2, cells=3, name="other.h5")
    nbody.run(nbody.melt(cells=3), "--checkpoint-every", 30, "--snapshot-every", 50, out="out")
    return nbody.directory


@pytest.fixture
def finished(nbody, original):
    """A run of melt.h5 with checkpoints at steps 90 and 100."""
    shutil.copytree(original, nbody.directory, dirs_exist_ok=True)
    return Results(nbody.directory / "out")


@contextmanager
def live_run(nbody, *options, status=75, **how):
    """An endless run in `live`, which is stopped at the end."""
    process = nbody.start(*ENDLESS, *options, "-o", "live", **how)
    try:
        wait_until((nbody.directory / "live/thermo.csv").exists)
        yield process
    finally:
        process.send_signal(signal.SIGUSR1)
    process.errors = nbody.finish(process, status=status).stderr


def test_what_a_run_leaves(finished):
    snapshots = [f"snapshot-{step:010}.h5" for step in (0, 50, 100)]
    others = [*ALWAYS_LEFT, "checkpoint.previous.h5"]
    assert sorted(contents(finished.path)) == sorted([*snapshots, "snapshots.xdmf", *others])


def test_concurrent_runs_take_their_own_directories(nbody):
    (nbody.directory / "inputs").mkdir()
    path = nbody.melt(name="inputs/a.b.h5")
    for process in [nbody.start(path, "--device", "cpu") for _ in range(4)]:
        nbody.finish(process)
    names = ["a.b.out", "a.b.out.2", "a.b.out.3", "a.b.out.4"]
    assert len({Results(nbody.directory / name).hash for name in names}) == 1


@pytest.mark.parametrize(
    ("words", "saying"),
    [
        ("melt.h5", ["--resume", "--overwrite"]),
        ("other.h5 --resume", "another input"),
        ("melt.h5 --resume --dt 0.004", ["other physics", "--dt was 0.005"]),
        ("melt.h5 --resume --precision double", "other physics"),
        ("melt.h5 --resume --shift", "other physics"),
        ("melt.h5 --resume --steps 99", "past --steps"),
        ("out/checkpoint.h5 --resume --steps 200", "the input"),
        ("out/snapshot-0000000050.h5 --overwrite", "the input"),
        ("melt.h5 --overwrite --baseline linked.json", "the baseline linked.json is one of"),
        ("melt.h5 --resume --expect 0123456789abcdef", "no step is left"),
        ("melt.h5 --overwrite --cutoff 1e-9", "cutoff"),
    ],
)
def test_refusals_change_nothing(nbody, finished, words, saying):
    os.link(finished.path / "report.json", nbody.directory / "linked.json")
    before = contents(finished.path)
    nbody.refuses(*words.split(), "-o", "out", ranks=2, saying=saying)
    assert contents(finished.path) == before


def test_resume_starts_extends_and_repeats(nbody):
    nbody.melt(cells=3)
    runs = [nbody.run("melt.h5", "--resume", "--steps", steps, out="a/b") for steps in (20, 50, 50)]
    assert [run.report["steps_run"] for run in runs] == [20, 30, 0]
    assert (runs[1].hash, runs[1].log) == (runs[2].hash, runs[2].log)
    assert runs[2].report == {**runs[1].report, "steps_run": 0}


def test_overwrite_replaces_only_what_nbody_wrote(nbody, finished):
    (finished.path / "snapshot-notes.h5").write_text("mine")
    results = nbody.run("melt.h5", "--overwrite", "--steps", 7, "--dt", 0.001, out="out")
    assert set(contents(results.path)) == {*ALWAYS_LEFT, "snapshot-notes.h5"}
    assert results.column("time") == [0, 0.007]
    nbody.run("melt.h5", "--overwrite", "--no-checkpoint", out="out")
    assert not results.checkpoint.exists()


@pytest.mark.parametrize("harm", [damage, lambda path: path.write_bytes(path.read_bytes()[:5000])])
def test_resume_falls_back_to_the_previous_checkpoint(nbody, finished, harm):
    previous = (finished.path / "checkpoint.previous.h5").read_bytes()
    harm(finished.checkpoint)
    resumed = nbody.run("melt.h5", "--resume", out="out", ranks=2)
    assert (resumed.hash, resumed.report["steps_run"]) == (finished.hash, 10)
    assert "checkpoint.previous.h5" in resumed.stdout
    assert (finished.path / "checkpoint.previous.h5").read_bytes() == previous


def test_resume_refuses_when_all_checkpoints_are_damaged(nbody, finished):
    for path in finished.path.glob("checkpoint*"):
        damage(path)
    nbody.refuses("melt.h5", "--resume", "-o", "out", saying="damaged")


def test_resume_refuses_the_log_of_another_run(nbody):
    nbody.run(nbody.melt(), "--no-checkpoint", out="out")
    nbody.refuses("melt.h5", "--dt", 0.001, "--resume", "-o", "out", saying="other physics")


def test_a_moved_directory_resumes(nbody, finished):
    shutil.move(finished.path, nbody.directory / "moved: a'b\" c")
    assert (
        nbody.run("melt.h5", "--resume", "--steps", 110, out="moved: a'b\" c", ranks=2).report[
            "steps_run"
        ]
        == 10
    )


def test_a_failed_overwrite_costs_nothing(nbody, finished):
    before = contents(finished.path)
    words = ["melt.h5", "--dt", 0.5, "--snapshot-every", 50, "--overwrite", "--device", "cpu"]
    nbody.call(*words, "-o", "out", ranks=2, status=1)
    assert {**contents(finished.path), "run.lock": b""} == {**before, "run.lock": b""}
    assert Results(finished.path / "overwrite.unfinished").report["status"] == "failed"
    resumed = nbody.run("melt.h5", "--resume", "--steps", 120, out="out")
    assert (resumed.report["steps_run"], resumed.column("step")) == (20, [0, 120])
    assert sorted(os.listdir(finished.path)) == sorted(before)


@pytest.mark.parametrize("also", [[], ["report.json"], ["run.lock"]])
def test_resume_refuses_when_the_checkpoints_were_deleted(nbody, finished, also):
    for name in ["checkpoint.h5", "checkpoint.previous.h5", *also]:
        (finished.path / name).unlink()
    nbody.refuses("melt.h5", "--resume", "-o", "out", saying="lost its checkpoints")
    assert (finished.path / "thermo.csv").read_text() == finished.log


def test_resume_keeps_the_outputs_unless_told_otherwise(nbody, finished):
    def resume(steps, *options):
        results = nbody.run("melt.h5", "--resume", "--steps", steps, *options, out="out")
        return results, sorted(int(path.stem[-4:]) for path in results.path.glob("snapshot-*"))

    assert resume(150, "--log-every", 40)[1] == [0, 50, 100, 150]
    results, snapshots = resume(200, "--snapshot-every", 0)
    assert (results.column("step"), snapshots[-1]) == ([0, 120, 160, 200], 150)
    assert results.report["parameters"]["checkpoint_every"] == "30"


def test_a_log_goes_on_with_the_columns_that_it_has(nbody, finished):
    (finished.path / "thermo.csv").write_text("step,time,total,gone\n0,0,1,2\n")
    resumed = nbody.run("melt.h5", "--resume", "--steps", 110, out="out")
    assert resumed.log.splitlines()[1:] == ["0,0,1,2", f"110,0.55,{resumed.energy['total']},nan"]


def test_a_killed_jobs_own_stop_file_stops_nothing(nbody, finished):
    (finished.path / "stop").touch()
    os.utime(finished.path / "stop", (0, 0))
    assert nbody.run("melt.h5", "--resume", "--steps", 110, out="out").report["steps_run"] == 10


def test_a_live_run_is_left_alone_even_without_its_files(nbody, finished):
    live = nbody.directory / "live"
    with live_run(nbody):
        for path in live.iterdir():
            path.unlink()
        nbody.refuses(*ENDLESS, "-o", "live", "--overwrite", saying="another run")
    stopped = Results(live)
    assert stopped.column("step")[-1] == stopped.report["step"]
    assert stopped.checkpoint.exists()


def test_a_run_stays_with_its_directory_when_that_is_moved(nbody, finished):
    live, moved = nbody.directory / "live", nbody.directory / "moved"
    process = nbody.start(*ENDLESS, "--snapshot-every", 100, "-o", "live", ranks=2)
    wait_until((live / "thermo.csv").exists)
    live.rename(moved)
    before = contents(finished.path.rename(live))
    count = len(os.listdir(moved))
    wait_until(lambda: len(os.listdir(moved)) > count + 2)
    (moved / "stop").touch()
    nbody.finish(process, status=75)
    assert contents(live) == before
    assert Results(moved).hash in nbody.call("info", moved / "checkpoint.h5").stdout


def test_a_run_whose_directory_is_deleted_leaves_its_successor_alone(nbody, finished):
    live = nbody.directory / "live"
    with live_run(nbody, "--log-every", 0, status=1) as process:
        wait_until(lambda: (live / "thermo.csv").read_text().count("\n") == 2)
        shutil.rmtree(live)
        before = contents(finished.path.rename(live))
    assert "live was deleted" in process.errors
    assert contents(live) == before


def test_ranks_with_other_working_directories_are_refused(nbody, finished):
    (nbody.directory / "1/out").mkdir(parents=True)
    (nbody.directory / "0").mkdir()
    wrapper = ["sh", "-c", f'cd {RANK} && exec "$@"', "sh"]
    words = [nbody.directory / "melt.h5", *ENDLESS[1:], "-o", "out"]
    host = socket.gethostname().partition(".")[0]
    nbody.refuses(*words, ranks=2, wrapper=wrapper, saying=f"rank 1 on {host}")


@pytest.fixture
def no_flock(nbody):
    return {**file_fault(nbody, errno.ENOSYS, 1, "live"), "FAULT_LOCKS": 1}


def test_one_writer_where_there_are_no_locks(nbody, finished, no_flock):
    words = [*ENDLESS, "--steps", 10**9 + 1, "-o", "live", "--resume"]
    with live_run(nbody, "--checkpoint-every", 50, env=no_flock, status=-signal.SIGKILL) as first:
        nbody.refuses(*words, env=no_flock, saying="another run")
        wait_until((nbody.directory / "live/checkpoint.h5").exists)
        first.kill()
    nbody.call(*words, "--walltime", 0.001, env=no_flock, status=75)


def test_a_silent_owner_on_another_host_is_waited_out(nbody, finished):
    (finished.path / "run.owner").write_text("1 elsewhere\n")
    assert nbody.run("melt.h5", "--resume", "--steps", 110, out="out").report["steps_run"] == 10


def test_a_run_that_has_lost_its_lock_writes_no_more(nbody, finished):
    live = nbody.directory / "live"
    with live_run(nbody, status=1) as process:
        (finished.path / "run.lock").replace(live / "run.lock")
        (live / "run.lock").write_text("0123456789abcdef 2\n")
    assert "another run has taken" in process.errors
    assert sorted(contents(live)) == FROM_THE_START


def test_resume_keeps_the_energy_bound(nbody):
    words = [ROOT / "inputs/figure-eight.h5", "--dt", 0.25, "--resume"]
    nbody.run(*words, "--steps", 2, "--max-energy-error", 1e9, out="out")
    resumed = nbody.run(*words, "--steps", 128, out="out")
    assert abs(resumed.report["energy_drift"]) > 0.01
