"""Knowing on which frames some work on a track is out of date, so that the rest is not read."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from facetruth.project.anchors import has_boxes
from facetruth.project.ledger import Change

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
            earlier, due = stale.tracks.get(track, (None, []))
            due = due if earlier == now else [range(len(project))]
            stale.tracks[track] = now, []
            stale.workers.add(threading.get_ident())
        try:
            yield revision, due
            done = project.revision(track) == revision
        finally:
            with stale.lock:
                stale.workers.discard(threading.get_ident())
                if not done:
                    stale.add(track, due)


class _Stale:
    def __init__(self, heeds_machine: bool) -> None:
        self._heeds_machine = heeds_machine
        self.lock = threading.Lock()
        self.tracks: dict[int, tuple[object, list[range]]] = {}
        """Per track, the settings of its last work, and the frames that have changed since."""
        self.workers: set[int] = set()
        """The threads that are doing the work, whose own results put nothing out of date."""

    def heed(self, change: Change) -> None:
        with self.lock:
            if change.edit:
                touched = [track for track in {*change.tracks, change.edit.track} if track]
            else:
                heeded = self._heeds_machine and threading.get_ident() not in self.workers
                touched = list(self.tracks) if heeded else []
            for track in touched:
                if track in self.tracks and change.frames:
                    self.add(track, [change.frames])

    def add(self, track: int, more: list[range]) -> None:
        due, apart = self.tracks[track][1], list[range]()
        for frames in sorted([*due, *more], key=lambda frames: frames.start):
            if apart and frames.start <= apart[-1].stop:
                apart[-1] = range(apart[-1].start, max(apart[-1].stop, frames.stop))
            else:
                apart.append(frames)
        due[:] = apart
