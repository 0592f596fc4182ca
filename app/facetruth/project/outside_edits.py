"""Take in what somebody changed in a project's text outputs with another program."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from facetruth.errors import InputError
from facetruth.formats import FORMATS, LabelSet, line_up, pts, read_labels
from facetruth.formats.names import image_and_face
from facetruth.formats.reading import Reading
from facetruth.formats.source import Source
from facetruth.labels import Box, Face, Kind, Mark, Shape
from facetruth.labels.overlap import pair_up
from facetruth.project.editor import SAME_FACE_IOU, check, rejection
from facetruth.project.frames import Frame
from facetruth.project.ledger import Draft, shown_strands
from facetruth.project.outputs import EDITED, ELLIPSES, GROUND_TRUTH, IMAGES, LANDMARKS, as_written
from facetruth.project.project import Project
from facetruth.project.rows import EMPTY, Layer, frame_row, mark_row
from facetruth.tasks import Progress, counted, silent

_NEIGHBOURS = (-1, 1, -2, 2, -5, 5)


class Difference(NamedTuple):
    """A line that was changed, added (no `old`) or deleted (no `new`)."""

    frame: int
    old: Shape | None
    new: Shape | None

    @property
    def kind(self) -> Kind:
        return next(Kind.of(shape) for shape in (self.old, self.new) if shape)


def output_name(project: Project, path: Path) -> str | None:
    """Which of the project's outputs a file is, in its place or put aside; None for any other."""
    path, folder = path.resolve(), project.folder.resolve()
    parts = path.relative_to(folder).parts if path.is_relative_to(folder) else ()
    name = "/".join(parts[2:] if parts[:1] == (EDITED,) else parts)
    points = name.startswith(f"{LANDMARKS}/") and name.endswith(".pts")
    return name if points or name in (GROUND_TRUTH, ELLIPSES) else None


def differences(
    project: Project, paths: Sequence[Path], notes: list[str], progress: Progress = silent
) -> list[Difference]:
    """What these outputs hold that the project did not write, and the reverse."""
    found: list[Difference] = []
    for path in counted(paths, "Comparing", len(paths), progress):
        name = output_name(project, path)
        if name in (GROUND_TRUTH, ELLIPSES):
            found += _in_list(project, path, name, notes)
        elif name:
            found += _in_points(project, path, name)
    return found


def apply(project: Project, changes: Sequence[Difference], progress: Progress = silent) -> None:
    """Make the changes as one edit. Nothing else becomes a person's word."""
    first = min((change.frame for change in changes), default=None)
    with project.editing("Import edited labels", first) as draft:
        done: dict[int, list[Face]] = defaultdict(list)
        for change in counted(changes, "Importing", len(changes), progress):
            _apply(project, draft, change, done)


def _in_points(project: Project, path: Path, name: str) -> Iterator[Difference]:
    labels = read_labels(path, "pts")
    image, _ = image_and_face(name.removeprefix(f"{LANDMARKS}/").removesuffix(".pts"))
    labels.faces = {image: [face for faces in labels.faces.values() for face in faces]}
    for index, faces in line_up(labels, project.media).frames.items():
        known = [pts.text(face.landmarks.shape) for face in project.faces(index) if face.landmarks]
        for face in faces:
            if face.landmarks and pts.text(face.landmarks.shape) not in known:
                yield Difference(index, None, face.landmarks.shape)


def _lined_up(project: Project, labels: LabelSet, path: Path) -> LabelSet:
    """On stills, a number means the image that had it when the list was written."""
    order = as_written(path, IMAGES)
    if not labels.by_name and not project.media.is_sequence and order.is_file():
        names = json.loads(order.read_text("utf-8"))
        if beyond := [index for index in labels.frames if index >= len(names)]:
            raise InputError(path, f"it names image {beyond[0] + 1}, of {len(names)}")
        labels.faces = {names[index]: faces for index, faces in labels.frames.items()}
    return line_up(labels, project.media)


def _in_list(project: Project, path: Path, name: str, notes: list[str]) -> Iterator[Difference]:
    format = "ground-truth" if name == GROUND_TRUTH else "fddb"
    base, into = as_written(path, name), Reading(LabelSet(format=format, path=path))
    if base.is_file():  # without it, no line can be known to have been deleted
        FORMATS[format].codec.read(Source(base), into)
    before = _lined_up(project, into.finish(), path).frames
    edited = _lined_up(project, read_labels(path, format), path)
    notes += edited.skipped
    after = edited.frames
    for index in sorted(before.keys() | after.keys()):
        old, new = (
            Counter(f.marks[0].shape for f in side.get(index, ())) for side in (before, after)
        )
        gone, come = list((old - new).elements()), list((new - old).elements())
        if flat := [shape for shape in come if not shape.bounds.area]:
            raise InputError(path, f"{flat[0]} on frame {index + 1} has no area")
        pairs = dict(pair_up([s.bounds for s in come], [s.bounds for s in gone], 0))
        for n, shape in enumerate(come):
            yield Difference(index, gone[pairs[n]] if n in pairs else None, shape)
        for n in set(range(len(gone))) - set(pairs.values()):
            yield Difference(index, gone[n], None)


def _nearest(box: Box, faces: Sequence[Face], kind: Kind) -> Face | None:
    bounds = [(face.mark(kind) or face.marks[0]).shape.bounds for face in faces]
    return next((faces[n] for _, n in pair_up([box], bounds, SAME_FACE_IOU)), None)


def _track_for(project: Project, frame: Frame, shape: Shape, done: dict[int, list[Face]]) -> int:
    """For an added line: the track of such a face here or on a frame nearby, or else a new one."""
    kind = Kind.of(shape)
    taken = {face.track for face in done[frame.index] if face.mark(kind)}
    if kind is not Kind.LANDMARKS:  # a line beside one that stayed is another face
        taken |= {face.track for face in frame.truth() if face.mark(kind)}
    steps = _NEIGHBOURS if project.media.is_sequence else ()
    for index in (i for step in (0, *steps) if 0 <= (i := frame.index + step) < len(project)):
        free = [face for face in (*project.faces(index), *done[index]) if face.track not in taken]
        if face := _nearest(shape.bounds, free, kind):
            return face.track
    return max([project.new_track(frame.index), *(face.track + 1 for face in done[frame.index])])


def _apply(project: Project, draft: Draft, change: Difference, done: dict[int, list[Face]]) -> None:
    """`done` holds the faces that earlier changes were about, as the draft cannot be read."""
    index, old, new = change
    frame, kind = project.frame(index), change.kind
    taken = {face.track for face in done[index] if face.mark(kind)}
    face = old and _nearest(old.bounds, [f for f in frame.faces if f.track not in taken], kind)
    if not old and any(mark.shape == new for there in frame.faces for mark in there.marks):
        return  # this file has been imported before
    if new:
        check(new)
        track = face.track if face else _track_for(project, frame, new, done)
        strand, mark = project.strand_for(draft, track, index), Mark(new, author=project.author)
        draft.rows.append(mark_row(index, strand, Layer.SAID, mark))
        draft.rows += [frame_row(index, EMPTY, False)] if frame.empty else []
        done[index].append(Face(track).with_mark(mark))
    elif face:  # a face has a line of ground truth for as long as it has any shape
        marks = [mark for mark in face.marks if kind in (Kind.BOX, Kind.of(mark.shape))]
        for track in (face.track, *frame.covered.get(face.track, [])):
            for strand in shown_strands(draft.links.pieces(track), index):
                draft.rows += [rejection(index, strand, mark) for mark in marks]
        draft.tracks.add(face.track)
        done[index].append(face)
