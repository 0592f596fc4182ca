"""What every engine gives, and what it must be able to do."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from facetruth.labels import Box, Floats, Image, Point
from facetruth.vision.scores import Evidence
from facetruth.vision.views import View

Eyes: TypeAlias = tuple[Point, Point]
"""The eye that is on the picture's left when the face is upright, then the other."""

LIKELY = 0.5
"""The score from which a detection is more likely a face than not."""


@dataclass(frozen=True, eq=False)
class Detection:
    """A face in one picture.

    `box` runs from forehead to chin and from cheek to cheek. `score` is about the chance that it
    is a face. `mesh` is 468 × 3 in the picture's pixels. `tilt` is as `roll` gives it.
    `evidence` is what the score was weighed from, if it was.
    """

    box: Box
    score: float
    eyes: Eyes | None = None
    mesh: Floats | None = None
    tilt: float = 0.0
    evidence: Evidence | None = None

    def moved(self, dx: float, dy: float) -> Detection:
        eyes, mesh = self.eyes, self.mesh
        if eyes:
            eyes = (eyes[0][0] + dx, eyes[0][1] + dy), (eyes[1][0] + dx, eyes[1][1] + dy)
        if mesh is not None:
            mesh = mesh + np.array([dx, dy, 0])
        return Detection(self.box.moved(dx, dy), self.score, eyes, mesh, self.tilt)


class Engine(ABC):
    """Finds faces in two steps: a wide search for candidates, and a close look at each.

    An engine holds buffers, so each thread needs its own.
    """

    name: str
    """What really runs, such as "YuNet + mesh"."""
    notice: str = ""
    """Why a better engine is not running, in words for the user."""

    def detect(self, image: Image, least: float = LIKELY) -> list[Detection]:
        """The faces of the whole picture that score at least `least`, best first."""
        checked = (self.check(image, candidate) for candidate in self.candidates(image))
        return distinct(face for face in checked if face and face.score >= least)

    def near(self, image: Image, box: Box, eyes: Eyes | None = None) -> Detection | None:
        """The face at about this place and size, even a doubtful one. `eyes` gives its tilt."""
        return self.again(image, Detection(box, LIKELY, eyes, tilt=roll(eyes)))

    @abstractmethod
    def candidates(self, image: Image, turn: int | None = None) -> list[Detection]:
        """Places that may hold a face.

        On video, `turn` counts the searches, so that each can do a part of the work.
        """

    @abstractmethod
    def check(self, image: Image, candidate: Detection) -> Detection | None:
        """A candidate with its true score and box."""

    @abstractmethod
    def again(self, image: Image, expected: Detection, quick: bool = False) -> Detection | None:
        """Find a face of a neighbouring frame in this one. A `quick` look may lean on that one.

        A score of 0 in `expected` says that the face was lost.
        """


def roll(eyes: Eyes | None) -> float:
    """The tilt of the line through the eyes, in radians, clockwise on the screen."""
    if eyes is None:
        return 0.0
    (x0, y0), (x1, y1) = eyes
    return math.atan2(y1 - y0, x1 - x0)


def face_in(square: Box, tilt: float, part: Box) -> Box:
    """The face's box, from a detector's square and the `part` of it that an upright face fills."""
    return View(*square.centre, square.width, 1, tilt).box(part)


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
