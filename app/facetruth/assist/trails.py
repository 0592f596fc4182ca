"""What the first pass knows about one face over its recent frames."""

from __future__ import annotations

import math
from collections import deque
from statistics import median
from typing import NamedTuple

import numpy as np

from facetruth.labels import Box, Point
from facetruth.vision.detection import LIKELY, Detection
from facetruth.vision.patches import Colours, likeness

SURE = 0.8
"""The score from which a sighting counts as proof of a face."""
_PLAIN = 0.96
PROOFS = 3
"""The sure sightings that tell a face from a passing false alarm."""
ALIKE = 0.62
"""The likeness of colours from which two faces may be one person's."""
LONGEST_GAP = 100
"""The most frames for which a face may be missing and keep its track."""
TAIL = 3
"""The guesses that mark where a face was lost, if its pixels can still be followed."""


class Sighting(NamedTuple):
    """A box on one frame. With a score of 0 no face was detected, and the box is inferred.

    `step` is how the pixels moved since the frame before, where they could be matched.
    """

    box: Box
    score: float = 0.0
    step: Point | None = None


class Trail:
    """A track in the making. It has a sighting on every frame from `first` to `latest`."""

    def __init__(self, index: int, face: Detection, colours: Colours) -> None:
        self.number = 0
        """Given when its first box is released, so that false alarms use up no numbers."""
        self.sightings: dict[int, Sighting] = {}
        self.face = face
        """Where the face is thought to be on frame `latest`."""
        self.colours = colours
        self.first = self.latest = self.first_seen = self.last_seen = self.last_likely = index
        self.last_there = index
        """The last frame on which the face was detected, or its pixels were recognised."""
        self.likely = self.sure = self.plain = 0
        """How many sightings had at least each of these scores."""
        self.start = face.box
        self.has_moved = False
        self.vouched = face.score >= SURE
        """A search that expects a face flatters it, so a sweep must agree, or a score be high."""
        self._areas: deque[float] = deque(maxlen=9)
        self.held: Box | None = None
        """The box released last, kept while the face is still."""
        self.note(index, Sighting(face.box, face.score))

    def note(self, index: int, sighting: Sighting) -> None:
        """Add the frame after the latest, or the one before the first."""
        self.sightings[index] = sighting
        self.first, self.latest = min(self.first, index), max(self.latest, index)
        self.plain += sighting.score >= _PLAIN
        self.vouched |= sighting.score >= _PLAIN
        self.sure += sighting.score >= SURE
        if sighting.score >= LIKELY:
            self.likely += 1
            self.has_moved |= (
                math.dist(sighting.box.centre, self.start.centre) > self.start.width / 5
            )
            self.last_likely = max(self.last_likely, index)
        if sighting.score:
            self.first_seen = min(self.first_seen, index)
            self._areas.append(sighting.box.area)
        if sighting.score and index > self.last_seen:
            self._fill(self.last_seen, index)
            self.last_seen = self.last_there = index

    def _fill(self, start: int, end: int) -> None:
        """Infer the boxes between two sightings: along the pixels' path, or else straight."""
        if end - start < 2 or start not in self.sightings:
            return
        steps = [self.sightings.get(index, _UNSEEN).step for index in range(start + 1, end + 1)]
        path = np.zeros((end - start, 4))
        if all(steps):
            path[:, :2] = np.cumsum(np.array(steps), axis=0)
        origin = np.array(self.sightings[start].box)
        error = self.sightings[end].box - origin - path[-1]
        if np.hypot(*error[:2]) > origin[3]:  # the pixels that were followed were not the face's
            error, path = error + path[-1], np.zeros_like(path)
        for done, index in enumerate(range(start + 1, end), 1):
            box = origin + path[done - 1] + error * done / (end - start)
            self.sightings[index] = Sighting(Box(*box.tolist()))

    @property
    def area(self) -> float:
        """The face's usual area of late; a few boxes swelling toward another face don't move it."""
        return median(self._areas)

    @property
    def like_scenery(self) -> bool:
        """Scenery can score well now and then, but it stays put."""
        return not (self.has_moved or self.plain) and self.sure < self.likely / 2

    @property
    def established(self) -> bool:
        """Whether it is a face beyond doubt."""
        if self.plain >= max(8, self.likely / 10):
            return True
        return self.has_moved and self.sure >= max(12, self.likely / 8)

    def overdue(self, index: int) -> bool:
        """Whether the face has been missing for longer than its record warrants."""
        return index - self.last_likely > min(4 + 5 * self.sure + self.likely, LONGEST_GAP)

    def end(self) -> None:
        """Forget where the face was sought in vain."""
        last = self.last_there
        while last < self.last_seen + TAIL and self.sightings.get(last + 1, _UNSEEN).step:
            last += 1
        self.sightings = {i: sighting for i, sighting in self.sightings.items() if i <= last}

    def claim(self, later: Trail, counted: bool) -> float:
        """How well a new trail passes for this face come back; it does from 0 up.

        With `counted`, the number of faces says that nobody new has come.
        """
        back = max(later.first_seen, self.last_likely)
        kept = self.last_likely in self.sightings and back in later.sightings
        if not kept or later.last_likely <= self.last_likely:
            return -math.inf
        here, there = self.sightings[self.last_likely].box, later.sightings[back].box
        gap = later.first_seen - self.last_likely
        if gap < 1 and (later.first_seen <= self.first_seen or here.iou(there) < 0.2):
            return -math.inf  # they were seen side by side
        size = math.sqrt(max(here.area, there.area))
        distance = math.dist(here.centre, there.centre) / size / min(1.5 + 0.3 * max(gap, 0), 5)
        growth = abs(math.log(self.area / there.area)) / 2
        alike = likeness(self.colours, later.colours)
        return alike - ALIKE - 0.25 * distance - 0.3 * growth**2 + (1.0 if counted else 0.0)

    def absorb(self, later: Trail) -> None:
        """Go on as the later trail. Where both have a frame, the better sighting is kept."""
        joint = self.last_seen = self.last_likely
        for index in range(later.first_seen, later.latest + 1):
            sighting = later.sightings.get(index, _UNSEEN)
            if index > joint:
                self.note(index, sighting)
            elif index in self.sightings and sighting.score > self.sightings[index].score:
                self.sightings[index] = sighting
        self.face, self.colours = later.face, later.colours


_UNSEEN = Sighting(Box(0, 0, 0, 0))
