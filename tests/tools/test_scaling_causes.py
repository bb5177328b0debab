"""Each cause of lost efficiency is named as what it is, in made-up runs and in real ones."""

import random
import re

import numpy as np
import pytest
from harness import BINARY, RANK
from reports import make_run, read_rows
from systems import MELT, write_input

ON_GPUS = {"device": "gpu"}


def losses(row):
    return {name[5:]: float(value) for name, value in row.items() if name.startswith("lost_")}


# One rank computes for 40 s, so four would ideally take 10.
@pytest.mark.parametrize(
    ("run", "lost", "saying"),
    [
        ({"computing": [10, 10, 20, 10]}, {"slow_rank": 0.5}, "rank 2 on n1 takes 2.00 times"),
        ({"computing": [10, 10, 25, 24]}, {"slow_rank": 0.6}, "as nearly do rank 3 on n1"),
        (
            {"computing": [4, 25, 6, 5], "pairs": [4, 25, 6, 5]},
            {"uneven_system": 0.6},
            "rank 1 on n0 has 2.50 times the mean's pairs",
        ),
        (
            {"computing": [16, 8, 8, 32], "pairs": [2, 1, 1, 1]},
            {"slow_rank": 0.5, "uneven_system": 6 / 32},
            "rank 3 on n1 takes 4.00 times",
        ),
        ({"computing": [10] * 4, "transfer": 6}, {"transfer": 0.375}, "6 ms a step"),
        ({"computing": [10] * 4, "jitter": 10}, {"jitter": 0.5}, "from step to step"),
        ({"computing": [16] * 4}, {"computation": 0.375}, "takes 1.60 times as long"),
        (
            {"computing": [10, 20, 10, 10], "core_wait": [0, 10, 0, 0]},
            {"shared_cores": 0.5},
            "rank 1 on n0 had no core for 50%",
        ),
        (
            {"computing": [10] * 4, "transfer": 10, "core_wait": [0, 0, 10, 10]},
            {"shared_cores": 0.5},
            "rank 2 on n1 had no core",
        ),
        (
            {"computing": [10, 10, 20, 10], "core_wait": [9, 0, 0, 0]},
            {"slow_rank": 0.5},
            "rank 2 on n1 takes",
        ),
        (
            {"computing": [10] * 4, "core_wait": [7.5] * 4, **ON_GPUS},
            {},
            "no real loss",
        ),
        (
            {"computing": [20] * 4, "core_wait": [15] * 4, **ON_GPUS},
            {"shared_cores": 0.5},
            "had no core for 75%",
        ),
        ({"computing": [10] * 4, "transfer": 0.2}, {"transfer": 0.2 / 10.2}, "no real loss"),
        ({"computing": [8] * 4}, {"computation": -0.25}, "no real loss"),
    ],
)
def test_a_made_up_cause(scaling, tmp_path, run, lost, saying):
    make_run(tmp_path / "study/1", [40], device=run.get("device", "cpu"))
    make_run(tmp_path / "study/4", **run)
    assert saying in scaling("report", "study")
    found = losses(read_rows(tmp_path / "study/scaling.csv")[1])
    assert found == pytest.approx(dict.fromkeys(found, 0) | lost)


def test_the_parts_add_up_and_the_factors_multiply(scaling, tmp_path):
    rng = random.Random(1)
    for place, ranks in enumerate([1] * 3 + [rng.randint(2, 9) for _ in range(60)]):
        computing, pairs, core_wait = (
            [rng.choice([0, rng.uniform(0, most)]) for _ in range(ranks)] for most in (9, 99, 1)
        )
        computing[0] += rng.uniform(1, 2)
        transfer, jitter = (rng.random() * (ranks > 1) for _ in range(2))
        make_run(tmp_path / f"study/{place}", computing, transfer, jitter, pairs, core_wait, day=0)
    scaling("report", "study")
    rows = read_rows(tmp_path / "study/scaling.csv")
    assert len(rows) == 63
    for row in rows:
        efficiency = float(row["efficiency"])
        assert sum(losses(row).values()) == pytest.approx(1 - efficiency)
        factors = [row[name] for name in ("load_balance", "communication", "computation_scaling")]
        assert np.prod(np.array(factors, float)) == pytest.approx(efficiency)


def test_a_rank_that_is_slow_on_every_count_is_named(scaling, tmp_path):
    make_run(tmp_path / "study/2", [20, 40])
    make_run(tmp_path / "study/4", [10, 20, 10, 10])
    text = scaling("report", "study")
    assert "the efficiency is 100% of that on 2: there is no real loss" in text
    assert re.search("On 2 CPU ranks, 50% .* a slow rank .* rank 1 on n0", text)


def test_gravity_that_grows_is_not_blamed_for_its_work(scaling, tmp_path):
    """A direct sum of four times the particles on four ranks ideally takes four times as long."""
    for ranks, seconds in ((1, 10), (4, 50)):
        count = 1000 * ranks
        interactions = {"interactions_per_second": count**2 * 1000 / seconds}
        make_run(tmp_path / f"study/{ranks}", [seconds] * ranks, particles=count, **interactions)
    scaling("report", "study")
    row = read_rows(tmp_path / "study/scaling.csv")[1]
    assert float(row["efficiency"]) == float(row["computation_scaling"]) == pytest.approx(0.8)


def on_each_rank(script):
    return ["sh", "-c", f'rank={RANK}; {script}; exec "$@"', BINARY.parent / "tests"]


def sheet(nbody):
    """All its atoms are at one height in a tall box, so no cut across the box parts them."""
    position = [(1.1 * x, 1.1 * y, 30) for x in range(100) for y in range(100)]
    parameters = MELT | {"cutoff": 10, "steps": 12}
    return write_input(nbody.directory / "sheet.h5", position, [110, 110, 400], parameters)


# Steps that are longer than the scheduler's slices, so that a busy machine adds little to them.
LJ = ("bench", "lj", "--cells", 14, "--steps", 12)
PLANTED = {
    "slow_rank": ('[ $rank = 0 ] || set -- "$@" --kernel plain', "a slow rank .*: rank 1 on"),
    "transfer": (
        'export SOAK_FAULT=link$((1 - rank)) LD_PRELOAD="$0/libsoak_faults.so"',
        "transfer .*: .* a slow link",
    ),
    "uneven_system": (":", "an uneven system .*: rank . on .* 2.00 times the mean's pairs"),
    "shared_cores": (
        'set -- taskset -c "$(taskset -cp $$ | grep -o "[0-9]*$")" "$@"',
        "shared cores .*: rank . on .* had no core",
    ),
}


@pytest.mark.parametrize("cause", PLANTED)
def test_a_planted_cause(nbody, scaling, cause):
    script, saying = PLANTED[cause]
    words = [sheet(nbody)] if cause == "uneven_system" else LJ
    run = nbody.run(*words, "--no-checkpoint", ranks=2, wrapper=on_each_rank(script))
    text = scaling("report", run.path)
    (row,) = read_rows(run.path / "scaling.csv")
    lost = losses(row)
    if cause != "shared_cores" and float(row["core_wait"]) > lost[cause]:
        # Other programs took the cores, which is then a true cause too.
        saying = f"({saying}|shared cores)"
        del lost["shared_cores"]
    assert max(lost, key=lost.get) == cause
    assert re.search(f"the main cause is {saying}", text)
