"""Cosmological files of GADGET and SWIFT: what they mean, and which are refused."""

import numpy as np
import pytest
from foreign import KPC, write_tree
from harness import Nbody
from universes import LITTLE_H, at_rest, clumps

UNIVERSE = clumps(7, 40).but(shares=np.ones(40), softening=32 / 40 ** (1 / 3) / 25)
GADGET, SWIFT = UNIVERSE.as_gadget(), UNIVERSE.as_swift()
UNTIL = ("--until", 0.51, "--precision", "double")

# As N-GenIC and MUSIC write them: a header alone, with no units or softening.
OLD_START = {
    **{key.replace("Parameters", "Header"): GADGET[key] for key in GADGET if "Unit" not in key},
    "Header@ComovingIntegrationOn": None,
    "Header@SofteningHalo": None,
    "Header@MassTable": [0, UNIVERSE.mass[0], 0, 0, 0, 0],
    "PartType1/Masses": None,
}
WITH_MASSES = {"Header@MassTable": [0.0] * 6, "PartType1/Masses": UNIVERSE.mass}
IN_KPC = {"Header@BoxSize": 32e3, "PartType1/Coordinates": 1000 * UNIVERSE.position}


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    alone = Nbody(tmp_path_factory.mktemp("cosmology"))
    return alone.run(UNIVERSE.write(alone), *UNTIL).frame


def write(nbody, tree):
    return write_tree(nbody.directory / "in.hdf5", tree)


@pytest.mark.parametrize(
    ("tree", "length"),
    [
        (SWIFT, 1 / LITTLE_H),
        (OLD_START, 1),
        (OLD_START | WITH_MASSES | IN_KPC, 1000),
        (OLD_START | IN_KPC | {"Header@Time": 0.0, "Header@ComovingIntegrationOn": 1}, 1000),
        (
            GADGET
            | IN_KPC
            | {
                "Parameters@UnitLength_in_cm": KPC,
                "Parameters@SofteningHalo": 1e4,
                "Parameters@SofteningHaloMaxPhys": 1000 * UNIVERSE.softening * UNIVERSE.a,
            },
            1000,
        ),
        (
            GADGET
            | {"PartType1/Velocities": UNIVERSE.velocity, "PartType1/Velocities@a_scaling": 0},
            1,
        ),
    ],
    ids=["swift", "old", "old with masses", "old in kpc", "capped softening in kpc", "peculiar"],
)
def test_one_universe_in_each_convention(nbody, plain, tree, length):
    """Its GADGET output is the same universe again, in Mpc/h or kpc/h."""
    results = nbody.run(write(nbody, tree), *UNTIL, "--gadget")
    assert results.frame["position"] / length == pytest.approx(plain["position"], abs=1e-4)
    assert results.frame["velocity"] == pytest.approx(plain["velocity"], abs=0.1)
    (written,) = results.path.glob("gadget-*.hdf5")
    again = nbody.run(written)
    assert again.report["scale_factor"] == 0.51
    for name in ("position", "velocity", "force"):
        assert again.frame[name] == pytest.approx(results.frame[name], rel=1e-12)


def test_radiation_hastens_the_expansion(nbody):
    """A lone particle coasts, by the integral of a v da / (a^3 H)."""
    lone = at_rest(np.full((1, 3), 16.0), a=0.001, omega_lambda=0.6919)
    lone = lone.but(velocity=np.array([[3e4, -2e4, 4e4]]))
    path = write(nbody, lone.as_swift() | {"Cosmology@Omega_r": [1e-4]})
    moved = nbody.run(path, "--until", 0.002).frame["position"] - lone.position / LITTLE_H
    a = np.linspace(0.001, 0.002, 2001)[1::2]
    rate = 100 * LITTLE_H * np.sqrt(1e-4 / a**4 + 0.308 / a**3 + 0.6919)
    assert moved == pytest.approx(0.001 * lone.velocity * (1e-6 / (a**3 * rate)).sum(), rel=5e-3)


def test_gas_feels_gravity_alone(nbody, plain):
    tree = {key.replace("PartType1", "PartType0"): value for key, value in GADGET.items()}
    tree |= {"Header@NumPart_ThisFile": [40], "Parameters@SofteningGas": UNIVERSE.softening}
    results = nbody.run(write(nbody, tree), *UNTIL)
    assert "feels gravity alone" in results.stdout
    assert (results.frame["position"] == plain["position"]).all()


@pytest.mark.parametrize(
    ("tree", "saying"),
    [
        (GADGET | {"Parameters@Omega0": 0.3}, "give Omega_m = 0.308, which contradicts"),
        (SWIFT | {"Header@BoxSize": [47.2, 47.2, 48]}, "needs a cubic box"),
        (SWIFT | {"Cosmology@Omega_nu_0": [0.0014]}, "massive neutrinos (Omega_nu_0 is 0.0014)"),
        (GADGET | {"Config@KSPACE_NEUTRINOS": ""}, "massive neutrinos"),
        (SWIFT | {"Cosmology@w_a": [0.1]}, "evolving dark energy (w_a is 0.1)"),
        (GADGET | {"Parameters@DarkEnergyParam": -0.9}, "evolving dark energy"),
        (GADGET | {"Header@Redshift": 3.0}, "--scale-factor A (the file's Time is not"),
        (GADGET | {"Parameters@Omega0": None}, "--omega-matter"),
        (GADGET | {"Parameters@PeriodicBoundariesOn": 0}, "a periodic box"),
        (GADGET | {"Parameters@SofteningHalo": 80.0}, "over half the box"),
        (GADGET | {"PartType1/Velocities": 1e6 * UNIVERSE.velocity}, "units of the velocities"),
        (OLD_START | {"Header@MassTable": [0, 1.0, 0, 0, 0, 0]}, "--hubble"),
        (OLD_START | WITH_MASSES | {"Header@BoxSize": 64.0}, "Omega_m = 0.0385, which contradicts"),
    ],
    ids=range(13),
)
def test_a_file_that_cannot_run_gets_its_cause(nbody, tree, saying):
    nbody.refuses(write(nbody, tree), saying=saying)


@pytest.mark.parametrize(
    ("words", "saying"),
    [
        ("--solver direct", "only --solver tree"),
        ("--softening-kernel plummer", "--softening-kernel spline"),
        ("--interaction lj --cutoff 3", "needs --interaction gravity"),
        ("--until 0.4", "past --until"),
    ],
)
def test_options_that_do_not_fit(nbody, words, saying):
    nbody.refuses(UNIVERSE.write(nbody), *words.split(), saying=saying)
