"""A rank that dies or stalls ends the job and is named. A slow or suspended job goes on."""

import os
import re
import signal
import socket
import time

import pytest
from harness import AS_SEPARATE_HOSTS, Results, rank_processes, wait_until
from test_faults import file_fault

HOST = socket.gethostname().partition(".")[0]
ENDLESS = ["bench", "lj", "--cells", 5, "--steps", 10**9, "-o", "out", "--stall-timeout", "1s"]


def only_error(nbody, done):
    """The one error, which the report must also have."""
    (error,) = re.findall("^nbody: error: (.*)", done.stderr, re.MULTILINE)
    report = Results(nbody.directory / "out").report
    assert (report["status"], report["error"]) == ("failed", error)
    return error


def run_into(nbody, fault, ranks=3, status=1):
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
    error = only_error(nbody, run_into(nbody, file_fault(nbody, "hang", 100, "MPI_Waitall", 1)))
    assert re.match(r"rank \d on \S+ stalled in phase \w+: all ranks wait", error)


def test_a_crashed_rank_is_named(nbody):
    fault = file_fault(nbody, "crash", 1, "checkpoint.h5.unfinished", 2)
    done = run_into(nbody, fault, status=None)
    assert done.returncode not in (0, 75)
    assert re.match(r"rank 2 on \S+ crashed in phase output: Segm", only_error(nbody, done))


def test_a_crash_signal_from_outside_is_not_swallowed(nbody):
    process = nbody.start(*ENDLESS, "--device", "cpu")
    wait_until((nbody.directory / "out/thermo.csv").exists)
    process.send_signal(signal.SIGBUS)
    done = nbody.finish(process, status=None)
    assert done.returncode not in (0, 75)
    assert "crashed in phase" in only_error(nbody, done)


def test_a_step_far_longer_than_the_timeout_is_no_stall(nbody):
    words = ["bench", "plummer", "--solver", "direct", "--precision", "double", "--steps", 0]
    results = nbody.run(*words, "--particles", 22000, "--stall-timeout", "0.4s", ranks=2)
    assert results.report["status"] == "finished"


def test_a_suspended_job_goes_on(nbody):
    process = nbody.start(*ENDLESS, "--device", "cpu", ranks=3)
    wait_until((nbody.directory / "out/thermo.csv").exists)
    ranks = rank_processes(process)
    assert len(ranks) == 3
    for number, seconds in ((signal.SIGSTOP, 2), (signal.SIGCONT, 0.3)):
        for pid in ranks:
            os.kill(pid, number)
        time.sleep(seconds)
    (nbody.directory / "out/stop").touch()
    assert nbody.finish(process, status=75).stderr == ""


@pytest.mark.gpu
def test_a_frozen_rank_is_named_while_the_other_waits_in_nccl(gpu, nbody):
    words = [*ENDLESS, "--stall-timeout", "15s", "--device", gpu, "--transport", "nccl"]
    process = nbody.start(*words, ranks=2, wrapper=AS_SEPARATE_HOSTS)
    wait_until(lambda: (nbody.directory / "out/thermo.csv").exists() or process.poll() is not None)
    assert process.poll() is None, process.communicate()
    os.kill(rank_processes(process)[-1], signal.SIGSTOP)
    assert "it has not answered" in only_error(nbody, nbody.finish(process, status=1))
