"""FDDB's discrete and continuous ROC, with the official evaluator's pixel counting.

Coordinates here are as they stand in FDDB's files.
"""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np

from facetruth.labels import Box, Ellipse, Floats, Image
from facetruth.scoring.boxes import Ints
from facetruth.scoring.fddb_matching import Matcher

Region: TypeAlias = Box | Ellipse
HIT_IOU = 0.5
"""A hit has more than this."""
_LARGEST = 30_000
"""The largest radius that OpenCV's fixed-point drawing can take."""


class Match(NamedTuple):
    detection: int
    iou: float


@dataclass(frozen=True)
class ImageScore:
    """One image. `links` holds, for each detection, its IoU with each face that it touches."""

    faces: int
    scores: tuple[float, ...]
    links: tuple[dict[int, float], ...]
    steps: tuple[tuple[float, int, float], ...]
    """For each detection, best first: its score, and what keeping it adds to hits and to IoU."""

    def matches(self, threshold: float = -math.inf) -> dict[int, Match]:
        """The matches, by face, among the detections that score at least `threshold`."""
        matcher = Matcher(self.links)
        for detection in _best_first(self.scores):
            if self.scores[detection] >= threshold:
                matcher.add(detection)
        return {face: Match(d, self.links[d][face]) for face, d in matcher.owners().items()}


@dataclass(frozen=True)
class Roc:
    """A point for each distinct score, in ascending order."""

    images: int
    faces: int
    thresholds: Floats
    rate: Floats
    continuous_rate: Floats
    false_positives: Ints
    has_empty_image: bool

    def totals(self, threshold: float = -math.inf) -> dict[str, float]:
        at = int(np.searchsorted(self.thresholds, threshold))
        kept = at < len(self.thresholds)
        return {
            "images": self.images,
            "faces": self.faces,
            "true_positive_rate": float(self.rate[at]) if kept else 0.0,
            "false_positives": int(self.false_positives[at]) if kept else 0,
            "continuous_rate": float(self.continuous_rate[at]) if kept else 0.0,
        }

    def official_files(self) -> dict[str, str]:
        """The text of the evaluator's two files, by the ending of their names."""
        columns = self.rate, self.continuous_rate, self.false_positives, self.thresholds
        rows = list(zip(*(column.tolist() for column in columns), strict=True))
        if self.has_empty_image:
            rows.append((0, 0, 0, sys.float_info.max))
        return {
            "DiscROC.txt": "".join(f"{rate:g} {wrong} {at:g}\n" for rate, _, wrong, at in rows),
            "ContROC.txt": "".join(f"{rate:g} {wrong}\n" for _, rate, wrong, _ in rows),
        }


def score_image(
    size: tuple[int, int],
    faces: Sequence[Region],
    detections: Sequence[Region],
    scores: Sequence[float],
) -> ImageScore:
    true_masks = [_Mask.of(face, size) for face in faces] if detections else []
    links = []
    for detection in detections:
        mask = _Mask.of(detection, size)
        links.append({face: iou for face, true in enumerate(true_masks) if (iou := true.iou(mask))})
    matcher, steps = Matcher(links), []
    hits, overlap = 0, 0.0
    for number in _best_first(scores):
        before = hits, overlap
        if links[number]:
            matcher.add(number)
            ious = [links[owner][face] for face, owner in matcher.owners().items()]
            hits, overlap = sum(iou > HIT_IOU for iou in ious), sum(ious)
        steps.append((scores[number], hits - before[0], overlap - before[1]))
    return ImageScore(len(faces), tuple(scores), tuple(links), tuple(steps))


def roc(images: Sequence[ImageScore]) -> Roc:
    faces = sum(image.faces for image in images)
    steps = np.array([step for image in images for step in image.steps]).reshape(-1, 3)
    thresholds, place = np.unique(steps[:, 0], return_inverse=True)
    kept, hits, overlap = (
        np.bincount(place, weights)[::-1].cumsum()[::-1] for weights in (None, *steps.T[1:])
    )
    rate, continuous = (part.astype(np.float64) / max(1, faces) for part in (hits, overlap))
    wrong = (kept - hits).astype(np.intp)
    empty = any(not image.scores for image in images)
    return Roc(len(images), faces, thresholds, rate, continuous, wrong, empty)


def pixel_iou(a: Region, b: Region, size: tuple[int, int]) -> float:
    return _Mask.of(a, size).iou(_Mask.of(b, size))


def _pixel(value: float) -> int:
    return round(float(np.float32(value)))


def _best_first(scores: Sequence[float]) -> list[int]:
    return sorted(range(len(scores)), key=scores.__getitem__, reverse=True)


class _Mask(NamedTuple):
    """A region's pixels, in the part of the image around it. A rectangle fills that part."""

    left: int
    top: int
    right: int
    bottom: int
    area: int
    pixels: "Image | None" = None

    @classmethod
    def of(cls, region: Region, size: tuple[int, int]) -> "_Mask":
        if isinstance(region, Box):
            x0, y0, x1, y1 = map(_pixel, (region.x, region.y, region.right, region.bottom))
        else:
            x, y, width, height = region.bounds
            x0, y0, x1, y1 = int(x) - 4, int(y) - 4, int(x + width) + 4, int(y + height) + 4
            grow = int(max(region.ra, region.rb) / 100)  # the angle is rounded to a degree
            x0, y0, x1, y1 = x0 - grow, y0 - grow, x1 + grow, y1 + grow
        left, top, right, bottom = (
            max(x0, 0),
            max(y0, 0),
            min(x1 + 1, size[0]),
            min(y1 + 1, size[1]),
        )
        if left >= right or top >= bottom:
            return cls(0, 0, 0, 0, 0)
        if isinstance(region, Box):
            return cls(left, top, right, bottom, (right - left) * (bottom - top))
        pixels = np.zeros((bottom - top, right - left), np.uint8)
        cx, cy = map(_pixel, region.centre)
        radii = min(int(region.ra), _LARGEST), min(int(region.rb), _LARGEST)
        degrees = math.degrees(region.angle) % 360
        cv2.ellipse(pixels, (cx - left, cy - top), radii, degrees, 0, 360, 1, cv2.FILLED)
        return cls(left, top, right, bottom, cv2.countNonZero(pixels), pixels)

    def iou(self, other: "_Mask") -> float:
        left, right = max(self.left, other.left), min(self.right, other.right)
        top, bottom = max(self.top, other.top), min(self.bottom, other.bottom)
        if left >= right or top >= bottom:
            return 0.0
        parts = [
            mask.pixels[top - mask.top : bottom - mask.top, left - mask.left : right - mask.left]
            for mask in (self, other)
            if mask.pixels is not None
        ]
        if parts:
            shared = cv2.countNonZero(parts[0] & parts[1] if len(parts) == 2 else parts[0])
        else:
            shared = (right - left) * (bottom - top)
        return shared / (self.area + other.area - shared) if shared else 0.0
