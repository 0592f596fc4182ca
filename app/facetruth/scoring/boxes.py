"""The boxes of a whole clip as arrays, and where two versions of them differ."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from facetruth.labels import Box, Floats

Ints: TypeAlias = NDArray[np.intp]
Flags: TypeAlias = NDArray[np.bool_]

NONE = -1
"""In place of a row: no match."""
GONE = -2
"""In place of a row that has been replaced."""


class Groups(NamedTuple):
    """The distinct `values` of an array, the `number` of each item's, and their `sizes`."""

    values: Ints
    number: Ints
    sizes: Ints

    @classmethod
    def of(cls, items: Ints) -> "Groups":
        if not len(items) or items.min() < 0 or items.max() > 8 * len(items):
            return cls(*np.unique(items, return_inverse=True, return_counts=True))
        counts = np.bincount(items)  # ten times as fast as sorting
        values = np.flatnonzero(counts)
        numbers = np.empty(len(counts), np.intp)
        numbers[values] = np.arange(len(values))
        return cls(values, numbers[items], counts[values])


@dataclass(frozen=True, eq=False)
class Boxes:
    """A row per box, in frame order. Frames are indexes, from 0."""

    frames: Ints
    tracks: Ints
    boxes: Floats

    @classmethod
    def of(cls, rows: Iterable[tuple[int, int, Box]]) -> "Boxes":
        """From (frame, track, box), in any order."""
        values = chain.from_iterable((frame, track, *box) for frame, track, box in rows)
        table = np.fromiter(values, np.float64).reshape(-1, 6)
        found = cls(table[:, 0].astype(np.intp), table[:, 1].astype(np.intp), table[:, 2:])
        return found.take(np.argsort(found.frames, kind="stable"))

    @property
    def size(self) -> int:
        return len(self.frames)

    @cached_property
    def by_frame(self) -> Groups:
        return Groups.of(self.frames)

    @cached_property
    def by_track(self) -> Groups:
        return Groups.of(self.tracks)

    @cached_property
    def track_order(self) -> Ints:
        """The rows, one track after another."""
        numbers = self.by_track.number.astype(np.min_scalar_type(len(self.by_track.values)))
        return np.argsort(numbers, kind="stable")

    @cached_property
    def track_starts(self) -> Ints:
        """Where each track starts in `track_order`."""
        return np.cumsum(self.by_track.sizes) - self.by_track.sizes

    def in_track_order(self, flags: Flags) -> Ints:
        """The flagged rows, one track after another."""
        return self.track_order[flags[self.track_order]]

    def take(self, rows: Ints | slice) -> "Boxes":
        return Boxes(self.frames[rows], self.tracks[rows], self.boxes[rows])

    def only(self, flags: Flags) -> "Boxes":
        if flags.all():
            return self
        return Boxes(self.frames[flags], self.tracks[flags], self.boxes.compress(flags, 0))

    def patched(self, patch: "Patch", fresh: "Boxes") -> "Boxes":
        old = self.take(slice(patch.start, patch.stop))
        if not (
            np.array_equal(old.frames, fresh.frames) and np.array_equal(old.tracks, fresh.tracks)
        ):
            return Boxes(*map(patch.onto, self.columns, fresh.columns))
        moved = Boxes(self.frames, self.tracks, patch.onto(self.boxes, fresh.boxes))
        vars(moved).update(vars(self) | {"boxes": moved.boxes})  # the groupings still hold
        return moved

    def same_rows(self, other: "Boxes") -> bool:
        """Whether the two are known to differ in nothing but the places of boxes."""
        return self.frames is other.frames and self.tracks is other.tracks

    @property
    def columns(self) -> tuple[Ints, Ints, Floats]:
        return self.frames, self.tracks, self.boxes

    def spans(self, frames: Ints) -> tuple[Ints, Ints]:
        """The first row of each of these frames, and how many rows it has."""
        first = np.searchsorted(self.frames, frames)
        return first, np.searchsorted(self.frames, frames, "right") - first

    def on(self, frame: int) -> range:
        return range(*np.searchsorted(self.frames, (frame, frame + 1)))

    def box(self, row: int) -> Box:
        return Box(*self.boxes[row].tolist())


NO_BOXES = Boxes.of(())


def within(frames: Ints, span: range) -> slice:
    """The places of a span's frames among ascending ones."""
    return slice(*np.searchsorted(frames, (span.start, span.stop)).tolist())


def spanning(frames: Iterable[int]) -> range:
    listed = list(frames)
    return range(min(listed), max(listed) + 1) if listed else range(0)


class Patch(NamedTuple):
    """Rows `start` to `stop` of an earlier array give way to `length` others."""

    start: int
    stop: int
    length: int

    @classmethod
    def of(cls, frames: Ints, span: range, length: int) -> "Patch":
        """For an array whose rows are on these ascending frames."""
        old = within(frames, span)
        return cls(old.start, old.stop, length)

    @property
    def new(self) -> slice:
        return slice(self.start, self.start + self.length)

    @property
    def shift(self) -> int:
        """How far the later rows move."""
        return self.start + self.length - self.stop

    def onto(self, earlier: NDArray[Any], fresh: NDArray[Any] | float) -> NDArray[Any]:
        whole = np.empty((len(earlier) + self.shift, *earlier.shape[1:]), earlier.dtype)
        whole[: self.start], whole[self.new.stop :] = earlier[: self.start], earlier[self.stop :]
        whole[self.new] = fresh
        return whole

    def moved(self, rows: Ints) -> Ints:
        """Where some of the earlier rows are now. NONE stays."""
        after = rows >= self.stop
        moved = rows + after * self.shift if self.shift else rows.copy()
        moved[(rows >= self.start) ^ after] = GONE
        return moved

    def placed(self, rows: Ints) -> Ints:
        """Where some of the fresh rows are in the whole. NONE stays."""
        return np.where(rows == NONE, NONE, rows + self.start)


class Revision(NamedTuple):
    """The frames on which a truth and a result differ from earlier ones, and their rows there."""

    frames: range
    truth: Patch
    result: Patch

    @classmethod
    def between(cls, earlier: tuple[Boxes, Boxes], now: tuple[Boxes, Boxes]) -> "Revision":
        sides = list(zip(earlier, now, strict=True))
        frames = spanning(frame for old, new in sides for frame in _differing(old, new))
        fresh = ((old, within(new.frames, frames)) for old, new in sides)
        return cls(frames, *(Patch.of(o.frames, frames, n.stop - n.start) for o, n in fresh))


def _differing(a: Boxes, b: Boxes) -> list[int]:
    """The frames of the first and the last row that each has and the other has not."""
    if a is b:
        return []
    both = min(a.size, b.size)
    head = _unequal(a.take(slice(both)), b.take(slice(both)))
    start, tail = int(head.min(initial=both)), head
    if a.size != b.size:
        tail = _unequal(a.take(slice(a.size - both, None)), b.take(slice(b.size - both, None)))
    same = min(both - 1 - int(tail.max(initial=-1)), both - start)
    own = (side.frames[start : side.size - same] for side in (a, b))
    return [int(frames[end]) for frames in own if len(frames) for end in (0, -1)]


def _unequal(a: Boxes, b: Boxes) -> Ints:
    keys = np.flatnonzero((a.frames != b.frames) | (a.tracks != b.tracks))
    return np.concatenate([keys, np.flatnonzero(a.boxes != b.boxes) // 4])
