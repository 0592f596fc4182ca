"""Scores for several faces with identities: CLEAR (MOTA, MOTP), IDF1 and HOTA."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from facetruth.labels import Floats
from facetruth.scoring.matching import NONE, Boxes, Flags, Ints, Overlaps, unmatched

LEAST_IOU = 0.5
ALPHAS = np.arange(0.05, 0.99, 0.05)
"""The IoU thresholds that HOTA averages over."""
_SLACK = float(np.finfo(np.float64).eps)
_ORIGIN = np.array([1, 1, 0, 0])
_KEEP_PAIR = 1000
"""CLEAR's bonus for a pair of the frame before, which outweighs any gain in overlap."""


class MotCounts(NamedTuple):
    """What adds up over sequences. The last two have a value for each of `ALPHAS`."""

    truths: int
    results: int
    hits: int
    switches: int
    overlap: float
    identity_hits: int
    hota_hits: Floats
    association: Floats

    @classmethod
    def summed(cls, counts: Sequence["MotCounts"]) -> "MotCounts":
        return cls._make(sum(field) for field in zip(*counts, strict=True))

    @property
    def hota_curve(self) -> Floats:
        boxes = np.maximum(1, self.truths + self.results - self.hota_hits)
        return np.sqrt(self.association / boxes)

    def totals(self) -> dict[str, float]:
        false_alarms = self.results - self.hits
        return {
            "mota": (self.hits - false_alarms - self.switches) / max(1, self.truths),
            "motp": self.overlap / max(1, self.hits),
            "id_switches": self.switches,
            "idf1": 2 * self.identity_hits / max(1, self.truths + self.results),
            "hota": float(self.hota_curve.mean()),
            "faces": self.truths,
            "misses": self.truths - self.hits,
            "false_alarms": false_alarms,
        }


@dataclass(frozen=True)
class MotScore:
    """`partner` and `switched` have a value per truth row; `false_alarm` one per result row."""

    counts: MotCounts
    partner: Ints
    switched: Flags
    false_alarm: Flags


def score_mot(truth: Boxes, result: Boxes) -> MotScore:
    overlaps = _overlaps(truth, result)
    links = _Links.between(overlaps)
    chosen = _clear_matches(overlaps, links)
    partner = overlaps.partners(chosen)
    switched = _switches(truth, result, partner)
    counts = MotCounts(
        truth.size,
        result.size,
        int(chosen.sum()),
        int(switched.sum()),
        float(overlaps.iou[chosen].sum()),
        _identity_hits(overlaps, links),
        *_hota(overlaps, links),
    )
    return MotScore(counts, partner, switched, unmatched(partner, result.size))


def excused(truth: Boxes, excusing: Flags, result: Boxes) -> Flags:
    """The result rows that sit on a truth row which is neither to be found nor to be avoided."""
    if not excusing.any():
        return np.zeros(result.size, bool)
    overlaps = _overlaps(truth, result)
    chosen = overlaps.best(np.where(overlaps.iou >= LEAST_IOU - _SLACK, overlaps.iou, 0))
    return ~unmatched(overlaps.partners(chosen)[excusing], result.size)


def _overlaps(truth: Boxes, result: Boxes) -> Overlaps:
    """In MOTChallenge's pixels, from 1, so that ties and limits round as they do there."""
    return Overlaps(*(side._replace(boxes=side.boxes + _ORIGIN) for side in (truth, result)))


class _Links(NamedTuple):
    """The distinct (truth track, result track) pairs that ever overlap."""

    of_pair: Ints
    truth: Ints
    result: Ints
    lengths: Ints
    """The two tracks' numbers of boxes, added."""

    @classmethod
    def between(cls, overlaps: Overlaps) -> "_Links":
        (_, a, a_lengths), (_, b, b_lengths) = (
            np.unique(side.tracks, return_inverse=True, return_counts=True)
            for side in (overlaps.truth, overlaps.result)
        )
        base = max(1, len(b_lengths))
        keys, of_pair = np.unique(
            a[overlaps.rows] * base + b[overlaps.columns], return_inverse=True
        )
        truth, result = np.divmod(keys, base)
        return cls(of_pair, truth, result, a_lengths[truth] + b_lengths[result])

    def total(self, values: "Floats | Flags") -> Floats:
        """Add up a value of each overlapping pair by link."""
        return np.bincount(self.of_pair, values, len(self.truth)).astype(np.float64)


def _clear_matches(overlaps: Overlaps, links: _Links) -> Flags:
    allowed = overlaps.iou >= LEAST_IOU - _SLACK
    chosen = allowed.copy()
    # A frame that either side leaves empty does not interrupt a pair.
    shared = np.intersect1d(overlaps.truth.frames, overlaps.result.frames)
    steps = np.searchsorted(shared, overlaps.frames)
    kept = np.zeros(len(links.truth), bool)
    for pairs in overlaps.contested(allowed):
        before = slice(np.searchsorted(steps, steps[pairs.start] - 1), pairs.start)
        earlier = links.of_pair[before][chosen[before]]
        kept[earlier] = True
        weights = _KEEP_PAIR * kept[links.of_pair[pairs]] + overlaps.iou[pairs]
        kept[earlier] = False
        chosen[pairs] = overlaps.solve(pairs, weights * allowed[pairs])
    return chosen


def _switches(truth: Boxes, result: Boxes, partner: Ints) -> Flags:
    """Rows matched to another track than at their face's last match, however long ago."""
    rows = np.flatnonzero(partner != NONE)
    rows = rows[np.argsort(truth.tracks[rows], kind="stable")]
    same_face = np.diff(truth.tracks[rows]) == 0
    switched = np.zeros(truth.size, bool)
    switched[rows[1:]] = same_face & (np.diff(result.tracks[partner[rows]]) != 0)
    return switched


def _identity_hits(overlaps: Overlaps, links: _Links) -> int:
    """The most boxes that agree when each truth track keeps one result track for good."""
    hits = links.total(overlaps.iou >= LEAST_IOU)
    rows, columns, hits = links.truth[hits > 0], links.result[hits > 0], hits[hits > 0]
    if len(np.unique(rows)) == len(np.unique(columns)) == len(hits):
        return int(hits.sum())
    from scipy.sparse import csr_matrix
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    # A spare column for each row lets it stay single. Adding 1 keeps those edges in the graph.
    spare = np.arange(rows.max() + 1)
    places = np.r_[rows, spare], np.r_[columns, columns.max() + 1 + spare]
    graph = csr_matrix((np.r_[hits + 1, np.ones(len(spare))], places))
    return int(graph[min_weight_full_bipartite_matching(graph, maximize=True)].sum()) - len(spare)


def _hota(overlaps: Overlaps, links: _Links) -> tuple[Floats, Floats]:
    rows, columns, iou = overlaps.rows, overlaps.columns, overlaps.iou
    rivals = np.bincount(columns, iou)[columns] + np.bincount(rows, iou)[rows] - iou
    together = links.total(np.where(rivals > _SLACK, iou / rivals, 0))
    chosen = overlaps.best((together / (links.lengths - together))[links.of_pair] * iou)
    link, iou = links.of_pair[chosen], iou[chosen]
    hits = np.array(
        [np.bincount(link[iou >= alpha - _SLACK], minlength=len(together)) for alpha in ALPHAS]
    )
    return hits.sum(1, dtype=np.float64), (hits * hits / (links.lengths - hits)).sum(1)
