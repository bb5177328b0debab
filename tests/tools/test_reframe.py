"""The shipped checks under the real ReFrame, which is slow to start and so runs several at once."""

import json
import subprocess
from types import SimpleNamespace

import pytest
from harness import BINARY, MPIRUN, ROOT, TIMEOUT, Nbody, environment, program

BENCHMARK = "lj --cells 5 --steps 20"


def reframe(directory, checks, **variables):
    """Gives the status, and each check's case by the name of its class."""
    launcher = "mpirun" if "mpirun" in MPIRUN else "mpiexec"
    partition = {"name": "cpu", "scheduler": "local", "launcher": launcher, "environs": ["builtin"]}
    system = {"name": "here", "hostnames": [".*"], "partitions": [partition]}
    (directory / "site.json").write_text(json.dumps({"systems": [system]}))
    settings = {"program": BINARY, "benchmark": BENCHMARK, "device": "cpu", "num_tasks": 2}
    options = [f"--setvar={name}={value}" for name, value in (settings | variables).items()]
    options += ["-C", "site.json", "-c", ROOT / "jobs/reframe", "--report-file=runs.json"]
    options += ["--name", checks]
    done = subprocess.run(
        [program("reframe"), *options, "--exec-policy=serial", "--run"],
        cwd=directory,
        env=environment(HOME=directory),
        timeout=TIMEOUT,
    )
    cases = json.loads((directory / "runs.json").read_text())["runs"][0]["testcases"]
    by_class = {case["name"].split()[0]: case for case in cases}
    return SimpleNamespace(status=done.returncode, directory=directory, **by_class)


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    checks = "NbodyBench|NbodySoak|NbodyProblem|NbodyVerify.*together"
    session = reframe(tmp_path_factory.mktemp("sound"), checks, soak_time=5, problem="lj-4k")
    assert session.status == 0
    return session


@pytest.fixture(scope="module")
def wrong(tmp_path_factory):
    settings = {"expect": "0123456789abcdef", "soak_time": 0.001, "problem": "no-such"}
    checks = "NbodyBench|NbodySoak|NbodyProblem"
    session = reframe(tmp_path_factory.mktemp("wrong"), checks, **settings)
    assert session.status == 1
    return session


@pytest.fixture(scope="module")
def plain_run(tmp_path_factory):
    return Nbody(tmp_path_factory.mktemp("plain")).run("bench", *BENCHMARK.split())


def test_two_ranks_match_the_reference_and_report_their_rate(sound, plain_run):
    case = sound.NbodyBench
    assert (case["result"], case["expect"]) == ("pass", plain_run.hash)
    (report,) = sound.directory.glob("output/*/*/*/NbodyBench/out/report.json")
    assert case["perfvalues"]["here:cpu:rate"][0] == json.loads(report.read_text())["rate"]


def test_another_hash_fails(wrong):
    assert wrong.NbodyBench["result"] == "fail"
    assert "expected 0123456789abcdef" in wrong.NbodyBench["fail_reason"]


def test_a_failed_verdict_fails_although_the_hash_is_right(plain_run, tmp_path):
    (tmp_path / "fast.json").write_text(json.dumps(plain_run.report | {"rate": 1e30}))
    benchmark = f"{BENCHMARK} --baseline {tmp_path}/fast.json"
    session = reframe(tmp_path, "NbodyBench", expect=plain_run.hash, benchmark=benchmark)
    assert (session.status, session.NbodyBench["result"]) == (1, "fail")
    assert "the verdict is failed" in session.NbodyBench["fail_reason"]


def test_a_soak_passes_only_if_it_checked_every_case(sound, wrong):
    assert (sound.NbodySoak["result"], wrong.NbodySoak["result"]) == ("pass", "fail")
    assert "the verdict is failed" in wrong.NbodySoak["fail_reason"]


def test_a_named_problem_passes_and_reports_its_rate(sound, wrong):
    assert (sound.NbodyProblem["result"], wrong.NbodyProblem["result"]) == ("pass", "fail")
    assert sound.NbodyProblem["perfvalues"]["here:cpu:rate"][0] > 0


def test_verify_passes_on_two_ranks_and_keeps_its_junit_file(sound):
    assert sound.NbodyVerify["result"] == "pass"
    (junit,) = sound.directory.glob("output/*/*/*/NbodyVerify*/junit.xml")
    assert 'classname="2 cpu rank(s) over mpi"' in junit.read_text()
