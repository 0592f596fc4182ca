"""The mean of several people's shapes, and how far two of them are apart."""

import cmath
import math
from collections.abc import Sequence
from statistics import fmean
from typing import cast

import numpy as np

from facetruth.labels import Box, Ellipse, Floats, Landmarks, Shape
from facetruth.vision.ellipses import ellipse_iou

LEAST_IOU = 0.6
MOST_MEAN_ERROR = 0.05
MOST_POINT_ERROR = 0.12
"""Landmark errors are shares of the face's size; see `point_errors`."""


def mean_shape(shapes: Sequence[Shape]) -> Shape:
    """Average shapes of one kind, and for landmarks of one scheme."""
    if len(shapes) == 1:
        return shapes[0]
    if isinstance(shapes[0], Box):
        return Box(*map(fmean, zip(*shapes, strict=True)))
    if isinstance(shapes[0], Ellipse):
        return _mean_ellipse(cast(Sequence[Ellipse], shapes))
    return _mean_landmarks(cast(Sequence[Landmarks], shapes))


def _mean_ellipse(ellipses: Sequence[Ellipse]) -> Ellipse:
    """An ellipse is the same half a turn on, and a quarter turn on with its axes swapped.

    So each is first rewritten to lie within an eighth of a turn of their common direction.
    """
    direction = cmath.phase(sum((e.ra - e.rb) * cmath.exp(2j * e.angle) for e in ellipses)) / 2
    aligned = []
    for e in ellipses:
        quarters = round((e.angle - direction) / (math.pi / 2))
        ra, rb = (e.rb, e.ra) if quarters % 2 else (e.ra, e.rb)
        aligned.append(Ellipse(e.cx, e.cy, ra, rb, e.angle - quarters * math.pi / 2))
    # The angle of a near circle says nothing.
    weights = [min(abs(e.ra - e.rb) / max(e.ra, e.rb, 1e-9), 0.1) + 1e-12 for e in aligned]
    mean = Ellipse(*map(fmean, zip(*aligned, strict=True)))
    return mean._replace(angle=fmean([e.angle for e in aligned], weights))


def _mean_landmarks(versions: Sequence[Landmarks]) -> Landmarks:
    points = np.mean([version.array() for version in versions], axis=0)
    hidden = [index for version in versions for index in version.occluded]
    return Landmarks.from_array(versions[0].scheme, points)._replace(
        pinned=frozenset().union(*(version.pinned for version in versions)),
        occluded=frozenset(i for i in hidden if 2 * hidden.count(i) >= len(versions)),
    )


def comparable(a: Shape, b: Shape) -> bool:
    """Of one kind, and for landmarks of one scheme."""
    if isinstance(a, Landmarks) and isinstance(b, Landmarks):
        return a.scheme == b.scheme and len(a.points) == len(b.points)
    return type(a) is type(b)


def point_errors(a: Landmarks, b: Landmarks) -> Floats:
    """Distances over the face's size: the root of the area of the box around the points.

    Unlike the distance between the eyes, that holds for profiles and for every scheme.
    """
    size = max((math.sqrt(a.bounds.area) + math.sqrt(b.bounds.area)) / 2, 1)
    errors: Floats = np.linalg.norm(a.array() - b.array(), axis=1) / size
    return errors


def overlap(a: Shape, b: Shape) -> float:
    """The IoU of two ellipses, or else of the shapes' bounds."""
    if isinstance(a, Ellipse) and isinstance(b, Ellipse):
        return ellipse_iou(a, b)
    return a.bounds.iou(b.bounds)


def disagreement(a: Shape, b: Shape) -> float:
    """0 for equal shapes; over 1 when they are further apart than careful people are."""
    if not comparable(a, b):
        return 10.0
    if isinstance(a, Landmarks) and isinstance(b, Landmarks):
        errors = point_errors(a, b)
        return float(max(errors.mean() / MOST_MEAN_ERROR, errors.max() / MOST_POINT_ERROR))
    return (1 - overlap(a, b)) / (1 - LEAST_IOU)
