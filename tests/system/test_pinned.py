"""Recorded hashes and logs, which no change of the code's shape may move. Each case's forces are
also held to numpy's, or LAMMPS's, so that what is pinned is right."""

import hashlib

import numpy as np
import pytest
from lammps import lammps_forces
from potentials import alloy_text
from stars import field
from systems import lennard_jones, rms_error, write_input

LJ = {"interaction": "lj", "cutoff": 2.5, "dt": 0.004}
STARS = {"interaction": "gravity", "dt": 0.01, "softening": 0.1}
BATH = {"temperature": 1.5, "damping": 0.1}
TILTED = [[6.25, 0, 0], [2, 6.25, 0], [-1, 1.5, 6.25]]


def scattered(count, salt):
    """Multiples of 2^-12 in [-1/2, 1/2), from integers alone, so that any numpy gives the same."""
    index = np.arange(3 * count, dtype=np.int64) + 1000 * salt
    return (index * index * 2654435761 % 4093).reshape(count, 3) / 4096 - 0.5


def fluid(cells, edges, speed=4):
    fractions = np.indices(cells).reshape(3, -1).T
    steps = np.array(edges) / np.array(cells)[:, None]
    position = (fractions[:, :, None] * steps).sum(axis=1) + scattered(len(fractions), 1) / 8
    return {"position": position, "velocity": speed * scattered(len(position), 2), "edges": edges}


def cluster():
    mass = np.resize([0.25, 0, 0.5, 0.125], 700) / 128
    position, velocity = 4 * scattered(700, 3), scattered(700, 4)
    return {"position": position, "velocity": velocity, "mass": mass, "edges": None}


CASES = {
    "tilted box": ({**fluid((5, 5, 5), TILTED)}, {**LJ, "shift": True}),
    "thin box": (fluid((8, 8, 1), np.diag([10, 10, 1.25])), {**LJ, "tail": True}),
    "unequal masses, langevin": (
        {**fluid((5, 5, 5), TILTED), "mass": np.resize([1.0, 7, 3], 125)},
        {**LJ, **BATH, "thermostat": "langevin"},
    ),
    "drift, nose-hoover": (fluid((5, 5, 5), TILTED), {**LJ, **BATH, "thermostat": "nose-hoover"}),
    "alloy": (
        {**fluid((4, 4, 4), np.diag([10.0] * 3)), "species": np.resize([0, 1, 1], 64)},
        {"interaction": "eam", "elements": "Cu,Ni", "dt": 0.002},
    ),
    "massless, direct": (cluster(), {**STARS, "solver": "direct"}),
    "massless, tree": (cluster(), {**STARS, "solver": "tree"}),
}

# The hash after 40 steps, and the start of the SHA-256 of thermo.csv.
PINNED = {
    ("tilted box", "mixed"): ("5c22b46c68317af8", "e2cc76051de2cfac"),
    ("tilted box", "double"): ("a1923d2ffa543b5e", "5253a76943683422"),
    ("thin box", "mixed"): ("169271834d736528", "9aed135a285db0e6"),
    ("thin box", "double"): ("4c4552b3fbd8236b", "821f700d4d39dc85"),
    ("unequal masses, langevin", "mixed"): ("38bc7d9a395d06a8", "250920b00f8d4db6"),
    ("unequal masses, langevin", "double"): ("0899ac3fe13b7068", "9b37109be9a3e6b2"),
    ("drift, nose-hoover", "mixed"): ("66fcd3798e2a658b", "b4f0c6f2586aa5a3"),
    ("drift, nose-hoover", "double"): ("3983407119ac6b1d", "31e9d1e947cc70e9"),
    ("alloy", "mixed"): ("131c1a0460d321f6", "45bb82ca3e71f7b0"),
    ("alloy", "double"): ("6db18a61e5ca0903", "6a66154362f48611"),
    ("massless, direct", "mixed"): ("dc5b4905ddba1ade", "cc6e52eba1bb5036"),
    ("massless, direct", "double"): ("10fea7cf6a20c73a", "fa2bae3d8f12b444"),
    ("massless, tree", "mixed"): ("09ea2972f31aa3ba", "0b031bde17641f09"),
    ("massless, tree", "double"): ("bfb757609596f6c0", "7f3d822e7c7d65bb"),
}


def expected_forces(nbody, case, frame):
    columns, parameters = CASES[case]
    if parameters["interaction"] == "gravity":
        return field(frame["position"], frame["mass"], 0.1)[0] * frame["mass"][:, None]
    if parameters["interaction"] == "lj":
        return lennard_jones(frame["position"], columns["edges"], 2.5)[0]
    commands = [(frame["species"], ["pair_style eam/alloy", "pair_coeff * * made.eam.alloy Cu Ni"])]
    return lammps_forces(nbody.directory, frame["position"], [10.0] * 3, commands)[0][1]


def run(nbody, case, precision, *words, **how):
    columns, parameters = CASES[case]
    parameters = {**parameters, "steps": 40, "log_every": 7, "precision": precision}
    path = write_input(nbody.directory / "in.h5", parameters=parameters, **columns)
    if parameters["interaction"] == "eam":
        (nbody.directory / "made.eam.alloy").write_text(alloy_text())
        words += ("--potential", "made.eam.alloy")
    results = nbody.run(path, *words, **how)
    return results, (results.hash, hashlib.sha256(results.log.encode()).hexdigest()[:16])


@pytest.mark.parametrize("precision", ["mixed", "double"])
@pytest.mark.parametrize("case", CASES)
def test_the_bits_stand(device, nbody, case, precision):
    gravity = CASES[case][1]["interaction"] == "gravity"
    results, bits = run(nbody, case, precision)
    if not (gravity and precision == "mixed" and device == "gpu"):
        assert bits == PINNED[case, precision]
    if not gravity:
        assert run(nbody, case, precision, "--kernel", "plain", ranks=2)[1] == bits
    if device == "cpu":
        tolerance = 1e-3 if "tree" in case else 1e-5 if precision == "mixed" else 1e-9
        frame = results.frame
        assert rms_error(frame["force"], expected_forces(nbody, case, frame)) < tolerance
