"""The host's loops over particles, in a system large enough for them to take threads."""

import h5py
import numpy as np

ATOMS = 4 * 26**3
THREADS = {"OMP_NUM_THREADS": 3}


def test_threads_make_read_and_write_the_same_bytes(nbody):
    for name, env in [("one", None), ("three", THREADS)]:
        nbody.call(
            "init", "kob-andersen", "--cells", 26, "--mass", "1,2", "-o", f"{name}.h5", env=env
        )
        nbody.run("one.h5", "--steps", 0, "--initial-temperature", 1, out=name, env=env)
    for file in ["{}.h5", "{}/checkpoint.h5"]:
        one, three = (nbody.directory / file.format(name) for name in ("one", "three"))
        assert one.read_bytes() == three.read_bytes()

    with h5py.File(nbody.directory / "three.h5", "r+") as file:
        atoms = file["particles/all"]
        velocities, masses = atoms["velocity/value"][0], atoms["mass"][:]
        assert np.isclose(masses @ (velocities**2).sum(axis=1), 3 * (ATOMS - 1) * 2, rtol=1e-12)
        for row in ATOMS // 2, ATOMS - 1:
            atoms["position/value"][0, row] = np.nan
    nbody.refuses("three.h5", saying=f"particle {ATOMS // 2} has position", env=THREADS)
