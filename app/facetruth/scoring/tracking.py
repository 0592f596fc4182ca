"""Area precision, recall and f-value, and OTB's success and precision curves."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from facetruth.labels import Floats
from facetruth.labels.overlap import areas, intersections, ious
from facetruth.scoring.matching import NONE, Boxes, Flags, Ints, Overlaps, unmatched

OVERLAPS = np.linspace(0, 1, 21)
DISTANCES = np.arange(51.0)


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


@dataclass(frozen=True)
class TrackingScore:
    """Events: `partner` to `distance` have a value per truth row, and `frame_f` one per frame."""

    summary: TrackingTotals
    partner: Ints
    precision: Floats
    recall: Floats
    f: Floats
    iou: Floats
    distance: Floats
    frames: Ints
    frame_f: Floats
    false_alarm: Flags


def score_tracking(truth: Boxes, result: Boxes, absent: int = 0) -> TrackingScore:
    """Score the frames that have a true face. A lost face scores 0.

    `absent` counts the frames whose truth says "no face", which only OTB's curves include.
    """
    partner = _partners(truth, result)
    found = partner != NONE
    boxes = np.zeros_like(truth.boxes)
    boxes[found] = result.boxes[partner[found]]
    shared, true_area, area = intersections(truth.boxes, boxes), areas(truth.boxes), areas(boxes)
    precision, recall = _ratio(shared, area), _ratio(shared, true_area)
    f = _ratio(2 * shared, area + true_area)
    frames, place, faces = np.unique(truth.frames, return_inverse=True, return_counts=True)
    by_frame = [np.bincount(place, values) / faces for values in (precision, recall, f)]
    means = [float(values.sum()) / max(1, len(frames)) for values in by_frame]
    false_alarm = unmatched(partner, result.size)
    counts = len(frames), int((~found).sum()), int(false_alarm.sum())
    return TrackingScore(
        TrackingTotals._make([*counts, *means, *_otb_curves(truth, boxes, found, absent)]),
        partner,
        precision,
        recall,
        f,
        ious(truth.boxes, boxes),
        np.where(found, _distances(truth.boxes, boxes), np.nan),
        frames,
        by_frame[2],
        false_alarm,
    )


def absent_for_otb(truth: Boxes) -> Flags:
    """OTB's toolkit takes a true box with a value of 0 or less, counting from 1, for no face."""
    return np.asarray((truth.boxes[:, :2] <= -1).any(1) | (truth.boxes[:, 2:] <= 0).any(1))


def _partners(truth: Boxes, result: Boxes) -> Ints:
    """Match for the greatest summed f. Then give a box that overlaps nothing to the face that it
    has left, which changes no f-value but tells a drift from a loss."""
    overlaps = Overlaps(truth, result)
    partner = overlaps.partners(overlaps.best(2 * overlaps.iou / (1 + overlaps.iou)))
    first, count = result.spans(truth.frames)
    alone = (count == 1) & (truth.spans(truth.frames)[1] == 1)
    partner[alone] = first[alone]
    free = np.flatnonzero(unmatched(partner, result.size))
    spare = dict(zip(map(tuple, np.c_[result.frames, result.tracks][free]), free, strict=True))
    last = _last_where(truth, partner != NONE)
    for row in np.flatnonzero((partner == NONE) & (count > 0) & (last != NONE)) if spare else ():
        follower = result.tracks[partner[last[row]]]
        partner[row] = spare.pop((truth.frames[row], follower), NONE)
    return partner


def _last_where(truth: Boxes, flags: Flags) -> Ints:
    """For each row, the latest flagged row of its track up to it, or NONE."""
    order = np.argsort(truth.tracks, kind="stable")
    latest = np.maximum.accumulate(np.where(flags[order], np.arange(truth.size), NONE))
    own = (latest != NONE) & (truth.tracks[order[latest]] == truth.tracks[order])
    last = np.empty(truth.size, np.intp)
    last[order] = np.where(own, order[latest], NONE)
    return last


def _otb_curves(truth: Boxes, boxes: Floats, found: Flags, absent: int) -> tuple[Floats, Floats]:
    """As the toolkit: a track's first frame takes the truth, a lost frame repeats the last box,
    and an absent face fails success and passes precision."""
    firsts = np.unique(truth.tracks, return_index=True)[1]
    boxes, known = boxes.copy(), found.copy()
    boxes[firsts], known[firsts] = truth.boxes[firsts], True
    present = ~absent_for_otb(truth)
    true, boxes = truth.boxes[present], boxes[_last_where(truth, known)][present]
    total = max(1, truth.size + absent)
    success = (np.minimum(ious(true, boxes), 1)[:, None] > OVERLAPS).sum(0)
    far = (_distances(true, boxes)[:, None] > DISTANCES).sum(0)
    return success / total, 1 - far / total


def _distances(a: Floats, b: Floats) -> Floats:
    offsets = a[:, :2] + a[:, 2:] / 2 - (b[:, :2] + b[:, 2:] / 2)
    distances: Floats = np.sqrt((offsets**2).sum(1))
    return distances


def _ratio(part: Floats, whole: Floats) -> Floats:
    ratio: Floats = np.divide(part, whole, out=np.zeros(len(part)), where=whole > 0)
    return np.minimum(ratio, 1)
