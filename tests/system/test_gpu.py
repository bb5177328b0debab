"""What only a GPU can show. The other files also run their `device` tests there."""

import shutil
import subprocess

import numpy as np
import pytest
from harness import AS_PAIRED_NODES, AS_SEPARATE_HOSTS, RANK
from potentials import alloy_text
from systems import MELT, shaken_lattice, write_input

pytestmark = pytest.mark.gpu


def on_the_cpu(nbody, *words):
    return nbody.run(*words, device="cpu", env={"OMP_NUM_THREADS": 4})


@pytest.mark.parametrize("precision", ["mixed", "double"])
def test_many_tiles_give_the_bits_of_the_cpu(gpu, nbody, precision):
    """Large enough that on two ranks the interior overlaps with the exchange."""
    words = ["bench", "lj", "--cells", "33,36,43", "--steps", 40, "--precision", precision]
    expected = on_the_cpu(nbody, *words).bits
    assert nbody.run(*words).bits == expected
    assert nbody.run(*words, ranks=2).bits == expected
    assert (
        nbody.run(*words, "--transport", "nccl", ranks=2, wrapper=AS_SEPARATE_HOSTS).bits
        == expected
    )


@pytest.mark.parametrize("precision", ["mixed", "double"])
def test_short_ghosts_give_the_bits_of_one_rank(gpu, nbody, precision):
    words = [
        "bench",
        "lj",
        "--cells",
        60,
        "--steps",
        40,
        "--precision",
        precision,
        "--no-checkpoint",
    ]
    results = nbody.run(*words, ranks=2)
    assert results.hash == nbody.run(*words).hash


MATERIALS = {
    "mixture": {"pair": [[0, 0, 1, 1, 2.5], [0, 1, 1.5, 0.8, 2], [1, 1, 0.5, 0.88, 2.2]]},
    "chain": {"thermostat": "nose-hoover", "temperature": 1, "damping": 0.2},
    "morse": {"interaction": "morse", "alpha": 5, "r0": 1.12},
    "alloy": {"interaction": "eam", "elements": "Ni,Cu", "potential": "pot", "dt": 0.004},
    "long lists": {"cutoff": 7.5, "steps": 8},
}


@pytest.mark.parametrize("precision", ["mixed", "double"])
@pytest.mark.parametrize("material", MATERIALS)
def test_caches_and_long_lists_give_the_bits_of_the_cpu(gpu, nbody, material, precision):
    """The other files' systems are so small that a warp takes each atom."""
    rng = np.random.default_rng(3)
    size = 2.2 if material == "alloy" else 1
    position, edges = shaken_lattice(rng, [22, 25, 28], 1.1, closest=1.0)
    box = np.diag(edges)
    box[1, 0], box[2, 1] = 2.2, -3.3
    (nbody.directory / "pot").write_text(alloy_text(finnis_sinclair=True))
    parameters = MELT | {"steps": 40, "log_every": 1} | MATERIALS[material]
    columns = {"velocity": size * rng.normal(size=position.shape)}
    if material in ("mixture", "alloy"):
        columns["species"] = rng.integers(0, 2, len(position))
        del parameters["cutoff"]
    path = write_input(
        nbody.directory / "in.h5", size * position, size * box, parameters, **columns
    )
    words = [path, "--precision", precision]
    expected = on_the_cpu(nbody, *words)
    results = nbody.run(*words)
    assert (results.bits, results.log) == (expected.bits, expected.log)
    assert nbody.run(*words, "--log-every", 0).hash == expected.hash


def test_a_cuda_aware_mpi_takes_device_pointers(gpu, nbody):
    words = ["bench", "lj", "--cells", 12, "--steps", 40]
    results = nbody.run(*words, "--transport", "mpi", ranks=3)
    if "CUDA-aware" not in results.stdout:
        pytest.skip("this MPI is not CUDA-aware")
    assert results.bits == on_the_cpu(nbody, *words).bits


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


@pytest.mark.parametrize(
    "system", ["lj --cells 34", "water --cells 1", "cosmology --particles 8000 --precision double"]
)
def test_mpi_between_nodes_goes_through_the_host(gpu, nbody, system):
    words = ["bench", *system.split(), "--steps", 25, "--transport", "mpi"]
    results = nbody.run(*words, ranks=3, wrapper=AS_PAIRED_NODES)
    assert "3 on 2 nodes" in results.stdout
    assert results.bits == on_the_cpu(nbody, *words).bits


def test_ranks_that_share_a_gpu_take_mpi(gpu, nbody):
    one_card = {"CUDA_VISIBLE_DEVICES": "0"}
    results = nbody.run(nbody.melt(), ranks=4, device="auto", env=one_card)
    assert (results.report["device"], results.report["transport"]) == ("gpu", "mpi")
    assert "4 ranks take turns on one GPU" in results.stdout
    assert "one rank for each GPU" in results.stdout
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


def test_cosmology_stays_under_500_bytes_a_particle(gpu, nbody):
    report = nbody.run("bench", "cosmology-2m", "--no-checkpoint").report
    assert report["peak_memory"]["gpu_bytes"]["max"] < 500 * report["particles"]


@pytest.mark.parametrize("tool", ["memcheck", "racecheck"])
@pytest.mark.parametrize(
    ("ranks", "options"),
    [
        (1, "lj --cells 6 --steps 40 --skin 0.05"),
        (2, "eam --cells 4 --steps 30 --skin 0.1 --precision double --thermostat nose-hoover"),
        (1, "lj --cells 6 --steps 40 --skin 0.05 --loopback"),
        (1, "lj --cells 14 --steps 40 --skin 0.05"),
        (1, "lj --cells 16 --steps 40 --skin 0.05"),  # whole tiles on 132 multiprocessors
        (1, "droplet --cells 14 --steps 40 --skin 0.05"),
        (1, "lj --cells 2 --cutoff 12 --steps 11 --skin 0"),
        (2, "galaxies --particles 1200 --steps 8 --solver tree"),
        (1, "water --particles 300 --steps 30 --skin 0.05"),
        (2, "water --particles 300 --steps 30 --skin 0.05 --precision double"),
        (1, "galaxies --particles 700 --steps 2"),
        (2, "galaxies --particles 1200 --steps 8 --solver tree --dt 0.18 --softening 0.1"),
        (1, "cosmology --particles 1000 --steps 10"),
        (2, "cosmology --particles 1000 --box 8 --scale-factor 0.1 --steps 10 --precision double"),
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
