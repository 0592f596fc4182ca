"""Where the truth comes from: a label file, a project, or a clip that has either."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from facetruth import formats
from facetruth.errors import InputError
from facetruth.formats import LabelSet
from facetruth.formats.recognition import label_files
from facetruth.formats.text import plural
from facetruth.labels import Face
from facetruth.media import Media
from facetruth.media.folders import PROJECT_SUFFIX, VIDEO_SUFFIXES
from facetruth.tasks import Progress, silent

if TYPE_CHECKING:
    from facetruth.project import Project

ADOPTED = "adopted truth"
"""A project's key for the label file that it took in as its truth."""
TRUTH_TAILS = (".truth", "_truth", "_gt", ".gt", "-gt", "_groundtruth", "_ground_truth", "")
"""What may follow a clip's name in the name of its truth."""
_IN_SEQUENCE = ("groundtruth_rect.txt", "groundtruth.txt", "gt/gt.txt", "ground_truth.txt")
LABEL_ENDINGS = (".txt", ".csv", ".xml", ".json")
_STORE = "project.sqlite"
_OUTPUTS = ("ground_truth.txt", "ellipses.txt", "landmarks")


@dataclass
class Truth:
    """`names` are a project's images. `review` counts its faces that no person has looked at."""

    labels: LabelSet
    media: Path | None = None
    sequence: bool | None = None
    names: Sequence[str] | None = None
    review: dict[str, float] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)


def unreviewed(faces: Iterable[Sequence[Face]]) -> int:
    """How many of some frames' faces are the machine's word alone."""
    return sum(not all(m.state.by_person for m in face.marks) for own in faces for face in own)


def review_status(
    unseen: int, faces: int, listed: int, frames: int
) -> tuple[dict[str, float], list[str]]:
    """How much of a project's truth no person has seen or is missing, as figures and sentences."""
    share, missing = unseen / max(1, faces), frames - listed
    notices = [
        f"Not reviewed by a person: {unseen:,} of the truth's {plural(faces, 'face')} "
        f"({share:.1%})."
        if unseen or not faces
        else "All of the truth was drawn, accepted or imported."
    ]
    if missing:
        notices.append(
            f"Not scored: {missing:,} of {plural(frames, 'frame')}, which have no truth."
        )
    figures = {"unreviewed": share, "unreviewed_faces": unseen, "frames_without_truth": missing}
    return figures, notices


def is_project(path: Path) -> bool:
    """As `location.is_project`, without the time that importing the store takes."""
    return (path / _STORE).is_file()


def project_of(path: Path) -> Path | None:
    """The project folder that a path is, or that a clip has."""
    if path.name == _STORE or is_project(path):
        return path.parent if path.name == _STORE else path
    if not path.is_dir() and path.suffix.lower() not in VIDEO_SUFFIXES:
        return None
    from facetruth.project.location import existing_project

    return existing_project(path)


def said_about(clip: Path | None, key: str) -> Any:
    """What a person said in a clip's project, if it has one."""
    if clip is None or (folder := project_of(clip)) is None:
        return None
    from facetruth.project.store import Store

    with closing(Store(folder, read_only=True)) as store:
        return store.fact(key, store.get(key))


def truth_of_clip(clip: Path) -> Path | None:
    """The clip's project if labels were imported into it, as it then holds any fixes to them;
    else its label file; else its project, whatever that holds."""
    if clip.is_dir():
        files = [clip / name for name in _IN_SEQUENCE]
    else:
        files = [
            clip.with_name(clip.stem + tail + end) for tail in TRUTH_TAILS for end in LABEL_ENDINGS
        ]
    file, project = next(filter(Path.is_file, files), None), project_of(clip)
    return project if project and (not file or _came_with_labels(project)) else file


def _came_with_labels(project: Path) -> bool:
    from facetruth.project.ledger import SUGGEST_ONLY

    return bool(said_about(project, SUGGEST_ONLY) or said_about(project, ADOPTED))


def clip_of_file(path: Path) -> Path | None:
    """The clip that a label file belongs to by its name and place."""
    for name in _IN_SEQUENCE:
        folder = path.absolute().parents[min(name.count("/"), len(path.absolute().parents) - 1)]
        if folder / name == path.absolute() and any((folder / n).is_dir() for n in ("img", "img1")):
            return folder
    stems = [path.stem.removesuffix(tail) for tail in TRUTH_TAILS if path.stem.endswith(tail)]
    videos = (path.with_name(stem + ending) for stem in stems for ending in VIDEO_SUFFIXES)
    return next(filter(Path.is_file, videos), None)


def resolve(path: Path) -> Path:
    """The file or project folder that a truth stands for."""
    if not path.exists():
        raise InputError(path, "there is no such file or folder")
    is_clip = path.suffix.lower() in VIDEO_SUFFIXES or any(
        (path / name).is_file() for name in _IN_SEQUENCE
    )
    if is_project(path) or path.name == _STORE:
        return project_of(path) or path
    if is_clip:
        if found := truth_of_clip(path):
            return found
        raise InputError(path, "has no project and no label file beside it; name the labels")
    if path.is_dir() and path.absolute().with_name(path.absolute().name + PROJECT_SUFFIX).is_dir():
        project = project_of(path)
        if project and (_came_with_labels(project) or not label_files(path)):
            return project
    return path


def read_truth(
    path: Path,
    format: str | None,
    start_frame: int | None,
    progress: Progress = silent,
    media: Media | None = None,
) -> Truth:
    """Read what `resolve` gave. `start_frame` is for a file; a project knows its frames."""
    if is_project(path):
        return _project_truth(path, progress)
    labels = formats.read_labels(path, format, start_frame, media=media, progress=progress)
    truth = Truth(labels, path if path.is_dir() else clip_of_file(path))
    if path.name in _OUTPUTS and is_project(path.parent):
        with suppress(InputError):  # the file stands by itself if the media has gone
            own = _project_truth(path.parent, progress)
            truth.media, truth.review, truth.notices = own.media, own.review, own.notices[1:2]
    return truth


def project_labels(project: "Project", faces: Mapping[int, Sequence[Face]]) -> LabelSet:
    """A project's truth, which scores as the file did that it was taken from."""
    return LabelSet(
        {index: list(found) for index, found in faces.items()},
        format=project.recall(ADOPTED, {}).get("format", ""),
        path=project.folder,
        tracked=project.media.is_sequence,
        frame_count=len(project),
    )


def _project_truth(folder: Path, progress: Progress) -> Truth:
    from facetruth.project import Project

    with Project.open(folder, read_only=True, progress=progress) as project:
        media, faces = project.media, project.truth(progress)
        labels = project_labels(project, faces)
        counts = unreviewed(faces.values()), sum(map(len, faces.values()))
        review, notices = review_status(*counts, len(faces), len(media))
        notices.insert(0, f"The truth is the project {folder.name}.")
        return Truth(labels, media.path, media.is_sequence, media.names, review, notices)
