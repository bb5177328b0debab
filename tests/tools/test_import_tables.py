"""Tables, as programs write them and as people and spreadsheets save them."""

import gzip
import random

import numpy as np
import pytest
from nbody_common.command import Refusal
from nbody_import.cli import convert, parse
from test_import import imported, need_ase, refusal

HEADER = "mass,x,y,z,vx,vy,vz\n"
ROWS = "2.5,1,-2,0.5,0.25,0,-1\n0.5,-1,3,-4.5,0,1.5,2\n1,0,0,7,-3,0,0\n"
CLEAN = HEADER + ROWS
SPACED = ROWS.replace(",", "  ")


def each_line(pattern, text):
    return "".join(pattern.format(n=n, line=line) + "\n" for n, line in enumerate(text.split()))


SAVED = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "classic mac": CLEAN.replace("\n", "\r"),
    "semicolons and decimal commas": "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "aligned": CLEAN.replace(",", " \t\t"),
    "quoted": each_line('"{line}"', CLEAN.replace(",", '","')),
    "titles and blanks": "Run 7 of 12,,,\n,,,\n\n" + CLEAN.replace("\n", "\n,,,\n") + "The end\n",
    "margins": each_line(",,{line},", CLEAN),
    "margins and no header": each_line(",,{line},", ROWS),
    "a title and no header": "Three bodies,,,,,,\n" + ROWS,
    "an empty first column": "note,"
    + HEADER.replace("\n", ",more\n")
    + each_line(",{line},", ROWS),
    "indented": "# " + HEADER.replace(",", "\t") + each_line(",{line}", ROWS).replace(",", "\t"),
    "other names": "M, Pos_X, Pos_Y, Pos_Z, X Velocity, vel.y, VZ\n" + ROWS,
    "pandas": "," + HEADER + each_line("{n},{line}", ROWS),
    "R": HEADER + each_line("{n},{line}", ROWS),
    "a column of names": "name," + HEADER + each_line('"Body {n},\tbig",{line}', ROWS),
    "markdown": each_line("|{line}|", (HEADER + "-,-,-,-,-,-,-\n" + ROWS).replace(",", "|")),
    "header in a comment": "# columns: m, x, y, z, vx, vy, vz; G = 1\n" + SPACED,
    "no header": SPACED,
    "fortran": SPACED.replace("2.5", "0.25D+01").replace("-4.5", "\u22124.5"),
    "NEMO": "3 0.0\n" + SPACED,
    "NEMO, two frames": "3 0.0\n" + SPACED.replace("7", "8") + "3 0.5\n" + SPACED,
    "count and time on two lines": "3\n0.0\n" + SPACED,
    "treecode": "3\n3\n0\n2.5\n.5\n1\n1 -2 .5\n-1 3 -4.5\n0 0 7\n.25 0 -1\n0 1.5 2\n-3 0 0\n",
    "NBabel": each_line("-1,{line}", ROWS).replace(",", " "),
}


def assert_is_the_clean_table(system):
    assert system.mass == [2.5, 0.5, 1]
    assert system.position == [[1, -2, 0.5], [-1, 3, -4.5], [0, 0, 7]]
    assert system.velocity == [[0.25, 0, -1], [0, 1.5, 2], [-3, 0, 0]]
    assert (system.edges, system.parameters) == (None, {"interaction": "gravity"})


@pytest.mark.parametrize("how", SAVED)
def test_every_way_to_save_a_table_gives_the_same_input(tmp_path, how):
    need_ase()
    assert_is_the_clean_table(imported(tmp_path, SAVED[how]))


def test_the_name_does_not_matter_and_compression_is_undone(tmp_path):
    assert_is_the_clean_table(imported(tmp_path, SPACED, name="bodies.in"))
    need_ase()
    assert_is_the_clean_table(imported(tmp_path, "Three bodies\n" + SPACED, name="bodies.dat"))
    path = tmp_path / "bodies.csv.gz"
    path.write_bytes(gzip.compress(CLEAN.encode()))
    assert_is_the_clean_table(imported(tmp_path, path))
    path.write_bytes(path.read_bytes()[:-12])
    assert "complete" in refusal(tmp_path, path)


@pytest.mark.parametrize(
    ("text", "saying"),
    [
        (CLEAN.replace("-4.5", "n/a"), "line 3: z is 'n/a'"),
        (CLEAN.replace("-4.5", "nan"), "line 3: z is 'nan'"),
        (CLEAN.replace("-4.5", ""), "line 3: z is ''"),
        (CLEAN.replace("2.5", "#DIV/0!"), "line 2: mass is '#DIV/0!'"),
        (ROWS.replace("2.5", "#N/A"), "line 1: column 1 is '#N/A'"),
        (CLEAN.replace("2.5", "-2.5"), "particle 1 has mass -2.5"),
        (CLEAN.replace("2.5", '"2,500"'), "line 2: the comma in 2,500"),
        (CLEAN.replace("vz", "vy"), "two columns for vy"),
        (CLEAN.replace("mass", "weight"), "which 'weight' might be"),
        ("a,b,c,d,e,f,g\n" + ROWS, "this header has no x and y"),
        ("name,m,x,y,z\nSun,1,0,0,1\nTotal,1,0,0,1\n", "line 3: sums up"),
        ("type,x,y,z\nstar,0,0,1\nStar,0,1,1\n", "may be one or two"),
        ("x [kpc],y [kpc],z [kpc],m\n1,2,3,4\n", "units for only some"),
        ("x [ly],y [ly],z [ly],m [kg]\n1,2,3,4\n", "'ly' is unknown"),
        (SPACED[:-4], "line 3: has 6 values where 7"),
        ("4 0.0\n" + SPACED, "does not count the 3 rows"),
        ("1 0 0 0 0 1 0\n2 1 0 0 0 0 0\n", "--columns"),  # masses or ids
        ("0.5 0 0 0 0 1 2\n1.5 1 0 0 0 0 2\n", "--columns"),  # masses first or last
        (HEADER, "no rows"),
        ("", "is empty"),
        (CLEAN.encode("utf-16-le").decode(), "UTF-8"),
    ],
)
def test_a_damaged_or_ambiguous_table_is_refused_with_the_cause(tmp_path, text, saying):
    need_ase()
    assert saying in refusal(tmp_path, text)


def test_columns_settles_the_order_and_overrides_a_header(tmp_path):
    for header in ("", "a b c d e\n", "x y z m q\n"):
        system = imported(tmp_path, header + "1 2 3 4 5\n", "--columns", "z,y,x,skip,m")
        assert (system.position, system.mass) == ([[3, 2, 1]], [5])


def test_ids_keep_64_bits_and_unusable_ones_are_renumbered(tmp_path, capsys):
    table = "id,x,y,z\n{},0,0,0\n7.0,1,1,1\n"
    assert imported(tmp_path, table.format(2**62 + 1)).id == [2**62 + 1, 7]
    assert "renumbered" not in capsys.readouterr().err
    for unusable in (7, 1.5, "Sun", 2**64):
        assert imported(tmp_path, table.format(unusable)).id == [1, 2]
        assert "renumbered" in capsys.readouterr().err


def test_charges_are_dropped_only_on_request(tmp_path):
    table = "x,y,z,q\n0,0,0,{}\n"
    assert "--drop charges" in refusal(tmp_path, table.format(-1))
    assert imported(tmp_path, table.format(-1), "--drop", "charges").position == [[0, 0, 0]]
    assert imported(tmp_path, table.format(0)).position == [[0, 0, 0]]


@pytest.mark.parametrize(
    ("header", "constant"),
    [
        ("m (kg),x (m),y (m),z (m),vx (m/s),vy (m/s),vz (m/s)\n", 6.6743e-11),
        ("mass_msun,x_pc,y_pc,z_pc,vx_km_s,vy_km_s,vz_km_s\n", 4.3009e-3),
        (HEADER + "Msun,AU,AU,AU,AU/d,AU/d,AU/d\n", 0.01720209895**2),  # Gauss's constant
    ],
)
def test_units_in_the_header_give_the_constant_of_gravity(tmp_path, header, constant):
    system = imported(tmp_path, header + ROWS)
    assert system.parameters["G"] == pytest.approx(constant, rel=1e-5)
    assert system.position[0] == [1, -2, 0.5]


def test_a_table_of_atoms_is_converted_to_metal_units(tmp_path):
    header = "m[amu] x [nm] y [nm] z [nm] vx [m/s] vy [m/s] vz [m/s]\n"
    system = imported(tmp_path, header + "40 1 2 3 100 0 -200\n", "--box", 50)
    np.testing.assert_allclose(system.position + system.velocity, [[10, 20, 30], [1, 0, -2]])
    assert (system.mass, system.parameters) == ([40], {"units": "metal"})
    assert system.edges == (50 * np.eye(3)).tolist()


def test_long_numbers_do_not_slow_the_search_for_the_format(tmp_path):
    row = " ".join(["1" * 30 + "." + "2" * 30] * 3) + "\n"
    assert len(imported(tmp_path, row * 9).position) == 9


def test_a_body_may_be_massless(tmp_path):
    assert imported(tmp_path, HEADER + "1,0,0,0,0,0,0\n0,1,0,0,0,0,0\n").mass == [1, 0]
    assert imported(tmp_path, "1.5 0 0 0 0 0 0\n0 1 0 0 0 1 0\n").mass == [1.5, 0]


def test_a_flat_table_with_momenta(tmp_path):
    system = imported(tmp_path, "m,x,y,px,py\n4,1,2,2,-1\n")
    assert (system.position, system.velocity) == ([[1, 2, 0]], [[0.5, -0.25, 0]])


def survives_mutations(directory, text, count=150):
    """Returns how many of the damaged copies were refused. None may raise anything else."""
    chance = random.Random(1)
    refused = 0
    job = parse([str(directory / "damaged"), "-o", str(directory / "input.h5"), "--overwrite"])
    for _ in range(count):
        start = chance.randrange(len(text))
        end = start + chance.choice([0, 1, 1, 3, 20, len(text)])
        insert = chance.choice(["", "\n", " ", "#", '"', ",", "-", "x", "9" * 25, "e999", "="])
        job.file.write_text(text[:start] + insert + text[end:])
        job.notes.clear()
        try:
            convert(job)
        except Refusal:
            refused += 1
    return refused


@pytest.mark.parametrize("how", ["margins", "NEMO, two frames", "treecode"])
def test_damage_never_ends_in_a_traceback(tmp_path, how):
    need_ase()
    assert survives_mutations(tmp_path, SAVED[how]) > 30
