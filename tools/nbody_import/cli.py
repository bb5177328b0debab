"""The command line of nbody-import."""

import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
from nbody_common.command import Parser, Refusal

from nbody_import import formats, units
from nbody_import.columns import SCALAR_NAMES, VECTOR_NAMES, canonical
from nbody_import.force_fields import MIXING_RULES, USUAL_CUTOFF
from nbody_import.lammps_data import STYLES
from nbody_import.output import describe, write_input
from nbody_import.settle import settle
from nbody_import.system import DROPPABLE, SKIP, Array, Job

EXISTS = "exists; replace it with --overwrite, or choose another -o"


def _masses(option: str) -> list[float]:
    with suppress(ValueError):
        if all(0 < float(word) < np.inf for word in option.split(",")):
            return [float(word) for word in option.split(",")]
    raise Refusal(f"--masses is {option!r}; give positive numbers, as in 63.55,58.69")


def _cutoff(option: str) -> float:
    with suppress(ValueError):
        if 0 < float(option) < np.inf:
            return float(option)
    raise Refusal(f"--cutoff is {option!r}; give a positive length")


def _box(option: str) -> str | Array:
    if option in ("open", "periodic"):
        return option
    with suppress(ValueError):
        if (values := np.array(option.split(","), float)).size == 9:
            return values.reshape(3, 3)
        if values.min() > 0:
            return np.diag(np.broadcast_to(values, 3))
    raise Refusal(f"--box is {option!r}; give open, periodic, 1 or 3 lengths, or 3 edge vectors")


def _columns(option: str) -> list[str]:
    words = option.replace(",", " ").split()
    if unknown := [w for w in words if canonical(w) == SKIP and w not in (SKIP, "-", "_")]:
        known = ", ".join([*map(", ".join, VECTOR_NAMES), *SCALAR_NAMES])
        raise Refusal(f"--columns has {unknown[0]!r}; use {known} or {SKIP}")
    return [canonical(word) for word in words]


def _droppable(option: str) -> list[str]:
    if not set(option.split(",")).issubset(DROPPABLE):
        raise Refusal(f"--drop is {option!r}; choose from {','.join(DROPPABLE)}")
    return option.split(",")


def parse(words: list[str]) -> Job:
    parser = Parser(
        prog="nbody-import",
        description="Makes an input for nbody from a LAMMPS data file or dump, (extended) XYZ, "
        "a table (CSV, NBabel, NEMO, NIST), .gro, PDB, POSCAR or any other file that ASE reads.",
        epilog="Exit status: 0 done, 1 failed, 2 bad input or usage.",
    )
    add = parser.add_argument
    add("file", type=Path, metavar="FILE")
    add("-o", "--output", type=Path, required=True, metavar="INPUT.h5", help="the input to make")
    add("--overwrite", action="store_true", help="replace it if it exists")
    add("--format", help=f"{', '.join(formats.READERS)} or one of ASE's; found if not given")
    add("--columns", type=_columns, metavar="NAMES", help="such as id,m,x,y,z,vx,vy,vz,skip")
    add("--frame", type=int, metavar="N", help="0 is the first, and -1 the last (-1)")
    add("--atom-style", choices=STYLES, help="of a LAMMPS data file that does not name it")
    add("--units", choices=units.SYSTEMS, help="that the file is in, as LAMMPS names them")
    add("--velocity-unit", choices=units.VELOCITY_UNITS, help="of an XYZ file in angstrom")
    add("--box", type=_box, help="L, LX,LY,LZ, the 9 numbers of three edges, open or periodic")
    add("--masses", type=_masses, metavar="M1,M2", help="in ascending order of species")
    add("--cutoff", type=_cutoff, metavar="LENGTH", help=f"of water and ions ({USUAL_CUTOFF:g})")
    add("--mix", choices=MIXING_RULES, help="how sigma follows for unlike atoms among those")
    add("--drop", type=_droppable, default=[], metavar="WHAT", help=f"of {', '.join(DROPPABLE)}")
    # argparse would take the name in "-o -x.h5" for an option.
    words = [
        f"./{word}" if before in ("-o", "--output") and word[:1] == "-" != word[1:2] else word
        for before, word in zip(["", *words], words, strict=False)
    ]
    return parser.parse_args(words, Job(notes=[]))


def _check_output(output: Path, job: Job) -> None:
    if (output.exists() and not output.is_file()) or not output.parent.is_dir():
        raise Refusal(f"-o {output} must name a file in a directory that exists; choose another")
    if output.exists() and job.file.exists() and output.samefile(job.file):
        raise Refusal(f"-o {output} is the file to import; choose another")
    if output.exists() and not job.overwrite:
        raise Refusal(f"{output} {EXISTS}")


def convert(job: Job) -> None:
    _check_output(job.output, job)
    try:
        system = formats.read(job)
        settle(system, job)
    except Refusal as refusal:
        raise Refusal(f"{job.file}: {refusal}") from refusal
    try:
        write_input(system, job.output, job.overwrite)
    except FileExistsError as error:
        raise Refusal(f"{job.output} {EXISTS}") from error
    for note in job.notes:
        print(f"nbody-import: note: {note}", file=sys.stderr)
    print(*describe(system, job.output), sep="\n")


def main(words: list[str]) -> None:
    convert(parse(words))
