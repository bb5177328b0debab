"""jobs/slurm.sh under a real Slurm."""

import re
import time

import pytest
from harness import BINARY, ROOT, Results, program, wait_until
from schedulers import slurm
from schedulers.cluster import ENDLESS, MELT, Cluster

SCRIPT = ROOT / "jobs/slurm.sh"


@pytest.fixture(scope="module")
def slurm_hosts():
    with slurm.running() as hosts:
        yield hosts


@pytest.fixture
def cluster(slurm_hosts, tmp_path):
    cluster = Cluster(tmp_path, "slurm", slurm_hosts, NBODY_JOBS=ROOT / "jobs").with_melt()
    cluster.environment["NBODY_SITE"] = str(cluster.site)
    yield cluster
    cluster.call("scancel", "--me")


def queued(cluster, *options):
    return cluster.call("squeue", "--noheader", *options).stdout.strip()


def finished_jobs(cluster, form="%T %P %l %C"):
    """Each job's stderr, and Slurm's word on it."""
    wait_until(lambda: not queued(cluster))
    return [
        log.read_text() + queued(cluster, "--states=all", f"--format={form}", "-j", log.suffix[2:])
        for log in sorted(cluster.directory.glob("nbody.e*"))
    ]


def job_logs(cluster):
    return "".join(log.read_text() for log in cluster.directory.glob("nbody.o*"))


@pytest.mark.parametrize("launcher", ["", "srun"])
def test_a_chain_on_two_nodes_ends_on_the_uninterrupted_hash(cluster, launcher):
    cluster.configure(launcher=launcher)
    cluster.finish_in_job(2, "out", "--walltime", "2")
    gpus = "--gres=gpu:1" if launcher else "--gpus-per-node=1"
    request = ["--partition=other", "--time=1", "--nodes=2", gpus, "--cpus-per-task=1"]
    cluster.call("sbatch", *request, SCRIPT, MELT, *ENDLESS, NBODY_OUTPUT="out")
    assert finished_jobs(cluster, "%T %P %l %C %b") == ["COMPLETED other 1:00 2 gres:gpu:1"] * 2
    report = cluster.assert_as_if_uninterrupted("out", MELT).report
    assert (report["ranks"], report["hardware"]["nodes"]) == (2, 2)
    assert not list(cluster.scratch.iterdir())


def test_a_job_on_two_nodes_goes_on_after_a_requeue(cluster):
    cluster.configure(gpus_per_node=1, cores_per_node=1)
    cluster.submit("--nodes", 2, "-o", "out", MELT, *ENDLESS, "--checkpoint-every", 100)
    wait_until((cluster.directory / "out/thermo.csv").exists)
    job = queued(cluster, "--format=%i")
    cluster.call("scontrol", "requeue", job)
    wait_until(lambda: queued(cluster, "--format=%T") == "PENDING")
    cluster.pretend(f'exec "{BINARY}" "$@" --steps {cluster.saved_step("out") + 10}')
    # Slurm takes a launch in the same second as the requeue for the job that it has just killed.
    time.sleep(1.1)
    cluster.call("scontrol", "update", f"JobId={job}", "StartTime=now")
    assert finished_jobs(cluster, "%T")[0].endswith("COMPLETED")
    report = cluster.assert_as_if_uninterrupted("out", MELT).report
    assert report["steps_run"] == 10
    assert job_logs(cluster).count("on 2 rank(s) and 2 node(s)") == 2


@pytest.mark.parametrize("library", ["Open MPI", "MPICH"])
@pytest.mark.parametrize(
    ("gpus", "counts"),
    [("--gpus=5", (2, 3)), ("--gpus-per-task=1 --ntasks-per-node=2 --cpus-per-task=1", (2, 2))],
)
def test_each_node_has_a_rank_for_each_of_its_own_gpus(cluster, library, gpus, counts):
    program("mpiexec.mpich")
    show = 'echo "rank on $(uname -n) sees $CUDA_VISIBLE_DEVICES"'
    cluster.pretend(show, build=f"{library}\nlauncher /usr/bin/mpiexec")
    cluster.call("sbatch", "--nodes=2", *gpus.split(), SCRIPT, "devices", NBODY_DEVICE="gpu")
    assert finished_jobs(cluster, "%T") == ["COMPLETED"]
    seen = sorted(re.findall(r"rank on node(\d) sees (.*)", job_logs(cluster)))
    assert seen == [(str(k), "0,1,2"[: 2 * n - 1]) for k, n in enumerate(counts) for _ in range(n)]


def test_every_member_of_an_array_runs(cluster):
    cluster.pretend(
        'echo "rank $*"; until (($(cat nbody.o* | grep -c ^rank) > 1)); do sleep .1; done'
    )
    cluster.call("sbatch", "--array=1-2", "--time=10", SCRIPT, MELT)
    assert [set(state.split()) for state in finished_jobs(cluster, "%T")] == [{"COMPLETED"}] * 2
    assert len(re.findall(r"--walltime 5[0-4]\d\n", job_logs(cluster))) == 2


def test_a_job_without_gpus_says_how_to_ask(cluster):
    cluster.call("sbatch", SCRIPT, MELT, NBODY_DEVICE="gpu")
    assert "give sbatch --gpus-per-node" in finished_jobs(cluster)[0]


def test_scancel_ends_the_chain(cluster):
    cluster.submit("--walltime", "30:00:00", "-o", "out", MELT, *ENDLESS)
    wait_until(lambda: any(cluster.scratch.glob("*/thermo.csv")))
    cluster.call("scancel", "--me", "--batch", "--signal=USR1")
    assert finished_jobs(cluster) == ["FAILED batch 1-06:00:00 1"]
    report = Results(cluster.directory / "out").report
    assert report["status"] == "stopped"
    assert 30 * 3600 - 400 < report["parameters"]["walltime"] <= 30 * 3600 - 300


def test_a_scaling_study(cluster):
    study = ["strong", "--site", cluster.site, "--gpus", 2, "--repeats", 1, "-o", "study"]
    cluster.call("scontrol", "update", "PartitionName=batch", "State=DOWN")
    cluster.call(*cluster.tool("nbody-scaling", *study, MELT, "--steps", 5))
    assert "1 queued" in cluster.call(*cluster.tool("nbody-scaling", "continue", "study")).stdout
    assert len(cluster.call("squeue", "--noheader").stdout.splitlines()) == 2
    cluster.call("scontrol", "update", "PartitionName=batch", "State=UP")
    finished_jobs(cluster)
    summary = cluster.call(*cluster.tool("nbody-scaling", "report", "study")).stdout
    assert "All 2 finished runs gave the same hash" in summary
