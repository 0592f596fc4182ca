"""Google's full-range BlazeFace detector."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from facetruth.labels import Box, Image
from facetruth.labels.overlap import ious
from facetruth.vision.detection import Detection, Eyes, closest, distinct, face_in, roll
from facetruth.vision.network import Network
from facetruth.vision.scores import chance
from facetruth.vision.views import View, tiles

_SIZE = 192
_GRID = 48
_LEAST_LOGIT = -1.5
_SMALLEST = 12
"""The smallest face that the network finds well, in its own pixels."""
_PART = Box.centred(0.5, 0.46, 0.87, 1.1)


class BlazeFace:
    """Its detections carry the network's own score, and no mesh."""

    name = "BlazeFace"

    def __init__(self, path: Path) -> None:
        self._network = Network(path, low=-1)

    def detect(self, image: Image, smallest: float) -> list[Detection]:
        """Faces from about `smallest` pixels up."""
        views = search_views(image.shape[1], image.shape[0], smallest * _SIZE / _SMALLEST)
        return distinct(face for view in views for face in self.look(image, view))

    def near(
        self, image: Image, box: Box, eyes: Eyes | None = None, wide: bool = False
    ) -> Detection | None:
        """A `wide` look is upright, which suits profiles, whose eyes say little of their tilt."""
        view = View.about(box, 5.0, _SIZE) if wide else View.about(box, 3.5, _SIZE, roll(eyes))
        return closest(self.look(image, view), box)

    @staticmethod
    def boxed(raw: Detection) -> Detection:
        """With a face's box: the network's square leaves out the forehead and takes in the ears."""
        tilt = roll(raw.eyes)
        return replace(raw, box=face_in(raw.box, tilt, _PART), tilt=tilt)

    def look(self, image: Image, view: View, least: float = _LEAST_LOGIT) -> list[Detection]:
        """One run of the network on a view of 192 pixels. `least` is a logit."""
        raw, scores = self._network(view.cut(image))
        logits = scores.ravel()
        cells = np.flatnonzero(logits > least)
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


def search_views(width: int, height: int, finest: float) -> Iterator[View]:
    """The whole picture, then overlapping squares that get smaller down to about `finest`."""
    longest = max(width, height)
    yield View(width / 2, height / 2, longest, _SIZE)
    side = finest
    while side < longest / 1.3:
        yield from (View.about(tile, 1, _SIZE) for tile in tiles(width, height, side, 0.2))
        side *= 3
