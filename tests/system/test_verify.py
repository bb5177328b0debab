"""nbody verify: it passes on a sound machine, and catches one flipped bit."""

import itertools
import re
import shutil
import struct
from xml.etree import ElementTree

import numpy as np
import pytest
from harness import BINARY, RANK, Nbody, long_run

TRIALS = 25


def read_junit(path):
    suite = ElementTree.parse(path).find("testsuite")
    failed = [case for case in suite if case.find("failure") is not None]
    assert (suite.get("tests"), suite.get("failures")) == (str(len(suite)), str(len(failed)))
    return suite, [(case.get("classname"), case.get("name")) for case in failed]


@pytest.fixture(scope="module")
def passed(tmp_path_factory):
    directory = tmp_path_factory.mktemp("verify")
    done = Nbody(directory).call("verify", "--device", "cpu", ranks=4)
    assert (done.stderr, list(directory.iterdir())) == ("", [])
    return done.stdout


@pytest.fixture
def flawed(tmp_path):
    """A copy of nbody in which one body of the figure eight starts 5e-324 above the plane."""
    code = bytearray(BINARY.read_bytes())
    code[code.index(struct.pack("<2d", 0.97000436, -0.24308753)) + 16] ^= 1
    copy = shutil.copy(BINARY, tmp_path / "flawed")
    copy.write_bytes(code)
    return copy


def on_rank(rank, program):
    """A wrapper that starts another program on one rank."""
    script = f'[ {RANK} = {rank} ] && shift && exec "$0" "$@"; exec "$@"'
    return ["sh", "-c", script, program]


def test_every_case_has_a_hash_and_a_physical_value(passed):
    assert passed.endswith(f"\n{TRIALS} passed, 0 failed\n")
    cases = passed.split("\npass  ")[1:]
    assert len(cases) == TRIALS
    for case in cases:
        assert re.search(r"hash (\w{16}), recorded \1\n.*, expected ", case)


def test_a_case_is_an_ordinary_run(passed, nbody):
    melt = nbody.run("bench", "lj", "--steps", 12, "--precision", "mixed", "--no-checkpoint")
    assert re.search(f"melt mixed +{melt.hash}", passed)


def test_coppers_expected_energy_is_the_lattice_sum_of_the_published_formulas(passed):
    points = np.array([p for p in itertools.product(range(-3, 4), repeat=3) if sum(p) % 2 == 0])
    r = np.linalg.norm(points, axis=1) * 3.615 / 2
    x = r[(r > 0) & (r < 4.7)] / 2.556162  # no shell lies in the taper, from 4.7 to 4.95

    def decay(size, rate, cut):
        return (size * np.exp(-rate * (x - 1)) / (1 + (x - cut) ** 20)).sum()

    pairs = decay(0.396620, 8.127620, 0.308782) - decay(0.548085, 4.334731, 0.756515)
    excess = decay(1.554485, 4.334731, 0.756515) / 21.175871 - 1
    energy = pairs / 2 - 2.19 + 0.561830 * excess**2 - 2.100595 * excess**3
    expected = re.search(r"copper double.*?expected (\S+)", passed, re.DOTALL)[1]
    assert float(expected) == pytest.approx(energy, abs=1e-7)


@long_run
def test_one_flipped_bit_is_caught(nbody, flawed):
    words = ["verify", "--device", "cpu", "--junit", "a&b.xml"]
    text = nbody.call(*words, wrapper=on_rank(0, flawed), status=3).stdout
    assert text.endswith(f"\n{TRIALS - 1} passed, 1 failed\n")
    assert re.findall(r"wrong: (\w+)", text) == ["hash"]
    suite, failed = read_junit(nbody.directory / "a&b.xml")
    assert (len(suite), failed) == (TRIALS, [("1 cpu rank(s) over mpi", "figure-eight double")])


@long_run
def test_each_gpu_names_the_wrong_one_and_the_slower_one(nbody, flawed):
    """With no slowdown allowed, one of any two is too slow."""
    words = ["verify", "--each-gpu", "--device", "cpu", "--max-slowdown", 0, "--junit", "j.xml"]
    text = nbody.call(*words, ranks=2, wrapper=on_rank(1, flawed), status=3).stdout
    assert text.endswith(f"\n{2 * TRIALS} passed, 2 failed\n")
    assert re.search(r"^rank 1 on \S+ fails: figure-eight double", text, re.MULTILINE)
    rates = [float(rate) for rate in re.findall(r"(\S+) particle-steps/s", text)]
    failed = {
        (int(place.split()[1]), name) for place, name in read_junit(nbody.directory / "j.xml")[1]
    }
    (slow,) = [rank for rank, name in failed if name == "speed mixed"]
    assert rates[slow] == min(rates)
    assert failed == {(1, "figure-eight double"), (slow, "speed mixed")}


def test_a_verify_that_cannot_run_leaves_no_earlier_success(nbody):
    junit = nbody.directory / "j.xml"
    junit.write_text("<testsuites/>")
    hidden = {"CUDA_VISIBLE_DEVICES": ""}
    words = ["verify", "--each-gpu", "--junit", junit]
    nbody.refuses(*words, env=hidden, ranks=2, status=1, saying=["no usable GPU", "--device cpu"])
    assert ElementTree.parse(junit).find("testsuite/testcase/error") is not None


def test_bad_usage(nbody):
    nbody.refuses("verify", "--junit", "no/such.xml", saying=["no/such.xml", "No such file"])
    nbody.refuses("verify", "--max-slowdown", 0.5, saying="--each-gpu")
    nbody.refuses("verify", "--steps", 5, saying="does not apply")


@pytest.mark.gpu
def test_each_gpu_is_tried_once_though_two_ranks_see_it(gpu, nbody):
    text = nbody.call("verify", "--each-gpu", ranks=2, env={"CUDA_VISIBLE_DEVICES": "0"}).stdout
    assert text.endswith(f"\n{TRIALS + 1} passed, 0 failed\n")


@pytest.mark.gpu
def test_on_two_ranks_of_a_gpu(gpu, nbody):
    text = nbody.call("verify", "--device", gpu, ranks=2).stdout
    assert text.endswith(f"\n{TRIALS} passed, 0 failed\n")
    assert text.count("no recorded hash") == 5  # gravity and cosmology in mixed precision
