"""OpenCV's Haar cascades: the engine that needs no download."""

import math
from pathlib import Path
from typing import NamedTuple, cast

import cv2
import numpy as np

from facetruth.labels import Box, Image
from facetruth.vision.detection import LIKELY, Detection, Engine, Eyes, distinct, face_in, roll
from facetruth.vision.scores import weighed
from facetruth.vision.views import View


def load_cascade(name: str) -> cv2.CascadeClassifier:
    """Load one of OpenCV's cascades, from memory since it cannot open every path."""
    text = (Path(cv2.__file__).parent / "data" / f"haarcascade_{name}.xml").read_text("utf-8")
    storage = cv2.FileStorage(text, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
    cascade = cv2.CascadeClassifier()
    cascade.read(storage.getFirstTopLevelNode())
    return cascade


def grey(image: Image) -> Image:
    return cast(Image, cv2.cvtColor(image, cv2.COLOR_RGB2GRAY))


class HaarEyes:
    """Finds the eyes in a face's box."""

    def __init__(self) -> None:
        self._cascade = load_cascade("eye")

    def find(self, image: Image, box: Box) -> Eyes | None:
        view = View.about(box, 1.0, 128)
        upper = grey(view.cut(image))[16:84]
        found, votes = self._cascade.detectMultiScale2(upper, 1.1, 2, 0, (20, 20), (44, 44))
        centres = [(x + w / 2, 16 + y + h / 2) for x, y, w, h in found]
        pairs = [
            (left_votes + right_votes, left, right)
            for left, left_votes in zip(centres, votes, strict=True)
            for right, right_votes in zip(centres, votes, strict=True)
            if 28 < right[0] - left[0] < 66 and abs(roll((left, right))) < math.radians(30)
        ]
        if not pairs:
            return None
        _, left, right = max(pairs)
        return view.point(left), view.point(right)


class _Pose(NamedTuple):
    """One way to run a cascade, and the part of its square that the face then fills."""

    cascade: str
    part: Box
    mirrored: bool = False


_FRONT = _Pose("frontalface_alt2", Box.centred(0.51, 0.535, 0.85, 1.08))
_OPINIONS = (
    _Pose("frontalface_alt", _FRONT.part),
    _Pose("frontalface_default", Box.centred(0.515, 0.525, 0.81, 1.02)),
)
_PROFILES = (
    _Pose("profileface", Box.centred(0.455, 0.54, 0.68, 0.88)),
    _Pose("profileface", Box.centred(0.545, 0.54, 0.68, 0.88), mirrored=True),
)
_TURNED = ((_PROFILES[0], 0.0), (_FRONT, 0.5), (_PROFILES[1], 0.0), (_FRONT, -0.5))
_TILT_STEP = 0.25
_SMALLEST = 20
"""The side of a cascade's window."""
_BEST_SCORE = 0.98
_ENOUGH = 5
"""The votes that confirm a face which was there a frame ago."""
_PLAIN = 22
"""The votes with which the frontal cascade needs no second opinion."""


class _Hit(NamedTuple):
    """A group of overlapping windows that a cascade passed; `votes` counts them."""

    votes: int
    box: Box
    tilt: float


class HaarEngine(Engine):
    """Sweeps coarsely, then counts several cascades' votes on a close view of each candidate."""

    name = "Haar"

    def __init__(self) -> None:
        poses = (_FRONT, *_OPINIONS, _PROFILES[0])
        self._cascades = {pose.cascade: load_cascade(pose.cascade) for pose in poses}

    def candidates(self, image: Image, turn: int | None = None) -> list[Detection]:
        pixels, longest = grey(image), max(image.shape[:2])
        ways = [_TURNED[turn % len(_TURNED)]] if turn else _TURNED
        if turn is None:
            upright, turned, at_most = 26, 56, longest / 8
        else:
            upright, turned, at_most = 48 if turn % 2 else 24, 52, longest / 10
        hits = []
        for pose, tilt, smallest in (_FRONT, 0.0, upright), *((*way, turned) for way in ways):
            side = min(smallest * max(longest / 1920, 1), max(at_most, _SMALLEST))
            hits += self._sweep(pixels, pose, tilt, side)
        return distinct(Detection(h.box, h.votes / (h.votes + 3), tilt=h.tilt) for h in hits)

    def check(self, image: Image, candidate: Detection) -> Detection | None:
        front = self._look(image, candidate.box, _FRONT, candidate.tilt)
        if not front.votes and self._side(image, candidate.box).votes < _ENOUGH:
            return None
        return self._judge(image, candidate.box, front)

    def again(self, image: Image, expected: Detection, quick: bool = False) -> Detection | None:
        box = expected.box
        front = self._look(image, box, _FRONT, expected.tilt)
        if quick and expected.score >= LIKELY:
            hit = front if front.votes >= _ENOUGH else self._side(image, box)
            if hit.votes >= _ENOUGH:
                score = min(expected.score, _BEST_SCORE if hit.votes >= _PLAIN else 0.75)
                return Detection(hit.box, score, tilt=hit.tilt)
        return self._judge(image, box, front, again=True)

    def _judge(self, image: Image, box: Box, front: _Hit, again: bool = False) -> Detection | None:
        """Go on from a first look."""
        tilt = front.tilt
        if front.votes < 1.3 * _PLAIN:
            tilts = [tilt - _TILT_STEP, tilt + _TILT_STEP]
            if abs(tilt) > 1.5 * _TILT_STEP:
                tilts.append(0.0)
            front = _blend([front, *(self._look(image, box, _FRONT, other) for other in tilts)])
        if front.votes >= _PLAIN:
            return Detection(front.box, _BEST_SCORE, tilt=front.tilt)
        second, third = (self._look(image, front.box, pose, front.tilt) for pose in _OPINIONS)
        side = self._side(image, box)
        frontal = sum(math.log1p(hit.votes) for hit in (front, second, third))
        front = _blend([front, second, third])
        best = side if side.votes > front.votes else front
        if not best.votes:
            return None
        # The smaller a face is for its picture, the more windows could have passed by chance.
        size = min(max(math.log(8 * best.box.height / max(image.shape)), -1.8), 0.8)
        evidence = {"frontal": frontal, "profile": math.log1p(side.votes), "size": size}
        score = min(weighed(self.name, evidence, again), _BEST_SCORE)
        return Detection(best.box, score, tilt=best.tilt, evidence=evidence)

    def _side(self, image: Image, box: Box) -> _Hit:
        return max(self._look(image, box, pose, 0.0) for pose in _PROFILES)

    def _sweep(self, pixels: Image, pose: _Pose, tilt: float, smallest: float) -> list[_Hit]:
        """Search the whole picture, shrunk until the smallest face just fills a window."""
        height, width = pixels.shape
        longest = max(width, height)
        view = View(width / 2, height / 2, longest, math.ceil(longest * _SMALLEST / smallest), tilt)
        return self._run(_stretched(view.cut(pixels)), view, pose, 1.2, (_SMALLEST, view.size))

    def _look(self, image: Image, box: Box, pose: _Pose, tilt: float) -> _Hit:
        """Search a close view densely. With no votes, the hit is the place that was asked for."""
        side = 1.45 * math.sqrt(box.area / pose.part.area)
        view = View(*box.centre, max(side, 1.0), 80, tilt)
        hits = self._run(_stretched(grey(view.cut(image))), view, pose, 1.1, (45, 68))
        return max(hits, default=_Hit(0, box, tilt))

    def _run(
        self, pixels: Image, view: View, pose: _Pose, step: float, sides: tuple[int, int]
    ) -> list[_Hit]:
        if pose.mirrored:
            pixels = cast(Image, cv2.flip(pixels, 1))
        least, most = sides
        cascade = self._cascades[pose.cascade]
        squares, votes = cascade.detectMultiScale2(pixels, step, 1, 0, (least, least), (most, most))
        hits = []
        for (x, y, side, _), count in zip(np.asarray(squares).tolist(), votes, strict=True):
            square = view.box(Box(view.size - x - side if pose.mirrored else x, y, side, side))
            hits.append(_Hit(int(count), face_in(square, view.angle, pose.part), view.angle))
        return hits


def _stretched(pixels: Image) -> Image:
    """At full contrast, since the cascades pass over dim windows."""
    return cast(Image, cv2.normalize(pixels, pixels, 0, 255, cv2.NORM_MINMAX))


def _blend(hits: list[_Hit]) -> _Hit:
    """The mean of several looks at one face, weighted by votes; it has the best one's votes."""
    votes = [hit.votes for hit in hits]
    if not any(votes):
        return hits[0]
    mean = np.average([(*hit.box, hit.tilt) for hit in hits], axis=0, weights=np.square(votes))
    *box, tilt = mean.tolist()
    return _Hit(max(votes), Box(*box), tilt)
