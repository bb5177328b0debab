"""Test hosts on this machine. Each has its own name, network and mounts, and all share a switch.

The namespaces have no names and no way out, so tests that run side by side never meet.
"""

import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from harness import is_rank, program, wait_until

# What a user's own environment has on such a network; harness.ENVIRONMENT keeps MPI to one host.
OVER_TCP = {
    "OMPI_MCA_btl": "self,tcp",
    "OMPI_MCA_plm_rsh_no_tree_spawn": 1,
    "OMPI_MCA_routed": "direct",
    "OMPI_MCA_rtc": "^hwloc",
    "PRTE_MCA_rmaps_default_mapping_policy": "slot",
    # UCX sees through the namespaces, and would join the hosts by shared memory.
    "UCX_TLS": "self,tcp",
    "UCX_NET_DEVICES": "eth0",
}

# Takes the place of ssh: the command gets the host's namespaces and the environment of a new login.
REMOTE_SHELL = """#!/bin/sh
while [ "${{1#-}}" != "$1" ]; do shift; done
case $1 in
{cases}
*) echo "no test host is called $1" >&2; exit 255 ;;
esac
shift
nsenter -t "$holder" -n -u -m env -i PATH=/usr/bin:/bin "HOME=$HOME" sh -c "$*"
status=$?
# No news comes from a host that is lost.
[ -e "$0.lost.$holder" ] && exec sleep infinity
exit $status
"""


class Namespaces:
    """Lasts as long as a process that waits for the end of its input, and so no longer than we."""

    def __init__(self):
        self.holder = subprocess.Popen(
            ["unshare", "-n", "-u", "-m", "sh", "-c", "echo; exec cat"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self.holder.stdout.readline()
        self.network = os.readlink(f"/proc/{self.holder.pid}/ns/net")

    def enter(self, directory="/"):
        """The words that run a command here."""
        return ["nsenter", "-t", str(self.holder.pid), "-n", "-u", "-m", "env", "-C", directory]

    def shell(self, script, *words):
        command = [*self.enter(), "sh", "-ec", script, "sh", *map(str, words)]
        subprocess.run(command, check=True, timeout=60)

    def processes(self):
        found = []
        for link in Path("/proc").glob("[0-9]*/ns/net"):
            with suppress(OSError):
                if os.readlink(link) == self.network:
                    found.append(int(link.parts[2]))
        return [pid for pid in found if pid != self.holder.pid]

    def kill_processes(self):
        def none_left():
            left = self.processes()
            for pid in left:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            return not left

        wait_until(none_left)

    def close(self):
        self.kill_processes()
        self.holder.communicate()


class Host(Namespaces):
    def __init__(self, number, switch, names, remote_shell):
        super().__init__()
        self.name = f"node{number}"
        self.address = f"192.0.2.{number + 1}"
        self.switch = switch
        self.lost = Path(f"{remote_shell}.lost.{self.holder.pid}")
        switch.shell(
            'ip link add "$1" type veth peer name eth0 netns "$2"; ip link set "$1" master br0 up',
            self.name,
            self.holder.pid,
        )
        self.shell(
            'hostname "$1"; ip address add "$2/24" dev eth0; ip link set eth0 up; '
            'ip link set lo up; mount --bind "$3" /etc/hosts; mount -t sysfs sysfs /sys',
            self.name,
            self.address,
            names,
        )

    def ranks(self):
        return list(filter(is_rank, self.processes()))

    def cut_link(self):
        """At the switch, so that packets vanish and the host itself sees nothing wrong."""
        self.switch.shell('ip link set "$1" nomaster', self.name)

    def mend_link(self):
        self.lost.unlink(missing_ok=True)
        self.switch.shell('ip link set "$1" master br0', self.name)

    def slow_link(self, megabits):
        """In both directions."""
        limit = 'tc qdisc replace dev "$1" root tbf rate "$2mbit" burst 256kb latency 1s'
        self.shell(limit, "eth0", megabits)
        self.switch.shell(limit, self.name, megabits)

    def lose(self):
        """As in a power cut: its processes end, and no other host is told."""
        self.cut_link()
        self.lost.touch()
        self.kill_processes()

    def own_disk(self, directory):
        """Makes the directory an empty disk on this host. Returns where a test can look at it."""
        self.shell('mkdir -p "$1"; mount -t tmpfs tmpfs "$1"', directory)
        return Path(f"/proc/{self.holder.pid}/root{directory}")


class Hosts(list):
    """node0, node1 and so on. Start the launcher on the first, with `environment` added."""

    def __init__(self, directory):
        super().__init__()
        self.names = directory / "hosts"
        self.remote_shell = directory / "ssh"
        self.switch = Namespaces()
        self.environment = {
            **OVER_TCP,
            "OMPI_MCA_plm_rsh_agent": self.remote_shell,
            "PRTE_MCA_plm_ssh_agent": self.remote_shell,
            "HYDRA_LAUNCHER": "ssh",
            "HYDRA_LAUNCHER_EXEC": self.remote_shell,
        }

    def boot(self, count):
        self.switch.shell("ip link add br0 up type bridge")
        self.names.touch()
        for number in range(count):
            self.append(Host(number, self.switch, self.names, self.remote_shell))
        lines = ["127.0.0.1 localhost", *(f"{host.address} {host.name}" for host in self)]
        self.names.write_text("\n".join(lines) + "\n")
        cases = "\n".join(f"{host.name}) holder={host.holder.pid} ;;" for host in self)
        self.remote_shell.write_text(REMOTE_SHELL.format(cases=cases))
        self.remote_shell.chmod(0o755)

    def placing(self, *ranks):
        """The launcher's words for that many ranks on each host in turn."""
        slots = [f"{host.name}:{count}" for host, count in zip(self, ranks, strict=False) if count]
        return ["-host", ",".join(slots), "-n", sum(ranks)]

    def close(self):
        for namespaces in (*self, self.switch):
            namespaces.close()


def skip_without_namespaces():
    for name in ("ip", "tc", "unshare", "nsenter"):
        program(name)
    trial = subprocess.run(["unshare", "-n", "-u", "-m", "true"], capture_output=True, text=True)
    if trial.returncode != 0:
        pytest.skip(f"test hosts need root, for their namespaces: {trial.stderr.strip()}")
