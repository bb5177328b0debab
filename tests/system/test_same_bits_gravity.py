"""One hash and one log for each gravity solver. test_gravity.py shows that they are right."""

import numpy as np
import pytest
from harness import AS_SEPARATE_HOSTS, Nbody, long_run
from stars import made, write_stars

STEPS = 3
CASES = [("direct", "mixed"), ("direct", "double"), ("tree", "mixed"), ("tree", "double")]


class Baseline:
    """Two galaxies and an escaper, on one rank. Only mixed precision depends on the device."""

    def __init__(self, directory, solver, precision):
        self.nbody = Nbody(directory)
        stars = made(self.nbody, "galaxies", 7001 if solver == "tree" else 1501)
        stars["position"][7] = [3e5, -1e6, 2e5]
        self.columns = {
            name: stars[name] for name in ("position", "velocity", "mass", "species", "id")
        }
        self.parameters = {
            "solver": solver,
            "precision": precision,
            "softening": 0.05,
            "theta": 0.7,
        }
        self.parameters.update(dt=0.25, steps=STEPS, log_every=2, max_energy_error=1)
        self.input = self.write(directory / "in.h5", slice(None))
        self.runs = {}

    def write(self, path, rows):
        columns = {name: values[rows] for name, values in self.columns.items()}
        return write_stars(path, parameters=self.parameters, **columns)

    def check(self, results):
        device = results.report["device"] if self.parameters["precision"] == "mixed" else "cpu"
        if device not in self.runs:
            self.runs[device] = self.nbody.run(self.input, device=device)
        assert results.bits == self.runs[device].bits
        assert results.log == self.runs[device].log


@pytest.fixture(scope="module", params=CASES, ids="-".join)
def baseline(request, tmp_path_factory):
    return Baseline(tmp_path_factory.mktemp("baseline"), *request.param)


@pytest.mark.parametrize(
    "ranks", [pytest.param(2, marks=long_run), 5, pytest.param(8, marks=long_run)]
)
def test_rank_counts(device, nbody, baseline, ranks):
    results = nbody.run(baseline.input, "--transport", "mpi", ranks=ranks)
    assert results.report["imbalance"] < 1.4
    baseline.check(results)


@pytest.mark.gpu
def test_nccl(gpu, nbody, baseline):
    baseline.check(
        nbody.run(baseline.input, "--transport", "nccl", ranks=3, wrapper=AS_SEPARATE_HOSTS)
    )


@pytest.mark.gpu
@pytest.mark.parametrize(("transport", "precision"), [("nccl", "mixed"), ("mpi", "double")])
def test_a_large_essential_tree_arrives_in_stages(gpu, nbody, transport, precision):
    words = ["bench", "galaxies", "--particles", 800000, "--steps", 4, "--precision", precision]
    words += ["--no-checkpoint"]
    shared = nbody.run(*words, "--transport", transport, ranks=3, wrapper=AS_SEPARATE_HOSTS)
    assert shared.hash == nbody.run(*words).hash
    assert shared.report["force_error_99"] < 1e-3


@long_run
def test_threads(nbody, baseline):
    baseline.check(nbody.run(baseline.input, env={"OMP_NUM_THREADS": 3}))


def test_shuffled_rows_and_a_restart_on_other_ranks(device, nbody, baseline):
    rows = np.random.default_rng(1).permutation(len(baseline.columns["id"]))
    path = baseline.write(nbody.directory / "shuffled.h5", rows)
    nbody.run(path, "--steps", 2, out="chain", ranks=3)
    baseline.check(nbody.run(path, "--resume", out="chain"))


@pytest.mark.parametrize("solver", ["direct", "tree"])
def test_the_spline_with_two_softenings_in_double(device, nbody, solver):
    words = [
        "bench",
        "galaxies",
        "--particles",
        2000,
        "--steps",
        3,
        "--solver",
        solver,
        "--precision",
        "double",
    ]
    words += ["--softening", "0.1,0.03", "--softening-kernel", "spline"]
    assert nbody.run(*words, ranks=2).bits == nbody.run(*words, device="cpu").bits


@pytest.mark.parametrize("system", ["plummer", "galaxies", "cold-collapse"])
def test_init_writes_the_same_bytes_on_any_ranks(nbody, system):
    for ranks in (1, 3):
        nbody.call("init", system, "--particles", 1001, "-o", f"{ranks}.h5", ranks=ranks)
    assert (nbody.directory / "1.h5").read_bytes() == (nbody.directory / "3.h5").read_bytes()
