"""Which cores and GPUs a rank gets, on a made-up node: 2 sockets of 4 cores of 2 threads."""

import socket
import subprocess

import pytest
from harness import ROOT, environment
from schedulers.cluster import write_command

NUMA_NODES = [1, 1, 0, 0]  # of each GPU
HOST = socket.gethostname().split(".")[0]


def launcher_variables(launcher, rank, ranks):
    if launcher == "srun":
        tasks = f"7(x2),{ranks}(x3),9"
        return {"SLURM_LOCALID": rank, "SLURM_NODEID": 2, "SLURM_STEP_TASKS_PER_NODE": tasks}
    daemon = {"SLURM_LOCALID": 0, "SLURM_NODEID": 0, "SLURM_STEP_TASKS_PER_NODE": 1}
    if launcher == "hydra":
        return daemon | {"MPI_LOCALRANKID": rank, "MPI_LOCALNRANKS": ranks}
    return daemon | {"OMPI_COMM_WORLD_LOCAL_RANK": rank, "OMPI_COMM_WORLD_LOCAL_SIZE": ranks}


@pytest.fixture
def bind(tmp_path):
    commands = tmp_path / "bin"
    cpus = "".join(f"{cpu},{cpu % 8},{cpu % 8 // 4}\n" for cpu in range(16))
    write_command(commands, "lscpu", f"printf '# CPU,Core,Node\n{cpus}'")
    gpus = "".join(f"{k}, GPU-{k}abc-def, 00000000:{k}B:00.0\n" for k in range(4))
    write_command(commands, "nvidia-smi", f"printf '{gpus}'")
    taskset = '[[ $1 == -cp ]] && exec echo "affinity list: $ALLOWED"; echo "$2"; exec "${@:3}"'
    write_command(commands, "taskset", taskset)
    for gpu, node in enumerate(NUMA_NODES):
        device = tmp_path / f"bus/pci/devices/0000:{gpu}b:00.0"
        device.mkdir(parents=True)
        (device / "numa_node").write_text(f"{node}\n")

    def run(rank, ranks, device="gpu", launcher="openmpi", **variables):
        defaults = {"ALLOWED": "0-15", "CUDA_VISIBLE_DEVICES": None, "NBODY_SYSFS": tmp_path}
        show_gpus = ["sh", "-c", 'echo "${CUDA_VISIBLE_DEVICES-all}"']
        return subprocess.run(
            ["bash", ROOT / "jobs/lib/bind-rank.sh", device, *show_gpus],
            env=environment(
                PATH=f"{commands}:/usr/bin:/bin",
                **launcher_variables(launcher, rank, ranks),
                **defaults | variables,
            ),
            capture_output=True,
            text=True,
        )

    return run


@pytest.mark.parametrize(
    ("how", "cpus", "gpus"),
    [
        ({}, ["4,12,5,13", "6,14,7,15", "0,8,1,9", "2,10,3,11"], "all"),
        ({"CUDA_VISIBLE_DEVICES": "3,0", "ALLOWED": "2-5"}, ["2,3", "4,5"], "3,0"),
        ({"CUDA_VISIBLE_DEVICES": "GPU-1abc", "ALLOWED": "0,7,15"}, ["7,15"], "GPU-1abc"),
        ({"ALLOWED": "0-3"}, ["0,1", "2,3"], "all"),  # none is near
        ({"ALLOWED": "3-5", "launcher": "hydra"}, ["4", "5"], "all"),
        ({"ALLOWED": "3-5", "launcher": "srun"}, ["4", "5"], "all"),
        ({"ALLOWED": "3", "NBODY_FIRST_GPUS": "2,3"}, ["3", "3"], "2,3"),
        ({"ALLOWED": "3", "NBODY_FIRST_GPUS": "2"}, ["3", "3"], "all"),  # this node has more
        ({"ALLOWED": "3", "NBODY_FIRST_GPUS": "GPU-9abc"}, ["3"], "all"),
        ({"ALLOWED": "3", "NBODY_FIRST_GPUS": "2", "CUDA_VISIBLE_DEVICES": "1"}, ["3"], "1"),
        ({"ALLOWED": "5"}, ["5", "5"], "all"),  # too few
        ({"CUDA_VISIBLE_DEVICES": "MIG-1", "ALLOWED": "3-4"}, ["3,4"], "MIG-1"),
        ({"CUDA_VISIBLE_DEVICES": "", "ALLOWED": "3-4"}, ["3,4"], ""),
        ({"device": "cpu", "ALLOWED": "0-5"}, ["0,1", "2,3", "4,5"], "all"),
        (
            {
                "NBODY_GRANTED_GPUS": f"{HOST}.lan-gpu2,{HOST}0-gpu0,{HOST}.lan-gpu1",
                "CUDA_VISIBLE_DEVICES": "0",  # another node's, passed on by mpirun
                "ALLOWED": "3-4",
            },
            ["4", "3"],
            "1,2",
        ),
    ],
)
def test_each_rank_gets_its_own_cores_near_its_gpu(bind, how, cpus, gpus):
    ranks = [bind(rank, len(cpus), **how) for rank in range(len(cpus))]
    assert [(done.stdout, done.stderr) for done in ranks] == [(f"{c}\n{gpus}\n", "") for c in cpus]


def test_ranks_never_share_a_gpu(bind):
    done = bind(0, 3, CUDA_VISIBLE_DEVICES="0,1")
    assert (done.returncode, done.stdout) == (2, "")
    assert "has 3 ranks but 2 GPU(s)" in done.stderr
