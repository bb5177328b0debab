"""One hash for cosmology, whatever the ranks, rows, restarts, transport and, in double, device."""

import numpy as np
import pytest
from harness import AS_SEPARATE_HOSTS, Nbody
from universes import clumps

UNIVERSE = clumps(1, 3000).but(softening=0.2)
STEPS = 6


def everything(results):
    spectra = [path.read_text() for path in sorted(results.path.glob("power-*.csv"))]
    return results.bits, results.log, spectra


@pytest.fixture(scope="module", params=["mixed", "double"])
def run(request, tmp_path_factory):
    """The words of a run, and its results on one rank of a CPU."""
    alone = Nbody(tmp_path_factory.mktemp("cosmology"))
    words = [UNIVERSE.write(alone), "--steps", STEPS, "--log-every", 2]
    words += ["--precision", request.param]
    return words, alone.run(*words)


def test_ranks_and_threads(nbody, run):
    words, whole = run
    for ranks, threads in [(2, 2), (8, 1)] if "mixed" in words else [(3, 1)]:
        results = nbody.run(*words, ranks=ranks, env={"OMP_NUM_THREADS": threads})
        assert everything(results) == everything(whole)
        assert results.report["imbalance"] < 1.5


def test_shuffled_rows_and_a_restart_on_other_ranks(nbody, run):
    words, whole = run
    path = UNIVERSE.write(nbody, rows=np.random.default_rng(2).permutation(3000))
    part = nbody.run(path, *words[1:], "--steps", 3, "--log-every", 1)
    rest = nbody.run(part.checkpoint, "--steps", STEPS, ranks=2)
    assert rest.bits == whole.bits
    assert rest.log.splitlines()[-1] == whole.log.splitlines()[-1]


def test_a_run_may_end_on_two_digits_and_go_on(device, nbody):
    nbody.call("init", "cosmology", "--particles", 216, "--scale-factor", 0.09, "-o", "in.h5")
    whole = nbody.run("in.h5", "--until", 0.13)
    for until in (0.094, 0.1, 0.13):
        resumed = nbody.run("in.h5", "--until", until, "--resume", out="out")
        assert resumed.report["scale_factor"] == until
    assert resumed.bits == whole.bits
    assert resumed.report["layzer_irvine_error"] == whole.report["layzer_irvine_error"]
    nbody.refuses(resumed.checkpoint, "--until", 0.12, saying="past --until 0.12")
    assert (
        nbody.run(resumed.checkpoint, "--steps", whole.report["step"] + 2).report["steps_run"] == 2
    )


def test_more_ranks_than_particles(device, nbody):
    words = [clumps(2, 3).write(nbody), "--steps", 3]
    assert everything(nbody.run(*words, ranks=5)) == everything(nbody.run(*words))


@pytest.mark.gpu
def test_a_gpu(gpu, nbody, run):
    words, whole = run
    alone = nbody.run(*words)
    if "double" in words:
        assert everything(alone) == everything(whole)
    assert alone.frame["velocity"] == pytest.approx(whole.frame["velocity"], abs=0.05)
    over_nccl = nbody.run(*words, "--transport", "nccl", ranks=3, wrapper=AS_SEPARATE_HOSTS)
    over_mpi = nbody.run(*words, "--transport", "mpi", ranks=2)
    assert everything(over_nccl) == everything(over_mpi) == everything(alone)
