"""Options that meet in ways that their own tests do not try."""

import pytest
from harness import ROOT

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
