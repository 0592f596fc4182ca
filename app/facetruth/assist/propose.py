"""The first pass over a video: a box on every face in every frame, linked into tracks."""

import math
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

from facetruth.assist.linking import Linker
from facetruth.assist.settling import RADIUS, Settled, crowded, settle
from facetruth.assist.trails import Trail
from facetruth.errors import FacetruthError
from facetruth.labels import GUESS_DOUBT, Box, Face, Image, machine_mark
from facetruth.media import Media
from facetruth.vision.cuts import Signature, is_cut, signature
from facetruth.vision.detection import Engine

_LARGE_FRAME = 16 << 20


@dataclass(frozen=True)
class Proposal:
    """The machine's faces on one frame, in track order. `cut` marks a shot's first frame."""

    index: int
    faces: tuple[Face, ...]
    unreadable: bool = False
    cut: bool = False


def propose_video(
    media: Media, engine: Engine, *, start: int = 0, faces: int | None = None
) -> Generator[Proposal, None, None]:
    """Yield every frame from `start` once, in order, a short way behind the frame being read.

    Track ids count from 1 within the run. `faces` is the number of faces to expect.
    """
    numbers = count(1)
    shot: _Shot | None = None
    cut = False
    for index, frame in enumerate(_read_ahead(media, start), start):
        if shot and not (shot.take(frame) if frame else shot.skip(index)):
            yield from shot.finish()
            shot, cut = None, True
        if not shot and frame:
            shot = _Shot(Linker(engine, index, frame.image.nbytes, faces), frame, numbers, cut)
        if shot:
            yield from shot.release()
        else:
            yield Proposal(index, (), unreadable=True)
    if shot:
        yield from shot.finish()


class _Frame(NamedTuple):
    image: Image
    signature: Signature
    cut: bool
    """Whether it is of another shot than the last readable frame."""


def _read_ahead(media: Media, start: int) -> Iterator[_Frame | None]:
    """Decode on a second thread while the first looks for faces. None is an unreadable frame."""

    last: _Frame | None = None

    def read(index: int) -> _Frame | None:
        nonlocal last
        try:
            image = media[index]
        except FacetruthError:
            return None
        new = signature(image)
        cut = last is not None and (image.shape != last.image.shape or is_cut(last.signature, new))
        last = _Frame(image, new, cut)
        return last

    with ThreadPoolExecutor(1, "read-ahead") as reader:
        coming: deque[Future[_Frame | None]] = deque()
        for index in range(start, len(media)):
            coming.append(reader.submit(read, index))
            while len(coming) > (1 if last and last.image.nbytes > _LARGE_FRAME else 2):
                yield coming.popleft().result()
        yield from (frame.result() for frame in coming)


class _Shot:
    """The frames between two cuts. Holds each back until nothing later can change it."""

    _MOST_SKIPPED = 5

    def __init__(self, linker: Linker, frame: _Frame, numbers: Iterator[int], cut: bool) -> None:
        self._linker, self._numbers, self._cut = linker, numbers, cut
        self._last = frame
        self._picture = Box(0, 0, frame.image.shape[1], frame.image.shape[0])
        self._next = linker.first
        self._unreadable: set[int] = set()
        linker.add(frame.image)

    def take(self, frame: _Frame) -> bool:
        """Add the next frame, unless it starts another shot."""
        if frame.cut:
            return False
        self._last = frame
        self._linker.add(frame.image)
        return True

    def skip(self, index: int) -> bool:
        """Carry the tracks over an unreadable frame, unless there have been too many."""
        if self._unreadable.issuperset(range(index - self._MOST_SKIPPED, index)):
            return False
        self._unreadable.add(index)
        self._linker.add(self._last.image)
        return True

    def release(self) -> Iterator[Proposal]:
        linker = self._linker
        waiting = (trail.last_likely for trail in linker.trails if linker.proven(trail))
        return self._up_to(min([linker.index - linker.reach, *waiting]) - RADIUS)

    def finish(self) -> Iterator[Proposal]:
        self._linker.close()
        return self._up_to(self._linker.index)

    def _up_to(self, last: int) -> Iterator[Proposal]:
        linker = self._linker
        while self._next <= last:
            index, self._next = self._next, self._next + 1
            if index in self._unreadable:
                yield Proposal(index, (), unreadable=True)
            else:
                yield Proposal(index, self._faces(index), cut=self._cut and index == linker.first)
            self._unreadable.discard(index - RADIUS)
            for trail in (*linker.trails, *linker.ended):
                trail.sightings.pop(index - RADIUS, None)
            linker.ended = [trail for trail in linker.ended if trail.sightings]

    def _faces(self, index: int) -> tuple[Face, ...]:
        linker = self._linker
        found = [
            (trail, settled)
            for trail in (*linker.ended, *linker.trails)
            if index in trail.sightings and linker.proven(trail)
            if (settled := settle(trail, index, self._picture))
        ]
        if linker.faces is not None:
            found.sort(key=lambda pair: _precedence(*pair), reverse=True)
            del found[linker.faces :]
        everyone = [settled for _, settled in found]
        faces = []
        for trail, settled in found:
            trail.number = trail.number or next(self._numbers)
            box, score, doubt, reason = crowded(settled, everyone)
            reason = reason if doubt >= GUESS_DOUBT / 2 else ""
            mark = machine_mark(box, doubt, reason, score, linker.engine.name)
            faces.append(Face(trail.number, mark))
        return tuple(sorted(faces, key=lambda face: face.track))


def _precedence(trail: Trail, settled: Settled) -> tuple[bool, float, float]:
    """Of more faces than were asked for, the plain come first, then the chosen, then the large."""
    return trail.established, -trail.number if trail.number else -math.inf, settled.box.area
