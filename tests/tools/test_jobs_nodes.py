"""Jobs on several test hosts, whose launcher reaches them as by ssh."""

import re
import time

import pytest
from harness import ROOT, program, wait_until
from schedulers.cluster import ENDLESS, MELT, OUT, Cluster, write_command

BUILDS = {"Open MPI v4": "mpiexec.openmpi", "MPICH Version: 4": "mpiexec.hydra"}
SHOW = 'echo "rank on $(uname -n): $NCCL_DEBUG|$CUDA_CACHE_PATH|${CUDA_VISIBLE_DEVICES-all}"'


@pytest.fixture
def cluster_of(tmp_path, hosts):
    return lambda scheduler, **more: Cluster(tmp_path, scheduler, hosts, **more).with_melt()


def ranks_of(job):
    return sorted(re.findall(r"^rank on (.*)", job.stdout, re.MULTILINE))


@pytest.mark.parametrize("scheduler", ["pbs", "torque", "nqsv"])
def test_three_ranks_on_two_nodes(cluster_of, scheduler):
    cluster = cluster_of(scheduler)
    cluster.submit("--nodes", 2, "--gpus", 3, "-o", OUT, MELT, "--steps", 5)
    assert "running in" in cluster.run_next().stdout
    report = cluster.assert_as_if_uninterrupted(OUT, MELT).report
    assert (report["ranks"], report["hardware"]["nodes"]) == (3, 2)


def test_scratch_that_one_node_cannot_see_is_not_used(cluster_of, hosts):
    cluster = cluster_of("pbs")
    hosts[1].own_disk(cluster.scratch)
    cluster.submit("--nodes", 2, "--gpus", 2, "-o", OUT, MELT, "--steps", 5)
    assert "does without scratch" in cluster.run_next().stdout
    cluster.assert_as_if_uninterrupted(OUT, MELT)


@pytest.mark.parametrize("library", BUILDS)
def test_pbs_nodes_get_the_jobs_variables_and_their_own_gpus(cluster_of, library):
    cluster = cluster_of("pbs", OMPI_MCA_mca_base_env_list="HOME")
    for name in ("mpirun", "mpiexec"):
        write_command(cluster.commands, name, "echo 'another Open MPI, or HYDRA'")
    cluster.pretend(SHOW, build=f"{library}\nlauncher /usr/bin/{program(BUILDS[library])}")
    variables = {"NBODY_INPUT": "devices", "NCCL_DEBUG": "a 'b' $c", "CUDA_CACHE_PATH": "/d"}
    size = "select=1:ncpus=4:mpiprocs=1:ngpus=2+1:ncpus=4:mpiprocs=4:ngpus=1"
    cluster.qsub(ROOT / "jobs/pbs.sh", "-l", size, **variables)
    (cluster.spool / "101.nodes.env").write_text("CUDA_VISIBLE_DEVICES=GPU-9\nOTHER=1")
    first = ["node0: a 'b' $c|/d|GPU-00000000,GPU-00000001"]
    assert ranks_of(cluster.run_next()) == first * 2 + ["node1: a 'b' $c|/d|GPU-9"]


@pytest.mark.parametrize("library", BUILDS)
def test_torque_nodes_get_a_rank_for_each_gpu(cluster_of, library):
    """Debian's mpiexec is one MPI's or the other's, whichever nbody was built with."""
    cluster = cluster_of("torque")
    program(BUILDS[library])
    cluster.pretend(SHOW, build=f"{library}\nlauncher /usr/bin/mpiexec")
    cluster.configure(device="gpu")
    size = "nodes=1:ppn=4:gpus=2:shared+1:ppn=4:gpus=3:shared"
    cluster.qsub(ROOT / "jobs/torque.sh", "-l", size, NBODY_INPUT="devices")
    assert ranks_of(cluster.run_next()) == ["node0: ||0,1"] * 2 + ["node1: ||0,1,2"] * 3


def test_nbody_submit_brings_its_variables_to_every_node(cluster_of):
    cluster = cluster_of("nqsv")
    cluster.pretend(SHOW)
    variables = {"NCCL_DEBUG": "INFO", "CUDA_VISIBLE_DEVICES": "7"}  # the latter the login node's
    cluster.submit("--nodes", 2, "--gpus", 2, "devices", **variables)
    assert ranks_of(cluster.run_next()) == ["node0: INFO||all", "node1: INFO||all"]


@pytest.mark.parametrize("accident", ["cut_link", "lose"])
def test_a_job_ends_without_its_lost_node_and_the_next_resumes(cluster_of, hosts, accident):
    cluster = cluster_of("pbs")
    size = ["--nodes", 2, "--gpus", 2, "-o", OUT]
    cluster.submit(*size, MELT, *ENDLESS, "--checkpoint-every", 50, "--stall-timeout", 3)
    job = cluster.start_next()
    wait_until((cluster.directory / OUT / "thermo.csv").exists)
    getattr(hosts[1], accident)()
    since = time.monotonic()
    job.finish()
    assert time.monotonic() - since < 45  # 8 s and a busy machine; a launcher would wait for ever
    assert job.status not in (0, 75)
    assert "node1" in job.stderr
    assert (cluster.waiting(), list(cluster.scratch.iterdir())) == ([], [])

    hosts[1].kill_processes()  # as its scheduler would
    hosts[1].mend_link()
    cluster.submit(*size, MELT, "--steps", cluster.saved_step(OUT) + 10)
    cluster.run_next()
    assert cluster.assert_as_if_uninterrupted(OUT, MELT).report["steps_run"] == 10
