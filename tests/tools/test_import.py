"""nbody-import as a command, and the reference files through it and nbody."""

import re
import resource
import shlex
import struct
import subprocess
import sys
from types import SimpleNamespace

import h5py
import numpy as np
import pytest
from harness import ROOT, need_libraries, reference
from nbody_common.command import Refusal
from nbody_common.command import run as run_command
from nbody_import.cli import main
from systems import lennard_jones

COMMAND = ROOT / "tools/nbody-import"
BODIES = "m,x,y,z\n1,0,0,0\n2,1,0,0\n"
START = ("--dt", 0.001, "--steps", 0, "--precision", "double")
LJ = ("--interaction", "lj", *START)


def need_ase():
    need_libraries("ase")


def imported(directory, source, *options, name="source.txt"):
    """Imports a path, or a text saved as `name`. What the input lacks is None."""
    if isinstance(source, str | bytes):
        (directory / name).write_bytes(source.encode() if isinstance(source, str) else source)
        source = directory / name
    path = directory / "input.h5"
    main([str(word) for word in (source, "-o", path, "--overwrite", *options)])
    with h5py.File(path, "r") as file:
        group = file["particles/all"]
        names = ("position", "velocity", "mass", "species", "id", "image", "box/edges")
        arrays = {n.split("/")[-1]: group[n][...].tolist() if n in group else None for n in names}
        return SimpleNamespace(**arrays, parameters=dict(file["parameters/nbody"].attrs))


def refusal(directory, source, *options, **how):
    with pytest.raises(Refusal) as caught:
        imported(directory, source, *options, **how)
    return str(caught.value)


def printed_commands(capsys):
    return re.findall(r"^(?:run it|or): (.*)", capsys.readouterr().out, re.M)


def command(directory, *words, python=(), **how):
    arguments = [sys.executable, "-B", *python, COMMAND, *words]
    return subprocess.run(arguments, cwd=directory, capture_output=True, text=True, **how)


@pytest.mark.parametrize(
    ("name", "cutoff", "energy", "virial"),
    [
        ("lj_sample_config_periodic1.txt", 3, -4351.5401945439, -568.6654653182),
        ("lj_sample_config_periodic4.txt", 4, -17.0604532203, -47.8688281911),
        ("lj_triclinic_sample_config_periodic3.xyz", 3, -505.7856794527, 557.5300432359),
    ],
)
def test_nist_configurations_give_the_published_energies(nbody, name, cutoff, energy, virial):
    imported(nbody.directory, reference(f"nist_lj/{name}"))
    run = nbody.run("input.h5", *LJ, "--cutoff", cutoff)
    assert run.energy["potential"] == pytest.approx(energy, rel=1e-9)
    assert run.report["virial"] == pytest.approx(virial, rel=1e-9)


@pytest.mark.parametrize(
    ("name", "potential", "kinetic", "pressure"),
    [
        ("heat_data.lj", -11292.03886364, 2169.952953146, 0.9075815165677),
        ("data.quartz", -2.607696209778, 0, -0.04332740680841),
        ("mda_albite_triclinic.data", -1.1414456044, 0, -0.0003699573608522),
        ("Ni_Mo.data", 0, 0, 0),
    ],
)
def test_data_files_give_the_values_of_lammps(nbody, name, potential, kinetic, pressure):
    imported(nbody.directory, reference(f"lammps_data/{name}"))
    run = nbody.run("input.h5", *LJ, "--cutoff", 2.5)
    seen = [run.energy["potential"], run.energy["kinetic"], run.report["pressure"]]
    assert seen == pytest.approx([potential, kinetic, pressure], rel=1e-9)


@pytest.mark.parametrize(
    ("potential", "elements", "energy"),
    [
        ("CuNi.eam.alloy", "Cu,Ni", -118.717513292074),
        ("AlFe_mm.eam.fs", "Al,Fe", -108.262111462389),
    ],
)
def test_an_alloy_gives_the_energy_of_lammps(nbody, potential, elements, energy):
    need_ase()
    from ase import Atoms

    path = reference("eam/data.metal")
    eam = ("--potential", reference(f"eam/{potential}"), *START)
    imported(nbody.directory, path)
    run = nbody.run("input.h5", *eam, "--elements", elements)
    assert run.energy["potential"] == pytest.approx(energy, rel=1e-9)

    # A file that names its elements needs no --elements.
    atoms = Atoms(
        np.take(elements.split(","), run.frame["species"] - 1),
        run.frame["position"],
        cell=[7] * 3,
        pbc=True,
    )
    atoms.write(nbody.directory / "POSCAR")
    imported(nbody.directory, nbody.directory / "POSCAR")
    assert nbody.run("input.h5", *eam).energy["potential"] == pytest.approx(energy, rel=1e-9)


@pytest.mark.parametrize(
    ("name", "steps", "energy"),
    [
        ("nbabel_input128", 0, -0.25),
        ("nbabel_input1k", 0, -0.25),
        ("nemo_figure8.mpv", 0, -1.287141991766),
        ("nemo_pyth.mpv", 0, -769 / 60),
        ("benchmarksgame_5body.txt", 1000, -0.169075065460),
    ],
)
def test_tables_of_bodies_give_the_known_energies(nbody, name, steps, energy):
    imported(nbody.directory, reference(f"tables/{name}"))
    run = nbody.run("input.h5", "--dt", 0.01, "--steps", steps)
    assert run.energy["total"] == pytest.approx(energy, rel=1e-9)


def test_the_earth_returns_after_a_year_in_the_units_of_its_table(nbody):
    table = "m [Msun],x [AU],y [AU],vx [km/s],vy [km/s]\n1,0,0,0,0\n3e-6,1,0,0,29.785\n"
    imported(nbody.directory, table)
    year = 365.256 * 86400 / 149597870.7  # in AU / (km/s)
    position = nbody.run("input.h5", "--dt", year / 1000, "--steps", 1000).frame["position"]
    assert position[1] - position[0] == pytest.approx([1, 0, 0], abs=1e-3)


def test_water_whose_velocities_are_in_atomic_units_is_at_the_300_kelvin_of_its_name(nbody):
    need_ase()
    path = reference("extxyz/quip_H2O32_300K.xyz")
    assert "au (30" in refusal(nbody.directory, path)
    imported(nbody.directory, path, "--velocity-unit", "au")
    run = nbody.run("input.h5", *LJ, "--cutoff", 2.5)
    assert run.report["temperature"] == pytest.approx(300, rel=0.02)


@pytest.mark.parametrize(
    ("name", "frame"),
    [("gpumd_dump.xyz", 0), ("chemfiles_extended.xyz", 0), ("chemfiles_extended.xyz", 1)],
)
def test_extended_xyz_gives_the_energy_of_what_ase_reads(nbody, name, frame):
    need_ase()
    from ase.io import read

    path = reference(f"extxyz/{name}")
    atoms = read(path, frame)
    system = imported(nbody.directory, path, "--frame", frame)
    assert system.mass == atoms.get_masses().tolist()
    _, energy, _ = lennard_jones(atoms.positions, atoms.cell.array, 5)
    run = nbody.run("input.h5", *LJ, "--cutoff", 5)
    assert run.energy["potential"] == pytest.approx(energy, rel=1e-9)


def test_unrelated_frames_need_a_choice(tmp_path):
    need_ase()
    path = reference("extxyz/chemfiles_extended.xyz")
    assert "--frame, from 0 to 2" in refusal(tmp_path, path)
    assert np.shape(imported(tmp_path, path, "--frame", -1).position) == (8, 3)


@pytest.mark.parametrize("name", ["-x.h5", 'it\'s a "$x".h5', "info"])
def test_the_printed_command_runs_whatever_the_name(nbody, monkeypatch, capsys, name):
    monkeypatch.chdir(nbody.directory)
    (nbody.directory / "two.csv").write_text(BODIES)
    main(["two.csv", "-o", name])
    (line,) = printed_commands(capsys)
    filled = [{"TIME": 1, "N": 0, "CONSTANT": 3}.get(word, word) for word in shlex.split(line)]
    assert nbody.run(*filled[1:]).energy["potential"] == pytest.approx(-6)


def test_the_printed_command_leaves_the_force_on_real_atoms_to_be_filled_in(nbody, capsys):
    need_ase()
    imported(nbody.directory, "2\n\nAr 0 0 0\nAr 3.8 0 0\n", "--box", 30)
    lj, eam = map(shlex.split, printed_commands(capsys))
    assert eam[-2:] == ["--potential", "FILE"]
    lj = [{"TIME": 1, "N": 0}.get(word, word) for word in lj[1:]]
    nbody.refuses(*lj, saying="ENERGY")
    lj[lj.index("--epsilon") :] = ["--epsilon", 0.0104, "--sigma", 3.4, "--cutoff", 9]
    energy = 4 * 0.0104 * ((3.4 / 3.8) ** 12 - (3.4 / 3.8) ** 6)
    assert nbody.run(*lj).energy["potential"] == pytest.approx(energy, rel=1e-6)


def test_the_printed_command_asks_for_all_that_the_file_does_not_state(tmp_path, capsys):
    imported(tmp_path, "2\n\n1 0 0 0\n2 1 0 0\n", "--box", 9)
    lj, eam = printed_commands(capsys)
    assert re.findall(r"--pair (\d,\d),EPSILON", lj) == ["1,1", "1,2", "2,2"]
    assert lj.endswith("--mass MASS1,MASS2 --units UNITS")
    assert eam.endswith("--elements ELEMENT1,ELEMENT2")


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("2\n\nCu 0 0 0\nCu 2.5 0 0\n", []),
        ("element,x,y,z\nCu,0,0,0\nCu,2.5,0,0\n", []),
        ("atom,x,y,z\nCu,0,0,0\nCu,2.5,0,0\n", []),
        ("x_A,y_A,z_A\n0,0,0\n2.5,0,0\n", []),
        (BODIES, ["--units", "metal"]),
    ],
)
def test_atoms_without_a_box_are_not_sent_to_gravity(tmp_path, capsys, text, options):
    need_ase()
    assert "interaction" not in imported(tmp_path, text, *options).parameters
    said = capsys.readouterr()
    assert "gravity" not in said.out + said.err
    assert "--box" in said.out


@pytest.mark.parametrize(
    ("name", "content", "saying"),
    [
        ("snapshot.dat", struct.pack("<7i", 256, 0, 9, 0, 0, 0, 0), "GADGET's binary"),
        ("snapshot.bin", struct.pack(">i4s2i", 8, b"HEAD", 264, 8), "GADGET's binary"),
        ("run.std", struct.pack(">d6i", 0.5, 9, 3, 0, 9, 0, 0), "Tipsy"),
        ("run.bin", struct.pack("<d5i", 0.5, 9, 3, 0, 9, 0), "Tipsy"),
        ("run.ascii", "2 0 0\n3\n0.0\n" + "0.5\n" * 18, "Tipsy"),
        (
            "melt.in",
            "# 3d melt\natom_style\tatomic\nregion box block 0 10 0 10 0 10\n",
            "input script",
        ),
        ("log.lammps", "LAMMPS (29 Sep 2021)\nunits lj\n", "LAMMPS log"),
        ("melt.restart", b"LammpS RestartT\0\1\0\0\0", "restart file"),
        ("water.mol", "# water\n\n1 atoms\n\nCoords\n\n1 0 0 0\n", "molecule template"),
        ("bodies.xlsx", b"PK\3\4\x14\0", "workbook"),
        ("atoms.xyz", "1\n\nAr 0 0 0\n".encode("utf-16"), "UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_a_file_of_another_kind_is_called_what_it_is(tmp_path, name, content, saying):
    need_ase()
    assert saying in refusal(tmp_path, content, name=name)


@pytest.mark.parametrize(
    ("words", "saying"),
    [
        (["two.csv"], "-o"),
        (["none.csv", "-o", "new.h5"], "none.csv: is not a file"),
        (["two.csv", "-o", "old.h5"], "--overwrite"),
        (["two.csv", "-o", "two.csv", "--overwrite"], "is the file to import"),
        (["two.csv", "-o", "."], "must name a file"),
        (["two.csv", "-o", "no/new.h5"], "directory that exists"),
        (["two.csv", "-o", "new.h5", "--box", "1,2"], "--box is '1,2'"),
        (["two.csv", "-o", "new.h5", "--columns", "m,x,y,w"], "--columns has 'w'"),
        ([ROOT / "inputs/melt.h5", "-o", "new.h5"], "nbody reads itself"),
    ],
)
def test_bad_usage_is_one_line_and_changes_no_file(tmp_path, monkeypatch, capsys, words, saying):
    files = {"two.csv": BODIES, "old.h5": "precious"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["nbody-import", *map(str, words)])
    assert run_command("nbody-import", "nbody_import.cli") == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert saying in line
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == files


def test_a_failed_write_keeps_the_old_input(tmp_path):
    (tmp_path / "many.csv").write_text("x,y,z\n" + "1,2,3\n" * 5000)
    (tmp_path / "old.h5").write_text("precious")
    done = command(
        tmp_path,
        *("many.csv", "-o", "old.h5", "--overwrite"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20000, 20000)),
    )
    assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["many.csv", "old.h5"]
    assert (tmp_path / "old.h5").read_text() == "precious"


def test_a_missing_library_is_named_with_the_way_to_install_it(tmp_path):
    done = command(tmp_path, "two.csv", "-o", "new.h5", python=["-S", "-E"])
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "pip install numpy h5py ase" in done.stderr
