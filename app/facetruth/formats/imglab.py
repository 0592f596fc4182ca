"""dlib's imglab XML: whole pixels from 0, for boxes and for their parts."""

import math

from facetruth.formats.documents import XML_HEAD, attributes, flag, line_of, words, xml_number
from facetruth.formats.reading import Reading, in_order
from facetruth.formats.source import Source
from facetruth.formats.writing import Book, Files, whole
from facetruth.labels import Face

SHIFT = 0.5


def fits(source: Source) -> bool:
    return source.xml.tag == "dataset"


def read(source: Source, into: Reading) -> None:
    path = source.path
    for image in into.each(list(source.root("dataset").iter("image"))):
        key = into.image(source, words(image, "file"), line_of(image))
        into.size(key, xml_number(path, image, "width", 0), xml_number(path, image, "height", 0))
        for box in image.findall("box"):
            if not into.takes(words(box, "label") or "face"):
                continue
            line = line_of(box)
            values = [xml_number(path, box, name) for name in ("left", "top", "width", "height")]
            parts = [
                (words(part, "name"), (xml_number(path, part, "x"), xml_number(path, part, "y")))
                for part in box.findall("part")
            ]
            # dlib takes parts in the order of their names.
            points = in_order(source, sorted(parts), line)
            landmarks = into.landmarks(source, points, line, SHIFT)
            mark = into.box(source, values, line)
            into.add(key, Face(0, mark, landmarks=landmarks, ignored=flag(box, "ignore")))


def _box(face: Face) -> str:
    left, top, width, height = whole(face.bounds)
    tag = attributes(top=top, left=left, width=width, height=height) + ' ignore="1"' * face.ignored
    if not face.landmarks:
        return f"    <box {tag}/>\n"
    points = face.landmarks.shape.points
    digits = max(2, len(str(len(points) - 1)))
    parts = "".join(
        f'      <part name="{n:0{digits}d}" x="{math.floor(x)}" y="{math.floor(y)}"/>\n'
        for n, (x, y) in enumerate(points)
    )
    return f"    <box {tag}>\n{parts}    </box>\n"


def write(book: Book) -> Files:
    yield "", f"{XML_HEAD}<dataset>\n<name>Faces</name>\n<images>\n"
    for page in book.pages:
        size = f" {attributes(width=page.size[0], height=page.size[1])}" if page.size else ""
        file = attributes(file=book.way_to(page))
        yield "", f"  <image {file}{size}>\n{''.join(map(_box, page.faces))}  </image>\n"
    yield "", "</images>\n</dataset>\n"
