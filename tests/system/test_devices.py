"""nbody devices, and what a run says on a node whose card it cannot use."""

import os
import re
import socket
import subprocess

import pytest
from harness import AS_SEPARATE_HOSTS, HYDRA, RANK, program

HOST = socket.gethostname().partition(".")[0]
CORES = sorted(os.sched_getaffinity(0))
HIDDEN = {"CUDA_VISIBLE_DEVICES": ""}
TESLA_S1070, TESLA_C2070, A100 = 0x05E7, 0x06D1, 0x20B0


def pinned(*cores):
    """A wrapper that puts each rank on its own entry of `cores`."""
    cases = "".join(f"{rank}) c={core};; " for rank, core in enumerate(cores))
    return ["sh", "-c", f'case {RANK} in {cases}esac; exec taskset -c $c "$@"', "sh"]


def figures(text):
    rows = text.partition("\nrank  ")[2].partition("\n\n")[0].splitlines()[1:]
    return [[float(word) for word in row.split()] for row in rows]


def node_with(nbody, *cards):
    """The environment of a node with these NVIDIA cards, none of which CUDA shows."""
    devices = [(0x10DE, 0x030200, card) for card in cards]
    for slot, numbers in enumerate([*devices, (0x10DE, 0x040300, 0x0BE5), (0x102B, 0x030000, 1)]):
        device = nbody.directory / f"sys/bus/pci/devices/0000:0{slot}:00.0"
        device.mkdir(parents=True)
        for name, number in zip(("vendor", "class", "device"), numbers, strict=True):
            (device / name).write_text(f"{number:#06x}\n")
    return {"NBODY_SYSFS": nbody.directory / "sys", "CUDA_VISIBLE_DEVICES": "99"}


@pytest.mark.skipif(len(CORES) < 2, reason="needs two cores")
def test_ranks_on_their_own_cores(nbody):
    text = nbody.call("devices", ranks=2, wrapper=pinned(*CORES[:2]), env=HIDDEN).stdout
    for rank in (0, 1):
        assert re.search(rf"rank {rank} on {HOST}\S*, cores {CORES[rank]}: no GPU \(", text)
    assert "transport  mpi (host memory)" in text
    assert "warning" not in text
    assert [(row[0], len(row), row[1] > 0) for row in figures(text)] == [(0, 4, True), (1, 4, True)]
    assert float(re.search(r"MPI reduction over 2 ranks: (\S+) us", text)[1]) > 0
    assert "between hosts" not in text
    assert not list(nbody.directory.iterdir())


def test_ranks_that_share_a_core_are_named(nbody):
    text = nbody.call("devices", ranks=3, wrapper=pinned(*[CORES[0]] * 3), env=HIDDEN).stdout
    (warning,) = re.findall("warning: .*", text)
    assert re.match(r"warning: ranks 0, 1, 2 share cores on \S+, with less than one each", warning)


def add_infiniband(host, directory):
    script = 'mkdir -p "$1/infiniband/mlx5_0"; cp -a /sys/class/net "$1"; mount -B "$1" /sys/class'
    host.shell(script, directory / "class")


def links_between_hosts(text):
    rows = re.findall(r"^MPI +(\S+) +\S+ +(yes|no) +(\S+ to \S+)$", text, re.MULTILINE)
    return {ends: (float(rate), tcp) for rate, tcp, ends in rows}


def test_tcp_is_named_where_a_host_has_infiniband(nbody, hosts):
    add_infiniband(hosts[1], nbody.directory)
    hosts[1].slow_link(megabits=4000)
    text = nbody.call("devices", hosts=hosts, ranks=(2, 1), env=HIDDEN).stdout
    links = links_between_hosts(text)
    assert sorted(links) == ["node0 to node1", "node1 to node0"]
    assert all(0 < rate <= 0.5 and tcp == "yes" for rate, tcp in links.values())
    (warning,) = re.findall("warning: .* TCP .*", text)
    assert re.match(r"warning: MPI .* though node1 has InfiniBand \(mlx5_0\)", warning)


@pytest.mark.skipif(not HYDRA, reason="only MPICH can join test hosts by something other than TCP")
def test_data_that_bypasses_the_kernel_is_not_taken_for_tcp(nbody, hosts):
    """UCX's shared memory stands for RDMA."""
    add_infiniband(hosts[1], nbody.directory)
    text = nbody.call(
        "devices", hosts=hosts, ranks=(1, 1), env={**HIDDEN, "UCX_TLS": "self,sysv"}
    ).stdout
    assert [tcp for _, tcp in links_between_hosts(text).values()] == ["no", "no"]
    assert "warning" not in text


def test_cores_are_listed_as_the_kernel_lists_them(nbody):
    with open("/proc/self/status") as status:
        cores = re.search(r"Cpus_allowed_list:\s*(\S+)", status.read())[1]
    assert f", cores {cores}: " in nbody.call("devices", env=HIDDEN).stdout


def test_the_list_precedes_a_missing_gpu(nbody):
    done = nbody.call("devices", "--device", "gpu", ranks=2, env=HIDDEN, status=1)
    assert done.stdout.count(": no GPU (") == 2
    assert done.stderr.count("no usable GPU") == 1


@pytest.mark.parametrize("card", [TESLA_S1070, TESLA_C2070])
def test_an_old_tesla_is_explained(nbody, card):
    node = node_with(nbody, card)
    words = ["bench", "lj", "--cells", 3, "--steps", 0]
    saying = ["predates every current CUDA", "--device cpu"]
    nbody.refuses(*words, "--device", "gpu", env=node, status=1, saying=saying)
    assert saying[0] in nbody.call("devices", "--device", "cpu", env=node).stdout
    assert nbody.run(*words, env=node).report["device"] == "cpu"


@pytest.mark.parametrize("cards", [[], [TESLA_C2070, A100]])
def test_other_devices_are_not_taken_for_an_old_tesla(nbody, cards):
    text = nbody.call("devices", "--device", "cpu", env=node_with(nbody, *cards)).stdout
    assert "no GPU (" in text
    assert "predates" not in text


@pytest.mark.gpu
def test_two_ranks_on_one_gpu(gpu, nbody):
    words = ["devices", "--transport", "nccl"]
    one_card = {"CUDA_VISIBLE_DEVICES": "0"}
    text = nbody.call(*words, ranks=2, wrapper=AS_SEPARATE_HOSTS, env=one_card).stdout
    listed = subprocess.run([program("nvidia-smi"), "-L"], capture_output=True, text=True).stdout
    first, second = re.findall(r"GPU-[-0-9a-f]{36}", text)
    assert first == second
    assert first in listed
    assert "warning: ranks 0 and 1 share a GPU" in text
    assert "transport  nccl" in text
    assert [len(row) for row in figures(text)] == [6, 6]
