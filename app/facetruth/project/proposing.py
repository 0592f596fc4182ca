"""Running the machine over a project, and storing its proposals under what people said."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import reduce
from itertools import count
from typing import TYPE_CHECKING, Any

from facetruth.assist.propose import Proposal, propose_video
from facetruth.errors import FacetruthError, InputError
from facetruth.labels import Box, Face, Kind, schemes
from facetruth.labels.overlap import pair_up
from facetruth.project import following
from facetruth.project.batches import in_batches
from facetruth.project.editor import SAME_FACE_IOU
from facetruth.project.ledger import CHUNK, Change
from facetruth.project.links import REMOVED
from facetruth.project.rows import (
    ACCEPTED,
    ATTRIBUTES,
    BOX,
    LABELLED,
    NONE,
    SUBJECTS,
    Layer,
    Row,
    face_rows,
)
from facetruth.tasks import Progress
from facetruth.vision.engines import Engine, open_engine

if TYPE_CHECKING:
    from facetruth.project import Project

_RESUME_OVERLAP = 15
_ALARM_REACH = 50
_UNSEEN = "new on a frame that was accepted"
_CHECKED = "labels checked up to edit"


def _places(rows: Iterable[Row]) -> tuple[list[Row], list[Box]]:
    """Per strand, where its face was: by the earlier proposal if any, being most like a new one."""
    best: dict[int, Row] = {}
    for row in rows:
        if row.data and row.subject < ATTRIBUTES:
            best.setdefault(row.strand, row)
    return list(best.values()), [row.shape().bounds for row in best.values()]


class Recorder:
    """Puts new faces on the strands that their faces had, so all that people said still applies."""

    def __init__(self, project: "Project", kind: Kind, run: int) -> None:
        self._project, self._kind, self._run = project, kind, run
        self._strands: dict[int, int] = {}
        self._alarms: dict[int, Row] = {}
        """Per face of this run, the removed shape that it was last taken to be."""

    def _edited(self, strand: int, index: int) -> bool:
        links = self._project.rules.links
        return strand in links or self._project.revision(links.at(strand, index)[0]) > 0

    def _removed(self, row: Row) -> bool:
        return self._project.rules.links.at(row.strand, row.frame)[0] == REMOVED

    def _alarm(self, index: int, face: Face, old: Row | None) -> Row | None:
        """The removed false alarm that a face is, for as long as it stays in that place."""
        project, near = self._project, [self._alarms.get(face.track)]
        if old:
            near = [old] if self._removed(old) else []
        elif face.track not in self._strands and not near[0] and project.rules.links:
            ahead = project.store.rows(range(len(project))[index : index + _ALARM_REACH])
            near = [row for row in _places(ahead)[0] if self._removed(row)]
        for row in near:
            if row and row.shape().bounds.iou(face.bounds) >= SAME_FACE_IOU:
                self._alarms[face.track] = row
                return row
        self._alarms.pop(face.track, None)
        return None

    def _on_sequence(self, proposal: Proposal, matches: dict[int, Row]) -> list[int]:
        index = proposal.index
        alarms = (self._alarm(index, face, matches.get(n)) for n, face in enumerate(proposal.faces))
        chosen = {n: row.strand for n, row in enumerate(alarms) if row}
        for n, old in matches.items():
            if n in chosen:
                continue
            own = self._strands.setdefault(proposal.faces[n].track, old.strand)
            if own != old.strand and old.layer != Layer.FOLLOWED:
                if old.state == NONE:
                    own = old.strand  # passing over a rejection does not reject the rest
                elif self._edited(old.strand, index) or self._edited(own, index):
                    own = self._strands[proposal.faces[n].track] = old.strand
            if own not in chosen.values():
                chosen[n] = own
        for n, face in enumerate(proposal.faces):
            if n not in chosen:
                if self._strands.get(face.track, 0) in (0, *chosen.values()):
                    self._strands[face.track] = self._project.new_track()
                chosen[n] = self._strands[face.track]
        return [chosen[n] for n in range(len(proposal.faces))]

    def _rows(self, proposal: Proposal, earlier: list[Row]) -> Iterator[Row]:
        rows, places = _places(earlier)
        faces, project = proposal.faces, self._project
        pairs = pair_up([face.bounds for face in faces], places, SAME_FACE_IOU)
        matches = {n: rows[old] for n, old in pairs}
        labelled = {r.strand for r in earlier if r.layer == Layer.SAID and r.state != NONE}
        if project.media.is_sequence:
            strands = self._on_sequence(proposal, matches)
        else:
            # On a labelled image the faces were proposed knowing the labels, under their numbers.
            own = {n: face.track for n, face in enumerate(faces) if face.track in labelled}
            own |= {
                n: r.strand
                for n, r in matches.items()
                if n not in own and r.strand not in own.values()
            }
            fresh = count(1 + max((row.strand for row in earlier), default=0))
            strands = [own.get(n) or next(fresh) for n in range(len(faces))]
        accepted = any(row.state == ACCEPTED for row in earlier)
        for n, (strand, face) in enumerate(zip(strands, faces, strict=True)):
            unseen = n not in matches or matches[n].reason == _UNSEEN
            if accepted and unseen and strand not in labelled:
                face = face.doubted(_UNSEEN)
            if strand in labelled and not project.media.is_sequence and self._kind != Kind.BOX:
                face = face._replace(box=None)  # it would be one more guess to accept
            yield from face_rows(proposal.index, strand, Layer.PROPOSED, face)

    def store(self, batch: list[Proposal]) -> None:
        project, store = self._project, self._project.store
        indexes = [proposal.index for proposal in batch]
        replaced = (BOX, ATTRIBUTES, SUBJECTS[self._kind])
        with store.transaction():
            earlier, _ = project.rows_by_frame(indexes)
            for proposal in (proposal for proposal in batch if not proposal.unreadable):
                old = earlier[proposal.index]
                rows = list(self._rows(proposal, old))
                # What a person removed stays stored, to be known again by any later run.
                stale = (row for row in old if not self._removed(row))
                store.drop_proposed(row for row in stale if row.subject in replaced)
                store.add(rows)
                last = max([store.get("last track", 0), *(row.strand for row in rows)])
                store.put("last track", last)
            store.put_seen(SUBJECTS[self._kind], self._run, {p.index: p.unreadable for p in batch})
            store.put("machine revision", project.machine_revision + 1)
        project.announce(Change(range(min(indexes), max(indexes) + 1)))

    def record(self, proposals: Iterator[Proposal], done: int, progress: Progress) -> None:
        total = len(self._project)
        with in_batches(self.store) as store:
            for proposal in proposals:
                if proposal.unreadable and not (path := self._project.media.path).exists():
                    raise InputError(path, "it was moved or deleted while it was open")
                store(proposal)
                done += 1
                progress("Proposing", min(done, total), total)


def start_run(project: "Project", kind: Kind, settings: dict[str, Any], again: bool) -> int:
    """The run to go on with: the last one if its settings are the same, or else a new one."""
    runs = project.recall("runs", {})
    last = runs.get(kind, {})
    if again or last.get("settings") != settings:
        runs[kind] = {"settings": settings, "run": last.get("run", 0) + 1}
        project.remember("runs", runs)
        project.reread()
    return int(runs[kind]["run"])


def _propose_sequence(project: "Project", engine: Engine, again: bool, progress: Progress) -> None:
    settings = {"engine": engine.name, "faces": project.expected_faces}
    run = start_run(project, Kind.BOX, settings, again)
    seen = project.store.seen_in(BOX, run)
    start = next((index for index in range(len(project)) if index not in seen), None)
    if start is None:
        return
    start = max(0, start - _RESUME_OVERLAP)  # the overlap carries the tracks over
    style = following.styled(project)

    def styled(face: Face) -> Face:
        return face.with_mark(face.box._replace(shape=style(face.box.shape))) if face.box else face

    with project.media.clone(cache_bytes=0) as media:
        found = propose_video(media, engine, start=start, faces=project.expected_faces)
        proposals = (Proposal(p.index, tuple(map(styled, p.faces)), p.unreadable) for p in found)
        Recorder(project, Kind.BOX, run).record(proposals, start, progress)


def _imported_since(project: "Project", edit: int) -> Iterator[int]:
    """The images whose labels are newer than an edit, and so have not been checked."""
    for start in range(0, len(project) if project.store.head > edit else 0, CHUNK):
        rows = project.store.rows(range(len(project))[start : start + CHUNK])
        yield from (row.frame for row in rows if row.subject == LABELLED and row.edit > edit)


def _peoples(face: Face) -> Face:
    """A face with only the shapes that people gave it."""
    marks = (mark for mark in face.marks if mark.state.by_person)
    return reduce(Face.with_mark, marks, Face(face.track))


def propose(
    project: "Project",
    shape: str | None,
    engine_name: str | None,
    faces: int | None,
    scheme: str | None,
    jobs: int | None,
    again: bool,
    progress: Progress,
) -> None:
    if shape not in (None, *Kind):
        raise FacetruthError(f"There is no shape {shape!r}; choose from {', '.join(Kind)}")
    kind = Kind(shape or project.shape)
    engine_name = engine_name or str(project.recall("engine wanted", "auto"))
    engine = open_engine(engine_name, progress)
    if faces is not None:
        project.expected_faces = faces
    project.remember("scheme", schemes.scheme(scheme or project.scheme).name)
    project.remember("shape", kind)
    project.remember("engine wanted", engine_name)
    project.remember("engine", engine.name)
    project.engine_notice = engine.notice
    settings: dict[str, Any] = {"engine": project.engine, "faces": project.expected_faces}
    settings["scheme"] = project.scheme
    if project.media.is_sequence:
        _propose_sequence(project, engine, again, progress)
        if kind is not Kind.BOX:
            from facetruth.project import fitting, riding

            settings["boxes"] = project.recall("runs")[Kind.BOX]["run"]
            run = start_run(project, kind, settings, again)
            fitting.propose_shapes(project, kind, engine_name, jobs, run, progress)
            for track in filter(project.revision, project.tracks):
                riding.carry(project, track, progress)
        return
    from facetruth.assist.stills import propose_stills

    run = start_run(project, kind, settings, again)
    seen = project.store.seen_in(SUBJECTS[kind], run)
    head = project.store.head
    seen |= dict.fromkeys(_imported_since(project, project.recall(_CHECKED, 0)), True)
    todo = [index for index in range(len(project)) if seen.get(index, True)]  # or unreadable

    def known(index: int) -> list[Face]:
        return [face for face in map(_peoples, project.faces(index)) if face.marks]

    found = propose_stills(
        project.media,
        todo,
        engine_name,
        kind,
        scheme=project.scheme,
        faces=project.expected_faces,
        jobs=jobs,
        known=known,
    )
    with closing(found):
        Recorder(project, kind, run).record(found, len(project) - len(todo), progress)
    project.remember(_CHECKED, head)
