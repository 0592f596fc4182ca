"""Many frames as a few arrays."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facetruth.labels import State
from facetruth.project.frames import Frame
from facetruth.project.rows import STATES

FACE = np.dtype([("index", "i4"), ("track", "i8"), ("state", "u1"), ("doubt", "f4")])
"""A row per face. `state` indexes `rows.STATES`, and is that of the face's least certain shape."""
_CODES = {state: code for code, state in enumerate(STATES)}


@dataclass(frozen=True)
class Summary:
    """Arrays with an entry per frame, and `faces`."""

    failed: NDArray[np.bool_]
    doubt: NDArray[np.float32]
    reason: NDArray[np.object_]
    reviewed: NDArray[np.bool_]
    """A person drew or accepted all that is there."""
    aside: NDArray[np.bool_]
    faces: NDArray[Any]

    @classmethod
    def of(cls, frames: list[Frame]) -> "Summary":
        faces, reviewed = [], []
        for frame in frames:
            worst = 0
            for face in frame.faces:
                marks = face.marks
                state = max([_CODES[mark.state] for mark in marks])
                faces.append((frame.index, face.track, state, max([mark.doubt for mark in marks])))
                worst = max(worst, state)
            reviewed.append(not frame.needs_person and worst <= _CODES[State.ACCEPTED])
        return cls(
            np.array([frame.failed for frame in frames], dtype=bool),
            np.array([frame.doubt for frame in frames], dtype=np.float32),
            np.array([frame.reason for frame in frames], dtype=object),
            np.array(reviewed, dtype=bool),
            np.array([frame.aside for frame in frames], dtype=bool),
            np.array(faces, dtype=FACE),
        )

    @classmethod
    def joined(cls, parts: Sequence["Summary"]) -> "Summary":
        names = [name for name in vars(parts[0]) if name != "faces"]
        columns = {name: np.concatenate([getattr(part, name) for part in parts]) for name in names}
        # As bytes, since NumPy joins many record arrays slowly and holds up other threads.
        faces = np.concatenate([part.faces.view(np.uint8) for part in parts]).view(FACE)
        return cls(**columns, faces=faces)

    def faces_in(self, states: Collection[State], by_track: bool) -> NDArray[Any]:
        """The faces in these states, but for those on images that are set aside."""
        wanted = np.array([state in states for state in STATES])
        order = np.flatnonzero(wanted[self.faces["state"]] & ~self.aside[self.faces["index"]])
        if by_track:
            tracks = self.faces["track"][order]
            narrow = np.min_scalar_type(tracks.max(initial=0))  # which sorts much faster
            order = order[np.argsort(tracks.astype(narrow), kind="stable")]
        return self.faces.take(order)

    def part(self, start: int, stop: int, faces: slice) -> "Summary":
        columns = {name: values[start:stop] for name, values in vars(self).items()}
        return Summary(**columns | {"faces": self.faces[faces]})
