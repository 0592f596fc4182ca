"""Filling the spans between a track's corrections, nearest frames first."""

from __future__ import annotations

from bisect import bisect_left
from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from facetruth.assist.doubt import cues
from facetruth.assist.follow.evidence import Evidence, trust
from facetruth.assist.follow.sightings import Frame, Glances, Sightings
from facetruth.assist.follow.smoother import estimate
from facetruth.assist.follow.trail import ROW, Read, Trail
from facetruth.labels import Box, Floats
from facetruth.vision.detection import Engine

FORWARD, BACKWARD = 1, -1
NEAR = 30
"""The frames on each side of a correction that are shown first."""
_LARGEST_BATCH = 240
_BY_TURNS = 8
_PIECE = 1500
"""The most frames that are smoothed at once."""
_CONTEXT = 150
NEIGHBOURS = 24
"""The corrections on each side of a span that have a say in it."""
_MOST_ROWS, _MOST_TRAILS = 400_000, 160
"""What is kept of the evidence: about 90 MB of rows, and 60 MB of filters and portraits."""


class Span(NamedTuple):
    """The frames between two corrections, or between one and -1 or the clip's length."""

    before: int
    after: int


class Corrections:
    """What a person has said about one track: at least all that lies near the spans to follow."""

    def __init__(self, boxes: Mapping[int, Box], hidden: Sequence[range], length: int) -> None:
        self.boxes, self.hidden, self.length = boxes, hidden, length
        self.order = sorted(boxes)
        ends = pairwise([-1, *self.order, length])
        self.spans = [Span(before, after) for before, after in ends if after - before > 1]

    def legs(self, span: Span) -> list[Leg]:
        both = Leg(span, FORWARD), Leg(span, BACKWARD)
        return [leg for leg in both if leg.origin in self.boxes]

    def is_hidden(self, index: int) -> bool:
        return any(index in frames for frames in self.hidden)

    def hidden_within(self, start: int, stop: int) -> list[range]:
        cropped = (range(max(r.start, start), min(r.stop, stop)) for r in self.hidden)
        return [frames for frames in cropped if frames]


class Leg(NamedTuple):
    """The way through a span from the correction at one end."""

    span: Span
    direction: int

    @property
    def origin(self) -> int:
        return self.span.before if self.direction == FORWARD else self.span.after

    @property
    def goal(self) -> int:
        return self.span.after if self.direction == FORWARD else self.span.before

    def length(self, said: Corrections) -> int:
        """Rows in its trail, which runs onto the correction at the far end to be checked by it."""
        return abs(self.goal - self.origin) + (self.goal in said.boxes)

    def frames(self, start: int, stop: int) -> range:
        """The span's frames that the rows from `start` to `stop` stand for."""
        low, high = sorted(self.origin + self.direction * row for row in (start, stop - 1))
        return range(max(low, self.span.before + 1), min(high + 1, self.span.after))


class Batch(NamedTuple):
    """New results for `frames`; those that are not in `found` have no box."""

    frames: range
    found: list[int]
    boxes: Floats
    cues: dict[str, Floats]
    """For `doubt.weigh`."""
    regained: frozenset[int] = frozenset()
    """The frames that lie beyond a loss of the face, where it is known by its looks alone."""
    gauged: bool = True
    """Whether any drawn box holds a plain face, without which the person's style is unknown."""
    passing_from: int | None = None
    """The correction that is still being followed, if a later batch is to replace this one."""
    finished: Span | None = None


class Follower:
    """Keeps the evidence of one clip between corrections. For one thread at a time."""

    def __init__(self, engine: Engine) -> None:
        self.sightings = Sightings(engine)
        self._trails: OrderedDict[tuple[int, int, Box], tuple[Trail, Sequence[range]]] = (
            OrderedDict()
        )

    def follow(
        self,
        said: Corrections,
        legs: Sequence[Leg],
        read: Read,
        tick: Callable[[], None],
        rewind: Read | None = None,
    ) -> Iterator[Batch]:
        """Follow the legs by turns, in this order. `tick` is called per frame, and may cancel.

        `rewind` reads for the legs that go backward, which spares a video a seek at each turn.
        """
        reads = {FORWARD: read, BACKWARD: rewind or read}
        for leg in legs[:2]:
            yield from self._preview(said, leg, reads[leg.direction], tick)
        done = dict.fromkeys(legs, 1)
        while done:
            for leg, start in list(islice(done.items(), _BY_TURNS)):
                length = leg.length(said)
                stop = start + min(max(start, NEAR), _LARGEST_BATCH)
                done[leg] = stop = length if stop >= length - 1 else stop
                read = reads[leg.direction]
                if self._extend(said, leg, stop, read, tick, self.sightings) >= length:
                    del done[leg]
                last = leg not in done and leg._replace(direction=-leg.direction) not in done
                if not last or length > 2 * NEAR:
                    batch = self._batch(said, leg.frames(start, stop))
                    yield batch._replace(passing_from=leg.origin)
                if last:
                    yield from self._finish(said, leg.span)

    def _preview(
        self, said: Corrections, leg: Leg, read: Read, tick: Callable[[], None]
    ) -> Iterator[Batch]:
        """The frames next to a new correction, quickly, since the engine is hardly asked."""
        if self._trail(said, leg.origin, leg.direction):
            return
        stop = min(NEAR + 1, leg.length(said))
        try:
            self._extend(said, leg, stop, read, tick, Glances(self.sightings, leg.origin))
            batch = self._batch(said, leg.frames(1, stop))
        finally:
            self._trails.pop((leg.origin, leg.direction, said.boxes[leg.origin]), None)
        yield batch._replace(passing_from=leg.origin)

    def _finish(self, said: Corrections, span: Span) -> Iterator[Batch]:
        """The whole span again, now that each direction can be judged by where it arrived."""
        starts = range(span.before + 1, span.after, _PIECE)
        for start in starts:
            batch = self._batch(said, range(start, min(start + _PIECE, span.after)))
            yield batch._replace(finished=span if start == starts[-1] else None)

    def _trail(self, said: Corrections, origin: int, direction: int) -> Trail | None:
        """The trail from a correction, unless the frames marked not visible on it have changed."""
        if origin not in said.boxes:
            return None
        key = origin, direction, said.boxes[origin]
        if key not in self._trails:
            return None
        trail, hidden = self._trails[key]
        low, high = sorted((origin, origin + direction * (len(trail) - 1)))
        then = Corrections({}, hidden, 0)
        if then.hidden_within(low, high + 1) != said.hidden_within(low, high + 1):
            del self._trails[key]
            return None
        self._trails[key] = trail, said.hidden
        self._trails.move_to_end(key)
        return trail

    def _extend(
        self,
        said: Corrections,
        leg: Leg,
        length: int,
        read: Read,
        tick: Callable[[], None],
        sightings: Sightings,
    ) -> int:
        """Make the leg's trail at least so long, and give its length."""
        origin, direction, box = leg.origin, leg.direction, said.boxes[leg.origin]
        place = bisect_left(said.order, origin)
        others = sorted(said.order[max(place - 8, 0) : place + 9], key=lambda n: abs(n - origin))
        both = (self._trail(said, other, way) for other in others for way in (FORWARD, BACKWARD))
        kin = [trail for trail in both if trail]
        trail = self._trail(said, origin, direction)
        if trail is None:
            if (image := read(origin)) is None:
                return said.length
            trail = Trail(sightings, Frame(origin, image), box, direction, kin)
            self._trails[origin, direction, box] = trail, said.hidden
        for older in kin:
            behind = older.direction == direction and (origin - older.origin) * direction > 0
            if behind and len(trail) < length:
                trail.join(older, leg.length(said))
        while len(trail) < length:
            tick()
            trail.advance(lambda index: None if said.is_hidden(index) else read(index))
        while len(self._trails) > 4 and (
            len(self._trails) > _MOST_TRAILS
            or sum(len(kept) for kept, _ in self._trails.values()) > _MOST_ROWS
        ):
            self._trails.popitem(last=False)
        return len(trail)

    def _batch(self, said: Corrections, frames: range) -> Batch:
        evidence = self._evidence(said, frames)
        numbers = evidence.frames
        inside = (numbers >= frames.start) & (numbers < frames.stop)
        at = np.flatnonzero([number in said.boxes for number in numbers.tolist()])
        if not inside.any() or not len(at):
            return Batch(frames, [], np.zeros((0, 4)), {})
        result = estimate(evidence, at, np.array([said.boxes[n] for n in numbers[at].tolist()]))
        signs = {name: values[inside] for name, values in cues(evidence, result).items()}
        regained = frozenset(numbers[inside & evidence.regained].tolist())
        found, boxes = numbers[inside].tolist(), result.boxes[inside]
        return Batch(frames, found, boxes, signs, regained, result.gauged > 0.5)

    def _evidence(self, said: Corrections, frames: range) -> Evidence:
        """What is known about these frames, those around, and the nearest corrected ones."""
        place = bisect_left(said.order, frames.start)
        anchors = said.order[max(place - NEIGHBOURS, 0) : place + NEIGHBOURS]
        start, stop = max(frames.start - _CONTEXT, 0), min(frames.stop + _CONTEXT, said.length)
        numbers = np.union1d(np.arange(start, stop), anchors)
        rows, chances = np.zeros((2, len(numbers)), ROW), np.zeros((2, len(numbers)))
        for side, direction in enumerate((FORWARD, BACKWARD)):
            ordered = anchors[::direction]
            for origin, goal in zip(ordered, [*ordered[1:], None], strict=True):
                if (trail := self._trail(said, origin, direction)) is None:
                    continue
                own = trail.rows if goal is None else trail.rows[: abs(goal - origin) + 1]
                arrived = goal is not None and len(own) > abs(goal - origin)
                arrival = said.boxes[goal] if arrived and goal is not None else None
                steps = (numbers - origin) * direction
                on = (steps > 0) & (steps < len(own))
                if on.any():
                    rows[side, on] = own[steps[on]]
                    chances[side, on] = trust(own, arrival)[steps[on]]
                (here,) = np.flatnonzero(steps == 0)
                came = rows[side, here].copy()
                rows[side, here] = own[0]
                if came["held"]:  # the step that led here stays, with the trust that it had
                    for field in ("linked", "step", "match"):
                        rows[field][side, here] = came[field]
                    rows["linked"][side, here] &= chances[side, here] > 0.3
                chances[side, here] = 1
        return Evidence.merge(numbers, rows, chances)
