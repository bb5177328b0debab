"""Options, files and commands that meet in ways that their own tests do not try."""

import shutil

import h5py
import pytest
from harness import ROOT
from nbody_common.command import Refusal
from nbody_import import cli

LANGEVIN = "--thermostat langevin --temperature 1"
MORSE = "--interaction morse --alpha 5 --r0 1.1"


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("kob-andersen", "--initial-temperature 3"),
        ("kob-andersen", "--initial-temperature 3 --seed 7 --thermostat none --mass 1,2"),
        ("melt", f"{MORSE} --initial-temperature 1 {LANGEVIN}"),
        ("copper", "--initial-temperature 300 --extrapolate --renumber"),
    ],
)
def test_a_run_resumes_after_options_that_are_not_stored(nbody, name, options):
    words = [ROOT / f"inputs/{name}.h5", *options.split(), "--steps"]
    half = nbody.run(*words, 2, out="a")
    whole = nbody.run(*words, 4)
    assert nbody.run(half.checkpoint, "--steps", 4).hash == whole.hash
    assert nbody.run(*words, 4, "--resume", out="a").hash == whole.hash


def test_a_stored_potential_may_fill_its_core_with_huge_densities(nbody):
    """No pair is that close, so the energy is that of the tables as they were."""
    path = shutil.copy(ROOT / "inputs/copper.h5", nbody.directory)
    plain = nbody.run(path, "--steps", 0).energy["potential"]
    with h5py.File(path, "r+") as file:
        file["parameters/nbody/eam/density"][0, 0, :3] = 1e20
    assert nbody.run(path, "--steps", 0).energy["potential"] == pytest.approx(plain, rel=1e-8)


def test_an_import_leaves_alone_the_file_of_one_that_overtook_it(tmp_path, monkeypatch):
    source, output = tmp_path / "bodies.csv", tmp_path / "in.h5"
    source.write_text("m,x,y,z\n1,0,0,0\n")
    monkeypatch.setattr(cli, "settle", lambda *_: output.write_text("the other's"))
    with pytest.raises(Refusal, match="exists"):
        cli.main([str(source), "-o", str(output)])
    assert output.read_text() == "the other's"
    assert len(list(tmp_path.iterdir())) == 2
