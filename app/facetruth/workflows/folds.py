"""Export seeded folds in FDDB's layout, with duplicates in the same fold."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from facetruth.datasets.sampling import deal_folds
from facetruth.errors import FacetruthError, InputError
from facetruth.files import AnyPath, write_atomically
from facetruth.formats import fddb
from facetruth.formats.names import stem
from facetruth.formats.text import plural
from facetruth.labels import Face, Mark
from facetruth.project import Frame, Project
from facetruth.tasks import Progress, silent
from facetruth.vision.ellipses import inscribed
from facetruth.workflows.duplicates import find_duplicates
from facetruth.workflows.fresh import check_fresh, fresh_folder

COUNT = 10
FOLDER = "FDDB-folds"


@dataclass(frozen=True)
class Folds:
    folder: Path
    names: list[list[str]]
    notes: list[str]
    unreadable: list[str]

    def __str__(self) -> str:
        images = plural(sum(map(len, self.names)), "image")
        return " ".join(
            [f"Wrote {len(self.names)} folds of {images} to {self.folder}.", *self.notes]
        )


def export_folds(
    project: Project, out: AnyPath, count: int = COUNT, seed: int = 0, progress: Progress = silent
) -> Folds:
    """Write `FDDB-folds/FDDB-fold-01.txt` and its ellipse list, and so on, in a new folder.

    Without any labels, only the lists of images are written.
    """
    out, media = Path(out), project.media
    if media.is_sequence or not media.names:
        cause = "folds are made of stills, since the frames of a clip are all alike"
        raise InputError(media.path, cause + ("; say --stills if these are" if media.names else ""))
    if count < 2:
        raise FacetruthError("There must be at least 2 folds")
    check_fresh(out)
    frames = {media.names[f.index]: f for f in project.frames(progress=progress) if not f.aside}
    labelled = any(frame.faces or frame.empty for frame in frames.values())
    faces = {name: f.truth() for name, f in frames.items() if not labelled or _is_finished(f)}
    for name, times in Counter(map(stem, faces)).items():
        if times > 1:
            cause = (
                f"FDDB's lists have no file endings, so the images called {name} need other names"
            )
            raise InputError(media.path, cause)
    found = find_duplicates(project, progress)
    folds = deal_folds(list(faces), found.links, count, seed) if count <= len(faces) else [[]]
    if not all(folds):
        cause = f"it has too few distinct, finished images for {count} folds; ask for fewer"
        raise InputError(media.path, cause)
    with fresh_folder(out) as scratch:
        for number, names in enumerate(folds, 1):
            start = scratch / FOLDER / f"FDDB-fold-{number:02}"
            write_atomically(Path(f"{start}.txt"), "".join(f"{stem(name)}\n" for name in names))
            if labelled:
                blocks = (fddb.block(name, map(_with_ellipse, faces[name])) for name in names)
                write_atomically(Path(f"{start}-ellipseList.txt"), "".join(blocks))
    boxed = sum(not face.ellipse and not face.ignored for on in faces.values() for face in on)
    notes = {
        f"{plural(len(found.groups), 'group')} of duplicates kept together.": found.groups,
        f"{plural(len(frames) - len(faces), 'failed image')} left out.": len(frames) - len(faces),
        f"{plural(boxed, 'face')} with no ellipse got the one inside the box.": boxed,
        "There are no labels, so there are no ellipse lists.": not labelled,
    }
    return Folds(out / FOLDER, folds, [note for note in notes if notes[note]], found.unreadable)


def _is_finished(frame: Frame) -> bool:
    """A benchmark counts a face that its labels lack against the detector that finds it."""
    vouched = any(mark.state.by_person for face in frame.faces for mark in face.marks)
    return not frame.unreadable and (vouched or not frame.failed)


def _with_ellipse(face: Face) -> Face:
    first = face.marks[0]
    return face if face.ellipse else face.with_mark(Mark(inscribed(face.bounds), *first[1:]))
