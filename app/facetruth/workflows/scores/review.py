"""Getting a project ready for a comparison: taking in its truth, and making results."""

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path

from facetruth import formats
from facetruth.errors import FacetruthError, InputError, explain
from facetruth.formats import LabelSet, alignment
from facetruth.labels import Face, Kind, State
from facetruth.media.folders import PROJECT_SUFFIX
from facetruth.project import Project
from facetruth.tasks import Progress, counted, silent
from facetruth.workflows import tracking
from facetruth.workflows.scores import comparison, folders, inputs
from facetruth.workflows.scores.inputs import Options, Source
from facetruth.workflows.scores.side import TRUTH, Side
from facetruth.workflows.scores.truth import ADOPTED, project_of, read_truth, resolve, truth_of_clip


class OtherTruth(InputError):
    """The project holds people's labels that are not from this file. `digest` names the file's."""

    digest = ""


def adopt_truth(project: Project, labels: LabelSet, progress: Progress = silent) -> list[str]:
    """Import labels unless that was done before, so that fixes made since are kept."""
    media = project.media
    side = inputs.clip_side(alignment.line_up(labels, media, strict=True), "", media)
    faces = {
        index: side.faces.get(index, ())
        for index in (side.faces if side.lists_frames else side.span)
    }
    places = [(index, [face.bounds for face in faces[index]]) for index in sorted(faces)]
    digest = hashlib.sha256(repr(places).encode()).hexdigest()[:8]
    held = project.truth(progress)
    if any(
        not own or any(m.state.by_person for f in own for m in f.marks) for own in held.values()
    ):
        if project.recall(ADOPTED, {}).get("digest") != digest and not _came_from(held, faces):
            cause = f"holds labels that are not from {labels.path.name}; choose another --project"
            error = OtherTruth(project.folder, cause)
            error.digest = digest
            raise error
    else:
        project.import_faces(faces, f"Import {labels.path.name}", progress)
    project.remember(ADOPTED, {"digest": digest, "format": labels.format})
    return side.notices


def own_label_file(project: Project, results: Sequence[Source] = ()) -> Path | None:
    """The label file beside the clip, unless it was taken in already or is one of the results."""
    file = truth_of_clip(project.media.path) if project.media.is_sequence else None
    if file is None or file.is_dir() or project.recall(ADOPTED, None):
        return None
    return None if any(file.resolve() == result.path.resolve() for result in results) else file


def offer_truth(project: Project, file: Path, progress: Progress = silent) -> list[str]:
    """Take in a label file that nobody asked for: say what came of it, and refuse nothing."""
    before = project.undoable
    try:
        labels = read_truth(file, None, None, progress, project.media).labels
        notices = adopt_truth(project, labels, progress)
    except OtherTruth:
        return [f"This project has labels of its own, so they are the truth here, not {file.name}."]
    except (InputError, OSError) as error:
        return [f"{file.name} is not the truth here; use File > Import labels. {explain(error)}"]
    if project.undoable != before:
        notices = [f"Imported {file.name} as the truth. Undo takes it back.", *notices]
    return notices


def files_of_clip(folder: Path, results: Path, name: str) -> tuple[Path, list[Source]]:
    """The media and the results of one of a folder's clips."""
    clips = folders.clips_in(folder)
    found, _ = folders.pair_results(clips, [results] if results.exists() else [])
    media = next((clip.media for clip in clips if clip.name == name), None)
    if media is None:
        raise InputError(folder, f"has no video or frames of {name}")
    return media, [Source(paths[name]) for paths in found.values() if name in paths]


def _came_from(held: Mapping[int, Sequence[Face]], faces: Mapping[int, Sequence[Face]]) -> bool:
    """Whether the imported faces are these, but for those that were fixed since."""
    imported = [
        (index, face.bounds)
        for index, own in held.items()
        for face in own
        if all(mark.state is State.IMPORTED for mark in face.marks)
    ]
    same = all(any(box == face.bounds for face in faces.get(i, ())) for i, box in imported)
    return same and bool(imported) and all(index in held for index in faces if faces[index])


def prepare_review(
    path: Path,
    truth: Path | None,
    results: Sequence[Path],
    options: Options,
    folder: Path | None = None,
    sequence: bool | None = None,
    progress: Progress = silent,
) -> tuple[Path, list[str]]:
    """Make the project that `facetruth review` opens. Gives its folder, and what to say.

    A project that holds other work is left alone, and the comparison gets one of its own.
    """
    named = resolve(truth) if truth else None if folder else truth_of_clip(path)
    if named and project_of(named) == named:
        folder, named = named, None
    files = folders.result_files(results, options.result_format)
    try:
        with Project.open(path, folder, sequence, progress=progress) as project:
            return project.folder, _prepare(project, named, files, options, progress)
    except OtherTruth as error:
        if folder:
            raise
        taken = Path(error.path)
        other = taken.with_name(f"{taken.stem}.{error.digest}{PROJECT_SUFFIX}")
    _, notices = prepare_review(path, named, results, options, other, sequence, progress)
    return other, [
        f"{taken.name} holds other labels, so this review is kept in {other.name}.",
        *notices,
    ]


def _prepare(
    project: Project,
    truth: Path | None,
    files: Sequence[Path],
    options: Options,
    progress: Progress,
) -> list[str]:
    own, *sources = inputs.sources(truth, files, options)
    notices = []
    if truth:
        notices = adopt_truth(project, read_truth(*own, progress, project.media).labels, progress)
    if sources:
        # Only a result without frame numbers is placed by the truth, which is slow to read.
        numbered = all(source.format in ("mot", "ground-truth") for source in sources)
        held = Side(TRUTH, {} if numbered else project.truth(progress))
        for source in sources:  # to refuse now what cannot be read
            comparison.read_result(project, held, source, source.path.name, progress)
        comparison.remember(project, sources)
    return notices


def run_baseline(project: Project, tracker: str, progress: Progress = silent) -> Source:
    out = project.folder / tracking.RESULTS / f"{tracker}.txt"
    with project.media.clone(0) as media:
        found = tracking.run_tracker(media, tracker, project.truth(progress), progress=progress)
    return Source(out, tracking.write_result(out, found, "mot"))


def run_detector(project: Project, engine: str, kind: Kind, progress: Progress = silent) -> Source:
    """Find faces on each frame that has truth, alone and without that truth."""
    from facetruth.assist.stills import propose_stills

    indexes = sorted(project.truth(progress))
    if not indexes:
        raise FacetruthError("There is no truth yet: import, propose or draw some")
    labels = LabelSet()
    with project.media.clone(0) as media:
        proposals = propose_stills(media, indexes, engine, kind, jobs=None if media.names else 1)
        with closing(proposals):
            for proposal in counted(proposals, "Detecting", len(indexes), progress):
                labels.faces[proposal.index] = list(map(_as_result, proposal.faces))
    entry = formats.FORMATS["pts" if kind is Kind.LANDMARKS else "fddb"]
    out = project.folder / tracking.RESULTS / f"{engine}-{kind}{'' if entry.folder else '.txt'}"
    formats.write_labels(labels, entry.name, out, project.media, overwrite=True)
    return Source(out, entry.name)


def _as_result(face: Face) -> Face:
    """A guess is no truth, but it is a detection, with a low score."""
    for mark in face.marks:
        face = face.with_mark(mark._replace(state=State.PROPOSED))
    return face
