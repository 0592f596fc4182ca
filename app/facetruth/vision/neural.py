"""The neural engine: a detector proposes, and the mesh checks each face and fits its box."""

import math
from dataclasses import replace
from typing import NamedTuple

from facetruth.labels import Image
from facetruth.vision.blazeface import BlazeFace
from facetruth.vision.detection import Detection, Engine, closest
from facetruth.vision.mesh import Mesh, MeshFit
from facetruth.vision.scores import log_odds, weighed
from facetruth.vision.yunet import YuNet


class _Limits(NamedTuple):
    """The mesh fails on many profiles, so its logit counts only from `least_presence` up.

    Under the raw score `plain` the detector gets a second look.
    """

    least_presence: float
    plain: float


_LIMITS = {YuNet: _Limits(-1.0, 0.8), BlazeFace: _Limits(-3.0, 0.6)}
_HOPELESS, _FULL_PRESENCE = -6.0, 15.0
_CLEAR = 6.0
"""The mesh's logit from which it can follow a face for a few frames without the detector."""
_SMALLEST = 24
_AGREE = 0.5
"""The IoU from which the mesh and the detector mean the same face."""


class NeuralEngine(Engine):
    def __init__(self, detector: YuNet | BlazeFace, mesh: Mesh | None) -> None:
        self.detector, self.mesh = detector, mesh
        self._limits = _LIMITS[type(detector)]
        self.name = f"{detector.name} + mesh" if mesh else detector.name

    def candidates(self, image: Image, turn: int | None = None) -> list[Detection]:
        longest = max(image.shape)
        smallest = min(longest / 24, _SMALLEST) if turn is None else min(longest / 18, _SMALLEST)
        if turn is not None and turn % 2:
            smallest *= 2
        return [
            self.detector.boxed(face) for face in self.detector.detect(image, max(smallest, 12))
        ]

    def check(self, image: Image, candidate: Detection) -> Detection:
        if not self.mesh:
            return self._judged(image, candidate, None)
        fit = self.mesh.fit(image, candidate.box, candidate.eyes, passes=1)
        if fit.logit > _HOPELESS:
            fit = self.mesh.refit(image, fit.points)
        return self._judged(image, candidate, fit)

    def again(self, image: Image, expected: Detection, quick: bool = False) -> Detection | None:
        fit = None
        if self.mesh and expected.mesh is not None:
            fit = self.mesh.refit(image, expected.mesh)
            if quick and expected.score > 0.9 and fit.logit > _CLEAR:
                face = fit.detection(expected.score)
                if face.box.iou(expected.box) > 0.8:
                    return face
        eyes = expected.eyes if expected.mesh is not None or _frontal(expected) else None
        lost = not expected.score
        found = self.detector.near(image, expected.box, eyes, wide=lost)
        plain = found is not None and found.score >= self._limits.plain
        if found and plain and quick and expected.mesh is None:  # the mesh failed a frame ago
            return self._judged(image, self.detector.boxed(found), None, again=True)
        if not plain and not lost:
            other = self.detector.near(image, expected.box, eyes, wide=True)
            found = closest(filter(None, (found, other)), expected.box)
        if not found:
            return None
        found = self.detector.boxed(found)
        if self.mesh and not (fit and _fits(fit, found)):
            fit = self.mesh.fit(image, found.box, found.eyes, passes=1)
        return self._judged(image, found, fit, again=True)

    def _judged(
        self, image: Image, found: Detection, fit: MeshFit | None, again: bool = False
    ) -> Detection:
        presence = min(max(fit.logit, self._limits.least_presence), _FULL_PRESENCE) if fit else 0.0
        face = fit.detection(found.score) if fit and _fits(fit, found) else found
        evidence = {
            "detector": log_odds(found.score),
            "mesh": presence,
            # A large picture has many small places to be wrong in.
            "small": face.mesh is None and face.box.height < max(image.shape) / 30,
        }
        return replace(face, score=weighed(self.detector.name, evidence, again), evidence=evidence)


def _frontal(face: Detection) -> bool:
    """Whether the eyes are far enough apart to tell the tilt."""
    return face.eyes is not None and math.dist(*face.eyes) > 0.28 * math.sqrt(face.box.area)


def _fits(fit: MeshFit, found: Detection) -> bool:
    return fit.logit > 0 and fit.box.iou(found.box) >= _AGREE
