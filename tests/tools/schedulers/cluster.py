"""A user's view of a cluster: a directory with an awkward name, a site file and the commands."""

import shlex
import subprocess
import sys

import h5py
from harness import (
    BINARY,
    DOZING,
    FOR_EVER,
    ROOT,
    WITHOUT_CURL,
    Nbody,
    Results,
    environment,
    on_one_core,
)

from . import stand_in

AWKWARD = """it's "a" $HOME, `x` é"""
ENDLESS = ("--steps", FOR_EVER)
MELT, OUT = f"{AWKWARD}.h5", f"{AWKWARD}.out"
ALL_BUT_4_S = "00:00:56"  # of a minute
ON_LOOPBACK = {"OMPI_MCA_oob_tcp_if_include": "lo", "OMPI_MCA_btl_tcp_if_include": "lo"}


def write_command(directory, name, text):
    directory.mkdir(exist_ok=True)
    (directory / name).write_text(f"#!/bin/bash\n{text}\n")
    (directory / name).chmod(0o755)
    return directory / name


class Cluster:
    def __init__(self, root, scheduler, hosts=None, **variables):
        self.directory, self.scratch = root / AWKWARD, root / "scratch 'space'"
        self.spool, self.commands = root / "spool", root / "bin"
        self.site = self.directory / "my site.conf"
        for directory in (self.directory, self.scratch, self.spool):
            directory.mkdir()
        self.settings = {}
        self.configure(scheduler=scheduler, device="cpu", cores_per_node=4)
        self.hosts = hosts
        variables |= WITHOUT_CURL | (hosts.environment if hosts else ON_LOOPBACK)
        self.environment = environment(HOME=root, SCRATCH=self.scratch, **variables)
        self.environment["PATH"] = f"{self.commands}:{self.environment['PATH']}"
        (self.spool / "kind").write_text(scheduler)
        words = [sys.executable, "-S", stand_in.__file__, str(self.spool)]
        write_command(self.commands, "qsub", f'exec {shlex.join(words)} "$@"')
        write_command(self.commands, "qstat", f"cd {shlex.quote(str(self.spool))}{stand_in.QSTAT}")
        self.pretend(f'exec "{BINARY}" "$@"')
        self.nbody = Nbody(self.directory)

    def with_melt(self):
        self.nbody.melt(cells=6, name=MELT)
        return self

    def on_first_host(self, directory):
        return [*on_one_core(), *(self.hosts[0].enter(directory) if self.hosts else [])]

    def pretend(self, script, build=None):
        """Puts a script in nbody's place. `build` is what it prints for --version."""
        version = f"echo {shlex.quote(build)}" if build else f'"{BINARY}" --version'
        text = f"[[ $1 == --version ]] && exec {version}\nexport {shlex.quote(DOZING)}\n{script}"
        self.configure(program=write_command(self.commands, "nbody", text))

    def configure(self, **settings):
        self.settings |= settings
        self.site.write_text("".join(f"{k} = {v}\n" for k, v in self.settings.items()))

    def start(self, *words, **variables):
        return subprocess.Popen(
            [str(word) for word in (*self.on_first_host(self.directory), *words)],
            cwd=self.directory,
            env={**self.environment, **{name: str(value) for name, value in variables.items()}},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def call(self, *words, status=0, **variables):
        return Nbody.finish(self.start(*words, **variables), status)

    def tool(self, name, *words):
        """With no library, as on a login node."""
        return sys.executable, "-S", ROOT / "tools" / name, *words

    def submit(self, *words, **how):
        return self.call(*self.tool("nbody-submit", "--site", self.site, *words), **how)

    def qsub(self, script, *words, **variables):
        """A plain qsub, whose -v cannot take the awkward names."""
        self.site.rename(self.directory / "site")
        variables = {"NBODY_JOBS": ROOT / "jobs", "NBODY_SITE": "site", **variables}
        listed = ",".join(f"{name}={value}" for name, value in variables.items())
        self.call("qsub", *words, "-v", listed, script)

    def waiting(self):
        return [job for job in stand_in.jobs_in(self.spool) if job.request["state"] == "Q"]

    def start_next(self):
        return self.waiting()[0].start(
            self.environment, self.on_first_host(self.environment["HOME"])
        )

    def run_next(self, status=0):
        job = self.start_next().finish()
        assert job.status == status, job.stdout + job.stderr
        assert status not in (0, 75) or job.stderr == ""
        return job

    def finish_in_job(self, number, output, *options):
        """Makes a chain that long on a machine of any speed, by lowering --steps in its last job.

        The others get `options`.
        """
        self.pretend(f"""
            logs=(nbody.o*)
            ((${{#logs[@]}} < {number})) && exec "{BINARY}" "$@" {shlex.join(options)}
            reached=$(tail -n 1 {shlex.quote(output)}/thermo.csv | cut -d, -f1)
            exec "{BINARY}" "$@" --steps $((reached + 40)) --walltime 600""")

    def saved_step(self, output):
        with h5py.File(self.directory / output / "checkpoint.h5") as file:
            return int(file["particles/all/position/step"][-1])

    def assert_as_if_uninterrupted(self, output, *words):
        chained = Results(self.directory / output)
        assert chained.report["status"] == "finished"
        straight = self.nbody.run(*words, "--steps", chained.report["step"])
        assert (chained.hash, chained.log) == (straight.hash, straight.log)
        for file in straight.path.iterdir():
            copy = chained.path / file.name
            assert not copy.is_symlink()
            assert copy.exists() or file.name == "checkpoint.previous.h5"
            assert file.suffix != ".xdmf" or copy.read_text() == file.read_text()
        assert len(list(chained.path.glob("snap*"))) == len(list(straight.path.glob("snap*")))
        return chained
