import pytest
from nbody_jobs.errors import run_command
from nbody_scaling import cli, markup


@pytest.fixture
def scaling(tmp_path, monkeypatch, capsys):
    """Calls nbody-scaling in this process, and returns what it prints."""
    monkeypatch.chdir(tmp_path)

    def call(*words, status=0, draws=False):
        # Figures take seconds.
        monkeypatch.setattr(markup, "can_draw", lambda: draws)
        monkeypatch.setattr("sys.argv", ["nbody-scaling", *map(str, words)])
        assert run_command("nbody-scaling", cli.scaling) == status
        return "".join(capsys.readouterr())

    return call
