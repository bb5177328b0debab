"""What a figure shows, apart from how it is drawn."""

from typing import Dict, NamedTuple, Sequence, Tuple

from .runs import PHASES

# What lies along the horizontal axis.
COUNTS = "counts"  # of ranks, on a logarithmic scale
NAMES = "names"  # the chart's ticks, evenly spaced
DATES = "dates"  # seconds since 1970
RANKS = "ranks"

# Okabe and Ito's colours, which stay distinct for colour-blind readers.
BLUE, SKY, GREEN, ORANGE = "#0072b2", "#56b4e9", "#009e73", "#e69f00"
RED, PINK, GREY = "#d55e00", "#cc79a7", "#999999"
COLOURS = (BLUE, ORANGE, GREEN, PINK, SKY, RED, GREY)
# Computing is cool, transfer warm and waiting grey, in every figure.
INDIGO, TEAL, YELLOW = "#332288", "#44aa99", "#f0e442"
PHASE_COLOURS = dict(zip(PHASES, (BLUE, SKY, GREEN, INDIGO, TEAL, ORANGE, YELLOW, RED, PINK, GREY)))


class Line(NamedTuple):
    label: str
    x: Sequence[float]
    y: Sequence[float]
    colour: str
    style: str = "o-"  # in matplotlib's shorthand
    ranges: Sequence[Tuple[float, float]] = ()


class Stack(NamedTuple):
    """Bars from one edge to the next. Negative heights go below the axis."""

    edges: Sequence[Tuple[float, float]]
    layers: Sequence[Line]  # which have no x


class Chart(NamedTuple):
    name: str  # of its files
    title: str
    x_kind: str
    x_title: str
    y_title: str
    lines: Sequence[Line] = ()
    stack: Stack = Stack((), ())
    ticks: Sequence[Tuple[float, str]] = ()
    events: Sequence[Line] = ()  # marked along the top, so they have no y
    notes: Sequence[str] = ()
    is_logarithmic: bool = False

    @property
    def is_empty(self) -> bool:
        return not any(line.x for line in self.lines) and not self.stack.layers


def colour_of(place: int) -> str:
    return COLOURS[place % len(COLOURS)]


def stack_of(
    edges: Sequence[Tuple[float, float]], bars: Sequence[Dict[str, float]], colours: Dict[str, str]
) -> Stack:
    layers = [
        Line(name.replace("_", " "), (), [bar.get(name, 0) for bar in bars], colour)
        for name, colour in colours.items()
    ]
    return Stack(edges, [layer for layer in layers if any(layer.y)])


def rate_unit(fastest: float) -> Tuple[float, str]:
    size, prefix = (1e9, "G") if fastest >= 1e9 else (1e6, "M") if fastest >= 1e6 else (1e3, "k")
    return size, f"{prefix} particle-steps/s"
