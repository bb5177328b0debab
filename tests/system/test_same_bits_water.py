"""One hash for water and salts, whatever the ranks, skin, rows, restarts, kernels and device."""

import numpy as np
import pytest
from harness import AS_SEPARATE_HOSTS, Nbody
from waters import solution

STEPS = 60
LANGEVIN = {"thermostat": "langevin", "temperature": 400}
CHAIN = {"thermostat": "nose-hoover", "temperature": 400}

# Each is hot, so that molecules cross faces and cuts, and lists are built several times.
BRINE = solution(1, [4, 5, 7], ion_pairs=4, tilt=0.4, speed=8)._replace(cutoff=7)
RUNS = {
    "water": (solution(2, [5, 5, 5], speed=8), {}),
    "brine": (BRINE, LANGEVIN),
    "brine in double": (BRINE, {**CHAIN, "precision": "double", "accuracy": 1e-6}),
    "salt": (solution(3, [2, 6, 9], ion_pairs=54, spacing=3.6, speed=10), CHAIN),
}


@pytest.fixture(scope="module", params=RUNS)
def run(request, tmp_path_factory):
    """The system, its settings, its file, and the results of one rank on a CPU."""
    system, settings = RUNS[request.param]
    settings = {**settings, "steps": STEPS, "log_every": 10}
    alone = Nbody(tmp_path_factory.mktemp("water"))
    path = system.write(alone.directory / "in.h5", parameters=settings)
    results = alone.run(path)
    assert results.report["rebuilds"] > 0
    return system, settings, path, results


def test_ranks(nbody, run, request):
    *_, path, whole = run
    counts = {"water": (2, 8), "brine": (7,), "brine in double": (3,), "salt": (3,)}
    for ranks in counts[request.node.callspec.params["run"]]:
        results = nbody.run(path, ranks=ranks)
        assert (results.bits, results.log) == (whole.bits, whole.log)


def test_skins_and_kernels(nbody, run):
    *_, path, whole = run
    for words in (["--skin", 0, "--loopback"], ["--skin", 3, "--kernel", "plain"]):
        results = nbody.run(path, *words)
        assert (results.bits, results.log) == (whole.bits, whole.log)


def test_shuffled_rows_and_a_restart_on_other_ranks(nbody, run):
    system, settings, _, whole = run
    rng = np.random.default_rng(4)
    rows = rng.permutation(len(system.species))
    path = system.write(nbody.directory / "in.h5", rows, settings)
    part = nbody.run(path, "--steps", 17, "--log-every", 3)
    rest = nbody.run(part.checkpoint, "--steps", STEPS, ranks=2)
    assert rest.bits == whole.bits
    assert "note" not in rest.stdout


def test_a_drifting_drop_moves_the_cuts_and_empties_a_rank(device, nbody):
    drop = solution(5, [3, 3, 3], ion_pairs=1)._replace(cutoff=6)
    drop = drop._replace(edges=4 * drop.edges, velocity=drop.velocity + np.array([200, 90, -50]))
    words = [drop.write(nbody.directory / "in.h5"), "--steps", STEPS]
    results = nbody.run(*words, "--skin", 0.5, ranks=3)
    assert results.report["rebalances"] > 0
    assert results.bits == nbody.run(*words, device="cpu").bits


def test_resuming_a_run_of_rounded_molecules(nbody):
    """Each job puts the input on the shape again, and must know it for the same one."""
    path = BRINE.write(
        nbody.directory / "in.h5", parameters=CHAIN, position=BRINE.position.round(3)
    )
    nbody.run(path, "--steps", 4, "--max-energy-error", 0.5, out="out")
    resumed = nbody.run(path, "--steps", 9, "--resume", out="out", ranks=2)
    assert resumed.report["steps_run"] == 5
    assert resumed.bits == nbody.run(path, "--steps", 9).bits


def test_the_oxygen_need_not_come_first(nbody):
    system, _ = RUNS["water"]
    ids = np.arange(len(system.species)).reshape(-1, 3)
    scattered = (ids[:, [1, 0, 2]] % 3 * 1000 + ids // 3).ravel()
    usual = nbody.run(system.write(nbody.directory / "usual.h5"), "--steps", 5)
    path = system.write(nbody.directory / "other.h5", id=scattered, molecule=-system.molecule)
    other = nbody.run(path, "--steps", 5, ranks=2)
    assert np.array_equal(other.frame["position"], usual.frame["position"][np.argsort(scattered)])


@pytest.mark.gpu
def test_a_gpu(gpu, nbody, run, request):
    """Alone it replays a graph from step 33 on. The second run goes on from the CPU's state."""
    *_, path, whole = run
    results = nbody.run(path)
    assert (results.bits, results.log) == (whole.bits, whole.log)
    words, how = {
        "water": (["--transport", "nccl"], {"ranks": 3, "wrapper": AS_SEPARATE_HOSTS}),
        "brine": (["--transport", "mpi"], {"ranks": 2}),
        "brine in double": (["--kernel", "plain", "--skin", 3], {}),
        "salt": (["--loopback", "--skin", 0], {}),
    }[request.node.callspec.params["run"]]
    part = nbody.run(path, "--steps", 17, device="cpu")
    assert nbody.run(part.checkpoint, "--steps", STEPS, *words, **how).bits == whole.bits
