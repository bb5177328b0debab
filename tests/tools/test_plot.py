"""nbody-plot: the numbers behind each picture, and the command."""

import subprocess
import sys
import tracemalloc

import h5py
import numpy as np
import pytest
from harness import ROOT, need_libraries
from nbody_common.command import Refusal
from nbody_plot import snapshot
from nbody_plot.snapshot import Snapshot
from nbody_plot.thermo import read_thermo
from systems import separations, write_input


@pytest.fixture(autouse=True)
def _libraries_and_small_blocks(monkeypatch):
    need_libraries("matplotlib", "scipy")
    monkeypatch.setattr(snapshot, "ROWS_AT_ONCE", 1000)


def plot(*words):
    from nbody_plot.cli import main

    main([str(word) for word in words])


def picture(path):
    from PIL import Image

    return Image.open(path)


def history(directory, text):
    """The axes by title."""
    from nbody_plot.history import draw_history

    (directory / "thermo.csv").write_text(text)
    figure = draw_history(directory, read_thermo(directory / "thermo.csv"), False)
    return {axes.get_title(): axes for axes in figure.axes}


def plummer(count):
    """Positions for unit mass and scale radius."""
    random = np.random.default_rng(2)
    direction = random.normal(size=(count, 3))
    radius = (random.random(count) ** (-2 / 3) - 1) ** -0.5
    return direction * (radius / np.linalg.norm(direction, axis=1))[:, None]


def test_a_run_gets_its_history_its_last_state_and_an_animation(nbody):
    from PIL import ImageSequence

    melt = nbody.melt()
    run = nbody.run(melt, "--steps", 50, "--snapshot-every", 20, "--log-every", 10, out="$a_^$")
    command = [sys.executable, ROOT / "tools/nbody-plot", run.path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    plots = run.path / "plots"
    assert {path.name for path in plots.iterdir()} == {
        "history.png",
        "step-50.png",
        "animation.gif",
    }
    animation = picture(plots / "animation.gif")
    assert animation.n_frames == 4
    still = np.asarray(picture(plots / "step-50.png"), float)
    misses = [
        abs(np.asarray(frame.convert("RGB")) - still).mean()
        for frame in ImageSequence.Iterator(animation)
    ]
    assert misses[-1] < 0.5 < min(misses[:-1])

    axes = history(run.path, run.log)
    assert list(axes["Temperature"].lines[0].get_ydata()) == run.column("temperature")
    spent = [phase["mean"] for phase in run.report["phases"].values() if phase["max"] > 0]
    assert [bar.get_width() for bar in axes["Time by phase"].patches] == pytest.approx(spent)

    plot(run.path, "--step", 20, "-o", nbody.directory / "one")
    assert [path.name for path in (nbody.directory / "one").iterdir()] == ["step-20.png"]
    with pytest.raises(Refusal, match="try --step 40"):
        plot(run.path, "--step", 41)
    # The pictures do not get in the way of the run.
    assert nbody.run(melt, "--steps", 60, "--resume", out=run.path.name).report["steps_run"] == 10


@pytest.mark.parametrize(
    ("system", "title"),
    [
        (("plummer", "--particles", 500), "Virial ratio"),
        (("lj", "--cells", 3, "--thermostat", "nose-hoover"), "Drift of the conserved energy"),
    ],
)
def test_gravity_and_thermostats_get_their_own_panels(nbody, system, title):
    run = nbody.run("bench", *system, "--steps", 8, "--snapshot-every", 2, "--log-every", 1)
    if title == "Virial ratio":  # the test above has a periodic box's animation
        plot(run.path, "--frames", 2)
        assert picture(run.path / "plots/animation.gif").n_frames == 2
    assert len(history(run.path, run.log)[title].lines[0].get_ydata()) == 9


def test_the_log_is_read_by_name_and_a_half_written_row_is_left_out(tmp_path):
    axes = history(tmp_path, "new,total,time,potential,kinetic\na,-2,0,-4,2\nb,-1,5,-4,3\nc,-1,6")
    assert axes["Drift of the total energy"].lines[0].get_xydata().tolist() == [[0, 0], [5, 0.5]]
    assert list(axes["Virial ratio"].lines[0].get_ydata()) == [1, 1.5]
    assert "no timings" in axes["Time by phase"].texts[0].get_text()


@pytest.mark.parametrize(("ending", "rows"), [("1,1,1,2", 1), ("1,1,1,2,", 2), ("1,1,1,2,7", 2)])
def test_a_last_row_without_a_line_end_counts_if_its_numbers_are_complete(tmp_path, ending, rows):
    path = tmp_path / "thermo.csv"
    path.write_text(f"\ufefftime,kinetic,potential,total,msd\r\n0,1,1,2,0\r\n\r\n{ending}")
    assert read_thermo(path)["total"].tolist() == [2] * rows


def test_a_long_log_takes_little_more_memory_than_its_numbers_and_keeps_its_spike(tmp_path):
    rows = [f"{k},{9 if k == 12_345 else 1},-4,-3{',0.123456789' * 12}\n" for k in range(20_000)]
    axes = history(tmp_path, "time,kinetic,potential,total" + ",other" * 12 + "\n" + "".join(rows))
    drawn = axes["Energies"].lines[0].get_xydata().tolist()
    assert len(drawn) < 5000
    assert (drawn[0], max(drawn, key=lambda xy: xy[1]), drawn[-1]) == (
        [0, 1],
        [12_345, 9],
        [19_999, 1],
    )
    tracemalloc.start()
    read_thermo(tmp_path / "thermo.csv")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 2 * len(rows) * 4 * 8


@pytest.mark.parametrize(
    ("name", "declared", "saying"),
    [
        ("position", {"shape": (10**12, 3), "chunks": (1000, 3)}, "does not hold them"),
        ("position", {"shape": (2, 10**12), "chunks": (1, 1000)}, "position has shape"),
        ("box/edges", {"shape": (10**12,), "chunks": (1000,)}, "edges has shape"),
        ("box/edges", {"data": [5, 5, 0]}, "no volume"),
        ("box/edges", {"data": [5, 5, 1e-9]}, "thinner"),
    ],
)
def test_absurd_sizes_are_refused(tmp_path, name, declared, saying):
    path = write_input(tmp_path / "a.h5", [[1, 1, 0], [2, 2, 0]], [5.0] * 3)
    with h5py.File(path, "r+") as file:
        del file["particles/all"][name]
        file["particles/all"].create_dataset(name, dtype="f8", **declared)
    with pytest.raises(Refusal, match=saying):
        plot(path)


def test_drift_is_of_the_conserved_energy_and_absolute_where_that_is_zero(tmp_path):
    axes = history(tmp_path, "time,kinetic,potential,total,conserved\n0,4,-4,0,0\n1,9,-4,5,0.25\n")
    assert list(axes["Drift of the conserved energy"].lines[0].get_ydata()) == [0, 0.25]


@pytest.mark.parametrize(
    "edges", [np.diag([7.0, 8, 9]), np.array([[3.01, 0, 0], [2, 9, 0], [-1, 4, 8]])]
)
def test_g_of_r_counts_the_pairs_of_a_direct_sum(tmp_path, edges):
    from nbody_plot.pairs import BINS, radial_distribution

    position = np.random.default_rng(1).uniform(-1, 2, (300, 3)) @ edges
    r, g = radial_distribution(Snapshot(write_input(tmp_path / "a.h5", position, edges)), edges, 4)
    apart = np.concatenate([each for _, _, each in separations(position, edges, 4)])
    pairs, bounds = np.histogram(np.linalg.norm(apart, axis=1), BINS, (0, 4))
    shells = 4 / 3 * np.pi * np.diff(bounds**3)
    np.testing.assert_allclose(g, pairs / (shells * 300**2 / np.linalg.det(edges)))
    np.testing.assert_allclose(r, bounds[:-1] + 2 / BINS)


def test_g_of_r_from_a_sample_finds_the_shells_of_fcc(nbody):
    from nbody_plot.pairs import neighbour_distance, radial_distribution

    crystal = Snapshot(nbody.melt("--density", 4, cells=12))
    assert neighbour_distance(crystal, crystal.edges) == pytest.approx(0.5**0.5)
    r, g = radial_distribution(crystal, crystal.edges, 1.3)
    within = np.cumsum(4 * np.pi * r**2 * (r[1] - r[0]) * 4 * g)
    assert np.interp([0.6, 0.85, 1.1, 1.28], r, within) == pytest.approx([0, 12, 18, 42], rel=1e-3)


def test_g_of_r_of_a_clump_in_a_thin_gas_is_estimated_from_a_share_of_its_pairs(
    tmp_path, monkeypatch
):
    from nbody_plot import pairs

    random, edges = np.random.default_rng(3), 100 * np.eye(3)
    position = np.vstack([random.normal(50, 1, (800, 3)), random.uniform(0, 100, (200, 3))])
    clump = Snapshot(write_input(tmp_path / "a.h5", position, edges))
    _, whole = pairs.radial_distribution(clump, edges, 4)
    monkeypatch.setattr(pairs, "MOST_PAIRS", 200_000)
    _, estimate = pairs.radial_distribution(clump, edges, 4)
    assert estimate[50:150] == pytest.approx(whole[50:150], rel=0.2)
    assert not np.allclose(estimate, whole)


def test_the_slice_goes_through_a_droplet_on_the_face_of_a_large_box(tmp_path):
    from nbody_plot.atoms import AtomPainter

    cube = np.indices((5, 5, 5)).reshape(3, -1).T + np.array([40, 60, -2])
    droplet = Snapshot(write_input(tmp_path / "a.h5", cube, [100.0] * 3))
    cut = AtomPainter(droplet, droplet.edges, 2, None).cut(droplet)
    assert sorted(cut.position.round(9).tolist()) == cube[cube[:, 2] == 0].tolist()


def test_projected_density_is_that_of_a_plummer_sphere(tmp_path, monkeypatch):
    from nbody_plot.density import PIXELS, Field, surface_density

    monkeypatch.setattr(snapshot, "ROWS_AT_ONCE", 70_000)
    count = 200_000
    position = plummer(count) + np.array([1, 50, -2])
    path = write_input(tmp_path / "a.h5", position, None, mass=np.full(count, 1 / count))
    density = surface_density(Snapshot(path), Field([0, 2], np.zeros(2), 16))
    centres = (np.arange(PIXELS) + 0.5) * 16 / PIXELS - 8
    radius = np.hypot(centres[None] - 1, centres[:, None] + 2)
    for inner in (0, 1, 2, 4):
        ring = (inner <= radius) & (radius < inner + 0.5)
        expected = 1 / (np.pi * (1 + radius[ring] ** 2) ** 2)
        assert density[ring].mean() == pytest.approx(expected.mean(), rel=0.05)


def test_each_pixel_is_smoothed_as_by_scipys_filters(tmp_path):
    from nbody_plot.density import NEIGHBOURS, PIXELS, Field, surface_density
    from scipy.ndimage import gaussian_filter

    # A crowd in one pixel, and a lone body near the rim.
    position = np.array([[0.5, 0.5, 0]] * NEIGHBOURS + [[-310.5, 100.5, 0]])
    path = write_input(tmp_path / "a.h5", position, None)
    crowd, lone = np.zeros((2, PIXELS, PIXELS))
    crowd[320, 320], lone[420, 9] = NEIGHBOURS, 1
    expected = gaussian_filter(crowd, 1 / 2.5) + gaussian_filter(lone, 49 / 2.5)
    density = surface_density(Snapshot(path), Field([0, 1], np.zeros(2), PIXELS))
    assert np.abs(density - expected).max() < 1e-6 * expected.max()


@pytest.mark.parametrize(("count", "mass"), [(1, 1), (3, 0), (3000, 1), (3000, 0)])
def test_any_number_of_bodies_is_in_view(tmp_path, count, mass):
    position = plummer(count) * 1e19 + 1e21
    plot(write_input(tmp_path / "bodies.h5", position, None, mass=np.full(count, mass)))
    view = np.asarray(picture(tmp_path / "plots/bodies.png"))[60:650, 100:690, 0]
    assert (view > 200).sum() > 10
    assert view[:20, :20].mean() < 150
    with pytest.raises(Refusal, match="check --species"):
        plot(tmp_path / "bodies.h5", "--species", 2)


@pytest.mark.parametrize(
    ("files", "saying"),
    [
        ({}, "has no snapshot"),
        ({"checkpoint.h5": "text"}, "checkpoint.h5 is damaged"),
        ({"thermo.csv": "time,total\n0,1\n"}, "lacks a column"),
        ({"thermo.csv": "time,kinetic,potential,total\n0,1,5,1,2\n"}, "line 2: it has 5 fields"),
        (
            {"thermo.csv": "time,kinetic,potential,total\n0,1,1,2\n", "report.json": "{"},
            "remove it",
        ),
    ],
)
def test_a_bad_directory_is_refused(tmp_path, files, saying):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    with pytest.raises(Refusal, match=saying):
        plot(tmp_path)


def test_cosmology_has_a_web_and_spectra_beside_linear_theory(nbody):
    """So early, a run is linear and nearly uniform."""
    from nbody_plot.density import choose_field, surface_density
    from nbody_plot.spectrum import draw_spectra

    words = ["--particles", 14**3, "--box", 1000, "--until", 0.023, "--snapshot-every", 3]
    run = nbody.run("bench", "cosmology", *words).path
    plot(run, "--frames", 0)
    assert {"power.png", "history.png", "step-6.png"} == {p.name for p in run.glob("plots/*")}

    last = Snapshot(run / "checkpoint.h5")
    assert (last.length_unit, last.caption) == ("Mpc/h", "step 6, a = 0.023")
    field = choose_field([last], 2, None)
    mean = last.survey.sample.mass.sum() / 1000**3
    assert surface_density(last, field).mean() / field.depth == pytest.approx(mean, rel=0.05)

    power, ratio = draw_spectra(sorted(run.glob("power-*.csv")), "Mpc/h").axes
    first, *_, linear = (line.get_ydata() for line in power.lines[:5])
    assert linear == pytest.approx(first * (0.023 / 0.02) ** 2, rel=1e-4)
    assert ratio.lines[1].get_ydata()[:3] == pytest.approx(1, abs=0.01)
