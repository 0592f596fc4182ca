"""Landmarks for a detected face, in any scheme."""

import math
from typing import NamedTuple

import numpy as np

from facetruth.labels import Image, Landmarks
from facetruth.labels.schemes import CFP30, IBUG68, MESH, Scheme, scheme
from facetruth.vision.closeups import Closeup
from facetruth.vision.detection import Detection
from facetruth.vision.mesh import Mesh
from facetruth.vision.pose import PROFILE, yaw_of
from facetruth.vision.regression import Dots, Frame, dots, rows, table
from facetruth.vision.shape_model import shape_model

MIRROR_68 = [
    *range(16, -1, -1),
    *range(26, 16, -1),
    *range(27, 31),
    *range(35, 30, -1),
    *(45, 44, 43, 42, 47, 46, 39, 38, 37, 36, 41, 40),
    *range(54, 47, -1),
    *range(59, 54, -1),
    *(64, 63, 62, 61, 60, 67, 66, 65),
]
"""The point that each becomes in a mirror."""
_HALF_HIDDEN, _SIDE_ON = 25.0, 40.0
"""The yaws from which CFP's points take the visible half, and the profile's table."""
_GUESS = 0.7


class Placed(NamedTuple):
    shape: Dots
    doubt: float = 0.0
    reason: str = ""


def can_propose(wanted: Scheme) -> bool:
    """Whether the engine knows what a scheme's points mean."""
    return wanted.name in (IBUG68, CFP30) or bool(wanted.base)


def place_landmarks(
    image: Image, face: Detection, wanted: Scheme, mesh: Mesh | None
) -> tuple[Landmarks, float, str]:
    """The points, their doubt, and its reason."""
    shape, doubt, reason = _place(image, face, wanted, mesh)
    return Landmarks.from_array(wanted.name, rows(shape).round(3)), doubt, reason


def _place(image: Image, face: Detection, wanted: Scheme, mesh: Mesh | None) -> Placed:
    if wanted.name in (IBUG68, CFP30):
        closeup = Closeup.of(image, face)
        yaw = yaw_of(closeup.image, closeup.face)
        placed = (_ibug68 if wanted.name == IBUG68 else _cfp30)(closeup, yaw, mesh)
        if mesh is None:
            return Placed(placed.shape, _GUESS, "placed without the face mesh")
        return placed
    if wanted.base == MESH and face.mesh is not None:
        base = Placed(dots(face.mesh))
    elif wanted.base == MESH:
        model = table(IBUG68)
        fitted = _place(image, face, scheme(IBUG68), None)
        base = fitted._replace(
            shape=Frame.fitting(model["mean"], fitted.shape).to_picture(model["mesh_in_mean"])
        )
    elif wanted.base:
        base = _place(image, face, scheme(wanted.base), mesh)
    else:
        return Placed(
            _laid_out(face, wanted), _GUESS, "the scheme says nothing of the face's parts"
        )
    return base._replace(shape=np.array([base.shape[list(own)].mean() for own in wanted.sources]))


def _ibug68(closeup: Closeup, yaw: float, mesh: Mesh | None) -> Placed:
    """The mean of two fits, one in a mirror. Where they differ, both tend to be wrong."""
    model = shape_model(IBUG68)
    direct, mirrored = model.fit(closeup), model.fit(closeup.mirrored(mesh))[MIRROR_68]
    shape = (direct + mirrored) / 2
    if closeup.face.mesh is None:
        return Placed(shape, _GUESS, "the face mesh does not fit this face")
    if abs(yaw) >= PROFILE + 10:
        return Placed(shape, 0.55, "half of the points are hidden in a profile")
    return _judged(shape, direct, mirrored, 0.028)


def _cfp30(closeup: Closeup, yaw: float, mesh: Mesh | None) -> Placed:
    """The tables know the picture's left half of a face, so a face turned left is mirrored."""
    if yaw < -_HALF_HIDDEN:
        closeup = closeup.mirrored(mesh)
    model = shape_model("cfp30-profile" if abs(yaw) >= _SIDE_ON else "cfp30-frontal")
    shape = model.fit(closeup)
    again = closeup.to_picture(model.fine(closeup.grey, closeup.from_picture(shape)))
    return _judged((shape + again) / 2, shape, again, 0.03)


def _judged(shape: Dots, one: Dots, other: Dots, guess_from: float) -> Placed:
    """Doubt from the distance between two fits, as a share of the face's size."""
    size = max(float(np.ptp(rows(shape), axis=0).max()), 1.0)
    doubt = min(0.5 * float(np.abs(one - other).mean()) / size / guess_from, 1.0)
    return Placed(shape, doubt, "the points are uncertain" if doubt > 0.25 else "")


def _laid_out(face: Detection, wanted: Scheme) -> Dots:
    """The scheme's template in the face's box, or else a ring of points to drag into place."""
    ring = np.exp(2j * math.pi * np.arange(wanted.size) / wanted.size) * 0.4j + (0.5 + 0.5j)
    unit = dots(np.array(wanted.template)) if wanted.template else ring
    x, y, width, height = face.box
    return dots(rows(unit) * (width, height) + (x, y))
