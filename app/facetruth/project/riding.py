"""Ellipses and landmarks ride on a track's boxes, and carry its corrections along."""

from __future__ import annotations

from bisect import bisect
from typing import TYPE_CHECKING

from facetruth.assist.carrying import REACH, Correction, Seen, carried
from facetruth.assist.refit import Fitter, face_box
from facetruth.labels import (
    Face,
    Kind,
    Landmarks,
    Mark,
    Shape,
    machine_mark,
)
from facetruth.media import Media
from facetruth.project.fitting import basis_of, fitter_for, no_surer, readable
from facetruth.project.frames import Frame
from facetruth.project.ledger import CHUNK
from facetruth.project.rows import NONE, SUBJECTS, Layer, Row
from facetruth.tasks import Progress

if TYPE_CHECKING:
    from facetruth.project import Project

RIDING = (Kind.ELLIPSE, Kind.LANDMARKS)
_SAME_PLACE = 0.5
"""The IoU from which a shape and a box are on the same face."""


def box_anchors(project: Project, track: int) -> dict[int, Mark[Shape]]:
    """What the track's box is followed from."""
    return project.anchors(track) or _implied_boxes(project, track)


def _implied_boxes(project: Project, track: int) -> dict[int, Mark[Shape]]:
    """A box for each of a person's other shapes that is not on the track's proposed box."""
    boxes: dict[int, Mark[Shape]] = {}
    for kind in RIDING:
        said = _corrections(project, track, kind)
        proposed = _rows(project, track, Kind.BOX, list(said), Layer.PROPOSED)
        for index, mark in said.items():
            box = face_box(Face(track).with_mark(mark))
            if index not in proposed or proposed[index].shape().bounds.iou(box) < _SAME_PLACE:
                boxes.setdefault(index, mark._replace(shape=box))
    return dict(sorted(boxes.items()))


def _corrections(project: Project, track: int, kind: Kind) -> dict[int, Mark[Shape]]:
    """People's shapes, without those that they had the machine fit."""
    return {i: mark for i, mark in project.anchors(track, kind).items() if mark.state.by_person}


def _rows(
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


def carry(project: Project, track: int, progress: Progress) -> None:
    """Bring a track's ellipses and landmarks into line with its boxes and corrections."""
    revision = project.revision(track)
    if not any(project.said_rows(track, Kind.BOX)):
        # The follower leaves out the frames that it starts from.
        implied = _implied_boxes(project, track).items()
        project.derive(track, revision, {i: machine_mark(mark.shape, 0) for i, mark in implied})
    for kind in RIDING:
        corrections = _corrections(project, track, kind)
        swept = kind in project.recall("runs", {})
        if corrections or swept or project.said(f"carried {kind} {track}"):
            with project.media.clone(cache_bytes=0) as media:
                _Carrier(project, media, track, kind, corrections, swept).run(revision, progress)


class _Carrier:
    """One pass over a track, starting at the frames nearest to the last edit."""

    def __init__(
        self,
        project: Project,
        media: Media,
        track: int,
        kind: Kind,
        corrections: dict[int, Mark[Shape]],
        swept: bool,
    ) -> None:
        self._project, self._media, self._track, self._kind = project, media, track, kind
        self._said, self._indexes, self._swept = corrections, list(corrections), swept
        self._corrections: dict[int, Correction | None] = {}
        self._fitter: Fitter | None = None

    def run(self, revision: int, progress: Progress) -> None:
        project, track, kind = self._project, self._track, self._kind
        edit = project.store.edit_up_to(revision)
        at = (edit and edit.frame) or 0
        starts = sorted(range(0, len(project), CHUNK), key=lambda i: abs(i + CHUNK / 2 - at))
        for done, start in enumerate(starts):
            frames = list(project.frames(start, start + CHUNK))
            indexes = [frame.index for frame in frames]
            proposed = _rows(project, track, kind, indexes, Layer.PROPOSED)
            followed = _rows(project, track, kind, indexes, Layer.FOLLOWED)
            marks: dict[int, Mark[Shape] | None] = {}
            for frame in frames:
                progress(f"Carrying the {kind}", done * CHUNK, len(starts) * CHUNK)
                before = followed.get(frame.index)
                mark = self._mark(frame, proposed.get(frame.index))
                if mark != (before and before.mark()):
                    marks[frame.index] = mark
            facts = {f"carried {kind} {track}": True}
            if marks and not project.derive(track, revision, marks, kind, facts):
                return

    def _mark(self, frame: Frame, proposed: Row | None) -> Mark[Shape] | None:
        """What should lie over the proposal on a frame, if anything."""
        index, basis = frame.index, basis_of(frame.face(self._track))
        if basis is None or index in self._said:
            return None
        place = bisect(self._indexes, index)
        near = (i for i in self._indexes[max(place - 1, 0) : place + 1] if abs(i - index) < REACH)
        corrections = list(filter(None, map(self._correction, near)))
        corrections.sort(key=lambda one: abs(one.seen.at - index))
        schemes = [_scheme_of(one.shape) for one in corrections] or [self._project.scheme]
        corrections = [one for one in corrections if _scheme_of(one.shape) == schemes[0]]
        if not (corrections or self._swept):
            return None
        seen = self._seen(index, basis, proposed, schemes[0])
        if seen is None:
            return None
        mark = no_surer(carried(seen, corrections) if corrections else seen.fitted, basis)
        return None if proposed and mark == proposed.mark() else mark

    def _correction(self, index: int) -> Correction | None:
        if index not in self._corrections:
            project, shape = self._project, self._said[index].shape
            basis = basis_of(project.frame(index).face(self._track))
            proposed = _rows(project, self._track, self._kind, [index], Layer.PROPOSED).get(index)
            seen = basis and self._seen(index, basis, proposed, _scheme_of(shape))
            self._corrections[index] = seen and Correction(seen, shape)
        return self._corrections[index]

    def _seen(self, index: int, basis: Face, proposed: Row | None, scheme: str) -> Seen | None:
        """The stored proposal if it is still on the face, or else a new fit."""
        box = face_box(basis)
        mark = proposed.mark() if proposed else None
        place = mark and face_box(Face(0).with_mark(mark))
        if (
            mark
            and place
            and _scheme_of(mark.shape) in ("", scheme)
            and place.iou(box) >= _SAME_PLACE
        ):
            return Seen(index, box, mark)
        if (image := readable(self._media, index)) is None:
            return None
        fitter = self._fitter = self._fitter or fitter_for(self._project)
        return Seen(index, box, fitter.mark(image, fitter.locate(image, basis), self._kind, scheme))


def _scheme_of(shape: Shape) -> str:
    return shape.scheme if isinstance(shape, Landmarks) else ""
