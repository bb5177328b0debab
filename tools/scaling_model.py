"""A MODEL of the melt, water and the tree on many GPUs: runs on one GPU, with a network added.

The files are reports, or lists of them from nbody-benchmark and traffic.py. The melt needs runs
with --loopback, water runs on one rank, and the tree such a run and traffic.py's counts. Without
--devices, this prints tables for up to 1,024 GPUs on a published network. With it, it predicts each
run on several GPU ranks that is among the files. Of that run it uses no time: only its size and,
for the tree, the bytes and the imbalance, which are the same on any device.
"""

import argparse
import json
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import linear_regression
from typing import Any

# Published, in bytes a second each way: NVLink 4, and one 400 Gb/s InfiniBand port for each GPU.
GPUS_PER_NODE, NVLINK, INFINIBAND = 8, 450e9, 50e9
# Assumed.
LINK_EFFICIENCY = 0.8
NVLINK_LATENCY, INFINIBAND_LATENCY, MPI_ROUND = 10e-6, 25e-6, 2e-6

# In sigma. A tile that touches a face waits for the halo.
BOUNDARY_DEPTH, LIST_CUTOFF, DENSITY = 7.0, 2.9, 0.8442
# A rebuild sends this for each ghost. Every tenth also weighs the ranks, in two reductions.
GHOST_BYTES, NEIGHBOURS, REDUCTIONS_PER_REBUILD = 12, 26, 1.2

# Of water, in angstrom: the atoms' density, the mesh's spacing, and the depth of halos and patches.
WATER_DENSITY, MESH_SPACING, WATER_HALO, PATCH_RIM = 0.1, 1.4, 11.0, 5.0
# For each ghost atom; for each mesh point; and for each point's modes in a transpose.
WATER_GHOST_BYTES, POINT_BYTES, MODE_BYTES = 16, 4, 3
MOST_SLABS = 15

# A tree's step reduces bounds, tallies and the status, gathers cells and regions, and swaps the
# sizes of two kinds of message. Large shares walk in stages, with these parts of the bodies.
TREE_COLLECTIVES, LEAST_STAGED_BODIES = 7, 1 << 18
STAGES = (6 / 48, 7 / 48, 14 / 48, 21 / 48)
# Every rank gets each top leaf, and builds on it. Counted on 64 ranks, and timed on an AMD EPYC.
LEAVES_PER_RANK, LEAF_BYTES, LEAF_SECONDS = 12, 240, 0.13e-6


@dataclass(frozen=True)
class Network:
    latency: float  # of an exchange
    bandwidth: float  # of a rank, each way
    round: float  # of a collective
    slow_faces: float = 1  # the part of a region's faces that this bandwidth holds for

    def collective(self, ranks: int) -> float:
        return self.round * math.log2(ranks)


def published_network(gpus: int) -> Network:
    if gpus <= GPUS_PER_NODE:
        return Network(NVLINK_LATENCY, LINK_EFFICIENCY * NVLINK, MPI_ROUND)
    # Bisection gives a node's ranks a brick of 2 x 2 x 2, so half of each one's faces leave it.
    return Network(INFINIBAND_LATENCY, LINK_EFFICIENCY * INFINIBAND, MPI_ROUND, slow_faces=0.5)


def measured_network(devices: str) -> Network:
    """From what `nbody devices` printed. The slowest rank sets the pace."""
    found = re.search(r"exchange us\n(.*?)\n\nMPI reduction over (\d+) ranks: (\S+)", devices, re.S)
    if not found:
        raise SystemExit("--devices needs the output of `nbody devices` on several ranks")
    rows = [line.split() for line in found[1].splitlines()]
    return Network(
        latency=max(float(row[-1]) for row in rows) * 1e-6,
        bandwidth=min(float(row[-2]) for row in rows) * 1e9,
        round=float(found[3]) * 1e-6 / math.log2(int(found[2])),
    )


@dataclass(frozen=True)
class Run:
    """Times and bytes are of a step."""

    system: str
    on_gpu: bool
    loopback: bool
    ranks: int
    share: float  # of the particles, for each rank
    step: float
    rebuilds: float
    rebuilding: float  # of the lists, or of the tree
    sent: float
    imbalance: float


def system_of(parameters: dict[str, Any]) -> str:
    if parameters["precision"] != "mixed" or parameters.get("kernel") == "plain":
        return ""
    if parameters.get("coulomb") == "pme":
        return "water" if parameters.get("bond_length") else ""
    if parameters["interaction"] == "lj" and parameters["thermostat"] == "none":
        return "melt" if parameters["cutoff"] == 2.5 else ""
    return "tree" if parameters.get("solver") == "tree" and "hubble" not in parameters else ""


def run_of(report: dict[str, Any]) -> Run:
    building = sum(report["phases"][phase]["max"] for phase in ("migrate", "lists", "tree"))
    return Run(
        system=system_of(report["parameters"]),
        on_gpu=report["device"] == "gpu",
        loopback=bool(report["parameters"].get("loopback")),
        ranks=report["ranks"],
        share=report["particles"] / report["ranks"],
        step=report["particles"] / report["rate"],
        rebuilds=report["rebuilds"] / report["steps_run"],
        rebuilding=building / report["steps_timed"],
        sent=report["sent_per_step"]["bytes"]["max"],
        imbalance=report["imbalance"],
    )


def read(path: Path) -> list[Run]:
    content = json.loads(path.read_text())
    reports = [row["report"] for row in content] if isinstance(content, list) else [content]
    return [run_of(report) for report in reports]


def lone_runs(runs: Sequence[Run], system: str, loopback: bool = False) -> list[Run]:
    found = {
        run.share: run
        for run in runs
        if (run.system, run.ranks, run.loopback, run.on_gpu) == (system, 1, loopback, True)
    }
    if not found:
        raise SystemExit(f"no file has the {system} on one GPU{' with --loopback' * loopback}")
    return [found[share] for share in sorted(found)]


def at_size(runs: Sequence[Run], field: str, share: float) -> float:
    """Along the power law through the runs on each side. Past the largest, by volume and surface;
    a step of fewer particles than the smallest has is taken to be no quicker."""
    low = max((run for run in runs if run.share <= share), key=lambda run: run.share, default=None)
    if not low:
        return float(getattr(runs[0], field))
    power = {"step": 1, "rebuilding": 1, "sent": 2 / 3, "rebuilds": 0}[field]
    if high := next((run for run in runs if run.share > share), None):
        power = math.log(getattr(high, field) / getattr(low, field), high.share / low.share)
    return float(getattr(low, field) * (share / low.share) ** power)


def melt_step(runs: Sequence[Run], network: Network, ranks: int, share: float) -> float:
    inside = lone_runs(runs, "melt", loopback=True)
    step, rebuilding, sent, rebuilds = (
        at_size(inside, field, share) for field in ("step", "rebuilding", "sent", "rebuilds")
    )
    side = math.pow(share / DENSITY, 1 / 3)
    ghost_bytes = GHOST_BYTES * DENSITY * ((side + 2 * LIST_CUTOFF) ** 3 - side**3)
    # With under 8 ranks, a region is its own neighbour along some axes.
    cut_axes = min(3, math.ceil(math.log2(ranks)))
    per_byte = network.slow_faces * cut_axes / 3 / network.bandwidth
    interior = max(0.0, 1 - 2 * BOUNDARY_DEPTH / side) ** cut_axes * (step - rebuilding)
    halo = network.latency + (sent - rebuilds * ghost_bytes) * per_byte
    # A step's reduction hides behind the whole of the next step.
    ordinary = max(step - rebuilding + max(0.0, halo - interior), network.collective(ranks))
    # A rebuild waits for leavers and ghosts, and for the neighbours' counts of each, which are
    # taken to cost as much as a collective among that many.
    waits = 2 * network.latency + ghost_bytes * per_byte
    waits += 2 * network.collective(min(ranks, NEIGHBOURS))
    waits += REDUCTIONS_PER_REBUILD * network.collective(ranks)
    # The fastest of all atoms sets the time between rebuilds, and grows as the root of log N.
    more = math.sqrt((math.log(share * ranks) + 1.5) / (math.log(share) + 1.5))
    return ordinary + more * (rebuilding + rebuilds * waits)


def water_step(runs: Sequence[Run], network: Network, ranks: int, share: float) -> float:
    """Nothing is taken to hide an exchange, though the pairs can run behind those of the mesh."""
    alone = lone_runs(runs, "water")
    side = math.pow(share / WATER_DENSITY, 1 / 3)
    ghosts = WATER_DENSITY * ((side + 2 * WATER_HALO) ** 3 - side**3)
    halo = network.latency + network.slow_faces * WATER_GHOST_BYTES * ghosts / network.bandwidth
    # The mesh goes from patches to pencils, through one or two transposes, and all the way back.
    rows = [ranks] if ranks <= MOST_SLABS else [math.sqrt(ranks)] * 2
    sizes = [POINT_BYTES * ((side + 2 * PATCH_RIM) / MESH_SPACING) ** 3 * (1 - 1 / ranks)]
    sizes += [MODE_BYTES * (side / MESH_SPACING) ** 3 * (1 - 1 / row) for row in rows]
    mesh = 2 * sum(network.latency + size / network.bandwidth for size in sizes)
    waits = 2 * halo + 2 * network.collective(min(ranks, NEIGHBOURS))
    waits += REDUCTIONS_PER_REBUILD * network.collective(ranks)
    return at_size(alone, "step", share) + halo + mesh + at_size(alone, "rebuilds", share) * waits


def tree_bytes(counted: Sequence[Run], ranks: int, share: float) -> float:
    """As counted on the fewest ranks, times a power of the ranks, fitted at the smallest share."""
    least, fewest = min(run.share for run in counted), min(run.ranks for run in counted)
    small = [run for run in counted if run.share == least]
    power = linear_regression(
        [math.log(run.ranks) for run in small], [math.log(run.sent) for run in small]
    ).slope
    by_share = sorted((run for run in counted if run.ranks == fewest), key=lambda run: run.share)
    return at_size(by_share, "sent", share) * math.pow(ranks / fewest, power)


def tree_step(runs: Sequence[Run], network: Network, ranks: int, share: float) -> float:
    counted = [run for run in runs if run.system == "tree" and run.ranks > 1]
    if len({run.share for run in counted}) < 2:
        raise SystemExit("the tree needs the file that traffic.py writes")
    alone = lone_runs(runs, "tree")
    building = at_size(alone, "rebuilding", share)
    imbalance = min(counted, key=lambda run: (-run.share, -run.ranks)).imbalance
    walk = imbalance * (at_size(alone, "step", share) - building)
    leaves = LEAVES_PER_RANK * ranks
    top_tree = leaves * (LEAF_SECONDS + LEAF_BYTES / network.bandwidth)
    # Stages are taken to need equal bytes, which travel during the walk of the stage before.
    stages = STAGES if share >= LEAST_STAGED_BODIES else (1,)
    fetch = network.latency + tree_bytes(counted, ranks, share) / len(stages) / network.bandwidth
    exposed = fetch + sum(max(0.0, fetch - part * walk) for part in stages[:-1])
    migration = network.latency
    return (
        building
        + walk
        + top_tree
        + exposed
        + migration
        + TREE_COLLECTIVES * network.collective(ranks)
    )


Model = Callable[[Sequence[Run], Network, int, float], float]
MODELS: dict[str, Model] = {"melt": melt_step, "water": water_step, "tree": tree_step}
# The particles on each rank in weak scaling, and on all in strong scaling.
SIZES = {
    "melt": (2_048_000, 64_012_032),
    "water": (1_119_744, 30_233_088),
    "tree": (1_048_576, 134_217_728),
}


def print_table(runs: Sequence[Run], system: str) -> None:
    weak, strong = SIZES[system]
    unit = "G particle-steps/s"
    print(
        f"\n| {system}: GPUs (model) | weak, {weak:,} each | {unit} | strong, {strong:,} | {unit} |"
    )
    print("|---" * 5 + "|")
    for gpus in (1, 8, 64, 256, 1024):
        cells = []
        for total, on_one in ((weak * gpus, weak), (strong, strong)):
            step = alone = at_size(lone_runs(runs, system), "step", on_one)
            if gpus > 1:
                step = MODELS[system](runs, published_network(gpus), gpus, total / gpus)
            cells += [f"{total / gpus / step * alone / on_one:.0%}", f"{total / step / 1e9:,.1f}"]
        print(f"| {gpus:,} | {' | '.join(cells)} |")


def print_check(runs: Sequence[Run], network: Network) -> None:
    print("| system | ranks | particles each | us a step: model | measured | error |")
    print("|---" * 6 + "|")
    for run in runs:
        if run.system and run.on_gpu and run.ranks > 1:
            step = MODELS[run.system](runs, network, run.ranks, run.share)
            figures = (run.ranks, run.share, step * 1e6, run.step * 1e6)
            cells = " | ".join(f"{figure:,.0f}" for figure in figures)
            print(f"| {run.system} | {cells} | {step / run.step - 1:+.0%} |")


def main(words: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--devices", type=Path, help="the output of `nbody devices`")
    options = parser.parse_args(words)
    runs = [run for path in options.files for run in read(path)]
    if options.devices:
        print_check(runs, measured_network(options.devices.read_text()))
        return
    for system in MODELS:
        if any(run.system == system for run in runs):
            print_table(runs, system)


if __name__ == "__main__":
    main()
