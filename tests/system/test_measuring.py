"""What a run says of its time, its energy and its origin."""

import csv
import ctypes
import shlex
import socket
import subprocess
import time
from datetime import datetime

import pytest
from harness import AS_SEPARATE_HOSTS, BINARY, RANK, SANITIZED

COMPUTING = ["forces", "lists", "tree"]
TRANSFER = ["halo", "migrate", "reduce"]


def table(results, name):
    return list(csv.DictReader((results.path / name).read_text().splitlines()))


def seconds(row, phases):
    return sum(float(row[phase]) for phase in phases)


def on_rank_1(command):
    return ["sh", "-c", f'[ {RANK} = 1 ] && {command}; exec "$@"', "sh"]


@pytest.mark.parametrize("system", ["lj --cells 6", "plummer --particles 2000 --solver tree"])
def test_the_efficiencies_follow_from_the_table_of_ranks(device, nbody, system):
    results = nbody.run("bench", *system.split(), "--steps", 20, "--log-every", 1, ranks=3)
    report, ranks = results.report, table(results, "ranks.csv")
    assert [row["rank"] for row in ranks] == ["0", "1", "2"]
    assert (
        {row["host"] for row in ranks} == {socket.gethostname()} == {*report["hardware"]["hosts"]}
    )
    assert {row["gpu"] or None for row in ranks} == {report["hardware"]["gpu"]}
    assert sum(int(row["particles"]) for row in ranks) == report["particles"]
    loop = report["loop_seconds"]
    for row in ranks:
        assert seconds(row, [*COMPUTING, *TRANSFER, "wait"]) == pytest.approx(loop, rel=1e-4)
    computing = [seconds(row, COMPUTING) for row in ranks]
    assert report["efficiency"] == pytest.approx(
        {
            "load_balance": sum(computing) / 3 / max(computing),
            "communication": max(computing) / loop,
            "slowest_rank": computing.index(max(computing)),
        },
        rel=1e-4,
    )


def test_a_lone_rank_only_computes(device, nbody):
    report = nbody.run("bench", "lj", "--cells", 4, "--steps", 1500).report
    spent = {phase for phase, spread in report["phases"].items() if spread["max"] > 0}
    assert spent == {"setup", "warmup", "forces", "lists", "output"}
    assert report["efficiency"] == pytest.approx(
        {"load_balance": 1, "communication": 1, "slowest_rank": 0}
    )


@pytest.mark.skipif(SANITIZED, reason="under sanitizers the tuned kernel is not faster")
def test_the_peer_of_a_slow_rank_waits(nbody):
    """The plain kernel is several times slower, and gives the same bits."""
    size = ["--cells", 14, "--steps", 12, "--no-checkpoint"]
    results = nbody.run(
        "bench", "lj", *size, ranks=2, wrapper=on_rank_1('set -- "$@" --kernel plain')
    )
    fast, slow = table(results, "ranks.csv")
    assert results.report["efficiency"]["slowest_rank"] == 1
    assert float(fast["wait"]) > 0.5 * (seconds(slow, COMPUTING) - seconds(fast, COMPUTING))


def test_a_rank_that_is_suspended_alone_is_slow(nbody):
    begun = "while kill -0 $$ && ! grep -qs '^100,' out/thermo.csv; do sleep 0.01; done"
    pause = "kill -STOP $$ && sleep 1 && kill -CONT $$ && touch out/stop"
    wrapper = on_rank_1(f"{{ ({begun}; {pause}) & }}")
    words = ["bench", "lj", "--cells", 5, "--steps", 10**7, "--warmup", 1, "--log-every", 100]
    results = nbody.run(*words, ranks=2, wrapper=wrapper, out="out", status=75)
    peer, paused = table(results, "ranks.csv")
    assert float(paused["forces"]) > 0.9
    assert float(peer["wait"]) > 0.9


@pytest.mark.skipif(SANITIZED, reason="the sanitizers' allocator must be loaded first")
def test_a_slow_link_is_transfer(device, nbody):
    """Rank 1 holds each message for 10 ms."""
    faults = shlex.quote(str(BINARY.parent / "tests/libsoak_faults.so"))
    slow_link = on_rank_1(f"export SOAK_FAULT=link0 LD_PRELOAD={faults}")
    words = ["bench", "lj", "--cells", 5, "--steps", 30, "--warmup", 5, "--transport", "mpi"]
    for row in table(nbody.run(*words, ranks=2, wrapper=slow_link), "ranks.csv"):
        assert seconds(row, TRANSFER) > 0.5 * 25 * 0.01


LATE_EXCHANGES = """
#include <dlfcn.h>
#include <unistd.h>
int ncclGroupStart(void) {
    usleep(50000);
    return ((int (*)(void))dlsym(RTLD_NEXT, "ncclGroupStart"))();
}
"""


@pytest.mark.gpu
def test_waiting_inside_nccl_is_not_computing(gpu, nbody):
    """Rank 1 begins each exchange 50 ms late. The host of rank 0 never waits in one."""
    (nbody.directory / "late.c").write_text(LATE_EXCHANGES)
    build = "cc -D_GNU_SOURCE -shared -fPIC -o late.so late.c -ldl"
    subprocess.run(build.split(), cwd=nbody.directory, check=True)
    late = [*AS_SEPARATE_HOSTS, *on_rank_1("export LD_PRELOAD=./late.so")]
    words = ["bench", "lj", "--cells", 8, "--steps", 25, "--warmup", 5, "--transport", "nccl"]
    waiting = table(nbody.run(*words, ranks=2, wrapper=late), "ranks.csv")[0]
    assert seconds(waiting, [*TRANSFER, "wait"]) > 0.5 * 20 * 0.05


def joules_so_far():
    nvml, card, millijoules = ctypes.CDLL("libnvidia-ml.so.1"), ctypes.c_void_p(), ctypes.c_uint64()
    assert nvml.nvmlInit_v2() == nvml.nvmlDeviceGetHandleByIndex_v2(0, ctypes.byref(card)) == 0
    if nvml.nvmlDeviceGetTotalEnergyConsumption(card, ctypes.byref(millijoules)) != 0:
        pytest.skip("this card has no energy counter")
    return millijoules.value / 1000


@pytest.mark.gpu
def test_a_shared_card_counts_once(gpu, nbody):
    first_card = {"CUDA_DEVICE_ORDER": "PCI_BUS_ID", "CUDA_VISIBLE_DEVICES": "0"}
    before = joules_so_far()
    words = ["bench", "lj", "--cells", 60, "--steps", 2000, "--no-checkpoint"]
    report = nbody.run(*words, ranks=4, env=first_card).report
    assert 10 * report["loop_seconds"] < report["joules"] < joules_so_far() - before
    assert report["hardware"]["ranks_per_gpu"] == 4


def test_a_report_says_when_and_how_it_was_made(nbody):
    name = 'it\'s $HOME "x".h5'
    nbody.melt(name=name, cells=3)
    before = time.time() - 0.002
    report = nbody.run(name, "--steps", 6, "--checkpoint-every", 2, out="out").report
    origin = report["provenance"]
    assert (
        before
        < datetime.strptime(origin["started"], "%Y-%m-%dT%H:%M:%S.%f%z").timestamp()
        < time.time()
    )
    assert shlex.split(origin["command"])[:4] == [str(BINARY), name, "--steps", "6"]
    assert "-ffp-contract=off" in origin["build"]["flags"]
    assert report["joules"] is None
    saved = report["checkpoints"]
    size = (nbody.directory / "out/checkpoint.h5").stat().st_size
    assert (saved["count"], saved["bytes"]) == (3, 3 * size)
    assert saved["gb_per_second"] == pytest.approx(3 * size / saved["seconds"] / 1e9)


def test_wall_time_is_logged_for_the_steps_of_the_log(nbody):
    words = [nbody.melt(cells=3), "--log-every", 10, "--resume"]
    nbody.run(*words, "--steps", 25, out="out")
    results = nbody.run(*words, "--steps", 50, out="out")
    rows = table(results, "walltime.csv")
    assert [float(row["step"]) for row in rows] == results.column("step")
    assert [row["date"] for row in rows] == sorted(row["date"] for row in rows)
    took = float(rows[-1]["seconds"]) - float(rows[-2]["seconds"])
    assert 108 * 10 / float(rows[-1]["rate"]) == pytest.approx(took, abs=3e-6, rel=1e-4)
