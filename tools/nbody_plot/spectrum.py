"""A cosmological run's power spectra, beside linear theory."""

import csv
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter
from nbody_common.command import Refusal

from nbody_plot.snapshot import Array

COLUMNS = ("mean_k", "power", "shot_noise", "scale_factor", "growth")


def _read(path: Path) -> dict[str, Array]:
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as lines:
            rows = [[float(row[name]) for name in COLUMNS] for row in csv.DictReader(lines)]
        return dict(zip(COLUMNS, np.array(rows).T, strict=True))
    except (KeyError, ValueError, TypeError, csv.Error) as error:
        raise Refusal(f"{path} is damaged ({error}); remove it to draw the rest") from error


def draw_spectra(paths: list[Path], length_unit: str) -> Figure:
    """Linear theory is the first one, grown: it has the same few long waves, and their scatter."""
    spectra = [_read(path) for path in paths]
    first = spectra[0]
    figure = Figure(figsize=(8, 8), dpi=110)
    figure.subplots_adjust(0.11, 0.07, 0.97, 0.95, hspace=0.06)
    power, ratio = figure.subplots(2, sharex=True, height_ratios=(3, 1))
    for spectrum, shade in zip(spectra, np.linspace(0, 0.85, len(spectra)), strict=True):
        k, colour = spectrum["mean_k"], colormaps["viridis"](shade)
        power.loglog(k, spectrum["power"], color=colour, label=f"{spectrum['scale_factor'][0]:.3g}")
        if spectrum is not first and np.array_equal(k, first["mean_k"]):
            linear = first["power"] * (spectrum["growth"] / first["growth"]) ** 2
            power.loglog(k, linear, "--", color=colour, linewidth=1)
            ratio.loglog(k, spectrum["power"] / np.where(linear > 0, linear, np.nan), color=colour)
    power.plot([], [], "k--", linewidth=1, label="linear theory")
    power.axhline(first["shot_noise"][0], color="grey", linestyle=":", label="shot noise")
    power.legend(title="scale factor", loc="lower left", ncols=2)
    ratio.axhline(1, color="k", linestyle="--", linewidth=1)
    ratio.set_ylim(min(ratio.get_ylim()[0], 0.5), max(ratio.get_ylim()[1], 2))
    unit = length_unit or "length"
    power.set_title("Power spectrum")
    power.set_ylabel(f"P(k), in ({unit})³", parse_math=False)
    ratio.set_ylabel("over linear theory")
    ratio.set_xlabel(f"k, per {unit}", parse_math=False)
    for axis in (ratio.xaxis, ratio.yaxis):
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter(NullFormatter())
    for axes in (power, ratio):
        axes.grid(alpha=0.3)
    return figure
