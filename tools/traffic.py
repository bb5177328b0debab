"""Counts each rank's messages, bytes and memory in weak scaling on CPU ranks.

GPUs send the same, so scaling_model.py takes the tree's traffic from the reports that this saves.

Usage: python3 tools/traffic.py build/nbody traffic.json
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

# By system, with the ranks and the particles on each.
OPTIONS = {
    "melt": "lj --steps 60",
    "water": "water --steps 20",
    "tree": "plummer --solver tree --steps 2",
    "cosmology": "cosmology --box 40 --steps 2",
}
RUNS = [
    *(("melt", ranks, 4000) for ranks in (8, 27, 64)),
    *(("water", ranks, 2187) for ranks in (8, 27)),
    *(("tree", ranks, 8192) for ranks in (4, 8, 27, 64)),
    *(("tree", ranks, 65536) for ranks in (4, 8)),
    *(("cosmology", ranks, 64000) for ranks in (8, 27)),
]


def run(nbody: str, system: str, ranks: int, particles: int) -> Any:
    with tempfile.TemporaryDirectory() as out:
        launcher = f"mpirun --oversubscribe -n {ranks}"
        words = f"bench {OPTIONS[system]} --particles {particles} --per-rank --device cpu"
        subprocess.run(
            [*launcher.split(), nbody, *words.split(), "--no-checkpoint", "-o", out],
            check=True,
            stdout=subprocess.DEVNULL,
            env={**os.environ, "OMP_NUM_THREADS": "1"},
        )
        return json.loads(Path(out, "report.json").read_text())


def main(nbody: str, output: str) -> None:
    print("| system | ranks | particles each | messages a step | kB a step | host MB |")
    print("|---" * 6 + "|")
    rows = []
    for system, ranks, particles in RUNS:
        report = run(nbody, system, ranks, particles)
        rows.append({"report": report})
        sent = report["sent_per_step"]
        figures = [ranks, particles, sent["messages"]["max"], sent["bytes"]["max"] / 1e3]
        figures.append(report["peak_memory"]["host_bytes"]["max"] / 1e6)
        print(f"| {system} | {' | '.join(f'{figure:,.0f}' for figure in figures)} |", flush=True)
    Path(output).write_text(json.dumps(rows, indent=2))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
