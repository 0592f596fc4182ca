"""Dragging one landmark, with the others following.

The machine's errors at different points go together: a jaw is too low as a whole. Taking them as
Gaussian, a pinned point is an observation, and the others move to their conditional mean.
"""

from functools import lru_cache

import numpy as np

from facetruth.labels import Floats, Landmarks, Point
from facetruth.labels.schemes import CFP30, IBUG68, Scheme, scheme_of
from facetruth.vision.regression import Dots, Frame, dots, table

_TABLES = {IBUG68: ["ibug68"], CFP30: ["cfp30-frontal", "cfp30-profile"]}
_OWN_ERROR = 0.08
"""The share of a point's error that is taken to say nothing about the others."""


def follow_pins(start: Landmarks, point: int, to: Point) -> Landmarks:
    """Pin `point` at `to`, and move the points that are not pinned.

    During a drag, pass the landmarks as they were when it began.
    """
    before = start.array()
    moved = before + _pull(start, point) @ (to - before[point])
    pinned = list(start.pinned)
    moved[pinned] = before[pinned]
    moved[point] = to
    points = Landmarks.from_array(start.scheme, moved).points
    return start._replace(points=points, pinned=start.pinned | {point})


@lru_cache(maxsize=1)
def _pull(start: Landmarks, point: int) -> Floats:
    """For each point, the 2 × 2 matrix that gives its move from the dragged point's."""
    pins = [point, *(start.pinned - {point})]
    scheme, shape = scheme_of(start), dots(start.array())
    if scheme.name in _TABLES:
        with_pins = _fitted(scheme, start)[:, :, pins]
    else:
        with_pins = _by_distance(scheme, shape, pins)
    among = with_pins[pins].reshape(2 * len(pins), -1)
    variances = among.diagonal().reshape(-1, 2).mean(axis=1)
    among = among + np.diag(_OWN_ERROR * variances.repeat(2))
    weights = np.linalg.solve(among, np.eye(len(among), 2))
    pull: Floats = with_pins.reshape(scheme.size, 2, -1) @ weights
    return pull


def _fitted(scheme: Scheme, landmarks: Landmarks) -> Floats:
    """The covariance of errors by point, axis, point and axis, turned as this face is."""
    order = scheme.order(landmarks.points)
    shape = dots(landmarks.array())[order]
    fits = []
    for name in _TABLES[scheme.name]:
        for flip in (1, -1):
            mean = table(name)["mean"]
            own = scheme.order(list(zip(mean.real, mean.imag, strict=True)))
            mean = flip * mean.real[own] + 1j * mean.imag[own]
            frame = Frame.fitting(mean, shape)
            fits.append((np.abs(frame.to_picture(mean) - shape).sum(), name, flip, own, frame.unit))
    _, name, flip, own, unit = min(fits, key=lambda fit: fit[0])
    turn = np.array([[flip * unit.real, -unit.imag], [flip * unit.imag, unit.real]]) / abs(unit)
    back = np.array(own)[order]  # a swap undoes itself
    spread = table(name)["spread"].reshape(scheme.size, 2, scheme.size, 2)[back][:, :, back]
    turned: Floats = np.einsum("ab,ibjc,dc->iajd", turn, spread, turn, optimize=True)
    return turned


def _by_distance(scheme: Scheme, shape: Dots, pins: list[int]) -> Floats:
    """With nothing fitted, near points and those of the same part are taken to err together."""
    size = max(np.ptp(shape.real), np.ptp(shape.imag), 1e-6)
    apart = np.abs(shape[:, None] - shape[pins]) / size
    group = np.arange(scheme.size) + len(scheme.parts)
    for number, part in enumerate(scheme.parts):
        group[list(scheme.group_of(part.points[0]))] = number
    alike = np.exp(-apart / 0.2) * (1 + (group[:, None] == group[pins]))
    covariance: Floats = alike[:, None, :, None] * np.eye(2)[:, None]
    return covariance
