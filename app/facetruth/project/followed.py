"""Which of the follower's boxes are stored, given what their frames hold already."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from facetruth.assist import doubt
from facetruth.assist.follow.follower import NEAR, Batch, Corrections
from facetruth.labels import Box, Mark, State, machine_mark
from facetruth.project.frames import Frame
from facetruth.project.links import REMOVED
from facetruth.project.rows import BOX, PROPOSED, Layer, Row
from facetruth.vision.detection import same_face

if TYPE_CHECKING:
    from facetruth.project import Project

Marks: TypeAlias = dict[int, Mark[Box] | None]
"""By index; None takes a followed box back."""

_FOLLOWED = ", followed"
"""Ends the author's name on a followed box."""
_STORED_AT_ONCE = 128
_AGREE = 0.7


def changes(
    project: Project, track: int, said: Corrections, batch: Batch, engine: str
) -> Iterator[Marks]:
    """The batch as marks, a few at a time, less those that are stored already."""
    author = engine + _FOLLOWED
    boxes = {i: Box(*box) for i, box in zip(batch.found, batch.boxes.tolist(), strict=True)}
    for start in batch.frames[::_STORED_AT_ONCE]:
        frames = list(project.frames(start, min(start + _STORED_AT_ONCE, batch.frames.stop)))
        held = [frame for frame in frames if frame.index in boxes]
        marks: dict[int, Mark[Box]] = {}
        if held:
            first = batch.found.index(held[0].index)
            cues = {name: cue[first : first + len(held)] for name, cue in batch.cues.items()}
            cues[doubt.OVERLAP] = np.array(
                [doubt.crowding(boxes[frame.index], _rivals(frame, track)) for frame in held]
            )
            for frame, level, reason in zip(held, *doubt.weigh(cues), strict=True):
                mark = machine_mark(boxes[frame.index], level, reason, 1 - level, author)
                astray = frame.index in batch.regained and mark.state is State.GUESSED
                if not (astray and any(_lies_on(mark.shape, box) for box in _rivals(frame, track))):
                    marks[frame.index] = mark
        for index in _settled(project, track, said, batch, marks):
            del marks[index]
        new = {frame.index: marks.get(frame.index) for frame in frames}
        if batch.passing_from is not None:
            new = _no_worse(frames, track, new, batch.passing_from)
        changed = (f.index for f in frames if f.index in new and _differs(f, track, new[f.index]))
        yield {index: new[index] for index in changed}


def _no_worse(frames: list[Frame], track: int, new: Marks, origin: int) -> Marks:
    """Of a passing result, what may be stored without harm to the ground truth.

    A trusted box gives way only to a trusted one: on the same face, or in the run of frames beside
    the correction whose boxes it has shown to be off. The rest wait for the finished result.
    """
    allowed: Marks = {}
    refuted = True
    for frame in sorted(frames, key=lambda frame: abs(frame.index - origin)):
        old, mark = _box(frame, track), new[frame.index]
        if old is None or old.state is State.GUESSED:
            allowed[frame.index] = mark
        elif mark and mark.state is State.PROPOSED:
            refuted &= abs(frame.index - origin) <= NEAR and mark.shape.iou(old.shape) <= _AGREE
            if refuted or same_face(mark.shape, old.shape):
                allowed[frame.index] = mark
    return allowed


def _proposals(project: Project, indexes: Iterable[int]) -> Iterator[tuple[int, Row]]:
    """The proposed boxes on these frames, each with its track."""
    rows, _ = project.rows_by_frame(sorted(indexes))
    for row in chain.from_iterable(rows.values()):
        if (row.layer, row.subject) == (Layer.PROPOSED, BOX):
            owner, hidden = project.rules.links.at(row.strand, row.frame)
            if not hidden and owner != REMOVED:
                yield owner, row


def _restyles(project: Project, track: int, said: Corrections, batch: Batch) -> bool:
    """Whether the corrections on either side may ask for another kind of box than was proposed.

    A slight one does not, and neither does one drawn on a hidden face.
    """
    place = bisect_left(said.order, batch.frames.start)
    ends = set(said.order[max(place - 1, 0) : place + 1])
    slight = {
        row.frame
        for owner, row in _proposals(project, ends)
        if owner == track and row.shape().bounds.iou(said.boxes[row.frame]) > _AGREE
    }
    return batch.gauged and slight != ends


def _settled(
    project: Project, track: int, said: Corrections, batch: Batch, marks: dict[int, Mark[Box]]
) -> set[int]:
    """The frames that are better left to their trusted proposals.

    A guess that agrees with the track's own proposal would only fail a good frame; unless the
    person wants another kind of box, being on the same face is agreement enough. A face that
    was lost and found again replaces that proposal only with a sure box on the same face, which
    brings the person's style, and is never laid over another track's as a guess.
    """
    unsure = {index for index, mark in marks.items() if mark.state is State.GUESSED}
    restyled = bool(unsure) and _restyles(project, track, said, batch)
    settled = set()
    for owner, row in _proposals(project, unsure | (batch.regained & marks.keys())):
        index = row.frame
        proposal, box = row.shape().bounds, marks[index].shape
        if index not in batch.regained:
            agree = proposal.iou(box) > _AGREE if restyled else same_face(proposal, box)
            better = owner == track and agree
        elif owner == track:
            better = index in unsure or not same_face(proposal, box)
        else:
            better = index in unsure and _lies_on(box, proposal)
        if better and row.state == PROPOSED:
            settled.add(index)
    return settled


def _lies_on(guess: Box, other: Box) -> bool:
    """Whether a face found again is on another track's head. A guess may be well off its face."""
    return guess.overlap(other) > 0.4 * min(guess.area, other.area)


def _rivals(frame: Frame, track: int) -> Iterator[Box]:
    """The other tracks' boxes. A proposal is none: on the same face, it gives way."""
    for face in frame.faces:
        mark = face.box
        if face.track != track and mark and (mark.state.by_person or _is_followed(mark)):
            yield mark.shape


def _is_followed(mark: Mark[Box]) -> bool:
    return mark.author.endswith(_FOLLOWED)


def _box(frame: Frame, track: int) -> Mark[Box] | None:
    face = frame.face(track)
    return face.box if face else None


def _differs(frame: Frame, track: int, new: Mark[Box] | None) -> bool:
    old = _box(frame, track)
    if old is None or not _is_followed(old):
        return new is not None or any(track in tracks for tracks in frame.covered.values())
    alike = new and new.state is old.state and abs(new.doubt - old.doubt) < 0.03
    return not (new and alike and new.shape.iou(old.shape) > 0.985)
