"""Counts each rank's messages, bytes and memory in weak scaling on CPU ranks.

Usage: python3 tools/traffic.py build/nbody
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

SYSTEMS = {
    "melt": "lj --cells 10 --steps 60",
    "water": "water --cells 1 --steps 20",
    "tree": "plummer --particles 8192 --solver tree --steps 2",
}
RANKS = (8, 27, 64)


def main(nbody: str) -> None:
    print("| system | ranks | messages a step | kB a step | host MB |\n|---|---|---|---|---|")
    for name, options in SYSTEMS.items():
        for ranks in RANKS:
            with tempfile.TemporaryDirectory() as out:
                command = [
                    "mpirun",
                    "--oversubscribe",
                    "-n",
                    str(ranks),
                    nbody,
                    "bench",
                    *options.split(),
                ]
                command += ["--per-rank", "--device", "cpu", "--no-checkpoint", "-o", out]
                environment = {**os.environ, "OMP_NUM_THREADS": "1"}
                subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=environment)
                report = json.loads(Path(out, "report.json").read_text())
            sent = report["sent_per_step"]
            figures = [
                sent["messages"]["max"],
                sent["bytes"]["max"] / 1e3,
                report["peak_memory"]["host_bytes"]["max"] / 1e6,
            ]
            print(
                f"| {name} | {ranks} | "
                + " | ".join(f"{figure:,.0f}" for figure in figures)
                + " |",
                flush=True,
            )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
