"""CVAT's XML 1.1, for images and for video: frames from 0, pixels from the image's corner.

Shapes of one group are one face. Between a track's keyframes, shapes move in straight lines.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element

from facetruth.formats.cvat_writer import write
from facetruth.formats.documents import flag, line_of, words, xml_number
from facetruth.formats.labelset import Key
from facetruth.formats.reading import POSES, Reading, in_order
from facetruth.formats.source import Source
from facetruth.formats.text import quote
from facetruth.labels import Box, Ellipse, Face, Kind, Landmarks, Mark, Point, Shape
from facetruth.tasks import giving_way, let_go

__all__ = ["fits", "read", "write"]

MAX_FILLED = 5_000_000
"""How many boxes or points may be made between keyframes."""


class _Keyframe(NamedTuple):
    frame: int
    face: Face | None
    outside: bool


def fits(source: Source) -> bool:
    return source.xml.tag == "annotations"


def _points(source: Source, element: Element) -> list[Point]:
    try:
        pairs = (pair.split(",") for pair in words(element, "points").split(";"))
        return [(float(x), float(y)) for x, y in pairs]
    except ValueError:
        cause = f"expected points as x,y;x,y, but found {quote(words(element, 'points'))}"
        raise source.error(cause, line_of(element)) from None


def _skeleton(source: Source, into: Reading, element: Element) -> Mark[Landmarks] | None:
    order = into.once(_label_order, source)
    named = [(words(point, "label"), point) for point in element.findall("points")]
    named.sort(key=lambda item: order.get(item[0], 0))
    found = in_order(source, named, line_of(element))
    hidden = [
        n for n, p in enumerate(found) if p is None or flag(p, "occluded") or flag(p, "outside")
    ]
    points = [None if point is None else _points(source, point)[0] for point in found]
    return into.landmarks(source, points, line_of(element), 0, hidden)


def _label_order(source: Source) -> dict[str, int]:
    labels = source.xml.iterfind("meta//label")
    return {words(label, "name"): n for n, label in enumerate(labels)}


def _mark(source: Source, into: Reading, element: Element) -> Mark[Shape] | None:
    path, line = source.path, line_of(element)
    if element.tag == "skeleton":
        return _skeleton(source, into, element)
    if element.tag == "points":
        return into.landmarks(source, _points(source, element), line)
    if element.tag == "polygon":
        into.skip("outline", "and took the box around each")
        points = _points(source, element)
        finite = into.finite(source, [value for point in points for value in point], line)
        return Mark(Box.around(points)) if finite else None
    if element.tag not in ("box", "ellipse"):
        into.skip("shape", f"of the type {element.tag[:20]!r}")
        return None
    names = ("xtl", "ytl", "xbr", "ybr") if element.tag == "box" else ("cx", "cy", "rx", "ry")
    values = [xml_number(path, element, name) for name in names]
    angle = math.radians(xml_number(path, element, "rotation", 0))
    if not into.finite(source, [*values, angle], line):
        return None
    if element.tag == "ellipse":
        return into.ellipse(source, [*values, round(math.remainder(angle, math.tau), 10)], line)
    mark = into.corners(source, values, line)
    if not (mark and angle):
        return mark
    into.skip("rotation", "and took the upright box around each turned one")
    box, cos, sin = mark.shape, abs(math.cos(angle)), abs(math.sin(angle))
    sides = box.width * cos + box.height * sin, box.width * sin + box.height * cos
    return Mark(Box.centred(*box.centre, *sides))


def _face(source: Source, into: Reading, element: Element) -> Face | None:
    mark = _mark(source, into, element)
    if mark is None:
        return None
    said = {words(a, "name"): (a.text or "").strip() for a in element.findall("attribute")}
    ignored = said.get("ignored", "").lower() == "true"
    return Face(0, pose=POSES.get(said.get("pose", "")), ignored=ignored).with_mark(mark)


def _between(a: Shape, b: Shape, share: float) -> Shape:
    def mix(first: tuple[float, ...], second: tuple[float, ...]) -> list[float]:
        return [p + (q - p) * share for p, q in zip(first, second, strict=True)]

    if isinstance(a, Box) and isinstance(b, Box):
        return Box(*mix(a, b))
    if isinstance(a, Ellipse) and isinstance(b, Ellipse):  # turning the shorter way
        return Ellipse(
            *mix(a, b._replace(angle=a.angle + math.remainder(b.angle - a.angle, math.tau)))
        )
    if isinstance(a, Landmarks) and isinstance(b, Landmarks) and len(a.points) == len(b.points):
        return a._replace(points=tuple((x, y) for x, y in map(mix, a.points, b.points)))
    return a


def _keyframes(source: Source, into: Reading, track: Element) -> list[_Keyframe]:
    found: dict[int, _Keyframe] = {}
    for element in into.each(list(track)):
        if element.tag == "attribute":
            continue
        line = line_of(element)
        frame = source.whole(xml_number(source.path, element, "frame"), "the frame", line)
        if frame in found:
            raise source.error(f"a track has two shapes on frame {frame}", line)
        parts = element.findall("points")
        outside = flag(element, "outside") or (
            bool(parts) and all(flag(p, "outside") for p in parts)
        )
        found[frame] = _Keyframe(frame, _face(source, into, element), outside)
    return [found[frame] for frame in sorted(found)]


def _spans(keys: list[_Keyframe], end: int, step: int) -> Iterator[tuple[range, Face, Face | None]]:
    """The frames that each keyframe rules, its face, and the next keyframe's."""
    for key, after in zip(keys, [*keys[1:], None], strict=False):
        if key.face and not key.outside:
            stop = after.frame if after else max(end, key.frame + 1)
            yield range(key.frame, stop, step), key.face, after.face if after else None


def _frames(source: Source) -> tuple[int, int]:
    """The frame after the task's last, and the step between its frames."""
    meta = source.xml.find("meta")  # from the root, `..` would map every element's parent
    stop = None if meta is None else meta.find(".//stop_frame/..")
    end = 0.0 if stop is None else xml_number(source.path, stop, "stop_frame", -1) + 1
    step = (source.xml.findtext("meta//frame_filter") or "").partition("step=")[2].strip()
    every = int(step) if step.isdecimal() and len(step) < 9 else 1
    return source.whole(end, "stop_frame", None), max(every, 1)


class _Groups:
    """Joins the shapes of a group into one face, unless that would lose one of them."""

    def __init__(self) -> None:
        self.faces: dict[Key, dict[int, Face]] = {}
        self._tracks: dict[str, tuple[int, set[Kind]]] = {}

    def track(self, element: Element, kind: Kind, own: int) -> int:
        group = words(element, "group_id")
        track, kinds = self._tracks.setdefault(group, (own, set()))
        if group in ("", "0") or kind in kinds:
            return own
        kinds.add(kind)
        return track

    def add(self, key: Key, track: int, face: Face) -> None:
        faces = self.faces.setdefault(key, {})
        faces[track] = faces[track].with_mark(face.marks[0]) if track in faces else face


def _read_tracks(source: Source, into: Reading, tracks: list[Element]) -> None:
    if len({words(track, "task_id") for track in tracks}) > 1:
        raise source.error("holds the tracks of several videos; export one task from CVAT")
    (end, step), groups = _frames(source), _Groups()
    ids = [source.whole(xml_number(source.path, t, "id", 0), "id", line_of(t)) for t in tracks]
    numbers = [n + 1 for n in (ids if len(set(ids)) == len(ids) else range(len(ids)))]
    wanted = [
        (number, track, list(_spans(_keyframes(source, into, track), end, step)))
        for number, track in zip(numbers, tracks, strict=True)
        if into.takes(words(track, "label"))
    ]
    filled = sum(
        (len(frames) - 1) * (len(face.landmarks.shape.points) if face.landmarks else 1)
        for _, _, spans in wanted
        for frames, face, _ in spans
    )
    if filled > MAX_FILLED:
        raise source.error(
            f"its keyframes span more than {MAX_FILLED:,} shapes, which is the limit"
        )
    for done, (number, element, spans) in enumerate(wanted):
        into.progress("Reading labels", done, len(wanted))
        track = groups.track(element, Kind.of(spans[0][1].marks[0].shape), number) if spans else 0
        for frames, face, following in giving_way(spans):
            groups.add(frames.start, track, face)
            start, goal = face.marks[0].shape, (following or face).marks[0].shape
            for frame in frames[1:]:
                shape = _between(start, goal, (frame - frames.start) / (frames.stop - frames.start))
                groups.add(frame, track, face.with_mark(Mark(shape)))
        let_go(spans)
    for key, faces in giving_way(groups.faces.items()):
        for track, face in sorted(faces.items()):
            into.add_on_track(key, face, track)
        faces.clear()
        if (size := into.once(_video_size, source)) is not None:
            into.size(key, *size)


def _video_size(source: Source) -> tuple[float, float] | None:
    size = source.xml.find("meta//original_size")
    if size is None:
        return None
    return xml_number(source.path, size, "width", 0), xml_number(source.path, size, "height", 0)


def read(source: Source, into: Reading) -> None:
    root, path = source.root("annotations"), source.path
    if tracks := root.findall("track"):
        _read_tracks(source, into, tracks)
    for image in into.each(root.findall("image")):
        key: Key
        if tracks:
            key = source.whole(xml_number(path, image, "id"), "the frame", line_of(image))
        else:
            key = into.image(source, words(image, "name"), line_of(image))
        into.size(key, xml_number(path, image, "width", 0), xml_number(path, image, "height", 0))
        groups = _Groups()
        for n, element in enumerate(image):
            if element.tag == "tag" or not into.takes(words(element, "label")):
                continue
            if face := _face(source, into, element):
                groups.add(key, groups.track(element, Kind.of(face.marks[0].shape), n), face)
        for face in groups.faces.get(key, {}).values():
            into.add_on_track(key, face, None)
