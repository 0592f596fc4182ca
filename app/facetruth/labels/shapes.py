"""Immutable shapes.

Coordinates are floats on the upright image, from its top-left corner, with y down. The first
pixel covers 0 to 1 on both axes, so its centre is (0.5, 0.5).
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Point: TypeAlias = tuple[float, float]
Image: TypeAlias = "NDArray[np.uint8]"
"""An upright RGB picture, height × width × 3."""
Floats: TypeAlias = "NDArray[np.float64]"


class Box(NamedTuple):
    """An upright rectangle; (x, y) is its top-left corner."""

    x: float
    y: float
    width: float
    height: float

    @classmethod
    def around(cls, points: Iterable[Point]) -> Box:
        """The smallest box that holds the points."""
        xs, ys = zip(*points, strict=True)
        return cls(min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys))

    @classmethod
    def centred(cls, cx: float, cy: float, width: float, height: float) -> Box:
        return cls(cx - width / 2, cy - height / 2, width, height)

    @property
    def right(self) -> float:
        return self.x + self.width

    @property
    def bottom(self) -> float:
        return self.y + self.height

    @property
    def centre(self) -> Point:
        return self.x + self.width / 2, self.y + self.height / 2

    @property
    def area(self) -> float:
        return self.width * self.height

    @property
    def bounds(self) -> Box:
        return self

    def moved(self, dx: float, dy: float) -> Box:
        return Box(self.x + dx, self.y + dy, self.width, self.height)

    def scaled(self, factor: float) -> Box:
        """Larger or smaller about the same centre."""
        return Box.centred(*self.centre, self.width * factor, self.height * factor)

    def contains(self, x: float, y: float) -> bool:
        return self.x <= x <= self.right and self.y <= y <= self.bottom

    def overlap(self, other: Box) -> float:
        """The area that two boxes share."""
        (x, y, w, h), (x2, y2, w2, h2) = self, other
        width, height = min(x + w, x2 + w2) - max(x, x2), min(y + h, y2 + h2) - max(y, y2)
        return width * height if width > 0 and height > 0 else 0.0

    def iou(self, other: Box) -> float:
        shared = self.overlap(other)
        return shared / (self.area + other.area - shared) if shared else 0.0


class Ellipse(NamedTuple):
    """Semi-axis `ra` lies along (cos angle, sin angle), in radians; either may be the longer."""

    cx: float
    cy: float
    ra: float
    rb: float
    angle: float

    @property
    def centre(self) -> Point:
        return self.cx, self.cy

    @property
    def area(self) -> float:
        return math.pi * self.ra * self.rb

    @property
    def bounds(self) -> Box:
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        width = 2 * math.hypot(self.ra * cos, self.rb * sin)
        height = 2 * math.hypot(self.ra * sin, self.rb * cos)
        return Box.centred(self.cx, self.cy, width, height)

    def moved(self, dx: float, dy: float) -> Ellipse:
        return self._replace(cx=self.cx + dx, cy=self.cy + dy)


class Landmarks(NamedTuple):
    """Points in the order of a named scheme; `pinned` and `occluded` hold indexes from 0."""

    scheme: str
    points: tuple[Point, ...]
    pinned: frozenset[int] = frozenset()
    occluded: frozenset[int] = frozenset()

    @classmethod
    def from_array(cls, scheme: str, points: Floats) -> Landmarks:
        return cls(scheme, tuple(map(tuple, points.tolist())))

    def array(self) -> Floats:
        import numpy as np

        return np.array(self.points, dtype=np.float64)

    @property
    def bounds(self) -> Box:
        return Box.around(self.points)

    def moved(self, dx: float, dy: float) -> Landmarks:
        return self._replace(points=tuple((x + dx, y + dy) for x, y in self.points))


Shape: TypeAlias = Box | Ellipse | Landmarks
