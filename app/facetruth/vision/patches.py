"""What the pixels alone say about a face: where it went, and whether it looks the same."""

import math
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from facetruth.labels import Box, Image
from facetruth.vision.views import View

Colours: TypeAlias = NDArray[np.float32]

_PATCH, _REACH = 24, 20
"""A face is matched at 24 pixels across, up to 20 of those away."""
_SIDE = _PATCH + 2 * _REACH
_STEPS = np.arange(-_REACH, _REACH + 1) / _REACH
_FAR = (0.15 * np.hypot(*np.meshgrid(_STEPS, _STEPS))).astype(np.float32)
"""Taken off distant matches, so that the nearer of two like faces wins."""


class Shift(NamedTuple):
    """A movement in pixels; `match` is the correlation of the pixels before and after."""

    dx: float
    dy: float
    match: float


def shift(before: Image, after: Image, box: Box) -> Shift:
    """How the content of a box moved from one frame to the next."""
    view = View(*box.centre, max(math.sqrt(box.area), 4.0) * _SIDE / _PATCH, _SIDE)
    old, new = (cv2.cvtColor(view.cut(image), cv2.COLOR_RGB2GRAY) for image in (before, after))
    patch = old[_REACH:-_REACH, _REACH:-_REACH]
    if cv2.meanStdDev(patch)[1].item() < 1:
        return Shift(0.0, 0.0, 0.0)
    matches = cv2.matchTemplate(new, patch, cv2.TM_CCOEFF_NORMED)
    x, y = cv2.minMaxLoc(matches - _FAR)[3]
    centre = np.full((1, 2), (_SIDE - 1) / 2, np.float32)
    coarse = centre + np.array([x - _REACH, y - _REACH], np.float32)
    fine, found, _ = cv2.calcOpticalFlowPyrLK(
        old,
        new,
        centre,
        coarse.copy(),
        winSize=(_PATCH - 3, _PATCH - 3),
        maxLevel=0,
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )
    end = fine if found.item() and np.abs(fine - coarse).max() < 1 else coarse
    dx, dy = ((end - centre)[0] * view.scale).tolist()
    return Shift(dx, dy, float(matches[y, x]))


def colours(image: Image, box: Box) -> Colours:
    """Histograms of the hair, the face and the clothes, which tell people in a scene apart."""
    cx, cy = box.centre
    pixels = View(cx, cy + 0.35 * box.height, 2.2 * max(box.height, 1.0), 32).cut(image)[:, 10:22]
    counts = [
        cv2.calcHist([band], [0, 1, 2], None, [6, 6, 6], [1, 256] * 3).ravel()
        for band in (pixels[:7], pixels[7:18], pixels[20:])
    ]
    return np.array([count / max(count.sum(), 1) for count in counts], np.float32)


def likeness(a: Colours, b: Colours) -> float:
    """From 0 to 1, over the parts that were inside the picture both times."""
    shared = int((a.any(axis=1) & b.any(axis=1)).sum())
    return float(np.sqrt(a * b).sum()) / shared if shared else 1.0
