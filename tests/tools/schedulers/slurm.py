"""A real Slurm on two test hosts, with everything of its own in one directory."""

import contextlib
import os
import subprocess
import tempfile
from pathlib import Path

from harness import program, wait_until
from hosts import Hosts, skip_without_namespaces

CONFIGURATION = """
ClusterName=test
SlurmctldHost=node0
SlurmUser=root
AuthInfo=socket={directory}/munge.socket
StateSaveLocation={directory}/state
SlurmdSpoolDir={directory}/spool-%n
SlurmctldPidFile={directory}/slurmctld.pid
SlurmdPidFile={directory}/slurmd-%n.pid
TmpFS={directory}/spool-%n
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName=node0 CPUs=8 Gres=gpu:t4:2
NodeName=node1 CPUs=8 Gres=gpu:t4:3
PartitionName=batch Nodes=node[0-1] Default=YES
PartitionName=other Nodes=node[0-1]
"""

# Slurm hands out any device file as a GPU.
GPUS = """
NodeName=node0 Name=gpu Type=t4 File=/dev/null
NodeName=node0 Name=gpu Type=t4 File=/dev/zero
NodeName=node1 Name=gpu Type=t4 File=/dev/null
NodeName=node1 Name=gpu Type=t4 File=/dev/zero
NodeName=node1 Name=gpu Type=t4 File=/dev/full
"""


@contextlib.contextmanager
def running():
    """Gives the hosts, whose environment leads to this Slurm."""
    skip_without_namespaces()
    munged, controller, node = (program(name) for name in ("munged", "slurmctld", "slurmd"))
    daemons = []
    # Not pytest's directory: the path of a socket must be short.
    with tempfile.TemporaryDirectory() as name, contextlib.closing(Hosts(Path(name))) as hosts:
        directory = Path(name)
        hosts.boot(2)
        (directory / "slurm.conf").write_text(CONFIGURATION.format(directory=directory))
        (directory / "gres.conf").write_text(GPUS)
        (directory / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")  # which needs no mount
        (directory / "key").write_bytes(os.urandom(128))
        (directory / "key").chmod(0o600)
        hosts.environment["SLURM_CONF"] = directory / "slurm.conf"
        hosts.environment["HYDRA_LAUNCHER"] = "slurm"
        del hosts.environment["HYDRA_LAUNCHER_EXEC"]
        environment = {**os.environ, "SLURM_CONF": str(directory / "slurm.conf")}

        def start(host, *words):
            daemons.append(subprocess.Popen([*host.enter(), *words], env=environment))

        def is_ready():
            assert all(daemon.poll() is None for daemon in daemons)
            ask = [*hosts[0].enter(), "sinfo", "--noheader", "--partition=batch", "--format=%D %t"]
            return subprocess.run(ask, env=environment, capture_output=True).stdout == b"2 idle\n"

        files = {
            "key-file": "key",
            "socket": "munge.socket",
            "pid-file": "pid",
            "seed-file": "seed",
        }
        start(hosts[0], munged, "-Ff", *(f"--{k}={directory / file}" for k, file in files.items()))
        wait_until((directory / "munge.socket").exists)
        start(hosts[0], controller, "-D")
        for host in hosts:
            start(host, node, "-D", "-N", host.name)
        wait_until(is_ready)
        yield hosts
    for daemon in daemons:
        daemon.wait()
