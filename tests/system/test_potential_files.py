"""EAM files as people save them, and as they break."""

import re

import numpy as np
import pytest
from harness import skip_unless
from lammps import lammps_forces
from potentials import DEBIAN, DENSITY_STEP, POINTS, alloy_text, density_at, embedding
from systems import rms_error, shaken_lattice, write_input

EAM = {"interaction": "eam", "steps": 0, "precision": "double", "elements": "Cu,Ni"}


@pytest.fixture
def crystal(nbody):
    position, edges = shaken_lattice(np.random.default_rng(0), [4, 4, 4], 2.4, closest=2.1)
    return write_input(nbody.directory / "in.h5", position, edges, EAM, species=np.arange(64) % 2)


def save(nbody, text):
    (nbody.directory / "pot").write_bytes(text.encode())
    return ["--potential", "pot"]


def with_surplus(text):
    """Each table ends with one value too many, which LAMMPS drops."""
    lines = text.splitlines()
    rows = [k for k, line in enumerate(lines) if "e" in line and k > 5]
    for k in rows[POINTS // 5 - 1 :: POINTS // 5]:
        lines[k] += " -5.0"
    return "\n".join(lines) + "\n"


def packed(finnis_sinclair):
    """Each element's tables share one line, and so do the pair energies."""
    return re.sub(r"(e[-+]\d\d)\n(?!28 |8\.)", r"\1 ", alloy_text(finnis_sinclair))


@pytest.mark.parametrize("finnis_sinclair", [False, True])
def test_layouts_give_the_same_run(nbody, crystal, finnis_sinclair):
    clean = alloy_text(finnis_sinclair)
    expected = nbody.run(crystal, *save(nbody, clean))
    assert list(expected.frame["mass"][:2]) == [63.5, 58.7]
    for text in (
        "\ufeff" + clean.replace("\n", "\r\n"),
        clean.replace("\n", "\r"),
        alloy_text(finnis_sinclair, per_line=1).rstrip(),
        alloy_text(finnis_sinclair, per_line=7, space="\t") + "\n\n",
        alloy_text(finnis_sinclair, per_line=POINTS).replace("e-", "D-"),
        clean.replace("fcc\n", "fcc\n\n# the tables\n"),
        with_surplus(clean) + "0.0 0.0 0.0\nEnd of file\n",
        packed(finnis_sinclair),
    ):
        assert nbody.run(crystal, *save(nbody, text)).bits == expected.bits


def with_line(number, text):
    lines = alloy_text().splitlines()
    return "\n".join([*lines[: number - 1], text, *lines[number:]]) + "\n"


@pytest.mark.parametrize(
    ("text", "saying"),
    [
        ("", "line 1"),
        ("\n".join(alloy_text().splitlines()[:40]), ["line 40", "ends where an embedding energy"]),
        (with_line(20, "1 2 three 4 5"), ["line 20", "'three'"]),
        (with_line(20, "1 2 nan 4 5"), ["line 20", "'nan'"]),
        (with_line(20, "1 2 1e99 4 5"), ["line 20", "1e+99"]),
        (with_line(4, "3 Cu Ni"), ["line 4", "name"]),
        (with_line(5, "60 0.1 -60 0.08 4.4"), ["line 5", "distance points"]),
        (with_line(5, "60 0 60 0.08 4.4"), ["line 5", "positive"]),
        (with_line(5, "60 0.1 60 0.08 44"), ["line 5", "cutoff"]),
        (with_line(5, "60000000 0.1 60000000 0.08 4.4"), ["line 5", "over"]),
        (with_line(6, "29 0 3.6 fcc"), ["line 6", "mass"]),
        (with_line(1, "UNITS: real"), ["line 1", "'real'"]),
        (with_line(4, "2 Cu Ag"), ["line 4", "no element Ni", "Cu,Ag"]),
        (alloy_text() + "0.5 2 3\n", ["line 92", "3 more numbers after"]),
        (alloy_text() + "# h(x)\n2 1.1 0.2 0.3\n", ["line 93", "eam/cd"]),
        (alloy_text() + "0.5\n" * 6 * POINTS, ["line 92", "adp"]),
        (with_line(5, "60 0.1 60 0.08 4.4 3"), ["line 5", "eam/he", "-2.9"]),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
def test_broken_files_name_the_line(nbody, crystal, text, saying):
    assert "pot: " in nbody.refuses(crystal, *save(nbody, text), saying=saying)


def test_elements_must_match_the_species(nbody, crystal):
    nbody.refuses(
        crystal,
        *save(nbody, alloy_text()),
        "--elements",
        "Cu",
        ranks=2,
        saying=["--elements", "0, 1"],
    )
    nbody.refuses(crystal, "--potential", "missing", ranks=2, saying=["missing", "No such file"])


def test_tables_travel_in_the_checkpoint(nbody, crystal):
    options = [*save(nbody, alloy_text(True)), "--dt", 0.002]
    whole = nbody.run(crystal, *options, "--steps", 20)
    half = nbody.run(crystal, *options, "--steps", 9, out="out")
    save(nbody, alloy_text())
    nbody.refuses(crystal, *options, "--steps", 20, "--resume", "-o", "out", saying="potential")
    (nbody.directory / "pot").unlink()
    assert nbody.run(half.checkpoint, "--steps", 20, ranks=2).bits == whole.bits


def test_past_its_table_the_embedding_energy_is_a_line_and_the_run_says_so(device, nbody):
    position, edges = shaken_lattice(np.random.default_rng(0), [6, 6, 6], 1.5, closest=1.5)
    path = write_input(nbody.directory / "in.h5", position, edges, {**EAM, "elements": "Cu"})
    no_pairs = alloy_text().splitlines()[:55] + ["0 " * POINTS] * 3
    results = nbody.run(path, *save(nbody, "\n".join(no_pairs)), "--extrapolate")
    apart = position[1:] - np.round(position[1:] / edges) * edges
    density = density_at(np.linalg.norm(apart, axis=1)).sum()
    end = DENSITY_STEP * (POINTS - 1)
    slope = (embedding(end) - embedding(end - DENSITY_STEP)) / DENSITY_STEP
    assert density > end
    assert results.energy["potential"] / 216 == pytest.approx(
        embedding(end) + slope * (density - end), rel=1e-4
    )
    assert results.report["density_beyond_table"]
    assert "warning: step 0: the density at particle 0" in results.stdout


@pytest.mark.parametrize(("after_each", "at_the_end"), [("", ""), (" 0.0", ""), ("", "0 0 0 0 0")])
def test_surplus_values_in_a_funcfl_file(nbody, after_each, at_the_end):
    decay = np.maximum(1 - np.arange(50) / 48, 0) ** 3
    text = "Toy copper\n29 63.55 3.615 FCC\n50 0.5 50 0.1 4.8\n"
    for table in (-np.sqrt(np.arange(50) / 2), 2 * decay, 3 * decay):
        rows = (" ".join(f"{value:.10e}" for value in row) for row in table.reshape(10, 5))
        text += "\n".join(rows) + after_each + "\n"
    position = 1.8 * np.array([[0, 0, 0], [1, 1, 0], [1, 0, 1], [0, 1, 1]])
    path = write_input(nbody.directory / "in.h5", position, [3.6] * 3, {**EAM, "elements": "Cu"})
    results = nbody.run(path, *save(nbody, text + at_the_end))
    assert results.energy["potential"] == pytest.approx(-2.1781615459, abs=1e-10)  # LAMMPS's


def test_every_potential_that_debian_ships_gives_lammps_forces(nbody):
    found = sorted(DEBIAN.rglob("*.eam*"))
    files = {path.name: path for path in found if not path.name.startswith(("in.", "log."))}
    skip_unless(files, "Debian's lammps-data")
    position, edges = shaken_lattice(np.random.default_rng(0), [4, 4, 4], 2.7, closest=2.3)
    source = nbody.directory / "in.h5"
    ours, cases = {}, []
    for name, path in files.items():
        count, *elements = path.read_text().splitlines()[3].split()
        style = "eam/fs" if name.endswith("fs") else "eam/alloy" if count.isdigit() else "eam"
        elements = elements if count.isdigit() else []
        species = np.arange(64) % max(1, len(elements))
        parameters = {**EAM, "elements": elements, "potential": str(path)}
        parameters = {key: value for key, value in parameters.items() if value != []}
        write_input(source, position, edges, parameters, species=species)
        if name.endswith(".he"):
            nbody.refuses(source, saying="eam/he")
            continue
        ours[name] = nbody.run(source)
        cases.append(
            (species, [f"pair_style {style}", f"pair_coeff * * {path} {' '.join(elements)}"])
        )
    theirs = lammps_forces(nbody.directory, position, edges, cases)
    for (name, results), (energy, force) in zip(ours.items(), theirs, strict=True):
        # Densities are good to 2^-48 of a table's largest, which in these is far above the usual.
        tolerance = 1e-8 if name.startswith(("AlO", "Na_", "ptvoter")) else 1e-9
        assert results.energy["potential"] == pytest.approx(energy, rel=tolerance), name
        assert rms_error(results.frame["force"], force) < tolerance, name
