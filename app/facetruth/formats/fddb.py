"""FDDB's lists: `ra rb angle cx cy score` for ellipses, `x y w h score` for rectangles."""

import math
from collections.abc import Iterable

from facetruth.formats import blocks
from facetruth.formats.names import stem
from facetruth.formats.reading import Reading
from facetruth.formats.source import Source
from facetruth.formats.writing import Book, Files, joined, score_text
from facetruth.labels import Face

_WHAT = "`ra rb angle cx cy score` or `x y width height score`"


def block(name: str, faces: Iterable[Face]) -> str:
    """An image's name without its ending, its count and its ellipses, ignored ones aside."""
    marks = [face.ellipse for face in faces if face.ellipse and not face.ignored]
    rows = [f"{joined((*m.shape[2:], *m.shape.centre), ' ')} {score_text(m)}" for m in marks]
    return blocks.text_of(stem(name), rows)


def _rectangles(name: str, faces: Iterable[Face]) -> str:
    rows = [f"{joined(face.bounds, ' ')} {score_text(face.marks[0])}" for face in faces]
    return blocks.text_of(stem(name), rows)


def fits(source: Source) -> bool:
    return blocks.first_width(source) in (0, 4, 5, 6)


def face(source: Source, into: Reading, number: int, line: str) -> Face:
    values = source.numbers(number, line, (4, 5, 6), _WHAT)
    score = source.score(values[-1], number) if len(values) > 4 else 1.0
    if len(values) < 6:
        return Face(0, into.box(source, values[:4], number, score))
    return Face(0, None, into.ellipse(source, values[3:5] + values[:3], number, score))


def read(source: Source, into: Reading) -> None:
    ellipses = None
    for name, number, line in blocks.read(source, into):
        found = face(source, into, number, line)
        if found.box or found.ellipse:
            if ellipses is None:
                ellipses = bool(found.ellipse)
            elif ellipses != bool(found.ellipse):  # most likely a number is missing
                first = "ellipses, of six" if ellipses else "rectangles, of five"
                raise source.error(f"does not match the lines above: {first} numbers", number)
        into.add(name, found)
    boxes = (face.box for faces in into.labels.faces.values() for face in faces if face.box)
    if ellipses is False and all(box.shape.width < math.pi < box.score for box in boxes):
        raise source.error("seems to hold ellipses that lack their last column; add a score of 1")


def write(book: Book) -> Files:
    """Ellipses; or rectangles, if no face has an ellipse."""
    ellipses = any(face.ellipse for face in book.faces)
    for page in book.pages:
        yield "", (block if ellipses else _rectangles)(page.image, page.faces)
