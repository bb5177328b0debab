"""Files whose names of atoms or units have a second reading."""

import numpy as np
import pytest
from test_import import imported, need_ase, refusal

COPPER_AND_NICKEL = [63.546, 58.6934]

G96_FRAME = """POSITION
# a comment
    1 CU    CU         1    0.100000000    0.200000000    {}
    2 NI    NI         2    0.400000000    0.500000000    0.600000000
END
VELOCITY
    1 CU    CU         1    0.500000000    0.000000000    0.000000000
    2 NI    NI         2    0.000000000    0.000000000   -0.250000000
END
BOX
    2.000000000    3.000000000    4.000000000
END
"""


@pytest.fixture(autouse=True)
def _ase():
    need_ase()


def test_the_last_frame_of_a_g96_file(tmp_path):
    system = imported(tmp_path, "TITLE\nBOX\nEND\n" + G96_FRAME.format(0) + G96_FRAME.format(0.3))
    assert system.mass == pytest.approx(COPPER_AND_NICKEL)
    assert np.allclose(system.position, [[1, 2, 3], [4, 5, 6]])
    assert system.velocity == [[5, 0, 0], [0, 0, -2.5]]
    assert system.edges == np.diag([20, 30, 40]).tolist()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("CONFIG", "alloy\n0 1 2\n9 0 0\n0 9 0\n0 0 9\nCU 1\n0 0 0\nNI 2\n2 0 0\n"),
        (
            "metal.gro",
            "alloy\n2\n    1MET     CU    1   0.000   0.000   0.000\n"
            "    1MET     NI    2   0.200   0.000   0.000\n1 1 1\n",
        ),
    ],
)
def test_metals_in_capitals_are_not_carbon_and_nitrogen(tmp_path, name, text):
    assert imported(tmp_path, text, name=name).mass == pytest.approx(COPPER_AND_NICKEL)


def test_edges_that_fill_their_columns(tmp_path):
    text = "CRYST110000.00020000.000  400.000  90.00  90.00  90.00 P 1           1\n"
    text += "HETATM    1 AR    AR A   1       1.000   2.000   3.000  1.00  0.00          AR\n"
    assert imported(tmp_path, text).edges == np.diag([10000, 20000, 400]).tolist()


@pytest.mark.parametrize("comment", ["coordinates in a.u.", "atomic units", "positions in pm"])
def test_other_lengths_are_not_taken_for_angstroms(tmp_path, comment):
    assert "may not be in angstrom" in refusal(tmp_path, f"1\n{comment}\nAr 7 0 0\n")


def test_an_energy_in_atomic_units_says_nothing_of_lengths(tmp_path):
    assert imported(tmp_path, "1\nE = -21.2 a.u.\nAr 7 0 0\n").position == [[7, 0, 0]]


def test_atoms_are_not_astronomical_units_apart(tmp_path):
    assert "bohr" in refusal(tmp_path, "element,m [amu],x [au],y [au],z [au]\nCu,63,4.7,0,0\n")
