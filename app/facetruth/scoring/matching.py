"""One-to-one matching between the true boxes of a clip and a result's."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from itertools import pairwise
from pathlib import Path

import numpy as np

from facetruth.errors import FacetruthError
from facetruth.labels import Floats
from facetruth.labels.overlap import intersections
from facetruth.scoring.boxes import NONE, Boxes, Flags, Ints

MAX_PER_FRAME = 5000
_PAIRS_AT_ONCE = 1 << 18
_ROUNDS, _MARGIN = 4, 1e-9
_SOLVER = "linear_sum_assignment"


@dataclass(frozen=True, eq=False)
class Overlaps:
    """Every pair of a truth row and a result row that overlap on one frame, in row order.

    Few pairs overlap, so the scores work on these for the whole clip at once, and call a solver
    only on frames where the choice among them is not plain.
    """

    truth: Boxes
    result: Boxes
    rows: Ints
    columns: Ints
    iou: Floats

    @classmethod
    def between(cls, truth: Boxes, result: Boxes) -> "Overlaps":
        for side in (truth, result):
            if (most := side.by_frame.sizes.max(initial=0)) > MAX_PER_FRAME:
                raise FacetruthError(f"A frame has {most} boxes; the limit is {MAX_PER_FRAME}")
        parts = (_overlapping(truth, result, *pairs) for pairs in _neighbours(truth, result))
        return cls(truth, result, *map(np.concatenate, zip(*parts, strict=True)))

    @cached_property
    def frames(self) -> Ints:
        return self.truth.frames[self.rows]

    def by_frame(self, pairs: Ints) -> Iterator[slice]:
        """All pairs of each frame that has one of these."""
        frames = np.unique(self.frames[pairs])
        starts, stops = (np.searchsorted(self.frames, frames + step).tolist() for step in (0, 1))
        return map(slice, starts, stops)

    def contested(self, allowed: Flags) -> Ints:
        """The allowed pairs that share a box with another."""
        pairs = np.flatnonzero(allowed)
        rows, columns = self.rows[pairs], self.columns[pairs]
        return pairs[(np.bincount(rows) > 1)[rows] | (np.bincount(columns) > 1)[columns]]

    def solve(self, pairs: slice, weights: Floats) -> Flags:
        """Choose among one frame's pairs for the greatest summed weight."""
        frame = int(self.frames[pairs.start])
        truth, result = self.truth.on(frame), self.result.on(frame)
        rows, columns = self.rows[pairs] - truth.start, self.columns[pairs] - result.start
        costs = np.zeros((len(truth), len(result)))  # the whole frame, to break ties as others do
        costs[rows, columns] = -weights
        partner = np.full(len(truth), NONE)
        chosen_rows, chosen_columns = solver()(costs)
        partner[chosen_rows] = chosen_columns
        chosen: Flags = (partner[rows] == columns) & (weights > 0)
        return chosen

    def best(self, weights: Floats) -> Flags:
        """Choose the pairs of greatest summed weight on every frame.

        A pair that outweighs all of its rivals together is in every best choice.
        """
        chosen = weights > 0
        left = self.contested(chosen)
        chosen[left] = False
        for _ in range(_ROUNDS):
            rows, columns, own = self.rows[left], self.columns[left], weights[left]
            around = np.bincount(rows, own)[rows] + np.bincount(columns, own)[columns]
            sure = np.flatnonzero(3 * own > around + _MARGIN)
            chosen[left[sure]] = True
            free = unmatched(rows[sure], self.truth.size)[rows]
            left = left[free & unmatched(columns[sure], self.result.size)[columns]]
        for pairs in self.by_frame(left):
            chosen[pairs] = self.solve(pairs, weights[pairs])
        return chosen

    def partners(self, chosen: Flags) -> Ints:
        """Each truth row's result row, or NONE."""
        partner = np.full(self.truth.size, NONE)
        partner[self.rows[chosen]] = self.columns[chosen]
        return partner


@cache
def solver() -> Callable[[Floats], tuple[Ints, Ints]]:
    """SciPy's `linear_sum_assignment`.

    Importing `scipy.optimize` takes a quarter of the time that 100,000 boxes do, so the solver's
    own extension is loaded alone wherever it is found.
    """
    import scipy

    module = None
    with suppress(ImportError):
        folder = str(Path(scipy.__file__).with_name("optimize"))
        if (spec := PathFinder.find_spec("scipy.optimize._lsap", [folder])) and spec.loader:
            spec.loader.exec_module(module := module_from_spec(spec))
    found: Callable[[Floats], tuple[Ints, Ints]] | None = getattr(module, _SOLVER, None)
    return found or getattr(import_module("scipy.optimize"), _SOLVER)


def unmatched(partner: Ints, size: int) -> Flags:
    """Which of `size` rows are nobody's partner."""
    free = np.ones(size + 1, bool)  # the spare place takes NONE
    free[partner] = False
    return free[:-1]


def _neighbours(truth: Boxes, result: Boxes) -> Iterator[tuple[Ints, Ints]]:
    """The pairs of rows that are near enough along x, a limited number at a time."""
    # Complex numbers sort by frame and then by left edge, so that a search finds each face's
    # neighbours in a crowd.
    places = result.frames + 1j * result.boxes[:, 0]
    order = np.argsort(places, kind="stable")
    left, width = truth.boxes[:, 0], truth.boxes[:, 2]
    reach = left - result.boxes[:, 2].max(initial=0) - 1, left + width + 1
    first, stop = (np.searchsorted(places[order], truth.frames + 1j * x) for x in reach)
    counts = np.maximum(stop - first, 0)
    chunks = np.cumsum(counts) // _PAIRS_AT_ONCE
    for a, b in pairwise([0, *(np.flatnonzero(np.diff(chunks)) + 1), truth.size]):
        own = counts[a:b]
        steps = np.arange(own.sum()) + np.repeat(first[a:b] - (np.cumsum(own) - own), own)
        yield np.repeat(np.arange(a, b), own), order[steps]


def _overlapping(
    truth: Boxes, result: Boxes, rows: Ints, columns: Ints
) -> tuple[Ints, Ints, Floats]:
    a, b = truth.boxes, result.boxes
    gap = a[rows, 1] - b[columns, 1]
    near = (gap < b[columns, 3] + 1) & (-gap < a[rows, 3] + 1)
    rows, columns = rows[near], columns[near]
    shared = intersections(a[rows], b[columns])
    rows, columns, shared = rows[shared > 0], columns[shared > 0], shared[shared > 0]
    # Areas come from the corners, as in TrackEval: the last bit decides between equal boxes.
    areas = intersections(a[rows], a[rows]) + intersections(b[columns], b[columns])
    return rows, columns, shared / (areas - shared)
