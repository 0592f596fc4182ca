"""Several people's ratings of pairs, made into one score per pair."""

from typing import NamedTuple

import numpy as np

from facetruth.labels import Floats
from facetruth.scoring.boxes import Flags

RATINGS = (1, 2, 3, 4, 5)
LEAST_SHARED = 10
_LEAST_CONSENSUS = 0.3


class Rater(NamedTuple):
    """`agreement` is the correlation with the other raters' mean; NaN if they share few pairs."""

    rated: int
    agreement: float
    left_out: bool


def combine(ratings: Floats) -> tuple[Floats, list[Rater]]:
    """The mean rating of each pair, from a row per rater with NaN where there is none.

    A rater who agrees with the rest less than half as well as the better of them do is left
    out, the worst first. The answers play no part, as that would flatter the result.
    """
    kept = np.ones(len(ratings), bool)
    agreements = _agreements(ratings, kept)
    while (judged := kept & np.isfinite(agreements)).sum() >= 3:
        # An outlier also lowers the others' agreement, so the lowest need not be the culprit.
        suspects = np.argsort(np.where(judged, agreements, np.inf))[:3]
        usual = np.array([_consensus(ratings, kept, without) for without in suspects])
        shortfalls = np.where(usual >= _LEAST_CONSENSUS, usual / 2 - agreements[suspects], 0)
        if shortfalls.max() <= 0:
            break
        kept[suspects[shortfalls.argmax()]] = False
        agreements = _agreements(ratings, kept)
    rated = np.isfinite(ratings)
    with np.errstate(invalid="ignore"):
        means = np.nansum(ratings[kept], axis=0) / rated[kept].sum(axis=0)
    return means, list(
        map(Rater, rated.sum(axis=1).tolist(), agreements.tolist(), (~kept).tolist())
    )


def _consensus(ratings: Floats, kept: Flags, without: int) -> float:
    rest = kept & (np.arange(len(kept)) != without)
    found = _agreements(ratings, rest)[rest]
    return float(np.nanquantile(found, 0.75)) if np.isfinite(found).any() else 0.0


def _agreements(ratings: Floats, kept: Flags) -> Floats:
    total, count = np.nansum(ratings[kept], axis=0), np.isfinite(ratings[kept]).sum(axis=0)
    found = np.full(len(ratings), np.nan)
    for rater, (row, counted) in enumerate(zip(ratings, kept, strict=True)):
        shared = np.isfinite(row) & (count > counted)
        if shared.sum() >= LEAST_SHARED:
            own = row[shared]
            others = (total[shared] - own * counted) / (count[shared] - counted)
            found[rater] = np.corrcoef(own, others)[0, 1] if np.ptp(own) and np.ptp(others) else 0
    return found
