"""Skin regions as an engine."""

from dataclasses import dataclass

from facetruth.labels import Box, Image
from facetruth.vision import skin
from facetruth.vision.detection import LIKELY, Detection, Engine, distinct
from facetruth.vision.ellipses import inscribed
from facetruth.vision.haar import HaarEngine

_UNCONFIRMED = 0.25
"""The best score of a region that Haar passed over while it found other faces."""


@dataclass(frozen=True, eq=False)
class SkinDetection(Detection):
    region: skin.SkinRegion | None = None


class SkinEngine(Engine):
    name = "Skin"

    def __init__(self) -> None:
        self._haar = HaarEngine()

    def detect(self, image: Image, least: float = LIKELY) -> list[Detection]:
        """Hands and wood look like skin too, so the boxes that Haar detects come first."""
        boxed = self._haar.detect(image)
        most = _UNCONFIRMED if boxed else 1.0
        regions = (_detection(region, most) for region in skin.whole_image(image))
        return distinct(face for face in (*boxed, *regions) if face.score >= least)

    def candidates(self, image: Image, turn: int | None = None) -> list[Detection]:
        return [_detection(region) for region in skin.whole_image(image)]

    def check(self, image: Image, candidate: Detection) -> Detection:
        return candidate

    def again(self, image: Image, expected: Detection, quick: bool = False) -> Detection | None:
        region = skin.near(image, inscribed(expected.box))
        return _detection(region) if region and _holds(region, expected.box) else None


def _holds(region: skin.SkinRegion, box: Box) -> bool:
    return region.ellipse.bounds.iou(box) > 0.3


def _detection(region: skin.SkinRegion, most: float = 1.0) -> Detection:
    return SkinDetection(region.ellipse.bounds, min(1 - region.doubt, most), region=region)
