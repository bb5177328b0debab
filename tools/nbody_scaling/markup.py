"""The parts of a page that needs no other file. Each takes plain text and returns HTML."""

import importlib.util
import re
import sys
from html import escape
from pathlib import Path
from typing import Iterable, List, Mapping, Sequence, Set

from .charts import Chart
from .findings import Finding

FIGURES = "figures"
NO_FIGURES = (
    "The figures need matplotlib and Python 3.10. Run 'nbody-scaling report DIR' where these "
    "are, as after 'python3 -m pip install matplotlib'."
)
MOST_OPEN_ROWS = 24


def can_draw() -> bool:
    return sys.version_info >= (3, 10) and bool(importlib.util.find_spec("matplotlib"))


def element(tag: str, text: str, style: str = "") -> str:
    attribute = f' class="{style}"' if style else ""
    return f"<{tag}{attribute}>{escape(text)}</{tag}>"


def findings(found: Iterable[Finding]) -> str:
    return "\n".join(element("p", finding.text, f"finding {finding.mood}") for finding in found)


def figures(groups: Sequence[Sequence[Chart]], output: Path) -> List[str]:
    """The part of the page for each group of charts. Also writes their files."""
    charts = [chart for group in groups for chart in group]
    if not charts or not can_draw():
        return [element("p", NO_FIGURES, "note") if group else "" for group in groups]
    from .drawing import draw_all

    (output / FIGURES).mkdir(exist_ok=True)
    pictures = draw_all(charts, output / FIGURES)

    def figure(chart: Chart) -> str:
        kinds = ("pdf", "svg", "png")
        links = " ".join(f'<a href="{FIGURES}/{chart.name}.{kind}">{kind}</a>' for kind in kinds)
        caption = f"<figcaption>{element('b', chart.title)} {links}</figcaption>"
        return f"<figure>{caption}{pictures[chart.name]}</figure>"

    return [
        '<div class="charts">' + "\n".join(map(figure, group)) + "</div>" if group else ""
        for group in groups
    ]


def figure_files(html: str) -> Set[str]:
    """Those that figures() has linked to."""
    return set(re.findall(rf'<a href="({FIGURES}/[\w.-]+)">', html))


def folded(title: str, html: str, is_open: bool) -> str:
    return f"<details{' open' * is_open}>{element('summary', title)}{html}</details>"


def table(title: str, rows: Sequence[Sequence[str]], style: str = "") -> str:
    """The first row is the heading."""
    if len(rows) < 2:
        return ""
    lines = [
        "<tr>" + "".join(element("td" if place else "th", cell) for cell in row) + "</tr>"
        for place, row in enumerate(rows)
    ]
    html = f'<div class="scrolls"><table class="{style}">' + "\n".join(lines) + "</table></div>"
    return folded(title, html, len(rows) <= MOST_OPEN_ROWS)


def definitions(title: str, terms: Mapping[str, str]) -> str:
    items = "".join(element("dt", term) + element("dd", text) for term, text in terms.items())
    return folded(title, f"<dl>{items}</dl>", False) if terms else ""


def page(title: str, parts: Iterable[str]) -> str:
    body = "\n".join(parts)
    return f"""<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
{element("title", title)}
<style>{Path(__file__).with_name("page.css").read_text()}</style></head>
<body>{element("h1", title)}
{body}
</body></html>
"""
