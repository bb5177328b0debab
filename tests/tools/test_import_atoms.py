"""Files of atoms, written by the real LAMMPS and the real ASE where they can write them."""

import subprocess

import numpy as np
import pytest
from harness import environment, program
from systems import lennard_jones
from test_import import LJ, imported, need_ase, refusal
from test_import_tables import survives_mutations

# A hot mixture in a tilted box away from the origin, run until atoms have crossed its faces.
LAMMPS_INPUT = """
clear
shell mkdir {name}
shell cd {name}
units real
atom_style {style}
lattice fcc 5.4
region box prism -1 2 1 4 -2 1 1 -1 -1
create_box 2 box
create_atoms 1 box
set atom 1*30 type 2
mass 1 39.95
mass 2 20.18
velocity all create 300 1
pair_style lj/cut 7
pair_coeff * * 0.238 3.4
pair_coeff 1 2 {unlike}
fix nve all nve
timestep 4
dump plain all custom 100 plain.dump id type mass x y z ix iy iz vx vy vz
dump unwrapped all custom 100 unwrapped.dump id type mass xu yu zu ix iy iz vx vy vz
dump scaled all custom 100 scaled.dump id type mass xs ys zs ix iy iz vx vy vz
dump_modify plain units yes format float %.17g
dump_modify unwrapped units yes format float %.17g
dump_modify scaled units yes format float %.17g
run 200
print "$(pe:%.17g) $(temp:%.17g)" file answer.txt
write_data atoms.data {options}
shell cd ..
"""

DATA = """Two atoms

2 atoms
2 atom types
0 4 xlo xhi
0 5 ylo yhi
-1 5 zlo zhi

Masses

2 3.5 # heavy
1 1.5

Atoms

9 2 1 2 3 0 -1 2
4 1 3 2 1 0 0 0

Velocities

4 0 0 -1
9 0.5 0 0
"""

EXTENDED = """2
Lattice="9 0 0 1 8 0 2 3 7" Properties=species:S:1:pos:R:3:velo:R:3 pbc="T T T"
O 0 1 2 0.001 0 0
H 3 4 5 0 -0.002 0
"""

DUMP = """ITEM: TIMESTEP
0
ITEM: NUMBER OF ATOMS
1
ITEM: BOX BOUNDS pp pp pp
0 4
0 4
0 4
ITEM: ATOMS id type xs ys zs
1 1 0.25 0.5 0.75
"""


# Atoms in a plane, whose box is thinner than the cutoff.
FLAT_INPUT = """
clear
dimension 2
lattice hex 0.7
region box block 0 5 0 3 -0.25 0.25
create_box 1 box
create_atoms 1 box
mass 1 1
displace_atoms all random 0.1 0.1 0 1
pair_style lj/cut 2.5
pair_coeff * * 1 1
thermo_modify norm no
run 0
print "$(pe:%.17g)" file answer.txt
write_data flat.data nocoeff
write_dump all custom flat.dump id type x y modify format float %.17g
write_dump all custom scaled.dump id type xs ys modify format float %.17g
write_dump all atom atom.dump modify scale no format line "%d %d %.17g %.17g %.17g"
"""


def run_lammps(directory, script):
    words = [program("lmp"), "-screen", "none", "-log", "none"]
    subprocess.run(words, input=script, text=True, cwd=directory, env=environment(), check=True)


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """A directory for each atom style and one for a mixture, all from one start of LAMMPS."""
    cases = [(style, style, "0.238 3.4", "") for style in ("atomic", "charge", "full")]
    script = "".join(
        LAMMPS_INPUT.format(name=name, style=style, unlike=unlike, options=options)
        for name, style, unlike, options in [*cases, ("mixture", "atomic", "0.3 3.1 6", "pair ij")]
    )
    directory = tmp_path_factory.mktemp("lammps")
    run_lammps(directory, script + FLAT_INPUT)
    return directory


@pytest.mark.parametrize("style", ["atomic", "charge", "full"])
def test_a_data_file_in_real_units_gives_the_state_that_lammps_had(nbody, written, style):
    kilocalories, kelvin = np.loadtxt(written / style / "answer.txt")
    text = (written / style / "atoms.data").read_text()
    system = imported(nbody.directory, text, "--units", "real")
    run = nbody.run("input.h5", *LJ, "--cutoff", 7)
    assert run.energy["potential"] * 23.060548 == pytest.approx(kilocalories, rel=1e-7)
    # LAMMPS's constants for the two systems agree to six digits.
    assert run.report["temperature"] == pytest.approx(kelvin, rel=1e-5)
    unnamed = text.replace(f"Atoms # {style}", "Atoms")
    assert imported(nbody.directory, unnamed, "--units", "real") == system


def test_a_mixture_brings_its_pair_coefficients(nbody, written):
    kilocalories, _ = np.loadtxt(written / "mixture/answer.txt")
    imported(nbody.directory, written / "mixture/atoms.data", "--units", "real")
    run = nbody.run("input.h5", *LJ)
    assert run.energy["potential"] * 23.060548 == pytest.approx(kilocalories, rel=1e-7)


@pytest.mark.parametrize("name", ["atoms.data", "plain.dump", "unwrapped.dump", "scaled.dump"])
def test_dumps_and_the_data_file_agree_on_the_unwrapped_positions(tmp_path, written, name):
    rows = np.loadtxt((written / "atomic/unwrapped.dump").read_text().splitlines()[-108:])
    rows = rows[np.argsort(rows[:, 0])]
    assert rows[:, 6:9].any()
    system = imported(tmp_path, written / "atomic" / name, "--units", "real")
    assert_holds(system, rows[:, :3], rows[:, 3:6], 1000 * rows[:, 9:])


def assert_holds(system, ids_types_and_masses, unwrapped, velocity):
    order = np.argsort(system.id)
    zeros = np.zeros_like(unwrapped)
    labels = np.transpose([system.id, system.species, system.mass or np.ones(len(order))])
    position = system.position + np.array(system.image or zeros) @ system.edges
    np.testing.assert_array_equal(labels[order], ids_types_and_masses)
    np.testing.assert_allclose(position[order], unwrapped, rtol=1e-14, atol=1e-11)
    np.testing.assert_allclose(np.array(system.velocity or zeros)[order], velocity, rtol=1e-14)


@pytest.mark.parametrize("name", ["flat.data", "flat.dump", "scaled.dump", "atom.dump"])
def test_two_dimensions_keep_their_energy(tmp_path, written, name):
    system = imported(tmp_path, written / name)
    _, energy, _ = lennard_jones(np.array(system.position), np.array(system.edges), 2.5)
    assert energy == pytest.approx(np.loadtxt(written / "answer.txt"), rel=1e-12)
    assert imported(tmp_path, written / name, "--box", "periodic").edges[2][2] < 1


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Atoms\n\n", "Atoms # id type x y z\n\n"),
        ("Atoms\n\n", "Atoms\natom-ID atom-type x y z\n"),
        ("Velocities\n\n", "Velocities\nid vx vy vz\n"),
        ("Masses\n\n", "Masses\n"),
        ("Two atoms", "Atoms"),
        (" ", "\u00a0"),
        ("\n", " \r\n  "),
    ],
)
def test_captions_and_spacing_change_nothing(tmp_path, old, new):
    assert imported(tmp_path, DATA.replace(old, new)) == imported(tmp_path, DATA)


def test_a_dump_with_no_break_spaces_or_columns_of_its_own(tmp_path):
    assert imported(tmp_path, DUMP.replace(" ", "\u00a0")).position == [[1, 2, 3]]
    own = DUMP.replace("xs ys zs", "c_r[1] c_r[2] c_r[3]")
    assert imported(tmp_path, own, "--columns", "id,type,x,y,z").position == [[0.25, 0.5, 0.75]]


def test_the_sections_of_a_data_file_are_matched_by_id_and_type(tmp_path):
    system = imported(tmp_path, DATA)
    assert (system.id, system.species, system.mass) == ([9, 4], [2, 1], [3.5, 1.5])
    assert system.position == [[1, 2, 3], [3, 2, 1]]
    assert system.velocity == [[0.5, 0, 0], [0, 0, -1]]
    assert system.image == [[0, -1, 2], [0, 0, 0]]
    assert (system.edges, system.parameters) == (np.diag([4, 5, 6]).tolist(), {})


def test_what_newer_versions_of_lammps_write(tmp_path):
    need_ase()
    text = (
        DATA.replace("Two atoms", "LAMMPS data file, timestep = 0, units = metal")
        .replace("0 4 xlo xhi\n0 5 ylo yhi", "4 1 0 avec\n0 5 1 bvec\n1 0 6 cvec")
        .replace("-1 5 zlo zhi", "0 0 0 abc origin")
        .replace("Masses\n\n2", "Atom Type Labels\n\n1 Ni\n2 Cu\n\nMasses\n\nCu")
        .replace("9 2 1", "9 Cu 1")
    )
    system = imported(tmp_path, text)
    assert (system.species, system.mass) == ([2, 1], [3.5, 1.5])
    assert system.edges == [[4, 1, 0], [0, 5, 1], [1, 0, 6]]
    assert system.parameters == {"units": "metal", "elements": "Ni,Cu"}
    assert "is in metal units, not real" in refusal(tmp_path, text, "--units", "real")


def test_bonds_and_charges_are_dropped_only_on_request(tmp_path, capsys):
    text = DATA.replace("2 atoms", "2 atoms\n1 bonds").replace("9 2 1", "9 1 2 -0.8 1")
    text = text.replace("4 1 3", "4 1 1 0.8 3") + "\nBonds\n\n1 1 4 9\n"
    assert "--drop bonds,charges" in refusal(tmp_path, text)
    assert "--drop bonds,charges" in refusal(tmp_path, text, "--drop", "bonds")
    assert imported(tmp_path, text, "--drop", "bonds,charges") == imported(tmp_path, DATA)
    assert "dropped the bonds and charges" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "saying"),
    [
        (DATA.replace("2 atoms", "3 atoms"), "declares 3 atoms, but has 2"),
        (DATA.replace("4 0 0 -1", "5 0 0 -1"), "the same ids"),
        (DATA.replace("9 2 1", "9 3 1"), "types outside 1 to 2"),
        (DATA.replace("0 5 ylo yhi", ""), "no line 'ylo yhi'"),
        (DATA.replace("9 2 1", "9 2 1 1").replace("4 1 3", "4 1 1 3"), "charge|molecular"),
        (DATA.replace("Atoms", "Atoms # peri"), "atom style 'peri'"),
        (DATA + "\nPair Coeffs # morse\n\n1 1 2 3\n2 1 2 3\n", "--drop coefficients"),
        (DATA.replace("1 2 3 0 -1 2", "1.0 0 0.0 0.0 0.0 0.0"), "atom style 'electron"),
        (DATA.replace("2 atoms", "2 atoms\n2 ellipsoids"), "style 'ellipsoid'"),
        (DATA + "\nCharges\n\n4 1\n9 -1\n", "--drop charges"),
        (DUMP.replace("zs", "zs q").replace("0.75", "0.75 -1"), "--drop charges"),
        (DUMP.replace("zs", "zs radius").replace("0.75", "0.75 1"), "--drop shapes"),
        (DUMP.replace(" zs", "").replace(" 0.75", ""), "dump z too"),
        (DUMP.replace("ATOMS", "ENTRIES"), "style local"),
        (DUMP.replace("pp pp pp", "pp pp fs"), "periodic in some directions"),
        (DUMP + DUMP[:-20], "--frame -2"),
        (EXTENDED.replace("T T T", "T T F"), "--box periodic"),
        (EXTENDED.replace("T T T", "True True False"), "--box periodic"),
        ("1\n# CELL(abcABC): 9 9 9 90 90 90\nH 0 0 0\n", "positions{bohr}"),
        ("1\ncoordinates in bohr\nH 0 0 0\n", "positions{bohr}"),
        ("1\n# CELL(abcABC): 9 9 9 90 90 90 forces{atomic_unit}\nH 0 0 0\n", "holds forces"),
        (EXTENDED.replace("0.001", "1.0"), "--velocity-unit"),
        (EXTENDED.replace("velo", "velocities"), "--velocity-unit"),
        (EXTENDED.replace("2 3 7", "2 3"), "correct Lattice"),
        (EXTENDED.replace("2 3 7", "2 3 0"), "no volume"),
        (EXTENDED.replace("velo:R:3", "charge:R:1:b:R:2"), "--drop charges"),
        ("1\nProperties=species:S:1:pos:R:3:move_mask:L:1\nH 0 0 0 F\n", "--drop constraints"),
        (EXTENDED.replace("2\n", "3\n", 1), "the file ends"),
        ("1\n\nAr 0 0 0 1 1 1\n", "--columns element,x,y,z,skip,skip,skip"),
    ],
)
def test_what_cannot_be_honoured_is_refused_with_the_cause(tmp_path, text, saying):
    need_ase()
    assert saying in refusal(tmp_path, text)


def test_extended_xyz_in_the_units_of_quip_and_gpumd(tmp_path):
    need_ase()
    system = imported(tmp_path, EXTENDED)
    assert system.edges == [[9, 0, 0], [1, 8, 0], [2, 3, 7]]
    assert system.velocity == [[1, 0, 0], [0, -2, 0]]
    assert (system.species, system.parameters) == ([2, 1], {"units": "metal", "elements": "H,O"})
    assert system.mass == pytest.approx([15.999, 1.008])
    gpumd = (
        EXTENDED.replace("Lattice=", "lattice = ").replace("Prop", "prop").replace("velo", "vel")
    )
    assert imported(tmp_path, gpumd) == system
    as_written = [[0.001, 0, 0], [0, -0.002, 0]]
    assert imported(tmp_path, EXTENDED, "--velocity-unit", "A/ps").velocity == as_written
    reduced = imported(tmp_path, EXTENDED, "--units", "reduced")
    assert (reduced.velocity, reduced.mass) == (as_written, None)


@pytest.mark.parametrize(
    "lattice",
    ["[[9,0,0],[1,8,0],[2,3,7]]", "[ [9, 0, 0], [1, 8, 0], [2, 3, 7] ]", "{9 0 0 1 8 0 2 3 7}"],
)
def test_every_spelling_of_the_lattice(tmp_path, lattice):
    need_ase()
    text = EXTENDED.replace('"9 0 0 1 8 0 2 3 7"', f'{lattice} note="was pbc=F"')
    assert imported(tmp_path, text.replace('"T T T"', "[T,T,T]")) == imported(tmp_path, EXTENDED)


@pytest.mark.parametrize(
    ("stated", "distance", "edge"),
    [
        ("positions{atomic_unit} cell{atomic_unit}", 3.757158, 10.583544),
        ("Traj: positions{angstrom}", 7.1, 10.583544),
        ("x_centroid{angstrom} cell{angstrom}", 7.1, 20),
    ],
)
def test_the_units_and_the_cell_of_i_pi(tmp_path, stated, distance, edge):
    need_ase()
    text = f"2\n# CELL(abcABC): 20 20 20 90 90 90 Step: 0 {stated}\nAr 0 0 0\nAr 7.1 0 0\n"
    system = imported(tmp_path, text)
    assert system.position[1] == pytest.approx([distance, 0, 0])
    np.testing.assert_allclose(system.edges, edge * np.eye(3), atol=1e-6)


def test_deuterium_is_heavy_hydrogen(tmp_path):
    need_ase()
    system = imported(tmp_path, "2\n\nD 0 0 0\nPD 2 0 0\n", "--box", 9)
    assert system.mass == pytest.approx([2.0141, 106.42], rel=1e-5)
    assert system.parameters["elements"] == "H,Pd"


def test_masses_in_the_unit_of_quip(tmp_path):
    need_ase()
    text = "1\nProperties=Z:I:1:pos:R:3:mass:R:1\n14 0 0 0 2910.8578\n"
    assert imported(tmp_path, text).mass == pytest.approx([28.0855], rel=1e-5)


def test_plain_xyz_with_any_labels_takes_a_box_and_masses(tmp_path):
    need_ase()
    frame = "2\nstep {0}\nB 0 0 {0}\nA 1 1 1\n"
    text = frame.format(1) + frame.format(2)
    system = imported(tmp_path, text, "--box", "4,5,6", "--masses", "1,3")
    assert system.position == [[0, 0, 2], [1, 1, 1]]
    assert (system.species, system.mass, system.parameters) == ([2, 1], [3, 1], {})
    assert system.edges == np.diag([4, 5, 6]).tolist()
    first = imported(tmp_path, text.replace("B", "7").replace("A", "3"), "--frame", 0)
    assert (first.position[0], first.species, first.edges) == ([0, 0, 1], [7, 3], None)


@pytest.mark.parametrize("text", [DATA, EXTENDED, DUMP], ids=["data", "xyz", "dump"])
def test_damage_never_ends_in_a_traceback(tmp_path, text):
    need_ase()
    assert survives_mutations(tmp_path, text) > 30
