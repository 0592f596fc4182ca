"""Import, export and convert labels."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from facetruth.errors import FacetruthError, InputError
from facetruth.files import AnyPath
from facetruth.formats import LabelSet, Written, line_up, read_labels, recognise, write_labels
from facetruth.formats.companions import Companion, find_companion
from facetruth.formats.labelset import Pictures
from facetruth.formats.linking import adopt_tracks, with_tracks
from facetruth.formats.table import ONE_FACE_FILES, Format, format_named
from facetruth.formats.text import plural
from facetruth.labels import Face, Kind
from facetruth.tasks import Progress, collector_paused, let_go, silent

if TYPE_CHECKING:
    from facetruth.project import Frame, Project

_SAME_FACE_IOU = 0.3
_OWN_FILES = ("project.sqlite", "ground_truth.txt", "failed.txt", "ellipses.txt")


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
    labels = _placed(labels, media)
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


@collector_paused()
def export_labels(
    project: Project,
    format: str,
    out: AnyPath,
    *,
    overwrite: bool = False,
    track: int | None = None,
    start_frame: int | None = None,
    progress: Progress = silent,
) -> Written:
    """Write a project's ground truth. With `overwrite`, replaced files are kept as `NAME.bak`."""
    entry, out = format_named(format), Path(out)
    _keep_off(project, out)
    media = project.media
    originals = None if media.is_sequence else find_companion(media.root, media.names or ())
    originals = originals if originals and originals.format == entry.name else None
    labels = LabelSet(tracked=True)
    guesses = unfinished = 0
    for frame in project.frames(progress=progress):
        truth = frame.truth()
        if frame.aside:
            continue
        if truth or not (frame.faces or (frame.failed and not _emptied(frame, media, originals))):
            labels.faces[frame.index] = list(truth)
        if truth != frame.faces:
            guesses += sum(face.truth() != face for face in frame.faces)
        unfinished += frame.failed
    parts = {out: labels}
    if originals and media.names:
        parts = originals.as_given({media.names[i]: f for i, f in labels.frames.items()}, out)
    if not labels.faces or not parts:
        raise FacetruthError("There is no ground truth to export yet: propose or draw faces first")
    results = [
        write_labels(
            part,
            entry.name,
            place,
            None if originals else media,
            overwrite=overwrite,
            track=track,
            start_frame=start_frame,
            progress=progress,
        )
        for place, part in parts.items()
    ]
    let_go(labels.faces)
    written = results[0] if len(results) == 1 else _together(results)
    notes = [f"Guesses are not ground truth, and were left out: {guesses:,}."] if guesses else []
    if unfinished:
        noun = "Frames" if project.media.is_sequence else "Images"
        notes.append(f"{noun} that still need a person, and may lack faces: {unfinished:,}.")
    return written._replace(notes=notes + written.notes)


def _emptied(frame: Frame, media: Pictures, originals: Companion | None) -> bool:
    """Whether an image with no face came with labels that could be read, and so has none now."""
    if originals is None or not media.names or not originals.has(media.names[frame.index]):
        return False
    try:
        originals.faces(media.names[frame.index])
    except InputError:
        return False
    return True


def _together(results: list[Written]) -> Written:
    notes = Counter(note for result in results for note in result.notes)
    return results[0]._replace(
        path=results[0].path.parent,
        faces=sum(result.faces for result in results),
        frames=sum(result.frames for result in results),
        notes=[f"In {plural(count, 'list')}: {note}" for note, count in notes.items()],
    )


def suggested_format(project: Project, kind: Kind) -> str:
    """The usual format for a kind of shape."""
    if project.media.is_sequence and kind is Kind.BOX:
        return "mot"
    if kind is Kind.LANDMARKS:
        return "cfp" if project.scheme == "cfp30" else "pts"
    return "fddb" if kind is Kind.ELLIPSE else "coco"


def suggested_place(project: Project, entry: Format) -> Path:
    """Beside the project, named after the media."""
    name = f"{project.media.path.absolute().stem}-{entry.name}"
    return project.folder.absolute().parent / (name if entry.folder else name + entry.ending)


def _keep_off(project: Project, out: Path) -> None:
    """Neither the media nor what the project writes for itself may be exported over."""
    target, folder = out.resolve(), project.folder.resolve()
    own = target.is_relative_to(folder / "landmarks") or (
        target.parent == folder and target.name.startswith(_OWN_FILES)
    )
    if own or (target == project.media.path.resolve() and target.is_file()):
        raise FacetruthError(f"{out} belongs to the project; export to another place")


@collector_paused()
def convert_labels(
    path: AnyPath,
    format: str,
    out: AnyPath,
    media: AnyPath | None = None,
    *,
    source_format: str | None = None,
    start_frame: int | None = None,
    classes: Collection[str] | None = None,
    sequence: bool | None = None,
    overwrite: bool = False,
    track: int | None = None,
    progress: Progress = silent,
) -> Written:
    """Write labels in another format, with no project. `media` gives names and sizes."""
    path, entry = Path(path), format_named(format)
    if media is None and path.is_dir() and (source_format or recognise(path)) == "yolo":
        media = _yolo_images(path)
    with ExitStack() as stack:
        pictures = None
        if media is not None:
            from facetruth.media import open_media

            pictures = stack.enter_context(open_media(media, sequence, progress))
        labels = read_labels(
            path, source_format, start_frame, classes=classes, media=pictures, progress=progress
        )
        if pictures is None:
            labels = _with_area(labels)
            if entry.sizes:
                _measure_images_beside(labels)
        else:
            labels = _placed(labels, pictures)
        written = write_labels(
            labels, entry.name, out, pictures, overwrite=overwrite, track=track, progress=progress
        )
    return written._replace(notes=labels.skipped + written.notes)


def _yolo_images(labels: Path) -> Path | None:
    """Where YOLO's own layout has the images, if they are there."""
    from facetruth.media import find_images

    twin = Path(*("images" if part == "labels" else part for part in labels.resolve().parts))
    return next((p for p in (labels, twin) if p.is_dir() and find_images(p)), None)


def _measure_images_beside(labels: LabelSet) -> None:
    """Without media, take sizes from images that lie where the label file says."""
    from facetruth.media import image_size

    folder = labels.path if labels.path.is_dir() else labels.path.parent
    for name in labels.images.keys() - labels.sizes.keys():
        with suppress(InputError, OSError, ValueError):
            images = (folder / name, folder / f"{name}.jpg")
            if image := next(filter(Path.is_file, images), None):
                labels.sizes[name] = image_size(image)


def _placed(labels: LabelSet, media: Pictures) -> LabelSet:
    """On the media's frames, unless they were made on pictures of another size."""
    labels = _with_area(line_up(labels, media, strict=True))
    resized = []
    for key, size in labels.sizes.items():
        with suppress(InputError):
            if isinstance(key, int) and key in labels.faces and (actual := media.size(key)) != size:
                del labels.faces[key]
                resized.append((key, size, actual))
    if resized:
        key, size, actual = resized[0]
        name = media.names[key] if media.names else f"frame {key + 1}"
        labels.skipped.append(
            f"Skipped the labels of {plural(len(resized), 'picture')} made at another size "
            f"or rotation: {name} is {actual[0]} × {actual[1]}, not {size[0]} × {size[1]}."
        )
    return labels


def _has_area(face: Face) -> bool:
    return bool(face.landmarks) or face.bounds.area > 0


def _with_area(labels: LabelSet) -> LabelSet:
    """Without the shapes of no width or height that some data sets have."""
    kept = {key: list(filter(_has_area, faces)) for key, faces in labels.faces.items()}
    solid = replace(labels, faces={k: f for k, f in kept.items() if f or not labels.faces[k]})
    if flat := labels.count - solid.count:
        solid.skipped.append(f"Skipped {plural(flat, 'shape')} with no width or height.")
    return solid
