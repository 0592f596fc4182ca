"""Knowing on which frames some work on a track is out of date, so that the rest is not read."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from facetruth.project.anchors import has_boxes
from facetruth.project.ledger import CHUNK, Change

if TYPE_CHECKING:
    from facetruth.project import Project

_SETTINGS = "runs", "scheme", "engine wanted"


class Watch:
    """One kind of work, in any project. A track's first work after opening covers every frame."""

    def __init__(self, heeds_machine: bool) -> None:
        """Edits of a track put its work out of date; with `heeds_machine`, new results do too."""
        self._heeds_machine = heeds_machine
        self._projects: WeakKeyDictionary[Project, _Stale] = WeakKeyDictionary()

    @contextmanager
    def stale(self, project: Project, track: int) -> Iterator[tuple[int, list[range]]]:
        """The track's revision, and the frames to work on, in order.

        They stay due if the work is cancelled, or overtaken by an edit. With other settings, or
        with a track's first or last box, every frame is due.
        """
        with project.store.lock:
            if project not in self._projects:
                self._projects[project] = _Stale(self._heeds_machine)
                project.listeners.append(self._projects[project].heed)
        stale, revision, done = self._projects[project], project.revision(track), False
        now = has_boxes(project, track), *map(project.recall, _SETTINGS)
        with stale.lock:
            earlier, chunks = stale.tracks.get(track, (None, None))
            if chunks is None or earlier != now:
                chunks = np.ones(-(-len(project) // CHUNK), bool)
            stale.tracks[track] = now, np.zeros_like(chunks)
            stale.workers.add(threading.get_ident())
        try:
            edges = np.flatnonzero(np.diff(chunks, prepend=False, append=False)) * CHUNK
            yield revision, [range(len(project))[a:b] for a, b in edges.reshape(-1, 2).tolist()]
            done = project.revision(track) == revision
        finally:
            with stale.lock:
                stale.workers.discard(threading.get_ident())
                if not done:
                    stale.tracks[track][1][chunks] = True


class _Stale:
    def __init__(self, heeds_machine: bool) -> None:
        self._heeds_machine = heeds_machine
        self.lock = threading.Lock()
        self.tracks: dict[int, tuple[object, NDArray[np.bool_]]] = {}
        """Per track, the settings of its last work, and which chunks have changed since."""
        self.workers: set[int] = set()
        """The threads that are doing the work, whose own results put nothing out of date."""

    def heed(self, change: Change) -> None:
        with self.lock:
            if change.edit:
                touched = self.tracks.keys() & {*change.tracks, change.edit.track}
            elif self._heeds_machine and threading.get_ident() not in self.workers:
                touched = set(self.tracks)
            else:
                return
            if change.frames:
                chunks = slice(change.frames.start // CHUNK, change.frames[-1] // CHUNK + 1)
                for track in touched:
                    self.tracks[track][1][chunks] = True
