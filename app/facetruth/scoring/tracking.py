"""Area precision, recall and f-value, and OTB's success and precision curves."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from facetruth.labels import Floats
from facetruth.labels.overlap import areas, intersections, ious
from facetruth.scoring.boxes import GONE, NO_BOXES, NONE, Boxes, Flags, Ints, Revision, spanning
from facetruth.scoring.matching import Overlaps, unmatched

OVERLAPS = np.linspace(0, 1, 21)
DISTANCES = np.arange(51.0)
_NESTED = 0.9
"""The share of one box that lies in the other, from which its place is not to blame."""


class TrackingTotals(NamedTuple):
    """`success` has a value for each of `OVERLAPS`, and `nearness` for each of `DISTANCES`."""

    frames: int
    lost: int
    false_alarms: int
    precision: float
    recall: float
    f: float
    success: Floats
    nearness: Floats

    @classmethod
    def averaged(cls, clips: Sequence["TrackingTotals"]) -> "TrackingTotals":
        """Counts add up; in the rates each clip weighs the same."""
        sums = [sum(field) for field in zip(*clips, strict=True)]
        return cls._make([*sums[:3], *(value / len(clips) for value in sums[3:])])

    def totals(self) -> dict[str, float]:
        return {
            "frames": self.frames,
            "precision": self.precision,
            "recall": self.recall,
            "f": self.f,
            "success_auc": float(self.success.mean()),
            "precision_20px": float(self.nearness[20]),
            "lost": self.lost,
            "false_alarms": self.false_alarms,
        }


class Fits(NamedTuple):
    """How well a box fits each true one. `misfit` says that its size is more to blame than its
    place."""

    precision: Floats
    recall: Floats
    f: Floats
    iou: Floats
    distance: Floats
    misfit: Flags


class TrackingScore:
    """Scores the frames that have a true face. A lost face scores 0.

    `absent` counts the frames whose truth says "no face", which only OTB's curves include. Given an
    `earlier` score, it works out only what the differences from that one's boxes can change.
    """

    def __init__(
        self, truth: Boxes, result: Boxes, absent: int = 0, earlier: "TrackingScore | None" = None
    ) -> None:
        self.truth, self.result = truth, result
        before = (earlier.truth, earlier.result) if earlier else (NO_BOXES, NO_BOXES)
        revision = Revision.between(before, (truth, result))
        self._matched: Ints
        self.elsewhere: Floats
        """Per result row, its greatest IoU with a face that is not its own."""
        self._match(revision, earlier)
        self.partner: Ints
        """Per truth row, the result's row or NONE."""
        self.false_alarm: Flags
        self._held: Ints
        stale, held_anew = self._pair(revision, earlier)
        fits = _fits(truth.boxes[stale], self._boxes_at(self.partner[stale]))
        fits.distance[self.partner[stale] == NONE] = np.nan
        self.fits: Fits = Fits(*_renewed(earlier.fits if earlier else None, revision, stale, fits))
        ends = *revision.frames[:1], *revision.frames[-1:]
        self.revised = spanning([*ends, *truth.frames[np.r_[stale[:1], stale[-1:]]].tolist()])
        """The frames outside which all is as in the earlier score."""
        self._steps: Sequence[Ints] = self._otb_steps(held_anew, revision, earlier)
        self.frames, place, faces = truth.by_frame
        rates = self.fits[:3]
        by_frame = [v if len(faces) == len(v) else np.bincount(place, v) / faces for v in rates]
        self.frame_f: Floats = by_frame[2]
        total = max(1, truth.size + absent)
        lost, stray = (int(np.count_nonzero(v)) for v in (self.partner == NONE, self.false_alarm))
        means = (float(values.sum()) / max(1, len(faces)) for values in by_frame)
        good, far = (
            _over(self._steps[0], OVERLAPS) / total,
            _over(self._steps[1], DISTANCES) / total,
        )
        self.summary = TrackingTotals._make([len(faces), lost, stray, *means, good, 1 - far])

    def _match(self, revision: Revision, earlier: "TrackingScore | None") -> None:
        """Match for the greatest summed f. A lone face and a lone box belong together."""
        truth, result = self.truth.take(revision.truth.new), self.result.take(revision.result.new)
        overlaps = Overlaps.between(truth, result)
        partner = overlaps.partners(overlaps.best(2 * overlaps.iou / (1 + overlaps.iou)))
        first, count = result.spans(truth.frames)
        alone = (count == 1) & (truth.spans(truth.frames)[1] == 1)
        partner[alone] = first[alone]
        elsewhere, others = np.zeros(result.size), partner[overlaps.rows] != overlaps.columns
        np.maximum.at(elsewhere, overlaps.columns[others], overlaps.iou[others])
        if earlier:
            kept = revision.result.moved(earlier._matched)
            partner = revision.truth.onto(kept, revision.result.placed(partner))
            elsewhere = revision.result.onto(earlier.elsewhere, elsewhere)
        self._matched, self.elsewhere = partner, elsewhere

    def _pair(self, revision: Revision, earlier: "TrackingScore | None") -> tuple[Ints, Ints]:
        """Follow the matches through the clip. Gives the truth rows to measure again: against
        their partner, and against the box that OTB holds."""
        truth, result, new = self.truth, self.result, revision.truth.new
        if (
            earlier
            and result is earlier.result
            and truth.same_rows(earlier.truth)
            and np.array_equal(self._matched[new], earlier._matched[new])
        ):  # the usual fix, which moves a true box and leaves every pair as it was
            self.partner, self._held = earlier.partner, earlier._held
            self.false_alarm, stale = earlier.false_alarm, np.zeros(truth.size, bool)
            stale[new] = True
            held_anew = stale
        else:
            self.partner = _with_drifts(truth, result, self._matched)
            self._held = _held(truth, self.partner)
            self.false_alarm = unmatched(self.partner, result.size)
            stale = _stale(self.partner, earlier.partner if earlier else None, revision)
            held_anew = _stale(self._held, earlier._held if earlier else None, revision)
        return np.flatnonzero(stale), np.flatnonzero(held_anew | (self._held == NONE))

    def _boxes_at(self, rows: Ints) -> Floats:
        boxes = np.zeros((len(rows), 4))
        boxes[rows != NONE] = self.result.boxes[rows[rows != NONE]]
        return boxes

    def _otb_steps(
        self, stale: Ints, revision: Revision, earlier: "TrackingScore | None"
    ) -> list[Ints]:
        """How many of `OVERLAPS` and of `DISTANCES` each face is over. As in the toolkit, an absent
        face fails success and passes precision."""
        truth, held = self.truth, self._held
        true, boxes = truth.boxes[stale], self._boxes_at(held[stale])
        firsts = truth.track_order[truth.track_starts]
        starting = held[stale] == NONE
        boxes[starting] = truth.boxes[firsts[truth.by_track.number[stale[starting]]]]
        present = ~absent_for_otb(true)
        steps = (
            np.searchsorted(OVERLAPS, np.minimum(ious(true, boxes), 1)) * present,
            np.searchsorted(DISTANCES, _distances(true, boxes)) * present,
        )
        return _renewed(earlier._steps if earlier else None, revision, stale, steps)


def absent_for_otb(boxes: Floats) -> Flags:
    """OTB's toolkit takes a true box with a value of 0 or less, counting from 1, for no face."""
    x, y, width, height = boxes.T
    return np.asarray((x <= -1) | (y <= -1) | (width <= 0) | (height <= 0))


def _stale(boxes: Ints, earlier: Ints | None, revision: Revision) -> Flags:
    """Which truth rows are new, or have a new result row in `boxes`."""
    if earlier is None:
        return np.ones(len(boxes), bool)
    return np.asarray(boxes != revision.truth.onto(revision.result.moved(earlier), GONE))


def _renewed(
    earlier: Sequence[NDArray[Any]] | None,
    revision: Revision,
    stale: Ints,
    fresh: Sequence[NDArray[Any]],
) -> list[NDArray[Any]]:
    """Arrays with a value per truth row, of which those of the stale rows are fresh."""
    if earlier is None:
        return list(fresh)
    arrays = [revision.truth.onto(values, 0) for values in earlier]
    for values, own in zip(arrays, fresh, strict=True):
        values[stale] = own
    return arrays


def _fits(true: Floats, boxes: Floats) -> Fits:
    shared, true_area, area = intersections(true, boxes), areas(true), areas(boxes)
    precision, recall = _ratio(shared, area), _ratio(shared, true_area)
    # Size is to blame when mending it alone would gain more than mending the place alone.
    centres = boxes[:, :2] + boxes[:, 2:] / 2
    resized = ious(true, np.c_[centres - true[:, 2:] / 2, true[:, 2:]])
    moved = ious(true * (0, 0, 1, 1), boxes * (0, 0, 1, 1))
    misfit = (resized > moved) | (np.maximum(precision, recall) > _NESTED)
    f = _ratio(2 * shared, area + true_area)
    return Fits(precision, recall, f, ious(true, boxes), _distances(true, boxes), misfit)


def _with_drifts(truth: Boxes, result: Boxes, matched: Ints) -> Ints:
    """Give a box that is nobody's to the face that it has left, which changes no f-value but tells
    a drift from a loss."""
    free = np.flatnonzero(unmatched(matched, result.size))
    if not len(free):
        return matched
    last = _latest(truth, matched)
    rows = np.flatnonzero((matched == NONE) & (last != NONE))
    ids, count = result.by_track.number, len(result.by_track.values)
    offered = result.frames[free] * count + ids[free]
    order = np.argsort(offered, kind="stable")
    wanted = truth.frames[rows] * count + ids[last[rows]]
    places = order[np.searchsorted(offered[order], wanted, "right") - 1]
    there = offered[places] == wanted
    taken, first = np.unique(free[places[there]], return_index=True)
    partner = matched.copy()
    partner[rows[there][first]] = taken
    return partner


def _held(truth: Boxes, partner: Ints) -> Ints:
    """The result row that OTB's toolkit judges each face by, or NONE for the track's first true
    box: the first frame takes the truth, and a lost frame repeats the last box."""
    known = partner.copy()
    known[truth.track_order[truth.track_starts]] = NONE
    return _latest(truth, known)


def _latest(truth: Boxes, values: Ints) -> Ints:
    """For each row, the latest value of its track that is not NONE, if there is one yet."""
    own = values[truth.track_order]
    places = np.arange(truth.size) * (own != NONE)
    places[truth.track_starts] = truth.track_starts
    latest = np.empty_like(values)
    latest[truth.track_order] = own[np.maximum.accumulate(places)]
    return latest


def _over(steps: Ints, limits: Floats) -> Ints:
    """How many rows are over each limit, given how many limits each row is over."""
    return np.cumsum(np.bincount(steps, minlength=len(limits) + 1)[::-1])[-2::-1]


def _distances(a: Floats, b: Floats) -> Floats:
    offsets = a[:, :2] + a[:, 2:] / 2 - (b[:, :2] + b[:, 2:] / 2)
    distances: Floats = np.sqrt((offsets**2).sum(1))
    return distances


def _ratio(part: Floats, whole: Floats) -> Floats:
    ratio: Floats = np.divide(part, whole, out=np.zeros(len(part)), where=whole > 0)
    return np.minimum(ratio, 1)
