"""Temperature, displacement and noise mean what their names say."""

import numpy as np
import pytest
from systems import shaken_lattice, write_input


def mixture(nbody, name="in.h5", drift=0.0, heat=1.0, order=slice(None)):
    rng = np.random.default_rng(3)
    position, edges = shaken_lattice(rng, [5, 5, 5], 1.1, closest=1.0)
    mass = rng.choice([1.0, 7.0], len(position))
    velocity = heat * rng.normal(size=position.shape) / np.sqrt(mass)[:, None]
    velocity += drift - np.average(velocity, axis=0, weights=mass)
    columns = {"position": position, "velocity": velocity, "mass": mass, "id": np.arange(125)}
    columns = {key: values[order] for key, values in columns.items()}
    return write_input(nbody.directory / name, edges=edges, **columns)


def twice_heat(frame):
    thermal = frame["velocity"] - np.average(frame["velocity"], axis=0, weights=frame["mass"])
    return frame["mass"] @ (thermal**2).sum(axis=1)


@pytest.mark.parametrize("bath", ["", "--thermostat nose-hoover --temperature 2 --damping 0.05"])
def test_bulk_motion_is_neither_heat_nor_diffusion(device, nbody, bath):
    words = ["--steps", 100, "--log-every", 20, "--precision", "double", *bath.split()]
    still = nbody.run(mixture(nbody), *words)
    moving = nbody.run(mixture(nbody, "moving.h5", drift=[3.0, -2, 0]), *words, ranks=2)
    for name in ("temperature", "msd"):
        assert moving.column(name) == pytest.approx(still.column(name), rel=1e-7, abs=1e-12)
    frame = moving.frame
    assert moving.report["temperature"] == pytest.approx(twice_heat(frame) / (3 * 124))
    assert moving.report["momentum_x"] == pytest.approx(3 * frame["mass"].sum())
    moved = frame["position"] + 5.5 * frame["image"] - frame["initial_position"]
    moved -= np.average(moved, axis=0, weights=frame["mass"])
    assert moving.report["msd"] == pytest.approx((moved**2).sum(axis=1).mean())


def test_langevin_heats_all_degrees_of_freedom_of_a_few_atoms(nbody):
    gas = ["--particles", 4, "--epsilon", 0, "--dt", 0.01, "--density", 0.05, "--temperature", 1]
    bath = ["--thermostat", "langevin", "--damping", 0.02, "--steps", 8000, "--log-every", 4]
    temperatures = nbody.run("bench", "lj", *gas, *bath).column("temperature")
    assert np.mean(temperatures) == pytest.approx(1, abs=0.04)


def test_a_chain_heats_a_crystal_at_rest(nbody):
    nbody.call("init", "eam", "--cells", 2, "--temperature", 0, "-o", "in.h5")
    bath = ["--thermostat", "nose-hoover", "--temperature", 300, "--damping", 0.05]
    results = nbody.run("in.h5", *bath, "--steps", 3000, "--log-every", 5)
    assert np.mean(results.column("temperature")[100:]) == pytest.approx(300, rel=0.05)


@pytest.mark.parametrize(("bath", "freedom"), [("none", 372), ("langevin --temperature 1", 375)])
def test_an_initial_temperature_is_exact_on_any_ranks(nbody, bath, freedom):
    words = ["--initial-temperature", 0.7, "--thermostat", *bath.split()]
    results = nbody.run(mixture(nbody, drift=1.0), *words)
    assert results.report["temperature"] == pytest.approx(0.7, rel=1e-13)
    frame = results.frame
    assert twice_heat(frame) == pytest.approx(0.7 * freedom, rel=1e-13)
    energies = frame["mass"] * (frame["velocity"] ** 2).sum(axis=1)
    assert energies[frame["mass"] > 1].mean() == pytest.approx(3 * 0.7, rel=0.25)
    shuffled = mixture(nbody, "shuffled.h5", heat=0, order=slice(None, None, -1))
    assert nbody.run(shuffled, *words, ranks=3).hash == results.hash
    assert nbody.run(shuffled, *words, "--seed", 2).hash != results.hash
    nbody.refuses(results.checkpoint, "--initial-temperature", 1, saying="--edited")


def test_a_generated_input_keeps_its_temperature_under_other_masses(nbody):
    words = ["--units", "metal", "--epsilon", 0.4, "--sigma", 2.3, "--temperature", 600]
    results = nbody.run(nbody.melt(*words, cells=3), "--mass", 63.55, "--steps", 0)
    assert results.report["temperature"] == pytest.approx(600, rel=1e-12)
    assert set(results.frame["mass"]) == {63.55}


BATH = ["--thermostat", "langevin", "--temperature", 1, "--damping", 0.01]


def correlation(one, other):
    return abs(np.corrcoef(one["velocity"].ravel(), other["velocity"].ravel())[0, 1])


def test_the_seed_of_init_reaches_a_later_thermostat(nbody):
    ends = []
    for seed in (11, 12):
        plain = nbody.run(nbody.melt("--seed", seed, cells=3, name=f"{seed}.h5"), "--steps", 1)
        ends.append(nbody.run(plain.checkpoint, *BATH, "--steps", 40).frame)
    assert correlation(*ends) < 0.2


def test_the_pieces_of_an_edited_run_have_their_own_noise(device, nbody):
    first = nbody.run(nbody.melt(cells=3), *BATH, "--steps", 40)
    second = nbody.run(first.checkpoint, "--edited")
    third = nbody.run(second.checkpoint, "--edited")
    assert correlation(first.frame, second.frame) < 0.2
    assert correlation(second.frame, third.frame) < 0.2
    half = nbody.run(first.checkpoint, "--edited", "--steps", 20)
    assert nbody.run(half.checkpoint, "--steps", 40, ranks=2).hash == second.hash


@pytest.mark.parametrize(
    ("words", "saying"),
    [
        ("kob-andersen --tail", "--no-shift"),
        ("lj --shift --tail", "--no-tail"),
        ("lj --density 100", "over the limit"),
        ("lj --no-checkpoint --checkpoint-every 5", "no effect"),
        ("lj --thermostat langevin --max-energy-error 1", "no effect"),
        ("plummer --particles 100 --theta 0.5", "--solver tree"),
        ("plummer --particles 100 --skin 0.5", "no effect"),
        ("plummer --particles 100 --initial-temperature 1", "no effect"),
    ],
)
def test_what_means_nothing_is_refused(nbody, words, saying):
    nbody.refuses("bench", *words.split(), saying=saying)
