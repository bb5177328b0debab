"""nbody-import on water and ions."""

import h5py
import numpy as np
import pytest
from ewald import nearest
from harness import reference
from test_import import imported, need_ase, refusal
from test_import_atoms import run_lammps
from test_import_tables import survives_mutations

KCAL = 0.0433641043  # in eV, for a mole
SIDE = 12.0

# Two molecules, of which the first straddles a face and has its atoms out of order, and two ions.
DATA = """Water and salt

8 atoms
4 atom types
4 bonds
1 bond types
2 angles
1 angle types
0 12 xlo xhi
0 12 ylo yhi
0 12 zlo zhi

Masses

1 15.9994
2 1.008
3 22.99
4 35.45

Pair Coeffs # lj/cut/coul/long

1 0.1553 3.166
2 0 0
3 0.35 2.16
4 0.0128 4.83

Bond Coeffs # harmonic

1 1000 1.0

Angle Coeffs # harmonic

1 100 109.47

Atoms # full

3 7 2 0.4238 11.4835 2.5774 2 0 0 0
9 7 1 -0.8476 0.3 2 2 1 0 0
4 7 2 0.4238 1.1165 2.5774 2 1 0 0
11 7 1 -0.8476 4 4 4 0 0 0
12 7 2 0.4238 4 4.8165 4.5774 0 0 0
13 7 2 0.4238 4 3.1835 4.5774 0 0 0
1 7 3 1 7 3 9 0 0 0
2 7 4 -1 8 9 5 0 0 0

Bonds

1 1 3 9
2 1 9 4
3 1 11 12
4 1 11 13

Angles

1 1 3 9 4
2 1 12 11 13
"""
MIX = ("--mix", "arithmetic")

GRO = """Water and salt
8
    1SOL     OW    1   0.030   0.200   0.200
    1SOL    HW1    2   1.148   0.258   0.200
    1SOL    HW2    3   0.112   0.258   0.200
    2SOL     OW    4   0.400   0.400   0.400
    2SOL    HW1    5   0.400   0.482   0.458
    2SOL    HW2    6   0.400   0.318   0.458
    3NA      NA    7   0.700   0.300   0.900
    4CL      CL    8   0.800   0.900   0.500
   1.20000   1.20000   1.20000
"""


def columns(directory, *names):
    with h5py.File(directory / "input.h5") as file:
        return [file[f"particles/all/{name}"][...] for name in names]


def pairs_of(system):
    rows = np.array(system.parameters["pair"].split(","), float).reshape(-1, 5)
    return {(int(i), int(j)): tuple(rest) for i, j, *rest in rows}


def assert_rigid(oxygen, one, two, length=1, angle=109.47):
    sides = np.linalg.norm([one - oxygen, two - oxygen, one - two], axis=-1)
    base = 2 * length * np.sin(np.radians(angle / 2))
    assert np.abs(sides.T - [length, length, base]).max() < 1e-13


def test_a_data_file_gives_whole_molecules_by_its_bonds(tmp_path, capsys):
    system = imported(tmp_path, DATA, *MIX)
    position, charge, molecule = columns(tmp_path, "position", "charge", "molecule")
    assert molecule.tolist() == [1, 1, 1, 2, 2, 2, 0, 0]
    assert charge.tolist() == [0.4238, -0.8476, 0.4238, -0.8476, 0.4238, 0.4238, 1, -1]
    assert_rigid(position[[1, 3]], position[[0, 4]], position[[2, 5]])
    assert position[0] == pytest.approx([11.4835 - SIDE, 2.5774, 2], abs=1e-4)
    assert system.image[:3] == [[1, 0, 0]] * 3
    assert (system.parameters["bond_length"], system.parameters["bond_angle"]) == (1, 109.47)
    pairs = pairs_of(system)
    assert pairs[1, 3] == pytest.approx(((0.1553 * 0.35) ** 0.5 * KCAL, (3.166 + 2.16) / 2, 10))
    assert pairs[2, 4][0] == 0
    notes = capsys.readouterr().err
    assert all(each in notes for each in ("units as real", "rigid shape", "cutoff of 10"))
    geometric = pairs_of(imported(tmp_path, DATA, "--mix", "geometric", "--cutoff", 9))
    assert geometric[3, 4][1:] == pytest.approx(((2.16 * 4.83) ** 0.5, 9))


def test_molecule_ids_stand_in_for_absent_bonds(tmp_path):
    text = DATA.partition("\nBonds")[0].replace("4 bonds", "").replace("2 angles", "")
    for atom, label in [(11, 2), (12, 2), (13, 2), (1, 0), (2, 0)]:
        text = text.replace(f"\n{atom} 7 ", f"\n{atom} {label} ")
    assert imported(tmp_path, text, *MIX) == imported(tmp_path, DATA, *MIX)


def test_a_gro_file_gets_the_model_of_its_shape_and_that_models_ions(tmp_path, capsys):
    need_ase()
    system = imported(tmp_path, GRO)
    position, charge = columns(tmp_path, "position", "charge")
    assert_rigid(position[[0, 3]], position[[1, 4]], position[[2, 5]])
    assert charge.tolist() == [-0.8476, 0.4238, 0.4238] * 2 + [1, -1]
    assert system.parameters["elements"] == "Cl,H,Na,O"
    assert pairs_of(system)[3, 3] == pytest.approx((0.3526418 * KCAL, 2.159538, 10), rel=1e-6)
    assert "SPC/E" in capsys.readouterr().err

    tip3p = GRO.replace("1.148", "1.154").replace("0.112", "0.106").replace("0.258", "0.259")
    tip3p = tip3p.replace("0.482", "0.476").replace("0.318", "0.324")
    assert imported(tmp_path, tip3p).parameters["bond_angle"] == 104.52
    assert columns(tmp_path, "charge")[0][0] == -0.834

    assert "pair" not in imported(tmp_path, GRO, "--drop", "bonds").parameters


def test_a_salt_has_charges_and_a_metal_has_none(tmp_path):
    need_ase()
    salt = "\n".join(["", "2", *GRO.splitlines()[-3:]])
    imported(tmp_path, salt)
    assert columns(tmp_path, "charge")[0].tolist() == [1, -1]
    assert "pair" not in imported(tmp_path, salt.replace("CL", "NA")).parameters


def test_the_stock_box_of_gromacs_moves_only_by_its_rounding(tmp_path):
    need_ase()
    lines = reference("water/spc216.gro").read_text().splitlines()
    position = np.array(imported(tmp_path, reference("water/spc216.gro")).position)
    assert_rigid(*position.reshape(-1, 3, 3).transpose(1, 0, 2))
    written = 10 * np.array([line[20:44].split() for line in lines[2:650]], float)
    assert np.abs(nearest(position - written, 18.6206 * np.eye(3))).max() < 0.015


def test_a_data_file_gives_the_energies_of_lammps(nbody):
    imported(nbody.directory, DATA, *MIX, "--cutoff", 5.5)
    position, ids = columns(nbody.directory, "position", "id")
    moves = (
        f"set atom {n} x {x!r} y {y!r} z {z!r}"
        for n, (x, y, z) in zip(ids, (position % SIDE).tolist(), strict=True)
    )
    script = f"""
        units real
        atom_style full
        pair_style lj/cut/coul/long 5.5
        pair_modify mix arithmetic table 0
        bond_style harmonic
        angle_style harmonic
        read_data source.txt
        {chr(10).join(moves)}
        kspace_style ewald 1e-10
        run 0
        print "$(evdwl:%.17g) $(ecoul+elong:%.17g)" file energies
    """
    run_lammps(nbody.directory, script)
    dispersion, coulomb = np.loadtxt(nbody.directory / "energies") * KCAL
    tight = ("--precision", "double", "--accuracy", 1e-8)
    energy = nbody.run("input.h5", "--dt", 0.002, "--steps", 0, *tight).energy
    assert energy["coulomb"] == pytest.approx(coulomb, rel=5e-6)
    assert energy["potential"] - energy["coulomb"] == pytest.approx(dispersion, rel=1e-7)


METHANE = (
    "    5MET     C1    9   0.100   0.100   0.900\n    5MET     H1   10   0.100   0.100   1.000\n"
)
FOUR_SITES = "    2SOL     MW    7   0.400   0.400   0.415\n    3NA "


@pytest.mark.parametrize(
    ("text", "saying"),
    [
        (DATA.replace("4 1 11 13", "4 1 11 4"), "not all those of molecules of three atoms"),
        (DATA.replace("4 1 11 13", "4 1 11 14"), "not under Atoms"),
        (DATA.replace("2 angles", "2 angles\n1 dihedrals"), "1 dihedrals"),
        (DATA.replace("13 7 2 0.4238", "13 7 2 0.4"), "not all alike"),
        (
            DATA.replace("4.8165 4.5774", "4.9 4.7").replace("3.1835 4.5774", "3.2 4.5"),
            "rigid shape",
        ),
        (DATA.replace("2.5774", "2").replace("4.5774", "4"), "shape of water"),
        (DATA.replace("coul/long", "tip4p/long"), "TIP4P"),
        (DATA.replace("-0.8476", "-1.1128"), "TIP4P"),
        (DATA.replace("1 0.1553", "1 0.65"), "--units"),
        (DATA.replace("coul/long", "coul/cut"), "--drop coefficients"),
        (DATA, "--mix"),
        (GRO.replace("\n8\n", "\n10\n").replace("    4CL", METHANE + "    4CL"), "residue MET"),
        (GRO.replace("\n8\n", "\n9\n").replace("    3NA ", FOUR_SITES), "residue SOL"),
        (GRO.replace("NA", "MG"), "residue MG"),
        (GRO.replace("0.258", "0.268").replace("0.458", "0.468"), "neither SPC/E nor TIP3P"),
        (GRO.replace("1.20000", "0.00000"), "neither SPC/E nor TIP3P"),
    ],
    ids=lambda value: value if len(value) < 60 else "",
)
def test_other_molecules_are_refused_by_name(tmp_path, text, saying):
    need_ase()
    assert saying in refusal(tmp_path, text, *(() if saying == "--mix" else MIX))


@pytest.mark.parametrize(
    "text", [DATA.replace("4.83", "3.166").replace("2.16", "3.166"), GRO], ids=["data", "gro"]
)
def test_damage_never_ends_in_a_traceback(tmp_path, text):
    need_ase()
    assert survives_mutations(tmp_path, text, 100) > 20
