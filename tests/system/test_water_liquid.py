"""Liquid SPC/E against LAMMPS and the literature."""

import numpy as np
import pytest
from ewald import pairs_within
from harness import long_run, read_frame
from lammps import run_script
from waters import KJ_PER_MOL, as_solution, displacement, lammps_script

# Debian's LAMMPS gave these for 512 molecules at 298 K and 0.998 g/cm^3, in 60 ps of
# lammps_script() with pppm 1e-5, fix shake and fix nvt. The pressure is good to 28 bar, and the
# oxygens' g(r) is over the 0.2 A from each distance on.
PRESSURE = -61
PAIR_DISTRIBUTION = {
    2.4: 0.269,
    2.6: 2.593,
    2.8: 2.028,
    3.2: 0.818,
    4.4: 1.111,
    5.6: 0.906,
    6.8: 1.046,
}


def test_twenty_steps_beside_lammps(nbody):
    """Its virial has the constraint forces of the coming step, which are ours to order dt^2."""
    nbody.call("init", "water", "--particles", 192, "-o", "made.h5")
    system = as_solution(nbody.directory / "made.h5")
    script = lammps_script(nbody.directory, system, "ewald 1e-9")
    script += ["pair_modify table 0", "fix nve all nve", "fix rigid all shake 1e-12 100 0 b 1 a 1"]
    script += ["timestep 0.0005", "run 20", 'print "$(pe:%.17g) $(press:%.17g)" file thermo']
    script += ["write_dump all custom dump x y z modify sort id format float %.17g"]
    run_script(nbody.directory, script)
    energy, pressure = np.loadtxt(nbody.directory / "thermo")
    theirs = system._replace(position=np.loadtxt(nbody.directory / "dump", skiprows=9))

    path = system.write(nbody.directory / "in.h5")
    results = nbody.run(path, "--tail", "--dt", 0.0005, "--steps", 20, "--accuracy", 1e-7)
    assert np.abs(displacement(theirs, results.frame["position"])).max() < 1e-5
    assert results.energy["potential"] == pytest.approx(energy, rel=1e-5)
    assert results.report["pressure"] == pytest.approx(pressure, abs=20)


@long_run
def test_energy_pressure_and_structure(device, nbody):
    """Hummer and others found -46.82 kJ/mol at 298 K. A CPU has time for a rough check only."""
    molecules, steps, slack = (512, 60000, 1) if device == "gpu" else (125, 4000, 3)
    words = ["--particles", 3 * molecules, "--steps", steps, "--log-every", 20]
    words += ["--thermostat", "nose-hoover", "--temperature", 298, "--snapshot-every", steps // 20]
    results = nbody.run("bench", "water", *words)
    energy = KJ_PER_MOL * np.mean(results.column("potential")) / molecules
    assert energy == pytest.approx(-46.82, abs=0.15 * slack)
    assert np.mean(results.column("pressure")) == pytest.approx(PRESSURE, abs=100 * slack)

    edges = as_solution(results.checkpoint).edges
    frames = [read_frame(path)["position"][::3] for path in results.path.glob("snapshot-*.h5")]
    pairs = [apart for oxygens in frames for *_, apart in pairs_within(oxygens, edges, 7)]
    distances = np.linalg.norm(np.vstack(pairs), axis=1)
    for near, theirs in PAIR_DISTRIBUTION.items():
        found = ((distances >= near) & (distances < near + 0.2)).sum() / len(frames)
        shell = 4 / 3 * np.pi * ((near + 0.2) ** 3 - near**3) / np.linalg.det(edges)
        ours = found / (molecules * (molecules - 1) * shell)
        assert ours == pytest.approx(theirs, abs=0.05 * slack), near
