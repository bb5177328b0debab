"""Writes figures as pictures and animations."""

from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from nbody_common.command import replacing
from PIL import Image

from nbody_plot.snapshot import Snapshot

FRAME_MILLISECONDS = 100


class Painter(Protocol):
    figure: Figure

    def for_animation(self, some_frames: Iterable[Snapshot], /) -> "Painter":
        """One whose view and scale suit them all."""

    def show(self, snapshot: Snapshot) -> list[Artist]:
        """Puts the snapshot into the figure. Returns what that changes, from back to front."""


def _image_of(canvas: FigureCanvasAgg) -> Image.Image:
    return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")


def save_picture(figure: Figure, path: Path) -> None:
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    with replacing(path) as unfinished:
        _image_of(canvas).save(unfinished)
    print(f"wrote {path}", flush=True)


def save_animation(
    painter: Painter, last: Snapshot, frames: Iterable[Snapshot], path: Path
) -> None:
    """Draws the axes once, and takes all frames' colours from the last."""
    canvas = FigureCanvasAgg(painter.figure)
    changing = painter.show(last)
    canvas.draw()
    palette = _image_of(canvas).quantize()
    # PIL matches colours only to 6 bits, and would pick an off-white for the paper.
    palette.putpalette([255 if level > 247 else level for level in palette.getpalette() or []])
    for artist in changing:
        artist.set_visible(False)
    canvas.draw()
    background = canvas.copy_from_bbox(painter.figure.bbox)

    def render(snapshot: Snapshot) -> Image.Image:
        canvas.restore_region(background)
        for artist in painter.show(snapshot):
            artist.set_visible(True)
            painter.figure.draw_artist(artist)
        return _image_of(canvas).quantize(palette=palette, dither=Image.NONE)

    first, *rest = map(render, frames)
    with replacing(path) as unfinished:
        first.save(
            unfinished, save_all=True, append_images=rest, duration=FRAME_MILLISECONDS, loop=0
        )
    print(f"wrote {path}: {len(rest) + 1} frames", flush=True)
