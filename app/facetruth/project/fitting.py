"""Fitting ellipses and landmarks to faces that the project already has."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING

from facetruth.assist.propose import Proposal
from facetruth.assist.refit import Fitter
from facetruth.assist.workers import fit_all
from facetruth.errors import FacetruthError
from facetruth.labels import (
    Face,
    Image,
    Kind,
    Mark,
    Shape,
    machine_mark,
)
from facetruth.media import Media
from facetruth.project.batches import in_batches
from facetruth.project.ledger import Change, shown_strands
from facetruth.project.rows import ATTRIBUTES, SUBJECTS, Layer, face_rows
from facetruth.project.second_opinion import engine_shapes
from facetruth.tasks import Progress, counted

if TYPE_CHECKING:
    from facetruth.project import Project


def fit(
    project: Project, index: int, track: int | None, kind: Kind, progress: Progress
) -> list[Mark[Shape]]:
    """See `Project.fit`."""
    frame = project.frame(index)
    if track is None:
        faces = [face for face in frame.faces if not persons_mark(face, kind)]
    elif face := frame.face(track):
        faces = [face]
    else:
        raise FacetruthError(f"Face {track} is not on frame {project.media.title(index)}")
    fitter, image = fitter_for(project), project.media[index]
    fits = [
        (face, _fitted(fitter, image, face, kind, _scheme(project, face)))
        for face in counted(faces, "Fitting", len(faces), progress)
    ]
    shown = engine_shapes(project, frame, kind)
    for n, (face, fitted) in enumerate(fits):
        if face.track in shown:  # the person has seen this one, and is taking it
            mark = machine_mark(shown[face.track], 0, author=project.engine)
            fits[n] = face, fitted.with_mark(mark)
    marks = []
    with project.editing(f"Fit {kind}", index, track) as draft:
        frame = project.frame(index)
        for before, fitted in fits:
            now = frame.face(before.track)
            # A person may have been quicker.
            if now and persons_mark(now, kind) == persons_mark(before, kind):
                strand = shown_strands(draft.links.pieces(now.track), index)[0]
                described = fitted._replace(pose=now.pose or fitted.pose, ignored=now.ignored)
                draft.rows += face_rows(index, strand, Layer.SAID, described)
                draft.tracks.add(now.track)
                marks += fitted.marks
    return marks


def persons_mark(face: Face, kind: Kind) -> Mark[Shape] | None:
    mark = face.mark(kind)
    return mark if mark and mark.state.by_person else None


def fitter_for(project: Project) -> Fitter:
    return Fitter(str(project.recall("engine wanted", "auto")))


def _scheme(project: Project, face: Face) -> str:
    return face.landmarks.shape.scheme if face.landmarks else project.scheme


def _fitted(fitter: Fitter, image: Image, face: Face, kind: Kind, scheme: str) -> Face:
    found = fitter.locate(image, face)
    mark = fitter.mark(image, found, kind, scheme)
    return fitter.posed(image, found, Face(face.track).with_mark(mark))


def basis_of(face: Face | None) -> Face | None:
    """What puts a face on a frame: its box, or a person's shape. The other shapes ride on that."""
    if face is None or face.box:
        return face and Face(face.track, face.box)
    drawn = [mark for mark in face.marks if mark.state.by_person]
    return Face(face.track).with_mark(drawn[0]) if drawn else None


def no_surer(mark: Mark[Shape], basis: Face) -> Mark[Shape]:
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
                faces = list(filter(None, map(basis_of, frame.faces)))
                image = readable(media, frame.index) if faces else None
                yield frame.index, faces, image

    def work(fitter: Fitter, item: tuple[int, list[Face], Image | None]) -> Proposal:
        index, bases, image = item
        if image is None:
            return Proposal(index, (), unreadable=bool(bases))
        fits = ((_fitted(fitter, image, basis, kind, scheme), basis) for basis in bases)
        return Proposal(index, tuple(f.with_mark(no_surer(f.marks[0], b)) for f, b in fits))

    with (
        project.media.clone(cache_bytes=0) as media,
        closing(fit_all(work, pictures(media), engine, jobs)) as proposals,
        in_batches(partial(_store, project, kind, run)) as store,
    ):
        for done, proposal in enumerate(proposals, len(seen) + 1):
            store(proposal)
            progress(f"Fitting the {kind}", done, len(project))


def readable(media: Media, index: int) -> Image | None:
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
