"""Drawing labels onto a picture, in the colours that the window uses."""

import math
from collections.abc import Iterable
from typing import TypeAlias

from facetruth.labels import Box, Ellipse, Face, Image, Point, Shape, State
from facetruth.labels.schemes import scheme_of

Colour: TypeAlias = tuple[int, int, int]

STATE_COLOURS: dict[State, Colour] = {
    State.DRAWN: (46, 204, 113),
    State.ACCEPTED: (46, 204, 113),
    State.IMPORTED: (178, 140, 255),
    State.PROPOSED: (64, 170, 255),
    State.GUESSED: (255, 176, 32),
}
_ELLIPSE_CORNERS = 72
_SUBPIXEL_BITS = 4


def outlines(shape: Shape) -> list[list[Point]]:
    """The lines that show a shape; a closed one ends where it began."""
    if isinstance(shape, Box):
        x, y, right, bottom = shape.x, shape.y, shape.right, shape.bottom
        return [[(x, y), (right, y), (right, bottom), (x, bottom), (x, y)]]
    if isinstance(shape, Ellipse):
        cos, sin = math.cos(shape.angle), math.sin(shape.angle)
        turns = (math.tau * n / _ELLIPSE_CORNERS for n in range(_ELLIPSE_CORNERS + 1))
        axes = ((shape.ra * math.cos(turn), shape.rb * math.sin(turn)) for turn in turns)
        return [[(shape.cx + u * cos - v * sin, shape.cy + u * sin + v * cos) for u, v in axes]]
    parts = scheme_of(shape).contours(shape.points)
    return [[shape.points[n] for n in (*p.points, *p.points[: p.closed])] for p in parts]


def draw_shape(image: Image, shape: Shape, colour: Colour, label: str = "") -> None:
    """Draw in place, with lines as thick as suits the picture's size."""
    import cv2
    import numpy as np

    thickness = max(1, round(min(image.shape[:2]) / 300))

    def lines(points: Iterable[Iterable[Point]], width: int) -> None:
        fixed = [((np.array(p) - 0.5) * 2**_SUBPIXEL_BITS).round().astype(np.int32) for p in points]
        cv2.polylines(image, fixed, False, colour, width, cv2.LINE_AA, _SUBPIXEL_BITS)

    if isinstance(shape, Box | Ellipse):
        lines(outlines(shape), thickness)
    else:
        lines(outlines(shape), 1)
        lines([(point, point) for point in shape.points], thickness + 1)
    if label:
        x, y, _, _ = shape.bounds
        place = round(max(x, 0)), round(max(y - 3 * thickness, 9 * thickness))
        cv2.putText(image, label, place, cv2.FONT_HERSHEY_SIMPLEX, 0.3 * thickness, colour)


def draw_faces(image: Image, faces: Iterable[Face]) -> Image:
    """A copy of the picture with each shape in the colour of its state, and the track ids."""
    drawn = image.copy()
    for face in faces:
        for nth, mark in enumerate(face.marks):
            draw_shape(drawn, mark.shape, STATE_COLOURS[mark.state], "" if nth else str(face.track))
    return drawn
