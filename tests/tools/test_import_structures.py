"""POSCAR, .gro, PDB, CIF and ASE's own files."""

import numpy as np
import pytest
from potentials import debian_potential
from test_import import START, imported, need_ase, refusal
from test_import_tables import survives_mutations

POSCAR = """FCC copper
3.6
1 0 0
0 1 0
0 0 1
Cu
4
Direct
0 0 0
0.5 0.5 0
0.5 0 0.5
0 0.5 0.5
"""
VELOCITIES = "0.001 0 0\n0 0.002 0\n0 0 -0.003\n0 0 0\n"

GRO = """Two ions, t= 0.0
    2
    1CU      CU    1   0.100-100.200   0.300  0.5000  0.0000 -0.2500
    2NI      NI    2   0.350   0.1001000.100 -0.2000  0.0000  0.0000
   2.00000   3.00000   4.00000   0.00000   0.00000   0.10000   0.00000   0.20000   0.30000
"""

CRYST1 = "CRYST1   20.000   30.000   40.000  90.00  90.00  90.00 P 1           1\n"
ATOM = "HETATM    1 AR    AR A   1       1.000   2.000   3.000  1.00  0.00          AR\n"

CIF = """data_alloy
_cell_length_a 3
_cell_length_b 3
_cell_length_c 3
_cell_angle_alpha 90
_cell_angle_beta 90
_cell_angle_gamma 90
_symmetry_space_group_name_H-M 'F m -3 m'
loop_
_atom_site_label
_atom_site_fract_x
_atom_site_fract_y
_atom_site_fract_z
NI1 0 0 0
O1 0.5 0.5 0.5
"""


@pytest.fixture(autouse=True)
def _ase():
    need_ase()


@pytest.fixture
def alloy():
    need_ase()
    from ase.build import bulk

    atoms = bulk("Cu", a=3.6) * (2, 2, 3)
    atoms.symbols[:5] = "Al"
    atoms.rattle(0.05)
    return atoms


@pytest.mark.parametrize("name", ["atoms.traj", "atoms.extxyz", "atoms.json"])
def test_the_momenta_of_ase_keep_their_kinetic_energy(tmp_path, alloy, name):
    alloy.set_masses(np.arange(1, 13))
    alloy.set_momenta(np.random.default_rng(1).normal(size=(12, 3)))
    alloy.write(tmp_path / name)
    system = imported(tmp_path, tmp_path / name)
    electronvolts = np.dot(system.mass, np.square(system.velocity)).sum() / 2 * 1.0364269e-4
    assert electronvolts == pytest.approx(alloy.get_kinetic_energy(), rel=1e-6)


@pytest.mark.parametrize("name", ["POSCAR", "XDATCAR", "atoms.cube", "atoms.cif", "atoms.pdb"])
def test_structures_keep_their_shape_and_elements(tmp_path, alloy, name):
    alloy.write(tmp_path / name)
    system = imported(tmp_path, tmp_path / name, *["--box", "periodic"] * ("cube" in name))
    assert system.species == [1] * 5 + [2] * 7
    assert system.mass == alloy.get_masses().tolist()
    edges = np.array(system.edges)
    np.testing.assert_allclose(edges @ edges.T, alloy.cell @ alloy.cell.T, atol=0.02)
    apart = system.position @ np.linalg.inv(edges) - alloy.get_scaled_positions()
    np.testing.assert_allclose(apart - np.rint(apart), 0, atol=1e-3)


def test_what_ase_would_pass_over_is_refused(tmp_path, alloy):
    from ase.constraints import FixAtoms

    alloy.write(tmp_path / "atoms.pdb")
    bonded = (tmp_path / "atoms.pdb").read_text() + "CONECT    1    2\n"
    assert "--drop bonds" in refusal(tmp_path, bonded, name="bonded.pdb")
    alloy.set_constraint(FixAtoms([0]))
    alloy.write(tmp_path / "POSCAR")
    assert "--drop constraints" in refusal(tmp_path, tmp_path / "POSCAR")
    cut = (tmp_path / "POSCAR").read_text()[:400]
    assert "the file ends after 3" in refusal(tmp_path, cut, name="CONTCAR")


def test_a_negative_scale_is_the_volume(nbody):
    imported(nbody.directory, POSCAR.replace("3.6", "-46.656"), name="POSCAR")
    run = nbody.run("input.h5", "--potential", debian_potential("Cu_u3.eam"), *START)
    assert run.energy["potential"] == pytest.approx(-14.1567916369, rel=1e-9)  # from LAMMPS


@pytest.mark.parametrize(
    "changes",
    [
        {"3.6": "-46.656", "Direct": "Cartesian"},
        {"3.6": "1.8 3.6 3.6", "1 0 0": "2 0 0"},
        {
            "3.6": "3.6 ! the lattice constant",
            "Direct": "Selective dynamics\n cart",
            "0\n": "0 T T T\n",
            "0.5\n": "0.5 T T T\n",
        },
        {"Cu\n": "Cu_pv/0a1b2c3d\n"},
        {"Cu\n": "CU\n", "\n": "\r\n"},
        {"copper": "Cu", "\nCu\n": "\n"},
    ],
)
def test_every_way_to_write_a_poscar(tmp_path, changes):
    text = POSCAR
    for old, new in changes.items():
        text = text.replace(old, new)
    system = imported(tmp_path, text)
    np.testing.assert_allclose(system.edges, 3.6 * np.eye(3))
    np.testing.assert_allclose(system.position[1:], 1.8 - 1.8 * np.eye(3)[::-1], atol=1e-14)
    assert (system.mass, system.velocity) == ([63.546] * 4, None)


@pytest.mark.parametrize(
    "between", ["\n", "Cartesian\n", "Lattice velocities and vectors\n1\n" + "0 0 0\n" * 6 + "\n"]
)
def test_a_contcar_brings_its_velocities(tmp_path, between):
    system = imported(tmp_path, POSCAR + between + VELOCITIES + "\n1\n2.0\n", name="CONTCAR")
    assert system.velocity == [[1, 0, 0], [0, 2, 0], [0, 0, -3], [0, 0, 0]]


def test_gromacs_frames_in_a_tilted_box(tmp_path):
    system = imported(tmp_path, GRO.replace("0.350", "0.999") + GRO)
    np.testing.assert_allclose(system.position, [[1, -1002, 3], [3.5, 1, 10001]])
    assert system.velocity == [[5, 0, -2.5], [-2, 0, 0]]
    assert system.edges == [[20, 0, 0], [1, 30, 0], [2, 3, 40]]
    assert system.mass == pytest.approx([63.546, 58.693], rel=1e-5)
    precise = "\n1\n    1AR      AR    1   0.12345   0.20000  -0.30000\n0 0 0\n"
    system = imported(tmp_path, precise, name="argon.gro")
    assert system.position[0] == pytest.approx([1.2345, 2, -3])
    assert (system.mass, system.velocity, system.edges) == ([39.948], None, None)


@pytest.mark.parametrize(
    ("residue", "names", "elements"),
    [
        ("SOL", ["OW", "HW1", "HW2"], "H,O"),
        ("CYS", ["CA", "HG", "SG", "1HB"], "C,H,S"),
        ("CA", ["CA"], "Ca"),
        ("ION", ["NA"], "Na"),
        ("CL-", ["CL-", "CL-"], "Cl"),
        ("SLAB", ["SI1", "O2", "ZN", "Ca3"], "Ca,O,Si,Zn"),
        ("LIG", ["CA", "O"], None),
        ("SOL", ["OW", "MW"], None),
        ("SOD", ["SOD"], None),
        ("MET2", ["CH4"], None),
    ],
)
def test_the_element_follows_from_the_names_of_atom_and_residue(tmp_path, residue, names, elements):
    gro = "".join(f"    1{residue:5}{name:>5}    1   0.100   0.100   0.100\n" for name in names)
    pdb = "".join(f"{ATOM[:12]}{name:4} {residue:4}{ATOM[21:66]}\n" for name in names)
    free = ("--drop", "bonds")
    for text in (f"\n{len(names)}\n{gro}2 2 2\n", CRYST1 + pdb):
        if elements:
            assert imported(tmp_path, text, *free).parameters["elements"] == elements
        else:
            assert "does not settle the element" in refusal(tmp_path, text, *free)
            system = imported(tmp_path, text, *free, "--masses", ",".join("7" for _ in names))
            assert (set(system.mass), system.parameters) == ({7}, {"units": "metal"})


def test_the_models_of_a_pdb_file_share_its_cell(tmp_path):
    models = f"MODEL 1\n{ATOM}ENDMDL\nMODEL 2\n{ATOM.replace('3.000', '4.000')}ENDMDL\nEND\n"
    system = imported(tmp_path, CRYST1 + models)
    assert (system.position, system.edges) == ([[1, 2, 4]], np.diag([20, 30, 40]).tolist())
    assert imported(tmp_path, CRYST1 + models, "--frame", 0).position == [[1, 2, 3]]
    in_bohr = imported(tmp_path, "TITLE positions{atomic_unit} cell{angstrom}\n" + CRYST1 + ATOM)
    assert (in_bohr.position[0][0], in_bohr.edges) == (pytest.approx(0.529177), system.edges)


@pytest.mark.parametrize("edge", ["    1.000", "    0.000"])
def test_the_cell_that_stands_for_none(tmp_path, edge):
    assert imported(tmp_path, "CRYST1" + 3 * edge + CRYST1[33:] + ATOM).edges is None


def test_the_capitals_of_a_cif_file(tmp_path):
    system = imported(tmp_path, "\ufeff" + CIF, name="oxide.cif")
    assert system.mass == pytest.approx([58.693] * 4 + [15.999] * 4, rel=1e-4)


@pytest.mark.parametrize("again", ["", "NI2 1 0 0\n"])
def test_a_cif_file_without_symmetry_has_each_site_once_and_inside_the_cell(tmp_path, again):
    text = CIF.replace("F m -3 m", "P 1").replace("O1 0.5", "O1 -0.25") + again
    system = imported(tmp_path, text, name="oxide.cif")
    assert system.position == pytest.approx(np.array([[0, 0, 0], [2.25, 1.5, 1.5]]))
    assert system.mass == pytest.approx([58.693, 15.999], rel=1e-4)


def test_a_partly_occupied_site_of_a_cif_file_is_refused(tmp_path):
    head = CIF.replace("F m -3 m", "P 1").partition("NI1")[0]
    text = head + "_atom_site_occupancy\nNI1 0 0 0 1\nO1 0.5 0.5 0.5 0.9\n"
    assert "--drop occupancies" in refusal(tmp_path, text, name="oxide.cif")


@pytest.mark.parametrize(
    ("text", "saying"),
    [
        (POSCAR + "Direct\n" + VELOCITIES, "per time step"),
        (POSCAR + "\n" + VELOCITIES[:-6], "the file ends"),
        (POSCAR.replace("Cu\n", ""), "chemical symbols"),
        (GRO.replace("    2\n", "    3\n"), "the file ends"),
        (CRYST1.replace("P 1       ", "P 21 21 21") + ATOM, "space group P 21 21 21"),
        (ATOM.replace("AR\n", "NA1+\n"), "--drop charges"),
        (ATOM.replace("1.00  0", "0.50  0"), "--drop occupancies"),
    ],
)
def test_what_cannot_be_honoured_is_refused_with_the_cause(tmp_path, text, saying):
    assert saying in refusal(tmp_path, text)


@pytest.mark.parametrize("text", [POSCAR, GRO, CRYST1 + ATOM], ids=["poscar", "gro", "pdb"])
def test_damage_never_ends_in_a_traceback(tmp_path, text):
    assert survives_mutations(tmp_path, text) > 30
