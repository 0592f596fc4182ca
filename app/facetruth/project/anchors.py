"""What a track's shapes are followed from, read a stretch at a time."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypeAlias

from facetruth.assist.refit import face_box
from facetruth.labels import Face, Kind, Mark, Shape
from facetruth.project.ledger import CHUNK
from facetruth.project.rows import NONE, SUBJECTS, Layer, Row

if TYPE_CHECKING:
    from facetruth.project import Project

Anchors: TypeAlias = dict[int, Mark[Shape]]
"""By rising index."""

RIDING = (Kind.ELLIPSE, Kind.LANDMARKS)
SAME_PLACE = 0.5
"""The IoU from which a shape and a box are on the same face."""


def last_edited(project: Project, revision: int) -> int:
    """The frame of a track's newest edit, near which the person waits for results."""
    edit = project.store.edit_up_to(revision)
    return (edit and edit.frame) or 0


def has_boxes(project: Project, track: int) -> bool:
    """Whether a person gave the track any box. If not, its other shapes imply them."""
    return any(project.said_rows(track, Kind.BOX))


def box_anchors(project: Project, track: int, frames: range, beyond: int) -> Anchors:
    """The boxes on these frames, and at least `beyond` more on each side where there are any."""
    drawn = has_boxes(project, track)

    def read(start: int, stop: int) -> Anchors:
        part = range(len(project))[max(start, 0) : stop]
        return project.anchors(track, Kind.BOX, part) if drawn else implied(project, track, part)

    before: Anchors = {}
    after: Anchors = {}
    start, stop, reach = frames.start, frames.stop, CHUNK
    while (start > 0 and len(before) < beyond) or (stop < len(project) and len(after) < beyond):
        if start > 0 and len(before) < beyond:
            before, start = read(start - reach, start) | before, start - reach
        if len(after) < beyond:
            after, stop = after | read(stop, stop + reach), stop + reach
        reach *= 2
    return before | read(frames.start, frames.stop) | after


def implied(project: Project, track: int, frames: range) -> Anchors:
    """A box for each of a person's other shapes that is not on the track's proposed box."""
    boxes: Anchors = {}
    for kind in RIDING:
        said = corrections(project, track, kind, frames)
        proposed = layer_rows(project, track, Kind.BOX, list(said), Layer.PROPOSED)
        for index, mark in said.items():
            box = face_box(Face(track).with_mark(mark))
            if index not in proposed or proposed[index].shape().bounds.iou(box) < SAME_PLACE:
                boxes.setdefault(index, mark._replace(shape=box))
    return dict(sorted(boxes.items()))


def corrections(project: Project, track: int, kind: Kind, frames: range) -> Anchors:
    """People's shapes, without those that they had the machine fit."""
    said = project.anchors(track, kind, frames)
    return {index: mark for index, mark in said.items() if mark.state.by_person}


def layer_rows(
    project: Project, track: int, kind: Kind, indexes: list[int], layer: Layer
) -> dict[int, Row]:
    """A track's shapes in one layer, by index, whether or not they are the ones shown."""
    links = project.rules.links
    return {
        row.frame: row
        for row in project.store.rows(indexes)
        if row.layer == layer and row.subject == SUBJECTS[kind] and row.state != NONE
        if links.at(row.strand, row.frame)[0] == track
    }
