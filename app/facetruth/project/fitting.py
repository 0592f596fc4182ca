"""Ellipses and landmarks on faces that the project already has, and carrying them along tracks."""

from __future__ import annotations

import time
from bisect import bisect
from collections.abc import Iterator
from contextlib import closing
from typing import TYPE_CHECKING

from facetruth.assist.carrying import REACH, Correction, Seen, carried
from facetruth.assist.propose import Proposal
from facetruth.assist.refit import Fitter, face_box
from facetruth.assist.workers import fit_all
from facetruth.errors import FacetruthError
from facetruth.labels import Face, Image, Kind, Landmarks, Mark, Shape, machine_mark
from facetruth.media import Media
from facetruth.project.frames import Frame
from facetruth.project.ledger import CHUNK, Change, shown_strands
from facetruth.project.rows import ATTRIBUTES, NONE, SUBJECTS, Layer, Row, face_rows
from facetruth.tasks import Progress

if TYPE_CHECKING:
    from facetruth.project import Project

RIDING = (Kind.ELLIPSE, Kind.LANDMARKS)
_STORE_EVERY_SECONDS = 0.15
_DECODE_CACHE_BYTES = 32 << 20
_SAME_PLACE = 0.5
"""The IoU from which a shape and a box are on the same face."""


def fit(project: Project, index: int, track: int, kind: Kind) -> Mark[Shape]:
    """Fit a shape to one face, as a step of the history. It stays the machine's until accepted."""
    face = project.frame(index).face(track)
    if face is None:
        raise FacetruthError(f"Face {track} is not on frame {project.media.title(index)}")
    fitter, image = _fitter(project), project.media[index]
    fitted = _fitted(fitter, image, face, kind, _scheme(project, face))
    with project.editing(f"Fit {kind}", index, track) as draft:
        strand = shown_strands(draft.links.pieces(track), index)[0]
        described = fitted._replace(pose=face.pose or fitted.pose, ignored=face.ignored)
        draft.rows += face_rows(index, strand, Layer.SAID, described)
        draft.tracks.add(track)
    return fitted.marks[0]


def _fitter(project: Project) -> Fitter:
    return Fitter(str(project.recall("engine wanted", "auto")))


def _scheme(project: Project, face: Face) -> str:
    return face.landmarks.shape.scheme if face.landmarks else project.scheme


def _fitted(fitter: Fitter, image: Image, face: Face, kind: Kind, scheme: str) -> Face:
    found = fitter.locate(image, face)
    mark = fitter.mark(image, found, kind, scheme)
    return fitter.posed(image, found, Face(face.track).with_mark(mark))


def _basis(face: Face | None) -> Face | None:
    """What puts a face on a frame: its box, or a person's shape. The other shapes ride on that."""
    if face is None or face.box:
        return face and Face(face.track, face.box)
    drawn = [mark for mark in face.marks if mark.state.by_person]
    return Face(face.track).with_mark(drawn[0]) if drawn else None


def _no_surer(mark: Mark[Shape], basis: Face) -> Mark[Shape]:
    """A shape on a doubtful box is doubtful."""
    under = basis.marks[0]
    if under.doubt <= mark.doubt:
        return mark
    return machine_mark(mark.shape, under.doubt, under.reason, mark.score, mark.author)


def propose_shapes(
    project: Project, kind: Kind, engine: str, jobs: int | None, run: int, progress: Progress
) -> None:
    """Give every face of a sequence a shape, on the frames that `run` has not yet been through."""
    seen, scheme = project.store.seen_in(SUBJECTS[kind], run), project.scheme

    def pictures(media: Media) -> Iterator[tuple[int, list[Face], Image | None]]:
        for frame in project.frames():
            if frame.index not in seen:
                faces = list(filter(None, map(_basis, frame.faces)))
                image = _readable(media, frame.index) if faces else None
                yield frame.index, faces, image

    def work(fitter: Fitter, item: tuple[int, list[Face], Image | None]) -> Proposal:
        index, bases, image = item
        if image is None:
            return Proposal(index, (), unreadable=bool(bases))
        fits = ((_fitted(fitter, image, basis, kind, scheme), basis) for basis in bases)
        return Proposal(index, tuple(f.with_mark(_no_surer(f.marks[0], b)) for f, b in fits))

    batch: list[Proposal] = []
    stored = 0.0
    with (
        project.media.clone(_DECODE_CACHE_BYTES) as media,
        closing(fit_all(work, pictures(media), engine, jobs)) as proposals,
    ):
        for done, proposal in enumerate(proposals, len(seen) + 1):
            batch.append(proposal)
            if time.monotonic() - stored > _STORE_EVERY_SECONDS:
                _store(project, kind, run, batch)
                batch, stored = [], time.monotonic()
            progress(f"Fitting the {kind}", done, len(project))
    if batch:
        _store(project, kind, run, batch)
    if len(seen) < len(project):
        for track in filter(project.revision, project.tracks):
            carry(project, track, progress)


def _readable(media: Media, index: int) -> Image | None:
    try:
        return media[index]
    except FacetruthError:
        return None


def _store(project: Project, kind: Kind, run: int, batch: list[Proposal]) -> None:
    store, indexes = project.store, [proposal.index for proposal in batch]
    with store.transaction():
        earlier = store.rows(indexes)
        store.drop_proposed(row for row in earlier if row.subject in (SUBJECTS[kind], ATTRIBUTES))
        unreadable = store.seen(indexes)
        for proposal in batch:
            unreadable[proposal.index] = unreadable.get(proposal.index) or proposal.unreadable
            for face in proposal.faces:
                pieces = project.rules.links.pieces(face.track)
                for strand in shown_strands(pieces, proposal.index)[:1]:
                    store.add(face_rows(proposal.index, strand, Layer.PROPOSED, face))
        store.put_seen(SUBJECTS[kind], run, unreadable)
        store.put("machine revision", project.machine_revision + 1)
    project.announce(Change(range(min(indexes), max(indexes) + 1)))


def box_anchors(project: Project, track: int) -> dict[int, Mark[Shape]]:
    """A track's box anchors, and boxes for the drawn shapes that its own box does not explain."""
    anchors = project.anchors(track)
    for kind in RIDING:
        for index, mark in _corrections(project, track, kind).items():
            box = face_box(Face(track).with_mark(mark))
            rows = _rows(project, track, Kind.BOX, [index], Layer.PROPOSED)
            if index not in rows or rows[index].shape().bounds.iou(box) < _SAME_PLACE:
                anchors.setdefault(index, mark._replace(shape=box))
    return dict(sorted(anchors.items()))


def _corrections(project: Project, track: int, kind: Kind) -> dict[int, Mark[Shape]]:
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
    for kind in RIDING:
        corrections = _corrections(project, track, kind)
        swept = kind in project.recall("runs", {})
        if corrections or swept or project.said(f"carried {kind} {track}"):
            with project.media.clone(_DECODE_CACHE_BYTES) as media:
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
        index, basis = frame.index, _basis(frame.face(self._track))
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
        mark = _no_surer(carried(seen, corrections) if corrections else seen.fitted, basis)
        return None if proposed and mark == proposed.mark() else mark

    def _correction(self, index: int) -> Correction | None:
        if index not in self._corrections:
            project, shape = self._project, self._said[index].shape
            basis = _basis(project.frame(index).face(self._track))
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
        if (image := _readable(self._media, index)) is None:
            return None
        fitter = self._fitter = self._fitter or _fitter(self._project)
        return Seen(index, box, fitter.mark(image, fitter.locate(image, basis), self._kind, scheme))


def _scheme_of(shape: Shape) -> str:
    return shape.scheme if isinstance(shape, Landmarks) else ""
