"""Aligned faces, and the HoG and LBP descriptions of the patches around their 30 points."""

from typing import NamedTuple, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray
from skimage.feature import local_binary_pattern

from facetruth.labels import Floats, Image, Pose
from facetruth.labels.schemes import CFP30, scheme

Singles: TypeAlias = NDArray[np.float32]

SIDE = 176
"""The width and height of an aligned face."""
_ANCHORS = {  # where the eye, the base of the nose and the chin go, as x + iy
    Pose.FRONTAL: np.array([66 + 66j, 88 + 97j, 88 + 147j]),
    Pose.PROFILE: np.array([108 + 66j, 128 + 97j, 119 + 147j]),
}
_EYE, _NOSE_BASE, _CHIN, _EAR, _BRIDGE = slice(12, 18), 22, 8, 0, 18
_LEFT_OF_68 = np.r_[0:9, 17, 19, 21, 36:42, 27:31, 33, 32, 31, 48, 51, 62, 57, 66]
_RIGHT_OF_68 = np.r_[16:7:-1, 26, 24, 22, 45:41:-1, 47, 46, 27:31, 33:36, 54, 51, 62, 57, 66]

CELL = 8
HOG_PATCHES = (10, 15, 30, 50)
LBP_PATCHES = (10, 15, 30, 50, 100)
_LBP_SAMPLES = 16
_LBP_CODES = _LBP_SAMPLES * (_LBP_SAMPLES - 1) + 3


class Aligned(NamedTuple):
    """A face of a fixed size, its labelled half on the left, and its points on that image."""

    image: Image
    points: Floats

    @property
    def grey(self) -> NDArray[np.uint8]:
        return np.asarray(cv2.cvtColor(self.image, cv2.COLOR_RGB2GRAY), np.uint8)


def half_face(points: Floats, pose: Pose) -> Floats:
    """CFP's 30 points in frontal order, from those or from the visible half of iBUG's 68."""
    if len(points) == 30:
        return points[scheme(CFP30).order(points.tolist())]
    left, right = points[_LEFT_OF_68], points[_RIGHT_OF_68]
    widths = [np.linalg.norm(half[_EAR] - half[_BRIDGE]) for half in (left, right)]
    return right if pose is Pose.PROFILE and widths[1] > widths[0] else left


def align(image: Image, points: Floats, pose: Pose) -> Aligned:
    """Turn, scale and shift a face so that three of its points lie nearest their fixed places."""
    at = points @ np.array([1, 1j]) - (0.5 + 0.5j)  # OpenCV counts from the first pixel's centre
    if ((at[_EAR] - at[_BRIDGE]) * np.conj(at[_CHIN] - at[_BRIDGE])).imag < 0:
        image, at = np.asarray(cv2.flip(image, 1), np.uint8), image.shape[1] - 1 - np.conj(at)
    source, target = np.array([at[_EYE].mean(), at[_NOSE_BASE], at[_CHIN]]), _ANCHORS[pose]
    spread = source - source.mean()
    if not 1 <= np.linalg.norm(spread) <= 2 * max(image.shape):
        raise ValueError("the points of the eye, the nose and the chin do not outline a face")
    turn = np.vdot(spread, target) / np.vdot(spread, spread)
    shift = target.mean() - turn * source.mean()
    at = turn * at + shift
    while (
        abs(turn) < 0.6 and min(image.shape[:2]) > 1
    ):  # warping alone would alias a large photograph
        image, turn = np.asarray(cv2.pyrDown(image), np.uint8), turn * 2
    matrix = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
    face = cv2.warpAffine(image, matrix, (SIDE, SIDE), borderMode=cv2.BORDER_REPLICATE)
    return Aligned(np.asarray(face, np.uint8), np.column_stack([at.real, at.imag]))


def _corners(face: Aligned, side: int) -> list[list[int]]:
    """The top-left pixel of the patch around each point, moved inside the image if need be."""
    corners: list[list[int]] = (
        np.clip(face.points - side / 2 + 1, 0, SIDE - side).astype(int).tolist()
    )
    return corners


def gradient_histograms(window: int, block: int, cell: int, bins: int) -> cv2.HOGDescriptor:
    """OpenCV's HoG over signed gradients, for square windows, blocks and cells."""
    return cv2.HOGDescriptor(
        (window, window),
        (block, block),
        (block, block),
        (cell, cell),
        bins,
        _gammaCorrection=True,
        _signedGradient=True,
    )


def hog(face: Aligned) -> Singles:
    """Histograms of gradients, with each patch rounded to whole cells."""
    parts = []
    for patch in HOG_PATCHES:
        side = round(patch / CELL) * CELL
        histograms = gradient_histograms(side, min(side, 2 * CELL), CELL, 18)
        parts.append(histograms.compute(face.grey, locations=_corners(face, side)))
    return np.sqrt(np.concatenate(parts, dtype=np.float32))


def lbp(face: Aligned) -> Singles:
    """Histograms of uniform local binary patterns of radius 1."""
    codes = local_binary_pattern(face.grey, _LBP_SAMPLES, 1, "nri_uniform").astype(np.intp)
    shares = [
        np.bincount(codes[y : y + side, x : x + side].ravel(), minlength=_LBP_CODES) / side**2
        for side in LBP_PATCHES
        for x, y in _corners(face, side)
    ]
    return np.sqrt(np.concatenate(shares, dtype=np.float32))
