"""The arithmetic of scaling_model.py, on made-up runs, and its reading of real ones."""

import json
import math

import pytest
import scaling_model as model
from scaling_model import Network, Run

FREE = Network(latency=0, bandwidth=math.inf, round=0)
# A cube of 70 sigma, whose interior is 0.8 of it along each axis that is cut.
ATOMS = 0.8442 * 70**3


def lone(system, share, step, rebuilds=0.0, rebuilding=0.0, sent=0.0):
    return Run(system, True, system == "melt", 1, share, step, rebuilds, rebuilding, sent, 1)


def test_sizes_between_and_beyond_the_runs():
    runs = [lone("melt", 100, 1, sent=1), lone("melt", 400, 2, sent=9)]
    steps = [model.at_size(runs, "step", share) for share in (50, 100, 225, 400, 800)]
    assert steps == pytest.approx([1, 1, 1.5, 2, 4])
    assert model.at_size(runs, "sent", 3200) == pytest.approx(36)


@pytest.mark.parametrize(
    ("ranks", "network", "expected"),
    [
        (8, FREE, 1000),
        (8, Network(500, math.inf, 0), 1000),
        (8, Network(100, 3, 0), 1000 + (100 + 1000 - 512)),
        (2, Network(0, 1, 0), 1000 + (1000 - 800)),
        (64, Network(0, 1, 0, slow_faces=0.5), 1000 + (1500 - 512)),
        (1024, Network(0, math.inf, 150), 1500),
    ],
)
def test_a_halo_hides_behind_the_interior_and_a_reduction_behind_the_step(ranks, network, expected):
    runs = [lone("melt", ATOMS, step=1000, sent=3000)]
    assert model.melt_step(runs, network, ranks, ATOMS) == pytest.approx(expected)


def test_rebuilds_wait_for_the_network_and_come_sooner_in_a_larger_system():
    ghost_bytes = 12 * 0.8442 * (75.8**3 - 70**3)
    runs = [lone("melt", ATOMS, step=1000, rebuilds=0.1, rebuilding=200, sent=ghost_bytes)]
    network = Network(latency=10, bandwidth=ghost_bytes / 50, round=1)
    waits = 2 * 10 + 50 + 2 * 3 + 1.2 * 3
    assert model.melt_step(runs, network, 8, ATOMS) == pytest.approx(
        800 + 1.0713 * (200 + waits / 10), 1e-4
    )


def test_the_tree_exposes_its_first_stage_and_what_outlasts_the_walk():
    counted = [
        Run("tree", False, False, ranks, share, 1, 1, 1, ranks**0.5 * share**0.75, 1.5)
        for ranks, share in [(4, 4096), (9, 4096), (4, 65536), (4, 1 << 24)]
    ]
    bodies = 1 << 20
    sent = 4 * (1 << 15)
    assert model.tree_bytes(counted, 16, bodies) == pytest.approx(sent)
    # With the imbalance, the stages walk for 6, 7, 14 and 21.
    runs = [lone("tree", bodies, step=33, rebuilding=1), *counted]
    alone = 1 + 48 + 192 * 0.13e-6
    step = model.tree_step(runs, Network(1, math.inf, 0.5), 16, bodies)
    assert step == pytest.approx(alone + 2 + 14)
    slow = Network(0, sent / 40, 0)
    step = model.tree_step(runs, slow, 16, bodies)
    assert step == pytest.approx(alone + 192 * 240 / slow.bandwidth + 10 + (10 - 6) + (10 - 7))


def test_it_reads_what_nbody_writes_and_never_the_time_that_it_predicts(nbody, capsys):
    devices = nbody.directory / "devices.txt"
    devices.write_text(nbody.call("devices", "--device", "cpu", ranks=2).stdout)
    network = model.measured_network(devices.read_text())
    assert f" {network.bandwidth / 1e9:.2f} " in devices.read_text()
    assert f" {network.latency * 1e6:.1f}\n" in devices.read_text()

    report = nbody.run("bench", "lj", "--cells", 6, "--steps", 20, "--loopback").report
    plain = {**report, "parameters": {**report["parameters"], "loopback": False}}
    others = [{**plain, "ranks": 4, "particles": 4 * 864, "rate": rate} for rate in (864, 432)]
    rows = [{"report": {**each, "device": "gpu"}} for each in (report, plain, *others)]
    path = nbody.directory / "runs.json"
    path.write_text(json.dumps(rows))
    model.main([str(path), "--devices", str(devices)])
    first, second = (line.split(" | ") for line in capsys.readouterr().out.splitlines()[2:])
    assert (first[3], first[4], second[4]) == (second[3], "4,000,000", "8,000,000")
    model.main([str(path)])
    assert "| 1 | 100% |" in capsys.readouterr().out
