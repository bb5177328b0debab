"""How each scheduler is asked for resources, takes a job and says whether it still has it."""

import re
import shlex
from typing import Callable, List, NamedTuple, Optional

from .errors import Problem
from .sites import Settings


class Shape(NamedTuple):
    """All but `nodes` are for one node. A run on CPUs has no GPUs."""

    nodes: int
    ranks: int
    gpus: int
    cores: int
    gigabytes: int


def shape_of(settings: Settings, ranks: int, nodes: Optional[int]) -> Shape:
    """Spreads the ranks evenly, by default over as few nodes as hold them."""
    gpus_per_node = int(settings["gpus_per_node"])
    nodes = nodes or -(-ranks // gpus_per_node)
    on_a_node = -(-ranks // nodes)
    if on_a_node * (nodes - 1) >= ranks:
        raise Problem(f"{ranks} GPU(s) would leave some of {nodes} nodes idle; ask for fewer nodes")
    return Shape(
        nodes=nodes,
        ranks=on_a_node,
        gpus=on_a_node if settings["device"] == "gpu" else 0,
        cores=max(on_a_node, int(settings["cores_per_node"]) * on_a_node // gpus_per_node),
        gigabytes=on_a_node * int(settings["gigabytes_per_gpu"] or 0),
    )


def given(form: str, value: object) -> str:
    return form.format(value) if value else ""


def word(settings: Settings, name: str) -> str:
    """Schedulers have no common way to quote, so a directive takes plain words only."""
    value = settings[name]
    if "$" in value:
        raise Problem(f"{name} is {value} in {settings['file']}; set that, or give --{name}")
    if not re.fullmatch(r"[\w@.,:/+-]*", value):
        raise Problem(f"{name} must be one word without quotes, not {shlex.quote(value)}")
    return value


def pbs_directives(shape: Shape, settings: Settings) -> List[str]:
    chunk = f"ncpus={shape.cores}:mpiprocs={shape.ranks}"
    chunk += given(":ngpus={}", shape.gpus) + given(":mem={}gb", shape.gigabytes)
    return [
        "-N nbody",
        "-S /bin/bash",
        given("-q {}", word(settings, "queue")),
        given("-W group_list={}", word(settings, "group")),
        f"-l select={shape.nodes}:{chunk}",
        "-l place=scatter",
        f"-l walltime={settings['walltime']}",
        given("-m abe -M {}", word(settings, "mail")),
    ]


def torque_directives(shape: Shape, settings: Settings) -> List[str]:
    return [
        "-N nbody",
        "-S /bin/bash",
        given("-q {}", word(settings, "queue")),
        given("-A {}", word(settings, "group")),
        # The default mode is exclusive_thread, which drivers no longer have.
        f"-l nodes={shape.nodes}:ppn={shape.cores}"
        + given(":gpus={}:exclusive_process", shape.gpus),
        given("-l mem={}gb", shape.nodes * shape.gigabytes),
        f"-l walltime={settings['walltime']}",
        given("-m abe -M {}", word(settings, "mail")),
    ]


def nqsv_directives(shape: Shape, settings: Settings) -> List[str]:
    return [
        "-N nbody",
        given("-q {}", word(settings, "queue")),
        given("--group={}", word(settings, "group")),
        "" if "-T" in settings["directives"].split() else "-T openmpi",
        given("-v NQSV_MPI_MODULE={}", ":".join(settings["modules"].split())),
        f"-b {shape.nodes}",
        f"-l cpunum_job={shape.cores}",
        given("-l gpunum_job={}", shape.gpus),
        given("-l memsz_job={}GB", shape.gigabytes),
        f"-l elapstim_req={settings['walltime']}",
        given("-m be -M {}", word(settings, "mail")),
    ]


def slurm_directives(shape: Shape, settings: Settings) -> List[str]:
    return [
        "--job-name=nbody",
        "--output=%x.o%j",
        "--error=%x.e%j",
        "--open-mode=append",  # a job that is requeued keeps its log
        given("--partition={}", word(settings, "queue")),
        given("--account={}", word(settings, "group")),
        f"--nodes={shape.nodes}",
        f"--ntasks-per-node={shape.ranks}",
        f"--cpus-per-task={shape.cores // shape.ranks}",
        # sbatch takes only one way of asking for GPUs.
        "" if "--gres=gpu" in settings["directives"] else given("--gpus-per-node={}", shape.gpus),
        given("--mem={}G", shape.gigabytes),
        f"--time={settings['walltime']}",
        given("--mail-type=BEGIN,END,FAIL --mail-user={}", word(settings, "mail")),
    ]


class Scheduler(NamedTuple):
    prefix: str
    directives: Callable[[Shape, Settings], List[str]]
    submit: str
    describe: str  # followed by an id, prints a line that begins with it while the job is there


def scheduler_named(name: str) -> Scheduler:
    return {
        "pbs": Scheduler("#PBS", pbs_directives, "qsub", "qstat"),
        "torque": Scheduler("#PBS", torque_directives, "qsub", "qstat"),
        "nqsv": Scheduler("#PBS", nqsv_directives, "qsub", "qstat"),
        "slurm": Scheduler("#SBATCH", slurm_directives, "sbatch", "squeue --format=%i --jobs"),
    }[name]
