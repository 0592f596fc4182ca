"""Scores for several faces with identities: CLEAR (MOTA, MOTP), IDF1 and HOTA."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from facetruth.labels import Floats
from facetruth.scoring.boxes import NONE, Boxes, Flags, Groups, Ints, Patch, Revision, within
from facetruth.scoring.matching import Overlaps, solver, unmatched

LEAST_IOU = 0.5
ALPHAS = np.arange(0.05, 0.99, 0.05)
"""The IoU thresholds that HOTA averages over."""
_SLACK = float(np.finfo(np.float64).eps)
_ORIGIN = np.array([1, 1, 0, 0])
_LAST_FRAME = 1 << 62
_MOST_DENSE = 1 << 20
"""Pairs of tracks. More are matched as a sparse graph, which is slow to import."""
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


class MotScore:
    """`partner` and `switched` have a value per truth row; `false_alarm` one per result row.

    Given an `earlier` score, it matches again only where the boxes differ from that one's.
    """

    def __init__(self, truth: Boxes, result: Boxes, earlier: "MotScore | None" = None) -> None:
        self._overlaps: Overlaps
        self._chosen: Flags
        if earlier:
            before = earlier._overlaps
            revision = Revision.between((before.truth, before.result), (truth, result))
            overlaps, patch = _revised(before, revision, truth, result)
            frames, chosen = revision.frames, patch.onto(earlier._chosen, False)
        else:
            overlaps = _overlaps(truth, result)
            frames, chosen = range(_LAST_FRAME), np.zeros(len(overlaps.iou), bool)
        links = _Links.between(overlaps)
        _match_for_clear(overlaps, links, chosen, frames)
        self._overlaps, self._chosen = overlaps, chosen
        self.partner = overlaps.partners(chosen)
        self.switched = _switches(truth, result, self.partner)
        self.false_alarm = unmatched(self.partner, result.size)
        self.counts = MotCounts(
            truth.size,
            result.size,
            int(np.count_nonzero(chosen)),
            int(np.count_nonzero(self.switched)),
            float(overlaps.iou[chosen].sum()),
            _identity_hits(overlaps, links),
            *_hota(overlaps, links),
        )


def excused(truth: Boxes, excusing: Flags, result: Boxes) -> Flags:
    """The result rows that sit on a truth row which is neither to be found nor to be avoided."""
    if not excusing.any():
        return np.zeros(result.size, bool)
    rows = np.flatnonzero(np.isin(truth.frames, truth.frames[excusing]))
    columns = np.flatnonzero(np.isin(result.frames, truth.frames[excusing]))
    overlaps = _overlaps(truth.take(rows), result.take(columns))
    chosen = overlaps.best(np.where(overlaps.iou >= LEAST_IOU - _SLACK, overlaps.iou, 0))
    return ~unmatched(
        columns[overlaps.columns[chosen & excusing[rows][overlaps.rows]]], result.size
    )


def _overlaps(truth: Boxes, result: Boxes) -> Overlaps:
    """In MOTChallenge's pixels, from 1, so that ties and limits round as they do there."""
    shifted = (replace(side, boxes=side.boxes + _ORIGIN) for side in (truth, result))
    return replace(Overlaps.between(*shifted), truth=truth, result=result)


def _revised(
    earlier: Overlaps, revision: Revision, truth: Boxes, result: Boxes
) -> tuple[Overlaps, Patch]:
    fresh = _overlaps(truth.take(revision.truth.new), result.take(revision.result.new))
    patch = Patch.of(earlier.frames, revision.frames, len(fresh.iou))
    rows = patch.onto(earlier.rows, revision.truth.placed(fresh.rows))
    columns = patch.onto(earlier.columns, revision.result.placed(fresh.columns))
    rows[patch.new.stop :] += revision.truth.shift
    columns[patch.new.stop :] += revision.result.shift
    return Overlaps(truth, result, rows, columns, patch.onto(earlier.iou, fresh.iou)), patch


class _Links(NamedTuple):
    """The distinct (truth track, result track) pairs that ever overlap."""

    of_pair: Ints
    truth: Ints
    result: Ints
    lengths: Ints
    """The two tracks' numbers of boxes, added."""

    @classmethod
    def between(cls, overlaps: Overlaps) -> "_Links":
        (_, a, a_lengths), (_, b, b_lengths) = overlaps.truth.by_track, overlaps.result.by_track
        base = max(1, len(b_lengths))
        keys, of_pair, _ = Groups.of((a * base)[overlaps.rows] + b[overlaps.columns])
        truth, result = np.divmod(keys, base)
        return cls(of_pair, truth, result, a_lengths[truth] + b_lengths[result])

    def total(self, values: "Floats | Flags") -> Floats:
        """Add up a value of each overlapping pair by link."""
        return np.bincount(self.of_pair, values, len(self.truth)).astype(np.float64)


def _match_for_clear(overlaps: Overlaps, links: _Links, chosen: Flags, frames: range) -> None:
    """Choose the pairs of some frames anew, and go on for as long as that changes the next ones."""
    allowed, fresh = overlaps.iou >= LEAST_IOU - _SLACK, within(overlaps.frames, frames)
    chosen[fresh] = allowed[fresh]
    contested = overlaps.contested(allowed)
    # A frame that either side leaves empty does not interrupt a pair.
    true, found = overlaps.truth.by_frame.values, overlaps.result.by_frame.values
    shared = true[np.isin(true, found)] if len(contested) else true
    last_step, kept = shared.searchsorted(frames.stop), np.zeros(len(links.truth), bool)
    for pairs in overlaps.by_frame(contested[contested >= fresh.start]):
        if (step := shared.searchsorted(overlaps.frames[pairs.start])) > last_step:
            break
        before = slice(overlaps.frames.searchsorted(shared[step - 1]), pairs.start)
        earlier = links.of_pair[before][chosen[before]]
        kept[earlier] = True
        weights = _KEEP_PAIR * kept[links.of_pair[pairs]] + overlaps.iou[pairs]
        kept[earlier] = False
        choice = overlaps.solve(pairs, weights * allowed[pairs])
        if step == last_step and (choice != chosen[pairs]).any():
            last_step += 1
        chosen[pairs] = choice


def _switches(truth: Boxes, result: Boxes, partner: Ints) -> Flags:
    """Rows matched to another track than at their face's last match, however long ago."""
    rows = truth.in_track_order(partner != NONE)
    same_face = np.diff(truth.tracks[rows]) == 0
    switched = np.zeros(truth.size, bool)
    switched[rows[1:]] = same_face & (np.diff(result.tracks[partner[rows]]) != 0)
    return switched


def _identity_hits(overlaps: Overlaps, links: _Links) -> int:
    """The most boxes that agree when each truth track keeps one result track for good."""
    hits = links.total(overlaps.iou >= LEAST_IOU)
    true, found = (Groups.of(tracks[hits > 0]) for tracks in (links.truth, links.result))
    rows, columns, hits = true.number, found.number, hits[hits > 0]
    if len(true.values) * len(found.values) <= _MOST_DENSE:
        table = np.zeros((len(true.values), len(found.values)))
        table[rows, columns] = hits
        return int(table[solver()(-table)].sum())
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
    steps = np.searchsorted(ALPHAS - _SLACK, iou[chosen], "right")
    shape = len(ALPHAS) + 1, len(together)
    counts = np.bincount(steps * shape[1] + links.of_pair[chosen], minlength=shape[0] * shape[1])
    hits = counts.reshape(shape)[::-1].cumsum(0)[-2::-1]
    return hits.sum(1, dtype=np.float64), (hits * hits / (links.lengths - hits)).sum(1)
