"""nbody soak: it passes on a sound machine, and names the rank into which a fault is preloaded."""

import json
import shlex
import signal
import socket
import subprocess
from contextlib import suppress
from xml.etree import ElementTree

import pytest
from harness import (
    AS_PAIRED_NODES,
    BINARY,
    RANK,
    SANITIZED,
    TIMEOUT,
    environment,
    long_run,
    wait_until,
)

FAULTS = BINARY.parent / "tests/libsoak_faults.so"
preloads = pytest.mark.skipif(SANITIZED, reason="the sanitizer has its own calloc")


def planting(faults):
    """A wrapper that gives ranks their faults of soak_faults.c."""
    cases = "".join(
        f'{rank}) export SOAK_FAULT={fault} LD_PRELOAD="$0 $LD_PRELOAD";; '
        for rank, fault in faults.items()
    )
    return ["sh", "-c", f'case {RANK} in {cases}esac; exec "$@"', FAULTS]


def read_report(nbody):
    return json.loads((nbody.directory / "out/report.json").read_text())


def read_junit(nbody):
    suite = ElementTree.parse(nbody.directory / "out/junit.xml").find("testsuite")
    return suite, "".join(suite.itertext())


def soak(nbody, *options, walltime="2m", **how):
    words = ["soak", "--walltime", walltime, "-o", "out", "--device", nbody.device, *options]
    return nbody.start(*words, **how)


def soak_until(nbody, process, has_enough, status=3):
    """Stops it by its stop file, so that a busy machine only makes the test longer."""

    def is_over():
        with suppress(FileNotFoundError):
            return process.poll() is not None or has_enough(read_report(nbody))
        return process.poll() is not None

    wait_until(is_over)
    (nbody.directory / "out/stop").touch()
    nbody.finish(process, status)
    return read_report(nbody)


def find_suspects(nbody, faults, *options, ranks=5, enough=len, wrapper=()):
    process = soak(nbody, *options, ranks=ranks, wrapper=[*wrapper, *planting(faults)])
    report = soak_until(nbody, process, lambda report: enough(report["suspects"]))
    assert report["verdict"] == "failed"
    suite, text = read_junit(nbody)
    assert int(suite.get("failures")) > 0
    assert report["suspects"][0]["evidence"] in text
    return report["suspects"]


def summary(suspects):
    return [
        (each["rank"], each["symptom"], each["link"] and each["link"]["rank"]) for each in suspects
    ]


def of_one_rank(suspects):
    return suspects and not suspects[0]["link"]


@long_run
def test_a_sound_machine_passes_in_its_time(nbody):
    walltime, ranks = 8, 5
    done = nbody.finish(soak(nbody, walltime=walltime, ranks=ranks), status=None)
    if "raise --walltime" in done.stdout:  # a busy machine only makes the test longer
        walltime *= 4
        done = nbody.finish(soak(nbody, "--overwrite", walltime=walltime, ranks=ranks))
    assert done.returncode == 0
    assert (done.stderr, done.stdout.splitlines()[-1]) == ("", "soak passed: 0 suspect(s)")
    report = read_report(nbody)
    assert (report["status"], report["verdict"], report["suspects"]) == ("finished", "passed", [])
    assert walltime / 2 < report["seconds"] < walltime
    names = {
        case["name"].rpartition("-")[0] or case["name"] for case in report["cases"] if case["runs"]
    }
    workloads = ["lj", "lj-langevin", "eam", "water", "direct", "tree", "cosmology"]
    assert names == {"links", *(f"{w}-{p}" for w in workloads for p in ("mixed", "double"))}
    suite, _ = read_junit(nbody)
    assert (len(suite), suite.get("failures"), suite.get("errors")) == (16, "0", "0")

    nbody.refuses("soak", "--walltime", 1, "-o", "out", saying="--overwrite")
    assert read_report(nbody) == report


@preloads
@pytest.mark.parametrize(
    ("rank", "fault"), [(3, "send7"), (1, "receive3"), (0, "give5"), (4, "get3")]
)
def test_a_rank_that_damages_messages_is_told_from_its_partners(nbody, rank, fault):
    suspects = find_suspects(nbody, {rank: fault}, "--replay", "links", enough=of_one_rank)
    assert summary(suspects) == [(rank, "damaged messages", None)]
    assert suspects[0]["host"] == socket.gethostname()


@preloads
def test_a_flipped_bit_in_memory_is_traced_to_its_step(nbody):
    suspects = find_suspects(nbody, {1: "memory20", 3: "memory57"})
    assert summary(suspects) == [(1, "wrong bits", None), (3, "wrong bits", None)]
    assert {suspect["case"] for suspect in suspects} == {"lj-mixed-500x100"}
    assert 15 <= suspects[0]["step"] <= 20
    assert suspects[1]["step"] - suspects[0]["step"] == 57 - 20


@preloads
def test_a_fault_that_repeats_is_caught_on_a_lone_rank_and_again_by_its_replay(nbody):
    (suspect,) = find_suspects(nbody, {0: "stuck20"}, ranks=1)
    assert (suspect["rank"], suspect["symptom"]) == (0, "wrong bits")
    words = shlex.split(suspect["replay"])
    words[words.index("--walltime") + 1] = "2s"
    for wrapper, status in [(planting({0: "stuck20"}), 3), ([], 0)]:
        how = {"cwd": nbody.directory, "env": environment(), "timeout": TIMEOUT}
        assert subprocess.run([*wrapper, *words], check=False, **how).returncode == status


@preloads
@pytest.mark.parametrize(
    ("ranks", "expected"),
    [(2, [(0, "disputed bits", None), (1, "disputed bits", None)]), (3, [(1, "wrong bits", None)])],
)
def test_without_a_recorded_hash_it_takes_a_majority(nbody, ranks, expected):
    suspects = find_suspects(nbody, {1: "stuck20"}, "--replay", "lj-mixed-256x9", ranks=ranks)
    assert summary(suspects) == expected
    assert ("too few ranks" in suspects[0]["evidence"]) == (ranks == 2)


@preloads
@pytest.mark.parametrize(
    ("rank", "fault", "saying"),
    [(2, "wild20", ": step "), (0, "crash20", "crashed"), (4, "loop20", "stalled")],
)
def test_a_rank_that_blows_up_crashes_or_hangs_is_named(nbody, rank, fault, saying):
    timeout = 3 if saying == "stalled" else 60
    process = soak(nbody, "--stall-timeout", timeout, ranks=5, wrapper=planting({rank: fault}))
    nbody.finish(process, status=3)
    report = read_report(nbody)
    assert (report["status"], report["verdict"]) == ("failed", "failed")
    assert summary(report["suspects"]) == [(rank, "failure", None)]
    assert saying in report["error"]
    assert read_junit(nbody)[0].get("errors") == "1"


@preloads
@pytest.mark.parametrize(
    ("rank", "fault", "case", "expected"),
    [
        (2, "slow0", "lj-mixed-500x100", (2, "slow", None)),
        (4, "link1", "links", (4, "slow messages", 1)),
    ],
)
def test_a_slow_rank_or_link_is_named(nbody, rank, fault, case, expected):
    assert summary(find_suspects(nbody, {rank: fault}, "--replay", case)) == [expected]


@preloads
def test_a_rank_that_slows_with_time_is_named_even_alone(nbody):
    suspects = find_suspects(nbody, {0: "slow500"}, "--replay", "lj-mixed-500x100", ranks=1)
    assert summary(suspects) == [(0, "slowed", None)]


@long_run
def test_a_host_with_a_slow_link_is_named(nbody, hosts):
    hosts[1].slow_link(megabits=40)
    process = soak(nbody, "--replay", "links", ranks=(1, 1, 1), hosts=hosts)
    first = soak_until(nbody, process, lambda report: of_one_rank(report["suspects"]))["suspects"][
        0
    ]
    assert (first["rank"], first["host"], first["symptom"]) == (1, hosts[1].name, "slow messages")


def test_a_signal_stops_it_without_a_pass_and_it_holds_the_lock(nbody):
    process = soak(nbody)
    wait_until((nbody.directory / "out/report.json").exists)
    assert read_report(nbody)["verdict"] == "failed"
    nbody.refuses("soak", "--walltime", 1, "-o", "out", "--overwrite", saying="another run")
    process.send_signal(signal.SIGUSR1)
    nbody.finish(process, status=75)
    assert (read_report(nbody)["status"], read_report(nbody)["verdict"]) == ("stopped", None)
    assert read_junit(nbody)[0].get("errors") == "1"


def test_a_case_that_is_skipped_is_no_pass(nbody):
    nbody.finish(soak(nbody, "--particles", "1e8", walltime=30), status=3)
    report = read_report(nbody)
    assert (report["verdict"], report["suspects"]) == ("failed", [])
    assert [case["name"] for case in report["cases"] if not case["checked"]] == [
        "lj-mixed-99588352x100"
    ]
    assert "raise --walltime" in report["error"]


def test_bad_usage(nbody):
    nbody.refuses("soak", saying="--walltime")
    nbody.refuses("soak", "--walltime", 1, "--replay", "lj-mixed-501x9", saying="lj-mixed-501x9")
    nbody.refuses("soak", "--walltime", 1, "--junit", "no/such.xml", saying="no/such.xml")


@pytest.mark.gpu
@pytest.mark.parametrize("ranks", [1, 3])
def test_a_sound_gpu_passes(gpu, nbody, ranks):
    nbody.finish(soak(nbody, walltime=60, ranks=ranks))
    report = read_report(nbody)
    assert (report["device"], len(report["cases"])) == (gpu, 30 + (ranks > 1))
    assert report["gpu_fill"] > 0


@pytest.mark.gpu
def test_a_suspect_has_its_gpus_uuid(gpu, nbody):
    how = {"ranks": 3, "enough": of_one_rank, "wrapper": AS_PAIRED_NODES}
    suspects = find_suspects(nbody, {2: "send7"}, "--replay", "links", **how)
    assert suspects[0]["rank"] == 2
    assert suspects[0]["gpu"] in subprocess.check_output(["nvidia-smi", "-L"], text=True)
