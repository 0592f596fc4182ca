"""Pascal VOC's XML: a file per image. A box names its first and last pixels, from 1."""

from html import escape

from facetruth.formats.documents import XML_HEAD, flag, line_of, words, xml_number
from facetruth.formats.names import stem
from facetruth.formats.reading import Reading
from facetruth.formats.source import Source
from facetruth.formats.text import decimal
from facetruth.formats.writing import Book, Files, Page
from facetruth.labels import Face

_CORNERS = ("xmin", "ymin", "xmax", "ymax")


def fits(source: Source) -> bool:
    return source.xml.tag == "annotation"


def read(source: Source, into: Reading) -> None:
    root, path = source.root("annotation"), source.path
    name = source.image_name(words(root, "filename")).removeprefix("Annotations/")
    key = into.image(source, name.replace("/Annotations/", "/JPEGImages/"))
    if (size := root.find("size")) is not None:
        into.size(key, xml_number(path, size, "width", 0), xml_number(path, size, "height", 0))
    for item in root.findall("object"):
        if not into.takes(words(item, "name") or "face"):
            continue
        if (box := item.find("bndbox")) is None:
            into.skip("object", "with no box")
            continue
        left, top, right, bottom = (xml_number(path, box, corner) for corner in _CORNERS)
        mark = into.corners(source, (left - 1, top - 1, right, bottom), line_of(box))
        into.add(key, Face(0, mark, ignored=flag(item, "difficult")))


def _object(face: Face, page: Page) -> str:
    """In whole pixels, which is all that many readers of VOC take."""
    box = face.bounds
    left, top = round(box.x) + 1, round(box.y) + 1
    values = (left, top, max(round(box.right), left), max(round(box.bottom), top))
    width, height = page.size or values[2:]
    truncated = left < 1 or top < 1 or values[2] > width or values[3] > height
    corners = "".join(f"<{c}>{decimal(v)}</{c}>" for c, v in zip(_CORNERS, values, strict=True))
    return (
        "  <object>\n    <name>face</name>\n    <pose>Unspecified</pose>\n"
        f"    <truncated>{truncated:d}</truncated>\n    <difficult>{face.ignored:d}</difficult>\n"
        f"    <bndbox>{corners}</bndbox>\n  </object>\n"
    )


def write(book: Book) -> Files:
    for page in book.pages:
        folder, _, file = page.image.rpartition("/")
        parts = [
            f"{XML_HEAD}<annotation>\n  <folder>{escape(folder)}</folder>\n",
            f"  <filename>{escape(file)}</filename>\n",
        ]
        if page.size:
            sides = f"<width>{page.size[0]}</width><height>{page.size[1]}</height>"
            parts.append(f"  <size>{sides}<depth>3</depth></size>\n")
        parts += [_object(face, page) for face in page.faces]
        yield f"{stem(page.image)}.xml", "".join(parts) + "</annotation>\n"
