"""Laying tracks out as the lanes of a timeline."""

import heapq
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from facetruth.project.links import Piece
from facetruth.project.summary import Summary
from facetruth.tasks import giving_way

MOST_LANES = 16
NO_FACE, NOT_VISIBLE = -2, -1
_OWN_LANES = 6
_FACES_AT_ONCE = 50_000
"""NumPy holds up the other threads while it goes through them."""


@dataclass(frozen=True)
class Lanes:
    tracks: NDArray[np.int64]
    """The track ids, rising; the next three have an entry for each."""
    first: NDArray[np.int64]
    last: NDArray[np.int64]
    lane: NDArray[np.int64]
    states: NDArray[np.int8]
    """Lanes × frames: an index into `rows.STATES`, or else NOT_VISIBLE or NO_FACE."""

    def track_at(self, lane: int, index: int) -> int | None:
        there = self.tracks[(self.lane == lane) & (self.first <= index) & (index <= self.last)]
        return int(there[0]) if len(there) else None


def lay_out(summary: Summary, is_sequence: bool, hidden: Iterable[Piece]) -> Lanes:
    """A lane per track while there are few; then tracks that never meet share one."""
    frames = len(summary.failed)
    parts = np.array_split(summary.faces, len(summary.faces) // _FACES_AT_ONCE + 1)
    tracks = np.unique(np.concatenate([np.unique(faces["track"]) for faces in giving_way(parts)]))
    first, last = np.full(len(tracks), frames), np.zeros(len(tracks), dtype=np.int64)
    whose = [np.searchsorted(tracks, faces["track"]) for faces in giving_way(parts)]
    for faces, which in zip(giving_way(parts), whose, strict=True):
        indexes = faces["index"].astype(np.int64)
        np.minimum.at(first, which, indexes)
        np.maximum.at(last, which, indexes)
    lane = np.arange(len(tracks)) * is_sequence
    if is_sequence and len(tracks) > _OWN_LANES:
        busy: list[tuple[int, int]] = []
        for n in np.argsort(first, kind="stable").tolist():
            free = busy and (busy[0][0] < first[n] or len(busy) == MOST_LANES)
            lane[n] = heapq.heappop(busy)[1] if free else len(busy)
            heapq.heappush(busy, (int(last[n]), int(lane[n])))
    states = np.full((int(lane.max(initial=0)) + 1, frames), NO_FACE, dtype=np.int8)
    for piece in hidden:
        states[lane[tracks == piece.track], piece.start : piece.stop] = NOT_VISIBLE
    for faces, which in zip(giving_way(parts), whose, strict=True):
        places = lane[which] * frames + faces["index"]
        np.maximum.at(states.reshape(-1), places, faces["state"].astype(np.int8))
    return Lanes(tracks, first, last, lane, states)
