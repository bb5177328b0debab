"""nbody, built from a clone and installed or packaged, works with neither clone nor build left."""

import filecmp
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from harness import (
    BINARY,
    MPIRUN,
    ROOT,
    Nbody,
    environment,
    need_libraries,
    on_one_core,
    program,
    skip_unless,
)
from schedulers.cluster import AWKWARD, write_command

JOB = ("--steps", "20", "--device", "cpu")
OF_CUDA = "NBODY_CUDA|NBODY_NCCL"
MEANINGFUL_FLAG = f"-(?!D({OF_CUDA}|NDEBUG))[DIfm]|/.*(hdf5|mpi).*"
QUICK_BUILD = Path(__file__).with_name("quick_build.cmake")


def shell(*words, cwd=None, **changes):
    done = subprocess.run(
        [str(word) for word in words],
        cwd=cwd,
        env=environment(**changes),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def lend_hdf5_from(module, build):
    """Links a copy of HDF5 that only LIBRARY_PATH leads to, as a cluster's module would have it."""
    cache = (build / "CMakeCache.txt").read_text()
    library = Path(re.search(r"HDF5_C_LIBRARY_hdf5:FILEPATH=(.*)", cache)[1])
    soname = re.search(r"SONAME\s+(\S+)", shell("objdump", "-p", library))[1]
    module.mkdir()
    shutil.copy(library, module / soname)
    (module / library.name).symlink_to(soname)
    return f"-DHDF5_C_LIBRARY_hdf5={module / library.name}"


def compilations(build, source):
    """By object file, for those that CUDA leaves alone: its source, and the flags that matter."""
    found = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file, words = Path(entry["file"]), entry["command"].replace(str(source), "").split()
        if file.is_relative_to(source / "src") and not re.search(OF_CUDA, text := file.read_text()):
            flags = {word for word in words if re.match(MEANINGFUL_FLAG, word)}
            found[words[words.index("-o") + 1]] = words[0], text, flags
    return found


def reuse_objects(clone, build):
    """Copies those that this checkout's build has made from the same source, as ccache would."""
    headers = [path.relative_to(ROOT) for path in ROOT.glob("src/**/*.h")]
    _, changed, missing = filecmp.cmpfiles(ROOT, clone, headers, shallow=False)
    if changed or missing or not (BINARY.parent / "compile_commands.json").exists():
        return
    made = compilations(BINARY.parent, ROOT)
    for name, compilation in compilations(build, clone).items():
        if made.get(name) == compilation:
            shutil.copy(BINARY.parent / name, build / name)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    skip_unless((ROOT / ".git").exists(), "the git repository")
    top = tmp_path_factory.mktemp("install")
    clone, build, module = top / "clone", top / "build", top / "hdf5"
    shell(program("git"), "clone", "--quiet", "--depth=1", ROOT.as_uri(), clone)
    options = ["-DNBODY_CUDA=OFF", f"-DCMAKE_PROJECT_INCLUDE={QUICK_BUILD}"]
    options += ["-DCMAKE_SKIP_INSTALL_ALL_DEPENDENCY=ON"]  # or cpack would build the tests
    shell("cmake", "-S", clone, "-B", build, *options, LIBRARY_PATH=module)
    reuse_objects(clone, build)
    shell("cmake", "--build", build, "--target", "nbody", "--parallel", 2)
    shell("cpack", "-B", top / "packages", cwd=build)
    shell("cmake", build, lend_hdf5_from(module, build))
    shell("cmake", "--build", build, "--target", "nbody", "--parallel", 2)
    shell("cmake", "--install", build, "--prefix", top / "first")
    shutil.rmtree(clone)
    shutil.rmtree(build)
    prefix = (top / "first").rename(top / "moved here")
    return SimpleNamespace(prefix=prefix, packages=top / "packages", module=module)


def assert_works(prefix, directory):
    """The main job gives the bits of this checkout's build, and every command starts."""
    path = os.pathsep.join([f"{prefix}/bin", str(Path(sys.executable).parent), os.environ["PATH"]])

    def user(*words):
        return shell(*words, cwd=directory, PATH=path)

    melt = prefix / "share/nbody/inputs/melt.h5"
    user(*on_one_core(), MPIRUN, "-n", 4, "nbody", melt, *JOB, "-o", "melt")
    report = json.loads((directory / "melt/report.json").read_text())
    assert report["hash"] == Nbody(directory).run(ROOT / "inputs/melt.h5", *JOB).hash

    need_libraries("ase", "matplotlib", "scipy")
    (directory / "two.xyz").write_text("2\n\nAr 0 0 0\nAr 3 0 0\n")
    user("nbody-import", "two.xyz", "--box", 9, "-o", "two.h5")
    assert re.search(r"particles +2\n", user("nbody", "info", "two.h5"))
    user("nbody-plot", "melt")
    assert (directory / "melt/plots/history.png").exists()
    for command in (ROOT / "tools").glob("nbody-*"):
        assert command.name in user(command.name, "--help")


def test_the_installation_from_a_clone(installed, tmp_path):
    tracked = shell("git", "ls-tree", "-r", "--name-only", "HEAD", "inputs", "jobs", cwd=ROOT)
    for name in tracked.splitlines():
        copy = installed.prefix / "share/nbody" / name
        assert copy.stat().st_mode & 0o100 == (ROOT / name).stat().st_mode & 0o100
    assert (installed.prefix / "share/doc/nbody/docs/installing.md").exists()
    assert_works(installed.prefix, tmp_path)


def test_the_installation_verifies_itself_in_a_job(installed, tmp_path):
    """With another mpirun first on PATH. The packages hold the same objects."""
    write_command(tmp_path / "other", "mpirun", "echo Open MPI; echo HYDRA")
    job = [installed.prefix / "bin/nbody-submit", "--local", "--device", "cpu", "--gpus", 2]
    path = f"{tmp_path}/other:{os.environ['PATH']}"
    job += ["verify", "--junit", f"{AWKWARD}.xml"]
    log = shell(*on_one_core(), *job, cwd=tmp_path, PATH=path)
    assert log.endswith(" passed, 0 failed\n")
    assert "2 cpu rank(s)" in (tmp_path / f"{AWKWARD}.xml").read_text()


def test_the_libraries_of_modules_are_found_without_the_modules(installed):
    loaded = shell("ldd", installed.prefix / "bin/nbody", LD_LIBRARY_PATH=None)
    assert f"=> {installed.module}/libhdf5" in loaded


def test_the_debian_package(installed, tmp_path):
    program("dpkg-shlibdeps")
    (package,) = installed.packages.glob("*.deb")
    depends = shell("dpkg-deb", "--field", package, "Depends")
    for name in ("libhdf5", "libgomp", "mpi", "python3-h5py", "python3-ase", "python3-matplotlib"):
        assert name in depends
    for name in ("ase", "h5py", "matplotlib", "scipy"):
        skip_unless(Path("/usr/lib/python3/dist-packages", name).exists(), f"python3-{name}")
    (tmp_path / "control").write_text("Source: nbody\n")
    shell("dpkg-checkbuilddeps", "-I", "-d", depends.strip(), tmp_path / "control")
    shell("dpkg-deb", "--extract", package, tmp_path)
    assert (tmp_path / "usr/bin/nbody-plot").read_text().startswith("#!/usr/bin/python3\n")
    assert_works(tmp_path / "usr", tmp_path)
    for name in ("copyright", "LICENSE", "CITATION.cff"):
        text = (tmp_path / "usr/share/doc/nbody" / name).read_text()
        assert re.search("BSD.3-Clause", text)
        assert "The nbody developers" in text


def test_the_archive_has_the_same_files(installed):
    (archive,) = installed.packages.glob("*.tar.gz")
    names = shell("tar", "tf", archive).splitlines()
    files = (path for path in installed.prefix.rglob("*") if not path.is_dir())
    assert {name.partition("/")[2] for name in names if not name.endswith("/")} == {
        str(path.relative_to(installed.prefix)) for path in files if path.suffix != ".pyc"
    }


def test_the_man_page_has_every_word_of_the_help(installed, nbody):
    page = installed.prefix / "share/man/man1/nbody.1"
    text = shell(program("man"), "--local-file", page, MANWIDTH=200, LC_ALL="C")
    words = iter(text.replace("nbody - ", "nbody: ").split())
    for word in nbody.call("--help").stdout.split():
        assert word.rstrip(":") in (each.rstrip(":") for each in words)
    meaning = r"time step; in cosmology the longest in ln a, 0\.025 unless given"
    assert re.search(rf"^ +--dt TIME\s+{meaning}$", text, re.M)


def test_the_module_leads_to_the_commands_and_the_man_page(installed):
    start = Path("/usr/share/modules/init/bash")
    skip_unless(start.exists(), "Environment Modules")
    script = """. "$1"; module use "$2/share/modulefiles"; module load nbody
        type -p nbody; man -w nbody ls"""
    binary, page, other_page = shell(
        "bash", "-ec", script, "-", start, installed.prefix
    ).splitlines()
    assert binary == f"{installed.prefix}/bin/nbody"
    assert page == f"{installed.prefix}/share/man/man1/nbody.1"
    assert "ls.1" in other_page


def test_the_manual_and_the_spack_recipe_name_options_that_the_build_reads():
    build = "".join(path.read_text() for path in [ROOT / "CMakeLists.txt", *ROOT.glob("cmake/*")])
    (recipe,) = ROOT.glob("packaging/spack/**/package.py")
    defined = re.findall(r'define\w*\("(\w+)"', recipe.read_text())
    documented = re.findall(r"^\| `([A-Z_5]+)`", (ROOT / "docs/installing.md").read_text(), re.M)
    assert defined
    assert set(defined) <= set(documented)
    assert [name for name in documented if name not in build] == []
    assert set(re.findall(r"option\((\w+)", build)) <= set(documented)
