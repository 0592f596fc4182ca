"""What is kept of a picture to recognise its copies, and the weighing of one pair.

Interest points find how one picture lies on the other. They cannot tell a copy from another shot
of the same backdrop, or from another picture under the same caption, so the pixels decide.
"""

import io
import math
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from facetruth.labels import Floats, Image

VERSION = 1
"""Stored sketches of another version are not used."""
SIDE = 144
"""Interest points are found on the picture scaled to about SIDE × SIDE pixels."""
THUMBNAIL = 96
POINTS = 120
LEAST_MATCHES = 4
LEAST_OVERLAP = 0.4
CELL = 8
LEAST_CELLS = 8
CAPTION = 0.28
"""One horizontal band of this share of the height may differ freely."""
FLAT = (3.0, 7.0)
"""The spread of grey levels under which a cell is only noise: in faint pictures, and in others."""


class Sketch(NamedTuple):
    """`points` holds rows of x, y and angle in degrees on the thumbnail, best first."""

    points: NDArray[np.float32]
    descriptors: NDArray[np.int8]
    thumbnail: NDArray[np.uint8]

    def pack(self) -> bytes:
        head = np.array([len(self.points), *self.thumbnail.shape], "<u2")
        return b"".join(part.tobytes() for part in (head, *self))

    @classmethod
    def unpack(cls, data: bytes) -> "Sketch":
        read = io.BytesIO(data).read
        count, height, width = np.frombuffer(read(6), "<u2").tolist()
        length = _basis().shape[1]
        return cls(
            np.frombuffer(read(count * 12), np.float32).reshape(count, 3),
            np.frombuffer(read(count * length), np.int8).reshape(count, length),
            np.frombuffer(read(), np.uint8).reshape(height, width),
        )


@cache
def _basis() -> NDArray[np.float32]:
    """The slowest waves over SIFT's 4 × 4 × 8 bins: a quarter of the size, and nothing to fit."""
    wave = [np.cos(math.pi * u * (np.arange(4) + 0.5) / 4) for u in range(4)]
    turn = np.arange(8) * math.tau / 8
    harmonics = [(0, np.ones(8))] + [(k, f(k * turn)) for k in (1, 2) for f in (np.cos, np.sin)]
    basis = np.array(
        [
            np.kron(np.kron(wave[u], wave[v]), harmonic)
            for u in range(4)
            for v in range(4)
            for k, harmonic in harmonics
            if u + v + k > 0 and u + v <= (2 if k == 2 else 3) and (k == 1 or max(u, v) < 3)
        ],
        np.float32,
    )
    unit: NDArray[np.float32] = (basis / np.linalg.norm(basis, axis=1, keepdims=True)).T
    return unit


def _scaled(grey: NDArray[np.uint8], side: int) -> NDArray[np.uint8]:
    height, width = grey.shape
    factor = side / math.sqrt(width * height)
    size = [min(max(round(length * factor), 1), side * 8) for length in (width, height)]
    method = cv2.INTER_AREA if factor < 1 else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(grey, size, interpolation=method), np.uint8)


def sketch(image: Image) -> Sketch:
    grey = _scaled(np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), np.uint8), SIDE)
    gain = 60 / max(float(grey.std()), 6)  # so that faded copies give the same points
    sift = cv2.SIFT.create(nfeatures=POINTS * 2, contrastThreshold=0.03 / gain, sigma=1.6)
    found, raw = sift.detectAndCompute(grey, None)
    thumbnail = _scaled(grey, THUMBNAIL)
    if not found:
        empty = np.zeros((0, _basis().shape[1]), np.int8)
        return Sketch(np.zeros((0, 3), np.float32), empty, thumbnail)
    rows = np.array([(*p.pt, p.angle, p.response * p.size) for p in found], np.float32)
    best = _spread(rows[:, :2] / grey.shape[::-1], rows[:, 3])[:POINTS]
    points = rows[best, :3]
    points[:, :2] = (points[:, :2] + 0.25) * np.divide(thumbnail.shape, grey.shape)[::-1] - 0.5
    root = np.sqrt(raw[best] / np.maximum(raw[best].sum(axis=1, keepdims=True), 1))
    return Sketch(points, np.clip(root @ _basis() * 256, -127, 127).astype(np.int8), thumbnail)


def _spread(places: Floats, strengths: NDArray[np.float32]) -> NDArray[np.intp]:
    """Order points by strength within each of 3 × 4 regions, so a caption cannot take them all."""
    region = (places * (3, 4)).astype(int) @ (4, 1)
    order = np.lexsort((-strengths, region))
    rank = np.arange(len(order)) - np.searchsorted(region[order], region[order])
    return order[np.lexsort((-strengths[order], rank))]


def likeness(a: Sketch, b: Sketch) -> float:
    """The share of what two pictures both show that is the same; 0 if they don't line up."""
    if np.array_equal(a.thumbnail, b.thumbnail):
        return 1.0
    if min(len(a.points), len(b.points)) < LEAST_MATCHES:
        return 0.0
    matcher = cv2.BFMatcher(cv2.NORM_L2, crossCheck=True)
    matches = matcher.match(a.descriptors.astype(np.float32), b.descriptors.astype(np.float32))
    pairs = np.array([(m.queryIdx, m.trainIdx) for m in matches])
    here, there = a.points[pairs[:, 0]], b.points[pairs[:, 1]]
    best = 0.0
    for _ in range(2):  # the layout with most matches may be a shared caption's
        placed = _place(here, there)
        if placed is None:
            break
        matrix, fitting = placed
        best = max(best, _same_share(a.thumbnail, b.thumbnail, matrix))
        here, there = here[~fitting], there[~fitting]
    return best


def _place(
    here: NDArray[np.float32], there: NDArray[np.float32]
) -> tuple[Floats, NDArray[np.bool_]] | None:
    """The map that most matched points follow, and which of them do."""
    turn = (there[:, 2] - here[:, 2]) % 360
    alike = np.abs((turn[:, None] - turn + 180) % 360 - 180) < 15
    if len(turn) < LEAST_MATCHES or alike.sum(axis=1).max() < LEAST_MATCHES:
        return None
    usual = alike[alike.sum(axis=1).argmax()]
    source, target = here[usual, :2].copy(), there[usual, :2].copy()
    matrix, inliers = cv2.estimateAffinePartial2D(
        source, target, ransacReprojThreshold=2.5, maxIters=100
    )
    if matrix is None or inliers.sum() < LEAST_MATCHES:
        return None
    if inliers.sum() >= 2 * LEAST_MATCHES:  # enough to allow for a change of proportions
        stretched, _ = cv2.estimateAffine2D(source, target, ransacReprojThreshold=1, maxIters=200)
        matrix = matrix if stretched is None else stretched
    error = here[:, :2] @ matrix[:, :2].T + matrix[:, 2] - there[:, :2]
    return np.asarray(matrix, np.float64), np.hypot(*error.T) < 2.5


def _same_share(a: NDArray[np.uint8], b: NDArray[np.uint8], matrix: Floats) -> float:
    """Lay `b` over `a`, and compare them cell by cell, whatever their contrast."""
    size, flags = a.shape[::-1], cv2.WARP_INVERSE_MAP
    covered = cv2.warpAffine(np.ones_like(b), matrix, size, flags=flags | cv2.INTER_NEAREST)
    area = float(covered.sum())
    if min(area / a.size, area * abs(np.linalg.det(matrix[:, :2])) / b.size) < LEAST_OVERLAP:
        return 0.0
    laid = cv2.warpAffine(
        b, matrix, size, flags=flags | cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
    )
    left, top, width, height = cv2.boundingRect(covered)
    rows, columns = height // CELL, width // CELL

    def cells(picture: cv2.typing.MatLike) -> NDArray[np.float32]:
        part = picture[top : top + rows * CELL, left : left + columns * CELL].astype(np.float32)
        return (
            part.reshape(rows, CELL, columns, CELL).swapaxes(1, 2).reshape(rows, columns, CELL**2)
        )

    x, y = (cells(cv2.GaussianBlur(p.astype(np.float32), (3, 3), 0.7)) for p in (a, laid))
    x, y = (c - c.mean(axis=2, keepdims=True) for c in (x, y))
    sx, sy = x.std(axis=2), y.std(axis=2)
    spread, shared = np.minimum(sx, sy), cells(covered).min(axis=2) > 0
    if shared.sum() < LEAST_CELLS:
        return 0.0
    telling = shared & (spread > np.clip(np.median(spread[shared]), *FLAT))
    same = telling & ((x * y).mean(axis=2) > 0.9 * sx * sy)
    band = np.ones(max(round(rows * CAPTION), 1))
    agreeing, judged = (c.sum() - np.convolve(c.sum(axis=1), band) for c in (same, telling))
    return float((agreeing / np.maximum(judged, LEAST_CELLS)).max())
