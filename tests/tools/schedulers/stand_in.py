"""A stand-in for PBS Pro, Torque and NQSV: their qsub, their qstat and a job's surroundings.

qsub takes only the options and resources that the scheduler documents. It queues the job in a
directory, and the test runs it: on this machine, or on test hosts if it has several nodes.
"""

import argparse
import contextlib
import json
import os
import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path

TIME = r"\d+:\d\d:\d\d"
PBS_CHUNK = r"\d+(:(ncpus|mpiprocs|ngpus)=\d+|:mem=\d+gb)+"
TORQUE_CHUNK = r"\d+(:ppn=\d+)?(:gpus=\d+:(exclusive_process|shared))?"
RESOURCES = {
    "pbs": {
        "select": rf"{PBS_CHUNK}(\+{PBS_CHUNK})*",
        "place": "free|pack|scatter|vscatter",
        "walltime": TIME,
        "filesystems": r"[\w:]+",
    },
    "torque": {
        "nodes": rf"{TORQUE_CHUNK}(\+{TORQUE_CHUNK})*",
        "mem": r"\d+gb",
        "walltime": TIME,
        "filesystems": r"[\w:]+",
    },
    "nqsv": {
        "cpunum_job": r"\d+",
        "gpunum_job": r"\d+",
        "memsz_job": r"\d+GB",
        "elapstim_req": TIME,
    },
}
OPTIONS = {"pbs": "-S -W -P -A", "torque": "-S -W -A", "nqsv": "-T -b --group"}
ATTRIBUTES = {"N": "Job_Name", "A": "Account_Name", "M": "Mail_Users"}
SECONDS_FROM_TERM_TO_KILL = {"pbs": 10, "torque": 2, "nqsv": 0}

# A script that runs in the spool. Every job calls it, and Python would take ten times as long.
QSTAT = r"""
id=${*: -1} && number=${id%%.*}
[[ -e busy ]] && rm busy && echo 'qstat: cannot connect to server (errno=15010)' >&2 && exit 1
[[ $(<$number.json) =~ \"state\":\ \"(.) ]] && state=${BASH_REMATCH[1]}
[[ $state == C && $(<kind) != torque ]] && echo "qstat: Unknown Job Id $id" >&2 && exit 1
[[ $1 == -f ]] && echo "Job Id: $id" && exec cat $number.attributes
echo "$id  nbody  user  00:00:00 $state batch"
"""


def parse_request(kind, words):
    parser = argparse.ArgumentParser(prog="qsub", allow_abbrev=False)
    for option in ["-N", "-q", "-m", "-M", *OPTIONS[kind].split()]:
        parser.add_argument(option)
    for option in ("-l", "-v"):
        parser.add_argument(option, action="extend", type=lambda text: text.split(","), default=[])
    text = Path(words[-1]).read_text()
    # Directives end at the first command, and the command line overrides them.
    head = re.match(r"(\s*(#.*)?\n)*", text).group()
    lines = re.findall(r"^#PBS (.*)", head, re.MULTILINE)
    directives = shlex.split("\n".join(lines), comments=True)
    request = vars(parser.parse_args(directives + words[:-1]))
    for option in ("l", "v"):
        request[option] = dict(item.split("=", 1) for item in request[option])
    for name, value in request["l"].items():
        if not re.fullmatch(RESOURCES[kind].get(name, "(?!)"), value):
            parser.error(f"illegal resource {name}={value}")
    request["arguments"] = " ".join(words)
    return {**request, "script": text, "directory": os.getcwd(), "state": "Q"}


class Job:
    def __init__(self, spool, number):
        self.kind = (spool / "kind").read_text()
        self.number = number
        self.file = spool / f"{number}.json"
        self.request = json.loads(self.file.read_text())
        self.resources = self.request["l"]
        self.limit = self.resources.get("walltime") or self.resources["elapstim_req"]
        self.process = None

    def nodes(self):
        """The cores, GPUs and lines of the node file that each has."""
        if self.kind == "nqsv":
            cores, gpus = (int(self.resources.get(f"{k}num_job", 0)) for k in ("cpu", "gpu"))
            return [(cores, gpus, 1)] * int(self.request["b"] or 1)
        names = ("ncpus", "ngpus", "mpiprocs") if self.kind == "pbs" else ("ppn", "gpus", "ppn")
        nodes = []
        for chunk in self.resources["select" if self.kind == "pbs" else "nodes"].split("+"):
            asked = dict(re.findall(r":(\w+)=(\d+)", chunk))
            node = tuple(int(asked.get(name, "gpus" not in name)) for name in names)
            nodes += [node] * int(chunk.split(":")[0])
        return nodes

    def hosts(self):
        count = len(self.nodes())
        return [f"node{k}" for k in range(count)] if count > 1 else [os.uname().nodename]

    def set_state(self, state):
        self.file.write_text(json.dumps({**self.request, "state": state}))

    def log(self, stream):
        return Path(self.request["directory"]) / f"{self.request['N']}.{stream}{self.number}"

    def attributes(self):
        # The server adds sums, and a site's hooks add resources that users may not set.
        listed = {**self.resources, "nodect": len(self.nodes()), "score_boost": 0}
        shown = {name: self.request.get(option) for option, name in ATTRIBUTES.items()}
        shown["Submit_arguments" if self.kind == "pbs" else "submit_args"] = self.request[
            "arguments"
        ]
        if self.kind == "pbs":
            listed["ncpus"], listed["ngpus"], _ = map(sum, zip(*self.nodes(), strict=True))
            shown["exec_host"] = "+".join(f"{host}/0*2" for host in self.hosts())
            shown["exec_vnode"] = "+".join(
                f"({host}[0]:ncpus={cores}:ngpus={gpus // 2}+{host}[1]:ngpus={gpus - gpus // 2})"
                for host, (cores, gpus, _) in zip(self.hosts(), self.nodes(), strict=True)
            )
        shown |= {f"Resource_List.{name}": value for name, value in listed.items()}
        lines = [f"{name} = {value}" for name, value in shown.items() if value is not None]
        lines += [self.request["W"].replace("=", " = ")] if self.request.get("W") else []
        return "\n".join("    " + "\n\t".join(re.findall(".{1,40}", line)) for line in lines)

    def environment(self):
        nodes = list(zip(self.hosts(), self.nodes(), strict=True))
        nodefile, gpufile = self.file.with_suffix(".nodes"), self.file.with_suffix(".gpus")
        nodefile.write_text("".join(f"{host}\n" * lines for host, (_, _, lines) in nodes))
        gpufile.write_text("".join(f"{h}-gpu{k}\n" for h, (_, n, _) in nodes for k in range(n)))
        uuids = ",".join(f"GPU-{k:08x}" for k in range(self.nodes()[0][1]))
        own = {
            "pbs": {"CUDA_VISIBLE_DEVICES": uuids},
            "torque": {"PBS_GPUFILE": str(gpufile)},
            "nqsv": {"PBS_JOBID": f"0:{self.number}.sqd", "NQSV_MPIOPTS": f"-hostfile {nodefile}"},
        }
        return {
            "PBS_JOBID": f"{self.number}.server",
            "PBS_NODEFILE": str(nodefile),
            "PBS_O_QUEUE": self.request["q"] or "batch",
            "PBS_O_WORKDIR": self.request["directory"],
            **own[self.kind],
            **self.request["v"],
        }

    def start(self, login_environment, on_first_host):
        """As a copy in the spool, from the home directory, with none of qsub's environment."""
        script = self.file.with_suffix(".SC")
        script.write_text(self.request["script"])
        self.file.with_suffix(".attributes").write_text(self.attributes())
        self.set_state("R")
        with self.log("o").open("w") as stdout, self.log("e").open("w") as stderr:
            self.process = subprocess.Popen(
                [*on_first_host, "bash", script],
                cwd=login_environment["HOME"],
                env={**login_environment, **self.environment()},
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        return self

    def signal_every_process(self, number):
        for process in filter(str.isdigit, os.listdir("/proc")):
            with contextlib.suppress(ProcessLookupError):
                if os.getsid(int(process)) == self.process.pid:
                    os.kill(int(process), number)

    def kill(self):
        """What qdel does, and the wall time."""
        if grace := SECONDS_FROM_TERM_TO_KILL[self.kind]:
            self.signal_every_process(signal.SIGTERM)
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.process.wait(grace)
        self.signal_every_process(signal.SIGKILL)
        return self.finish()

    def finish(self):
        hours, minutes, seconds = map(int, self.limit.split(":"))
        try:
            self.status = self.process.wait(min(120, 3600 * hours + 60 * minutes + seconds))
        except subprocess.TimeoutExpired:
            return self.kill()
        self.set_state("C")
        self.stdout, self.stderr = self.log("o").read_text(), self.log("e").read_text()
        return self


def jobs_in(spool):
    return [Job(spool, 101 + k) for k in range(len(list(spool.glob("*.json"))))]


def qsub(spool, words):
    if (spool / "closed").exists():
        sys.exit("qsub: Unauthorized Request")
    kind = (spool / "kind").read_text()
    request = parse_request(kind, words)
    number = 101 + len(jobs_in(spool))
    (spool / f"{number}.json").write_text(json.dumps(request))
    answer = f"Request {number}.sqd submitted to queue: {request['q']}."
    print(answer if kind == "nqsv" else f"{number}.server")


if __name__ == "__main__":
    qsub(Path(sys.argv[1]), sys.argv[2:])
