"""Finding the faces of one shot frame by frame, and linking them into trails.

Each known face is sought near where its pixels went. The whole picture is searched only now and
then; a face that turns up is traced back through the frames kept, so that none of it is missed.
"""

from collections import deque

from facetruth.assist.trails import ALIKE, PROOFS, SURE, Sighting, Trail
from facetruth.labels import Box, Image, Point
from facetruth.tasks import give_way
from facetruth.vision.detection import LIKELY, Detection, Engine, same_face
from facetruth.vision.patches import colours, likeness, shift

_LOOK_EVERY, _THOROUGH_EVERY = 3, 6
"""A plain face whose pixels only move needs a look every few frames, and a thorough one seldom."""
_KEPT_FRAMES, _KEPT_BYTES = (3, 36), 96 << 20
_FAINT = 0.1
"""The score from which a detection in the expected place is taken for the face."""
_MATCHED = 0.6
"""The correlation from which pixels count as followed."""
_UNCHANGED = 0.85
"""The correlation from which it is the same person, whatever the light has done to the colours."""
_ONLY_MOVED, _STEADY_SCORE = 0.9, 0.7
_STILL_THERE = 0.85
"""The correlation with its last detection from which an undetected face is guessed to be there."""
_MOST_GROWTH = 2.5
_TRACE_MISSES = 3


class Linker:
    """Takes the frames of one shot in order. `faces` is the number to expect, if known."""

    def __init__(self, engine: Engine, first: int, frame_bytes: int, faces: int | None) -> None:
        self.engine, self.faces = engine, faces
        self.first, self.index = first, first - 1
        self.trails: list[Trail] = []
        self.ended: list[Trail] = []
        self.closed = False
        fewest, most = _KEPT_FRAMES
        self.reach = min(max(_KEPT_BYTES // frame_bytes, fewest), most)
        """How many frames back a new face can be traced."""
        self._frames: deque[Image] = deque(maxlen=self.reach + 1)
        self._dismissed: deque[tuple[int, Box]] = deque(maxlen=200)
        self._sweeps, self._swept = 0, first

    def add(self, image: Image) -> None:
        self.index += 1
        self._frames.append(image)
        lost = self._advance()
        if self._sweep_due(lost):
            self._sweep()
        self._rejoin()
        for trail in [trail for trail in self.trails if trail.overdue(self.index)]:
            self._end(trail)

    def close(self) -> None:
        """The shot is over."""
        if self._swept < self.index:
            self._sweep()
        self.closed = True
        self._rejoin()
        for trail in list(self.trails):
            self._end(trail)
        self._frames.clear()

    def proven(self, trail: Trail) -> bool:
        """Whether a trail is a face. Less is asked when a face is known to be there."""
        needed = min(PROOFS, self.index - self.first + 1) if self.closed else PROOFS
        if trail.number or (trail.vouched and trail.sure >= needed and not trail.like_scenery):
            return True
        return bool(self.faces) and trail.likely >= 2 * needed

    def _end(self, trail: Trail) -> None:
        self.trails.remove(trail)
        if self.proven(trail):
            trail.end()
            self.ended.append(trail)

    def _advance(self) -> bool:
        """Move every trail to the new frame. True if a face has just been lost."""
        taken: list[Box] = []
        lost = False
        looks = [(trail, *self._seek(trail)) for trail in self.trails]
        # Where two trails come to one face, it goes to the one that expected it there.
        looks.sort(
            key=lambda look: (
                self.proven(look[0]),
                look[0].last_seen,
                look[2].box.iou(look[1].box) if look[2] else 0,
            ),
            reverse=True,
        )
        for trail, expected, face, step in looks:
            if face and not any(same_face(face.box, box) for box in taken):
                taken.append(face.box)
                trail.face = face
                trail.note(self.index, Sighting(face.box, face.score, step))
                if face.score >= LIKELY and self.index % _LOOK_EVERY == 0:
                    trail.colours += 0.35 * (colours(self._frames[-1], face.box) - trail.colours)
            else:
                lost |= trail.last_seen == self.index - 1 and self.proven(trail)
                trail.face = Detection(expected.box, 0.0, expected.eyes, tilt=expected.tilt)
                trail.note(self.index, Sighting(expected.box, 0.0, step))
                unbroken = trail.last_there == self.index - 1
                if unbroken and self._resembles(trail, trail.last_seen, self.index, expected.box):
                    trail.last_there = self.index
        return lost

    def _resembles(self, trail: Trail, seen: int, index: int, box: Box) -> bool:
        """Whether the pixels of the face detected on frame `seen` are in a box of frame `index`."""
        if self.index - seen >= len(self._frames):
            return False
        image, detected = self._frame(index), trail.sightings[seen].box
        if _at_edge(image, box):
            return False
        dx, dy, match = shift(self._frame(seen), image, detected)
        return match >= _STILL_THERE and detected.moved(dx, dy).iou(box) > 0.7

    def _frame(self, index: int) -> Image:
        return self._frames[index - self.index - 1]

    def _seek(self, trail: Trail) -> tuple[Detection, Detection | None, Point | None]:
        """Where a trail's face is expected, what is found there, and how its pixels moved."""
        give_way()
        missing = self.index - 1 - trail.last_seen
        if missing > 4 and not trail.sightings[trail.latest].step:
            return trail.face, None, None  # it is left to the sweeps
        expected, step, match = _carried(trail.face, self._frames[-2], self._frames[-1])
        if missing > 2 and missing % 2:
            return expected, None, step
        face = self._look(self.index, trail, expected, 0.0 if missing else match)
        if not face and not missing and expected.box.iou(trail.face.box) < 0.5:
            face, step = self._look(self.index, trail, trail.face, 0.0), None
        return expected, face, step

    def _look(
        self, index: int, trail: Trail, expected: Detection, match: float
    ) -> Detection | None:
        """The trail's face on a frame. `match` is how like the face's own the pixels there are."""
        plain = trail.established and expected.score >= _STEADY_SCORE
        image = self._frame(index)
        only_moved = match >= _ONLY_MOVED and not _at_edge(image, expected.box)
        if plain and only_moved and index % _LOOK_EVERY:
            return expected
        on_trial = not trail.established and (trail.plain or trail.sure < PROOFS)
        quick = match >= _MATCHED and index % _THOROUGH_EVERY > 0 and not on_trial
        face = self.engine.again(image, expected, quick)
        if not face or face.score < _FAINT:
            return None
        overlap = face.box.iou(expected.box)
        if overlap < (0.2 if face.score >= LIKELY else 0.4):
            return None
        if not 1 / _MOST_GROWTH < face.box.area / trail.area < _MOST_GROWTH:
            return None  # someone nearer or further away
        if match >= _UNCHANGED and overlap > 0.5:
            return face
        return face if likeness(trail.colours, colours(image, face.box)) >= ALIKE else None

    def _sweep_due(self, lost: bool) -> bool:
        """Sweeps come sooner while a face is wanted, and never too far apart to trace back."""
        in_view = sum(t.last_likely == self.index and self.proven(t) for t in self.trails)
        if lost or (self.faces and in_view < self.faces):
            every = self.reach // 6
        elif self.faces:
            every = self.reach
        else:
            every = self.reach // 2 if in_view else self.reach // 3
        return not self._sweeps or self.index - self._swept >= max(every, 4)

    def _sweep(self) -> None:
        image = self._frames[-1]
        for candidate in self.engine.candidates(image, self._sweeps):
            owner = self._owner(self.index, candidate.box)
            if owner.vouched if owner else self._lately_dismissed(candidate.box):
                continue
            face = self.engine.check(image, candidate)
            if not face or face.score < _FAINT:
                self._dismissed.append((self.index, candidate.box))
            elif owner := owner or self._owner(self.index, face.box):
                owner.vouched |= face.score >= SURE
            elif face.score >= LIKELY:
                trail = Trail(self.index, face, colours(image, face.box))
                self._trace_back(trail)
                self.trails.append(trail)
        self._sweeps, self._swept = self._sweeps + 1, self.index

    def _lately_dismissed(self, box: Box) -> bool:
        """Scenery that looks like a face comes up in every sweep; it is not checked each time."""
        return any(
            self.index - index < self.reach and box.iou(other) > 0.7
            for index, other in self._dismissed
        )

    def _owner(self, index: int, box: Box) -> Trail | None:
        """The trail that has already detected this face on this frame."""
        for trail in (*self.trails, *self.ended):
            seen = trail.sightings.get(index)
            if seen and seen.score and same_face(seen.box, box):
                return trail
        return None

    def _trace_back(self, trail: Trail) -> None:
        """Extend a new trail into the frames kept, for as long as the face is found there."""
        face, seen = trail.face, self.index
        missed: dict[int, Sighting] = {}
        for index in range(self.index - 1, self.index - len(self._frames), -1):
            expected, step, match = _carried(face, self._frame(index + 1), self._frame(index))
            found = self._look(index, trail, expected, match if seen == index + 1 else 0.0)
            face = found or expected
            if self._owner(index, face.box):
                return
            if step:
                holder = missed or trail.sightings
                holder[index + 1] = holder[index + 1]._replace(step=(-step[0], -step[1]))
            missed[index] = Sighting(face.box, found.score if found else 0.0)
            if found and found.score >= LIKELY:
                seen = index
            if seen == index or (trail.vouched and self._resembles(trail, seen, index, face.box)):
                for earlier, sighting in missed.items():
                    trail.note(earlier, sighting)
                missed = {}
            elif len(missed) > _TRACE_MISSES:
                return

    def _rejoin(self) -> None:
        """Give each newly proven trail to the lost face that it best passes for."""
        proven = [trail for trail in self.trails if self.proven(trail)]
        counted = self.faces is not None and len(proven) > self.faces
        lost = [trail for trail in proven if trail.last_likely < self.index]
        claims = [
            (claim, old, new)
            for new in proven
            if not new.number
            for old in lost
            if (claim := old.claim(new, counted)) >= 0
        ]
        if claims:
            _, old, new = max(claims, key=lambda entry: entry[0])
            old.absorb(new)
            self.trails.remove(new)
            self._rejoin()


def _at_edge(image: Image, box: Box) -> bool:
    """There a match of pixels says little, since the picture's edge matches itself."""
    return box.overlap(Box(0, 0, image.shape[1], image.shape[0])) < 0.97 * box.area


def _carried(face: Detection, before: Image, after: Image) -> tuple[Detection, Point | None, float]:
    """The face moved with its pixels, by how much, and how well they match; unmoved if badly."""
    dx, dy, match = shift(before, after, face.box)
    return (face.moved(dx, dy), (dx, dy), match) if match >= _MATCHED else (face, None, match)
