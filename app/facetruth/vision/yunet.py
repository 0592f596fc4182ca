"""OpenCV's YuNet detector."""

import math
from dataclasses import replace
from itertools import count, product
from pathlib import Path

import cv2
import numpy as np

from facetruth.labels import Box, Image
from facetruth.vision.detection import Detection, Eyes, closest, distinct, roll
from facetruth.vision.network import hushed
from facetruth.vision.views import View, shrink

_LEAST_SCORE = 0.3
_SMALLEST, _LARGEST = 21, 200
"""The faces that the network finds well, in its own pixels."""
_TILE, _SHARED = 704, 96
"""Larger pictures are searched in overlapping parts, which bounds the memory."""


def _spans(length: int) -> list[slice]:
    """The fewest parts of one length that cover a side, each no longer than it must be."""
    parts = max(math.ceil((length - _SHARED) / (_TILE - _SHARED)), 1)
    side = min(32 * math.ceil((length + (parts - 1) * _SHARED) / parts / 32), length)
    starts = (n * (length - side) // max(parts - 1, 1) for n in range(parts))
    return [slice(start, start + side) for start in starts]


class YuNet:
    """Its detections carry the network's own score, and no mesh."""

    name = "YuNet"

    def __init__(self, path: Path) -> None:
        self._content = np.frombuffer(path.read_bytes(), np.uint8)
        self._networks: dict[int, cv2.FaceDetectorYN] = {}

    def detect(self, image: Image, smallest: float) -> list[Detection]:
        """Faces from about `smallest` pixels up."""
        height, width = image.shape[:2]
        scale = min(_SMALLEST / smallest, 1.0)
        found = []
        for level in count(1):
            pixels = shrink(image, max(round(width * scale), 1), max(round(height * scale), 1))
            for down, across in product(*map(_spans, pixels.shape[:2])):
                for row in self._run(pixels[down, across], level):
                    x, y, w, h, x0, y0, x1, y1 = (value / scale for value in row[:8])
                    face = Detection(Box(x, y, w, h), row[14], ((x0, y0), (x1, y1)))
                    found.append(face.moved(across.start / scale, down.start / scale))
            if min(pixels.shape[:2]) <= _LARGEST:
                break
            scale /= 4
        return distinct(found)

    def near(
        self, image: Image, box: Box, eyes: Eyes | None = None, wide: bool = False
    ) -> Detection | None:
        """A `wide` look costs more, and finds some faces that the usual one does not."""
        margin, size = (2.8, 160) if wide else (2.0, 96)
        return closest(self.look(image, View.about(box, margin, size, roll(eyes))), box)

    @staticmethod
    def boxed(raw: Detection) -> Detection:
        """With its tilt. The network's box already follows the definition."""
        return replace(raw, tilt=roll(raw.eyes))

    def look(self, image: Image, view: View) -> list[Detection]:
        """One run of the network on a view, best a multiple of 32 pixels across."""
        return [
            Detection(view.box(Box(x, y, w, h)), score, (view.point((a, b)), view.point((c, d))))
            for x, y, w, h, a, b, c, d, *_, score in self._run(view.cut(image), -view.size)
        ]

    def _run(self, pixels: Image, use: int) -> list[list[float]]:
        """A change of input size is slow, so each level and each view size has its own network."""
        size = pixels.shape[1], pixels.shape[0]
        if use not in self._networks:
            with hushed():
                self._networks[use] = cv2.FaceDetectorYN.create(
                    "onnx", self._content, np.empty(0, np.uint8), size, _LEAST_SCORE
                )
        network = self._networks[use]
        network.setInputSize(size)
        _, rows = network.detect(cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR))
        if rows is None:
            return []
        return [row for row in rows.tolist() if 1 < row[2] < 1e5 and 1 < row[3] < 1e5]
