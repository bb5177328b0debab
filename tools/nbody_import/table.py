"""Tables with a particle in each row: CSV, NBabel, NEMO, NIST and their like.

However a table was saved, its rows are first rewritten with tabs and decimal points.
"""

import csv
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from nbody_common.command import Refusal

from nbody_import import elements
from nbody_import.columns import canonical, read_columns, to_system
from nbody_import.system import MOMENTUM, POSITION, SKIP, VELOCITY, Job, System
from nbody_import.table_layouts import NIST_LEAD, infer_names, read_blocks, split_frames, widths
from nbody_import.text import Line, is_number, pick_frame
from nbody_import.units import apply_column_units

# A spreadsheet's #N/A or #DIV/0! stands for a number, and begins no comment.
COMMENT = re.compile(r'\s*"?(?!#N/A|#[A-Z/0]{3,6}[!?])(#|%|!|//)+\s*')
WORD_WITH_UNIT = re.compile(r'"[^"]*"|[^\s\[(]+(?:\s*[\[(].*?[\])])?')
UNIT_SUFFIX = r"(?:[ck]?m|nm|a|å|ang|angstrom|bohr|au|[km]?pc|k?g|amu|msun)(?:[_/]\w+)?"
EMPTY_OR_RULE = re.compile(r"""[-\s,;|=:+"'\x1a]*""")
SUMMARY = re.compile(r"(^|\t)((grand )?totals?|sum|mean|average):?(\t|$)", re.IGNORECASE)
SAMPLE = 200


class Title(NamedTuple):
    text: str
    name: str  # ours, or SKIP
    unit: str


def _split(text: str, delimiter: str | None) -> list[str]:
    """A delimiter of None stands for runs of white space."""
    if "#" in text:
        text = re.sub(r"\s#\s.*", "", text)
    text = text if delimiter == "\t" else text.replace("\t", " ")
    if '"' in text:
        cells = next(csv.reader([text], delimiter=delimiter or " ", skipinitialspace=True))
    else:
        cells = text.split(delimiter)
    return [cell.strip() for cell in cells] if delimiter else cells


def _title(text: str) -> Title:
    """Takes 'x', 'x [kpc]', 'x (kpc)', 'x/kpc' and 'x_kpc'."""
    bracketed = re.fullmatch(r"(.+?)\s*[\[(](.*)[\])]", text)
    if not bracketed and canonical(text) != SKIP:
        return Title(text, canonical(text), "")
    parts = bracketed or re.fullmatch(rf"(.+?)[\s_/]+({UNIT_SUFFIX})", text, re.IGNORECASE)
    return Title(text, canonical(parts[1]), parts[2].strip()) if parts else Title(text, SKIP, "")


def _titles_of(line: Line, delimiter: str | None) -> list[Title]:
    """Empty unless the line names x and y."""
    text = listed = line.text
    if comment := COMMENT.match(text):
        text = text[comment.end() :]
        # A comment may be free text, such as "# columns: m, x, y, z; G = 1".
        listed = re.sub(r"^[\w ]+[:=]", "", text).partition(";")[0].replace(",", " ")
    for cells in (_split(text, delimiter) if delimiter else [], WORD_WITH_UNIT.findall(listed)):
        titles = [_title(cell) for cell in cells]
        if {"x", "y"} <= {title.name for title in titles}:
            return titles
    return []


def _count_numbers(line: Line, delimiter: str | None) -> int:
    cells = [] if COMMENT.match(line.text) else _split(line.text, delimiter)
    return sum(1 for cell in cells if is_number(cell))


def _find_delimiter(lines: list[Line]) -> str | None:
    """The one that finds the most numbers. Tabs that only align columns come in runs."""
    sample = lines[-SAMPLE:]
    tab = [] if any(re.search(r"\t\s*\t", line.text) for line in sample) else ["\t"]
    return max((";", "|", *tab, None, ","), key=lambda d: sum(_count_numbers(s, d) for s in sample))


def _locate(lines: list[Line], delimiter: str | None) -> tuple[int, int | None]:
    """Where the numbers begin, and where the header is, which may come after a count."""

    def is_numeric(line: Line) -> bool:
        """As against a title that happens to hold a number."""
        numbers = _count_numbers(line, delimiter)
        return numbers > 3 or 2 * numbers > sum(map(bool, _split(line.text, delimiter)))

    start = next((k for k, line in enumerate(lines) if is_numeric(line)), len(lines))
    candidates = reversed(range(min(start + 3, len(lines), SAMPLE)))
    return start, next((k for k in candidates if _titles_of(lines[k], delimiter)), None)


def recognises(head: list[Line]) -> bool:
    """Only where it is beyond doubt: a header over numbers, or nothing but numbers."""
    lines = [line for line in head if not EMPTY_OR_RULE.fullmatch(line.text)]
    delimiter = _find_delimiter(lines)
    at = _locate(lines, delimiter)[1]
    rows = [line for line in lines[0 if at is None else at + 1 :] if not COMMENT.match(line.text)]
    if at is None:
        return all(is_number(cell) for row in rows for cell in _split(row.text, delimiter) if cell)
    return not rows or any(_count_numbers(row, delimiter) > 1 for row in rows[:2])


def _with_decimal_points(rows: list[Line], delimiter: str | None) -> list[Line]:
    """Refuses numbers in which a comma might separate thousands."""
    commas = [(row, c) for row in rows if "," in row.text for c in row.text.split("\t") if "," in c]
    if not (commas := [(row, cell) for row, cell in commas if is_number(cell)]):
        return rows
    has_points = any(is_number(c) for row in rows if "." in row.text for c in row.words if "." in c)
    may_group = all(re.fullmatch(r"\D?[1-9]\d{0,2},\d{3}", cell) for _, cell in commas)
    if has_points or (may_group and delimiter != ";"):
        row, cell = commas[0]
        raise row.refusal(f"the comma in {cell} may mark decimals or thousands; write it as 1234.5")
    return [Line(number, re.sub(r",(?=\d)", ".", text)) for number, text in rows]


def _clean(lines: list[Line], delimiter: str | None, job: Job) -> list[Line]:
    """Drops comments and the remarks under a table, and refuses what would pass for a particle."""
    rows = []
    for line in (line for line in lines if not COMMENT.match(line.text)):
        if line.text.count('"') % 2:
            raise line.refusal("a quoted cell does not end on its line; remove the line break")
        rows.append(Line(line.number, "\t".join(_split(line.text, delimiter)).rstrip()))
    while rows and not _count_numbers(rows[-1], "\t") and not re.search(r"\d\t", rows[-1].text):
        job.notes.append(f"left out line {rows.pop().number}, which has no numbers")
    if not rows:
        raise Refusal("has no rows of numbers; check the file, or name its --format")
    if totals := [row for row in rows[-3:] if SUMMARY.search(row.text)]:
        raise totals[0].refusal("sums up the rows, and is no particle; remove it")
    return _with_decimal_points(rows, delimiter)


def _body(lines: list[Line], delimiter: str | None, job: Job) -> tuple[list[Title], list[Line]]:
    start, at = _locate(lines, delimiter)
    if at is None:
        above = [line for line in lines[:start] if not COMMENT.match(line.text)][-1:]
        pair = [sum(map(bool, _split(t, delimiter))) for _, t in above + lines[start : start + 1]]
        if len(pair) == 2 and pair[0] == pair[1] > 2:
            if _count_numbers(above[0], delimiter) > 1:
                start = lines.index(above[0])  # a damaged row, to be reported as one
            elif not job.columns:
                raise above[0].refusal("this header has no x and y; give --columns")
        return [], _clean(lines[start:], delimiter, job)
    # Every line under a header counts, so that a damaged first row is not taken for a title.
    titles = _titles_of(lines[at], delimiter)
    rows = _clean(lines[start:at] + lines[at + 1 :], delimiter, job)
    if rows[1:] and not re.search(r"\d", rows[0].text.replace("-1", "")):
        for k, cell in enumerate(rows.pop(0).text.split("\t")[: len(titles)]):
            titles[k] = titles[k]._replace(unit=titles[k].unit or cell.strip("[]()-"))
    return [] if job.columns else titles, rows


def _names(titles: list[Title], rows: list[Line], job: Job) -> list[str]:
    """Refuses where a column of numbers with an unknown name might be one that is missing."""
    first, last = rows[0].text.split("\t"), rows[-1].text.split("\t")
    counts_rows = (first[0], last[0]) in [(str(n), str(n + len(rows) - 1)) for n in (0, 1)]
    if counts_rows and len(first) == len(titles) + 1:  # R gives the rows' numbers no name.
        titles = [Title("", SKIP, ""), *titles]
    names = [title.name for title in titles]
    unknown = [k for k, title in enumerate(titles[: len(first)]) if title.text and names[k] == SKIP]
    for k in unknown:
        is_symbol = not is_number(first[k]) and elements.are_symbols([first[k], *last[k : k + 1]])
        if is_symbol and {"species", "element"}.isdisjoint(names):
            names[k] = "element"
    numeric = [repr(titles[k].text) for k in unknown if is_number(first[k])]
    wanted = {"z": {"z"}, "mass": {"mass"}, "velocity": {"vx", "px"}}
    if numeric and (lacking := [what for what, ours in wanted.items() if ours.isdisjoint(names)]):
        raise Refusal(
            f"no column is named as the {' or '.join(lacking)}, which {', '.join(numeric)} "
            f"might be; name them all, as in --columns {','.join(names)}"
        )
    if left := [repr(titles[k].text) for k in unknown if names[k] == SKIP]:
        job.notes.append(f"left out the columns {', '.join(left)}")
    return names


def _unit(titles: list[Title], names: tuple[str, ...]) -> str:
    units = {title.unit for title in titles if title.name in names}
    if len(units) > 1:
        raise Refusal(f"{', '.join(names)} differ in unit; give them the same one")
    return units.pop() if units else ""


def _read_frame(titles: list[Title], body: list[Line], pads: bool, job: Job) -> System:
    lead, rows = pick_frame(split_frames(body), job, lambda frame: len(frame[1]))
    # A table need not begin in column A, and its header may or may not show that.
    margin = min(len(text) - len(text.lstrip("\t")) for _, text in rows)
    if (margin := min(margin, rows[0].text.count("\t") + 1 - len(titles))) > 0:
        rows = [Line(number, text[margin:]) for number, text in rows]
    names = _names(titles, rows, job) if titles else job.columns
    width = len(names) if names else 1 + max(text.count("\t") for _, text in rows[:3])
    if pads and any(text.count("\t") + 1 < width for _, text in rows):  # with empty last cells
        rows = [Line(number, text + "\t" * (width - 1 - text.count("\t"))) for number, text in rows]
    if not names:
        if text := [word for word in rows[-1].words if not is_number(word)]:
            raise rows[-1].refusal(f"{text[0][:40]!r} is no number; correct it, or give --columns")
        numbered = read_columns(rows, [f"column {k + 1}" for k in range(width)], "\t")
        names = infer_names(list(numbered.values()), widths(lead))
        job.notes.append(f"took the columns as {','.join(names)}; --columns gives another order")
    system = to_system(read_columns(rows, names, "\t"), job)
    if widths(lead) == NIST_LEAD:
        system.edges = np.diag(lead[0].reals("the box", 3))
    return system


def read(all_lines: Iterator[Line], job: Job) -> System:
    lines = [line for line in all_lines if not EMPTY_OR_RULE.fullmatch(line.text)]
    delimiter = _find_delimiter(lines)
    titles, body = _body(lines, delimiter, job)
    blocks = read_blocks(body)
    system = to_system(blocks, job) if blocks else _read_frame(titles, body, bool(delimiter), job)
    if _unit(titles, MOMENTUM):
        raise Refusal("momenta with units are not converted; give velocities")
    if any(stated := [_unit(titles, names) for names in (POSITION, VELOCITY, ("mass",))]):
        apply_column_units(system, job, *stated)
    are_atoms = {system.units, job.units} & {"metal", "real"} or elements.are_symbols(system.names)
    if system.edges is None and not isinstance(job.box, np.ndarray) and not are_atoms:
        system.parameters["interaction"] = "gravity"
    return system
