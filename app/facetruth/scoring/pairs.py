"""Verification figures under the protocol of Celebrities in Frontal-Profile."""

from typing import NamedTuple

import numpy as np

from facetruth.labels import Floats
from facetruth.scoring.boxes import Flags, Ints

PUBLISHED = {  # accuracy, EER and AUC in percent: Sengupta and others, 2016
    "HoG + Sub-SML": {"FP": (77.31, 22.20, 85.97), "FF": (88.34, 11.45, 94.83)},
    "LBP + Sub-SML": {"FP": (70.02, 29.60, 77.98), "FF": (83.54, 16.00, 91.70)},
    "Fisher vector + Sub-SML": {"FP": (80.63, 19.28, 88.53), "FF": (91.30, 8.85, 96.87)},
    "Fisher vector + diagonal metric": {"FP": (58.47, 38.54, 65.74), "FF": (91.18, 8.62, 97.25)},
    "Deep features, cosine": {"FP": (84.91, 14.97, 93.00), "FF": (96.40, 3.48, 99.43)},
    "People": {"FP": (94.57, 5.02, 98.92), "FF": (96.24, 5.34, 98.19)},
}


class Roc(NamedTuple):
    """The shares of different and of same pairs that are accepted, as the threshold falls."""

    false_accepts: Floats
    true_accepts: Floats

    @property
    def auc(self) -> float:
        return float(np.trapezoid(self.true_accepts, self.false_accepts))

    @property
    def eer(self) -> float:
        """The error where both kinds are equally common, between the two nearest thresholds."""
        return float(np.interp(1, self.false_accepts + self.true_accepts, self.false_accepts))


class Spread(NamedTuple):
    """A figure over the splits. The deviation is the sample's, with n − 1 below the line."""

    mean: float
    sd: float
    splits: tuple[float, ...]

    @classmethod
    def of(cls, values: list[float]) -> "Spread":
        return cls(float(np.mean(values)), float(np.std(values, ddof=1)), tuple(values))


class PairScore(NamedTuple):
    """`margins` says how far each pair is on the right side of its split's threshold."""

    accuracy: Spread
    eer: Spread
    auc: Spread
    mean_roc: Roc
    thresholds: tuple[float, ...]
    margins: Floats


def _accepted(scores: Floats, same: Flags) -> tuple[Floats, Floats, Floats]:
    """The distinct scores, falling; and the different and same pairs above each and above none."""
    values, ranks = np.unique(-scores, return_inverse=True)
    false, true = (
        np.r_[0.0, np.bincount(ranks[kind], minlength=len(values)).cumsum()]
        for kind in (~same, same)
    )
    return -values, false, true


def roc(scores: Floats, same: Flags) -> Roc:
    _, false, true = _accepted(scores, same)
    return Roc(false / false[-1], true / true[-1])


def best_threshold(scores: Floats, same: Flags) -> float:
    """The threshold with the fewest errors, midway between two scores; pairs above it are accepted.

    Of several that are equally good it takes the middle one.
    """
    values, false, true = _accepted(scores, same)
    cuts = np.r_[values[0], values[:-1] / 2 + values[1:] / 2, np.nextafter(values[-1], -np.inf)]
    best = np.flatnonzero(true - false == (true - false).max())
    return float(cuts[best[len(best) // 2]])


def score_pairs(scores: Floats, same: Flags, splits: Ints) -> PairScore:
    """Score two or more splits, each with both kinds of pair, at the other splits' threshold."""
    grid = np.linspace(0, 1, 1001)
    accuracies, thresholds, curves, margins = [], [], [], np.empty(len(scores))
    for split in np.unique(splits):
        test = splits == split
        threshold = best_threshold(scores[~test], same[~test])
        thresholds.append(threshold)
        accuracies.append(float(np.mean((scores[test] > threshold) == same[test])))
        margins[test] = np.where(same[test], 1, -1) * (scores[test] - threshold)
        curves.append(roc(scores[test], same[test]))
    mean = np.mean([np.interp(grid, *curve) for curve in curves], axis=0)
    return PairScore(
        Spread.of(accuracies),
        Spread.of([curve.eer for curve in curves]),
        Spread.of([curve.auc for curve in curves]),
        Roc(np.r_[0.0, grid], np.r_[0.0, mean]),
        tuple(thresholds),
        margins,
    )
