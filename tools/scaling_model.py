"""A MODEL of the melt and of water on up to 1,024 GPUs, from one GPU's benchmark.

None of it is a measurement.

Usage: python3 tools/scaling_model.py benchmark.json
"""

import json
import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

GPUS_PER_NODE = 8
# Published, in bytes a second each way: NVLink 4, and one 400 Gb/s InfiniBand port for each GPU.
NVLINK, INFINIBAND = 450e9, 50e9
# Assumed.
LINK_EFFICIENCY = 0.8
NVLINK_LATENCY, INFINIBAND_LATENCY, MPI_ROUND = 10e-6, 25e-6, 2e-6
# A rebuild sends 12 bytes for each ghost and a step 16. A rank has 26 neighbours.
GHOST_SHARE, NEIGHBOURS = 12 / 16, 26
# In sigma: a tile that touches a face waits for the halo.
BOUNDARY_DEPTH, DENSITY = 7.0, 0.8442
# Of water, in angstrom: its atoms' density, and the depth of the halo, with the skin.
WATER_DENSITY, WATER_HALO = 0.1, 11.0
WATER_GHOST_BYTES = 16  # for each atom
# Assumed: what each message adds to an exchange. Measured: the share of the modes that is kept.
MESSAGE, MODES_KEPT = 0.3e-6, 0.75


@dataclass(frozen=True)
class Measured:
    atoms: float
    step: float
    rebuilds_per_step: float
    rebuild: float
    bytes_per_step: float
    mesh_points: float


def read(path: Path) -> dict[str, Measured]:
    measured = {}
    for row in json.loads(path.read_text()):
        report = row["report"]
        if not row["name"].startswith(("lj", "water")):
            continue
        frequency = report["rebuilds"] / report["steps_run"]
        seconds = sum(report["phases"][phase]["max"] for phase in ("migrate", "lists"))
        rebuild = seconds / report["steps_timed"] / frequency
        atoms, sent = report["particles"], report["sent_per_step"]["bytes"]["max"]
        points = math.prod(report["pme"]["mesh"]) if report.get("pme") else 0
        step = atoms / report["rate"]
        measured[row["name"]] = Measured(atoms, step, frequency, rebuild, sent, points)
    return measured


def between(runs: list[Measured], field: str, atoms: float) -> float:
    """Along the power law through the two nearest runs, or by volume and surface past the last."""
    if atoms > runs[-1].atoms:
        growth = {"step": 1, "rebuild": 1, "bytes_per_step": 2 / 3, "rebuilds_per_step": 0}[field]
        return float(getattr(runs[-1], field) * (atoms / runs[-1].atoms) ** growth)
    low, high = sorted(runs, key=lambda run: abs(math.log(run.atoms / atoms)))[:2]
    exponent = math.log(getattr(high, field) / getattr(low, field)) / math.log(
        high.atoms / low.atoms
    )
    return float(getattr(low, field) * (atoms / low.atoms) ** exponent)


def melt_step(measured: dict[str, Measured], atoms: float, gpus: int) -> float:
    share = atoms / gpus
    inside = [measured[f"lj-{size}-loopback"] for size in ("32k", "256k", "2m")]
    step, rebuild, sent, frequency = (
        between(inside, field, share)
        for field in ("step", "rebuild", "bytes_per_step", "rebuilds_per_step")
    )
    # The fastest of all atoms sets the time between rebuilds, and grows as the root of log N.
    more = math.sqrt((math.log(atoms) + 1.5) / (math.log(share) + 1.5))
    one_node = gpus <= GPUS_PER_NODE
    latency = NVLINK_LATENCY if one_node else INFINIBAND_LATENCY
    # Bisection gives a node's ranks a brick of 2 x 2 x 2, so half of each one's faces leave it.
    transfer = (sent / NVLINK if one_node else sent / 2 / INFINIBAND) / LINK_EFFICIENCY
    interior = max(0.0, 1 - 2 * BOUNDARY_DEPTH / math.pow(share / DENSITY, 1 / 3)) ** 3
    exposed = max(0.0, latency + transfer - interior * (step - frequency * rebuild))
    # A rebuild waits for leavers and ghosts, for the neighbours' counts of each (taken to cost as
    # much as a collective among that many), and for two reductions.
    rounds = 2 * math.log2(min(gpus, NEIGHBOURS)) + 2 * math.log2(gpus)
    waits = 2 * latency + GHOST_SHARE * transfer + MPI_ROUND * rounds
    return step + exposed + frequency * ((more - 1) * rebuild + more * waits)


def exchange(gpus: int, messages: float, size: float) -> float:
    """With nothing to hide it, and with all bytes on the slower link."""
    latency, rate = (
        (NVLINK_LATENCY, NVLINK) if gpus <= GPUS_PER_NODE else (INFINIBAND_LATENCY, INFINIBAND)
    )
    return latency + MESSAGE * messages + size / rate / LINK_EFFICIENCY


def water_step(measured: dict[str, Measured], atoms: float, gpus: int) -> float:
    share = atoms / gpus
    runs = [measured[f"water-{size}"] for size in ("17k", "140k", "1m")]
    step, frequency = (between(runs, field, share) for field in ("step", "rebuilds_per_step"))
    side = math.pow(share / WATER_DENSITY, 1 / 3)
    ghosts = WATER_DENSITY * ((side + 2 * WATER_HALO) ** 3 - side**3)
    halo = exchange(gpus, min(gpus - 1, NEIGHBOURS), WATER_GHOST_BYTES * ghosts)
    # The mesh goes from patches to pencils, through one or two transposes, and back.
    points = share * runs[-1].mesh_points / runs[-1].atoms
    partners = [gpus] if gpus <= GPUS_PER_NODE else [math.sqrt(gpus)] * 2
    patch = (math.pow(points, 1 / 3) + 6) ** 3
    mesh = exchange(gpus, math.pow(gpus, 1 / 3) + 3, 4 * patch)
    mesh += sum(exchange(gpus, n - 1, 4 * points * MODES_KEPT * (1 - 1 / n)) for n in partners)
    rebuild = 2 * halo + MPI_ROUND * 2 * math.log2(gpus * min(gpus, NEIGHBOURS))
    return step + halo + 2 * mesh + frequency * rebuild


def print_table(step_of: Callable[[float, int], float], small: Measured, large: Measured) -> None:
    weak, strong = small.atoms, large.atoms
    heads = [
        f"weak, {weak:,.0f} each",
        "G atom-steps/s",
        f"strong, {strong:,.0f}",
        "G atom-steps/s",
    ]
    print("| GPUs (model) | " + " | ".join(heads) + " |")
    print("|---|---|---|---|---|")
    for gpus in (1, 8, 64, 256, 1024):
        cells = []
        for atoms, alone in ((weak * gpus, small), (strong, large)):
            rate = atoms / (alone.step if gpus == 1 else step_of(atoms, gpus))
            cells += [f"{rate / gpus / (alone.atoms / alone.step):.0%}", f"{rate / 1e9:,.1f}"]
        print(f"| {gpus:,} | " + " | ".join(cells) + " |")


def main(path: Path) -> None:
    measured = read(path)
    systems = [
        ("the melt", melt_step, "lj-2m", "lj-64m"),
        ("water", water_step, "water-1m", "water-30m"),
    ]
    for title, step_of, small, large in systems:
        if large in measured:
            print(f"\n{title}:\n")
            print_table(partial(step_of, measured), measured[small], measured[large])


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
