"""The shipped checks under the real ReFrame."""

import json
import subprocess

import pytest
from harness import BINARY, MPIRUN, ROOT, TIMEOUT, environment, program

BENCHMARK = "lj --cells 5 --steps 20"


@pytest.fixture
def reframe(tmp_path):
    launcher = "mpirun" if "mpirun" in MPIRUN else "mpiexec"
    partition = {"name": "cpu", "scheduler": "local", "launcher": launcher, "environs": ["builtin"]}
    system = {"name": "here", "hostnames": [".*"], "partitions": [partition]}
    (tmp_path / "site.json").write_text(json.dumps({"systems": [system]}))

    def run(check="NbodyBench", **variables):
        settings = {"program": BINARY, "benchmark": BENCHMARK, "device": "cpu", "num_tasks": 2}
        options = [f"--setvar={name}={value}" for name, value in (settings | variables).items()]
        options += ["-C", "site.json", "-c", ROOT / "jobs/reframe", "--report-file=runs.json"]
        done = subprocess.run(
            [program("reframe"), *options, "--name", check, "--run"],
            cwd=tmp_path,
            env=environment(HOME=tmp_path),
            timeout=TIMEOUT,
        )
        cases = json.loads((tmp_path / "runs.json").read_text())["runs"][0]["testcases"]
        return done.returncode, cases[-1]

    return run


def test_two_ranks_match_the_reference_and_report_their_rate(reframe, nbody, tmp_path):
    status, case = reframe()
    assert (status, case["result"]) == (0, "pass")
    assert case["expect"] == nbody.run("bench", *BENCHMARK.split()).hash
    (report,) = tmp_path.glob("output/*/*/*/NbodyBench/out/report.json")
    assert case["perfvalues"]["here:cpu:rate"][0] == json.loads(report.read_text())["rate"]


def test_another_hash_fails(reframe):
    status, case = reframe(expect="0123456789abcdef")
    assert (status, case["result"]) == (1, "fail")
    assert "expected 0123456789abcdef" in case["fail_reason"]


def test_a_failed_verdict_fails_although_the_hash_is_right(reframe, nbody, tmp_path):
    run = nbody.run("bench", *BENCHMARK.split())
    (tmp_path / "fast.json").write_text(json.dumps(run.report | {"rate": 1e30}))
    status, case = reframe(
        expect=run.hash, benchmark=f"{BENCHMARK} --baseline {tmp_path}/fast.json"
    )
    assert (status, case["result"]) == (1, "fail")
    assert "the verdict is failed" in case["fail_reason"]


@pytest.mark.parametrize(("time", "result"), [("5", "pass"), ("0.001", "fail")])
def test_a_soak_passes_only_if_it_checked_every_case(reframe, time, result):
    status, case = reframe("NbodySoak", soak_time=time)
    assert (status, case["result"]) == (int(result == "fail"), result)
    assert result == "pass" or "the verdict is failed" in case["fail_reason"]


@pytest.mark.parametrize(("problem", "result"), [("lj-4k", "pass"), ("no-such", "fail")])
def test_a_named_problem_passes_and_reports_its_rate(reframe, problem, result):
    status, case = reframe("NbodyProblem", problem=problem)
    assert (status, case["result"]) == (int(result == "fail"), result)
    assert result == "fail" or case["perfvalues"]["here:cpu:rate"][0] > 0


def test_verify_passes_on_two_ranks_and_keeps_its_junit_file(reframe, tmp_path):
    status, case = reframe("NbodyVerify.*together")
    assert (status, case["result"]) == (0, "pass")
    (junit,) = tmp_path.glob("output/*/*/*/NbodyVerify*/junit.xml")
    assert 'classname="2 cpu rank(s) over mpi"' in junit.read_text()
