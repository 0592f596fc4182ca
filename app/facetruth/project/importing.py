"""Taking many labels into a project as one edit."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from facetruth.labels import Face, Kind, State
from facetruth.labels.overlap import pair_up
from facetruth.project.editor import SAME_FACE_IOU, Editor, check, rejection
from facetruth.project.frames import Frame
from facetruth.project.ledger import CHUNK, SUGGEST_ONLY, Draft, shown_strands
from facetruth.project.links import Piece
from facetruth.project.rows import EMPTY, LABELLED, Layer, face_rows, frame_row
from facetruth.tasks import Progress, collector_paused, counted, silent

_FRAMES_TO_COMPARE = 15


def _as_persons(face: Face) -> Face:
    for mark in face.marks:
        if not mark.state.by_person:
            face = face.with_mark(mark._replace(state=State.IMPORTED))
    return face


def _numbered(project: Editor, frame: Frame, faces: Sequence[Face]) -> list[Face]:
    """On a still, give each face the number of the one it overlaps, or a new one."""
    pairs = dict(pair_up([f.bounds for f in faces], [f.bounds for f in frame.faces], SAME_FACE_IOU))
    fresh = project.new_track(frame.index)
    numbers = iter(range(fresh, fresh + len(faces)))
    return [
        face._replace(track=frame.faces[pairs[n]].track if n in pairs else next(numbers))
        for n, face in enumerate(faces)
    ]


def _make_room(project: Editor, draft: Draft, labels: Mapping[int, Sequence[Face]]) -> None:
    """Imported ids are kept, so a track that has one and is another face gets a new id."""
    last = project.store.get("last track", 0)
    places: dict[int, list[int]] = defaultdict(list)
    for index, faces in labels.items():
        for face in faces:
            places[face.track].append(index)
    project.store.put("last track", int(max([last, *places])))
    for track, found in places.items():
        if track <= last:
            overlaps = [
                old.bounds.iou(new.bounds)
                for frame in project.read(found[:: len(found) // _FRAMES_TO_COMPARE + 1])
                if (old := frame.face(track))
                for new in labels[frame.index]
                if new.track == track
            ]
            if overlaps and max(overlaps) < SAME_FACE_IOU / 2:
                fresh = project.new_track()
                draft.links.rename({track: fresh, fresh: track}, 0)


@collector_paused()
def import_faces(
    project: Editor,
    labels: Mapping[int, Sequence[Face]],
    label: str = "Import",
    progress: Progress = silent,
) -> None:
    """On the frames given, these shapes take the place of people's shapes of the same kinds.

    An empty list says that the frame has no face. From then on the machine only suggests on those
    frames, or on all frames if it has not proposed yet.
    """
    labels = {project._index(i): [f for f in labels[i] if f.marks] for i in sorted(labels)}
    kinds, indexes = set(), list(labels)
    for faces in counted(labels.values(), "Checking labels", len(labels), progress):
        for face in faces:
            for mark in face.marks:
                check(mark.shape, face.track if project.media.is_sequence else None)
                kinds.add(Kind.of(mark.shape))
    with project.editing(label, min(indexes, default=None)) as draft:
        if project.media.is_sequence:
            _make_room(project, draft, labels)
        pieces: dict[int, list[Piece]] = {}
        before: dict[int, list[Piece]] = {}
        for done in range(0, len(indexes), CHUNK):
            progress("Importing", done, len(indexes))
            for frame in project.read(indexes[done : done + CHUNK]):
                index, faces = frame.index, labels[frame.index]
                for old in frame.faces:
                    said = [m for m in old.marks if m.state.by_person]
                    replaced = [m for m in said if Kind.of(m.shape) in kinds or not faces]
                    if replaced and old.track not in before:
                        before[old.track] = project.rules.links.pieces(old.track)
                    for mark in replaced:
                        strands = shown_strands(before[old.track], index)
                        draft.rows += [rejection(index, strand, mark) for strand in strands]
                        draft.tracks.add(old.track)
                if not project.media.is_sequence:
                    faces = _numbered(project, frame, faces)
                taken: set[int] = set()
                for face in faces:
                    track = project.new_track() if face.track in taken else face.track
                    taken.add(track)
                    if not (strands := shown_strands(pieces.get(track, ()), index)):
                        strands = [project.strand_for(draft, track, index)]
                        pieces[track] = draft.links.pieces(track)
                    draft.rows += face_rows(index, strands[0], Layer.SAID, _as_persons(face))
                if frame.empty != (not faces):
                    draft.rows.append(frame_row(index, EMPTY, not faces))
                draft.rows.append(frame_row(index, LABELLED))
        if draft.rows and not project.machine_revision:
            draft.facts[SUGGEST_ONLY] = True
