"""Telling a cut between two shots from motion and changing light within one.

Within a shot, each part of a frame is found nearby in the next, whatever the light does.
"""

from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from facetruth.labels import Image

Signature: TypeAlias = NDArray[np.uint8]
"""Three kilobytes that stand for a frame."""

_WIDTH, _HEIGHT = 64, 48
_BLOCK, _REACH = 16, 8
_LIFT_SHADOWS = (np.sqrt(np.arange(256) / 255) * 255).astype(np.uint8)
_FLAT = 2.0
"""The spread of grey levels under which a block shows nothing."""
_SAME_SHOT = 0.62


def signature(image: Image) -> Signature:
    sampled = cv2.cvtColor(cv2.resize(image, (4 * _WIDTH, 4 * _HEIGHT)), cv2.COLOR_RGB2GRAY)
    small = cv2.resize(sampled, (_WIDTH, _HEIGHT), interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.LUT(small, _LIFT_SHADOWS))


def is_cut(before: Signature, after: Signature) -> bool:
    """Whether two neighbouring frames, in either order, belong to different shots."""
    a, b = before - before.mean(), after - after.mean()
    if (a * b).sum() > 0.9 * np.sqrt((a * a).sum() * (b * b).sum()):
        return False
    return (_found_again(before, after) + _found_again(after, before)) / 2 < _SAME_SHOT


def _found_again(source: Signature, target: Signature) -> float:
    """How well the blocks of one frame match near their place in the other, up to 1."""
    matches = []
    for y in range(0, _HEIGHT, _BLOCK):
        for x in range(0, _WIDTH, _BLOCK):
            block = source[y : y + _BLOCK, x : x + _BLOCK]
            if cv2.meanStdDev(block)[1].item() > _FLAT:
                rows = slice(max(y - _REACH, 0), y + _BLOCK + _REACH)
                around = target[rows, max(x - _REACH, 0) : x + _BLOCK + _REACH]
                matches.append(cv2.matchTemplate(around, block, cv2.TM_CCOEFF_NORMED).max())
    return float(np.mean(matches)) if matches else 1.0
