"""The course of a run: energies, drift, temperature, and time by phase."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from nbody_common.command import Refusal

from nbody_plot.snapshot import Array

STRETCHES = 2000  # several to a pixel


def _plot(axes: Axes, time: Array, values: Array, **style: Any) -> None:
    """Of a long series it draws each stretch's extremes, which look the same as all its points."""
    length = -(-len(time) // STRETCHES)
    kept = {0, len(time) - 1}
    for start in range(0, len(time), length):
        stretch = values[start : start + length]
        kept |= {start + int(stretch.argmin()), start + int(stretch.argmax())}
    rows = sorted(kept)
    axes.plot(time[rows], values[rows], marker="o" if len(time) < 20 else "", **style)


def read_report(path: Path) -> tuple[dict[str, list[float]], dict[str, object]]:
    """Each phase's least, mean and most seconds, and the parameters. A live run has neither."""
    if not path.exists():
        return {}, {}
    try:
        report = json.loads(path.read_text(errors="replace"))
        phases = {
            name: [float(spread[key]) for key in ("min", "mean", "max")]
            for name, spread in report.get("phases", {}).items()
        }
        return phases, dict(report["parameters"])
    except (KeyError, ValueError, TypeError, AttributeError) as error:
        raise Refusal(f"{path} is damaged ({error}); remove it to draw the rest") from error


def _draw_drift(axes: Axes, thermo: dict[str, Array], has_thermostat: bool) -> None:
    if "layzer_irvine_error" in thermo:
        _plot(axes, thermo["time"], thermo["layzer_irvine_error"], color="C3")
        axes.set(title="Layzer-Irvine error", ylabel="over $K + |W|$")
        return
    name = "conserved" if "conserved" in thermo else "total"
    energy = thermo[name]
    change, label = energy - energy[0], "$E - E_0$"
    # A total near zero, as on a parabolic orbit, is no measure of the error.
    if abs(energy[0]) > 1e-3 * abs(thermo["potential"][0]):
        change, label = change / abs(energy[0]), r"$(E - E_0)\ /\ |E_0|$"
    _plot(axes, thermo["time"], change, color="C3")
    is_drift = name == "conserved" or not has_thermostat
    title = f"Drift of the {name} energy" if is_drift else "Change of energy under the thermostat"
    axes.set(title=title, ylabel=label)


def _draw_phases(axes: Axes, phases: dict[str, list[float]]) -> None:
    axes.set_title("Time by phase")
    spent = {name: seconds for name, seconds in phases.items() if seconds[2] > 0}
    if not spent:
        axes.text(0.5, 0.5, "no timings: the run is going on, or failed", ha="center")
        axes.set_axis_off()
        return
    least, mean, most = np.array(list(spent.values())).T
    spread = np.maximum([mean - least, most - mean], 0)
    axes.barh(list(spent), mean, xerr=spread, capsize=3 if spread.any() else 0)
    for row, (seconds, end) in enumerate(zip(mean, most, strict=True)):
        share = f"{seconds / mean.sum():.1%}"
        axes.annotate(share, (end, row), (5, 0), textcoords="offset points", va="center")
    axes.invert_yaxis()
    axes.set(
        xlabel="seconds of the last job: mean and range over ranks", xlim=(0, 1.17 * most.max())
    )


def draw_history(directory: Path, thermo: dict[str, Array], is_metal: bool) -> Figure:
    phases, parameters = read_report(directory / "report.json")
    is_metal = is_metal or parameters.get("units") == "metal"
    figure = Figure(figsize=(11, 7.5), dpi=110)
    # A layout engine would draw everything twice.
    figure.subplots_adjust(0.095, 0.07, 0.975, 0.91, wspace=0.26, hspace=0.28)
    (energies, drift), (heat, costs) = figure.subplots(2, 2)
    time = thermo["time"]
    for name in ("kinetic", "potential", "total", "conserved"):
        if name in thermo:
            _plot(energies, time, thermo[name], label=name)
    energies.set(title="Energies", ylabel="energy (eV)" if is_metal else "energy")
    energies.legend(loc="center right")
    _draw_drift(drift, thermo, parameters.get("thermostat") not in (None, "none"))
    if "temperature" in thermo:
        _plot(heat, time, thermo["temperature"])
        heat.set(title="Temperature", ylabel="$T$ (K)" if is_metal else "$T$")
    else:
        binding = np.where(thermo["potential"] == 0, np.nan, abs(thermo["potential"]))
        _plot(heat, time, 2 * thermo["kinetic"] / binding)
        heat.set(title="Virial ratio", ylabel=r"$2K\ /\ |W|$")
    clock = "scale factor" if "layzer_irvine_error" in thermo else "time"
    for axes in (energies, drift, heat):
        axes.set_xlabel("time (ps)" if is_metal else clock)
        axes.grid(alpha=0.3)
    _draw_phases(costs, phases)
    figure.suptitle(directory.resolve().name, parse_math=False)
    return figure
