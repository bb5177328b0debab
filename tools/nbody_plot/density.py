"""The picture of a gravitating system: its mass, projected along an axis.

Of a cosmological box it shows a slab, since the filaments of the whole would hide each other.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from scipy.fft import dctn, idctn

from nbody_plot.snapshot import Array, Snapshot

PIXELS = 640
FIGURE_WIDTH, FIGURE_HEIGHT = 860, 740
FEW_BODIES = 200  # are drawn one by one
NEIGHBOURS = 16
SMOOTHING_WIDTHS = (1, 3, 5, 7, 11, 15, 23, 33, 49)  # pixels
DECADES = 4
SLAB_SPACINGS = 12  # mean spacings of the particles
WEB_RANGE = (0.1, 100)  # of the density over its mean
COLOURS = colormaps["magma"]


@dataclass(frozen=True)
class Field:
    """A square of the plane of two coordinates."""

    plane: list[int]
    centre: Array
    width: float
    depth: float | None = None  # of a slab, from 0 on

    @property
    def extent(self) -> tuple[float, float, float, float]:
        (left, bottom), (right, top) = self.centre - self.width / 2, self.centre + self.width / 2
        return left, right, bottom, top


def choose_field(snapshots: Sequence[Snapshot], axis: int, width: float | None) -> Field:
    """Holds most particles of each snapshot. Escapers would shrink the rest to a dot."""
    plane = [k for k in range(3) if k != axis]
    last = snapshots[-1]
    if last.is_cosmological and last.edges is not None:
        side = last.edges[0, 0]
        depth = side * min(1, SLAB_SPACINGS / last.survey.count ** (1 / 3))
        return Field(plane, np.full(2, side / 2), width or side, depth)
    corners = []
    for snapshot in snapshots:
        outside = 0 if snapshot.survey.count <= 20 else 0.03
        seen = snapshot.survey.sample.position[:, plane]
        corners += list(np.quantile(seen, [outside, 1 - outside], axis=0))
    low, high = np.min(corners, axis=0), np.max(corners, axis=0)
    span = float((high - low).max() or abs(high).max() or 1)
    return Field(plane, (low + high) / 2, width or 1.3 * span)


def _binned(snapshot: Snapshot, field: Field) -> tuple[Array, Array]:
    """The mass and the number of bodies in each pixel."""
    mass, count = np.zeros((2, PIXELS * PIXELS))
    for block in snapshot.blocks():
        column, row = (
            ((block.position[:, axis] - middle) / field.width + 0.5) * PIXELS
            for axis, middle in zip(field.plane, field.centre, strict=True)
        )
        inside = (column >= 0) & (column < PIXELS) & (row >= 0) & (row < PIXELS)
        if field.depth:
            inside &= block.position[:, 3 - sum(field.plane)] <= field.depth
        pixel = row[inside].astype(int) * PIXELS + column[inside].astype(int)
        mass += np.bincount(pixel, block.mass[inside], PIXELS * PIXELS)
        count += np.bincount(pixel, None, PIXELS * PIXELS)
    return mass.reshape(PIXELS, PIXELS), count.reshape(PIXELS, PIXELS)


def _by_smoothing_width(count: Array) -> Iterator[tuple[int, Array, Array]]:
    """The rows and columns of the occupied pixels that first meet enough neighbours at each."""
    rim = SMOOTHING_WIDTHS[-1] // 2 + 1
    summed = np.pad(count.astype(int), rim, "symmetric").cumsum(axis=0).cumsum(axis=1)
    rows, columns = np.nonzero(count)
    for width in SMOOTHING_WIDTHS[:-1]:
        top, right = rows + rim + width // 2, columns + rim + width // 2
        bottom, left = top - width, right - width
        met = summed[top, right] - summed[top, left] - summed[bottom, right] + summed[bottom, left]
        crowded = met >= NEIGHBOURS
        yield width, rows[crowded], columns[crowded]
        rows, columns = rows[~crowded], columns[~crowded]
    yield SMOOTHING_WIDTHS[-1], rows, columns


@cache
def _gaussian_response(width: int) -> Array:
    """What smoothing does to each term of an image's cosine transform."""
    offsets = np.arange(-2 * width, 2 * width + 1)
    weights = np.exp(-0.5 * (2.5 * offsets / width) ** 2)
    response = np.cos(np.pi / PIXELS * np.outer(np.arange(PIXELS), offsets)) @ weights
    return np.asarray(np.outer(response, response) / weights.sum() ** 2, np.float32)


def surface_density(snapshot: Snapshot, field: Field) -> Array:
    """Each pixel's mass is spread as widely as it takes to meet a few neighbours."""
    mass, count = _binned(snapshot, field)
    mass = mass if mass.any() else count  # massless tracers
    most = mass.max() or 1.0  # single precision has the digits for a picture, but not the range
    spectrum = np.zeros((PIXELS, PIXELS), np.float32)
    for width, rows, columns in _by_smoothing_width(count):
        if len(rows) > 0:
            placed = np.zeros_like(spectrum)
            placed[rows, columns] = mass[rows, columns] / most
            spectrum += dctn(placed, overwrite_x=True) * _gaussian_response(width)
    return np.asarray(idctn(spectrum).astype(float) * (most / (field.width / PIXELS) ** 2))


def _place(left: int, width: int) -> tuple[float, float, float, float]:
    """From pixels. The axes have one for each of the density's, which spares resampling it."""
    return left / FIGURE_WIDTH, 58 / FIGURE_HEIGHT, width / FIGURE_WIDTH, PIXELS / FIGURE_HEIGHT


class DensityPainter:
    """Keeps one field and one colour scale for all frames."""

    def __init__(self, snapshots: Sequence[Snapshot], axis: int, width: float | None) -> None:
        self.axis, self.width = axis, width
        self.field = choose_field(snapshots, axis, width)
        last = snapshots[-1]
        self.count = last.survey.count
        self.figure = Figure(figsize=(FIGURE_WIDTH / 100, FIGURE_HEIGHT / 100), dpi=100)
        self.axes = self.figure.add_axes(_place(84, PIXELS), facecolor="black")
        self.dots = self.axes.scatter([], [], c="gold", linewidths=0)
        if self.count > FEW_BODIES:
            what = f"{'mass' if last.survey.sample.mass.any() else 'bodies'} per unit area"
            if self.field.depth:
                self.norm, what = LogNorm(*WEB_RANGE), "density over its mean"
            else:
                peak = max(surface_density(each, self.field).max() for each in snapshots) or 1.0
                self.norm = LogNorm(peak / 10**DECADES, peak)
            colours = ScalarMappable(self.norm, COLOURS)
            self.image = self.axes.imshow(
                [[0]], origin="lower", extent=self.field.extent, interpolation="none"
            )
            scale = self.figure.add_axes(_place(742, 21))
            self.figure.colorbar(colours, cax=scale, label=what)
        across, up = ("xyz"[k] for k in self.field.plane)
        self.axes.set(xlim=self.field.extent[:2], ylim=self.field.extent[2:])
        unit = f" ({last.length_unit})" if last.length_unit else ""
        self.axes.set_xlabel(across + unit, parse_math=False)
        self.axes.set_ylabel(up + unit, parse_math=False)

    def for_animation(self, some_frames: Iterable[Snapshot]) -> "DensityPainter":
        return DensityPainter(list(some_frames), self.axis, self.width)

    def show(self, snapshot: Snapshot) -> list[Artist]:
        title = self.axes.set_title(f"{self.count:,} bodies, {snapshot.caption}", y=1)
        if self.count <= FEW_BODIES:
            bodies = snapshot.survey.sample
            size = 40 + 300 * (bodies.mass / (bodies.mass.max() or 1)) ** (2 / 3)
            self.dots.set_offsets(bodies.position[:, self.field.plane])
            self.dots.set_sizes(size / self.count**0.5)
            return [self.dots, title]
        density = surface_density(snapshot, self.field)
        if self.field.depth and snapshot.edges is not None:
            mass = snapshot.survey.sample.mass.mean() * self.count
            density /= mass * self.field.depth / np.linalg.det(snapshot.edges)
            title.set_text(f"{title.get_text()}, in a slab {self.field.depth:.3g} thick")
        low, high = self.norm.vmin, self.norm.vmax
        self.image.set_data(
            COLOURS(np.log(np.maximum(density / low, 1)) / np.log(high / low), bytes=True)
        )
        return [self.image, title]
