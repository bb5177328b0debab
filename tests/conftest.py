from contextlib import closing

import pytest
from harness import Nbody
from hosts import Hosts, skip_without_namespaces

NOTHING_RAN = 77


@pytest.fixture(scope="session")
def gpu(tmp_path_factory):
    """Skips where there is no GPU. One that is there and does not work is a failure."""
    probe = Nbody(tmp_path_factory.mktemp("probe")).call("bench", "lj", "--cells", 2, "--steps", 0)
    device_line = next(line for line in probe.stdout.splitlines() if line.startswith("device"))
    if device_line.split()[1] != "gpu":
        pytest.skip("no GPU: " + device_line.partition("(")[2].partition(";")[0])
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


def pytest_sessionfinish(session, exitstatus):
    """Lets CTest show a run that skipped everything as skipped."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if (
        exitstatus == 0
        and reporter
        and reporter.stats.get("skipped")
        and not reporter.stats.get("passed")
    ):
        session.exitstatus = NOTHING_RAN
