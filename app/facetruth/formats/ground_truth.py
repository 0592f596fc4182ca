"""`frame: xmin, ymin, width, height`: frames from 1, whole pixels from 0, a line per face."""

import re
from collections.abc import Iterable

from facetruth.formats import columns
from facetruth.formats.reading import Reading
from facetruth.formats.source import Source
from facetruth.formats.writing import Book, Files, whole
from facetruth.labels import Face

_ORDER = ("frame", "x", "y", "width", "height")
_COLON = re.compile(r'("?)\s*(?:frame\s*)?(\d+)\s*:(?:("?)[\s,;|]*)', re.I)


def lines(index: int, faces: Iterable[Face]) -> str:
    """One frame's lines in track order, each with its line end. Ignored faces are left out."""
    written = []
    for face in sorted(faces, key=lambda face: face.track):
        if not face.ignored:
            x, y, width, height = whole(face.bounds)
            written.append(f"{index + 1}: {x}, {y}, {width}, {height}\n")
    return "".join(written)


def fits(source: Source) -> bool:
    if 2 * sum(bool(_COLON.match(line)) for line in source.head) > len(source.head) - source.titles:
        return source.titles < len(source.lines)
    if source.width != 5 or source.titles:  # a spreadsheet may have taken the colons
        return False
    frames = [row[0] for row in source.sample]
    in_pixels = all(row[0].is_integer() and row[4] > 2 for row in source.sample)
    return in_pixels and frames == sorted(frames)


def read(source: Source, into: Reading) -> None:
    columns.check_order(source, _ORDER)
    for number, line in into.each(source.body):
        if colon := _COLON.match(line):
            frame, rest = float(colon[2]), line[colon.end() :]
            if rest and colon[1] and not colon[3]:  # a spreadsheet's first cell holds xmin too
                rest = f'"{rest}'
            values = source.numbers(number, rest, (4,), "xmin, ymin, width, height") if rest else []
        else:
            frame, *values = source.numbers(number, line, (5,), "frame: xmin, ymin, width, height")
        index = source.whole(frame, "the frame number", number) - 1
        into.add(index, Face(0, into.box(source, values, number) if values else None))


def write(book: Book) -> Files:
    for page in book.pages:
        yield "", lines(page.number - 1, page.faces)
