"""EAM, mixtures and thermostats against LAMMPS, NIST and statistical mechanics."""

import re

import h5py
import numpy as np
import pytest
from harness import ROOT, long_run, read_frame, reference, skip_unless
from lammps import read_data, run_lammps
from potentials import DEBIAN, debian_potential
from systems import MELT, rms_error, shaken_lattice, write_input

COPPER = DEBIAN / "potentials/Cu_u3.eam"
TENSOR = ["xx", "yy", "zz", "xy", "xz", "yz"]
BAR_PER_EV_DENSITY = 1.6021765e6
TOLERANCE = {"mixed": 1e-5, "double": 1e-9}
in_both_precisions = pytest.mark.parametrize("precision", TOLERANCE)


def yaml_block(text, key):
    return np.loadtxt(re.search(rf"^{key}: !.*\n((?: .*\n)+)", text, re.M)[1].splitlines())


@in_both_precisions
@pytest.mark.parametrize(
    ("potential", "elements", "answers"),
    [("CuNi.eam.alloy", "Cu,Ni", "alloy"), ("AlFe_mm.eam.fs", "Al,Fe", "fs")],
)
def test_lammps_unit_cases(device, nbody, precision, potential, elements, answers):
    text = reference(f"eam/atomic-pair-eam_{answers}.yaml").read_text()
    data = read_data(reference("eam/data.metal"))
    del data["velocity"]
    parameters = {
        "interaction": "eam",
        "steps": 0,
        "elements": elements.split(","),
        "precision": precision,
    }
    path = write_input(nbody.directory / "in.h5", parameters=parameters, **data)
    results = nbody.run(path, "--potential", debian_potential(potential), ranks=2)
    tolerance = TOLERANCE[precision]
    assert results.energy["potential"] == pytest.approx(
        float(re.search(r"init_vdwl: (.*)", text)[1]), rel=tolerance
    )
    virial = (
        np.array([results.report[f"pressure_{part}"] for part in TENSOR])
        * 7**3
        / BAR_PER_EV_DENSITY
    )
    assert rms_error(virial, yaml_block(text, "init_stress")) < tolerance
    forces = yaml_block(text, "init_forces")[:, 1:]
    assert np.abs(results.frame["force"] - forces).max() < tolerance * np.abs(forces).max()


@in_both_precisions
def test_the_copper_benchmark_starts_as_in_lammps(device, nbody, precision):
    words = ["bench", "eam", "--steps", 0, "--precision", precision, "--no-checkpoint"]
    results = nbody.run(*words, "--potential", debian_potential("Cu_u3.eam"))
    exact = precision == "double"
    assert results.energy["potential"] == pytest.approx(-113280, abs=0.005 if exact else 0.1)
    assert results.energy["total"] == pytest.approx(-106662.09, abs=0.005 if exact else 0.1)
    # At rest the crystal has no pressure: pair and embedding terms of 3e5 bar cancel.
    assert results.report["pressure"] == pytest.approx(18703.573, abs=0.001 if exact else 3)


@in_both_precisions
def test_mishins_copper_has_comds_energy(device, nbody, precision):
    words = ["bench", "eam", "--cells", 4, "--steps", 0, "--precision", precision]
    results = nbody.run(*words, "--potential", reference("eam/comd_Cu01.eam.alloy"))
    tolerance = TOLERANCE[precision]
    assert results.energy["potential"] / 256 == pytest.approx(-3.539999969, abs=tolerance)


def test_the_built_in_copper_has_coppers_cohesion_and_lattice(nbody):
    """3.54 eV and 3.615 angstroms, to which its authors fitted it."""
    words = ["bench", "eam", "--cells", 3, "--steps", 0, "--temperature", 0]
    runs = [nbody.run(*words, "--density", 4 / edge**3) for edge in (3.605, 3.615, 3.625)]
    assert "built-in" in runs[0].stdout
    assert runs[1].energy["potential"] / 108 == pytest.approx(-3.54, abs=1e-3)
    assert runs[0].report["pressure"] > 0 > runs[2].report["pressure"]


@in_both_precisions
@pytest.mark.parametrize(
    ("name", "potential", "pressure"),
    [
        ("data.quartz", -2.607696209778, -0.04332740680841),
        ("mda_albite_triclinic.data", -1.1414456044, -0.0003699573608522),
    ],
)
def test_tilted_and_thin_minerals(device, nbody, precision, name, potential, pressure):
    path = write_input(nbody.directory / "in.h5", **read_data(reference(f"lammps_data/{name}")))
    results = nbody.run(path, "--precision", precision)
    assert results.energy["potential"] == pytest.approx(potential, rel=TOLERANCE[precision])
    assert results.report["pressure"] == pytest.approx(pressure, rel=TOLERANCE[precision])


KOB_ANDERSEN = ["pair_coeff 1 1 1 1 2.5", "pair_coeff 1 2 1.5 0.8 2", "pair_coeff 2 2 0.5 0.88 2.2"]
LIVE = {
    "lj": (["lj"], "lj", ["pair_style lj/cut 2.5", "pair_coeff 1 1 1 1"]),
    "shifted mixture": (
        ["kob-andersen"],
        "lj",
        ["pair_style lj/cut 2.5", *KOB_ANDERSEN, "pair_modify shift yes"],
    ),
    "mixture with tail": (
        ["kob-andersen", "--no-shift", "--tail"],
        "lj",
        ["pair_style lj/cut 2.5", *KOB_ANDERSEN, "pair_modify tail yes"],
    ),
    "eam": (
        ["eam", "--potential", COPPER],
        "metal",
        ["pair_style eam", f"pair_coeff 1 1 {COPPER}"],
    ),
}


@pytest.mark.parametrize("case", LIVE)
def test_a_hundred_steps_beside_lammps(nbody, case):
    system, units, commands = LIVE[case]
    skip_unless(COPPER.exists(), "Debian's lammps-data")
    nbody.call("init", *system, "--cells", "4,5,6", "--precision", "double", "-o", "in.h5")
    with h5py.File(nbody.directory / "in.h5", "r") as file:
        edges = np.diag(file["particles/all/box/edges/value"][0])
    start = read_frame(nbody.directory / "in.h5")
    theirs = run_lammps(nbody.directory, start, edges, units, commands, 100, 0.005)
    results = nbody.run("in.h5", ranks=3)
    for name in ("velocity", "force"):
        assert rms_error(results.frame[name], theirs[name]) < 1e-9
    ours = {"pe": "potential", "ke": "kinetic", "press": "pressure", "c_msd[4]": "msd"}
    ours.update({f"p{part}": f"pressure_{part}" for part in TENSOR})
    for their_name, name in ours.items():
        assert results.column(name)[-1] == pytest.approx(theirs[their_name], rel=1e-8)


def test_a_mixture_of_unlike_sizes_in_mixed_precision(device, nbody):
    rng = np.random.default_rng(0)
    position, edges = shaken_lattice(rng, [7, 8, 9], 1.2, closest=1.0)
    species = rng.choice([-3, 5, 40], len(position))
    pairs = [
        [-3, -3, 1, 1, 2.5],
        [5, -3, 30, 0.5, 2],
        [5, 5, 0.1, 1.2, 4],
        [-3, 40, 0, 1, 1],
        [40, 5, 1, 0.3, 1.5],
        [40, 40, 2, 1, 3],
    ]
    path = write_input(
        nbody.directory / "in.h5",
        position,
        edges,
        {"interaction": "lj", "steps": 0, "pair": pairs},
        species=species,
    )
    apart = position[:, None] - position[None]
    apart -= np.round(apart / edges) * edges
    distance = np.linalg.norm(apart, axis=2) + 99 * np.eye(len(position))
    force = np.zeros_like(position)
    for one, other, epsilon, sigma, cutoff in pairs:
        chosen = np.outer(species == one, species == other)
        s6 = np.where((chosen | chosen.T) & (distance < cutoff), (sigma / distance) ** 6, 0)
        force += np.einsum("ijk,ij->ik", apart, 24 * epsilon * s6 * (2 * s6 - 1) / distance**2)
    assert rms_error(nbody.run(path, ranks=2).frame["force"], force) < 1e-5


@pytest.mark.parametrize("thermostat", ["langevin", "nose-hoover"])
@long_run
def test_thermostats_sample_nists_state_point(nbody, thermostat):
    """N = 500, T = 0.85, density 0.776: U/N = -5.5121(5) and p = 0.0068(18)."""
    state = ["--cells", 5, "--density", 0.776, "--temperature", 0.85, "--cutoff", 3, "--tail"]
    bath = ["--thermostat", thermostat, "--damping", 0.2, "--steps", 14000, "--log-every", 10]
    results = nbody.run("bench", "lj", *state, *bath)

    def settled(name):
        return np.array(results.column(name)[201:])

    def assert_mean(values, expected, their_error):
        blocks = values.reshape(12, -1).mean(axis=1)
        error = np.hypot(blocks.std(ddof=1) / np.sqrt(len(blocks)), their_error)
        assert abs(blocks.mean() - expected) < 3.5 * error

    assert_mean(settled("potential") / 500, -5.5121, 0.0005)
    assert_mean(settled("pressure"), 0.0068, 0.0018)
    freedom = 1500 if thermostat == "langevin" else 1497
    kinetic = settled("kinetic")
    assert_mean(kinetic, freedom * 0.85 / 2, 0)
    assert_mean((kinetic - kinetic.mean()) ** 2, freedom * 0.85**2 / 2, 0)


def test_the_chain_conserves_its_quantity_while_it_heats(device, nbody):
    options = [
        "--steps",
        1500,
        "--log-every",
        50,
        "--thermostat",
        "nose-hoover",
        "--temperature",
        2,
    ]
    results = nbody.run(nbody.melt("--shift", "--temperature", 0.5, "--dt", 0.002), *options)
    assert np.ptp(results.column("total")) > 1000
    assert np.ptp(results.column("conserved")) < 1


def test_langevin_damps_and_diffuses_an_ideal_gas(device, nbody):
    """The mean square displacement of the Ornstein-Uhlenbeck process."""
    options = ["--cells", 10, "--density", 0.05, "--epsilon", 0, "--dt", 0.01, "--temperature", 2]
    results = nbody.run(
        "bench", "lj", *options, "--thermostat", "langevin", "--damping", 0.5, "--steps", 300
    )
    assert results.report["temperature"] == pytest.approx(2, rel=0.04)
    assert results.report["msd"] == pytest.approx(
        6 * 2 * 0.5 * (3 - 0.5 * (1 - np.exp(-6))), rel=0.04
    )


@long_run
def test_cuts_follow_a_moving_droplet(nbody):
    results = nbody.run(ROOT / "inputs/droplet.h5", "--steps", 1500, ranks=8)
    assert results.report["rebalances"] > 3
    pairs = results.report["pairs_per_rank"]
    assert results.report["imbalance"] == pairs["max"] / pairs["mean"] < 1.15


@pytest.mark.parametrize(
    ("words", "saying"),
    [
        ("--thermostat langevin", "--temperature"),
        ("--temperature 1", "needs a --thermostat"),
        ("--thermostat nose-hoover --temperature 0", "above 0"),
        ("--thermostat nose-hoover --temperature 1 --damping 0.005", "--damping"),
        ("--pair 0,0,1,1,2.5 --pair 1,1,1,1,2.5", "the pair 0,1 is missing"),
        ("--pair 0,0,1,1", "five numbers"),
        ("--pair 0,0,1,1,2.5 --sigma 2", "--sigma has no effect"),
        ("--pair 0,0,-1,1,2.5", "--pair 0,0"),
        ("--interaction eam", "--potential"),
    ],
)
def test_what_is_missing_is_named(nbody, words, saying):
    path = write_input(nbody.directory / "in.h5", np.eye(3) * 2, [6.0] * 3, MELT, species=[0, 0, 1])
    nbody.refuses(path, *words.split(), saying=saying)
