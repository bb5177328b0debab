"""One hash, one energy and one log, however a run is made. test_physics.py shows they are right."""

import numpy as np
import pytest
from harness import AS_SEPARATE_HOSTS, Nbody, long_run, read_frame
from systems import MELT, shaken_lattice, write_input

STEPS = 60


class Baseline:
    """A hot liquid with unequal masses and sparse ids, run on one CPU rank."""

    def __init__(self, directory, precision):
        rng = np.random.default_rng(3)
        position, self.edges = shaken_lattice(rng, [11, 12, 13], 1.06, closest=0.95)
        self.columns = {
            "position": position,
            "velocity": 1.5 * rng.normal(size=position.shape),
            "mass": rng.uniform(1, 2, len(position)),
            "id": rng.permutation(len(position)) * 10**12 - 10**14,
            "species": rng.integers(0, 3, len(position)),
        }
        self.parameters = {**MELT, "steps": STEPS, "log_every": 10, "precision": precision}
        self.input = self.write(directory / "in.h5", slice(None))
        self.results = Nbody(directory).run(self.input)

    def write(self, path, rows):
        columns = {name: values[rows] for name, values in self.columns.items()}
        return write_input(path, edges=self.edges, parameters=self.parameters, **columns)

    def check(self, results):
        assert results.bits == self.results.bits
        assert results.log == self.results.log


@pytest.fixture(scope="module", params=["mixed", "double"])
def baseline(request, tmp_path_factory):
    return Baseline(tmp_path_factory.mktemp("baseline"), request.param)


@pytest.mark.parametrize(
    "ranks", [1, 2, 7, *(pytest.param(n, marks=long_run) for n in (3, 4, 8, 16))]
)
def test_rank_counts(device, nbody, baseline, ranks):
    results = nbody.run(baseline.input, "--transport", "mpi", "--skin", 0.3, ranks=ranks)
    assert (results.report["ranks"], results.report["device"]) == (ranks, device)
    assert results.report["rebuilds"] > 3
    assert results.report["particles_per_rank"]["max"] < 1.3 * results.report["particles"] / ranks
    baseline.check(results)


@pytest.mark.gpu
@pytest.mark.parametrize("ranks", [2, 4])
def test_nccl(gpu, nbody, baseline, ranks):
    results = nbody.run(
        baseline.input, "--transport", "nccl", ranks=ranks, wrapper=AS_SEPARATE_HOSTS
    )
    assert results.report["transport"] == "nccl"
    baseline.check(results)


@pytest.mark.parametrize(("ranks", "threads"), [(1, 2), (1, 5), (2, 3)])
def test_thread_counts(nbody, baseline, ranks, threads):
    results = nbody.run(baseline.input, ranks=ranks, env={"OMP_NUM_THREADS": threads})
    assert results.report["threads"] == threads
    baseline.check(results)


@pytest.mark.parametrize("skin", [0, 0.11, 2.5])
def test_skins(device, nbody, baseline, skin):
    baseline.check(nbody.run(baseline.input, "--skin", skin))


def test_shuffled_rows(device, nbody, baseline):
    rows = np.random.default_rng(4).permutation(len(baseline.columns["id"]))
    baseline.check(nbody.run(baseline.write(nbody.directory / "shuffled.h5", rows), ranks=3))


def test_output_intervals(device, nbody, baseline):
    options = ["--log-every", 1, "--snapshot-every", 17, "--checkpoint-every", 23]
    results = nbody.run(baseline.input, *options, ranks=2)
    assert results.bits == baseline.results.bits
    assert set(baseline.results.log.splitlines()) < set(results.log.splitlines())


def test_resume_at_an_odd_step_on_other_ranks(device, nbody, baseline):
    nbody.run(baseline.input, "--steps", 17, ranks=3, out="chain", device="cpu")
    nbody.run(baseline.input, "--steps", 40, "--resume", ranks=2, out="chain")
    results = nbody.run(baseline.input, "--resume", out="chain", ranks=5, device="cpu")
    assert results.report["steps_run"] == STEPS - 40
    baseline.check(results)
    assert results.checkpoint.read_bytes() == baseline.results.checkpoint.read_bytes()


def test_a_checkpoint_or_snapshot_is_an_input(device, nbody, baseline):
    first = nbody.run(baseline.input, "--steps", 41, "--snapshot-every", 33, ranks=2)
    for start in (first.checkpoint, first.path / "snapshot-0000000033.h5"):
        assert nbody.run(start, "--steps", STEPS).bits == baseline.results.bits


def test_empty_ranks_and_thin_regions(device, nbody):
    position = [[0.1, 0.2, 0.3], [1.3, 0.2, 0.4], [5.0, 5.5, 5.9]]
    velocity = [[-3, -2, -1], [-2, -1, -2], [1, 0, 2]]
    path = write_input(nbody.directory / "in.h5", position, [6.0] * 3, velocity=velocity)
    results = nbody.run(path, "--steps", 300, ranks=7)
    assert results.report["particles_per_rank"]["min"] == 0
    assert results.bits == nbody.run(path, "--steps", 300, device="cpu").bits


def test_a_particle_that_leaps_over_ranks(device, nbody):
    """It flies 25 sigma a step beside a rod, in which each rank has under 10."""
    rod, edges = shaken_lattice(np.random.default_rng(6), [64, 3, 3], 1.15, closest=1.05)
    position = np.vstack([rod, [[0, 7, 1]]])
    velocity = np.zeros_like(position)
    velocity[-1, 0] = 5000
    path = write_input(nbody.directory / "in.h5", position, [edges[0], 12, 6], velocity=velocity)
    results = nbody.run(path, "--steps", 9, ranks=8)
    assert results.frame["position"][-1, 0] == pytest.approx(9 * 25 % edges[0])
    assert results.bits == nbody.run(path, "--steps", 9, device="cpu").bits


def test_anchors_ahead_of_the_particles_save_rebuilds(device, nbody):
    """Against the usual rule, applied to the run's own snapshots."""
    skin, steps = 0.3, 100
    words = [nbody.melt(), "--steps", steps, "--skin", skin, "--snapshot-every", 1]
    results = nbody.run(*words, ranks=2)
    edge = 5 * (4 / 0.8442) ** (1 / 3)
    anchors, usual = None, -1
    for snapshot in sorted(results.path.glob("snapshot-*.h5")):
        position = read_frame(snapshot)["position"]
        gone = (
            np.inf
            if anchors is None
            else np.linalg.norm((position - anchors + edge / 2) % edge - edge / 2, axis=1).max()
        )
        if gone > skin / 2:
            anchors, usual = position, usual + 1
    assert 0 < results.report["rebuilds"] < 0.8 * usual


def test_a_droplet_in_a_corner_is_shared_out(device, nbody):
    position, _ = shaken_lattice(np.random.default_rng(5), [10, 10, 10], 1.1)
    path = write_input(nbody.directory / "in.h5", position + 5, [200.0] * 3, {**MELT, "steps": 50})
    results = nbody.run(path, ranks=6)
    assert results.report["particles_per_rank"]["max"] < 1.25 * 1000 / 6
    assert results.bits == nbody.run(path, device="cpu").bits


def test_init_writes_the_same_bytes_on_any_ranks(nbody):
    for ranks in (1, 3, 4):
        nbody.call("init", "lj", "--cells", "3,4,5", "-o", f"{ranks}.h5", ranks=ranks)
    assert len({(nbody.directory / f"{ranks}.h5").read_bytes() for ranks in (1, 3, 4)}) == 1
    other_seed = read_frame(nbody.melt("--seed", 2, cells="3,4,5"))
    assert (other_seed["velocity"] != read_frame(nbody.directory / "1.h5")["velocity"]).all()


def test_bench_runs_what_init_makes(nbody):
    bench = nbody.run("bench", "lj", "--cells", 5, "--steps", 50, ranks=2)
    assert bench.bits == nbody.run(nbody.melt(), "--steps", 50).bits
    assert (bench.report["steps_run"], bench.report["steps_timed"]) == (50, 40)
