"""What a press on a shape takes hold of, and how the shape then follows the pointer."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass
from itertools import pairwise

from PySide6.QtCore import Qt

from facetruth.labels import Box, Ellipse, Landmarks, Point, Shape, handles
from facetruth.labels.schemes import scheme_of

Cursor = Qt.CursorShape
_TURN_HANDLE_REACHES = 3


@dataclass(frozen=True)
class Grip:
    follow: Callable[[Point, bool], Shape]
    """The shape for a place of the pointer, and whether a landmark is to move alone."""
    cursor: Cursor = Cursor.SizeAllCursor
    point: int | None = None
    """The landmark that is held."""


def _nearest(places: dict[int, Point], point: Point, reach: float) -> int | None:
    best = min(places, key=lambda n: math.dist(places[n], point), default=None)
    return best if best is not None and math.dist(places[best], point) <= reach else None


def _carried(held: Point, start: Point, to: Point) -> Point:
    """Where a handle goes, if it is not to jump to the pointer."""
    return held[0] + to[0] - start[0], held[1] + to[1] - start[1]


def _box_grip(box: Box, start: Point, reach: float) -> Grip | None:
    places = handles.box_handles(box)
    reach = min(reach, max(min(box.width, box.height) / 3, reach / 2))  # leave room to move it
    if (handle := _nearest(dict(enumerate(places)), start, reach)) is None:
        sides = pairwise([*places[:4], places[0]])
        near = (
            n
            for n, side in enumerate(sides, 4)
            if handles.distance_to_line(start, *side) < reach / 2
        )
        if (handle := next(near, None)) is None:
            return None
    sx, sy = handles.BOX_SIDES[handle]
    diagonal = Cursor.SizeFDiagCursor if sx == sy else Cursor.SizeBDiagCursor
    cursor = diagonal if sx and sy else Cursor.SizeHorCursor if sx else Cursor.SizeVerCursor
    held = places[handle]
    return Grip(
        lambda to, _: handles.drag_box_handle(box, handle, _carried(held, start, to)), cursor
    )


def turn_handle(ellipse: Ellipse, reach: float) -> tuple[Point, Point]:
    """The ellipse's highest axis end, and the handle for turning that stands off it."""
    end = min(handles.ellipse_handles(ellipse)[ellipse.rb > ellipse.ra :: 2], key=lambda p: p[1])
    out = 1 + _TURN_HANDLE_REACHES * reach / math.dist(end, ellipse.centre)
    return end, (ellipse.cx + (end[0] - ellipse.cx) * out, ellipse.cy + (end[1] - ellipse.cy) * out)


def _ellipse_grip(ellipse: Ellipse, start: Point, reach: float) -> Grip | None:
    places = [*handles.ellipse_handles(ellipse), turn_handle(ellipse, reach)[1]]
    reach = min(reach, max(min(ellipse.ra, ellipse.rb) * 2 / 3, reach / 2))
    if (handle := _nearest(dict(enumerate(places)), start, reach)) is None:
        return None

    def bearing(point: Point) -> float:
        return math.atan2(point[1] - ellipse.cy, point[0] - ellipse.cx)

    def follow(to: Point, alone: bool) -> Shape:
        if handle == len(places) - 1:
            return handles.turned(ellipse, bearing(to) - bearing(start))
        return handles.drag_ellipse_handle(ellipse, handle, _carried(places[handle], start, to))

    return Grip(follow, Cursor.PointingHandCursor)


def _landmarks_grip(
    shape: Landmarks, start: Point, reach: float, only: Collection[int] | None
) -> Grip | None:
    from facetruth.assist import pinning

    shown = {n: shape.points[n] for n in only or range(len(shape.points))}
    if (point := _nearest(shown, start, reach)) is not None:

        def follow(to: Point, alone: bool) -> Shape:
            place = _carried(shown[point], start, to)
            if alone:
                return handles.points_moved(shape, [point], to[0] - start[0], to[1] - start[1])
            return pinning.follow_pins(shape, point, place)

        return Grip(follow, Cursor.CrossCursor, point)
    scheme = scheme_of(shape)
    for part in scheme.contours(shape.points):
        line = [shown[n] for n in (*part.points, *part.points[: part.closed]) if n in shown]
        within = part.closed and line and Box.around(line).contains(*start)
        if within or any(
            handles.distance_to_line(start, *pair) <= reach for pair in pairwise(line)
        ):
            group = scheme.group_of(part.points[0])
            break
    else:
        return None
    return Grip(
        lambda to, _: handles.points_moved(shape, group, to[0] - start[0], to[1] - start[1]),
        Cursor.OpenHandCursor,
    )


def part_grip(
    shape: Shape, start: Point, reach: float, only: Collection[int] | None
) -> Grip | None:
    """A handle, side, landmark or part within `reach` pixels of the image."""
    if isinstance(shape, Box):
        return _box_grip(shape, start, reach)
    if isinstance(shape, Ellipse):
        return _ellipse_grip(shape, start, reach)
    return _landmarks_grip(shape, start, reach, only)


def whole_grip(shape: Shape, start: Point) -> Grip:
    return Grip(lambda to, _: shape.moved(to[0] - start[0], to[1] - start[1]))


def new_grip(ellipse: bool, start: Point) -> Grip:
    draw = handles.ellipse_along if ellipse else handles.box_between
    return Grip(lambda to, _: draw(start, to), Cursor.CrossCursor)
