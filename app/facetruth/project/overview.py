"""The whole project at a glance, kept up to date a chunk of frames at a time."""

import json
import threading
import zipfile
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from facetruth import __version__
from facetruth.files import encoded, replacing
from facetruth.formats import fddb, ground_truth
from facetruth.formats.names import frame_name
from facetruth.project.ledger import CHUNK, Change, Ledger
from facetruth.project.summary import Summary
from facetruth.tasks import Progress, silent

_KEPT, _TEXTS = ".overview.npz", "texts"
_WORTH_KEEPING_FACES = 30_000

Text: TypeAlias = list[bytes]
"""A file's content in parts. Joining a million lines would hold up every thread."""


@dataclass(frozen=True)
class _Chunk:
    summary: Summary
    boxes: bytes
    ellipses: bytes
    has_landmarks: bool


class Overview:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._chunks: dict[int, _Chunk] = {}
        self._stale = np.zeros(-(-len(ledger) // CHUNK), dtype=bool)
        self._file = ledger.store.path.with_name(_KEPT)
        self._stamp_on_opening, self._started, self._restored = self._stamp(), False, False
        self._whole: Summary | None = None
        self._working = threading.Lock()
        self._unwritten: set[int] = set()
        ledger.listeners.append(self._changed)

    def _changed(self, change: Change) -> None:
        if change.frames:
            self._stale[change.frames.start // CHUNK : change.frames[-1] // CHUNK + 1] = True

    def summary(self, progress: Progress = silent) -> Summary:
        """As of now. The first call, and one after a change to a whole track, reads every frame."""
        with self._working:
            if not self._started and not self._restore():
                self._stale[:] = True
            self._started = True
            stale = np.flatnonzero(self._stale).tolist()
        for done, number in enumerate(stale):
            progress("Reading labels", done, len(stale))
            with self._working:
                if self._stale[number]:
                    self._refresh(number)
        with self._working:
            if self._whole is None:
                parts = [self._chunks[number].summary for number in range(len(self._stale))]
                self._whole = Summary.joined(parts)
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
            Summary.of(frames), encoded("".join(boxes)), encoded("".join(ellipses)), has_landmarks
        )
        self._whole = None
        self._unwritten.add(number)

    def texts(self) -> tuple[Text, Text]:
        """The ground-truth text and the ellipse list, as of the last summary."""
        with self._working:
            chunks = [self._chunks[number] for number in range(len(self._stale))]
        return [c.boxes for c in chunks], [c.ellipses for c in chunks if c.ellipses]

    def take_refreshed(self) -> list[tuple[range, bool]]:
        """The stretches read again since the last call, and whether each has landmarks."""
        with self._working:
            numbers, self._unwritten = sorted(self._unwritten), set()
            whole = range(len(self._ledger))
            return [
                (whole[n * CHUNK : (n + 1) * CHUNK], self._chunks[n].has_landmarks) for n in numbers
            ]

    # A long video's overview takes seconds to make, so it is kept from one opening to the next.

    def _stamp(self) -> str:
        ledger = self._ledger
        rules = [ledger.rules.expected, ledger.rules.suggest_only, ledger.rules.sweeping]
        state = [ledger.store.head, ledger.machine_revision, ledger.recall("identity"), *rules]
        return json.dumps([__version__, ledger.media.fingerprint, *state])

    def keep(self) -> None:
        summary, stamp = self.summary(), self._stamp()
        large = self._ledger.media.is_sequence and len(summary.faces) >= _WORTH_KEEPING_FACES
        if not large or (self._restored and stamp == self._stamp_on_opening):
            return
        chunks = [self._chunks[number] for number in range(len(self._stale))]
        sizes = [
            (len(c.summary.faces), len(c.boxes), len(c.ellipses), c.has_landmarks) for c in chunks
        ]
        notes = json.dumps([summary.reason.tolist(), sizes])
        arrays = vars(summary) | {"reason": np.frombuffer(notes.encode(), np.uint8)}
        with suppress(OSError), replacing(self._file) as scratch:
            np.savez(scratch, allow_pickle=False, stamp=stamp, **arrays)
            with zipfile.ZipFile(scratch, "a") as kept, kept.open(_TEXTS, "w") as texts:
                texts.writelines(text for c in chunks for text in (c.boxes, c.ellipses))

    def _restore(self) -> bool:
        unusable = OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile
        with suppress(*unusable), np.load(self._file) as kept, kept.zip.open(_TEXTS) as texts:
            if kept["stamp"] == self._stamp_on_opening:
                arrays = {name: kept[name] for name in kept if name not in ("stamp", _TEXTS)}
                reasons, sizes = json.loads(arrays["reason"].tobytes())
                whole, done = Summary(**arrays | {"reason": np.array(reasons, dtype=object)}), 0
                for n, (faces, boxes, ellipses, points) in enumerate(sizes):
                    part = whole.part(n * CHUNK, (n + 1) * CHUNK, slice(done, done + faces))
                    self._chunks[n] = _Chunk(part, texts.read(boxes), texts.read(ellipses), points)
                    done += faces
                self._unwritten.update(self._chunks)
                self._restored = True
        return self._restored
