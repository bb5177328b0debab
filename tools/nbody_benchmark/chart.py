"""Speed against the fastest peer, as a picture."""

from collections.abc import Sequence
from pathlib import Path


def draw(title: str, bars: Sequence[tuple[str, float, str]], path: Path) -> None:
    """Each bar is a name, a ratio and the peer that it is against."""
    # Only here, so that a node without matplotlib still gets the table.
    from matplotlib.figure import Figure

    names, ratios, peers = zip(*bars, strict=True)
    figure = Figure(figsize=(8, 1.2 + 0.3 * len(bars)))
    axes = figure.subplots()
    axes.barh(names, ratios, color="#2a78d6")
    for row, (ratio, peer) in enumerate(zip(ratios, peers, strict=True)):
        place = (max(ratio, 1), row)
        axes.annotate(
            f"{ratio:.2f}x {peer}", place, (4, 0), textcoords="offset points", va="center"
        )
    axes.axvline(1, color="black", linestyle="dashed", linewidth=1)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_xlabel("nbody's rate over the peer's")
    axes.set_title(title, loc="left", parse_math=False)
    figure.savefig(path, bbox_inches="tight", metadata={"Date": None})
