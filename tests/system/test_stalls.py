"""A rank that dies or stalls ends the job and is named. A slow or suspended job goes on."""

import os
import re
import signal
import socket
import time

import pytest
from harness import AS_SEPARATE_HOSTS, BINARY, HYDRA, RANK, Results, rank_processes, wait_until
from test_faults import file_fault

HOST = socket.gethostname().partition(".")[0]
ENDLESS = ["bench", "lj", "--cells", 5, "--steps", 10**9, "-o", "out", "--stall-timeout", "1s"]
# Hydra kills the ranks that have not yet ended, and may report that signal instead.
STALLED = None if HYDRA else 1
SEND_FAULTS = BINARY.parent / "tests/libsend_faults.so"


def only_error(nbody, done):
    """The one error, which the report must also have."""
    (error,) = re.findall("^nbody: error: (.*)", done.stderr, re.MULTILINE)
    assert done.returncode not in (0, 75)
    report = Results(nbody.directory / "out").report
    assert (report["status"], report["error"]) == ("failed", error)
    return error


def send_fault(ranks, **settings):
    """How to start a job in which the ranks that match that pattern have send_faults.c."""
    preload = f'case {RANK} in {ranks}) export LD_PRELOAD="$0";; esac; exec "$@"'
    return {"wrapper": ["sh", "-c", preload, SEND_FAULTS], "env": settings}


def start_endless(nbody, *options, **how):
    process = nbody.start(*ENDLESS, "--device", nbody.device, *options, **how)
    wait_until(lambda: (nbody.directory / "out/thermo.csv").exists() or process.poll() is not None)
    assert process.poll() is None, process.communicate()
    return process


def run_into(nbody, fault, ranks=3, status=STALLED):
    words = [*ENDLESS, "--checkpoint-every", 20, "--device", "cpu"]
    return nbody.call(*words, ranks=ranks, env=fault, status=status)


@pytest.mark.parametrize("rank", [0, 2])
def test_a_frozen_rank_is_named_while_the_others_wait_in_mpi(nbody, rank):
    fault = file_fault(nbody, "freeze", 1, "checkpoint.h5.unfinished", rank)
    error = only_error(nbody, run_into(nbody, fault))
    assert re.match(rf"rank {rank} on {HOST}\S* stalled in phase \w+: it has not answered", error)


@pytest.mark.parametrize(("rank", "ranks"), [(0, 1), (1, 3)])
def test_a_rank_on_a_hung_file_system_is_named(nbody, rank, ranks):
    fault = file_fault(nbody, "hang", 1, "checkpoint.h5.unfinished", rank if ranks > 1 else None)
    error = only_error(nbody, run_into(nbody, fault, ranks))
    assert re.match(rf"rank {rank} on \S+ stalled in phase output: it has been blocked", error)


def test_a_message_that_never_arrives_ends_the_job(nbody):
    done = nbody.call(
        *ENDLESS, "--device", "cpu", ranks=3, status=STALLED, **send_fault(1, SEND_LOST=100)
    )
    error = only_error(nbody, done)
    assert re.match(r"rank \d on \S+ stalled in phase \w+: all ranks wait", error)


def test_of_many_failing_ranks_the_lowest_speaks_after_few_messages(nbody):
    """If each of the 11 told all those above it, there would be 55."""
    notices = nbody.directory / "notices"
    fault = send_fault("[1-9]*", SEND_FAILS=1, SEND_NOTICES=notices)
    done = nbody.call("bench", "lj", "--cells", 8, "--device", "cpu", ranks=12, status=1, **fault)
    (error,) = re.findall("^nbody: error: (.*)", done.stderr, re.MULTILINE)
    assert re.match(r"rank 1 on \S+: MPI_Isend failed", error)
    assert notices.stat().st_size < 3 * 12


def test_a_hang_in_mpi_finalize_ends(nbody):
    words = [*ENDLESS, "--steps", 0, "--device", "cpu"]
    done = nbody.call(*words, ranks=2, status=STALLED, **send_fault(1, SEND_UNFLUSHED=1))
    assert "MPI did not shut down in time; results are complete" in done.stderr
    assert Results(nbody.directory / "out").report["status"] == "finished"


def test_a_killed_rank_ends_the_job(nbody):
    process = start_endless(nbody, "--stall-timeout", "1h", ranks=3)
    os.kill(rank_processes(process)[1], signal.SIGKILL)
    assert nbody.finish(process, status=None, timeout=60).returncode not in (0, 75)


def test_a_crashed_rank_is_named(nbody):
    fault = file_fault(nbody, "crash", 1, "checkpoint.h5.unfinished", 2)
    done = run_into(nbody, fault, status=None)
    assert re.match(r"rank 2 on \S+ crashed in phase output: Segm", only_error(nbody, done))


def test_a_crash_signal_from_outside_is_not_swallowed(nbody):
    process = start_endless(nbody)
    process.send_signal(signal.SIGBUS)
    done = nbody.finish(process, status=None)
    assert "crashed in phase" in only_error(nbody, done)


def test_a_step_far_longer_than_the_timeout_is_no_stall(nbody):
    """The system is small, because a large one is given more time to write its files."""
    words = [*ENDLESS, "--steps", 200, "--stall-timeout", "0.5s"]
    report = nbody.run(*words, ranks=2, **send_fault(1, SEND_LATE=100)).report
    assert report["loop_seconds"] > 1.5


def test_a_suspended_job_goes_on(nbody):
    process = start_endless(nbody, ranks=3)
    ranks = rank_processes(process)
    assert len(ranks) == 3
    for number, seconds in ((signal.SIGSTOP, 1.2), (signal.SIGCONT, 0.1)):
        for pid in ranks:
            os.kill(pid, number)
        time.sleep(seconds)
    (nbody.directory / "out/stop").touch()
    assert nbody.finish(process, status=75).stderr == ""


@pytest.mark.gpu
def test_a_frozen_rank_is_named_while_the_other_waits_in_nccl(gpu, nbody):
    options = ["--stall-timeout", "15s", "--transport", "nccl"]
    process = start_endless(nbody, *options, ranks=2, wrapper=AS_SEPARATE_HOSTS)
    os.kill(rank_processes(process)[-1], signal.SIGSTOP)
    assert "it has not answered" in only_error(nbody, nbody.finish(process, status=1))
