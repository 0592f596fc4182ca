"""Google's full-range BlazeFace detector."""

import math
import struct
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from facetruth.labels import Box, Image
from facetruth.labels.overlap import ious
from facetruth.vision.detection import Detection, Eyes, closest, distinct, face_in, roll
from facetruth.vision.network import Network
from facetruth.vision.scores import chance
from facetruth.vision.views import View, tiles

_SIZE = 192
"""The side that the network was trained at. It runs on any whole number of blocks."""
_BLOCK, _CELL = 32, 4
_MOST_SIZES = 16
_LEAST_LOGIT = -1.5
_SMALLEST = 12
"""The smallest face that the network finds well, in its own pixels."""
_PART = Box.centred(0.5, 0.46, 0.87, 1.1)


class BlazeFace:
    """Its detections carry the network's own score, and no mesh."""

    name = "BlazeFace"

    def __init__(self, path: Path) -> None:
        self._network = lru_cache(_MOST_SIZES)(partial(_resized, path.read_bytes()))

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
        """One run of the network. A view of another size than 192 is of the whole picture."""
        pixels, (top, left) = view.cut(image), (0, 0)
        if view.size != _SIZE:
            top, left = (_spare(view, length) for length in image.shape[:2])
            pixels = pixels[top : view.size - top, left : view.size - left]
        raw, scores = self._network(*pixels.shape[:2])(pixels)
        logits = scores.ravel()
        cells = np.flatnonzero(logits > least)
        cells = cells[np.argsort(-logits[cells])]
        rows = raw[0, cells, :8].astype(np.float64).reshape(-1, 4, 2)  # centre, size, two eyes
        down, across = np.divmod(cells, pixels.shape[1] // _CELL)
        anchors = (np.column_stack([across, down]) + 0.5) * _CELL + (left, top)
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


def _resized(content: bytes, height: int, width: int) -> Network:
    """Only three layers that enlarge know the size: each has it as eight bytes, in the file."""
    patched = bytearray(content)
    for stride in (4, 8, 16):
        at = content.index(struct.pack("<3i", 8, _SIZE // stride, _SIZE // stride))
        struct.pack_into("<3i", patched, at, 8, height // stride, width // stride)
    return Network(bytes(patched), -1, height, width)


def _spare(view: View, length: int) -> int:
    """The pixels that can be cut from both ends of a view, centred on a picture of this length."""
    return max(view.size - _BLOCK * math.ceil(length / view.scale / _BLOCK - 1e-6), 0) // 2


def search_views(width: int, height: int, finest: float) -> Iterator[View]:
    """The whole picture, then overlapping squares that get smaller down to about `finest`."""
    longest = max(width, height)
    yield View(width / 2, height / 2, longest, _SIZE)
    side = finest
    while side < longest / 1.3:
        yield from (View.about(tile, 1, _SIZE) for tile in tiles(width, height, side, 0.2))
        side *= 3
