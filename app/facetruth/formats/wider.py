"""WIDER FACE's `x y w h blur expression illumination invalid occlusion pose`, pixels from 0."""

from facetruth.formats import blocks
from facetruth.formats.reading import Reading
from facetruth.formats.source import Source
from facetruth.formats.writing import Book, Files, joined, whole
from facetruth.labels import Face

_INVALID = 7


def fits(source: Source) -> bool:
    """Its results have the lines of FDDB's rectangles, and are read as those."""
    return blocks.first_width(source) == 10


def read(source: Source, into: Reading) -> None:
    what = "x, y, width, height and six attributes"
    for name, number, line in blocks.read(source, into):
        values = source.numbers(number, line, (4, 5, 10), what)
        score = source.score(values[4], number) if len(values) == 5 else 1.0
        if any(values[5:_INVALID] + values[_INVALID + 1 :]) or (len(values) == 10 and values[4]):
            into.skip("set", "of attributes (blur, expression, illumination, occlusion, pose)")
        ignored = len(values) == 10 and values[_INVALID] == 1
        into.add(name, Face(0, into.box(source, values[:4], number, score), ignored=ignored))


def write(book: Book) -> Files:
    for page in book.pages:
        rows = [f"{joined(whole(f.bounds), ' ')} 0 0 0 {f.ignored:d} 0 0" for f in page.faces]
        yield "", blocks.text_of(page.image, rows) + ("" if rows else "0 0 0 0 0 0 0 0 0 0\n")
