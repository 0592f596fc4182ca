"""Taking a label file or folder into a project."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from facetruth.errors import InputError
from facetruth.files import AnyPath
from facetruth.formats import LabelSet, read_labels
from facetruth.formats.labelset import Pictures
from facetruth.formats.linking import adopt_tracks, with_tracks
from facetruth.formats.table import ONE_FACE_FILES, format_named
from facetruth.formats.text import plural
from facetruth.labels import Face, Kind
from facetruth.tasks import Progress, collector_paused, let_go, silent
from facetruth.workflows.exchange.placing import placed

if TYPE_CHECKING:
    from facetruth.project import Project

_SAME_FACE_IOU = 0.3


class Imported(NamedTuple):
    """`contents` is such as "3 faces on 2 frames"; `notes` say what was skipped."""

    contents: str
    indexes: list[int]
    kinds: list[Kind]
    notes: list[str]

    def __str__(self) -> str:
        return f"Imported {self.contents}."


class ImportPlan(NamedTuple):
    """An import that has been read and checked, and changes nothing until carried out, once."""

    outcome: Imported
    store: Callable[[Progress], None]
    classes: Counter[str]
    taken: list[str]

    def carry_out(self, progress: Progress = silent) -> Imported:
        self.store(progress)
        return self.outcome


def import_labels(
    project: Project,
    path: AnyPath,
    format: str | None = None,
    start_frame: int | None = None,
    *,
    classes: Collection[str] | None = None,
    progress: Progress = silent,
) -> Imported:
    """Load a label file or folder into a project, as one undo step.

    Of the project's own text outputs, only what was edited is taken.
    """
    plan = plan_import(project, path, format, start_frame, classes=classes, progress=progress)
    return plan.carry_out(progress)


@collector_paused()
def plan_import(
    project: Project,
    path: AnyPath,
    format: str | None = None,
    start_frame: int | None = None,
    *,
    classes: Collection[str] | None = None,
    progress: Progress = silent,
) -> ImportPlan:
    from facetruth.project.outside_edits import output_name

    path, media = Path(path), project.media
    in_project = path.resolve().is_relative_to(project.folder.resolve())
    files = sorted(path.rglob("*")) if in_project and path.is_dir() else [path]
    if start_frame is None and (own := [f for f in files if output_name(project, f)]):
        return plan_edited(project, own, progress)
    labels = read_labels(path, format, start_frame, classes=classes, media=media, progress=progress)
    if not media.is_sequence and labels.frames and len(media) > 1:
        labels.skipped.append("The labels have frame numbers; the images were taken in name order.")
    labels = placed(labels, media)
    if not labels.faces:
        raise InputError(path, " ".join(["holds no labels to import.", *labels.skipped]))
    frames = _on_tracks(labels, project, progress) if media.is_sequence else labels.frames
    kinds = {Kind.of(m.shape) for faces in frames.values() for face in faces for m in face.marks}
    source = f"from {path.name or path} as {format_named(labels.format).title}"
    contents = f"{plural(labels.count, 'face')} on {_span(sorted(frames), media)} {source}"

    def store(progress: Progress) -> None:
        whole = _with_other_faces(project, frames) if labels.format in ONE_FACE_FILES else frames
        project.import_faces(whole, f"Import {path.name}", progress)
        let_go(whole, frames, labels.faces)

    outcome = Imported(contents, sorted(frames), sorted(kinds), labels.skipped)
    return ImportPlan(outcome, store, labels.classes, labels.taken)


def plan_edited(project: Project, paths: Sequence[Path], progress: Progress = silent) -> ImportPlan:
    """Plan to take in what was changed, added or deleted in the project's own text outputs."""
    from facetruth.project import outside_edits

    notes: list[str] = []
    changes = outside_edits.differences(project, paths, notes, progress)
    indexes = sorted({change.frame for change in changes})
    counts = Counter(
        "changed" if c.old and c.new else "new" if c.new else "deleted" for c in changes
    )
    listed = ", ".join(f"{count:,} {how}" for how, count in counts.items())
    contents = f"edits to {plural(len(changes), 'shape')} on {_span(indexes, project.media)}"

    def store(progress: Progress) -> None:
        project.save(progress)  # so that the files are put aside beside what they were edited from
        offered = {outside_edits.output_name(project, path) for path in project.outputs.edited()}
        outside_edits.apply(project, changes, progress)
        if offered <= {outside_edits.output_name(project, path) for path in paths}:
            project.outputs.secure_edited()
            project.outputs.stop_offering()

    nothing = "nothing, as no label differs from the project's"
    kinds = sorted({change.kind for change in changes})
    outcome = Imported(f"{contents}: {listed}" if changes else nothing, indexes, kinds, notes)
    return ImportPlan(outcome, store, Counter(), [])


def _span(indexes: list[int], media: Pictures) -> str:
    if not media.is_sequence or not indexes:
        return plural(len(indexes), "image")
    if len(indexes) == 1:
        return f"frame {indexes[0] + 1}"
    return f"{len(indexes):,} frames ({indexes[0] + 1} to {indexes[-1] + 1})"


def _with_other_faces(project: Project, frames: dict[int, list[Face]]) -> dict[int, list[Face]]:
    """A file of one face says nothing of the others, so their landmarks stay."""
    whole = {}
    for index, faces in frames.items():
        tracks = {face.track for face in faces} if project.media.is_sequence else set()
        whole[index] = faces + [
            Face(old.track, None, None, mark, old.pose, old.yaw, old.ignored)
            for old in project.faces(index)
            if (mark := old.landmarks) and mark.state.by_person and old.track not in tracks
            if all(mark.shape.bounds.iou(face.bounds) < _SAME_FACE_IOU for face in faces)
        ]
    return whole


def _on_tracks(labels: LabelSet, project: Project, progress: Progress) -> dict[int, list[Face]]:
    """Labels with no tracks of their own join those of the faces that are there already."""
    frames = with_tracks(labels, labels.skipped).frames
    if labels.tracked or not (tracks := project.tracks):
        return frames
    there = project.frames(min(frames), max(frames) + 1, progress)
    return adopt_tracks(frames, {frame.index: frame.faces for frame in there}, max(tracks) + 1)
