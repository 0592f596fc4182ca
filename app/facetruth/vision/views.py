"""Scaled and turned views of a picture, and the way back from their pixels to the picture's."""

import cmath
import math
from collections.abc import Iterator
from typing import NamedTuple, cast

import cv2
import numpy as np

from facetruth.labels import Box, Floats, Image, Point


def shrink(image: Image, width: int, height: int) -> Image:
    """Resize without aliasing. Halving first is several times as fast as one area filter."""
    while image.shape[1] >= 2 * width and image.shape[0] >= 2 * height:
        image = cast(Image, cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2)))
    return cast(Image, cv2.resize(image, (width, height)))


def tiles(width: int, height: int, side: float, overlap: float) -> Iterator[Box]:
    """Squares that cover a picture evenly, sharing at least `overlap` of their side."""

    def starts(length: int) -> list[float]:
        if length <= side:
            return [(length - side) / 2]
        steps = math.ceil((length - side) / (side * (1 - overlap)))
        return [(length - side) * step / steps for step in range(steps + 1)]

    return (Box(x, y, side, side) for y in starts(height) for x in starts(width))


class View(NamedTuple):
    """A square of `side` picture pixels about (cx, cy), turned by `angle`, `size` pixels across."""

    cx: float
    cy: float
    side: float
    size: int
    angle: float = 0.0

    @classmethod
    def about(cls, box: Box, margin: float, size: int, angle: float = 0.0) -> "View":
        """A view `margin` times the box's longer side."""
        return cls(*box.centre, margin * max(box.width, box.height, 1.0), size, angle)

    @property
    def scale(self) -> float:
        """Picture pixels per view pixel."""
        return self.side / self.size

    def _matrix(self) -> Floats:
        cos, sin = self.scale * math.cos(self.angle), self.scale * math.sin(self.angle)
        half = self.size / 2
        return np.array(
            [[cos, -sin, self.cx - half * (cos - sin)], [sin, cos, self.cy - half * (sin + cos)]]
        )

    def cut(self, image: Image) -> Image:
        """The view's pixels; black beyond the picture's edge."""
        matrix = self._matrix()
        if self.scale >= 2:
            image = self._thinned(image, matrix)
        matrix[:, 2] += matrix[:, :2].sum(axis=1) / 2 - 0.5  # OpenCV counts from pixel centres
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cast(Image, cv2.warpAffine(image, matrix, (self.size, self.size), flags=flags))

    def _thinned(self, image: Image, matrix: Floats) -> Image:
        """The part under the view at about the view's scale; `matrix` is changed to suit."""
        reach = self.side / 2 * (abs(math.cos(self.angle)) + abs(math.sin(self.angle))) + self.scale
        left, top = max(int(self.cx - reach), 0), max(int(self.cy - reach), 0)
        part = image[top : max(int(self.cy + reach), 0), left : max(int(self.cx + reach), 0)]
        step = 2 ** int(math.log2(self.scale))
        height, width = part.shape[0] // step, part.shape[1] // step
        if not height or not width:
            return image
        matrix[:, 2] -= left, top
        matrix /= step
        return shrink(part[: height * step, : width * step], width, height)

    def points(self, points: Floats) -> Floats:
        """Rows of x, y in the view, as points of the picture."""
        matrix = self._matrix()
        return points @ matrix[:, :2].T + matrix[:, 2]

    def point(self, point: Point) -> Point:
        half = self.size / 2
        step = cmath.rect(self.scale, self.angle) * complex(point[0] - half, point[1] - half)
        return self.cx + step.real, self.cy + step.imag

    def box(self, box: Box) -> Box:
        """The upright box in the picture around the oval that fills a box of the view."""
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        width = math.hypot(box.width * cos, box.height * sin) * self.scale
        height = math.hypot(box.width * sin, box.height * cos) * self.scale
        return Box.centred(*self.point(box.centre), width, height)
