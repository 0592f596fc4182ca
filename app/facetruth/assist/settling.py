"""From a trail's raw sightings to the box that is proposed, and how far it is doubted."""

import math
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from facetruth.assist.trails import Trail
from facetruth.labels import GUESS_DOUBT, Box

RADIUS = 5
"""The frames on each side that a box is settled from."""


class Settled(NamedTuple):
    box: Box
    score: float
    doubt: float
    reason: str

    def doubted(self, doubt: float, reason: str) -> "Settled":
        return self._replace(doubt=doubt, reason=reason) if doubt > self.doubt else self


def settle(trail: Trail, index: int, picture: Box) -> Settled | None:
    """The trail's box on a frame, cut to the picture. Call it once per frame, in order."""
    own = trail.sightings[index]
    if own.score:
        box, agreement = _smoothed(trail, index)
        settled = Settled(_steadied(trail, index, box), own.score, 0.0, "")
        settled = settled.doubted(_weakness(trail, index), "weak detection")
        settled = settled.doubted(_doubt(agreement, 0.95, 0.62), "the box jumps")
    else:
        reason = (
            "gap filled in" if trail.first_seen < index < trail.last_seen else "face not detected"
        )
        settled = Settled(own.box, 0.0, 0.7 + 0.25 * (1 - _mean_score(trail, index)), reason)
    trail.held = box = settled.box
    inside = box.overlap(picture) / box.area
    if inside < 0.15:
        return None
    left, top = max(box.x, 0.0), max(box.y, 0.0)
    right, bottom = min(box.right, picture.right), min(box.bottom, picture.bottom)
    settled = settled._replace(box=Box(left, top, right - left, bottom - top))
    return settled.doubted(_doubt(inside, 1.0, 0.6), "partly out of the picture")


def crowded(face: Settled, others: Sequence[Settled]) -> Settled:
    """Doubt a box for the share of it that another face's box covers."""
    covered = max((face.box.overlap(o.box) for o in others if o is not face and o.score), default=0)
    return face.doubted(_doubt(covered / face.box.area, 0.0, 0.3), "overlaps another face")


def _doubt(value: float, ideal: float, limit: float) -> float:
    """0 at `ideal`, a guess from `limit`, and nearing 1 beyond it."""
    excess = max((value - ideal) / (limit - ideal), 0.0)
    return 1 - math.pow(1 - GUESS_DOUBT, excess**2)


def _mean_score(trail: Trail, index: int) -> float:
    around = (trail.sightings.get(i) for i in range(index - RADIUS, index + RADIUS + 1))
    scores = [sighting.score for sighting in around if sighting]
    return sum(scores) / len(scores)


def _weakness(trail: Trail, index: int) -> float:
    """A face that has often been plain is given more credit than one that never was."""
    score = (trail.sightings[index].score + _mean_score(trail, index)) / 2
    return _doubt(score, 1.0, 0.35 if trail.established else 0.87)


def _smoothed(trail: Trail, index: int) -> tuple[Box, float]:
    """The mean of the neighbours' boxes, and how well the frame's own agrees with theirs.

    Each neighbour is first moved as the pixels moved, so the mean neither lags nor cuts corners.
    """
    own = trail.sightings[index]
    boxes, weights = [own.box], [own.score]
    for way in (-1, 1):
        dx = dy = 0.0
        for distance in range(1, RADIUS + 1):
            other = trail.sightings.get(index + way * distance)
            step = other and trail.sightings[index + way * distance + (way < 0)].step
            if not other or not step:
                break
            dx, dy = dx - way * step[0], dy - way * step[1]
            boxes.append(other.box.moved(dx, dy))
            weights.append(other.score * math.exp(-0.5 * (distance / 2.5) ** 2))
    if not any(weights[1:]):
        return own.box, 0.5 + 0.3 * own.score
    overlaps = [own.box.iou(box) for box in boxes[1:]]
    mean = Box(*(fmean(values, weights) for values in zip(*boxes, strict=True)))
    return mean, fmean(overlaps, weights[1:])


def _steadied(trail: Trail, index: int, box: Box) -> Box:
    """Keep the last box exactly while the pixels are still and the new one hardly differs."""
    step, held = trail.sightings[index].step, trail.held
    same = 0.9 if trail.face.mesh is None else 0.95  # a detector's boxes scatter more than a mesh's
    if held and step and math.hypot(*step) < 0.004 * box.height and held.iou(box) > same:
        return held
    return box
