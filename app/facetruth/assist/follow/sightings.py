"""What the engine saw on each frame, kept so that a correction does not ask it again."""

from __future__ import annotations

import math
from collections import OrderedDict
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from facetruth.labels import Box, Floats, Image
from facetruth.vision.appearance import patch
from facetruth.vision.detection import LIKELY, Detection, Engine, distinct
from facetruth.vision.views import shrink

_KEPT = 40_000
"""Frames whose answers are kept: about 1 kB each."""
_AROUND, _AROUND_PIXELS = 5.0, 160
_GLANCE_EVERY = 10


class Sighting(NamedTuple):
    """A face that the engine saw. `turn` is how far its eyes lie off its middle, in heights."""

    box: Box
    score: float
    turn: float
    tilt: float
    meshed: bool

    @classmethod
    def of(cls, face: Detection) -> Sighting:
        turn, tilt = 0.0, face.tilt
        if face.eyes:
            (x0, y0), (x1, y1) = face.eyes
            dx, dy = (x0 + x1) / 2 - face.box.centre[0], (y0 + y1) / 2 - face.box.centre[1]
            turn = (dx * math.cos(tilt) + dy * math.sin(tilt)) / face.box.height
        return cls(face.box, face.score, turn, tilt, face.mesh is not None)


def plainness(score: Floats | float, turn: Floats | float) -> Floats:
    """From 0 to 1, how well a sighting shows where a face ends.

    A half-hidden face is still found, with a score of 0.7 or so, but its box is much too small.
    """
    plain: Floats = np.minimum(1.2 * score**6 / (1 + (turn / 0.1) ** 2), 1)
    return plain


class Frame(NamedTuple):
    number: int
    image: Image


class Sightings:
    """Answers from memory when nearly the same place of the same frame was asked about before."""

    stride = 1
    """A lock that looks through these learns and resizes on one frame in so many."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self._answers: OrderedDict[int, list[tuple[str, Box, list[Sighting]]]] = OrderedDict()
        self.cuts: dict[int, bool] = {}
        """Whether a frame starts a new shot, for those that were compared with the one before."""

    def near(self, frame: Frame, box: Box, tilt: float = 0.0) -> Sighting | None:
        def ask() -> list[Sighting]:
            eyes = (0.0, 0.0), (math.cos(tilt), math.sin(tilt))
            face = self.engine.near(frame.image, box, eyes)
            return [Sighting.of(face)] if face else []

        return next(iter(self._answer(frame, "near", box, 0.6, ask)), None)

    def around(self, frame: Frame, box: Box) -> list[Sighting]:
        """The faces within two faces of this one, and of about its size."""

        def ask() -> list[Sighting]:
            side = _AROUND * box.height
            window, scale = Box.centred(*box.centre, side, side), side / _AROUND_PIXELS
            pixels = patch(frame.image, window, _AROUND_PIXELS)
            # A later, even turn is the engine's quick search that still finds small faces.
            candidates = self.engine.candidates(pixels, turn=2)
            checked = (self.engine.check(pixels, candidate) for candidate in candidates)
            faces = distinct(face for face in checked if face and face.score >= LIKELY)
            return self._placed(faces, scale, window.x, window.y)

        return self._answer(frame, "around", box, 0.4, ask)

    def anywhere(self, frame: Frame, like: Box) -> list[Sighting]:
        """The faces of the whole frame, which is shrunk as far as faces like this one allow."""
        height, width = frame.image.shape[:2]
        scale = int(max(min(like.height / 48, min(width, height) / 360), 1))

        def ask() -> list[Sighting]:
            pixels = shrink(frame.image, width // scale, height // scale)
            return self._placed(self.engine.detect(pixels), scale)

        return self._answer(frame, "anywhere", Box(0, 0, scale, scale), 0.99, ask)

    @staticmethod
    def _placed(faces: list[Detection], scale: float, x: float = 0, y: float = 0) -> list[Sighting]:
        found = map(Sighting.of, faces)
        return [f._replace(box=Box(*(v * scale for v in f.box)).moved(x, y)) for f in found]

    def _answer(
        self, frame: Frame, kind: str, box: Box, alike: float, ask: Callable[[], list[Sighting]]
    ) -> list[Sighting]:
        answers = self._answers.setdefault(frame.number, [])
        self._answers.move_to_end(frame.number)
        if len(self._answers) > _KEPT:
            self._answers.popitem(last=False)
        if (found := self._recall(frame, kind, box, alike)) is None:
            found = ask()
            answers[:] = [*answers[-15:], (kind, box, found)]
        return found

    def _recall(self, frame: Frame, kind: str, box: Box, alike: float) -> list[Sighting] | None:
        for asked, place, found in self._answers.get(frame.number, ()):
            if asked == kind and place.iou(box) > alike:
                return found
        return None


class Glances(Sightings):
    """For a first result that cannot wait: what earlier passes saw, and little else."""

    stride = 3

    def __init__(self, earlier: Sightings, origin: int) -> None:
        super().__init__(earlier.engine)
        self._answers, self.cuts, self._origin = earlier._answers, earlier.cuts, origin

    def _answer(
        self, frame: Frame, kind: str, box: Box, alike: float, ask: Callable[[], list[Sighting]]
    ) -> list[Sighting]:
        if kind != "near":
            return []
        if (found := self._recall(frame, kind, box, alike)) is not None:
            return found
        return [] if (frame.number - self._origin) % _GLANCE_EVERY else ask()
