"""Lines, numbers and frames, as all the text formats have them."""

import bz2
import gzip
import lzma
import math
import re
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from itertools import islice
from pathlib import Path
from typing import IO, NamedTuple, TypeVar
from unicodedata import normalize

from nbody_common.command import Refusal

from nbody_import.system import Job

Frame = TypeVar("Frame")

NO_PARTICLES = "holds no particles; check that it is the right file"
OPENERS: dict[str, Callable[..., IO[str]]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
NUMBER = r"[-+\u2212]?(?:\d+(?:\.\d*|,\d+)?|[.,]\d+)(?:[EeDd][-+\u2212]?\d+)?"
is_number = re.compile(NUMBER).fullmatch


class Line(NamedTuple):
    number: int
    text: str

    @property
    def words(self) -> list[str]:
        return self.text.split()

    def refusal(self, message: str) -> Refusal:
        return Refusal(f"line {self.number}: {message}")

    def real(self, word: str, what: str) -> float:
        """Also takes Fortran's 1D0 and the typographic minus."""
        with suppress(ValueError):
            if math.isfinite(value := float(word.lower().replace("d", "e").replace("\u2212", "-"))):
                return value
        raise self.refusal(f"{what} is {word[:40]!r}; write a plain finite number, as in -1234.5")

    def reals(self, what: str, count: int, start: int = 0) -> list[float]:
        if len(self.words) < start + count:
            raise self.refusal(f"{what} needs {count} numbers; complete the line")
        return [self.real(word, what) for word in self.words[start : start + count]]

    def size(self, what: str) -> int:
        """The count with which the line begins."""
        if not re.match(r"\s*\+?\d{1,18}(\s|$)", self.text):
            raise self.refusal(f"expected the number of {what}, not {self.text[:40]!r}; correct it")
        return int(self.words[0])


def read_lines(path: Path) -> Iterator[Line]:
    opener = OPENERS.get(path.suffix.lower(), open)
    try:
        with opener(path, "rt", encoding="utf-8-sig", errors="replace") as stream:
            for number, text in enumerate(stream, 1):
                yield Line(number, normalize("NFC", text.rstrip()))
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise Refusal(f"cannot be read ({error}); use a complete, readable copy") from error


def to_whole(word: str) -> int | None:
    """Exact to 64 bits, also where it is written as 7.0 or 7e0."""
    with suppress(InvalidOperation):
        value = Decimal(word.replace("\u2212", "-"))
        return int(value) if value.copy_abs() < 2**63 - 1 and value == int(value) else None
    return None


def take(lines: Iterator[Line], count: int, announced: Line) -> list[Line]:
    """The next lines that are not blank."""
    taken = list(islice((line for line in lines if line.text), count))
    if len(taken) < count:
        raise announced.refusal(
            f"{count} lines must follow, but the file ends after {len(taken)}; use a complete copy"
        )
    return taken


def pick_frame(frames: Iterable[Frame], job: Job, size: Callable[[Frame], int]) -> Frame:
    """The last frame by default. Holds no more of a long trajectory than it must."""
    wanted: int | None = job.frame
    recent: deque[Frame] = deque(maxlen=-wanted if wanted and wanted < 0 else 1)
    sizes: list[int] = []
    for frame in frames:
        if len(sizes) == wanted:
            return frame
        recent.append(frame)
        sizes.append(size(frame))
    count = len(sizes)
    if count == 0:
        raise Refusal(NO_PARTICLES)
    choice = f"give --frame, from 0 to {count - 1}"
    if wanted is not None and not -count <= wanted < 0:
        raise Refusal(f"has no frame {wanted}; {choice}")
    if wanted is None and len(set(sizes)) > 1:
        raise Refusal(f"holds {count} frames of different sizes, so is no trajectory; {choice}")
    if wanted is None and count > 1:
        job.notes.append(f"took the last of {count} frames; --frame chooses another")
    return recent[0]
