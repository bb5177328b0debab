"""Makes the inputs in this folder.

Usage: python3 inputs/make.py build/nbody DIRECTORY
"""

import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np

GENERATED = {
    "melt": "lj --cells 10 --steps 1000 --log-every 100",
    "kob-andersen": "kob-andersen --cells 5 --steps 1000 --log-every 100 --thermostat nose-hoover",
    "droplet": "droplet --cells 8 --steps 2000 --log-every 200",
    "copper": "eam --cells 6 --steps 500 --log-every 100",
    "water": "water --particles 2187 --steps 500 --log-every 100",
    "plummer": "plummer --particles 2048 --log-every 32",
    "galaxies": "galaxies --particles 4096 --log-every 100",
    "cold-collapse": "cold-collapse --particles 2048 --log-every 64",
    "cosmology": "cosmology --particles 4096 --box 32 --log-every 50",
}

# Mass, position and velocity. The orbit of Chenciner and Montgomery, with Simo's digits.
FIGURE_EIGHT = [
    [1, -0.97000436, 0.24308753, 0, -0.466203685, -0.43236573, 0],
    [1, 0.97000436, -0.24308753, 0, -0.466203685, -0.43236573, 0],
    [1, 0, 0, 0, 0.93240737, 0.86473146, 0],
]
FIGURE_EIGHT_PERIOD = 6.32591398

# The Sun and the giant planets of the Computer Language Benchmarks Game, in AU and years, with
# masses times G.
PLANETS = """
39.47841760435743 0.0 0.0 0.0
    -0.00038766340719874267 -0.0032753590371765707 2.3935734080003e-05
0.03769367487038949 4.841431442464721 -1.1603200440274284 -0.10362204447112311
    0.606326392995832 2.81198684491626 -0.02521836165988763
0.011286326131968767 8.34336671824458 4.124798564124305 -0.4035234171143214
    -1.0107743461787924 1.8256623712304119 0.008415761376584154
0.0017237240570597112 12.894369562139131 -15.111151401698631 -0.22330757889265573
    1.0827910064415354 0.8687130181696082 -0.010832637401363636
0.0020336868699246304 15.379697114850917 -25.919314609987964 0.17925877295037118
    0.979090732243898 0.5946989986476762 -0.034755955504078104
"""


def write_bodies(path: Path, rows: object, dt: float, steps: int) -> None:
    table = np.reshape(np.array(rows, dtype=float), (-1, 7))
    with h5py.File(path, "w") as file:
        group = file.create_group("particles/all")
        group["mass"], group["position"], group["velocity"] = (
            table[:, 0],
            table[:, 1:4],
            table[:, 4:],
        )
        group.create_group("box").attrs["boundary"] = ["none"] * 3
        file.create_group("parameters/nbody").attrs.update(
            interaction="gravity", dt=dt, steps=steps
        )


def main(nbody: str, directory: Path) -> None:
    for name, options in GENERATED.items():
        command = [nbody, "init", *options.split(), "--overwrite", "-o", f"{directory}/{name}.h5"]
        subprocess.run(command, check=True)
    write_bodies(directory / "figure-eight.h5", FIGURE_EIGHT, FIGURE_EIGHT_PERIOD / 10000, 10000)
    write_bodies(directory / "outer-solar-system.h5", PLANETS.split(), 0.01, 100000)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(sys.argv[1], Path(sys.argv[2]))
