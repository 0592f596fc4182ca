"""Why a tracker failed: its bad frames, gathered into stretches of one kind."""

from collections.abc import Iterator
from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from facetruth.labels.overlap import ious
from facetruth.scoring.matching import NONE, Boxes, Flags, Ints, Overlaps
from facetruth.scoring.tracking import TrackingScore

GOOD_IOU = 0.5
_ON_A_FACE = 0.3
_BRIDGE = 3
"""So many good frames don't end a stretch: a score near the limit flickers."""
_SHORT = 8
"""A misplaced box's kind must last so many frames to start a stretch of its own."""


class FailureKind(StrEnum):
    LOST = "lost"
    DRIFTED = "drifted"
    WRONG_SIZE = "wrong size"
    OTHER_FACE = "on another face"
    SWITCH = "id switch"
    FALSE_ALARM = "false alarm"
    MISSED = "missed"
    LANDMARKS = "landmark error"


class Failure(NamedTuple):
    """Frames `first` to `last`, of which `shown` is the most telling.

    `track` is the true face's, or for a false alarm the result's.
    """

    kind: FailureKind
    first: int
    last: int
    shown: int
    track: int
    detail: str = ""

    @property
    def title(self) -> str:
        return f"{self.kind.capitalize()} {self.detail}".strip()


_KINDS = (FailureKind.LOST, FailureKind.OTHER_FACE, FailureKind.DRIFTED, FailureKind.WRONG_SIZE)
_LOST, _OTHER_FACE, _DRIFTED, _WRONG_SIZE = range(4)


def tracking_failures(
    truth: Boxes, result: Boxes, score: TrackingScore, switches: list[Failure]
) -> list[Failure]:
    """All failures in frame order, with those from `id_switches`."""
    failures = list(switches)
    kinds = _kinds(truth, result, score)
    for rows in _runs(truth, score.iou < GOOD_IOU):
        for part in _by_kind(rows, kinds):
            failures.append(_stretch(truth, result, score, part, kinds))
    for rows in _runs(result, score.false_alarm):
        first, shown, last = result.frames[rows[[0, len(rows) // 2, -1]]].tolist()
        track = int(result.tracks[rows[0]])
        failures.append(Failure(FailureKind.FALSE_ALARM, first, last, shown, track))
    return sorted(failures, key=lambda failure: (failure.first, failure.track))


def id_switches(truth: Boxes, result: Boxes, partner: Ints, switched: Flags) -> list[Failure]:
    """A failure for each of CLEAR's switches, naming the two ids."""
    rows = np.flatnonzero(partner != NONE)
    rows = rows[np.argsort(truth.tracks[rows], kind="stable")]
    ids = result.tracks[partner[rows]]
    failures = []
    for at in np.flatnonzero(switched[rows]):
        frame, track = int(truth.frames[rows[at]]), int(truth.tracks[rows[at]])
        detail = f"from {ids[at - 1]} to {ids[at]}"
        failures.append(Failure(FailureKind.SWITCH, frame, frame, frame, track, detail))
    return failures


def _kinds(truth: Boxes, result: Boxes, score: TrackingScore) -> Ints:
    """The kind of failure that each truth row would be, if its overlap is too low."""
    kinds = np.full(truth.size, _LOST)
    found = score.partner != NONE
    true, boxes = truth.boxes[found], result.boxes[score.partner[found]]
    # Size is to blame when mending it alone would gain more than mending the place alone.
    centres = boxes[:, :2] + boxes[:, 2:] / 2
    resized = ious(true, np.c_[centres - true[:, 2:] / 2, true[:, 2:]])
    moved = ious(true * (0, 0, 1, 1), boxes * (0, 0, 1, 1))
    nested = np.maximum(score.precision, score.recall)[found] > 0.9
    kinds[found] = np.where((resized > moved) | nested, _WRONG_SIZE, _DRIFTED)
    overlaps = Overlaps(truth, result)
    best, others = np.zeros(result.size), score.partner[overlaps.rows] != overlaps.columns
    np.maximum.at(best, overlaps.columns[others], overlaps.iou[others])
    elsewhere = best[score.partner[found]] > np.maximum(score.iou[found], _ON_A_FACE)
    kinds[np.flatnonzero(found)[elsewhere]] = _OTHER_FACE
    return kinds


def _runs(boxes: Boxes, flagged: Flags) -> list[Ints]:
    """The flagged rows, in groups of one track and neighbouring frames."""
    rows = np.flatnonzero(flagged)
    rows = rows[np.argsort(boxes.tracks[rows], kind="stable")]
    apart = (np.diff(boxes.tracks[rows]) != 0) | (np.diff(boxes.frames[rows]) > _BRIDGE + 1)
    return np.split(rows, np.flatnonzero(apart) + 1) if len(rows) else []


def _by_kind(rows: Ints, kinds: Ints) -> Iterator[Ints]:
    own = kinds[rows]
    start, current, settled = 0, own[0], False
    for first, stop in pairwise([0, *(np.flatnonzero(np.diff(own)) + 1), len(rows)]):
        kind, lasts = own[first], stop - first >= _SHORT
        misplaced = min(kind, current) >= _DRIFTED
        if kind != current and (not misplaced or (lasts and settled)):
            yield rows[start:first]
            start, current, settled = first, kind, False
        if lasts:
            current, settled = kind, True
    yield rows[start:]


def _stretch(truth: Boxes, result: Boxes, score: TrackingScore, rows: Ints, kinds: Ints) -> Failure:
    first, last = truth.frames[rows[[0, -1]]].tolist()
    number = int(np.bincount(kinds[rows]).argmax())
    rows = rows[kinds[rows] == number]
    shown, detail = rows[0], ""
    if number != _LOST:
        true, boxes = truth.boxes[rows], result.boxes[score.partner[rows]]
        shown = rows[np.argsort(score.iou[rows], kind="stable")[len(rows) // 4]]
        if number == _WRONG_SIZE:
            detail = _misfit(*np.median(boxes[:, 2:] / np.maximum(true[:, 2:], 1e-9), axis=0))
        elif number == _DRIFTED:
            offsets = boxes[:, :2] + boxes[:, 2:] / 2 - true[:, :2] - true[:, 2:] / 2
            ways = offsets / np.maximum(np.hypot(*offsets.T), 1e-9)[:, None]
            mean = ways.mean(0)
            typical = np.flatnonzero(ways @ mean >= np.median(ways @ mean))
            shown, detail = rows[typical[len(typical) // 2]], _direction(*mean)
    frame, track = int(truth.frames[shown]), int(truth.tracks[shown])
    return Failure(_KINDS[number], first, last, frame, track, detail)


def _misfit(wider: float, taller: float) -> str:
    if (wider - 1) * (taller - 1) <= 0:
        return f"(width ×{wider:.1f}, height ×{taller:.1f})"
    return f"({'too large' if wider > 1 else 'too small'}, ×{(wider * taller) ** 0.5:.1f})"


def _direction(dx: float, dy: float) -> str:
    words = []
    if abs(dy) * 2 >= abs(dx):
        words.append("down" if dy > 0 else "up")
    if abs(dx) * 2 > abs(dy):
        words.append("right" if dx > 0 else "left")
    return " and ".join(words)
