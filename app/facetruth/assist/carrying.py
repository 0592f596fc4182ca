"""Carrying a corrected ellipse or landmarks to the frames around it.

The machine fits every frame. What a person changed is kept in the face's own frame of reference,
so that it turns and grows with the face, and is blended between corrections.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from facetruth.labels import GUESS_DOUBT, Box, Ellipse, Landmarks, Mark, Shape, machine_mark
from facetruth.labels.schemes import scheme_of
from facetruth.vision.ellipses import ellipse_dots, ellipse_through, tilt_of
from facetruth.vision.regression import Dots, Frame, dots, rows

REACH = 300
"""A correction has no effect this many frames away."""
_LASTING = (0, REACH // 2, REACH), (1, 1, 0)
_PASSING = (0, 3, 25), (1, 1, 0)
_GROSS = 0.15
"""A change of this share of the face's size mends a slip; a smaller one is the person's style."""
_BLIND_FRAMES = 6
"""How far a shape that only rides on the box is trusted."""


class Seen(NamedTuple):
    """The track's box on the frame of index `at`, and the shape that the machine fits there."""

    at: int
    box: Box
    fitted: Mark[Shape]


class Correction(NamedTuple):
    seen: Seen
    shape: Shape


def carried(seen: Seen, corrections: Sequence[Correction]) -> Mark[Shape]:
    """The shape on a frame, given the nearest correction on one side or on each."""
    nearest = min(corrections, key=lambda one: abs(one.seen.at - seen.at))
    distances = np.array([abs(one.seen.at - seen.at) for one in corrections])
    shares = distances[::-1] / distances.sum()
    points = sum(
        share * _carried(seen, one) for share, one in zip(shares, corrections, strict=True)
    )
    doubt, reason = seen.fitted.doubt, seen.fitted.reason
    if doubt >= GUESS_DOUBT and nearest.seen.fitted.doubt >= GUESS_DOUBT:
        # The machine is no wiser here than there, so the person's shape is the better guide.
        doubt = min(GUESS_DOUBT * (0.4 + 0.6 * distances.min() / _BLIND_FRAMES), doubt)
        reason = f"carried on the box from frame {nearest.seen.at + 1}"
    shape = _shape(np.asarray(points), nearest.shape, seen.fitted.shape, distances.min())
    return machine_mark(shape, float(doubt), reason, seen.fitted.score, seen.fitted.author)


def _carried(seen: Seen, correction: Correction) -> Dots:
    """Where one correction would put the points."""
    now, then = seen.fitted.shape, correction.seen.fitted.shape
    here, there, wanted = _dots(now, now), _dots(then, then), _dots(correction.shape, then)
    riding = _frame(seen.box).to_picture(_frame(correction.seen.box).to_model(wanted))
    unsure_here, unsure_there = (s.fitted.doubt >= GUESS_DOUBT for s in (seen, correction.seen))
    if unsure_here and unsure_there:
        return riding
    change, distance = wanted - there, abs(seen.at - correction.seen.at)
    size = max(float(np.ptp(rows(wanted), axis=0).max()), 1.0)
    if unsure_here or unsure_there or np.abs(change).mean() > _GROSS * size:
        # The machine may not slip alike on both frames, so only the corrected shape is carried.
        return here + np.interp(distance, *_PASSING) * (riding - here)
    return here + np.interp(distance, *_LASTING) * Frame.fitting(there, here).unit * change


def _frame(box: Box) -> Frame:
    return Frame(complex(*box.centre), max(box.area, 1.0) ** 0.5)


def _dots(shape: Shape, fitted: Shape) -> Dots:
    """Points that correspond from one frame to the next."""
    if isinstance(shape, Landmarks):
        return dots(shape.array())[scheme_of(shape).order(shape.points)]
    assert isinstance(shape, Ellipse) and isinstance(fitted, Ellipse)
    return ellipse_dots(shape, tilt_of(fitted))


def _shape(points: Dots, corrected: Shape, fitted: Shape, distance: int) -> Shape:
    if not isinstance(corrected, Landmarks) or not isinstance(fitted, Landmarks):
        return ellipse_through(points)
    in_order = points[scheme_of(fitted).order(fitted.points)]
    occluded = corrected.occluded if distance <= _BLIND_FRAMES else frozenset()
    return Landmarks.from_array(corrected.scheme, rows(in_order).round(3))._replace(
        occluded=occluded
    )
