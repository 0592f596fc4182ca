"""One stored statement about a frame, and the bytes of the shapes in it."""

import json
import struct
from array import array
from enum import IntEnum
from typing import NamedTuple

from facetruth.labels import Box, Ellipse, Face, Kind, Landmarks, Mark, Pose, Shape, State


class Layer(IntEnum):
    """Where a row came from. The higher layer wins."""

    PROPOSED = 0
    FOLLOWED = 1
    SAID = 2


# What a row is about. Shapes and attributes belong to a face; the rest, on strand 0, to the frame.
BOX, ELLIPSE, LANDMARKS, ATTRIBUTES, EMPTY, ASIDE, LABELLED = range(7)
SUBJECTS = {Kind.BOX: BOX, Kind.ELLIPSE: ELLIPSE, Kind.LANDMARKS: LANDMARKS}

STATES = (State.DRAWN, State.ACCEPTED, State.IMPORTED, State.PROPOSED, State.GUESSED)
DRAWN, ACCEPTED, IMPORTED, PROPOSED, GUESSED = range(5)
NONE = -1
"""Takes back earlier rows of its layer. From a person, it also rejects the machine's."""

GARBLED = struct.error, ValueError, TypeError, IndexError
"""What reading a damaged row raises."""

_BOX, _ELLIPSE = struct.Struct("<4d"), struct.Struct("<5d")


class Row(NamedTuple):
    """A strand is a run of rows that stays together; `Links` says which track it is part of."""

    frame: int
    strand: int
    subject: int
    layer: int
    state: int = NONE
    doubt: float = 0.0
    reason: str = ""
    score: float = 1.0
    author: str = ""
    data: bytes = b""
    edit: int = 0
    """The edit that the row is part of or followed from; 0 for neither."""

    def shape(self) -> Shape:
        if self.subject == BOX:
            return Box._make(_BOX.unpack(self.data))
        if self.subject == ELLIPSE:
            return Ellipse._make(_ELLIPSE.unpack(self.data))
        head, _, body = self.data.partition(b"\0")
        scheme, pinned, occluded = json.loads(head)
        values = array("d", body).tolist()
        points = tuple(zip(values[::2], values[1::2], strict=True))
        return Landmarks(scheme, points, frozenset(pinned), frozenset(occluded))

    def mark(self) -> Mark[Shape]:
        state = STATES[self.state]
        return Mark(self.shape(), state, self.doubt, self.reason, self.score, self.author)

    def attributes(self) -> tuple[Pose | None, float | None, bool]:
        pose, yaw, ignored = json.loads(self.data)
        return Pose(pose) if pose else None, yaw, ignored


def packed(shape: Shape) -> bytes:
    if isinstance(shape, Landmarks):
        flags = [sorted(map(int, points)) for points in (shape.pinned, shape.occluded)]
        values = array("d", [value for point in shape.points for value in point])
        return json.dumps([shape.scheme, *flags]).encode() + b"\0" + values.tobytes()
    return (_BOX if isinstance(shape, Box) else _ELLIPSE).pack(*shape)


def mark_row(index: int, strand: int, layer: Layer, mark: Mark[Shape]) -> Row:
    shape, state, doubt, reason, score, author = mark
    standing = STATES.index(state), float(doubt), reason, float(score), author
    return Row(index, strand, SUBJECTS[Kind.of(shape)], int(layer), *standing, packed(shape))


def attributes_row(index: int, strand: int, layer: Layer, face: Face) -> Row:
    values = [face.pose, None if face.yaw is None else float(face.yaw), bool(face.ignored)]
    return Row(index, strand, ATTRIBUTES, int(layer), DRAWN, data=json.dumps(values).encode())


def face_rows(index: int, strand: int, layer: Layer, face: Face) -> list[Row]:
    rows = [mark_row(index, strand, layer, mark) for mark in face.marks]
    if face.pose or face.yaw is not None or face.ignored:
        rows.append(attributes_row(index, strand, layer, face))
    return rows


def frame_row(index: int, subject: int, holds: bool = True) -> Row:
    """A person's word that a frame is, or is no longer, EMPTY, ASIDE or LABELLED."""
    return Row(index, 0, subject, int(Layer.SAID), DRAWN if holds else NONE)
