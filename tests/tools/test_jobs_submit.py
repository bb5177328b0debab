"""What nbody-submit asks a scheduler for, what it refuses, and how settings are read."""

import re
import subprocess
from pathlib import Path

import pytest
from harness import ROOT, skip_unless
from nbody_jobs.errors import Problem
from nbody_jobs.schedulers import shape_of
from nbody_jobs.sites import read_settings
from schedulers.cluster import Cluster

SITE = "# a site\nscheduler = pbs\nqueue = gpuq2\nmodules = cuda/12 openmpi\ngpus_per_node = 2\n"


@pytest.fixture
def cluster(tmp_path):
    return Cluster(tmp_path, "pbs", SQUID_GROUP=None)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (
            "--site gowonda --gpus 2",
            "-N nbody -S /bin/bash -q gpuq2 -W group_list=gpu "
            "-l select=1:ncpus=8:mpiprocs=2:ngpus=2:mem=4gb -l place=scatter -l walltime=02:30:00 "
            "-m abe -M me@example.org",
        ),
        (
            "--site squid --nodes 2 --group G12345",
            "-N nbody -q SQUID --group=G12345 -T openmpi -v NQSV_MPI_MODULE=BaseGPU/2024 -b 2 "
            "-l cpunum_job=76 -l gpunum_job=8 -l elapstim_req=02:30:00 -m be -M me@example.org",
        ),
        (
            "--site nmsu --gpus 3",
            "-N nbody -S /bin/bash -l nodes=2:ppn=8:gpus=2:exclusive_process -l walltime=02:30:00 "
            "-m abe -M me@example.org",
        ),
        (
            "--site auhpcs --gpus 4 --nodes 1 --queue a100",
            "--job-name=nbody --output=%x.o%j --error=%x.e%j --open-mode=append "
            "--partition=a100 --nodes=1 "
            "--ntasks-per-node=4 --cpus-per-task=4 --gpus-per-node=4 --time=02:30:00 "
            "--mail-type=BEGIN,END,FAIL --mail-user=me@example.org",
        ),
        ("--site cuda1 --gpus 4", ""),
    ],
)
def test_each_site_gets_its_directives(cluster, options, expected):
    common = ["--dry-run", "--walltime", "02:30:00", "--mail", "me@example.org", "bench", "lj"]
    script = cluster.submit(*options.split(), *common).stdout
    assert " ".join(re.findall(r"^#(?:PBS|SBATCH) (.*)", script, re.MULTILINE)) == expected
    assert f"NBODY_DEVICE={'gpu' if expected else 'cpu'}\n" in script
    assert not cluster.waiting()


@pytest.mark.parametrize(
    ("scheduler", "own", "usual"),
    [("slurm", "--gres=gpu:a100:1", "--gpus-per-node"), ("nqsv", "-T intmpi", "-T openmpi")],
)
def test_a_sites_directive_replaces_one_that_it_conflicts_with(cluster, scheduler, own, usual):
    cluster.configure(scheduler=scheduler, device="gpu", directives=own)
    directives = cluster.submit("--dry-run", "bench", "lj").stdout.partition("\n\n")[0]
    assert (own in directives, usual in directives) == (True, False)


def test_a_dry_run_prints_a_script_that_plain_qsub_takes(cluster):
    arguments = ["verify", "--junit", "a 'b'\n#PBS -q x\nsource $(c) \\ \"d\""]
    arguments += [":", "--mca", "-n", ""]
    cluster.pretend("printf '<%s>' \"$@\"")
    (cluster.directory / "job.sh").write_text(cluster.submit("--dry-run", *arguments).stdout)
    cluster.call("qsub", "job.sh")
    assert "".join(f"<{word}>" for word in arguments) in cluster.run_next().stdout


@pytest.mark.parametrize("words", [["--", "-x.h5"], ["./-x.h5"]])
def test_an_input_may_look_like_an_option(cluster, words):
    (cluster.directory / "-x.h5").touch()
    assert "\nset -- ./-x.h5 --dt 1\n" in cluster.submit("--dry-run", *words, "--dt", 1).stdout


def test_logs_and_results_go_where_the_site_says(cluster, tmp_path):
    cluster.configure(results="~/my results")
    assert "job 101.server" in cluster.submit("bench", "lj", "--cells", 4, "--steps", 1).stdout
    cluster.run_next()
    assert list(cluster.directory.iterdir()) == [cluster.site]
    assert (tmp_path / "my results/nbody.o101").exists()
    assert (tmp_path / "my results/nbody-101.out/report.json").exists()


@pytest.mark.parametrize(
    ("words", "saying"),
    [
        ([], "say what to run"),
        (["absent.h5"], "no input file absent.h5"),
        (["bench", "lj", "--gpus", "2"], "put --gpus before bench"),
        (["bench", "lj", "--overwrite"], "name a new one"),
        (["--gpus", "0", "bench"], "positive whole number"),
        (["--gpus", "1000000000", "bench"], "up to 100,000"),
        (["--gpus", "2", "--nodes", "3", "bench"], "ask for fewer nodes"),
        (["--local", "--nodes", "2", "bench"], "only this node"),
        (["--walltime", "1:30", "bench"], "HH:MM:SS"),
        (["--queue", "a\n#PBS -l x", "bench"], "one word"),
        (["--site", "gowanda", "bench"], "cuda1 default gowonda"),
        (["--site", "squid", "bench"], "give --group"),
        (["--site", "default", "bench"], "say where to run"),
    ],
)
def test_a_mistake_is_found_before_the_queue(cluster, words, saying):
    assert saying in cluster.submit(*words, status=2).stderr
    assert not cluster.waiting()


def test_a_refusal_by_the_scheduler_is_passed_on(cluster):
    (cluster.spool / "closed").touch()
    assert "Unauthorized Request" in cluster.submit("bench", "lj", status=1).stderr


@pytest.mark.parametrize(
    "text",
    [
        SITE.replace("\n", "\r\n"),
        SITE.replace("\n", "\r"),
        SITE.replace("pbs", "PBS") + "DEVICE = GPU",
        "\ufeff" + SITE.rstrip(),
        SITE.replace(" = ", "=").replace("queue", "\n\tQUEUE"),
        SITE.replace(" = ", "\u00a0=\t").replace("\n", "  # why = so\n"),
        SITE.replace("cuda/12 openmpi", '"cuda/12 openmpi" # both').replace("pbs", "'pbs'"),
    ],
)
def test_settings_are_read_as_editors_save_them(tmp_path, text):
    (tmp_path / "site").write_bytes(SITE.encode())
    plain = read_settings(str(tmp_path / "site"), {})
    assert plain["modules"] == "cuda/12 openmpi"
    (tmp_path / "site").write_bytes(text.encode())
    assert read_settings(str(tmp_path / "site"), {}) == plain


@pytest.mark.parametrize(
    ("content", "saying"),
    [
        (SITE.encode("utf-16"), "line 1: expected NAME = VALUE in UTF-8"),
        (b"scheduler: pbs", "line 1: expected NAME = VALUE"),
        (b"\ngpus_per_nod = 2", "line 2: unknown setting gpus_per_nod"),
        (b"queue = a\nqueue = b", "also set on line 1"),
        (b"gpus_per_node = four", "positive whole number, not 'four'"),
        (b"walltime = 90", "HH:MM:SS"),
    ],
)
def test_a_bad_settings_file_is_refused_with_the_cause(tmp_path, content, saying):
    (tmp_path / "site").write_bytes(content)
    with pytest.raises(Problem, match=saying):
        read_settings(str(tmp_path / "site"), {})


def test_settings_are_read_in_a_turkish_locale(tmp_path, monkeypatch):
    skip_unless(Path("/usr/share/i18n/locales/tr_TR").exists(), "the source of a Turkish locale")
    locale = "tr_TR.ISO-8859-9"  # far quicker to compile than UTF-8
    subprocess.run(["localedef", "-i", "tr_TR", "-f", "ISO-8859-9", tmp_path / locale], check=True)
    (tmp_path / "site").write_text(SITE + "MAIL = me\nscratch = $i_dir/$I_DIR\n")
    variables = {"LOCPATH": str(tmp_path), "LC_ALL": locale, "i_dir": "a", "I_DIR": "b"}
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    settings = read_settings(str(tmp_path / "site"), {})
    assert (settings["mail"], settings["scratch"]) == ("me", "a/b")


@pytest.mark.parametrize("site", ["default", "gowonda", "squid", "nmsu", "auhpcs"])
def test_no_site_leaves_nccl_without_a_core_of_its_own(site):
    shape = shape_of(read_settings(site, {"scheduler": "pbs"}), ranks=2, nodes=None)
    assert shape.cores >= 4 * shape.gpus


def test_settings_expand_variables_and_run_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("AREA", "/a $b")
    (tmp_path / "site").write_text(SITE + "scratch = ${AREA}/$(id)/`id`#$AREA\n")
    assert read_settings(str(tmp_path / "site"), {})["scratch"] == "/a $b/$(id)/`id`#/a $b"


def test_the_manual_lists_every_setting():
    manual = (ROOT / "docs/clusters.md").read_text()
    names = set(read_settings("cuda1", {})) - {"file"}
    assert {name for name in names if f"`{name}`" not in manual} == set()
