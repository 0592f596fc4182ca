"""labelme's JSON: a file per image, measured from its corner. A group is one face.

It has no ellipse, so one is written as a polygon, and such a polygon is read as the ellipse.
"""

import json
import math
from collections import defaultdict
from typing import Any

from facetruth.formats.documents import Record, rounded
from facetruth.formats.names import stem
from facetruth.formats.reading import Reading, in_order
from facetruth.formats.source import Source
from facetruth.formats.writing import Book, Files
from facetruth.labels import Box, Ellipse, Face, Kind, Mark, Point, Pose, Shape

_CORNERS = 32
_OUTLINES = ("rectangle", "polygon", "rotation", "oriented_rectangle")


def fits(source: Source) -> bool:
    return isinstance(source.json, dict) and "shapes" in source.json


def _polygon(ellipse: Ellipse) -> list[Point]:
    cx, cy, ra, rb, angle = ellipse
    cos, sin = math.cos(angle), math.sin(angle)
    turns = (2 * math.pi * n / _CORNERS for n in range(_CORNERS))
    offsets = ((ra * math.cos(turn), rb * math.sin(turn)) for turn in turns)
    return [(cx + u * cos - v * sin, cy + u * sin + v * cos) for u, v in offsets]


def _ellipse(points: list[Point]) -> Ellipse | None:
    if len(points) != _CORNERS:
        return None
    (ax, ay), side, (bx, by) = points[0], points[_CORNERS // 4], points[_CORNERS // 2]
    centre = (ax + bx) / 2, (ay + by) / 2
    radii = math.dist(centre, (ax, ay)), math.dist(centre, side)
    values = (*centre, *radii, math.atan2(ay - by, ax - bx))
    found = Ellipse(*(round(value, 7) for value in values))
    return found if max(map(math.dist, points, _polygon(found))) < 0.01 else None


def _points(record: Record) -> list[Point]:
    pairs = record.get("points", list)
    if not pairs or not all(isinstance(pair, list) and len(pair) == 2 for pair in pairs):
        raise record.error('needs pairs of x and y as "points"')
    values = record.floats("points", [value for pair in pairs for value in pair])
    return list(zip(values[::2], values[1::2], strict=True))


def _kind(record: Record) -> str:
    return record.get("shape_type", str, "polygon").strip().lower()


def _flags(record: Record) -> Record:
    return Record(record.path, record.get("flags", dict, {}), record.where)


def _mark(source: Source, into: Reading, record: Record) -> Mark[Shape] | None:
    kind, points = _kind(record), _points(record)
    if not into.finite(source, [value for point in points for value in point], None):
        return None
    if kind == "points":
        return into.landmarks(source, points, None)
    if kind == "circle" and len(points) == 2:
        radius = math.dist(*points)
        return Mark(Ellipse(*points[0], radius, radius, 0.0))
    if kind not in _OUTLINES:
        into.skip("shape", f"of the type {kind[:20]!r}")
        return None
    if ellipse := _ellipse(points):
        return Mark(ellipse)
    if kind != "rectangle":
        into.skip("outline", "and took the box around each")
    return Mark(Box.around(points))


def _add_group(source: Source, into: Reading, key: str, records: list[Record]) -> None:
    """The single points of a group are its landmarks, and go with its first face."""
    dots = [record for record in records if _kind(record) == "point"]
    others = [record for record in records if _kind(record) != "point"]
    track = records[0].track("group_id")
    faces: list[Face] = []
    for record in others:
        if into.takes(record.get("label", str)) and (mark := _mark(source, into, record)):
            if track is None or not faces or faces[-1].mark(Kind.of(mark.shape)):
                faces.append(Face(0))
            faces[-1] = _flagged(faces[-1].with_mark(mark), record)
    names = [dot.get("label", str) for dot in dots]
    numbered = all(name.isdecimal() for name in names)
    if dots and (faces or track is None or not others):
        if (len(faces) > 1 or not numbered) and (track is None or numbered):
            into.skip("set", "of points that are not numbered, or not grouped with one face")
        elif numbered and len(set(names)) < len(names):
            into.skip("set", "of points in which a number stands twice")
        elif faces or into.takes("face"):
            found = in_order(source, list(zip(names, dots, strict=True)), None)
            hidden = [n for n, dot in enumerate(found) if dot and _flags(dot).flag("occluded")]
            points = [_points(dot)[0] if dot else None for dot in found]
            first = faces[0] if faces else _flagged(Face(0), dots[0])
            landmarks = into.landmarks(source, points, None, 0, hidden)
            faces[:1] = [first._replace(landmarks=landmarks)]
    for face in faces:
        into.add_on_track(key, face, track)


def _flagged(face: Face, record: Record) -> Face:
    flags = _flags(record)
    pose = next((pose for pose in Pose if flags.flag(pose.value)), face.pose)
    ignored = face.ignored or flags.flag("ignored") or record.flag("difficult")
    return face._replace(pose=pose, ignored=ignored)


def read(source: Source, into: Reading) -> None:
    top = Record(source.path, source.json, "the file")
    key = into.image(source, source.image_name(top.get("imagePath", str, "")))
    into.size(key, top.number("imageWidth", 0), top.number("imageHeight", 0))
    groups: dict[int | None, list[Record]] = defaultdict(list)
    for n, item in enumerate(top.get("shapes", list), 1):
        record = Record(source.path, item, f"shape {n}")
        groups[record.track("group_id")].append(record)
    for records in groups.values():
        _add_group(source, into, key, records)


def _shapes(face: Face) -> list[dict[str, Any]]:
    flags = {name: True for name in (face.ignored and "ignored", face.pose) if name}

    def shape(label: str, kind: str, points: list[Point], hidden: bool = False) -> dict[str, Any]:
        return {
            "label": label,
            "points": [[float(rounded(x)), float(rounded(y))] for x, y in points],
            "group_id": face.track,
            "description": "",
            "shape_type": kind,
            "flags": flags | {"occluded": True} if hidden else flags,
        }

    shapes = []
    if face.box:
        box = face.box.shape
        shapes.append(shape("face", "rectangle", [(box.x, box.y), (box.right, box.bottom)]))
    if face.ellipse:
        shapes.append(shape("face", "polygon", _polygon(face.ellipse.shape)))
    if face.landmarks:
        points, hidden = face.landmarks.shape.points, face.landmarks.shape.occluded
        shapes += [shape(str(n + 1), "point", [at], n in hidden) for n, at in enumerate(points)]
    return shapes


def write(book: Book) -> Files:
    for page in book.pages:
        width, height = page.size or (None, None)
        document: dict[str, Any] = {
            "version": "5.0.0",
            "flags": {},
            "shapes": [shape for face in page.faces for shape in _shapes(face)],
            "imagePath": book.way_to(page, mirrored=True),
            "imageData": None,
            "imageHeight": height,
            "imageWidth": width,
        }
        yield f"{stem(page.image)}.json", json.dumps(document) + "\n"
