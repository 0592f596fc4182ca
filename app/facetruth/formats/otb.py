"""OTB's `x,y,w,h`: pixels from 1, one face, and a line for every frame."""

import math
import re
from itertools import pairwise

from facetruth.formats import columns, text
from facetruth.formats.reading import Reading
from facetruth.formats.source import Source
from facetruth.formats.writing import Book, Files, joined
from facetruth.labels import Face

_ORDER = ("x", "y", "width", "height")
_LOST = re.compile(
    r"\W*((tracking|tracker|track|target|object|face) )?"
    r"(failure( detected)?|fail(ed)?|lost|absent|missing|occluded|not (found|visible)"
    r"|no (face|box|target|detection)|(\W*(nan|none|null|n/?a)\b){1,4})\W*|-+|0",
    re.I,
)


def _is_lost(line: str) -> bool:
    return len(line) < 40 and bool(_LOST.fullmatch(line))


def fits(source: Source) -> bool:
    return source.width == 4 or (not source.width and any(map(_is_lost, source.head)))


def _frame_lines(source: Source, frames: int | None) -> list[tuple[int, str]]:
    """A line per frame. A blank among them would move every later box, so it is not guessed at."""
    titles = source.lines[: source.titles]
    first = next((n for n, (_, line) in enumerate(titles) if _is_lost(line)), len(titles))
    found = source.lines[first:]
    steps = [after - before for (before, _), (after, _) in pairwise(found)]
    double_spaced = len(steps) > 2 and set(steps) == {2}
    if double_spaced or len(found) == frames:
        return found
    raw = text.raw_lines(source.text) if max(steps, default=1) > 1 else []
    for (before, _), (after, _) in pairwise(found if raw else ()):
        for number in range(before + 1, after):
            if not raw[number - 1].lstrip().startswith("#"):
                raise source.error(
                    "is blank, and each line is a frame: delete it, or write 0,0,0,0 if the face "
                    "is absent on that frame",
                    number,
                )
    return found


def read(source: Source, into: Reading) -> None:
    columns.check_order(source, _ORDER)
    labels, found = into.labels, _frame_lines(source, len(into.media) if into.media else None)
    labels.tracked, labels.placed, labels.frame_count = True, False, len(found)
    for index, (number, line) in enumerate(into.each(found)):
        labels.faces[index] = []
        if _is_lost(line):
            continue
        x, y, width, height = values = source.numbers(number, line, (4,), "x, y, width, height")
        if not (width <= 0 or height <= 0 or all(map(math.isnan, values))):
            into.add(index, Face(1, into.box(source, (x - 1, y - 1, width, height), number)))


def write(book: Book) -> Files:
    absent, number = "0,0,0,0\n", book.numbers.start
    for page in (page for page in book.pages if page.faces):
        box = joined(page.faces[0].bounds.moved(1, 1), ",")
        yield "", f"{absent * (page.number - number)}{box}\n"
        number = page.number + 1
    yield "", absent * (book.numbers.stop - number)
