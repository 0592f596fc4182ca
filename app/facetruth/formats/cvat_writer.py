"""Write CVAT's XML: tracks for a sequence, on which every frame is a keyframe, or images."""

import math
from collections import defaultdict
from collections.abc import Iterator
from html import escape

from facetruth.formats.documents import XML_HEAD, attributes
from facetruth.formats.writing import Book, Files, joined
from facetruth.labels import Box, Ellipse, Face, Kind, Landmarks, Pose, Shape
from facetruth.tasks import giving_way, let_go

_ATTRIBUTES = "".join(
    f"<attribute><name>{name}</name><mutable>True</mutable><input_type>{kind}</input_type>"
    f"<default_value>{values[0]}</default_value><values>{'&#10;'.join(values)}</values></attribute>"
    for name, kind, values in (
        ("ignored", "checkbox", ["false"]),
        ("pose", "select", ["unknown", *Pose]),
    )
)


def _label(shape: Shape) -> str:
    """A skeleton needs a label of its own for each number of points."""
    return f"face_{len(shape.points)}" if isinstance(shape, Landmarks) else "face"


def _skeleton_labels(sample: Landmarks) -> str:
    """CVAT draws a skeleton from a template in a square of 100; the first face serves as that."""
    name, box = _label(sample), sample.bounds
    circles, parts = [], []
    for n, (x, y) in enumerate(sample.points, 1):
        cx, cy = 5 + 90 * (x - box.x) / (box.width or 1), 5 + 90 * (y - box.y) / (box.height or 1)
        circles.append(
            f'<circle r="0.75" cx="{cx:.2f}" cy="{cy:.2f}" data-type="element node" '
            f'data-element-id="{n}" data-node-id="{n}" data-label-name="{n}"></circle>'
        )
        parts.append(
            f"<label><name>{n}</name><type>points</type><attributes/><parent>{name}</parent></label>"
        )
    return (
        f"<label><name>{name}</name><type>skeleton</type><attributes>{_ATTRIBUTES}</attributes>"
        f"<svg>{escape(''.join(circles))}</svg></label>{''.join(parts)}"
    )


def _meta(book: Book) -> str:
    samples = {_label(f.landmarks.shape): f.landmarks.shape for f in book.faces if f.landmarks}
    labels = (
        f"<label><name>face</name><type>any</type><attributes>{_ATTRIBUTES}</attributes></label>"
    )
    labels += "".join(map(_skeleton_labels, samples.values()))
    count = book.numbers.stop - 1 if book.is_sequence else len(book.pages)
    size = next((page.size for page in book.pages if page.size and book.is_sequence), None)
    sides = f"<width>{size[0]}</width><height>{size[1]}</height>" if size else ""
    return (
        f"  <meta>\n    <task>\n      <name>Faces</name>\n      <size>{count}</size>\n"
        f"      <mode>{'interpolation' if book.is_sequence else 'annotation'}</mode>\n"
        f"      <start_frame>0</start_frame>\n      <stop_frame>{max(count - 1, 0)}</stop_frame>\n"
        f"      <labels>{labels}</labels>\n"
        + (f"      <original_size>{sides}</original_size>\n" if size else "")
        + "    </task>\n  </meta>\n"
    )


def _element(face: Face, shape: Shape, place: str, outside: bool | None = None) -> str:
    """`place` holds the attributes that say where it belongs. `outside` is None on an image."""
    state = "" if outside is None else f' keyframe="1" outside="{outside:d}"'
    inner = (
        f'<attribute name="ignored">{str(face.ignored).lower()}</attribute>'
        f'<attribute name="pose">{face.pose or "unknown"}</attribute>'
    )
    if isinstance(shape, Box):
        tag = "box"
        values = attributes(xtl=shape.x, ytl=shape.y, xbr=shape.right, ybr=shape.bottom)
    elif isinstance(shape, Ellipse):
        tag, turn = "ellipse", math.degrees(shape.angle) % 360
        values = attributes(cx=shape.cx, cy=shape.cy, rx=shape.ra, ry=shape.rb, rotation=turn)
    else:
        # Datumaro knows no skeletons, and reads on only if each point has its frame.
        tag, values, visible = "skeleton", "", f" {place}{state}" if state else ' outside="0"'
        inner += "".join(
            f'\n      <points label="{n + 1}"{visible} occluded="{n in shape.occluded:d}" '
            f'points="{joined(point, ",")}"/>'
            for n, point in enumerate(shape.points)
        )
    return f'    <{tag} {place}{state} occluded="0" {values} z_order="0">{inner}</{tag}>\n'


def _images(book: Book) -> Iterator[str]:
    for n, page in enumerate(book.pages):
        size = f" {attributes(width=page.size[0], height=page.size[1])}" if page.size else ""
        written = [f"  <image {attributes(id=n, name=page.image)}{size}>\n"]
        for group, face in enumerate(page.faces, 1):
            for mark in face.marks:
                place = attributes(label=_label(mark.shape), source="manual", group_id=group)
                written.append(_element(face, mark.shape, place))
        yield "".join(written) + "  </image>\n"


def _tracks(book: Book) -> Iterator[str]:
    """A CVAT track has one kind of shape, so a face may need several, in one group."""
    lanes: dict[tuple[int, Kind, str], dict[int, tuple[Face, Shape]]] = defaultdict(dict)
    for page in giving_way(book.pages):
        for face in page.faces:
            for mark in face.marks:
                lane = face.track, Kind.of(mark.shape), _label(mark.shape)
                lanes[lane][page.number - 1] = face, mark.shape
    written, started = [], set()
    per_part = sum(map(len, lanes.values())) // (len(book.pages) or 1)
    spare = max((track for track, _, _ in lanes), default=0)
    for (track, _, label), shapes in sorted(lanes.items()):
        number, spare = (spare, spare + 1) if track in started else (track - 1, spare)
        started.add(track)
        written.append(f"  <track {attributes(id=number, label=label, group_id=track)}>\n")
        for frame, (face, shape) in shapes.items():
            written.append(_element(face, shape, f'frame="{frame}"', outside=False))
            if frame + 1 not in shapes and (book.open_ended or frame + 2 < book.numbers.stop):
                written.append(_element(face, shape, f'frame="{frame + 1}"', outside=True))
            if len(written) > per_part:
                yield "".join(written)
                written.clear()
        written.append("  </track>\n")
        let_go(shapes)
    yield "".join(written)


def write(book: Book) -> Files:
    yield "", f"{XML_HEAD}<annotations>\n  <version>1.1</version>\n{_meta(book)}"
    for part in _tracks(book) if book.is_sequence else _images(book):
        yield "", part
    yield "", "</annotations>\n"
