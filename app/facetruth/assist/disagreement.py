"""How much a person's label differs from the machine's shape, as a doubt about the label."""

import numpy as np

from facetruth.labels import Box, Ellipse, Landmarks, Mark, Shape
from facetruth.labels.schemes import scheme_of
from facetruth.vision.ellipses import ellipse_iou

_STRAY = 0.3
"""A single point this far off, as a share of the span, is a slip, however good the rest are."""


def doubted(label: Shape, machine: Mark[Shape]) -> Mark[Shape]:
    """The machine's mark, carrying the doubt that it casts on a label of the same kind.

    A doubtful shape casts little: most of its disagreements are its own fault.
    """
    amount, reason = _disagreement(label, machine.shape)
    doubt = amount * (1 - machine.doubt)
    if not machine.score:
        doubt, reason = 0.3, "the engine sees no face here"
    return machine._replace(doubt=doubt, reason=reason if doubt >= 0.15 else "")


def _disagreement(label: Shape, shape: Shape) -> tuple[float, str]:
    if isinstance(label, Landmarks) and isinstance(shape, Landmarks):
        return _points_apart(label, shape)
    if isinstance(label, Ellipse) and isinstance(shape, Ellipse):
        overlap, scale = ellipse_iou(label, shape), (0, 0.65, 0.8, 1)
    else:  # people draw boxes to many definitions
        overlap, scale = Box.iou(label.bounds, shape.bounds), (0, 0.5, 0.7, 1)
    amount = float(np.interp(overlap, scale, (1, 0.85, 0.2, 0)))
    return amount, f"differs from the engine's (IoU {overlap:.2f})"


def _points_apart(label: Landmarks, shape: Landmarks) -> tuple[float, str]:
    scheme = scheme_of(shape)
    theirs, ours = label.array(), shape.array()
    order = scheme.order(label.points)
    distances = np.hypot(*(theirs[order] - ours[scheme.order(shape.points)]).T)
    ends = ours[list(scheme.span)] if scheme.span else ours
    # A span is the measure that the scheme's users know, but it shrinks as the head turns.
    span = max(float(np.hypot(*np.ptp(ends, axis=0))), 0.45 * max(shape.bounds[2:]), 1.0)
    errors = distances / span
    errors[[order.index(point) for point in label.occluded]] = 0
    overall = float(np.interp(errors.mean(), (0.02, 0.06, 0.12, 0.5), (0, 0.2, 0.85, 1)))
    stray = float(np.interp(errors.max(), (0.6 * _STRAY, _STRAY, 1), (0, 0.5, 0.95)))
    if stray > overall:
        return stray, f"point {order[int(errors.argmax())] + 1} is far from the engine's"
    return overall, f"differs from the engine's (error {errors.mean():.3f})"
