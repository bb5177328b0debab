"""Data files from LAMMPS's examples: each is read as LAMMPS reads it, or gets its true reason."""

from pathlib import Path

import numpy as np
import pytest
from harness import skip_unless
from systems import lennard_jones
from test_import import imported, refusal
from test_import_atoms import assert_holds, run_lammps

EXAMPLES = Path("/usr/share/lammps/examples")

# With the atom style that the example's script sets. None of these files names it.
READ = {
    "PACKAGES/atc/hardy/nvt.data": "atomic",
    "PACKAGES/edip/data.SiC": "atomic",
    "airebo/data.airebo": "atomic",
    "comb/data.m-HfO2": "charge",
    "PACKAGES/phonon/dynamical_matrix_command/Silicon/lmp_bank/silicon_8.lmp": "full",
    "reaxff/HNS/data.hns-equil": "charge",
    "rigid/data.rigid": "atomic",
}
SCRIPT = """
clear
atom_style {style}
box tilt large
pair_style zero 2.5 nocoeff
read_data {path} nocoeff
{masses}
pair_style lj/cut 2.5
pair_coeff * * 1 1
neigh_modify one 20000 page 400000
thermo_modify norm no
run 0
print "$(pe:%.17g)" file {number}.energy
write_dump all custom {number}.dump id type mass xu yu zu vx vy vz modify sort id format float %.17g
"""


def example(name):
    skip_unless((EXAMPLES / name).exists(), f"{name} of the package lammps-examples")
    return EXAMPLES / name


def test_files_give_the_atoms_and_the_energy_of_lammps(tmp_path):
    script = ""
    for number, (name, style) in enumerate(READ.items()):
        masses = "" if "Masses" in example(name).read_text() else "mass * 1"
        script += SCRIPT.format(style=style, path=example(name), masses=masses, number=number)
    run_lammps(tmp_path, script)
    for number, name in enumerate(READ):
        system = imported(tmp_path, example(name), "--drop", "charges,coefficients")
        rows = np.loadtxt(tmp_path / f"{number}.dump", skiprows=9)
        assert_holds(system, rows[:, :3], rows[:, 3:6], rows[:, 6:])
        _, energy, _ = lennard_jones(np.array(system.position), np.array(system.edges), 2.5)
        assert energy == pytest.approx(np.loadtxt(tmp_path / f"{number}.energy"), rel=1e-9), name


@pytest.mark.parametrize(
    ("name", "saying"),
    [
        ("PACKAGES/awpmd/data.h_molecule", "wavepacket"),
        ("PACKAGES/dpd-react/dpd-vv/data.dpd", "dpd"),
        ("PACKAGES/eff/H/data.h_atom.ang", "electron"),
        ("PACKAGES/eff/CH4/data.ch4", "electron"),
        ("PACKAGES/eff/fixed-core/C2H6/data.C2H6fc.ang", "electron"),
        ("PACKAGES/ees/Data_wall", "ellipsoid"),
        ("PACKAGES/latboltz/polymer/data.polymer", "hybrid"),
        ("PACKAGES/mesont/data.bundle", "mesont"),
        ("ASPHERE/line/data.line", "'line'"),
        ("body/data.cubes", "'body'"),
        ("micelle/data.micelle", "has bonds"),
        ("template/h2o-co2.data", "hybrid"),
        ("melt/in.melt", "input script"),
    ],
)
def test_the_others_get_their_true_reason(tmp_path, name, saying):
    assert saying in refusal(tmp_path, example(name)).replace(name, "")
