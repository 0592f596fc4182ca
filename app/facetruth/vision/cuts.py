"""Telling a cut between two shots from motion and changing light within one."""

from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from facetruth.labels import Image

Signature: TypeAlias = NDArray[np.uint8]
"""A few kilobytes that stand for a frame."""

_WIDTH, _HEIGHT = 64, 48


def signature(image: Image) -> Signature:
    sampled = cv2.resize(image, (2 * _WIDTH, 2 * _HEIGHT))
    return np.asarray(cv2.resize(sampled, (_WIDTH, _HEIGHT), interpolation=cv2.INTER_AREA))


def is_cut(before: Signature, after: Signature) -> bool:
    """Whether two neighbouring frames, in either order, belong to different shots."""
    return cv2.norm(before, after, cv2.NORM_L1) / before.size > 30
