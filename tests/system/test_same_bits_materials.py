"""One hash and one log for each MD feature, in a tilted box that is thin and half empty."""

import numpy as np
import pytest
from harness import AS_SEPARATE_HOSTS, Nbody, long_run
from potentials import alloy_text
from systems import shaken_lattice, write_input

STEPS = 90
MIXTURE = {
    "interaction": "lj",
    "pair": [[0, 0, 1, 1, 2.5], [0, 1, 1.5, 0.8, 2], [1, 1, 0.5, 0.88, 2.2]],
    "dt": 0.004,
}
ALLOY = {"interaction": "eam", "elements": "Ni,Cu", "dt": 0.004}
CASES = {
    "mixture, langevin, mixed": {
        **MIXTURE,
        "thermostat": "langevin",
        "temperature": 2,
        "precision": "mixed",
    },
    "mixture, chain, double": {
        **MIXTURE,
        "thermostat": "nose-hoover",
        "temperature": 2,
        "precision": "double",
    },
    "alloy, chain, mixed": {
        **ALLOY,
        "thermostat": "nose-hoover",
        "temperature": 3000,
        "precision": "mixed",
    },
    "alloy, langevin, double": {
        **ALLOY,
        "thermostat": "langevin",
        "temperature": 3000,
        "precision": "double",
    },
}


class Baseline:
    def __init__(self, directory, parameters):
        rng = np.random.default_rng(6)
        size = 2.2 if parameters["interaction"] == "eam" else 1
        position, edges = shaken_lattice(rng, [4, 10, 16], 1.1, closest=1.0)
        box = np.diag(edges * [1, 1, 2.5])
        box[1, 0], box[2, 1] = 2.2, -3.3
        velocity = size * (rng.normal(size=position.shape) + np.array([0, 0, 12]))
        (directory / "pot").write_text(alloy_text(finnis_sinclair=True))
        parameters = {
            **parameters,
            "steps": STEPS,
            "log_every": 20,
            "potential": str(directory / "pot"),
        }
        parameters["damping"] = 2
        species = rng.integers(0, 2, len(position))
        self.input = write_input(
            directory / "in.h5",
            size * position,
            size * box,
            parameters,
            velocity=velocity,
            species=species,
        )
        self.results = Nbody(directory).run(self.input)

    def check(self, results):
        assert results.bits == self.results.bits
        assert results.log == self.results.log


@pytest.fixture(scope="module", params=CASES)
def baseline(request, tmp_path_factory):
    return Baseline(tmp_path_factory.mktemp("baseline"), CASES[request.param])


def test_rebalancing_ranks(device, nbody, baseline):
    """A thin skin brings rebuilds, and so looks at the balance."""
    results = nbody.run(baseline.input, "--transport", "mpi", "--skin", 0.2, ranks=5)
    assert results.report["rebalances"] > 1
    baseline.check(results)


@pytest.mark.gpu
def test_nccl(gpu, nbody, baseline):
    baseline.check(
        nbody.run(baseline.input, "--transport", "nccl", ranks=2, wrapper=AS_SEPARATE_HOSTS)
    )


def test_loopback(device, nbody, baseline):
    results = nbody.run(baseline.input, "--loopback", env={"NCCL_SOCKET_IFNAME": "lo"})
    baseline.check(results)


def test_a_restart_keeps_the_thermostat(device, nbody, baseline):
    nbody.run(baseline.input, "--steps", 37, out="chain", ranks=3, device="cpu")
    baseline.check(nbody.run(baseline.input, "--resume", "--snapshot-every", 13, out="chain"))


@pytest.mark.parametrize("precision", ["mixed", "double"])
@long_run
def test_a_long_run_of_molten_copper(device, nbody, precision):
    words = ["bench", "eam", "--cells", "4,4,6", "--temperature", 6000, "--precision", precision]
    results = nbody.run(*words, "--steps", 800, ranks=3)
    assert results.report["rebuilds"] > 80
    assert results.bits == nbody.run(*words, "--steps", 800, device="cpu").bits
