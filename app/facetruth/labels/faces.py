"""A face on one frame, and who vouches for each of its shapes."""

from __future__ import annotations

from enum import StrEnum
from typing import Any, Generic, NamedTuple, TypeVar

from facetruth.labels.shapes import Box, Ellipse, Landmarks, Shape

S = TypeVar("S", covariant=True, bound=Shape)
T = TypeVar("T", bound=Shape)


class Kind(StrEnum):
    """The kinds of shape, named as the fields of `Face`."""

    BOX = "box"
    ELLIPSE = "ellipse"
    LANDMARKS = "landmarks"

    @staticmethod
    def of(shape: Shape) -> Kind:
        return _KINDS[type(shape)]


_KINDS = {Box: Kind.BOX, Ellipse: Kind.ELLIPSE, Landmarks: Kind.LANDMARKS}
_PLACES = {Box: 1, Ellipse: 2, Landmarks: 3}


class State(StrEnum):
    DRAWN = "drawn"
    ACCEPTED = "accepted"
    IMPORTED = "imported"
    PROPOSED = "proposed"
    """The machine's, and trusted."""
    GUESSED = "guessed"
    """The machine's, and doubtful: shown, but not ground truth."""

    @property
    def by_person(self) -> bool:
        return self not in _MACHINES


class Pose(StrEnum):
    FRONTAL = "frontal"
    PROFILE = "profile"
    OTHER = "other"


_MACHINES = _PROPOSED, _GUESSED = State.PROPOSED, State.GUESSED  # members are slow to look up
GUESS_DOUBT = 0.5
"""The doubt from which a machine's shape is a guess."""


class Mark(NamedTuple, Generic[S]):
    """A shape with its standing.

    `doubt` runs from 0 to 1 and `reason` says why in a few words. `score` is a detector's
    confidence, on its own scale. `author` is a person's name or the engine's.
    """

    shape: S
    state: State = State.IMPORTED
    doubt: float = 0.0
    reason: str = ""
    score: float = 1.0
    author: str = ""


def machine_mark(
    shape: T, doubt: float, reason: str = "", score: float = 1.0, author: str = ""
) -> Mark[T]:
    """A mark that is trusted or a guess, as its doubt decides."""
    state = State.GUESSED if doubt >= GUESS_DOUBT else State.PROPOSED
    return Mark(shape, state, doubt, reason, score, author)


class Face(NamedTuple):
    """One face on one frame. On stills, `track` is its number within the image, from 1.

    `yaw` is in degrees, positive when the face looks toward the image's right.
    """

    track: int
    box: Mark[Box] | None = None
    ellipse: Mark[Ellipse] | None = None
    landmarks: Mark[Landmarks] | None = None
    pose: Pose | None = None
    yaw: float | None = None
    ignored: bool = False

    def mark(self, kind: Kind) -> Mark[Shape] | None:
        found: Mark[Shape] | None = getattr(self, kind)
        return found

    @property
    def marks(self) -> list[Mark[Shape]]:
        return list(filter(None, self[1:4]))

    def with_mark(self, mark: Mark[Shape]) -> Face:
        values: list[Any] = list(self)
        values[_PLACES[type(mark.shape)]] = mark
        return Face._make(values)

    @property
    def bounds(self) -> Box:
        """The box, or else the box around the ellipse or the landmarks."""
        return self.box.shape if self.box else self.marks[0].shape.bounds

    def doubted(self, reason: str) -> Face:
        """The face with the machine's trusted shapes made guesses."""
        face = self
        for mark in self.marks:
            if mark.state is State.PROPOSED:
                guess = mark._replace(state=State.GUESSED, doubt=GUESS_DOUBT, reason=reason)
                face = face.with_mark(guess)
        return face

    def truth(self) -> Face | None:
        """The face without its guesses; None if nothing is left."""
        face, left = self, False
        for mark in self[1:4]:
            if mark and mark.state is _GUESSED:
                dropped: dict[str, Any] = {Kind.of(mark.shape): None}
                face = face._replace(**dropped)
            elif mark:
                left = True
        return face if left else None
