"""What users see: the report, the screen, the help, and the sizes that init makes."""

import os
import pty
import subprocess

import numpy as np
import pytest
from harness import BINARY, MPIRUN, environment, read_frame


def test_the_report(device, nbody):
    results = nbody.run(nbody.melt(), "--log-every", 40, ranks=2)
    report = results.report
    expected = {"status": "finished", "particles": 500, "step": 100, "steps_run": 100, "ranks": 2}
    assert expected.items() <= report.items()
    assert (report["device"], report["precision"]) == (device, "mixed")
    kinetic = 0.5 * (results.frame["velocity"] ** 2).sum()
    assert results.energy["kinetic"] == pytest.approx(kinetic, rel=1e-14)
    assert report["temperature"] == pytest.approx(2 * kinetic / (3 * 500 - 3), rel=1e-14)
    assert report["rate"] == pytest.approx(500 * 100 / report["loop_seconds"])
    for spread in report["phases"].values():
        assert 0 <= spread["min"] <= spread["mean"] <= spread["max"]
    assert report["peak_memory"]["host_bytes"]["min"] > 0
    assert report["versions"]["hdf5"] in nbody.call("--version").stdout
    assert results.column("step") == [0, 40, 80, 100]
    assert results.column("total")[-1] == results.energy["total"]
    assert results.hash in results.stdout


def test_the_peak_memory_is_not_that_of_the_parent(nbody):
    ballast = np.ones(300 * 10**6, "u1")
    report = nbody.run("bench", "lj", "--cells", 2, "--steps", 0).report
    assert report["peak_memory"]["host_bytes"]["max"] < ballast.size


def test_paths_stay_text_in_the_report(nbody):
    name = 'a"b\\c\n\té.h5'
    assert nbody.run(nbody.melt(name=name).name, out="%s $x").report["input"] == name
    not_utf8 = os.fsdecode(b"caf\xe9.h5")
    assert nbody.run(nbody.melt(name=not_utf8).name).report["input"] == "caf\ufffd.h5"


def test_expect(nbody):
    right = nbody.run(nbody.melt()).hash
    nbody.run("melt.h5", "--expect", right.upper())
    assert nbody.run("melt.h5", "--expect", "0" * 16, status=3, ranks=2).hash == right


def test_help_lists_every_parameter_once(nbody):
    text = nbody.call("--help", ranks=2).stdout
    for key in nbody.run("bench", "lj", "--cells", 2, "--steps", 0).report["parameters"]:
        assert text.count(f"\n  --{key.replace('_', '-')} ") == 1


def test_with_no_gpu_auto_takes_the_cpu_and_gpu_fails(nbody):
    hidden = {"CUDA_VISIBLE_DEVICES": ""}
    assert nbody.run(nbody.melt(), device="auto", env=hidden).report["device"] == "cpu"
    nbody.refuses(
        "melt.h5", "--device", "gpu", ranks=2, env=hidden, status=1, saying="no usable GPU"
    )


@pytest.mark.parametrize("ranks", [1, 2, 5])
def test_threads_keep_to_a_share_of_the_cores(nbody, ranks):
    report = nbody.run(nbody.melt(), ranks=ranks, env={"OMP_NUM_THREADS": None}).report
    assert report["threads"] == max(1, len(os.sched_getaffinity(0)) // ranks)


LONG_RUN = ["bench", "lj", "--cells", "6", "--steps", "1e9", "--device", "cpu"]


@pytest.mark.parametrize("launcher", [[], [MPIRUN, "-n", "2"]])
def test_a_terminal_shows_progress(nbody, launcher):
    ours, theirs = pty.openpty()
    command = [*launcher, BINARY, *LONG_RUN]
    streams = {"stdin": subprocess.DEVNULL, "stdout": theirs, "stderr": theirs}
    with subprocess.Popen(command, cwd=nbody.directory, env=environment(), **streams) as process:
        os.close(theirs)
        shown = b""
        while b" left" not in shown or shown.endswith(b" left"):
            shown += os.read(ours, 4096)
        process.terminate()
    os.close(ours)
    assert b" left\r" in shown
    assert b" left\r\n" not in shown


def test_a_batch_log_is_plain(nbody):
    stdout = nbody.run(*LONG_RUN, "--walltime", "1.5s", ranks=2, status=75).stdout
    assert "\x1b" not in stdout
    assert " left" not in stdout


@pytest.mark.parametrize(
    ("options", "ranks", "count"),
    [
        ("--cells 2,3,4", 1, 96),
        ("--particles 1000", 3, 1000),
        ("--particles 1", 2, 1),
        ("--cells 3 --per-rank", 6, 648),
    ],
)
def test_init_sizes(nbody, options, ranks, count):
    nbody.call("init", "lj", *options.split(), "--density", 0.5, "-o", "in.h5", ranks=ranks)
    frame = read_frame(nbody.directory / "in.h5")
    assert len(np.unique(frame["position"], axis=0)) == count
    assert np.abs(frame["velocity"].sum(axis=0)).max() < 1e-12
    report = nbody.run("in.h5", "--steps", 0, "--epsilon", 0).report
    ideal_gas = 2 / 3 * report["energy"]["kinetic"] * 0.5 / count
    assert report["pressure"] == pytest.approx(ideal_gas, rel=1e-12)


def test_words_after_two_dashes_are_files(nbody):
    expected = nbody.run(nbody.melt(name="-x.h5"), "--steps", 2).hash
    assert expected in nbody.call("--steps", 2, "--device", "cpu", "--", "-x.h5").stdout
    nbody.refuses("-x.h5", saying="put -- before")
    nbody.refuses("info", "--", "--help", saying="--help")


def test_only_a_near_option_is_suggested(nbody):
    assert "did you mean" not in nbody.refuses("in.h5", "--pressure", 1, saying="--pressure")


def redirected(redirection):
    return ["sh", "-c", f'exec "$@" {redirection}', "sh"]


def test_an_answer_that_cannot_be_written_is_a_failure(nbody):
    melt = nbody.melt(cells=2)
    for words in (["info", melt], ["compare", melt, melt], ["--version"], ["--help"]):
        nbody.refuses(*words, wrapper=redirected(">/dev/full"), status=1, saying="standard output")
    nbody.refuses("info", melt, wrapper=redirected(">&-"), status=1, saying="standard output")
    assert nbody.run(melt, "--steps", 2, wrapper=redirected(">&-")).column("step") == [0, 2]
