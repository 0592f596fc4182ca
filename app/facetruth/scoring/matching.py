"""The boxes of a whole clip as arrays, and one-to-one matching between two such sets."""

from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from facetruth.errors import FacetruthError
from facetruth.labels import Box, Floats
from facetruth.labels.overlap import intersections

Ints: TypeAlias = NDArray[np.intp]
Flags: TypeAlias = NDArray[np.bool_]

MAX_PER_FRAME = 5000
NONE = -1
"""In place of a row: no match."""
_PAIRS_AT_ONCE = 1 << 18


class Boxes(NamedTuple):
    """A row per box, in frame order. Frames are indexes, from 0."""

    frames: Ints
    tracks: Ints
    boxes: Floats

    @classmethod
    def of(cls, rows: Iterable[tuple[int, int, Box]]) -> "Boxes":
        """From (frame, track, box), in any order."""
        table = np.array([(frame, track, *box) for frame, track, box in rows], np.float64)
        table = table.reshape(-1, 6)
        found = cls(table[:, 0].astype(np.intp), table[:, 1].astype(np.intp), table[:, 2:])
        return found.take(np.argsort(found.frames, kind="stable"))

    @property
    def size(self) -> int:
        return len(self.frames)

    def take(self, rows: Ints | Flags | slice) -> "Boxes":
        return Boxes(self.frames[rows], self.tracks[rows], self.boxes[rows])

    def spans(self, frames: Ints) -> tuple[Ints, Ints]:
        """The first row of each of these frames, and how many rows it has."""
        first = np.searchsorted(self.frames, frames)
        return first, np.searchsorted(self.frames, frames, "right") - first

    def on(self, frame: int) -> range:
        return range(*np.searchsorted(self.frames, (frame, frame + 1)))

    def box(self, row: int) -> Box:
        return Box(*self.boxes[row].tolist())


class Overlaps:
    """Every pair of a truth row and a result row that overlap on one frame, in row order.

    Few pairs overlap, so the scores work on these for the whole clip at once, and call a solver
    only on frames where two pairs want the same box.
    """

    def __init__(self, truth: Boxes, result: Boxes) -> None:
        self.truth, self.result = truth, result
        for side in (truth, result):
            if side.size and (most := side.spans(side.frames)[1].max()) > MAX_PER_FRAME:
                raise FacetruthError(f"A frame has {most} boxes; the limit is {MAX_PER_FRAME}")
        # Complex numbers sort by frame and then by left edge, so that a search finds each face's
        # neighbours in a crowd.
        places = result.frames + 1j * result.boxes[:, 0]
        self._order = np.argsort(places, kind="stable")
        left, width = truth.boxes[:, 0], truth.boxes[:, 2]
        reach = left - result.boxes[:, 2].max(initial=0) - 1, left + width + 1
        first, stop = (np.searchsorted(places[self._order], truth.frames + 1j * x) for x in reach)
        counts = np.maximum(stop - first, 0)
        chunks = np.cumsum(counts) // _PAIRS_AT_ONCE
        cuts = [0, *(np.flatnonzero(np.diff(chunks)) + 1), truth.size]
        found = [self._among(np.arange(a, b), first[a:b], counts[a:b]) for a, b in pairwise(cuts)]
        self.rows: Ints = np.concatenate([part[0] for part in found])
        self.columns: Ints = np.concatenate([part[1] for part in found])
        self.iou: Floats = np.concatenate([part[2] for part in found])

    def _among(self, rows: Ints, first: Ints, counts: Ints) -> tuple[Ints, Ints, Floats]:
        a, b = self.truth.boxes, self.result.boxes
        places = np.arange(counts.sum()) + np.repeat(first - (np.cumsum(counts) - counts), counts)
        rows, columns = np.repeat(rows, counts), self._order[places]
        gap = a[rows, 1] - b[columns, 1]
        near = (gap < b[columns, 3] + 1) & (-gap < a[rows, 3] + 1)
        rows, columns = rows[near], columns[near]
        shared = intersections(a[rows], b[columns])
        rows, columns, shared = rows[shared > 0], columns[shared > 0], shared[shared > 0]
        # Areas come from the corners, as in TrackEval: the last bit decides between equal boxes.
        areas = intersections(a[rows], a[rows]) + intersections(b[columns], b[columns])
        return rows, columns, shared / (areas - shared)

    @cached_property
    def frames(self) -> Ints:
        return self.truth.frames[self.rows]

    def contested(self, allowed: Flags) -> list[slice]:
        """The pairs of each frame on which two allowed pairs share a box."""
        rows, columns = self.rows[allowed], self.columns[allowed]
        shared = (np.bincount(rows)[rows] > 1) | (np.bincount(columns)[columns] > 1)
        frames = np.unique(self.frames[allowed][shared])
        starts, stops = (np.searchsorted(self.frames, frames + step).tolist() for step in (0, 1))
        return list(map(slice, starts, stops))

    def solve(self, pairs: slice, weights: Floats) -> Flags:
        """Choose among one frame's pairs for the greatest summed weight."""
        from scipy.optimize import linear_sum_assignment

        frame = int(self.frames[pairs.start])
        truth, result = self.truth.on(frame), self.result.on(frame)
        rows, columns = self.rows[pairs] - truth.start, self.columns[pairs] - result.start
        costs = np.zeros((len(truth), len(result)))  # the whole frame, to break ties as others do
        costs[rows, columns] = -weights
        partner = np.full(len(truth), NONE)
        chosen_rows, chosen_columns = linear_sum_assignment(costs)
        partner[chosen_rows] = chosen_columns
        chosen: Flags = (partner[rows] == columns) & (weights > 0)
        return chosen

    def best(self, weights: Floats) -> Flags:
        """Choose the pairs of greatest summed weight on every frame."""
        chosen = weights > 0
        for pairs in self.contested(chosen):
            chosen[pairs] = self.solve(pairs, weights[pairs])
        return chosen

    def partners(self, chosen: Flags) -> Ints:
        """Each truth row's result row, or NONE."""
        partner = np.full(self.truth.size, NONE)
        partner[self.rows[chosen]] = self.columns[chosen]
        return partner


def unmatched(partner: Ints, size: int) -> Flags:
    """Which of `size` result rows are nobody's partner."""
    free = np.ones(size, bool)
    free[partner[partner != NONE]] = False
    return free
