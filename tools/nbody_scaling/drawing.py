"""Draws charts with matplotlib, for the page and as files for a paper."""

import io
import multiprocessing
import os
import signal
import textwrap
import warnings
from concurrent.futures import ProcessPoolExecutor
from datetime import timezone
from itertools import repeat
from pathlib import Path
from typing import Any, Dict, List, Sequence, Tuple

import matplotlib
import numpy as np
from matplotlib import dates, ticker
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from nbody_common.command import replacing

from .charts import COUNTS, DATES, RANKS, Chart, Line

STYLE: Any = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "text.parse_math": False,  # a dollar sign in a label is a dollar sign
    "svg.fonttype": "none",
    "pdf.fonttype": 42,  # journals refuse Type 3
}
WIDTH, HEIGHT = 4.8, 2.5  # inches, without what lies below the axes
MOST_TICKS, MOST_KEYS, KEY_LETTERS = 10, 12, 66
MOST_PROCESSES = 8  # of a login node's cores

Key = Tuple[Any, str]


def along(chart: Chart, x: Any) -> Any:
    """Matplotlib counts dates in days."""
    return np.asarray(x, float) / (86400 if chart.x_kind == DATES else 1)


def draw_line(axes: Axes, chart: Chart, line: Line) -> Key:
    x, size = along(chart, line.x), 4 if len(line.x) < 80 else 1.8
    if line.ranges:
        axes.vlines(x, *zip(*line.ranges), color=line.colour, linewidth=1)
    return axes.plot(x, line.y, line.style, color=line.colour, markersize=size)[0], line.label


def draw_events(axes: Axes, chart: Chart, events: Line, row: int) -> Key:
    x, top = along(chart, events.x), np.full(len(events.x), 1.02 + 0.04 * row)
    on_top: Any = {"transform": axes.get_xaxis_transform(), "clip_on": False, "markersize": 5}
    return axes.plot(x, top, events.style, color=events.colour, **on_top)[0], events.label


def draw_stack(axes: Axes, chart: Chart) -> List[Key]:
    left, right = along(chart, chart.stack.edges).reshape(-1, 2).T
    above, below = np.zeros((2, len(left)))
    keys = []
    for layer in chart.stack.layers:
        heights = np.array(layer.y)
        foot = np.where(heights < 0, below, above)
        corners = [(left, foot), (right, foot), (right, foot + heights), (left, foot + heights)]
        crowded = len(left) > 100  # as shapes, so many would show seams and swell the files
        bars = PolyCollection(
            list(np.transpose(corners, (2, 0, 1))),
            facecolor=layer.colour,
            linewidth=0,
            antialiased=not crowded,
            rasterized=crowded,
        )
        keys.append((axes.add_collection(bars), layer.label))
        above, below = above + np.maximum(heights, 0), below + np.minimum(heights, 0)
    if below.any():
        axes.axhline(0, color="black", linewidth=0.6)
    axes.autoscale_view()
    axes.set_ylim(bottom=1.05 * below.min(initial=0))
    return keys


def thinned(ticks: Sequence[Tuple[float, str]], scale: Any) -> List[Tuple[float, str]]:
    """Leaves out those that would touch the one before."""
    span = scale(ticks[-1][0]) - scale(ticks[0][0])
    kept = [ticks[0]]
    for place, text in ticks[1:]:
        letters = max(map(len, text.splitlines() or [""])) + 1
        if scale(place) - scale(kept[-1][0]) >= span * letters / 42:
            kept.append((place, text))
    return kept


def leave_room(axes: Axes, chart: Chart) -> None:
    """Alone, a bar would fill the axes, a date would get four years, and a count would be askew."""
    if chart.x_kind == COUNTS:
        axes.set_xscale("log")
        axes.set_xlim(chart.ticks[0][0] / 1.2, chart.ticks[-1][0] * 1.2)
    elif len(chart.stack.edges or chart.lines[0].x) == 1:
        middle = np.mean(axes.get_xlim())
        axes.set_xlim(middle - 1.6, middle + 1.6)


def label_axes(axes: Axes, chart: Chart) -> None:
    axes.set(xlabel=chart.x_title, ylabel=chart.y_title)
    axes.grid(axis="y", alpha=0.3)
    if chart.ticks:
        axes.set_xticks(*zip(*thinned(chart.ticks, np.log if chart.x_kind == COUNTS else float)))
    if chart.x_kind == DATES:
        locator = dates.AutoDateLocator(timezone.utc, minticks=3, maxticks=MOST_TICKS)
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator, timezone.utc))
    if chart.x_kind == RANKS:
        axes.xaxis.set_major_locator(ticker.MaxNLocator(8, integer=True, min_n_ticks=1))
    if chart.is_logarithmic:
        axes.set_yscale("log")
        low, high = axes.get_ylim()
        axes.yaxis.set_major_locator(
            ticker.LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,))
        )
        axes.yaxis.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
    elif chart.x_kind == COUNTS:
        axes.set_ylim(0, 1.05 * axes.get_ylim()[1])
    axes.minorticks_off()


def wrapped(text: str) -> str:
    return textwrap.fill(text, KEY_LETTERS, max_lines=2, placeholder="...")


def add_legend(figure: Figure, keys: Sequence[Key], notes: Sequence[str]) -> float:
    """Returns its height in inches. It lies below the axes, where it hides nothing."""
    keys = [key for key in keys if key[1]][:MOST_KEYS]
    if not keys:
        return 0
    texts, title = [wrapped(text) for _, text in keys], "\n".join(map(wrapped, notes[:MOST_KEYS]))
    columns = max(1, min(len(keys), KEY_LETTERS // (max(map(len, texts)) + 6)))
    handles = [handle for handle, _ in keys]
    legend = figure.legend(
        handles, ["-"] * len(keys), loc="lower center", ncol=columns, title=title
    )
    # Given at once, a text that begins with an underscore would be left out.
    for shown, text in zip(legend.get_texts(), texts):
        shown.set_text(text)
    return float(legend.get_window_extent().height / figure.dpi) + 0.08


def figure_of(chart: Chart) -> Figure:
    figure = Figure()
    axes = figure.add_subplot()
    keys = draw_stack(axes, chart) if chart.stack.edges else []
    keys += [draw_line(axes, chart, line) for line in chart.lines if line.x]
    marked = [events for events in chart.events if events.x]
    keys += [draw_events(axes, chart, events, row) for row, events in enumerate(marked)]
    leave_room(axes, chart)
    label_axes(axes, chart)
    # Fixed margins are twice as quick as a layout engine, and give all figures one size of axes.
    has_tall_ticks = any("\n" in tick for _, tick in chart.ticks)
    foot = add_legend(figure, keys, chart.notes) + (0.62 if has_tall_ticks else 0.48)
    height = HEIGHT + foot
    figure.set_size_inches(WIDTH, height)
    figure.subplots_adjust(0.7 / WIDTH, foot / height, 1 - 0.15 / WIDTH, 1 - 0.25 / height)
    return figure


def draw(chart: Chart, folder: Path) -> str:
    """Writes NAME.svg, .pdf and .png, and returns the SVG's element."""
    # The user's own settings could ask for TeX, or a style that the margins do not fit.
    style = {**matplotlib.rcParamsDefault, **STYLE, "svg.hashsalt": chart.name}
    del style["backend"]
    with matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # a missing glyph, or limits that coincide
        figure, picture = figure_of(chart), io.StringIO()
        figure.savefig(picture, format="svg", dpi=200, metadata=dict.fromkeys(["Date", "Creator"]))
        with replacing(folder / f"{chart.name}.svg") as unfinished:
            unfinished.write_text(picture.getvalue(), "utf-8")
        for suffix in ("pdf", "png"):
            with replacing(folder / f"{chart.name}.{suffix}") as unfinished:
                figure.savefig(unfinished, dpi=300)
    return "<svg" + picture.getvalue().split("<svg", 1)[1]


def draw_all(charts: Sequence[Chart], folder: Path) -> Dict[str, str]:
    """Each chart's element by its name. Forked processes need not import matplotlib again."""
    processes = min(len(charts), os.cpu_count() or 1, MOST_PROCESSES)
    fork, deaf_to_ctrl_c = multiprocessing.get_context("fork"), (signal.SIGINT, signal.SIG_IGN)
    with ProcessPoolExecutor(processes, fork, signal.signal, deaf_to_ctrl_c) as pool:
        return dict(zip((chart.name for chart in charts), pool.map(draw, charts, repeat(folder))))
