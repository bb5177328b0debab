"""Runs across test hosts: the same bits, and a clear end when a host, link or disk is missing."""

import re
import shutil

import pytest
from harness import Results, on_one_core, read_frame, wait_until
from test_stalls import start_endless

SYSTEMS = {
    "melt": (["lj", "--cells", 6], [], 40),
    "tree": (["plummer", "--particles", 3000], ["--solver", "tree"], 4),
}


def snapshots(results):
    frames = {path.name: read_frame(path) for path in results.path.glob("snapshot-*.h5")}
    return {(file, name): a.tobytes() for file in frames for name, a in frames[file].items()}


@pytest.mark.parametrize("system", SYSTEMS)
def test_one_hash_across_hosts_and_a_restart_on_another_layout(nbody, hosts, system):
    making, options, steps = SYSTEMS[system]
    nbody.call("init", *making, "-o", "in.h5")
    words = ["in.h5", *options, "--snapshot-every", steps // 4]
    alone = nbody.run(*words, "--steps", steps)
    how = {"out": "out", "hosts": hosts, "wrapper": on_one_core()}
    nbody.run(*words, "--steps", steps // 2, ranks=(2, 1), **how)
    spread = nbody.run(*words, "--steps", steps, "--resume", ranks=(1, 1, 2), **how)
    assert "ranks      4 on 3 nodes" in spread.stdout
    assert spread.bits == alone.bits
    assert len({file for file, _ in snapshots(alone)}) == 5
    assert snapshots(spread) == snapshots(alone)


def test_a_directory_that_one_host_cannot_see_is_refused(nbody, hosts):
    hosts[1].own_disk(nbody.directory / "work")
    words = ["bench", "lj", "--cells", 5, "--steps", 10**9, "--device", "cpu", "-o", "work/out"]
    nbody.refuses(*words, hosts=hosts, ranks=(1, 1), saying=["node1", "work/out"])


@pytest.mark.parametrize("there", ["nothing", "another file"])
def test_an_input_that_one_host_cannot_see_is_refused(nbody, hosts, there):
    disk = hosts[1].own_disk(nbody.directory / "work")
    nbody.melt(name="work/melt.h5")
    if there == "another file":
        shutil.copy(nbody.melt("--seed", 2), disk)
    words = ["work/melt.h5", "--steps", 0, "--device", "cpu"]
    nbody.refuses(*words, hosts=hosts, ranks=(1, 1), saying=["node1", "work/melt.h5"])


def error_once_all_ranks_end(nbody, hosts):
    """The launcher may wait for ever for a lost host, which is the job script's care."""
    wait_until(lambda: not any(host.ranks() for host in hosts))
    return Results(nbody.directory / "out").report["error"]


@pytest.mark.parametrize("loss", ["cut_link", "lose"])
def test_a_cut_link_or_a_lost_host_is_named_and_ends_every_rank(nbody, hosts, loss):
    start_endless(nbody, hosts=hosts, ranks=(1, 1, 1))
    getattr(hosts[1], loss)()
    error = error_once_all_ranks_end(nbody, hosts)
    assert re.match(r"rank 1 on node1 stalled in phase \w+: it has not answered for 1\.", error)


def test_the_loss_of_the_first_host_is_noticed_by_another(nbody, hosts):
    start_endless(nbody, hosts=hosts, ranks=(2, 1))
    hosts[0].lose()
    error = error_once_all_ranks_end(nbody, hosts)
    assert re.match(r"rank 0 on node0 stalled .* not answered .* by rank 2 on node1", error)


def test_a_network_that_drops_udp_costs_only_a_warning(nbody, hosts):
    hosts[1].shell("ip rule add ipproto udp dport 1024-65534 blackhole")
    done = nbody.call(
        "bench",
        "lj",
        "--cells",
        5,
        "--steps",
        0,
        "--device",
        "cpu",
        "--stall-timeout",
        "1s",
        hosts=hosts,
        ranks=(1, 1),
    )
    assert done.stderr.startswith("nbody: warning: rank 1 on node1 cannot reach rank 0 on node0")
