"""The job scripts, under the stand-in for PBS Pro, Torque and NQSV and with no scheduler."""

import json
import os
import re
import shutil
import signal

import h5py
import pytest
from harness import BINARY, ROOT, Results, wait_until
from schedulers.cluster import ALL_BUT_4_S, ENDLESS, MELT, OUT, Cluster, write_command

A_SHORT_JOB = ("--walltime", "1.5")


@pytest.fixture
def cluster_of(tmp_path):
    return lambda scheduler, **variables: Cluster(tmp_path, scheduler, **variables).with_melt()


@pytest.fixture
def pbs(cluster_of):
    return cluster_of("pbs")


def wait_for_steps(directory):
    wait_until(lambda: any(log.stat().st_size for log in directory.glob("*/thermo.csv")))


def pretend_to_reach_the_wall_time(cluster, then=""):
    """For tests of what the next job asks for, which need not wait for a real run."""
    report = '"stop_reason": "walltime",\\n"steps_run": 9,\\n"step": 9,\\n'
    cluster.configure(scratch="")
    cluster.pretend(f"""{then}
        while [[ $1 != --output ]]; do shift; done
        printf '{report}' >"$2/$$" && mv "$2/$$" "$2/report.json"; exit 75""")


@pytest.mark.parametrize("scheduler", ["pbs", "torque", "nqsv"])
def test_a_chain_ends_on_the_uninterrupted_hash(cluster_of, scheduler):
    cluster = cluster_of(scheduler)
    cluster.configure(queue="gpuq", group="g1", reserve=ALL_BUT_4_S)
    cluster.finish_in_job(2, OUT, *(A_SHORT_JOB if scheduler != "pbs" else ()))
    run = [MELT, *ENDLESS, "--snapshot-every", 100]
    cluster.submit("--gpus", 2, "--walltime", "00:01:00", "-o", OUT, *run)
    chain = [cluster.run_next(), cluster.run_next()]

    assert not cluster.waiting()
    assert not list(cluster.scratch.iterdir())
    assert f"running in {cluster.scratch}" in chain[0].stdout
    for option in ("l", "q", "W", "A", "group"):
        assert chain[-1].request.get(option) == chain[0].request.get(option)
    assert cluster.assert_as_if_uninterrupted(OUT, *run).report["ranks"] == 2


@pytest.mark.parametrize(
    ("scheduler", "size"),
    [("pbs", "select=1:ncpus=2:mem=2gb:ngpus=2"), ("torque", "nodes=1:ppn=2:gpus=2:shared")],
)
def test_a_chain_keeps_what_plain_qsub_asked_for(cluster_of, scheduler, size):
    cluster = cluster_of(scheduler)
    pretend_to_reach_the_wall_time(cluster, 'echo "rank with $NCCL_DEBUG: $1|$2|$3"')
    (cluster.directory / MELT).rename(cluster.directory / "-a b.h5")
    request = ["-q", "q2", "-A", "a 1", "-M", "me@example.org"]
    request += ["-l", f"{size},walltime=00:01:00,filesystems=home:data"]
    variables = {"NBODY_INPUT": "-a b.h5", "NBODY_OPTIONS": "--dt 0.004", "NCCL_DEBUG": "a 'b"}
    cluster.qsub(ROOT / f"jobs/{scheduler}.sh", *request, **variables)
    first, second = cluster.run_next(), cluster.run_next()
    (third,) = cluster.waiting()

    for option in "lqAM":
        assert second.request[option] == first.request[option]
    assert "on 2 rank(s)" in second.stdout
    assert "rank with a 'b: ./-a b.h5|--dt|0.004" in second.stdout
    assert third.request["script"] == second.request["script"]


@pytest.mark.parametrize(
    ("directives", "ranks", "threads"),
    [
        (None, 8, "9"),
        ("#PBS -l elapstim_req=01:00:00,gpunum_job=3", 3, "1"),
        ("#PBS -b 1  -l gpunum_job=2,cpunum_job=8 -l elapstim_req=01:00:00 # gpunum_job=5", 2, "4"),
    ],
)
def test_plain_qsub_under_nqsv_starts_a_rank_for_each_gpu(cluster_of, directives, ranks, threads):
    cluster = cluster_of("nqsv")
    write_command(cluster.commands, "module", 'echo "Loading $2" >&2')
    write_command(cluster.commands, "nvidia-smi", "exit 9")
    cluster.pretend('echo "rank with $OMP_NUM_THREADS: $*"')
    cluster.configure(modules="BaseGPU/2024", device="gpu")
    script = (ROOT / "jobs/nqsv.sh").read_text()
    if directives:
        script = re.sub(r"(#PBS -[bl] .*\n)+", f"{directives}\n", script)
    (cluster.directory / "job.sh").write_text(script)
    cluster.qsub("job.sh", "--group=G12345", NBODY_INPUT="a b.h5")
    log = cluster.run_next().stdout
    assert "Loading BaseGPU/2024" in log
    assert log.count(f"rank with {threads}: a b.h5 --device gpu") == ranks
    assert re.search(r"--walltime 3[23]\d\d\n", log)


def test_one_failed_qstat_does_not_end_a_chain(pbs):
    pretend_to_reach_the_wall_time(pbs)
    pbs.submit(MELT)
    (pbs.spool / "busy").touch()
    pbs.run_next()
    assert (len(pbs.waiting()), (pbs.spool / "busy").exists()) == (1, False)


@pytest.mark.parametrize("users_too", [False, True])
def test_the_stop_file_of_a_killed_job_does_not_stop_the_next(pbs, users_too):
    pbs.configure(scratch="")
    stop = pbs.directory / OUT / "stop"
    pbs.pretend("touch started; exec sleep 60")
    pbs.submit("-o", OUT, MELT, "--steps", 3)
    job = pbs.start_next()
    wait_until((pbs.directory / "started").exists)
    job.process.terminate()
    wait_until(lambda: stop.exists() and stop.stat().st_mtime == 0)
    job.signal_every_process(signal.SIGKILL)
    job.finish().set_state("Q")
    pbs.configure(program=BINARY)
    if users_too:
        stop.touch()
    pbs.run_next(status=75 if users_too else 0)
    assert (pbs.directory / OUT / "checkpoint.h5").exists() != users_too


def test_a_stop_file_at_home_ends_the_chain(pbs):
    pbs.submit("-o", OUT, MELT, *ENDLESS)
    job = pbs.start_next()
    wait_for_steps(pbs.scratch)
    (pbs.directory / OUT / "stop").touch()
    assert (job.finish().status, job.stderr, pbs.waiting()) == (75, "", [])
    assert Results(pbs.directory / OUT).checkpoint.exists()
    assert not (pbs.directory / OUT / "stop").exists()


def test_a_stop_file_also_stops_a_job_that_was_waiting(pbs):
    pbs.submit("-o", OUT, MELT, *ENDLESS)
    (pbs.directory / OUT).mkdir()
    (pbs.directory / OUT / "stop").touch()
    assert "stopped before it began" in pbs.run_next(status=75).stdout
    assert not pbs.waiting()


@pytest.mark.parametrize("scheduler", ["pbs", "torque", "nqsv"])
def test_a_killed_job_has_no_successor_and_outlives_its_scratch(cluster_of, scheduler):
    cluster = cluster_of(scheduler)
    cluster.submit("-o", OUT, MELT, *ENDLESS, "--checkpoint-every", 100)
    job = cluster.start_next()
    wait_until((cluster.directory / OUT / "thermo.csv").exists)
    job.kill()
    assert not cluster.waiting()
    shutil.rmtree(cluster.scratch)

    cluster.submit("-o", OUT, MELT, "--steps", cluster.saved_step(OUT) + 10)
    cluster.run_next()
    assert cluster.assert_as_if_uninterrupted(OUT, MELT).report["steps_run"] == 10


def test_a_failed_job_says_why_and_has_no_successor(pbs):
    pbs.submit("--gpus", 2, MELT, "--cutof", 2)
    assert "did you mean --cutoff" in pbs.run_next(status=2).stderr
    assert not pbs.waiting()


def test_a_job_that_made_no_progress_has_no_successor(pbs):
    pbs.pretend(f'exec "{BINARY}" "$@" --walltime 0.001')
    pbs.submit(MELT, *ENDLESS)
    assert "as the run began" in pbs.run_next(status=1).stderr
    assert not pbs.waiting()


def test_a_node_that_may_not_submit_leaves_a_script_with_the_whole_request(pbs):
    pretend_to_reach_the_wall_time(pbs)
    pbs.qsub(ROOT / "jobs/pbs.sh", "-A", "a1", "-l", "select=1:ncpus=2:ngpus=2", NBODY_OUTPUT="out")
    (pbs.spool / "closed").touch()
    first = pbs.run_next(status=1)
    assert "job.sh from a login node" in first.stderr
    assert not pbs.waiting()
    (pbs.spool / "closed").unlink()
    pbs.call("qsub", "out/job.sh")
    (second,) = pbs.waiting()
    assert (second.resources, second.request["A"]) == (first.resources, "a1")


def test_results_that_do_not_fit_at_home_stay_in_scratch(pbs):
    pbs.submit("-o", OUT, MELT, "--steps", 5)
    pbs.run_next()
    before = (pbs.directory / OUT / "checkpoint.h5").read_bytes()
    full = '[[ ${*: -1} != */.arriving ]] && exec /bin/cp "$@"; echo half >"$4/${3##*/}"; exit 1'
    write_command(pbs.commands, "cp", full)
    pbs.submit("-o", OUT, MELT, "--steps", 10)
    stderr = pbs.run_next(status=1).stderr
    (kept,) = pbs.scratch.iterdir()
    assert f"they are in {kept}" in stderr
    assert Results(kept).report["step"] == 10
    assert (pbs.directory / OUT / "checkpoint.h5").read_bytes() == before


@pytest.mark.parametrize("command", ["cp", "ln"])
def test_a_job_that_cannot_fill_its_scratch_leaves_none(pbs, command):
    pbs.submit("-o", OUT, MELT, "--steps", 5, "--snapshot-every", 5)
    pbs.run_next()
    write_command(pbs.commands, command, "exit 1")
    pbs.submit("-o", OUT, MELT, "--steps", 10)
    assert str(pbs.scratch) in pbs.run_next(status=1).stderr
    assert not list(pbs.scratch.iterdir())


def test_gadget_files_come_home(pbs):
    pbs.submit("-o", OUT, ROOT / "inputs/plummer.h5", "--steps", 1, "--gadget")
    pbs.run_next()
    with h5py.File(pbs.directory / OUT / "gadget-0000000001.hdf5") as file:
        count = file["Header"].attrs["NumPart_Total"].sum()
    assert count == Results(pbs.directory / OUT).report["particles"]


def test_a_refused_job_leaves_the_results_that_were_there(pbs):
    before = pbs.nbody.run(MELT, "--steps", 2, "--snapshot-every", 1, out=OUT)
    pbs.submit("-o", OUT, MELT, "--dt", 0.001)
    pbs.run_next(status=2)
    pbs.submit("-o", OUT, f"{OUT}/checkpoint.h5", "--steps", 4)
    assert "is one of the results" in pbs.run_next(status=2).stderr
    after = Results(pbs.directory / OUT)
    assert (after.bits, after.log, after.report) == (before.bits, before.log, before.report)


def test_last_nights_directory_cannot_pass_a_check(pbs):
    run = [MELT, "--steps", 2, "--expect", pbs.nbody.run(MELT, "--steps", 2, out=OUT).hash]
    pbs.submit("-o", OUT, *run)
    assert "--expect" in pbs.run_next(status=2).stderr


def test_two_jobs_never_share_an_output(pbs):
    pbs.submit("-o", OUT, MELT, *ENDLESS)
    pbs.submit("-o", OUT, MELT, *ENDLESS)
    first = pbs.start_next()
    wait_for_steps(pbs.scratch)
    assert "another job is writing" in pbs.run_next(status=2).stderr
    first.kill()


@pytest.mark.parametrize(
    ("settings", "saying"),
    [
        ({"program": "/no/nbody"}, "set program in"),
        ({"modules": "absent/1"}, "change modules in"),
        ({"scratch": "/proc/scratch"}, "change scratch in"),
        ({"launcher": "/bin/true"}, "set modules or launcher in"),
        ({"reserve": "01:00:00"}, "ask for more"),
    ],
)
def test_a_wrong_setting_is_named(pbs, settings, saying):
    write_command(pbs.commands, "module", "exit 1")
    pbs.configure(**settings)
    pbs.submit(MELT)
    assert saying in pbs.run_next(status=1).stderr
    assert not list(pbs.scratch.iterdir())


def test_ctrl_c_without_a_scheduler_leaves_a_checkpoint(cluster_of):
    here = cluster_of("none")
    here.configure(scratch="")
    command = here.tool("nbody-submit", "--site", here.site, "--gpus", 2, "-o", OUT, MELT, *ENDLESS)
    process = here.start(*command)
    wait_for_steps(here.directory)
    os.killpg(process.pid, signal.SIGINT)
    assert here.nbody.finish(process, status=75).stderr == ""
    assert Results(here.directory / OUT).checkpoint.exists()


@pytest.mark.parametrize(("variables", "ranks"), [({}, 3), ({"CUDA_VISIBLE_DEVICES": "0,2"}, 2)])
def test_the_local_script_takes_every_visible_gpu(cluster_of, variables, ranks):
    here = cluster_of("none", CUDA_VISIBLE_DEVICES=None)
    write_command(here.commands, "nvidia-smi", "printf 'GPU %s: A100 (UUID: GPU-1)\\n' 0 1 2")
    here.pretend('echo "rank: $*"')
    here.configure(device="gpu")
    done = here.call(ROOT / "jobs/local.sh", "verify", NBODY_SITE=here.site, **variables)
    assert (done.stdout.count("rank: verify --device gpu\n"), done.stderr) == (ranks, "")


def test_an_installed_copy_finds_its_parts(cluster_of):
    here = cluster_of("none")
    prefix = here.directory / "pre fix"
    for part in ("jobs", "tools"):
        shutil.copytree(ROOT / part, prefix / "share/nbody" / part)
    (prefix / "bin").mkdir()
    (prefix / "bin/nbody").symlink_to(BINARY)
    (prefix / "bin/nbody-submit").symlink_to("../share/nbody/tools/nbody-submit")
    here.call(prefix / "bin/nbody-submit", "--site", "cuda1", "-o", OUT, MELT, "--steps", 1)
    assert Results(here.directory / OUT).report["step"] == 1


def test_a_soak_takes_the_jobs_time(pbs):
    pbs.pretend('echo "rank: $*"; exit 3')
    pbs.submit("--walltime", "02:00:00", "-o", "out", "soak")
    expected = r"rank: soak --walltime 6[89]\d\d --device cpu --output .*/out\n"
    assert re.search(expected, pbs.run_next(status=3).stdout)
    assert not pbs.waiting()


def test_a_signal_stops_a_soak_which_is_no_pass(pbs):
    pbs.submit("--gpus", 2, "-o", OUT, "soak", "--walltime", "10m")
    job = pbs.start_next()
    report = pbs.directory / OUT / "report.json"
    wait_until(lambda: report.exists() or job.process.poll() is not None)
    job.process.terminate()
    assert (job.finish().status, job.stderr, pbs.waiting()) == (75, "", [])
    assert json.loads(report.read_text())["verdict"] is None


def test_a_job_lists_its_devices(pbs):
    pbs.submit("--gpus", 2, "devices")
    assert "\nrank 1 on " in pbs.run_next().stdout
    assert not pbs.waiting()
