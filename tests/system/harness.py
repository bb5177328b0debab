"""Runs the real program under the real mpirun, and reads what it leaves."""

import csv
import ctypes
import importlib.util
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

import h5py
import pytest

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("NBODY", ROOT / "build/nbody")).resolve()
MPIRUN = os.environ.get("NBODY_MPIEXEC", "mpirun")
HYDRA = "hydra" in os.path.realpath(shutil.which(MPIRUN) or MPIRUN)
REFERENCE = Path(os.environ.get("NBODY_REFERENCE", ROOT.parent / "shared/reference")).resolve()
SANITIZED = os.environ.get("NBODY_SANITIZED") == "1"
TIMEOUT = 300

# A run of so many steps lasts until its test ends it, and on the CPU mostly sleeps; see doze.c.
FOR_EVER = 10**9
DOZING = f"LD_PRELOAD={BINARY.parent}/tests/libdoze.so"

long_run = pytest.mark.skipif(
    SANITIZED, reason="too long under sanitizers; shorter runs cover its code"
)

ONE_THREAD = {"OMP_NUM_THREADS": "1", "OMP_WAIT_POLICY": "passive"}

ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_orte_execute_quiet": "1",
    # These keep MPI to this machine, and spare each start the search for networks and devices.
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_ess_singleton_isolated": "1",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "UCX_TLS": "self,sysv",
    "UCX_MODULES": "^all",
    "HWLOC_PLUGINS_PATH": os.devnull,
    "HWLOC_COMPONENTS": "-pci,-linuxio,-x86",
    "OMPI_MCA_mtl": "^ofi,psm,psm2",
    "OMPI_MCA_osc": "sm",
    "OMPI_MCA_coll": "^adapt,han,inter,monitoring,sm,sync",
    "OMPI_MCA_op": "^avx",
    "OMPI_MCA_pmix": "^flux",
    "OMPI_MCA_reachable": "^netlink",
    "OMPI_MCA_schizo": "^flux,jsm",
    "OMPI_MCA_shmem": "mmap",
    "PMIX_MCA_gds": "hash",
    # Page faults and HDF5's unused network libraries are much of a short run.
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
    "GNUTLS_NO_IMPLICIT_INIT": "1",
    # With epoll, Open MPI's launcher now and then warns of a rank's socket that it has closed.
    "EVENT_NOEPOLL": "1",
    "OMPI_MCA_opal_event_include": "poll",  # version 5 would otherwise try epoll alone
    # Tests run side by side, so no rank may hold a core.
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "PRTE_MCA_hwloc_default_binding_policy": "none",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    **ONE_THREAD,
}

# See no_curl.c. It is not for all programs: CMake and git need the real library.
LIBRARY_PATH = [f"{BINARY.parent}/tests/no_curl", os.environ.get("LD_LIBRARY_PATH")]
WITHOUT_CURL = {"LD_LIBRARY_PATH": os.pathsep.join(filter(None, LIBRARY_PATH))}

# Open MPI 5 cannot be kept from remarking on a status that is not 0 or on a rank that it has
# ended, nor MPICH on MPI_Abort.
LAUNCHER_NOTICE = re.compile(
    r"^-{70,}\n.*?^-{70,}\n|^(Abort\(\d+\) on node|\[\S+\] PMIX ERROR: PMIX_ERR_UNREACH) [^\n]*\n",
    re.M | re.S,
)

# This process's rank, for a shell under either launcher.
RANK = "${OMPI_COMM_WORLD_RANK:-${PMI_RANK:-0}}"

# NCCL refuses two ranks on one GPU, unless they seem to be on different hosts.
AS_SEPARATE_HOSTS = [
    "sh",
    "-c",
    f'NCCL_HOSTID=host{RANK} NCCL_SOCKET_IFNAME=lo NCCL_IB_DISABLE=1 exec "$@"',
    "sh",
]

# Ranks on one card then exchange by MPI, as between cards; see paired_nodes.c.
AS_PAIRED_NODES = ["env", f"LD_PRELOAD={BINARY.parent}/tests/libpaired_nodes.so"]


MPI_SCRATCH = tempfile.TemporaryDirectory(prefix="mpi", ignore_cleanup_errors=True)


def environment(**changes):
    # Jobs that start together race for Open MPI's session directory, unless each has its own.
    scratch = {"OMPI_MCA_orte_tmpdir_base": tempfile.mkdtemp(dir=MPI_SCRATCH.name)}
    merged = {**os.environ, **ENVIRONMENT, **scratch, **changes}
    return {name: str(value) for name, value in merged.items() if value is not None}


def on_one_core():
    """For ranks that must share cores anyway: on one, a rank that waits yields to one that works.

    It is the core that this process has been given, so that tests side by side spread out.
    """
    return ["taskset", "-c", str(ctypes.CDLL(None).sched_getcpu())]


def skip_unless(available, what):
    """CI has everything, so there a missing piece is a failure."""
    if not available:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} was not found")


def reference(name):
    skip_unless((REFERENCE / name).exists(), f"reference file {name} (set NBODY_REFERENCE)")
    return REFERENCE / name


def program(name):
    skip_unless(shutil.which(name), f"the program {name}")
    return name


def need_libraries(*names):
    for name in names:
        skip_unless(importlib.util.find_spec(name), f"the Python library {name}")


def wait_until(condition):
    """Asks ever less often, since asking may cost a process."""
    began = time.monotonic()
    while not condition():
        waited = time.monotonic() - began
        assert waited < TIMEOUT
        time.sleep(min(0.01 + waited / 5, 0.25))


def is_rank(pid):
    with suppress(OSError):
        return BINARY.samefile(f"/proc/{pid}/exe")
    return False


def rank_processes(process):
    """The launcher's children, or under Hydra those of its proxy."""
    parents = {}
    for status in Path("/proc").glob("[0-9]*/status"):
        with suppress(OSError):
            parent = re.search(rb"\nPPid:\t(\d+)", status.read_bytes())[1]
            parents[int(status.parent.name)] = int(parent)
    below = [pid for pid, parent in parents.items() if process.pid in (parent, parents.get(parent))]
    return sorted(filter(is_rank, below))


def read_frame(path):
    """The last frame of a file that nbody wrote."""
    with h5py.File(path, "r") as file:
        return {
            name: item["value"][-1] if isinstance(item, h5py.Group) else item[...]
            for name, item in file["particles/all"].items()
            if name != "box"
        }


class Results:
    """A run's directory."""

    def __init__(self, path, stdout=""):
        self.path = path
        self.stdout = stdout
        self.checkpoint = path / "checkpoint.h5"
        self.report = json.loads((path / "report.json").read_text())
        self.hash = self.report["hash"]
        self.energy = self.report["energy"]
        self.log = (path / "thermo.csv").read_text()

    @property
    def frame(self):
        return read_frame(self.checkpoint)

    def column(self, name):
        return [float(row[name]) for row in csv.DictReader(self.log.splitlines())]

    @property
    def bits(self):
        """All that the same-bits promise covers."""
        arrays = {name: values.tobytes() for name, values in self.frame.items()}
        return self.hash, self.energy, self.report["pressure"], arrays


class Nbody:
    """The program, started in a scratch directory."""

    def __init__(self, directory, device="cpu"):
        self.directory = directory
        self.device = device
        self.runs = 0

    def start(self, *words, ranks=1, hosts=None, wrapper=(), env=None):
        """With test `hosts`, `ranks` has the number on each."""
        if FOR_EVER in words and self.device == "cpu" and "LD_PRELOAD" not in (env or {}):
            wrapper = ["env", DOZING, *wrapper]
        if hosts:
            launcher = [*hosts[0].enter(self.directory), MPIRUN, *hosts.placing(*ranks)]
            # Open MPI's mpirun passes only its own variables to other hosts.
            for_ranks = {**ONE_THREAD, **(env or {})}
            launcher += ["env", *(f"{name}={value}" for name, value in for_ranks.items())]
            env = hosts.environment
        else:
            launcher = [MPIRUN, "-n", ranks] if ranks > 1 else []
            if ranks > len(os.sched_getaffinity(0)):
                launcher = [*on_one_core(), *launcher]
        return subprocess.Popen(
            [str(word) for word in (*launcher, *wrapper, BINARY, *words)],
            cwd=self.directory,
            env=environment(**WITHOUT_CURL | (env or {})),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
            start_new_session=True,
        )

    @staticmethod
    def finish(process, status=0, timeout=TIMEOUT):
        try:
            stdout, stderr = process.communicate(timeout=timeout)
        except subprocess.TimeoutExpired as expired:
            os.killpg(process.pid, signal.SIGKILL)
            pytest.fail(f"still running after {timeout} s: {expired.stdout} {expired.stderr}")
        stderr = LAUNCHER_NOTICE.sub("", stderr)
        assert status is None or process.returncode == status, stdout + stderr
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def call(self, *words, status=0, **how):
        return self.finish(self.start(*words, **how), status)

    def run(self, *words, out=None, status=0, device=None, **how):
        self.runs += 1
        out = out or f"run{self.runs}"
        done = self.call(*words, "-o", out, "--device", device or self.device, status=status, **how)
        assert status != 0 or done.stderr == "", done.stderr
        return Results(self.directory / out, done.stdout)

    def refuses(self, *words, saying, status=2, **how):
        """Expects one line of error that has every phrase of `saying`."""
        stderr = self.call(*words, status=status, **how).stderr
        assert stderr.startswith("nbody: error: "), stderr
        assert stderr.count("\n") == 1, stderr
        for phrase in [saying] if isinstance(saying, str) else saying:
            assert phrase in stderr, stderr
        return stderr

    def melt(self, *options, cells=5, name="melt.h5"):
        (self.directory / name).write_bytes(melt_bytes("--cells", cells, *options))
        return self.directory / name


@cache
def melt_bytes(*options):
    with tempfile.TemporaryDirectory() as directory:
        Nbody(directory).call("init", "lj", *options, "-o", "melt.h5")
        return Path(directory, "melt.h5").read_bytes()
