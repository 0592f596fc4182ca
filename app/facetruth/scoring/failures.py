"""Why a tracker failed: its bad frames, gathered into stretches of one kind."""

from collections import Counter
from collections.abc import Iterable, Iterator
from enum import StrEnum
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from facetruth.labels import Floats
from facetruth.scoring.boxes import NONE, Boxes, Flags, Ints
from facetruth.scoring.mot import MotScore
from facetruth.scoring.tracking import TrackingScore

GOOD_IOU = 0.5
_ON_A_FACE = 0.3
_BRIDGE = 3
"""So many good frames don't end a stretch: a score near the limit flickers."""
_SHORT = 8
"""A misplaced box's kind must last so many frames to start a stretch of its own."""
_SAMPLE = 1000
"""A longer stretch is described from so many of its frames."""
_UNEVEN = 1.5
"""From this ratio between the two factors of a wrong size, both are given."""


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


def frames_by_kind(failures: Iterable[Failure]) -> Counter[FailureKind]:
    """The summed lengths of each kind's stretches."""
    counts: Counter[FailureKind] = Counter()
    for failure in failures:
        counts[failure.kind] += failure.last - failure.first + 1
    return counts


_KINDS = (FailureKind.LOST, FailureKind.OTHER_FACE, FailureKind.DRIFTED, FailureKind.WRONG_SIZE)
_LOST, _OTHER_FACE, _DRIFTED, _WRONG_SIZE = range(4)


class TrackingFailures:
    """`all` are in frame order, with the id switches if `identities` are given.

    `earlier` are those of the score that this one was revised from.
    """

    def __init__(
        self,
        score: TrackingScore,
        identities: MotScore | None = None,
        earlier: "TrackingFailures | None" = None,
    ) -> None:
        truth, result, revised = score.truth, score.result, score.revised
        known = earlier._by_run if earlier else {}
        self._by_run: dict[tuple[int, int, int], list[Failure]] = {}
        failures = _id_switches(score, identities) if identities else []
        rows, starts, stops = _runs(truth, score.fits.iou < GOOD_IOU)
        places = (
            truth.tracks[rows[starts]],
            truth.frames[rows[starts]],
            truth.frames[rows[stops - 1]],
        )
        touched = (places[1] < revised.stop) & (places[2] >= revised.start)
        keys = zip(*(part.tolist() for part in places), strict=True)
        for number, (key, stale) in enumerate(zip(keys, touched.tolist(), strict=True)):
            own = known.get(key, [])
            if stale or not own:
                kept = (f for f in own if f.last < revised.start or f.first >= revised.stop)
                own = _stretches(score, rows[starts[number] : stops[number]], kept)
            self._by_run[key] = own
            failures += own
        rows, starts, stops = _runs(result, score.false_alarm)
        frames = (result.frames[rows[at]] for at in (starts, stops - 1, (starts + stops) // 2))
        alarms = zip(*(v.tolist() for v in (*frames, result.tracks[rows[starts]])), strict=True)
        failures += [Failure(FailureKind.FALSE_ALARM, *alarm) for alarm in alarms]
        failures.sort(key=attrgetter("track"))
        self.all = sorted(failures, key=attrgetter("first"))


def _id_switches(score: TrackingScore, identities: MotScore) -> list[Failure]:
    """A failure for each of CLEAR's switches, naming the two ids."""
    truth, partner = score.truth, identities.partner
    rows = truth.in_track_order(partner != NONE)
    at = np.flatnonzero(identities.switched[rows])
    ids = (score.result.tracks[partner[rows[at + step]]] for step in (-1, 0))
    columns = (part.tolist() for part in (truth.frames[rows[at]], truth.tracks[rows[at]], *ids))
    return [
        Failure(FailureKind.SWITCH, frame, frame, frame, track, f"from {old} to {new}")
        for frame, track, old, new in zip(*columns, strict=True)
    ]


def _runs(boxes: Boxes, flagged: Flags) -> tuple[Ints, Ints, Ints]:
    """The flagged rows, and where each group of one track and neighbouring frames starts and
    stops among them."""
    rows = boxes.in_track_order(flagged)
    apart = (np.diff(boxes.tracks[rows]) != 0) | (np.diff(boxes.frames[rows]) > _BRIDGE + 1)
    edges = np.flatnonzero(np.r_[True, apart, True]) if len(rows) else rows
    return rows, edges[:-1], edges[1:]


def _stretches(score: TrackingScore, rows: Ints, kept: Iterable[Failure]) -> list[Failure]:
    """Of one run. One that has the same frames as a `kept` one is not described again."""
    kinds, found = np.full(len(rows), _LOST), score.partner[rows] != NONE
    placed = rows[found]
    elsewhere = score.elsewhere[score.partner[placed]]
    on_another = elsewhere > np.maximum(score.fits.iou[placed], _ON_A_FACE)
    kinds[found] = np.where(on_another, _OTHER_FACE, _DRIFTED + score.fits.misfit[placed])
    known, frames = {(f.first, f.last): f for f in kept}, score.truth.frames[rows]
    return [
        known.get((frames.item(a), frames.item(b - 1))) or _stretch(score, rows[a:b], kinds[a:b])
        for a, b in _by_kind(kinds)
    ]


def _by_kind(kinds: Ints) -> Iterator[tuple[int, int]]:
    starts = [0, *(np.flatnonzero(kinds[1:] != kinds[:-1]) + 1).tolist()]
    start, current, settled = 0, int(kinds[0]), False
    spans = pairwise([*starts, len(kinds)])
    for kind, (first, stop) in zip(kinds[starts].tolist(), spans, strict=True):
        lasts, misplaced = stop - first >= _SHORT, kind >= _DRIFTED <= current
        if kind != current and (not misplaced or (lasts and settled)):
            yield start, first
            start, current, settled = first, kind, False
        if lasts:
            current, settled = kind, True
    yield start, len(kinds)


def _stretch(score: TrackingScore, rows: Ints, kinds: Ints) -> Failure:
    """It is named after its commonest fault, and shows a frame that has just that fault."""
    truth = score.truth
    first, last = int(truth.frames[rows[0]]), int(truth.frames[rows[-1]])
    number = int(np.bincount(kinds).argmax())
    rows = rows[kinds == number]
    shown, detail = rows[0], ""
    if number == _OTHER_FACE:
        shown = rows[_telling(score.fits.iou[rows], np.zeros(len(rows), np.intp))]
    elif number != _LOST:
        rows = rows[:: len(rows) // _SAMPLE + 1]
        true, boxes = truth.boxes[rows], score.result.boxes[score.partner[rows]]
        if number == _WRONG_SIZE:
            factors = boxes[:, 2:] / np.maximum(true[:, 2:], 1e-9)
            at = _telling(score.fits.iou[rows], (factors > 1) @ (1, 2))
            detail = _misfit(*factors[at].tolist())
        else:
            offsets = boxes[:, :2] + boxes[:, 2:] / 2 - true[:, :2] - true[:, 2:] / 2
            ways = (np.sign(offsets) * (2 * abs(offsets) > abs(offsets[:, ::-1]))).astype(np.intp)
            at = _telling(score.fits.iou[rows], (ways + 1) @ (1, 3))
            words = ("", "down", "up")[ways[at, 1]], ("", "right", "left")[ways[at, 0]]
            detail = " and ".join(filter(None, words))
        shown = rows[at]
    frame, track = int(truth.frames[shown]), int(truth.tracks[shown])
    return Failure(_KINDS[number], first, last, frame, track, detail)


def _telling(iou: Floats, faults: Ints) -> int:
    """A place that has the commonest of the faults, and has it worse than most."""
    places = np.flatnonzero(faults == np.bincount(faults).argmax())
    return int(places[iou[places].argsort(kind="stable")[len(places) // 4]])


def _misfit(wider: float, taller: float) -> str:
    if (wider - 1) * (taller - 1) <= 0 or max(wider, taller) > _UNEVEN * min(wider, taller):
        return f"(width ×{wider:.1f}, height ×{taller:.1f})"
    return f"({'too large' if wider > 1 else 'too small'}, ×{(wider * taller) ** 0.5:.1f})"
