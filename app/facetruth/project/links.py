"""Which track each strand belongs to on each frame.

Splits, joins, swaps, removals and not-visible ranges change only this small table, so they take
the same time on an hour of video as on a second. A strand with no entry is the track of its number.
"""

import sys
from bisect import bisect_right
from collections.abc import Iterator
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple, TypeAlias

END = sys.maxsize
REMOVED = 0
"""The track of what a person removed."""


class Status(IntEnum):
    SHOWN = 0
    HIDDEN = 1
    """A person said that the face is not visible."""
    ABSENT = 2
    """The far side of a split: the track does not go on here, which says nothing of the frame."""


Step: TypeAlias = tuple[int, int, int]
"""From this frame on, this track, with this status."""


class Piece(NamedTuple):
    strand: int
    start: int
    stop: int
    track: int
    status: int


class Links:
    def __init__(self, steps: dict[int, list[Step]]) -> None:
        self._steps = steps
        self.changed: dict[int, list[Step]] = {}
        self.first_changed = END

    def draft(self) -> "Links":
        """A copy to change, which records what changed."""
        return Links(dict(self._steps))

    def __bool__(self) -> bool:
        return bool(self._steps)

    def __contains__(self, strand: int) -> bool:
        return strand in self._steps

    def at(self, strand: int, index: int) -> tuple[int, int]:
        """The track and status of a strand on a frame."""
        steps = self._steps.get(strand)
        if steps is None:
            return strand, 0
        _, track, status = steps[bisect_right(steps, index, key=lambda step: step[0]) - 1]
        return track, status

    def _pieces(self, strand: int) -> Iterator[Piece]:
        steps = self._steps.get(strand, [(0, strand, 0)])
        for (start, track, status), (stop, _, _) in pairwise([*steps, (END, 0, 0)]):
            yield Piece(strand, start, stop, track, status)

    def pieces(self, track: int) -> list[Piece]:
        """Everything that makes up a track."""
        track = int(track)  # SQLite would store one of NumPy's integers as bytes
        strands = [s for s, steps in self._steps.items() if any(t == track for _, t, _ in steps)]
        return [p for s in sorted({track, *strands}) for p in self._pieces(s) if p.track == track]

    def hidden(self) -> list[Piece]:
        return [p for s in self._steps for p in self._pieces(s) if p.status == Status.HIDDEN]

    def assign(self, strand: int, start: int, stop: int, track: int, status: int) -> None:
        strand, start, stop, track = map(int, (strand, start, stop, track))
        if start >= stop:
            return
        old = [(p.start, p.track, p.status) for p in self._pieces(strand)]
        resumed = [(stop, *self.at(strand, stop))] if stop < END else []
        steps = [s for s in old if s[0] < start] + [(start, track, int(status))] + resumed
        steps += [s for s in old if s[0] > stop]
        # Two not-visible ranges that meet stay two, so that ending one leaves the other.
        merged = steps[:1] + [
            b for a, b in pairwise(steps) if a[1:] != b[1:] or b[2] == Status.HIDDEN
        ]
        self._steps[strand] = self.changed[strand] = merged
        self.first_changed = min(self.first_changed, start)

    def rename(self, names: dict[int, int], start: int) -> None:
        """Give tracks other ids from a frame on, all at once."""
        for p in [piece for track in names for piece in self.pieces(track)]:
            status = Status.SHOWN if names[p.track] == REMOVED else p.status
            self.assign(p.strand, max(p.start, start), p.stop, names[p.track], status)
