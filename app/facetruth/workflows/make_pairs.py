"""Make a verification protocol from a folder per person."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from facetruth.datasets.verification.protocol import DIFFERENT, SAME, protocol_files
from facetruth.datasets.verification.sampling import Person, images_needed, sample_splits
from facetruth.errors import InputError
from facetruth.files import write_atomically
from facetruth.formats.text import plural
from facetruth.labels import Face, Pose
from facetruth.media import find_images
from facetruth.project import Project, location
from facetruth.tasks import Progress, silent

_TAGS = (Pose.FRONTAL, Pose.PROFILE)


class Made(NamedTuple):
    """`notes` name who and what was left out."""

    people: int
    notes: list[str]


def main_faces(
    images: Sequence[Path], project: Path | None, progress: Progress
) -> dict[Path, Face]:
    """The largest true face of each image, in the given project or in those of its folders."""
    folders = sorted({folder for image in images for folder in image.parents if folder.name})
    if project and not location.is_project(project):
        raise InputError(project, "is not a project folder")
    found = {}
    for path in [project] if project else filter(location.existing_project, folders):
        with Project.view(path) as opened:
            root, names = opened.media.root.resolve(), opened.media.names
            for index, faces in opened.truth(progress).items():
                if names and (counted := [face for face in faces if not face.ignored]):
                    found[root / names[index]] = max(counted, key=lambda face: face.bounds.area)
    return found


def make_pairs(
    folder: Path,
    out: Path,
    splits: int = 10,
    pairs: int = 7,
    seed: int = 0,
    *,
    project: Path | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Made:
    """Write the lists and splits into `out`, with `pairs` of each kind for each person."""
    if not folder.is_dir():
        raise InputError(folder, "is not a folder; give the one that holds a folder per person")
    tagged, notes = _tagged(folder.resolve(), project, progress)
    needed = images_needed(pairs)
    listed: dict[Pose, list[Path]] = {pose: [] for pose in _TAGS}
    people = []
    for name, own in tagged.items():
        counts = [len(own[pose]) for pose in _TAGS]
        if counts[0] < needed[0] or counts[1] < needed[1]:
            has = f"{counts[0]} of {needed[0]} frontal, {counts[1]} of {needed[1]} profile"
            notes.append(f"Too few images: {name} ({has})")
            continue
        firsts = (len(listed[pose]) + 1 for pose in _TAGS)
        people.append(
            Person(*(range(n, n + count) for n, count in zip(firsts, counts, strict=True)))
        )
        for pose in _TAGS:
            listed[pose] += own[pose]
    if len(people) < 2 * splits:
        cause = f"{splits} splits need {2 * splits} people with enough images, but it has"
        raise InputError(folder, "\n".join([f"{cause} {len(people)}", *notes]))
    _write(out, protocol_files(out, listed, sample_splits(people, splits, pairs, seed)), overwrite)
    return Made(len(people), notes)


def _tagged(
    folder: Path, project: Path | None, progress: Progress
) -> tuple[dict[str, dict[Pose, list[Path]]], list[str]]:
    """Each person's images by pose. A sub-folder's name counts before the project's tag."""
    names = find_images(folder)
    faces = main_faces([folder / name for name in names], project, progress)
    own = (path.name for path in folder.iterdir() if path.is_dir() and path.name[0] not in "._")
    people: dict[str, dict[Pose, list[Path]]] = {}
    untagged = []
    for name in names:
        folders = name.split("/")[:-1]
        face = faces.get(folder / name)
        named = (Pose(part.lower()) for part in folders[1:] if part.lower() in _TAGS)
        pose = next(named, face.pose if face else None)
        if folders:
            person = people.setdefault(folders[0], {tag: [] for tag in _TAGS})
        if folders and pose in _TAGS:
            person[pose].append(folder / name)
        else:
            untagged.append(name)
    for name in sorted(own):
        if not location.is_project(folder / name) and not (folder / name / "Split").is_dir():
            people.setdefault(name, {tag: [] for tag in _TAGS})
    left = f"Left out {plural(len(untagged), 'image')} with no person or no frontal or profile tag"
    return people, [f"{left}, such as {name}" for name in untagged[:1]]


def _write(out: Path, files: dict[Path, str], overwrite: bool) -> None:
    """Scores and ratings only give numbers, so a protocol that changed would misplace them."""
    splits = [old for name in (SAME, DIFFERENT) for old in out.glob(f"Split/F[FP]/*/{name}")]
    stale = [path for path in splits if path not in files]
    differs = (path.exists() and path.read_bytes() != new.encode() for path, new in files.items())
    if not overwrite and (stale or any(differs)):
        cause = "holds other pairs, to which scores and ratings may refer"
        raise InputError(out, f"{cause}; choose another folder, or add --overwrite")
    for path in splits:  # first, so that a stopped run leaves no mixture of old and new
        path.unlink()
    for path, content in files.items():
        write_atomically(path, content)
    for folder in {path.parent for path in stale}:
        if not any(folder.iterdir()):
            folder.rmdir()
