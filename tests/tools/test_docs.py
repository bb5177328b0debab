"""The commands that the manual shows do what it says."""

import re
import shlex
import subprocess
import sys

import pytest
from harness import BINARY, ROOT, TIMEOUT, environment, need_libraries, on_one_core

PAGES = [ROOT / "README.md", ROOT / "inputs/README.md", *sorted((ROOT / "docs").glob("*.md"))]
RUNNABLE = [
    "README.md",
    "running.md",
    "molecular-dynamics.md",
    "gravity.md",
    "cosmology.md",
    "same-bits.md",
]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if page.name in RUNNABLE and blocks(page, "sh")],
    ids=lambda page: page.name,
)
def test_examples_run(tmp_path, page):
    (tmp_path / "inputs").symlink_to(ROOT / "inputs")
    settings = environment(CUDA_VISIBLE_DEVICES="")
    settings["PATH"] = f"{BINARY.parent}:{ROOT / 'tools'}:{settings['PATH']}"
    script = [*on_one_core(), "sh", "-ec", "".join(blocks(page, "sh"))]
    subprocess.run(script, cwd=tmp_path, env=settings, timeout=TIMEOUT, check=True)


def test_the_galaxy_picture_can_be_made_again(nbody):
    """With fewer particles and frames."""
    need_libraries("matplotlib", "scipy")
    make, run, plot = map(shlex.split, blocks(ROOT / "README.md", "console")[-1].splitlines())
    nbody.call(*make[1:], "--particles", 512)
    nbody.call(*run[1:], "--max-energy-error", 1, "--device", "cpu")
    command = [sys.executable, ROOT / "tools" / plot[0], *plot[1:], "--frames", "2"]
    subprocess.run(command, cwd=nbody.directory, check=True)
    assert (nbody.directory / "galaxies/plots/step-304.png").exists()


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text().lower(), re.M)
    return [re.sub(r"[^-\w ]", "", heading).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists()
        assert not anchor or anchor in anchors(target), name


def test_shipped_inputs_are_what_their_script_makes(nbody):
    script = [sys.executable, ROOT / "inputs/make.py", BINARY, nbody.directory]
    subprocess.run(script, env=environment(), check=True)
    listed = dict(
        re.findall(
            r"^\| `(\S+\.h5)` .* `(\w{16})` \|$", (ROOT / "inputs/README.md").read_text(), re.M
        )
    )
    assert sorted(listed) == sorted(path.name for path in (ROOT / "inputs").glob("*.h5"))
    for name, after_ten_steps in listed.items():
        assert "identical" in nbody.call("compare", name, ROOT / "inputs" / name).stdout
        assert nbody.run(ROOT / "inputs" / name, "--steps", 10).hash == after_ten_steps
