"""A job in scratch and the output directory that it stands for."""

import os
import signal

import pytest
from harness import Results, skip_unless, wait_until
from schedulers.cluster import ENDLESS, MELT, OUT, Cluster


@pytest.fixture
def pbs(tmp_path):
    return Cluster(tmp_path, "pbs").with_melt()


def files(directory):
    """Enough to tell whether any was written, even with what it held."""
    return {
        path.name: (path.stat().st_ino, path.stat().st_ctime_ns) for path in directory.iterdir()
    }


def start_endless_job(pbs):
    pbs.submit("-o", OUT, MELT, *ENDLESS, "--checkpoint-every", 50)
    job = pbs.start_next()
    wait_until((pbs.directory / OUT / "checkpoint.h5").exists)
    return job


def test_a_job_leaves_a_plain_run_alone(pbs):
    out = pbs.directory / OUT
    run = pbs.nbody.start(MELT, *ENDLESS, "-o", OUT, "--device", "cpu")
    wait_until((out / "thermo.csv").exists)
    run.send_signal(signal.SIGSTOP)
    os.waitpid(run.pid, os.WUNTRACED)
    before = files(out)
    pbs.submit("-o", OUT, MELT)
    refused = pbs.start_next().finish()
    run.kill()
    run.communicate()
    assert (refused.status, "another run is writing" in refused.stderr) == (2, True)
    assert files(out) == before


def test_a_job_holds_its_output_wherever_that_goes(pbs):
    out, moved = pbs.directory / OUT, pbs.directory / "moved"
    job = start_endless_job(pbs)
    pbs.nbody.refuses(MELT, "-o", OUT, "--overwrite", saying="another run")
    out.rename(moved)
    pbs.nbody.run(MELT, "--steps", 1, out=OUT)
    before = files(out)
    (next(pbs.scratch.iterdir()) / "stop").touch()
    assert job.finish().status == 75
    assert files(out) == before
    assert Results(moved).report["step"] == pbs.saved_step("moved")


def test_a_refused_job_copies_nothing_home(pbs):
    before = files(pbs.nbody.run(MELT, "--steps", 2, out=OUT).path)
    baseline = f"--baseline={OUT}/report.json"
    for options, saying in ((["--dt", 0.001], "other physics"), ([baseline], "one of the results")):
        pbs.submit("-o", OUT, MELT, *options)
        assert saying in pbs.run_next(status=2).stderr
        assert before.items() <= files(pbs.directory / OUT).items()


def test_the_next_job_removes_the_scratch_of_a_killed_one(pbs):
    job = start_endless_job(pbs)
    job.signal_every_process(signal.SIGKILL)
    job.finish()
    assert list(pbs.scratch.iterdir())
    pbs.submit("-o", OUT, MELT, "--steps", pbs.saved_step(OUT) + 1)
    pbs.run_next()
    assert not list(pbs.scratch.iterdir())


def test_results_get_the_group_of_a_project_directory(pbs):
    others = {*os.getgroups(), *([1] if os.geteuid() == 0 else [])} - {os.getegid()}
    skip_unless(others, "a second group")
    group, out = min(others), pbs.directory / OUT
    out.mkdir()
    os.chown(out, -1, group)
    out.chmod(0o2775)
    pbs.submit("-o", OUT, MELT, "--steps", 2, "--snapshot-every", 1)
    assert "running in" in pbs.run_next().stdout
    assert Results(out).checkpoint.exists()
    assert {path.stat().st_gid for path in out.iterdir()} == {group}
