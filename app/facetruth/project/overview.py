"""The whole project at a glance, kept up to date a chunk of frames at a time."""

import threading
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facetruth.formats import fddb, ground_truth
from facetruth.formats.names import frame_name
from facetruth.labels import State
from facetruth.project.frames import Frame
from facetruth.project.ledger import CHUNK, Change, Ledger
from facetruth.project.rows import STATES
from facetruth.tasks import Progress, silent

FACE = np.dtype([("index", "i4"), ("track", "i8"), ("state", "u1"), ("doubt", "f4")])
"""A row per face. `state` indexes `rows.STATES`, and is that of the face's least certain shape."""
_CODES = {state: code for code, state in enumerate(STATES)}


@dataclass(frozen=True)
class Summary:
    """Arrays with an entry per frame, and `faces`."""

    failed: NDArray[np.bool_]
    doubt: NDArray[np.float32]
    reason: NDArray[np.object_]
    reviewed: NDArray[np.bool_]
    """A person drew or accepted all that is there."""
    aside: NDArray[np.bool_]
    faces: NDArray[Any]

    @classmethod
    def of(cls, frames: list[Frame]) -> "Summary":
        faces, reviewed = [], []
        for frame in frames:
            worst = 0
            for face in frame.faces:
                marks = face.marks
                state = max([_CODES[mark.state] for mark in marks])
                faces.append((frame.index, face.track, state, max([mark.doubt for mark in marks])))
                worst = max(worst, state)
            reviewed.append(not frame.needs_person and worst <= _CODES[State.ACCEPTED])
        return cls(
            np.array([frame.failed for frame in frames], dtype=bool),
            np.array([frame.doubt for frame in frames], dtype=np.float32),
            np.array([frame.reason for frame in frames], dtype=object),
            np.array(reviewed, dtype=bool),
            np.array([frame.aside for frame in frames], dtype=bool),
            np.array(faces, dtype=FACE),
        )


@dataclass(frozen=True)
class _Chunk:
    summary: Summary
    boxes: str
    ellipses: str
    has_landmarks: bool


class Overview:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._chunks: dict[int, _Chunk] = {}
        self._stale = np.ones(-(-len(ledger) // CHUNK), dtype=bool)
        self._whole: Summary | None = None
        self._working = threading.Lock()
        self._unwritten: set[int] = set()
        ledger.listeners.append(self._changed)

    def _changed(self, change: Change) -> None:
        if change.frames:
            self._stale[change.frames.start // CHUNK : change.frames[-1] // CHUNK + 1] = True

    def summary(self, progress: Progress = silent) -> Summary:
        """As of now. The first call, and one after a change to a whole track, reads every frame."""
        stale = np.flatnonzero(self._stale).tolist()
        for done, number in enumerate(stale):
            progress("Reading labels", done, len(stale))
            with self._working:
                if self._stale[number]:
                    self._refresh(number)
        with self._working:
            if self._whole is None:
                parts = [vars(self._chunks[n].summary) for n in range(len(self._stale))]
                self._whole = Summary(*(np.concatenate([p[k] for p in parts]) for k in parts[0]))
            return self._whole

    def _refresh(self, number: int) -> None:
        self._stale[number] = False  # first, so that a change made meanwhile is not missed
        try:
            frames = list(self._ledger.frames(number * CHUNK, (number + 1) * CHUNK))
        except BaseException:
            self._stale[number] = True
            raise
        names = self._ledger.media.names
        boxes, ellipses, has_landmarks = [], [], False
        for frame in frames:
            faces = frame.truth()
            boxes.append(ground_truth.lines(frame.index, faces))
            if any(face.ellipse for face in faces):
                name = names[frame.index] if names else frame_name(frame.index)
                ellipses.append(fddb.block(name, [face for face in faces if face.ellipse]))
            has_landmarks |= any(face.landmarks for face in faces)
        self._chunks[number] = _Chunk(
            Summary.of(frames), "".join(boxes), "".join(ellipses), has_landmarks
        )
        self._whole = None
        self._unwritten.add(number)

    def texts(self) -> tuple[str, str]:
        """The ground-truth text and the ellipse list, as of the last summary."""
        with self._working:
            chunks = [self._chunks[number] for number in range(len(self._stale))]
        return "".join(c.boxes for c in chunks), "".join(c.ellipses for c in chunks)

    def take_refreshed(self) -> list[tuple[range, bool]]:
        """The stretches read again since the last call, and whether each has landmarks."""
        with self._working:
            numbers, self._unwritten = sorted(self._unwritten), set()
            whole = range(len(self._ledger))
            return [
                (whole[n * CHUNK : (n + 1) * CHUNK], self._chunks[n].has_landmarks) for n in numbers
            ]
