"""The first pass over a video: a box on every face in every frame, linked into tracks."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

from facetruth.assist.linking import Linker
from facetruth.assist.settling import RADIUS, crowded, settle
from facetruth.errors import FacetruthError
from facetruth.labels import GUESS_DOUBT, Box, Face, Image, machine_mark
from facetruth.media import Media
from facetruth.vision.cuts import is_cut, signature
from facetruth.vision.detection import Engine


@dataclass(frozen=True)
class Proposal:
    """The machine's faces on one frame, in track order. `cut` marks a shot's first frame."""

    index: int
    faces: tuple[Face, ...]
    unreadable: bool = False
    cut: bool = False


def propose_video(
    media: Media, engine: Engine, *, start: int = 0, faces: int | None = None
) -> Iterator[Proposal]:
    """Yield every frame from `start` once, in order, a short way behind the frame being read.

    Track ids count from 1 within the run. `faces` is the number of faces to expect.
    """
    numbers = count(1)
    shot: _Shot | None = None
    for index in range(start, len(media)):
        try:
            image = media[index]
        except FacetruthError:
            if shot and shot.skip(index):
                yield from shot.release()
                continue
            if shot:
                yield from shot.finish()
            shot = None
            yield Proposal(index, (), unreadable=True)
            continue
        if shot is None or not shot.take(image):
            if shot:
                yield from shot.finish()
            shot = _Shot(Linker(engine, index, image.nbytes, faces), image, numbers, bool(shot))
        yield from shot.release()
    if shot:
        yield from shot.finish()


class _Shot:
    """The frames between two cuts. Holds each back until nothing later can change it."""

    _MOST_SKIPPED = 5

    def __init__(self, linker: Linker, image: Image, numbers: Iterator[int], cut: bool) -> None:
        self._linker, self._numbers, self._cut = linker, numbers, cut
        self._image, self._signature = image, signature(image)
        self._picture = Box(0, 0, image.shape[1], image.shape[0])
        self._next = linker.first
        self._unreadable: set[int] = set()
        linker.add(image)

    def take(self, image: Image) -> bool:
        """Add the next frame, unless it starts another shot."""
        after = signature(image)
        if image.shape != self._image.shape or is_cut(self._signature, after):
            return False
        self._image, self._signature = image, after
        self._linker.add(image)
        return True

    def skip(self, index: int) -> bool:
        """Carry the tracks over an unreadable frame, unless there have been too many."""
        if self._unreadable.issuperset(range(index - self._MOST_SKIPPED, index)):
            return False
        self._unreadable.add(index)
        self._linker.add(self._image)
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
        if linker.faces is not None:  # those that have been plain the longest are meant
            found.sort(key=lambda pair: (pair[0].sure, pair[1].box.area), reverse=True)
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
