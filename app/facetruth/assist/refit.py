"""The machine's shapes and pose for a face, whoever found it."""

import math
from dataclasses import replace

import numpy as np

from facetruth.labels import Box, Ellipse, Face, Image, Kind, Landmarks, Mark, Shape, machine_mark
from facetruth.labels.handles import SMALL_FACE, is_small
from facetruth.labels.schemes import CFP30, IBUG68
from facetruth.labels.schemes import scheme as named_scheme
from facetruth.vision import skin
from facetruth.vision.detection import Detection, Engine, roll
from facetruth.vision.ellipses import inscribed, place_ellipse, tilt_of
from facetruth.vision.engines import open_engine
from facetruth.vision.haar import HaarEyes
from facetruth.vision.landmarks import place_landmarks
from facetruth.vision.neural import NeuralEngine
from facetruth.vision.pose import pose_of, yaw_of
from facetruth.vision.skin_engine import SkinDetection, SkinEngine

TRUSTED = 0.3
"""The score from which a face on a still is proposed, and no longer a guess."""
_SAME_FACE = 0.35
_CLEAR_MESH = 5.0
_UNMESHED, _UNSTEADY = -1.9, -15.0
"""What each adds to the log odds that an ellipse is right; see `benchmarks/fit/constants.py`."""
_PLAIN, _SAME_BOX, _LEVEL = 0.9, 0.8, 0.15
"""The score, IoU and tilt with which one run of the mesh is as good as a fresh search."""


def face_box(face: Face) -> Box:
    """Forehead to chin, from whichever shape a face has, a person's for choice."""
    shape = _surest(face)
    x, y, width, height = shape.bounds
    if isinstance(shape, Box):
        return shape
    if isinstance(shape, Ellipse):
        return Box(x + 0.04 * width, y + 0.14 * height, 0.92 * width, 0.86 * height)
    if shape.scheme == CFP30:  # half a face: the other half lies beyond the nose
        missing = max(0.95 * height - width, 0)
        x -= missing * (shape.points[21][0] < shape.points[0][0])
        width += missing
    elif shape.scheme != IBUG68 and len(shape.points) < 20:  # only eyes, nose and mouth
        side = max(width, height)
        return Box.centred(*shape.bounds.centre, 1.8 * side, 2.3 * side)
    return Box(x, y - 0.22 * height, width, 1.22 * height)


def _surest(face: Face) -> Shape:
    return max(face.marks, key=lambda mark: mark.state.by_person).shape


def _tilt(face: Face) -> float:
    shape = _surest(face)
    if isinstance(shape, Ellipse):
        return tilt_of(shape)
    if isinstance(shape, Landmarks) and shape.scheme == IBUG68:
        return roll((shape.points[36], shape.points[45]))
    return 0.0


class Fitter:
    """An engine with the tables that turn its detections into shapes. One for each thread."""

    def __init__(self, engine: Engine | str = "auto") -> None:
        self.engine = engine = open_engine(engine) if isinstance(engine, str) else engine
        self._mesh = engine.mesh if isinstance(engine, NeuralEngine) else None
        self._eyes: HaarEyes | None = None

    def locate(self, image: Image, face: Face) -> Detection:
        """What the engine sees where a face is known to be; at worst its box, with a score of 0."""
        box, tilt = face_box(face), _tilt(face)
        given = Detection(box, 0.0, tilt=tilt)
        if isinstance(self.engine, SkinEngine):
            return replace(given, score=1.0)
        if known := self._in_own_box(image, face):
            return known
        found = self.engine.again(image, given)
        if found is None or found.box.iou(box) < _SAME_FACE:
            found = given
        if self._mesh is None:
            return found
        if found.mesh is None:
            eyes = (0.0, 0.0), (math.cos(tilt), math.sin(tilt))
            fit = self._mesh.fit(image, box, eyes)
        else:
            fit = self._mesh.refit(image, found.mesh)
        if fit.logit > 0 and fit.box.iou(box) >= _SAME_FACE:
            score = max(found.score, 0.8 if fit.logit > _CLEAR_MESH else TRUSTED)
            return fit.detection(score)
        return found

    def _in_own_box(self, image: Image, face: Face) -> Detection | None:
        """A face that the machine has plainly detected, as on video, needs no detector again."""
        mark = face.box
        if not (self._mesh and mark and mark.shape is _surest(face)):
            return None
        if mark.state.by_person or mark.score < _PLAIN:
            return None
        fit = self._mesh.fit(image, mark.shape, passes=1)
        if fit.logit > 0 and abs(roll(fit.eyes)) > _LEVEL:
            fit = self._mesh.refit(image, fit.points)
        plain = fit.logit > _CLEAR_MESH and fit.box.iou(mark.shape) > _SAME_BOX
        return fit.detection(mark.score) if plain else None

    def mark(self, image: Image, found: Detection, kind: Kind, scheme: str = IBUG68) -> Mark[Shape]:
        """A shape, doubted for its own sake or for the face's, whichever is worse."""
        shape: Shape = found.box
        doubt, reason, score = 0.0, "", found.score
        if kind is Kind.ELLIPSE and isinstance(self.engine, SkinEngine):
            shape, doubt, reason = _skin_ellipse(image, found)
        elif kind is Kind.ELLIPSE:
            shape, doubt, reason, score = self._ellipse(image, found)
        elif kind is Kind.LANDMARKS:
            wanted = named_scheme(scheme)
            shape, doubt, reason = place_landmarks(
                image, self._eyed(image, found), wanted, self._mesh
            )
        unsure = float(np.interp(found.score, (0, TRUSTED, 1), (0.9, 0.499, 0)))
        if unsure > doubt:
            doubt, reason = unsure, "may not be a face" if found.score else "no face is seen here"
        return machine_mark(
            shape, doubt, reason * (doubt >= 0.25), round(score, 6), self.engine.name
        )

    def posed(self, image: Image, found: Detection, face: Face) -> Face:
        yaw = round(yaw_of(image, found), 1)
        return face._replace(yaw=yaw, pose=pose_of(yaw))

    def _ellipse(self, image: Image, found: Detection) -> tuple[Ellipse, float, str, float]:
        """The ellipse, its doubt and reason, and a score that allows for how well it fits."""
        ellipse, unsteady = place_ellipse(image, found, self._mesh)
        unmeshed = self._mesh is not None and found.mesh is None
        doubt, reason = max(
            (min(2.5 * unsteady, 0.8), "the outline of the head is unclear"),
            (0.4 * unmeshed, "the face is blurred, hidden or turned away"),
            (0.45 * is_small(ellipse), f"under {SMALL_FACE} px"),
        )
        odds = found.score * math.exp(_UNMESHED * unmeshed + _UNSTEADY * unsteady)
        return ellipse, doubt, reason, odds / (odds + 1 - found.score)

    def _eyed(self, image: Image, found: Detection) -> Detection:
        if found.eyes or self._mesh:
            return found
        self._eyes = self._eyes or HaarEyes()
        eyes = self._eyes.find(image, found.box)
        return replace(found, eyes=eyes, tilt=roll(eyes)) if eyes else found


def _skin_ellipse(image: Image, found: Detection) -> tuple[Ellipse, float, str]:
    region = found.region if isinstance(found, SkinDetection) else skin.in_box(image, found.box)
    if region:
        return region.ellipse, region.doubt, region.reason
    return inscribed(found.box), 0.9, skin.why_none(image, found.box)
