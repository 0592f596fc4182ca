"""YOLO's `class cx cy w h`, then a pose's points: a file per image, in fractions of its size."""

import json
import re
from dataclasses import replace
from pathlib import Path

from facetruth.errors import InputError
from facetruth.formats import alignment, text
from facetruth.formats.labelset import LabelSet, Pictures, Size
from facetruth.formats.names import stem
from facetruth.formats.reading import Reading
from facetruth.formats.source import Source
from facetruth.formats.writing import Book, Files, joined
from facetruth.labels import Box, Face, Point

_WIDTHS = range(5, 30_007)
_LARGEST = 1.5
"""A box may reach beyond the image; a larger value is in pixels."""
_FACE_POINTS = (5, 30, 68, 98, 106)
_NAME_FILES = ("data.yaml", "dataset.yaml", "data.yml", "classes.txt", "obj.names")
_SMALL = 1 << 20


def fits(source: Source) -> bool:
    return source.width >= 5 and all(
        row[0].is_integer() and max(row[1:5]) <= _LARGEST for row in source.sample
    )


def _description(folder: Path) -> tuple[dict[int, str], int]:
    """The class names and the values per point, from the nearest file that gives them."""
    folder = folder.absolute()
    paths = (above / name for above in (folder, *folder.parents[:2]) for name in _NAME_FILES)
    path = next(filter(Path.is_file, paths), None)
    if path is None:
        return {}, 0
    if path.suffix not in (".yaml", ".yml"):
        return dict(enumerate(line for _, line in text.lines(path, _SMALL))), 0
    content = re.sub("#.*", "", "\n".join(text.raw_lines(text.read_text(path, _SMALL))))
    shape = re.search(r"^kpt_shape:[\s\[-]+\d+[\s,-]+([23])", content, re.M)
    block = re.search(r"^names:(.*(?:\n(?:[ \t\]}-].*)?)*)", content, re.M)
    items = [item.strip(" \t-[]{}") for item in re.split("[,\n]", block[1] if block else "")]
    names = {}
    for place, item in enumerate(filter(None, items)):
        key, colon, name = item.partition(":")
        numbered = colon and key.strip("'\" ").isdecimal() and len(key) < 9
        names[int(key.strip("'\" ")) if numbered else place] = (name if numbered else item).strip(
            " '\""
        )
    return names, int(shape[1]) if shape else 0


def _points(
    source: Source, number: int, values: list[float], step: int
) -> tuple[list[Point | None], list[int], float]:
    """What follows the box: the points, which of them are hidden, and a confidence."""
    if not step and len(values) > 1:
        flagged = len(values) % 3 == 0 and set(values[2::3]) <= {0, 1, 2}
        step = next(
            (s for s in (3, 2) if len(values) // s in _FACE_POINTS and len(values) % s < 2), 0
        )
        step = 3 if flagged else step
    count, rest = divmod(len(values), step) if step else (0, len(values))
    if rest > 1:
        cause = f"has {len(values)} numbers after the box, which are not the points of a pose"
        raise source.error(f"{cause}; if they are, give kpt_shape in data.yaml", number)
    rows = [values[n * step : (n + 1) * step] for n in range(count)]
    unlabelled = ([0, 0], [-1, -1], [0, 0, 0], [-1, -1, 0])
    points = [None if row in unlabelled else (row[0], row[1]) for row in rows]
    hidden = [n for n, row in enumerate(rows) if row[2:] == [0] or (row[2:] == [1] and not rest)]
    return points, hidden, source.score(values[-1], number) if rest else 1.0


def read(source: Source, into: Reading) -> None:
    """Leaves the shapes in fractions, for `to_pixels`."""
    names, step = into.once(_description, source.path.parent)
    name = re.sub(r"^(labels|obj_\w+_data)/", "", source.name).replace("/labels/", "/images/")
    key = into.image(source, name)
    for number, line in source.body:
        kind, *values = source.numbers(number, line, _WIDTHS, "class, cx, cy, width, height")
        label = source.whole(kind, "the class", number)
        if not into.takes(names.get(label, str(label))):
            continue
        if max(values[:4]) > _LARGEST:
            raise source.error("has values in pixels, where YOLO has fractions of 1", number)
        points, hidden, score = _points(source, number, values[4:], step)
        box = into.box(source, Box.centred(*values[:4]), number, score)
        into.add(key, Face(0, box, landmarks=into.landmarks(source, points, number, 0, hidden)))


def to_pixels(labels: LabelSet, media: Pictures | None) -> LabelSet:
    if media is None:
        cause = "is in fractions of the images' sizes, so the images or the video are needed too"
        raise InputError(labels.path, cause)
    images = labels.images
    places = alignment.locate(images, media)
    if images and not places:
        raise alignment.no_images(labels, media)
    scaled = replace(labels, faces={})
    for name, index in places.items():
        try:
            size = scaled.sizes[name] = media.size(index)
        except InputError:
            continue
        scaled.faces[name] = [_scaled(face, size) for face in images[name]]
    if missing := [name for name in images if name not in scaled.faces]:
        scaled.skipped.append(alignment.missing_images(missing))
    return scaled


def _scaled(face: Face, size: Size) -> Face:
    """To a millionth of a pixel, which is all that the fractions' digits hold."""
    if face.box:
        box = Box(*(round(v * side, 6) for v, side in zip(face.box.shape, size * 2, strict=True)))
        face = face.with_mark(face.box._replace(shape=box))
    if mark := face.landmarks:
        points = tuple((round(x * size[0], 6), round(y * size[1], 6)) for x, y in mark.shape.points)
        face = face.with_mark(mark._replace(shape=mark.shape._replace(points=points)))
    return face


def _line(face: Face, size: Size, count: int, book: Book) -> str:
    """Trainers refuse an image with values outside 0 to 1, so shapes are cut at its edge."""
    width, height = size
    box = face.bounds
    left, top = max(box.x, 0), max(box.y, 0)
    cut = Box(left, top, min(box.right, width) - left, min(box.bottom, height) - top)
    if cut.width <= 0 or cut.height <= 0:
        book.losses["Boxes wholly outside the image were left out"] += 1
        return ""
    if box.x < 0 or box.y < 0 or box.right > width or box.bottom > height:
        book.losses["Boxes were cut at the image's edge"] += 1
    values = [v / side for v, side in zip((*cut.centre, *cut[2:]), size * 2, strict=True)]
    shape = face.landmarks.shape if face.landmarks else None
    for n, (x, y) in enumerate(shape.points if shape else ()):
        if shape and 0 <= x <= width and 0 <= y <= height:
            values += [x / width, y / height, 1 if n in shape.occluded else 2]
        else:
            values += [0, 0, 0]
            book.losses["Points outside the image were written as unlabelled"] += 1
    values += [0] * (4 + 3 * count - len(values))
    return f"0 {joined(values, ' ', 12)}\n"


def write(book: Book) -> Files:
    count = max((len(f.landmarks.shape.points) for f in book.faces if f.landmarks), default=0)
    for page in book.pages:
        if page.size is None:
            book.losses["Images whose size is unknown were left out"] += 1
            continue
        lines = (_line(face, page.size, count, book) for face in page.faces)
        yield f"{stem(page.image)}.txt", "".join(lines)
    images = json.dumps(book.image_folder or ".")
    pose = f"kpt_shape: [{count}, 3]\n" if count else ""
    yield "data.yaml", f"train: {images}\nval: {images}\n{pose}names:\n  0: face\n"
