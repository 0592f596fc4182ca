"""How shapes change when they are dragged, nudged and turned."""

import math
from collections.abc import Collection

from facetruth.labels.shapes import Box, Ellipse, Landmarks, Point, Shape

SMALLEST = 1.0
SMALL_FACE = 20
"""FDDB leaves out faces that are narrower or lower than this many pixels."""
BOX_SIDES = ((-1, -1), (1, -1), (1, 1), (-1, 1), (0, -1), (1, 0), (0, 1), (-1, 0))
"""Which sides each of a box's eight handles moves: -1 for left or top, 1 for right or bottom."""
_FACE_WIDTH_TO_HEIGHT = 0.66  # the mean of FDDB's ellipses


def box_between(a: Point, b: Point) -> Box:
    x, y, width, height = Box.around((a, b))
    return Box(x, y, max(width, SMALLEST), max(height, SMALLEST))


def box_handles(box: Box) -> list[Point]:
    cx, cy = box.centre
    return [(cx + sx * box.width / 2, cy + sy * box.height / 2) for sx, sy in BOX_SIDES]


def drag_box_handle(box: Box, handle: int, to: Point) -> Box:
    """The other sides stay put; a side may be dragged past its opposite."""
    sx, sy = BOX_SIDES[handle]
    first = to[0] if sx < 0 else box.x, to[1] if sy < 0 else box.y
    return box_between(first, (to[0] if sx > 0 else box.right, to[1] if sy > 0 else box.bottom))


def _axis(ellipse: Ellipse, handle: int) -> tuple[float, float, float]:
    """The direction of one of the four axis ends, and its radius."""
    angle = ellipse.angle + handle * math.pi / 2
    return math.cos(angle), math.sin(angle), ellipse.rb if handle % 2 else ellipse.ra


def ellipse_handles(ellipse: Ellipse) -> list[Point]:
    axes = (_axis(ellipse, handle) for handle in range(4))
    return [(ellipse.cx + cos * radius, ellipse.cy + sin * radius) for cos, sin, radius in axes]


def drag_ellipse_handle(ellipse: Ellipse, handle: int, to: Point) -> Ellipse:
    """Move one end of an axis along it. The opposite end and the angle stay put."""
    cos, sin, radius = _axis(ellipse, handle)
    x, y = ellipse.cx - cos * radius, ellipse.cy - sin * radius
    radius = max((to[0] - x) * cos + (to[1] - y) * sin, SMALLEST) / 2
    ra, rb = (ellipse.ra, radius) if handle % 2 else (radius, ellipse.rb)
    return Ellipse(x + cos * radius, y + sin * radius, ra, rb, ellipse.angle)


def ellipse_along(chin: Point, crown: Point) -> Ellipse:
    """A head's ellipse from the two ends of its long axis."""
    radius = max(math.dist(chin, crown), SMALLEST) / 2
    angle = math.remainder(math.atan2(crown[1] - chin[1], crown[0] - chin[0]), math.pi)
    cx, cy = (chin[0] + crown[0]) / 2, (chin[1] + crown[1]) / 2
    return Ellipse(cx, cy, radius, radius * _FACE_WIDTH_TO_HEIGHT, angle)


def contains(shape: Shape, x: float, y: float) -> bool:
    if not isinstance(shape, Ellipse):
        return shape.bounds.contains(x, y)
    cos, sin, dx, dy = math.cos(shape.angle), math.sin(shape.angle), x - shape.cx, y - shape.cy
    return math.hypot((dx * cos + dy * sin) / shape.ra, (dy * cos - dx * sin) / shape.rb) <= 1


def is_small(shape: Shape) -> bool:
    sides = (2 * shape.ra, 2 * shape.rb) if isinstance(shape, Ellipse) else shape.bounds[2:]
    return min(sides) < SMALL_FACE


def resized(shape: Shape, wider: float, higher: float) -> Shape:
    """Grow a box at its right and bottom, and other shapes about their centre."""
    if isinstance(shape, Ellipse):
        upright = abs(math.sin(shape.angle)) >= abs(math.cos(shape.angle))
        along, across = (higher, wider) if upright else (wider, higher)
        ra, rb = max(shape.ra + along / 2, SMALLEST), max(shape.rb + across / 2, SMALLEST)
        return shape._replace(ra=ra, rb=rb)
    old = shape.bounds
    width, height = max(old.width + wider, SMALLEST), max(old.height + higher, SMALLEST)
    if isinstance(shape, Box):
        return Box(old.x, old.y, width, height)
    (cx, cy), sx, sy = old.centre, width / (old.width or 1), height / (old.height or 1)
    points = tuple((cx + (x - cx) * sx, cy + (y - cy) * sy) for x, y in shape.points)
    return shape._replace(points=points)


def turned(shape: Ellipse | Landmarks, angle: float) -> Ellipse | Landmarks:
    """Clockwise on the screen, about the centre."""
    if isinstance(shape, Ellipse):
        return shape._replace(angle=math.remainder(shape.angle + angle, math.pi))
    (cx, cy), cos, sin = shape.bounds.centre, math.cos(angle), math.sin(angle)
    offsets = ((x - cx, y - cy) for x, y in shape.points)
    points = tuple((cx + x * cos - y * sin, cy + x * sin + y * cos) for x, y in offsets)
    return shape._replace(points=points)


def points_moved(shape: Landmarks, chosen: Collection[int], dx: float, dy: float) -> Landmarks:
    """Move some points and no others. A point moved on its own is pinned there."""
    points = ((x + dx, y + dy) if n in chosen else (x, y) for n, (x, y) in enumerate(shape.points))
    pinned = shape.pinned.union(chosen) if len(chosen) == 1 else shape.pinned
    return shape._replace(points=tuple(points), pinned=pinned)


def distance_to_line(point: Point, a: Point, b: Point) -> float:
    """To the nearest place between a and b."""
    dx, dy = b[0] - a[0], b[1] - a[1]
    share = ((point[0] - a[0]) * dx + (point[1] - a[1]) * dy) / (dx * dx + dy * dy or 1)
    share = min(max(share, 0), 1)
    return math.dist(point, (a[0] + share * dx, a[1] + share * dy))
