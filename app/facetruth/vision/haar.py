"""OpenCV's Haar cascades: the engine that needs no download."""

import math
from pathlib import Path
from typing import cast

import cv2

from facetruth.labels import Box, Image
from facetruth.vision.detection import (
    LIKELY,
    Detection,
    Engine,
    Eyes,
    chance,
    closest,
    distinct,
    roll,
)
from facetruth.vision.views import View


def load_cascade(name: str) -> cv2.CascadeClassifier:
    """Load one of OpenCV's cascades, from memory since it cannot open every path."""
    text = (Path(cv2.__file__).parent / "data" / f"haarcascade_{name}.xml").read_text("utf-8")
    storage = cv2.FileStorage(text, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
    cascade = cv2.CascadeClassifier()
    cascade.read(storage.getFirstTopLevelNode())
    return cascade


def grey(image: Image) -> Image:
    return cast(Image, cv2.cvtColor(image, cv2.COLOR_RGB2GRAY))


class HaarEyes:
    """Finds the eyes in a face's box."""

    def __init__(self) -> None:
        self._cascade = load_cascade("eye")

    def find(self, image: Image, box: Box) -> Eyes | None:
        view = View.about(box, 1.0, 128)
        upper = grey(view.cut(image))[16:84]
        found, votes = self._cascade.detectMultiScale2(upper, 1.1, 2, 0, (20, 20), (44, 44))
        centres = [(x + w / 2, 16 + y + h / 2) for x, y, w, h in found]
        pairs = [
            (left_votes + right_votes, left, right)
            for left, left_votes in zip(centres, votes, strict=True)
            for right, right_votes in zip(centres, votes, strict=True)
            if 28 < right[0] - left[0] < 66 and abs(roll((left, right))) < math.radians(30)
        ]
        if not pairs:
            return None
        _, left, right = max(pairs)
        return view.point(left), view.point(right)


class HaarEngine(Engine):
    name = "Haar"

    def __init__(self) -> None:
        self._front = load_cascade("frontalface_alt2")

    def detect(self, image: Image, least: float = LIKELY) -> list[Detection]:
        return distinct(face for face in self._run(grey(image), 20) if face.score >= least)

    def near(self, image: Image, box: Box, eyes: Eyes | None = None) -> Detection | None:
        view = View.about(box, 1.8, 56, roll(eyes))
        found = self._run(grey(view.cut(image)), 22)
        return closest((Detection(view.box(face.box), face.score) for face in found), box)

    def _run(self, pixels: Image, smallest: int) -> list[Detection]:
        found, votes = self._front.detectMultiScale2(pixels, 1.1, 1, 0, (smallest, smallest))
        return [
            Detection(
                Box(float(x + 0.09 * w), float(y), float(0.82 * w), float(1.05 * h)),
                chance(2 * math.log(count / 4)),
            )
            for (x, y, w, h), count in zip(found, votes, strict=True)
        ]
