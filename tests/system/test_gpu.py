"""What only a GPU can show. The other files also run their `device` tests there."""

import shutil
import subprocess

import pytest
from harness import AS_SEPARATE_HOSTS, RANK

pytestmark = pytest.mark.gpu


@pytest.mark.parametrize("precision", ["mixed", "double"])
@pytest.mark.parametrize("ranks", [1, 2])
def test_many_chunks_give_the_bits_of_the_cpu(gpu, nbody, precision, ranks):
    """Large enough that a rank has interior chunks, which overlap with the exchange."""
    words = ["bench", "lj", "--cells", "23,26,31", "--steps", 60, "--precision", precision]
    on_cpu = nbody.run(*words, device="cpu", env={"OMP_NUM_THREADS": 4})
    results = nbody.run(*words, "--transport", "nccl", ranks=ranks, wrapper=AS_SEPARATE_HOSTS)
    assert results.bits == on_cpu.bits


def test_the_direct_sum_in_double_has_one_result_for_both_launch_shapes(gpu, nbody):
    """A rank with half of these bodies gives each thread fewer targets."""
    words = ["bench", "plummer", "--particles", 200_003, "--solver", "direct", "--steps", 3]
    words += ["--precision", "double", "--log-every", 3]
    assert nbody.run(*words).bits == nbody.run(*words, ranks=2).bits


@pytest.mark.parametrize("system", ["lj --cells 8", "plummer --particles 3000 --precision double"])
def test_an_older_nccl_gets_its_exchanges_in_waves(gpu, nbody, system):
    (nbody.directory / "older.c").write_text("int ncclGetVersion(int *v) { *v = 22700; return 0; }")
    subprocess.run("cc -shared -o older.so older.c".split(), cwd=nbody.directory, check=True)
    older = [*AS_SEPARATE_HOSTS, "env", "LD_PRELOAD=./older.so"]
    words = ["bench", *system.split(), "--steps", 12]
    results = nbody.run(*words, "--transport", "nccl", ranks=9, wrapper=older)
    assert results.report["versions"]["nccl"] == "2.27.0"
    assert results.hash == nbody.run(*words, device="cpu").hash


def test_ranks_that_share_a_gpu_take_mpi(gpu, nbody):
    one_card = {"CUDA_VISIBLE_DEVICES": "0"}
    report = nbody.run(nbody.melt(), ranks=4, device="auto", env=one_card).report
    assert (report["device"], report["transport"]) == ("gpu", "mpi")
    nbody.refuses("melt.h5", "--transport", "nccl", ranks=2, env=one_card, saying="share a GPU")


def test_one_rank_without_a_gpu_is_an_error(gpu, nbody):
    blind = ["sh", "-c", f'[ {RANK} = 1 ] && export CUDA_VISIBLE_DEVICES=; exec "$@"', "sh"]
    nbody.refuses(nbody.melt(), ranks=2, wrapper=blind, status=1, saying=["rank 1", "--device cpu"])


def test_too_little_gpu_memory_is_named(gpu, nbody):
    """Lists of 400,000 neighbours for each of 256,000 atoms fit no card."""
    words = ["bench", "lj", "--cells", 40, "--cutoff", 48, "--steps", 0]
    nbody.refuses(*words, status=1, saying="out of GPU memory")


def test_memory_stays_under_500_bytes_an_atom(gpu, nbody):
    report = nbody.run("bench", "lj", "--cells", 80, "--steps", 200, "--no-checkpoint").report
    assert report["peak_memory"]["gpu_bytes"]["max"] < 500 * report["particles"]


@pytest.mark.parametrize("tool", ["memcheck", "racecheck"])
@pytest.mark.parametrize(
    ("ranks", "options"),
    [
        (1, "lj --cells 6 --steps 40 --skin 0.05"),
        (2, "eam --cells 4 --steps 30 --skin 0.1 --precision double --thermostat nose-hoover"),
        (1, "lj --cells 6 --steps 40 --skin 0.05 --loopback"),
        (1, "lj --cells 2 --cutoff 12 --steps 11 --skin 0"),
        (2, "galaxies --particles 1200 --steps 8 --solver tree"),
        (1, "galaxies --particles 700 --steps 2"),
        (2, "galaxies --particles 1200 --steps 8 --solver tree --dt 0.18 --softening 0.1"),
    ],
)
def test_compute_sanitizer_is_clean(gpu, nbody, tool, ranks, options):
    if not shutil.which("compute-sanitizer"):
        pytest.skip("compute-sanitizer was not found")
    checker = ["compute-sanitizer", "--tool", tool, "--error-exitcode", 9]
    words = ["bench", *options.split(), "--log-every", 7]
    results = nbody.run(*words, "--transport", "mpi", ranks=ranks, wrapper=checker)
    assert results.report["rebuilds"] >= 10 or results.report["parameters"]["solver"] == "direct"
    assert results.energy == pytest.approx(nbody.run(*words, device="cpu").energy, rel=1e-6)
