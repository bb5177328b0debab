"""nbody-benchmark."""

import json
import subprocess
import sys
from xml.etree import ElementTree

from harness import BINARY, ROOT, TIMEOUT, environment, need_libraries
from nbody_benchmark import command
from nbody_benchmark.workloads import WORKLOADS


def benchmark(directory, *words):
    words = [sys.executable, ROOT / "tools/nbody-benchmark", "--nbody", BINARY, *words]
    return subprocess.run(
        words, cwd=directory, env=environment(), capture_output=True, text=True, timeout=TIMEOUT
    )


def test_any_named_problem_is_a_row_with_its_verdict(tmp_path):
    done = benchmark(tmp_path, "direct-4k", "--device", "cpu")
    assert done.returncode == 0, done.stderr
    assert done.stdout.endswith("| passed |\n")
    (row,) = json.loads((tmp_path / "benchmark.json").read_text())
    assert row["rate"] == row["report"]["interactions_per_second"]
    assert "unknown workload lj-3k" in benchmark(tmp_path, "lj-3k").stderr


def test_every_row_starts_from_a_named_problem(nbody):
    problems = {line.split()[0] for line in nbody.call("problems").stdout.splitlines()}
    assert {workload.words.split()[0] for workload in WORKLOADS} <= problems


def test_the_chart_holds_the_tree_against_bonsai_at_equal_error(tmp_path):
    need_libraries("matplotlib")
    (tree,) = [workload for workload in WORKLOADS if workload.name == "tree-1m"]
    row = command.Row(tree.name, tree.unit, "", "H200 <$x^$>", 157e6, 0, {"device": "gpu"})
    command.time_peers(tree, row, tmp_path)
    command.draw([row], tmp_path)
    ElementTree.parse(tmp_path / "benchmark.svg")
    assert "2.09x Bonsai at equal error" in (tmp_path / "benchmark.svg").read_text()
