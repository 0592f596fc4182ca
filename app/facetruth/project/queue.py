"""The review queue: stretches of frames that are worth a person's look, worst first."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from facetruth.labels import GUESS_DOUBT
from facetruth.project.summary import Summary

_GRADES = 0.2, 0.3, 0.4, GUESS_DOUBT, 0.6, 0.7, 0.8
"""Doubts that part a sequence into stretches. Those under a guess's are ground truth as they are,
and come last."""
_LULL = 2
"""A dip in doubt of up to twice this many frames does not end a stretch."""
_SHORT = 3
"""A run of fewer frames joins a worse one beside it. Alone, the least grade does not list it."""


@dataclass(slots=True)
class Stretch:
    """The frames from `start` up to `stop`. `index` is the one that is best corrected first."""

    index: int
    start: int
    stop: int
    doubt: float
    reason: str

    @property
    def frames(self) -> range:
        return range(self.start, self.stop)


def review_queue(summary: Summary, is_sequence: bool) -> list[Stretch]:
    doubts = np.where(summary.aside, 0, summary.doubt)
    if is_sequence:
        starts, stops = _stretches(summary, doubts)
        worst = np.array([a + _peak(doubts[a:b]) for a, b in zip(starts, stops, strict=True)], int)
    else:
        worst = starts = np.flatnonzero(summary.failed | (doubts > 0))
        stops = starts + 1
    order = np.argsort(-doubts[worst], kind="stable")
    columns = worst, starts, stops, doubts[worst], summary.reason[worst]
    return list(map(Stretch, *(column[order].tolist() for column in columns)))


def _peak(doubts: NDArray[np.float32]) -> int:
    """The worst frame; of several, the middle one, from which a correction reaches furthest."""
    worst = np.flatnonzero(doubts == doubts.max())
    return int(worst[len(worst) // 2])


def _stretches(summary: Summary, doubts: NDArray[np.float32]) -> tuple[NDArray[np.intp], ...]:
    """Runs of one grade of doubt. A grade's short fringes go with the worse run beside them."""
    grades = np.searchsorted(_GRADES, doubts, side="right")
    around = _windows(grades).max(axis=1)
    grades = np.where(grades > 0, around, _windows(around).min(axis=1)) * (doubts > 0)
    blank = np.ones(len(doubts), bool)
    blank[summary.faces["index"]] = False
    kinds = np.where(blank, -grades, grades)  # frames without a face are another matter
    while True:
        starts = np.flatnonzero(np.diff(kinds, prepend=kinds[0] + 1))
        own, lengths = kinds[starts], np.diff(starts, append=len(kinds))
        beside = np.maximum(np.append(0, own[:-1]), np.append(own[1:], 0))
        joins = (lengths < _SHORT) & (own > 0) & (beside > own)
        if not joins.any():
            break
        kinds = np.where(joins, beside, own).repeat(lengths)
    least = np.where(lengths < _SHORT, _GRADES[1], _GRADES[0]).astype(doubts.dtype)
    listed = np.maximum.reduceat(doubts, starts) >= least
    return starts[listed], (starts + lengths)[listed]


def _windows(values: NDArray[np.intp]) -> NDArray[np.intp]:
    return sliding_window_view(np.pad(values, _LULL, "edge"), 2 * _LULL + 1)
