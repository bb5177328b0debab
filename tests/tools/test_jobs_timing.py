"""Jobs keep what a run has timed."""

from schedulers.cluster import MELT, OUT, Cluster
from test_jobs import pretend_to_reach_the_wall_time


def test_the_wall_time_log_goes_on_through_scratch(tmp_path):
    pbs = Cluster(tmp_path, "pbs").with_melt()
    for steps in (2, 4):
        pbs.submit("-o", OUT, MELT, "--steps", steps, "--log-every", 1)
        assert "running in" in pbs.run_next().stdout
    rows = (pbs.directory / OUT / "walltime.csv").read_text().splitlines()
    assert [row.partition(",")[0] for row in rows] == ["step", *"01234"]


def test_a_run_of_a_study_fails_at_the_wall_time_and_has_no_successor(tmp_path):
    pbs = Cluster(tmp_path, "pbs").with_melt()
    pretend_to_reach_the_wall_time(pbs)
    options = ["--site", pbs.site, "--gpus", 1, "--repeats", 1, "-o", "study"]
    pbs.call(*pbs.tool("nbody-scaling", "strong", *options, MELT, "--checkpoint-every", 5))
    assert "timed in one piece" in pbs.run_next(status=1).stderr
    assert not pbs.waiting()
