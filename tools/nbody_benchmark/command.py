"""Times nbody on its named problems, beside GROMACS and LAMMPS where they are found."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from dataclasses import asdict, dataclass, field
from pathlib import Path

from . import chart, peers, water_peers
from .workloads import WORKLOADS, Workload

TWO_RANKS = ("mpirun", "-n", "2")


@dataclass
class Row:
    name: str
    unit: str
    command: str
    hardware: str
    rate: float
    gpu_bytes_per_particle: float
    report: dict[str, object]
    peers: dict[str, float] = field(default_factory=dict)

    def fastest_peer(self) -> tuple[str, float] | None:
        return max(self.peers.items(), key=lambda peer: peer[1], default=None)


def time_nbody(workload: Workload, options: argparse.Namespace, scratch: Path) -> Row:
    words = ["bench", *workload.words.split(), "--no-checkpoint"]
    if not workload.on_two_cpu_ranks:
        words += ["--device", options.device]
    if words[1].startswith("eam") and options.potential:
        words += ["--potential", str(options.potential.resolve())]
    peers.run(
        [*(TWO_RANKS if workload.on_two_cpu_ranks else ()), options.nbody, *words, "-o", "run"],
        scratch,
    )
    report = json.loads((scratch / "run/report.json").read_text())
    return Row(
        workload.name,
        workload.unit,
        " ".join(["nbody", *words]),
        report["hardware"]["gpu"] or report["hardware"]["cpu"],
        report["interactions_per_second" if workload.counts_interactions else "rate"],
        report["peak_memory"]["gpu_bytes"]["max"] / report["particles"],
        report,
    )


def time_peers(workload: Workload, row: Row, scratch: Path) -> None:
    for card, rate in workload.quoted.items():
        if card in row.hardware:
            row.peers[f"{workload.quoted_peer} (quoted)"] = rate
    cells, gmx, lmp = workload.melt_cells, shutil.which("gmx"), shutil.which("lmp")
    on_gpu = row.report["device"] == "gpu"
    if cells and gmx and on_gpu:
        row.peers["GROMACS (this run)"] = peers.gromacs(gmx, scratch, cells)
    if cells and lmp and workload.on_two_cpu_ranks:
        command = [*TWO_RANKS, lmp, "-sf", "opt"]
        row.peers["LAMMPS opt (this run)"] = peers.lammps(command, scratch, cells, exact_lists=True)
    elif cells and lmp and on_gpu and peers.lammps_has_gpu_code(lmp, scratch):
        command = [lmp, *"-k on g 1 -sf kk -pk kokkos neigh full newton off".split()]
        row.peers["LAMMPS (this run)"] = peers.lammps(command, scratch, cells, exact_lists=False)


def time_water_peers(workload: Workload, row: Row, nbody: Path, scratch: Path) -> None:
    if (gmx := shutil.which("gmx")) and row.report["device"] == "gpu":
        water = water_peers.start(nbody, scratch, workload.water_cells)
        row.peers["GROMACS (this run)"] = water_peers.gromacs(gmx, scratch, water)
    if (lmp := shutil.which("lmp")) and workload.on_two_cpu_ranks:
        water = water_peers.start(nbody, scratch, workload.water_cells)
        command = [*TWO_RANKS, lmp, "-sf", "opt"]
        row.peers["LAMMPS opt (this run)"] = water_peers.lammps(command, scratch, water)


def describe(row: Row) -> str:
    others = "; ".join(f"{name} {rate / 1e6:,.1f}" for name, rate in row.peers.items())
    peer = row.fastest_peer()
    ratio = f"{row.rate / peer[1]:.2f}" if peer else ""
    cells = [row.name, f"{row.rate / 1e6:,.1f} M {row.unit}", others, ratio]
    cells += [f"{row.gpu_bytes_per_particle:.0f}", str(row.report["verdict"] or "")]
    return f"| {' | '.join(cells)} |"


def save(rows: list[Row], directory: Path) -> None:
    (directory / "benchmark.json").write_text(json.dumps([asdict(row) for row in rows], indent=2))


def draw(rows: list[Row], directory: Path) -> None:
    bars = [(row.name, row.rate / peer[1], peer[0]) for row in rows if (peer := row.fastest_peer())]
    if not bars:
        return
    title = f"Speed against the fastest peer: {rows[0].hardware}"
    try:
        chart.draw(title, bars, directory / "benchmark.svg")
    except ModuleNotFoundError as error:
        print(f"benchmark.svg was not drawn: {sys.executable} lacks {error.name}", file=sys.stderr)


def parse(words: list[str]) -> argparse.Namespace:
    rows = {workload.name: workload for workload in WORKLOADS}
    parser = argparse.ArgumentParser(prog="nbody-benchmark", description=__doc__)
    parser.add_argument(
        "workloads",
        nargs="*",
        help="any of `nbody problems`, or of these rows, which run unless some are named: "
        + ", ".join(rows),
    )
    parser.add_argument("--device", choices=["gpu", "cpu"], default="gpu")
    parser.add_argument("--nbody", default="nbody", help="the program (nbody on PATH)")
    parser.add_argument(
        "--potential",
        type=Path,
        help="Cu_u3.eam, as the peers ran, for the built-in copper; EAM then has no verdict",
    )
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path(),
        help="where benchmark.json and benchmark.svg go",
    )
    options = parser.parse_args(words)
    program = shutil.which(options.nbody) or parser.error(
        f"{options.nbody} was not found; give --nbody"
    )
    options.nbody = Path(program).resolve()
    problems = [line.split()[0] for line in peers.run([program, "problems"], Path()).splitlines()]
    known = {name: Workload(name, name) for name in problems[1:]} | rows
    if unknown := set(options.workloads) - set(known):
        parser.error(f"unknown workload {min(unknown)}; see --help")
    options.workloads = [known[name] for name in options.workloads or rows]
    return options


def main() -> int:
    options = parse(sys.argv[1:])
    options.output.mkdir(parents=True, exist_ok=True)
    print("| workload | nbody | peers, in M/s | ratio | GPU bytes a particle | verdict |")
    print("|---" * 6 + "|")
    rows: list[Row] = []
    status = 0
    for workload in options.workloads:
        row = None
        try:
            with tempfile.TemporaryDirectory() as scratch:
                row = time_nbody(workload, options, Path(scratch))
                time_peers(workload, row, Path(scratch))
                if workload.water_cells:
                    time_water_peers(workload, row, options.nbody, Path(scratch))
        except subprocess.CalledProcessError as error:
            print(
                f"{workload.name}: {error.cmd[0]} failed:\n{error.stdout[-1000:]}", file=sys.stderr
            )
            status = 1
        if row:
            rows.append(row)
            print(describe(row), flush=True)
            save(rows, options.output)
    draw(rows, options.output)
    return status
