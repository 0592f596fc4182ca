"""Holding on to a head from one frame to the next.

The correlation filter decides where the head is. The engine's face only keeps it on a leash, so
that the two stay separate witnesses for the smoother to weigh.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from facetruth.assist.follow.sightings import Frame, Sighting, Sightings
from facetruth.labels import Box
from facetruth.vision.correlation import CorrelationFilter, Match
from facetruth.vision.detection import LIKELY, same_face

_FAINT, _CLEAR = 0.3, 0.95
"""The scores under which a sighting is disregarded, and from which no better one is sought."""
_RATE = 0.05
_WEAK, _BLIND = 0.7, 0.25
"""Shares of the filter's usual strength at which it looks further afield, and stops learning."""
_LEASH, _SIZE_LEASH, _PULL = 0.15, 0.12, 0.3
_RIVALS_EVERY = 6


def size(box: Box) -> float:
    return math.sqrt(box.area)


def apart(a: Box, b: Box) -> float:
    """The distance between two centres, in sizes of the second box."""
    return math.dist(a.centre, b.centre) / size(b)


class Offset(NamedTuple):
    """Where a face lies in a box: its centre and the log of its height, in sizes of the box."""

    x: float = 0.0
    y: float = 0.0
    height: float = 0.0

    @classmethod
    def of(cls, face: Box, box: Box) -> "Offset":
        (fx, fy), (x, y), unit = face.centre, box.centre, size(box)
        return cls((fx - x) / unit, (fy - y) / unit, math.log(face.height / unit))

    def face_in(self, box: Box) -> Box:
        height = size(box) * math.exp(self.height)
        face = Box.centred(*box.centre, 0.8 * height, height)
        return face.moved(self.x * size(box), self.y * size(box))

    def box_for(self, face: Box, like: Box) -> Box:
        """A box of the shape of `like` that has the face at this offset."""
        unit = face.height / math.exp(self.height)
        box = Box.centred(*face.centre, like.width, like.height).scaled(unit / size(like))
        return box.moved(-self.x * unit, -self.y * unit)

    def toward(self, other: "Offset", share: float) -> "Offset":
        return Offset(*(a + share * (b - a) for a, b in zip(self, other, strict=True)))


def _face_within(sightings: Sightings, frame: Frame, box: Box) -> Sighting | None:
    """The face that a person meant by a box, which may hold the whole head or more."""
    faces = []
    for height in (0.0, -0.45):
        face = sightings.near(frame, Offset(height=height).face_in(box))
        if face and face.score >= _FAINT and same_face(face.box, box):
            if face.score >= _CLEAR:
                return face
            faces.append(face)
    return faces[0] if faces else None


class Hold(NamedTuple):
    """The head on one frame.

    `match` is the filter's strength as a share of its usual one, and `covered` the share of the
    face's place that another face takes up. `met` are other faces that were newly seen nearby.
    """

    box: Box
    match: float
    face: Sighting | None
    covered: float = 0.0
    met: Sequence[Sighting] = ()

    @property
    def seen(self) -> bool:
        return self.face is not None and self.face.score > LIKELY

    @property
    def blind(self) -> bool:
        return self.match < _BLIND and not self.seen


class Lock:
    def __init__(self, sightings: Sightings, frame: Frame, box: Box, home: Offset | None) -> None:
        """`home` is where the face lay in other boxes, in case none is seen in this one."""
        self._sightings = sightings
        self._filter = CorrelationFilter(frame.image, box)
        self._usual = max(0.7 * self._filter.find(frame.image, box).strength, 0.05)
        self._speed = 0.0, 0.0
        self._age = 0
        self._rivals: list[Box] = []
        face = _face_within(sightings, frame, box)
        self.hold = Hold(box, 1.0, face)
        self.home = Offset.of(face.box, box) if face else home
        """Where the face belongs in the box; None until one is seen."""
        self._offset = self.home or Offset()

    def advance(self, frame: Frame) -> Hold:
        last = self.hold
        expected = last.box.moved(self._speed[0] * 0.3, self._speed[1] * 0.3)
        covers = self._follow_rivals(frame, self._offset.face_in(expected))
        match = self._filter.find(frame.image, expected, covers)
        if apart(match.box, expected) > 0.25:  # the window's taper pulls toward its middle
            match = self._filter.find(frame.image, match.box, covers)
        face = self._sight(frame, match.box)
        sure = face is not None and face.score > 0.7
        hurried = self._age % self._sightings.stride != 0
        sought = hurried and last.match < _WEAK  # in vain, on the frame before
        if not (covers or sure or sought) and match.strength < _WEAK * self._usual:
            match, face = self._look_further(frame, expected, match, face)
        place = self._offset.face_in(match.box)
        covered = max((rival.overlap(place) / place.area for rival in self._rivals), default=0.0)
        hold = Hold(match.box, match.strength / self._usual, face, covered)
        if hold.blind or (covers and not hold.seen and apart(hold.box, last.box) > 0.2):
            hold = hold._replace(box=last.box)
        else:
            hold = self._settle(frame, hold, bool(covers))
        (x, y), (last_x, last_y) = hold.box.centre, last.box.centre
        self._speed, self.hold = (x - last_x, y - last_y), hold
        self._age += 1
        if self._age % _RIVALS_EVERY == 0 and not hold.blind:
            hold = hold._replace(met=self._meet_rivals(frame))
        return hold

    def is_rival(self, face: Sighting) -> bool:
        return any(rival.iou(face.box) > 0.5 for rival in self._rivals)

    def _settle(self, frame: Frame, hold: Hold, covered: bool) -> Hold:
        """Adjust the size, pull on the leash, and learn from the result."""
        # Until the face has been seen once, nothing would hold a drifting size back.
        blind = not (self.home or hold.seen)
        stride = self._sightings.stride
        rests = covered or self._age % stride
        box = hold.box if rests or blind else self._filter.resize(frame.image, hold.box)
        if hold.face and hold.seen:
            box = self._leashed(box, hold.face)
        elif self.home:
            self._offset = self._offset.toward(self.home, 0.1)
        box = box.scaled(min(max(size(box), 4), 2 * max(frame.image.shape)) / size(box))
        if not rests:
            rate = max(_RATE * stride, 0.3 / (self._age + 1)) * min(1.0, hold.match + 0.2)
            self._filter.learn(frame.image, box, rate)
        if not covered:
            self._usual = max(self._usual * (1 + 0.05 * (hold.match - 1)), 0.05)
        return hold._replace(box=box)

    def _leashed(self, box: Box, face: Sighting) -> Box:
        """A turned face lies off the middle of its head, so it has a longer leash."""
        offset = Offset.of(face.box, box)
        if self.home is None:
            self.home, self._offset = Offset(0, 0, offset.height), offset
        slacks = _LEASH + 2 * abs(face.turn), _LEASH, _SIZE_LEASH + abs(face.turn)
        x, y, height = (
            _PULL * math.copysign(max(abs(now - home) - slack, 0), now - home)
            for now, home, slack in zip(offset, self.home, slacks, strict=True)
        )
        box = box.moved(x * size(box), y * size(box)).scaled(math.exp(height))
        self._offset = self._offset.toward(Offset.of(face.box, box), 0.3)
        return box

    def _sight(self, frame: Frame, box: Box) -> Sighting | None:
        tilt = self.hold.face.tilt if self.hold.face and self.hold.seen else 0.0
        face = self._sightings.near(frame, self._offset.face_in(box), tilt)
        return face if face and self._fits(face, box) else None

    def _fits(self, face: Sighting, box: Box) -> bool:
        """Whether a sighting is the face of the head in this box."""
        offset, usual = Offset.of(face.box, box), self._offset
        return (
            face.score >= _FAINT
            and math.dist(offset[:2], usual[:2]) < 0.4
            and abs(offset.height - usual.height) < (0.4 if self.home else 0.7)
            and not self.is_rival(face)
        )

    def _look_further(
        self, frame: Frame, expected: Box, match: Match, face: Sighting | None
    ) -> tuple[Match, Sighting | None]:
        """Try the faces around and the windows next door, for a head that moved fast."""

        def merit(match: Match, face: Sighting | None) -> float:
            evidence = match.strength / self._usual + match.colour + (face.score if face else 0) / 2
            return evidence * math.exp(-0.05 * apart(match.box, expected) ** 2)

        faces = self._sightings.around(frame, self._offset.face_in(expected))
        starts = [self._offset.box_for(other.box, expected) for other in faces]
        starts = [start for start in starts if 0.6 < size(start) / size(expected) < 1.7]
        if match.strength < self._usual / 2:
            width, height = expected.width, expected.height
            starts += [expected.moved(x, y) for x in (-width, width) for y in (-height, height)]
        best, first = 1.25 * merit(match, face), match
        for start in starts:
            found = self._filter.find(frame.image, start)
            if apart(found.box, start) > 0.25:
                found = self._filter.find(frame.image, found.box)
            fitting = next((other for other in faces if self._fits(other, found.box)), None)
            least = _BLIND * self._usual if fitting else max(0.4 * self._usual, 2 * first.strength)
            elsewhere = found.box.iou(first.box) < 0.7
            if elsewhere and found.strength > least and merit(found, fitting) > best:
                best, match, face = merit(found, fitting), found, fitting
        return match, face

    def _meet_rivals(self, frame: Frame) -> list[Sighting]:
        """Note the other faces nearby, so that they are known when they cross."""
        if not self.hold.seen and self.hold.match < _WEAK:
            return []
        own = self.hold.face.box if self.hold.face else self._offset.face_in(self.hold.box)
        met = [
            face
            for face in self._sightings.around(frame, own)
            if face.score > 0.7
            and apart(face.box, own) > 0.7
            and not any(same_face(face.box, other) for other in (own, *self._rivals))
        ]
        rivals = [*self._rivals, *(face.box for face in met)]
        self._rivals = sorted(rivals, key=lambda rival: apart(rival, own))[:2]
        return met

    def _follow_rivals(self, frame: Frame, own: Box) -> list[Box]:
        """Move the rivals on. Gives the heads of those that reach over the own face."""
        moved = []
        for rival in self._rivals:
            if apart(rival, own) > 1.7:
                continue
            face = self._sightings.near(frame, rival)
            claim = face.box.iou(own) if face and self.hold.seen else 0.4
            if face and face.score >= _FAINT and face.box.iou(rival) > claim:
                moved.append(face.box)
        self._rivals = moved
        return [rival.scaled(1.2) for rival in moved if rival.overlap(own) > 0.15 * own.area]
