"""Runs that blow up, run out, are stopped or are killed. None may hang or lose what it had."""

import errno
import os
import re
import shutil
import signal
import subprocess
import time

import pytest
from harness import (
    BINARY,
    MPIRUN,
    RANK,
    SANITIZED,
    Results,
    environment,
    rank_processes,
    skip_unless,
    wait_until,
)

CHAIN = ["melt.h5", "--steps", 30, "--checkpoint-every", 10, "--log-every", 5, "--device", "cpu"]


def file_fault(nbody, kind, at, path, rank=None):
    """The environment in which operation number `at` on `path` fails; see file_faults.c."""
    counter = nbody.directory / "counter"
    counter.unlink(missing_ok=True)
    return {
        "LD_PRELOAD": os.environ.get(
            "NBODY_FILE_FAULTS", BINARY.parent / "tests/libfile_faults.so"
        ),
        "FAULT_PATH": path,
        "FAULT_COUNTER": counter,
        "FAULT_AT": at,
        "FAULT_KIND": kind,
        "FAULT_RANK": rank,
    }


def names_and_log(directory):
    """But for the reports, which are written last."""
    names = {name for name in os.listdir(directory) if not name.startswith(("report", "ranks"))}
    return names, (directory / "thermo.csv").read_text()


def operations(nbody, kind, *words):
    """The numbers of the command's file operations, but for the middle of a row of writes."""
    nbody.call(*words, "-o", "counted", env=file_fault(nbody, kind, 10**9, "counted"))
    made = (nbody.directory / "counter").read_text()
    numbers = [at for at in range(1, len(made) + 1) if made[at - 2 : at + 1] != "www"]
    assert len(numbers) > 15
    return numbers


@pytest.mark.parametrize("dt", [0.04, 0.2, 5, 1e30])
def test_a_time_step_that_blows_up(device, nbody, dt):
    words = [nbody.melt(), "--dt", dt, "--steps", 500, "--device", device]
    message = nbody.refuses(*words, "-o", "out", ranks=3, status=1, saying="--dt")
    assert re.search(r"step \d+: .*particle \d+", message)
    assert message == nbody.refuses(*words, "--device", "cpu", status=1, saying="--dt")
    failed = Results(nbody.directory / "out")
    assert failed.report["status"] == "failed"
    assert failed.report["error"] in message
    assert not failed.checkpoint.exists()


def test_a_blow_up_in_the_last_step_is_no_success(device, nbody):
    nbody.refuses(
        nbody.melt(), "--dt", 0.2, "--steps", 1, "--device", device, status=1, saying="step 1"
    )


def test_sigkill_at_every_file_operation(nbody):
    expected = nbody.run(nbody.melt(cells=3), *CHAIN[1:])
    for at in operations(nbody, "kill", *CHAIN):
        out = f"killed{at}"
        nbody.call(
            *CHAIN, "-o", out, env=file_fault(nbody, "kill", at, out), status=-signal.SIGKILL
        )
        had_one = any((nbody.directory / out).glob("checkpoint*.h5"))
        resumed = nbody.run(*CHAIN, "--resume", out=out)
        assert (resumed.bits, resumed.log) == (expected.bits, expected.log)
        assert (resumed.report["steps_run"] < 30) == had_one
        assert not list(resumed.path.glob("*.unfinished"))


def test_sigkill_at_every_file_operation_of_an_overwrite(nbody):
    """Whenever it comes, --resume finds one of the two runs, and all of it."""
    words = [nbody.melt(cells=2), "--steps", 2, "--device", "cpu"]
    old_words = [*words, "--dt", 0.001, "--snapshot-every", 2]
    old, new = nbody.run(*old_words, out="old"), nbody.run(*words)
    survivors = []
    shutil.copytree(old.path, nbody.directory / "counted")
    for at in operations(nbody, "kill", *words, "--overwrite"):
        out = shutil.copytree(old.path, nbody.directory / f"killed{at}")
        fault = file_fault(nbody, "kill", at, out.name)
        nbody.call(*words, "-o", out, "--overwrite", env=fault, status=-signal.SIGKILL)
        refused = nbody.call(*old_words, "-o", out, "--resume", status=None).returncode
        survivors.append(new if refused else old)
        assert names_and_log(out) == names_and_log(survivors[-1].path)
        assert (out / "checkpoint.h5").read_bytes() == survivors[-1].checkpoint.read_bytes()
    assert survivors == sorted(survivors, key=[old, new].index)
    assert (survivors[0], survivors[-1]) == (old, new)


def test_a_killed_overwrite_goes_on_with_resume(nbody):
    expected = nbody.run(nbody.melt(cells=3), *CHAIN[1:])
    nbody.run(*CHAIN, "--dt", 0.001, out="out")
    fault = file_fault(nbody, "kill", 3, "checkpoint.h5.unfinished")
    nbody.call(*CHAIN, "-o", "out", "--overwrite", env=fault, status=-signal.SIGKILL)
    resumed = nbody.run(*CHAIN, "--resume", out="out")
    assert (resumed.bits, resumed.log) == (expected.bits, expected.log)


def test_sigkill_of_one_rank_during_a_write(nbody):
    expected = nbody.run(nbody.melt(), *CHAIN[1:])
    nbody.run(*CHAIN, "--steps", 10, out="out")
    fault = file_fault(nbody, "kill", 1, "checkpoint.h5.unfinished", rank=2)
    assert nbody.call(*CHAIN, "-o", "out", "--resume", ranks=3, env=fault, status=None).returncode
    assert nbody.run(*CHAIN, "--resume", out="out", ranks=2).bits == expected.bits


def test_a_disk_that_fills_at_any_file_operation(nbody):
    expected = nbody.run(nbody.melt(cells=3), *CHAIN[1:])
    for at in operations(nbody, errno.ENOSPC, *CHAIN)[::2]:
        out = f"full{at}"
        fault = file_fault(nbody, errno.ENOSPC, at, out)
        nbody.refuses(*CHAIN, "-o", out, env=fault, status=1, saying=[out, "No space left"])
        assert nbody.run(*CHAIN, "--resume", out=out).bits == expected.bits


@pytest.mark.parametrize("rank", [0, 1])
def test_a_write_that_fails_on_one_rank_keeps_the_checkpoint(nbody, rank):
    checkpoint = nbody.run(nbody.melt(), *CHAIN[1:], "--steps", 10, out="out").checkpoint
    before = checkpoint.read_bytes()
    fault = file_fault(nbody, errno.ENOSPC, 1, "checkpoint.h5.unfinished", rank)
    saying = ["checkpoint.h5 was not written", "No space left"]
    nbody.refuses(*CHAIN, "-o", "out", "--resume", ranks=3, env=fault, status=1, saying=saying)
    assert checkpoint.read_bytes() == before
    assert Results(checkpoint.parent).report["status"] == "failed"


def test_a_log_that_fails_ends_the_run_after_a_checkpoint(nbody):
    words = [nbody.melt(cells=3), "--steps", 10**9, "--log-every", 1, "--device", "cpu"]
    limit = ["sh", "-c", 'ulimit -f 200; exec "$@"', "sh"]  # a checkpoint fits, and 300 rows
    nbody.refuses(*words, "-o", "out", wrapper=limit, status=1, saying="thermo.csv was not written")
    failed = Results(nbody.directory / "out")
    assert failed.report["step"] > 100
    assert f"step       {failed.report['step']}\n" in nbody.call("info", failed.checkpoint).stdout


def test_a_checkpoint_that_cannot_be_read_is_not_taken_for_damaged(nbody):
    checkpoint = nbody.run(nbody.melt(cells=3), *CHAIN[1:], out="out").checkpoint
    before = checkpoint.read_bytes()
    fault = {**file_fault(nbody, errno.EIO, 1, "out/checkpoint.h5"), "FAULT_READS": 1}
    saying = ["checkpoint.h5 cannot be read", "Input/output error"]
    nbody.refuses(*CHAIN, "-o", "out", "--resume", ranks=2, env=fault, saying=saying)
    assert checkpoint.read_bytes() == before


def test_a_read_only_disk_is_met_before_the_first_step(nbody):
    fault = file_fault(nbody, errno.EROFS, 1, "melt.out")
    words = [nbody.melt(), "--steps", 10**9, "--device", "cpu"]
    nbody.refuses(*words, ranks=2, env=fault, status=1, saying=["melt.out", "Read-only"])


def test_a_system_too_large_for_the_host(nbody):
    nbody.refuses(
        "bench", "lj", "--cells", 5000, ranks=2, status=1, saying="too little host memory"
    )
    words = ["bench", "lj", "--cells", 60, "--cutoff", 100, "--device", "cpu"]
    nbody.refuses(*words, status=1, saying=["too little host memory", "neighbours"])


@pytest.mark.skipif(SANITIZED, reason="AddressSanitizer cannot start under a memory limit")
@pytest.mark.parametrize("starved", ["1", "[12]", "*"])
def test_ranks_that_run_out_of_memory_end_the_job(nbody, starved):
    limit = f'case {RANK} in {starved}) ulimit -d 200000;; esac; exec "$@"'
    words = ["bench", "lj", "--cells", 80, "--device", "cpu"]
    nbody.refuses(
        *words, ranks=3, wrapper=["sh", "-c", limit, "sh"], status=1, saying="out of host memory"
    )


@pytest.mark.parametrize(
    ("number", "ranks"), [(signal.SIGUSR1, 3), (signal.SIGTERM, 1), (signal.SIGINT, 1)]
)
def test_a_signal_stops_with_a_checkpoint(device, nbody, number, ranks):
    words = [nbody.melt(), "--steps", 10**9, "-o", "out", "--device", device]
    process = nbody.start(*words, ranks=ranks)
    wait_until(lambda: (nbody.directory / "out/thermo.csv").exists() or process.poll() is not None)
    os.kill(rank_processes(process)[-1] if ranks > 1 else process.pid, number)
    nbody.finish(process, status=75, timeout=60)
    report = Results(nbody.directory / "out").report
    assert (report["status"], report["stop_reason"]) == ("stopped", "signal")
    last = report["step"] + 11
    resumed = nbody.run("melt.h5", "--steps", last, "--resume", out="out")
    whole = nbody.run("melt.h5", "--steps", last)
    assert (resumed.bits, resumed.log) == (whole.bits, whole.log)


def mpirun_forwards_sigusr1(directory):
    rank = 'trap "exit 0" USR1; touch ready; sleep 10 & wait; exit 1'
    launch = [MPIRUN, "-n", "1", "sh", "-c", rank]
    with subprocess.Popen(
        launch, cwd=directory, env=environment(), stdin=subprocess.DEVNULL
    ) as job:
        wait_until((directory / "ready").exists)
        job.send_signal(signal.SIGUSR1)
    return job.returncode == 0


def test_sigusr1_to_mpirun_stops_all_ranks(nbody):
    skip_unless(mpirun_forwards_sigusr1(nbody.directory), "an mpirun that forwards SIGUSR1")
    process = nbody.start(nbody.melt(), "--steps", 10**9, "-o", "out", "--device", "cpu", ranks=3)
    wait_until((nbody.directory / "out/thermo.csv").exists)
    process.send_signal(signal.SIGUSR1)
    nbody.finish(process, status=75, timeout=60)
    assert Results(nbody.directory / "out").report["stop_reason"] == "signal"


def test_a_signal_that_the_launcher_blocked_still_stops(nbody):
    words = [nbody.melt(), "--steps", 10**9, "-o", "out", "--device", "cpu"]
    process = nbody.start(*words, wrapper=["env", "--block-signal=USR1"])
    wait_until((nbody.directory / "out/thermo.csv").exists)
    process.send_signal(signal.SIGUSR1)
    nbody.finish(process, status=75, timeout=60)
    assert Results(nbody.directory / "out").report["stop_reason"] == "signal"


def test_a_stop_file_stops_three_ranks(device, nbody):
    words = [nbody.melt(), "--steps", 10**9, "-o", "out", "--device", device]
    process = nbody.start(*words, ranks=3)
    wait_until(lambda: (nbody.directory / "out/thermo.csv").exists() or process.poll() is not None)
    (nbody.directory / "out/stop").touch()
    nbody.finish(process, status=75, timeout=60)
    stopped = Results(nbody.directory / "out")
    assert stopped.hash == nbody.run("melt.h5", "--steps", stopped.report["step"]).hash


def test_the_clock_and_a_stop_file_bring_checkpoints_and_stops(nbody):
    words = [nbody.melt(), "--steps", 10**9]
    stopped = nbody.run(*words, "--walltime", "1s", ranks=2, status=75)
    assert stopped.report["stop_reason"] == "walltime"
    assert stopped.hash == nbody.run("melt.h5", "--steps", stopped.report["step"]).hash
    process = nbody.start(
        *words, "--checkpoint-every", "0.05s", "-o", "out", "--device", "cpu", ranks=2
    )
    wait_until((nbody.directory / "out/checkpoint.previous.h5").exists)
    (nbody.directory / "out/stop").touch()
    nbody.finish(process, status=75)
    assert Results(nbody.directory / "out").report["stop_reason"] == "stop file"
    assert not (nbody.directory / "out/stop").exists()


def test_a_suspension_is_no_step(nbody):
    words = [nbody.melt(cells=3), "--steps", 10**9, "--walltime", "5s", "--log-every", 20]
    process = nbody.start(*words, "-o", "out", "--device", "cpu")
    log = nbody.directory / "out/thermo.csv"
    wait_until(log.exists)
    began = time.monotonic()
    wait_until(lambda: log.read_text().count("\n") > 2)
    process.send_signal(signal.SIGSTOP)
    time.sleep(1)  # four such steps would not fit
    rows = log.read_text().count("\n")
    process.send_signal(signal.SIGCONT)
    wait_until(lambda: log.read_text().count("\n") > rows + 3 or process.poll() is not None)
    process.send_signal(signal.SIGUSR1)
    nbody.finish(process, status=75)
    report = Results(log.parent).report
    assert report["stop_reason"] == "signal"
    assert report["loop_seconds"] < time.monotonic() - began - 0.9
