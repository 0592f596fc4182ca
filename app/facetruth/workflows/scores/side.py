"""The truth or a result, as faces by frame and as arrays."""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from facetruth.formats import LabelSet
from facetruth.labels import Face
from facetruth.scoring.boxes import Boxes, Flags, Ints, Patch
from facetruth.scoring.tracking import absent_for_otb

TRUTH = "The truth"
"""The name of that side."""


class Rows(NamedTuple):
    """All boxes of a side. A result on an `excusing` one is neither right nor wrong."""

    boxes: Boxes
    ignored: Flags
    excusing: Flags


_Changes: TypeAlias = dict[int, Sequence[Face] | None]


class _Revised(Mapping[int, Sequence[Face]]):
    """Faces with changes laid over them, which spares a copy. None takes a frame out."""

    def __init__(self, faces: Mapping[int, Sequence[Face]], changes: _Changes, frames: Ints):
        if isinstance(faces, _Revised):
            changes = faces._changes | changes
            faces = faces._faces
        self._faces: Mapping[int, Sequence[Face]] = faces
        self._changes: _Changes = changes
        self._frames = frames

    def __iter__(self) -> Iterator[int]:
        return map(int, self._frames)

    def __len__(self) -> int:
        return len(self._frames)

    def __getitem__(self, index: int) -> Sequence[Face]:
        if (found := self._changes.get(index, self._faces.get(index))) is None:
            raise KeyError(index)
        return found


@dataclass
class Side:
    """The truth or a result, by frame index."""

    name: str
    faces: Mapping[int, Sequence[Face]]
    notices: list[str] = field(default_factory=list)
    """What was left out or assumed in reading it."""
    lists_frames: bool = False
    """Whether it lists every frame that it speaks of. If not, an unlisted frame has no face."""
    has_ids: bool = True
    """False if its tracks are only our guess, so that an id switch would mean nothing."""
    otb_absences: bool = False
    """Whether a frame listed with no face is one that OTB's toolkit would call absent."""
    unplaced: LabelSet | None = None
    """The file, if nothing says at which frame of the clip it starts."""

    @cached_property
    def frames(self) -> Ints:
        """The indexes that it lists, ascending."""
        return np.sort(np.fromiter(self.faces, np.intp))

    @cached_property
    def rows(self) -> Rows:
        def faces() -> Iterator[tuple[int, Face]]:
            return ((index, face) for index in self.frames.tolist() for face in self.faces[index])

        ignored = np.fromiter((face.ignored for _, face in faces()), bool)
        return Rows(Boxes.of((i, face.track, face.bounds) for i, face in faces()), ignored, ignored)

    @cached_property
    def over_the_edge(self) -> int:
        """How many of the faces OTB's toolkit takes for absent."""
        return int(np.count_nonzero(absent_for_otb(self.rows.boxes.boxes) & ~self.rows.ignored))

    @property
    def span(self) -> range:
        return range(self.frames[0], self.frames[-1] + 1) if len(self.frames) else range(0)

    def named(self, name: str) -> "Side":
        """Under another name, and with its arrays."""
        if name == self.name:
            return self
        side = copy(self)
        side.name = name
        return side

    def revised(self, indexes: range, faces: Mapping[int, Sequence[Face]]) -> "Side":
        """With `faces` in place of all that it has on some frames."""
        fresh = Side("", faces)
        frames = Patch.of(self.frames, indexes, len(faces)).onto(self.frames, fresh.frames)
        changes = {index: faces.get(index) for index in indexes}
        side = replace(self, faces=_Revised(self.faces, changes, frames))
        side.frames = frames
        (boxes, ignored, _), part = self.rows, fresh.rows
        patch = Patch.of(boxes.frames, indexes, part.boxes.size)
        ignored = patch.onto(ignored, part.ignored)
        side.rows = Rows(boxes.patched(patch, part.boxes), ignored, ignored)
        return side
