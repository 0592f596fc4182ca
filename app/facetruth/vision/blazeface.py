"""Google's full-range BlazeFace detector."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from facetruth.labels import Box, Image
from facetruth.labels.overlap import ious
from facetruth.vision.detection import Detection, Eyes, chance, closest, distinct, roll
from facetruth.vision.network import Network
from facetruth.vision.views import View

_SIZE = 192
_GRID = 48
_LEAST_LOGIT = -2.0
_SMALLEST = 10
"""The smallest face that the network finds well, in its own pixels."""


class BlazeFace:
    """Its detections carry the network's own score, and no mesh."""

    name = "BlazeFace"

    def __init__(self, path: Path) -> None:
        self._network = Network(path, low=-1)

    def detect(self, image: Image, smallest: float) -> list[Detection]:
        """Faces from about `smallest` pixels up."""
        views = _tiles(image.shape[1], image.shape[0], smallest * _SIZE / _SMALLEST)
        return distinct(face for view in views for face in self.look(image, view))

    def near(self, image: Image, box: Box, eyes: Eyes | None = None) -> Detection | None:
        return closest(self.look(image, View.about(box, 3.5, _SIZE, roll(eyes))), box)

    def look(self, image: Image, view: View) -> list[Detection]:
        """One run of the network on a view of 192 pixels."""
        raw, scores = self._network(view.cut(image))
        logits = scores.ravel()
        cells = np.flatnonzero(logits > _LEAST_LOGIT)
        cells = cells[np.argsort(-logits[cells])]
        rows = raw[0, cells, :8].astype(np.float64).reshape(-1, 4, 2)  # centre, size, two eyes
        anchors = (np.column_stack([cells % _GRID, cells // _GRID]) + 0.5) * (_SIZE / _GRID)
        rows[:, [0, 2, 3]] += anchors[:, None]
        boxes = np.hstack([rows[:, 0] - rows[:, 1] / 2, rows[:, 1]])
        weights = 1 / (1 + np.exp(-logits[cells]))
        overlapping = ious(boxes[:, None], boxes[None]) > 0.3
        free = np.ones(len(cells), bool)
        found = []
        for best in np.flatnonzero(overlapping.diagonal()):
            if free[best]:
                share = weights * (overlapping[best] & free)
                free &= ~overlapping[best]
                centre, size, left, right = (rows.T @ share / share.sum()).T.tolist()
                box = view.box(Box.centred(*centre, *size))
                score = chance(float(logits[cells[best]]))
                found.append(Detection(box, score, (view.point(left), view.point(right))))
        return found


def _tiles(width: int, height: int, finest: float) -> Iterator[View]:
    """The whole picture, then overlapping squares that get smaller down to about `finest`."""
    side = float(max(width, height))
    yield View(width / 2, height / 2, side, _SIZE)
    while side > 1.3 * finest:
        side = max(finest, side / 3.5)
        for cy in _centres(height, side):
            for cx in _centres(width, side):
                yield View(cx, cy, side, _SIZE)


def _centres(length: int, side: float) -> list[float]:
    if length <= side * 1.05:
        return [length / 2]
    count = math.ceil((length - side) / (side * 0.8)) + 1
    return [side / 2 + (length - side) * step / (count - 1) for step in range(count)]
