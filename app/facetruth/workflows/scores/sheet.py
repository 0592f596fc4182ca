"""Drawing a comparison: the truth in solid green, and each result in its own dashes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np

from facetruth.labels import Box, Image, Landmarks, Point, Shape
from facetruth.workflows.charts import ERROR_LINE, TRUTH_STYLE, LineStyle
from facetruth.workflows.overlay import outlines
from facetruth.workflows.scores.evaluation import Drawing

BLANK = 58
"""The grey that stands for a missing picture."""
_MAX_DASHES = 2000


class Sheet:
    """A picture that shows `view` of the frame, drawn on in the frame's coordinates."""

    def __init__(self, pixels: Image, view: Box, width: int = 2) -> None:
        self.pixels, self._view = pixels, view
        self._scale = pixels.shape[1] / view.width
        self._width = max(width, round(min(pixels.shape[:2]) / 300))

    def line(self, points: Sequence[Point], style: LineStyle, width: int = 0) -> None:
        width = width or self._width
        places = (np.array(points) - self._view[:2]) * self._scale - 0.5
        pieces = _dashes(places, np.array(style.dashes) * (width + 1)) if style.dashes else [places]
        fixed = [(piece.clip(-1e5, 1e5) * 16).round().astype(np.int32) for piece in pieces]
        cv2.polylines(self.pixels, fixed, False, style.rgb, width, cv2.LINE_AA, 4)

    def shape(self, shape: Shape, style: LineStyle) -> None:
        if not self._view.overlap(shape.bounds):  # as for most of a crowd, around one failure
            return
        for line in outlines(shape):
            self.line(line, style, self._width // 2 if isinstance(shape, Landmarks) else 0)

    def comparison(
        self, truth: Sequence[Shape], results: Sequence[tuple[Drawing, LineStyle]]
    ) -> None:
        for shape in truth:
            self.shape(shape, TRUTH_STYLE)
        for drawing, style in reversed(results):
            for shape in drawing.shapes:
                self.shape(shape, style)
            for line in drawing.lines:
                self.line(line, ERROR_LINE, 1)


def _dashes(points: np.ndarray, pattern: np.ndarray) -> list[np.ndarray]:
    along = np.r_[0, np.hypot(*np.diff(points, axis=0).T).cumsum()]
    repeats = min(math.ceil(along[-1] / pattern.sum()), _MAX_DASHES)
    edges = np.r_[0, np.tile(pattern, repeats).cumsum()]
    steps = (np.r_[a, along[(along > a) & (along < b)], b] for a, b in list(pairwise(edges))[::2])
    return [
        np.c_[np.interp(s, along, points[:, 0]), np.interp(s, along, points[:, 1])] for s in steps
    ]
