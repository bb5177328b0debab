import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from harness import Nbody
from hosts import Hosts, skip_without_namespaces

SKIPPED = 77  # to CTest

# A worker takes one file at a time. Those that are long or mostly wait would end on idle cores, so
# they start first, with busy ones between them.
FIRST_FILES = "jobs slurm install soak jobs_nodes same_bits stalls gravity hosts faults".split()
FIRST_FILES += "directory materials scaling reframe scratch same_bits_gravity docs verify".split()


def why_there_is_no_gpu():
    """One that is there and does not work is a failure."""
    with tempfile.TemporaryDirectory() as directory:
        probe = Nbody(Path(directory)).call("bench", "lj", "--cells", 2, "--steps", 0)
    device_line = next(line for line in probe.stdout.splitlines() if line.startswith("device"))
    if device_line.split()[1] != "gpu":
        return "no GPU: " + device_line.partition("(")[2].partition(";")[0]
    return None


def pytest_cmdline_main(config):
    """Starts no workers for tests that would all be skipped."""
    is_worker = hasattr(config, "workerinput")
    if config.option.markexpr == "gpu" and not is_worker and (reason := why_there_is_no_gpu()):
        print(f"skipped: {reason}")
        return SKIPPED
    return None


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    places = {f"test_{name}": place for place, name in enumerate(FIRST_FILES)}
    items.sort(key=lambda item: places.get(item.path.stem, len(places)))


@pytest.fixture(scope="session")
def gpu():
    if reason := why_there_is_no_gpu():
        pytest.skip(reason)
    return "gpu"


@pytest.fixture(params=["cpu", pytest.param("gpu", marks=pytest.mark.gpu)])
def device(request):
    return request.getfixturevalue("gpu") if request.param == "gpu" else "cpu"


@pytest.fixture
def nbody(request, tmp_path):
    """Runs on the device that the test asks for, and on the CPU otherwise."""
    asked = [name for name in ("device", "gpu") if name in request.fixturenames]
    return Nbody(tmp_path, request.getfixturevalue(asked[0]) if asked else "cpu")


@pytest.fixture
def hosts(tmp_path_factory):
    """Three test hosts. Whatever runs on them ends with the test."""
    skip_without_namespaces()
    with closing(Hosts(tmp_path_factory.mktemp("hosts"))) as made:
        made.boot(3)
        yield made
