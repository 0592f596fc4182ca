"""The 300-W challenge's error, its cumulative curve, and the area under that curve."""

import numpy as np

from facetruth.labels import Floats

THRESHOLD = 0.08
TIME_LIMIT = 120.0
"""Seconds. A face that took longer counts as not found."""
POINT_SETS = (68, 51)
"""The 51 points are the last of the 68: all but the jaw."""
_EYE_CORNERS = 36, 45


def eye_distance(truth: Floats) -> Floats:
    """Between the outer eye corners of faces × 68 × 2 points."""
    left, right = _EYE_CORNERS
    distance: Floats = np.linalg.norm(truth[..., left, :] - truth[..., right, :], axis=-1)
    return distance


def errors(truth: Floats, found: Floats, points: int = 68) -> Floats:
    """Each face's mean point distance over its eye distance; infinite where a point is NaN."""
    distances = np.linalg.norm(truth[..., -points:, :] - found[..., -points:, :], axis=-1)
    error = distances.mean(-1) / eye_distance(truth)
    return np.where(np.isnan(error), np.inf, error)


def totals(error: Floats, threshold: float = THRESHOLD) -> dict[str, float]:
    """The curve is a staircase, so its area is exact without sampling."""
    return {
        "median": float(np.median(error)),
        "auc": float(np.maximum(1 - error / threshold, 0).mean()),
        "failure_rate": float((error > threshold).mean()),
        "threshold": threshold,
    }


def error_curve(error: Floats, threshold: float = THRESHOLD) -> tuple[Floats, Floats]:
    """The corners of the staircase of the share of faces under each error."""
    under = np.sort(error[error <= threshold])
    shares = np.arange(len(under) + 1, dtype=np.float64) / max(1, len(error))
    return np.r_[0, np.repeat(under, 2), threshold], np.repeat(shares, 2)
