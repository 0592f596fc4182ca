"""300-W's `.pts`: a file per face, in which the top-left pixel is (1, 1)."""

import re

from facetruth.formats.names import face_file, image_and_face
from facetruth.formats.reading import Reading
from facetruth.formats.source import Source, usable
from facetruth.formats.text import count_titles
from facetruth.formats.writing import Book, Files, joined
from facetruth.labels import Face, Landmarks, Point

SHIFT = 0.5
"""From the centre of our first pixel to the file's."""

_COUNT = re.compile(r"\W*n[_ ]?points\W*(\d{1,9})\W*", re.I)


def text(landmarks: Landmarks) -> str:
    points = "".join(f"{joined(point, ' ')}\n" for point in landmarks.moved(SHIFT, SHIFT).points)
    return f"version: 1\nn_points: {len(landmarks.points)}\n{{\n{points}}}\n"


def file_name(image: str | None, index: int, track: int, nth: int) -> str:
    """`NAME.pts` for an image's first face (`nth` is 1), then `NAME.face2.pts`.

    A video, where `image` is None, has `TRACK/000017.pts`.
    """
    return f"{face_file(image, index, track, nth)}.pts"


def fits(source: Source) -> bool:
    return source.path.suffix.lower() == ".pts" or any(map(_COUNT.fullmatch, source.head[:6]))


def points(source: Source, into: Reading, lines: list[tuple[int, str]]) -> list[Point]:
    rows = [source.numbers(number, line, (2,), "x and y") for number, line in lines]
    if not (into.result or usable([value for row in rows for value in row])):
        for (number, _), row in zip(lines, rows, strict=True):
            into.finite(source, row, number)
    return [(x, y) for x, y in rows]


def add(source: Source, into: Reading, found: list[Point], face: Face) -> None:
    """Add the one face of a file, under the image that the file's name gives."""
    name, nth = image_and_face(source.name)
    if not found:
        into.skip("file", "with no points")
        if not into.result:  # it does not say that the image has no face
            return
    into.add(name, face._replace(track=nth, landmarks=into.landmarks(source, found, None, -SHIFT)))
    into.labels.faces[name].sort(key=lambda face: face.track)


def read(source: Source, into: Reading) -> None:
    lines = [(n, bare) for n, line in source.lines if (bare := line.strip("{} \t")).strip('"{}')]
    titles = count_titles(lines)
    found = points(source, into, lines[titles:])
    if lines and not found and not any(_COUNT.fullmatch(line) for _, line in lines):
        raise source.error("holds no points; expected lines of x and y")
    for number, line in lines[:titles]:
        count = _COUNT.fullmatch(line)
        if count and int(count[1]) != len(found) and (found or not into.result):
            raise source.error(f"says {count[1]} points, but the file has {len(found)}", number)
    add(source, into, found, Face(0))


def write(book: Book) -> Files:
    for page in book.pages:
        marks = [(face.track, face.landmarks) for face in page.faces if face.landmarks]
        for nth, (track, mark) in enumerate(marks, 1):
            yield file_name(page.name, page.number - 1, track, nth), text(mark.shape)
