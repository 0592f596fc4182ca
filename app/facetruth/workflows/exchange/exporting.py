"""Writing a project's ground truth in another format."""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from facetruth.errors import FacetruthError, InputError
from facetruth.files import AnyPath
from facetruth.formats import LabelSet, Written, write_labels
from facetruth.formats.companions import Companion, find_companion
from facetruth.formats.labelset import Pictures
from facetruth.formats.table import Format, format_named
from facetruth.formats.text import plural
from facetruth.labels import Kind
from facetruth.tasks import Progress, collector_paused, let_go, silent

if TYPE_CHECKING:
    from facetruth.project import Frame, Project

_OWN_FILES = ("project.sqlite", "ground_truth.txt", "failed.txt", "ellipses.txt")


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
    return written._replace(notes=notes + written.notes, unfinished=unfinished)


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
