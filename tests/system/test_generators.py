"""Generated systems are what their options ask for."""

import numpy as np
import pytest
from potentials import debian_potential

AT_REST = ["--steps", 0, "--temperature", 0, "--precision", "double"]


@pytest.mark.parametrize(
    ("name", "options", "ranks", "count", "cohesion"),
    [
        ("Au_u3.eam", ["--particles", 1000], 1, 1000, 3.93),
        ("W_zhou.eam.alloy", ["--particles", 120, "--per-rank"], 3, 360, 8.76),
        ("Mg_mm.eam.fs", ["--cells", "4,2,3"], 1, 96, 1.529),
        # Its header says fcc.
        ("CuTa.eam.alloy", ["--cells", 3, "--elements", "Ta"], 1, 54, 8.09),
        # It has a false well of 5.6 eV at high density.
        ("CuNi.eam.alloy", ["--cells", 3, "--elements", "Cu"], 1, 108, 3.54),
    ],
)
def test_a_metal_is_a_whole_crystal_at_its_authors_cohesive_energy(
    nbody, name, options, ranks, count, cohesion
):
    words = ["bench", "eam", "--potential", debian_potential(name), *options, *AT_REST]
    results = nbody.run(*words, ranks=ranks)
    assert results.report["particles"] == count
    assert results.energy["potential"] / count == pytest.approx(-cohesion, abs=1e-3)
    for axis in ("xx", "yy", "zz"):
        assert abs(results.column(f"pressure_{axis}")[0]) < 2000
    assert np.abs(results.frame["force"]).max() < 1e-6


def test_a_header_without_a_lattice(nbody):
    lines = debian_potential("Cu_u3.eam").read_text().splitlines()
    (nbody.directory / "bare.eam").write_text("\n".join([lines[0], "29 63.55", *lines[2:]]))
    words = ["bench", "eam", "--cells", 3, "--steps", 0, "--potential"]
    assert (
        nbody.run(*words, "bare.eam").hash == nbody.run(*words, debian_potential("Cu_u3.eam")).hash
    )


@pytest.mark.parametrize(
    ("words", "saying"),
    [
        (["eam", "--particles", 1001], ["whole fcc crystal", "1000 or 1008"]),
        (["eam", "--elements", "Cu,Ni"], ["one element", "nbody-import"]),
        (["eam", "--potential", "AlO.eam.alloy", "--elements", "O"], ["binds O in no"]),
        (["galaxies", "--mass", 2], ["--G"]),
    ],
)
def test_what_cannot_be_made_is_refused(nbody, words, saying):
    words = [debian_potential(word) if ".eam" in str(word) else word for word in words]
    nbody.refuses("init", *words, "-o", "in.h5", saying=saying)


@pytest.mark.parametrize(
    "words",
    [
        ["lj", "--mass", 63.55, "--units", "metal"],
        ["kob-andersen", "--mass", "2,30", "--units", "metal"],
        ["eam", "--mass", 10],
    ],
)
def test_the_temperature_holds_for_any_mass(nbody, words):
    nbody.call("init", *words, "--temperature", 600, "--cells", 3, "-o", "in.h5")
    frame = nbody.run("in.h5", "--steps", 0).frame
    assert set(frame["mass"]) == set(map(float, str(words[2]).split(",")))
    joules = 1.66053907e-27 * (frame["mass"] @ (100 * frame["velocity"]) ** 2).sum()
    assert joules / (3 * 107 * 1.380649e-23) == pytest.approx(600, rel=1e-5)


@pytest.mark.parametrize(
    ("system", "options", "energy"),
    [
        (
            ["droplet", "--cells", 3],
            ["--epsilon", 0.01, "--sigma", 3.4, "--mass", 40, "--units", "metal"],
            0.01,
        ),
        (["lj", "--cells", 3], ["--pair", "0,0,2,3,7.5", "--mass", 0.01], 2),
        (["plummer", "--particles", 50], ["--mass", 0.5, "--G", 3], 3 * 25**2),
    ],
)
def test_other_scales_give_the_same_motion(nbody, system, options, energy):
    words = ["bench", *system, "--steps", 20, "--precision", "double"]
    plain, scaled = nbody.run(*words).energy, nbody.run(*words, *options).energy
    for name in ("kinetic", "potential"):
        assert scaled[name] == pytest.approx(energy * plain[name], rel=1e-9)
