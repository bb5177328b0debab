"""The picture of a gravitating system: its mass, projected along an axis."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from scipy.ndimage import gaussian_filter, uniform_filter

from nbody_plot.snapshot import Array, Snapshot

PIXELS = 640
SAMPLE = 50_000
FEW_BODIES = 200  # are drawn one by one
NEIGHBOURS = 16
SMOOTHING_WIDTHS = (1, 3, 5, 7, 11, 15, 23, 33, 49)  # pixels
DECADES = 4


@dataclass(frozen=True)
class Field:
    """A square of the plane of two coordinates."""

    plane: list[int]
    centre: Array
    width: float

    @property
    def extent(self) -> tuple[float, float, float, float]:
        (left, bottom), (right, top) = self.centre - self.width / 2, self.centre + self.width / 2
        return left, right, bottom, top


def choose_field(snapshots: Sequence[Snapshot], axis: int, width: float | None) -> Field:
    """Holds most particles of each snapshot. Escapers would shrink the rest to a dot."""
    plane = [k for k in range(3) if k != axis]
    corners = []
    for snapshot in snapshots:
        sample, count = snapshot.sample(SAMPLE)
        outside = 0 if count <= 20 else 0.03
        corners += list(np.quantile(sample.position[:, plane], [outside, 1 - outside], axis=0))
    low, high = np.min(corners, axis=0), np.max(corners, axis=0)
    span = float((high - low).max() or abs(high).max() or 1)
    return Field(plane, (low + high) / 2, width or 1.3 * span)


def surface_density(snapshot: Snapshot, field: Field) -> Array:
    """Each pixel's mass is spread as widely as it takes to meet a few neighbours."""
    mass, count = np.zeros((2, PIXELS * PIXELS))
    for block in snapshot.blocks():
        where = ((block.position[:, field.plane] - field.centre) / field.width + 0.5) * PIXELS
        inside = ((where >= 0) & (where < PIXELS)).all(axis=1)
        column, row = where[inside].astype(int).T
        mass += np.bincount(row * PIXELS + column, block.mass[inside], PIXELS * PIXELS)
        count += np.bincount(row * PIXELS + column, None, PIXELS * PIXELS)
    mass, count = mass.reshape(PIXELS, PIXELS), count.reshape(PIXELS, PIXELS)
    mass = mass if mass.any() else count  # massless tracers
    smooth = np.zeros_like(mass)
    for width in SMOOTHING_WIDTHS:
        crowded = uniform_filter(count, width) * width**2 > NEIGHBOURS - 0.5
        placed = mass if width == SMOOTHING_WIDTHS[-1] else mass * crowded
        smooth += gaussian_filter(placed, width / 2.5)
        mass = mass - placed
    return np.asarray(smooth / (field.width / PIXELS) ** 2)


class DensityPainter:
    """Keeps one field and one colour scale for all frames."""

    def __init__(self, snapshots: Sequence[Snapshot], axis: int, width: float | None) -> None:
        self.field = choose_field(snapshots, axis, width)
        self.peak = max(surface_density(each, self.field).max() for each in snapshots) or 1.0

    def draw(self, snapshot: Snapshot) -> Figure:
        figure = Figure(figsize=(8.4, 7.2), dpi=100)
        axes = figure.add_axes((0.1, 0.08, 0.738, 0.861), facecolor="black")
        left, right, bottom, top = self.field.extent
        bodies, count = snapshot.sample(FEW_BODIES)
        if count <= FEW_BODIES:
            size = (40 + 300 * (bodies.mass / (bodies.mass.max() or 1)) ** (2 / 3)) / count**0.5
            axes.scatter(*bodies.position[:, self.field.plane].T, s=size, c="gold", linewidths=0)
        else:
            faintest = self.peak / 10**DECADES
            image = axes.imshow(
                np.maximum(surface_density(snapshot, self.field), faintest),
                norm=LogNorm(faintest, self.peak),
                cmap=colormaps["magma"],
                origin="lower",
                extent=self.field.extent,
            )
            scale = figure.add_axes((0.86, 0.08, 0.025, 0.861))
            what = "mass" if bodies.mass.any() else "bodies"
            figure.colorbar(image, cax=scale, label=f"{what} per unit area")
        across, up = ("xyz"[k] for k in self.field.plane)
        axes.set(xlim=(left, right), ylim=(bottom, top))
        unit = f" ({snapshot.length_unit})" if snapshot.length_unit else ""
        axes.set_xlabel(across + unit, parse_math=False)
        axes.set_ylabel(up + unit, parse_math=False)
        axes.set_title(f"{count:,} bodies, {snapshot.caption}")
        return figure
