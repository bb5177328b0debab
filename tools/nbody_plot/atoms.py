"""The picture of atoms in a periodic box: a slice through it, and g(r)."""

from collections.abc import Iterable

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import EllipseCollection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Polygon

from nbody_plot.pairs import (
    CENTRES,
    REACH,
    fractions_of,
    neighbour_distance,
    radial_distribution,
    widths_of,
)
from nbody_plot.snapshot import Array, Particles, Snapshot

THICKNESS = 1.5  # in distances between neighbours
CENTRES_IN_A_FRAME = 1000
PALETTE = to_rgba_array([f"C{k}" for k in range(10)])[:, :3]


def slice_axes(edges: Array, axis: int) -> Array:
    """Unit vectors across, up and out of the plane of the two other edges."""
    first, second = (edges[k] for k in range(3) if k != axis)
    out = np.cross(first, second)
    vectors = np.array([first, np.cross(out, first), out])
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1)[:, None])


def _depth_of_slice(snapshot: Snapshot, edges: Array, axis: int) -> float:
    """The fraction of the edge where most particles are, and the middle if they fill the box."""
    depths = fractions_of(snapshot.survey.sample.position[:1000], edges)[:, axis]
    centre = np.exp(2j * np.pi * depths).mean()
    wanted = np.angle(centre) / (2 * np.pi) % 1 if abs(centre) > 0.2 else 0.5
    return float(depths[np.argmin(abs(depths - wanted))])


class AtomPainter:
    """Keeps one slice and one scale for all frames."""

    def __init__(self, last: Snapshot, edges: Array, axis: int, width: float | None) -> None:
        self.edges, self.axis, self.width = edges, axis, width
        self.spacing = neighbour_distance(last, edges)
        self.depth = _depth_of_slice(last, edges, axis)
        self.centres = CENTRES
        self.kinds = last.survey.kinds
        self.figure = Figure(figsize=(12, 6.2), dpi=100)
        self.caption = self.figure.suptitle("")
        self._frame_slice(" (Å)" if last.is_metal else "")
        self.pairs = self.figure.add_axes((0.62, 0.09, 0.36, 0.8))
        self.pairs.axhline(1, color="0.7", linewidth=0.8)
        self.pairs.set(xlim=(0, REACH * self.spacing), ylabel="$g(r)$", title="Radial distribution")
        self.pairs.set_xlabel("$r$ (Å)" if last.is_metal else "$r$")
        (self.curve,) = self.pairs.plot([], [])

    def _frame_slice(self, unit: str) -> None:
        axes = self.slice = self.figure.add_axes((0.06, 0.09, 0.43, 0.8))
        diameter = 0.9 * self.spacing
        self.discs = EllipseCollection(
            diameter, diameter, 0, units="xy", offset_transform=axes.transData, edgecolors="white"
        )
        axes.add_collection(self.discs, autolim=False)
        spanning = np.delete(self.edges, self.axis, axis=0) @ slice_axes(self.edges, self.axis).T
        corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) @ spanning[:, :2]
        self.outline = axes.add_patch(Polygon(corners, fill=False, color="0.3", linewidth=0.8))
        low, high = corners.min(axis=0) - diameter, corners.max(axis=0) + diameter
        if self.width:
            low, high = (corners.mean(axis=0) + side * self.width / 2 for side in (-1, 1))
        # White rims would hide discs of a few pixels.
        self.discs.set_linewidth(0.4 if (high - low).max() < 70 * diameter else 0)
        is_upright = np.count_nonzero(self.edges) == np.count_nonzero(self.edges.diagonal())
        across, up = (("xyz" if is_upright else "abc")[k] for k in range(3) if k != self.axis)
        axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal")
        axes.set_xlabel((across if is_upright else f"along edge {across}") + unit)
        axes.set_ylabel((up if is_upright else f"towards edge {up}") + unit)
        if 1 < len(self.kinds) <= len(PALETTE):
            keys = [Patch(color=PALETTE[k], label=f"{kind}") for k, kind in enumerate(self.kinds)]
            axes.legend(handles=keys, title="species", loc="upper left", bbox_to_anchor=(1, 1))

    def cut(self, snapshot: Snapshot) -> Particles:
        """The atoms of the slice from back to front, in its own coordinates."""
        box_width = widths_of(self.edges)[self.axis]
        to_slice = slice_axes(self.edges, self.axis).T
        parts = []
        for block in snapshot.blocks():
            fractions = fractions_of(block.position, self.edges)
            fractions[:, self.axis] -= self.depth
            fractions[:, self.axis] -= fractions[:, self.axis].round()
            inside = abs(fractions[:, self.axis]) * box_width < THICKNESS * self.spacing / 2
            position = fractions[inside] @ self.edges @ to_slice
            parts.append(Particles(position, block.mass[inside], block.species[inside]))
        atoms = Particles.join(parts)
        return atoms[np.argsort(atoms.position[:, 2])]

    def for_animation(self, _: Iterable[Snapshot]) -> "AtomPainter":
        self.centres = CENTRES_IN_A_FRAME
        return self

    def show(self, snapshot: Snapshot) -> list[Artist]:
        """The first snapshot to be shown sets the height of the axis of g(r)."""
        atoms, thickness = self.cut(snapshot), THICKNESS * self.spacing
        colours = PALETTE[np.searchsorted(self.kinds, atoms.species) % len(PALETTE)]
        haze = np.clip(0.3 - 0.6 * atoms.position[:, 2:] / thickness, 0, 1)
        self.discs.set(
            offsets=atoms.position[:, :2],
            facecolor=colours * (1 - haze) + haze,
        )
        title = self.slice.set_title(f"{len(atoms):,} atoms in a slice {thickness:.3g} thick", y=1)
        r, g = radial_distribution(snapshot, self.edges, REACH * self.spacing, self.centres)
        self.curve.set_data(r, g)
        if self.pairs.get_autoscaley_on():
            self.pairs.set_ylim(0, 1.15 * max(g.max(), 1))
        self.caption.set_text(snapshot.caption)
        return [self.discs, self.outline, title, self.curve, self.caption]
