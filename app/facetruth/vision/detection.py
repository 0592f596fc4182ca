"""What every engine gives, and what it must be able to do."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias

from facetruth.labels import Box, Floats, Image, Point

Eyes: TypeAlias = tuple[Point, Point]
"""The eye that is on the picture's left when the face is upright, then the other."""

LIKELY = 0.5
"""The score from which a detection is more likely a face than not."""


@dataclass(frozen=True, eq=False)
class Detection:
    """A face in one picture.

    `box` runs from forehead to chin and from cheek to cheek. `score` is about the chance that it
    is a face. `mesh` is 468 × 3 in the picture's pixels.
    """

    box: Box
    score: float
    eyes: Eyes | None = None
    mesh: Floats | None = None


class Engine(ABC):
    """Finds faces. An engine holds buffers, so each thread needs its own."""

    name: str
    """What really runs, such as "YuNet + mesh"."""
    notice: str = ""
    """Why a better engine is not running, in words for the user."""

    @abstractmethod
    def detect(self, image: Image, least: float = LIKELY) -> list[Detection]:
        """The faces of the whole picture that score at least `least`, best first."""

    @abstractmethod
    def near(self, image: Image, box: Box, eyes: Eyes | None = None) -> Detection | None:
        """The face at about this place and size, even a doubtful one. `eyes` gives its tilt."""


def roll(eyes: Eyes | None) -> float:
    """The tilt of the line through the eyes, in radians, clockwise on the screen."""
    if eyes is None:
        return 0.0
    (x0, y0), (x1, y1) = eyes
    return math.atan2(y1 - y0, x1 - x0)


def chance(logit: float) -> float:
    return 0.5 + 0.5 * math.tanh(logit / 2)


def same_face(a: Box, b: Box) -> bool:
    """Whether two boxes overlap too much to be different faces."""
    shared = a.overlap(b)
    return shared > 0.65 * min(a.area, b.area) or a.iou(b) > 0.4


def distinct(found: Iterable[Detection]) -> list[Detection]:
    """The best detection of each face, best first."""
    kept: list[Detection] = []
    for face in sorted(found, key=lambda face: -face.score):
        if not any(same_face(face.box, other.box) for other in kept):
            kept.append(face)
    return kept


def closest(found: Iterable[Detection], box: Box) -> Detection | None:
    """The detection that best passes for the face last seen in `box`."""
    nearby = [face for face in found if face.box.iou(box) > 0.1]
    return max(nearby, key=lambda face: face.box.iou(box) * (0.3 + face.score), default=None)
