"""Following a face away from one correction in one direction, and what was seen on the way."""

import math
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from facetruth.assist.follow.identity import SAME, SAME_AFTER_CUT, UNLIKE, Identity, strangeness
from facetruth.assist.follow.lock import Hold, Lock, Offset, apart, size
from facetruth.assist.follow.sightings import Frame, Sighting, Sightings
from facetruth.labels import Box, Image
from facetruth.labels.overlap import ious
from facetruth.vision import cuts
from facetruth.vision.appearance import LOOK_SIZE, look

ROW = np.dtype(
    [
        ("held", "?"),  # whether there is a box at all
        ("box", "f4", 4),
        ("linked", "?"),  # whether `step` leads here from the row before
        ("step", "f4", 3),  # in x, y and log size
        ("match", "f4"),
        ("face", "f4", 4),
        ("score", "f4"),  # 0 without a face
        ("turn", "f4"),
        ("meshed", "?"),
        ("covered", "f4"),
        ("hazard", "f4"),  # about the chance that the head was lost on this step
        ("risk", "f4"),  # the hazards since the face was last seen
        ("stranger", "f4"),  # the doubt that a face found again is the same person's
        ("regained", "?"),  # whether the face was lost between the correction and here
        ("look", "i1", LOOK_SIZE),
    ]
)
Rows: TypeAlias = NDArray[np.void]
Read: TypeAlias = Callable[[int], "Image | None"]
"""Gives a frame, or None where the face is known not to be seen."""

_PATIENCE = 12
"""Frames for which a lock may see nothing before the face counts as gone."""
_MOST_RISK = 4.0
_SEARCH_FRAMES = 1500
"""How long a face that has gone is looked for."""
_BRIDGE = 60
"""The longest gap that is filled with guesses when the face turns up where it vanished."""
_JOIN_AFTER, _PROBATION, _OTHERS_EVERY = 60, 20, 100  # frames


class Trail:
    """Row n is the frame n steps from `origin`; row 0 is the correction itself."""

    def __init__(
        self, sightings: Sightings, frame: Frame, box: Box, direction: int, kin: Sequence["Trail"]
    ) -> None:
        """`kin` are trails from the track's other corrections, nearest first."""
        self.origin, self.direction = frame.number, direction
        self._sightings = sightings
        self._rows: Rows = np.zeros(64, ROW)
        self._count = 0
        home = next((trail._home for trail in kin if trail._home), None)
        self._lock: Lock | None = Lock(sightings, frame, box, home)
        self._home: Offset | None = self._lock.home
        self._last = box
        self._unbroken = True
        """Whether the last row comes from its frame's picture."""
        self._signature: cuts.Signature | None = cuts.signature(frame.image)
        self._identity: Identity = Identity(trail._identity for trail in kin)
        # Counts of frames: with nothing to lock on, with no face, with an odd face, with no lock.
        self._blind = self._unseen = self._odd = self._gone = 0
        self._cut = self._left = self._regained = False
        self._drawn_inside = _inside(frame, box)
        self._risk = self._stranger = 0.0
        if face := self._lock.hold.face:
            self._identity.learn(frame, face)
        self._record(frame, self._lock.hold, None)

    @property
    def rows(self) -> Rows:
        return self._rows[: self._count]

    def __len__(self) -> int:
        return self._count

    def advance(self, read: Read) -> None:
        """Add the next frame's row."""
        number = self.origin + self.direction * self._count
        image = read(number) if self._gone < _SEARCH_FRAMES else None
        if image is None:
            self._let_go()
            self._unbroken, self._signature = False, None
            self._add(np.zeros(1, ROW))
            return
        frame = Frame(number, image)
        unbroken, self._unbroken = self._unbroken, True
        if unbroken and self._is_cut(frame, read):
            self._let_go()
            self._cut = True
        if self._lock is None and self.rows["held"][-1] and not unbroken:  # after `join`
            self._lock = Lock(self._sightings, frame, self._last, self._home)
        if not self._keep_hold(frame) and not self._search(frame):
            self._gone += 1
            self._add(np.zeros(1, ROW))

    def join(self, older: "Trail", length: int) -> None:
        """Take over an older trail's rows, up to `length`, once both follow the same head.

        That spares a correction from following the rest of a long clip all over again.
        """
        there = (self.origin - older.origin) * self.direction + self._count
        if self._count < _JOIN_AFTER or there >= len(older):
            return
        mine, theirs = self.rows[-20:], older.rows[there - 20 : there]
        sure = mine["held"] & (mine["risk"] < 0.1) & (theirs["risk"] < 0.1)
        if not sure.all() or ious(mine["box"], theirs["box"]).min() < 0.4:
            return
        if theirs["stranger"][-1] > mine["stranger"][-1]:
            return
        rest = older.rows[there : there + length - self._count].copy()
        rest["regained"] = self._regained | ~np.logical_and.accumulate(rest["linked"])
        boxes, old, new = rest["box"], theirs["box"][-1], mine["box"][-1]
        boxes[:, :2] += (new[:2] - old[:2]) / old[2:] * boxes[:, 2:]
        boxes[:, 2:] *= new[2:] / old[2:]
        self._add(rest)
        self._regained = bool(rest["regained"][-1])
        self._lock, self._unbroken, self._signature = None, False, None
        self._identity.adopt(older._identity)
        if len(held := np.flatnonzero(rest["held"])):
            self._last = Box(*boxes[held[-1]].tolist())

    def _is_cut(self, frame: Frame, read: Read) -> bool:
        """Whether the step onto this frame crosses a cut."""
        known, last = self._sightings.cuts, frame.number - self.direction
        later = max(last, frame.number)
        before, self._signature = self._signature, None
        if later not in known:
            if before is None and (image := read(last)) is not None:
                before = cuts.signature(image)
            self._signature = cuts.signature(frame.image)
            known[later] = before is not None and cuts.is_cut(before, self._signature)
        return known[later]

    def _keep_hold(self, frame: Frame) -> bool:
        if self._lock is None:
            return False
        hold = self._lock.advance(frame)
        if hold.face and hold.seen:
            recheck = self._unseen or self._odd or self._count % 5 == 0
            if recheck and not self._recognise(frame, hold.face):
                self._let_go()
                return False
            self._unseen = 0
        else:
            self._unseen += 1
        unsure = self._unseen + self._odd
        due = unsure in (1, 2, 4) or (unsure and frame.number % 4 == 0)
        if due and self._retake(frame, self._strays(frame, self._lock), SAME):
            return True
        self._blind = self._blind + 1 if hold.blind else 0
        least = 0.25 if hold.seen else 0.75 if hold.blind else 0.5
        self._left = _inside(frame, hold.box) <= least * self._drawn_inside
        if self._left or self._blind > _PATIENCE or self._risk > _MOST_RISK:
            self._let_go()
            return False
        self._record(frame, hold, self._last)
        return True

    def _strays(self, frame: Frame, lock: Lock) -> list[Sighting]:
        """The faces beside a lock that is unsure of its own, which it may have slipped off."""
        box = lock.hold.box
        place = (self._home or Offset()).face_in(box)
        return [
            face
            for face in self._sightings.around(frame, place)
            if face.box.overlap(box) < 0.4 * face.box.area
            and 0.5 < face.box.height / place.height < 2
            and not lock.is_rival(face)
        ]

    def _let_go(self) -> None:
        """Give the head up, with the last rows, on which nothing was seen of it."""
        if self._lock:
            self._home = self._lock.home or self._home
            self._rows[max(self._count - self._blind, 1) : self._count] = np.zeros(1, ROW)
        self._lock, self._blind = None, 0

    def _search(self, frame: Frame) -> bool:
        """Look for the face that has gone: often where it vanished, now and then everywhere."""
        if not self._identity:
            self._gone = _SEARCH_FRAMES
            return False
        if self._gone == 0 or frame.number % (4 if self._gone < 200 else 12) == 0:
            faces = self._sightings.anywhere(frame, self._last)
        elif self._gone < _BRIDGE and not self._cut:
            faces = self._sightings.around(frame, (self._home or Offset()).face_in(self._last))
        else:
            return False
        return self._retake(frame, faces, SAME_AFTER_CUT if self._cut else SAME)

    def _retake(self, frame: Frame, faces: list[Sighting], least: float) -> bool:
        """Lock on to the face that is most like the followed one, if it is enough so."""
        found = [(self._identity.likeness(frame, face), face) for face in faces]
        if not found or max(found)[0] < least:
            return False
        likeness, face = max(found)
        box = (self._home or Offset()).box_for(face.box, self._last)
        if self._lock:  # it had slipped off the head, and nobody knows since when
            self.rows["risk"][max(self._count - self._unseen - self._odd + 1, 1) :] = _MOST_RISK
        else:
            self._regained = True
        self._lock = Lock(self._sightings, frame, box, self._home)
        self._risk, self._stranger = 0.0, strangeness(likeness)
        if not self._cut and not self._left:
            self._bridge(box)
        self._blind = self._unseen = self._odd = self._gone = 0
        self._cut = self._left = False
        self._record(frame, self._lock.hold, None)
        return True

    def _bridge(self, box: Box) -> None:
        """Guess straight across a short gap, where the face was hidden rather than away."""
        start = int(np.flatnonzero(self.rows["held"])[-1])
        gap, before = self.rows[start + 1 :], Box(*self.rows["box"][start].tolist())
        if len(gap) <= _BRIDGE and apart(box, before) < 1.5:
            gap["box"] = np.linspace(before, box, len(gap) + 2)[1:-1]
            gap["held"], gap["regained"], gap["risk"] = True, True, _MOST_RISK

    def _record(self, frame: Frame, hold: Hold, before: Box | None) -> None:
        box, face = hold.box, hold.face
        rows = np.zeros(1, ROW)
        row = rows[0]
        score = face.score if face else 0.0
        hazard = (0.002 + 0.25 * (1 / min(max(hold.match, 0.4), 1) - 1) ** 2) * (1 - 0.9 * score)
        self._risk = (self._risk + hazard) * (1 - 0.5 * score**2)
        if before:
            (x, y), (x0, y0) = box.centre, before.centre
            row["linked"], row["step"] = True, (x - x0, y - y0, math.log(size(box) / size(before)))
        if face:
            row["face"], row["turn"], row["meshed"] = face.box, face.turn, face.meshed
            self._meet_others(frame, hold)
        row["held"], row["box"], row["match"], row["score"] = True, box, hold.match, score
        row["covered"], row["hazard"], row["risk"] = hold.covered, hazard, self._risk
        row["stranger"] = max(self._stranger, 0.4 if self._odd else 0)
        row["regained"], row["look"] = self._regained, look(frame.image, box) * 127
        self._last = box
        self._add(rows)

    def _recognise(self, frame: Frame, face: Sighting) -> bool:
        """Check whose face the lock is on, and learn its looks. False if it is someone else's.

        A face unlike all that were seen may be a new pose or a passer-by, so it is on probation.
        """
        likeness = self._identity.likeness(frame, face) if self._identity else 1.0
        if likeness == 0 and self._identity.is_other(frame, face):
            return False
        self._odd = self._odd + 1 if likeness < UNLIKE and self._odd < _PROBATION else 0
        self._stranger = min(self._stranger, strangeness(likeness))
        if not self._stranger and not self._odd:
            self._identity.learn(frame, face)
        return True

    def _meet_others(self, frame: Frame, hold: Hold) -> None:
        """Learn the looks of faces that cannot be the followed one, since that is in sight."""
        if not hold.seen or self._stranger or self._odd:
            return
        others = hold.met
        if self._count % _OTHERS_EVERY == _OTHERS_EVERY // 3:
            faces = self._sightings.anywhere(frame, hold.box)
            others = [face for face in faces if not face.box.overlap(hold.box)]
        for other in sorted(others, key=lambda other: apart(other.box, hold.box))[:6]:
            self._identity.learn_other(frame, other)

    def _add(self, rows: Rows) -> None:
        count = self._count + len(rows)
        if count > len(self._rows):
            self._rows = np.concatenate([self.rows, np.zeros(len(rows) + count // 2, ROW)])
        self._rows[self._count : count] = rows
        self._count = count


def _inside(frame: Frame, box: Box) -> float:
    height, width = frame.image.shape[:2]
    return box.overlap(Box(0, 0, width, height)) / box.area
