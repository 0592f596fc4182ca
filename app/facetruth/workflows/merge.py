"""Merge several annotators' projects or label files into a new project."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from facetruth.datasets.agreement import Agreement
from facetruth.datasets.consensus import Consensus, Dispute
from facetruth.datasets.matching import Version
from facetruth.errors import FacetruthError, InputError
from facetruth.files import AnyPath
from facetruth.formats import line_up, read_labels
from facetruth.formats.linking import link_tracks
from facetruth.formats.text import plural
from facetruth.labels import Face, State
from facetruth.labels.schemes import scheme_for
from facetruth.media import Media, open_media
from facetruth.project import Project, location
from facetruth.project.merged import store_merge
from facetruth.project.store import FILE
from facetruth.tasks import Progress, collector_paused, let_go, silent
from facetruth.workflows.charts import Chart, Curve
from facetruth.workflows.duplicates import DIFFER
from facetruth.workflows.fresh import check_fresh, fresh_folder
from facetruth.workflows.report import Part, Table, write_report

MOST_ANNOTATORS = 100


@dataclass(frozen=True)
class Source:
    """A project, or labels in any format. The rest is found out if it is not given."""

    path: Path
    name: str | None = None
    format: str | None = None
    start_frame: int | None = None

    @property
    def project(self) -> Path | None:
        folder = self.path.parent if self.path.name == FILE else self.path
        return folder if location.is_project(folder) else None


@dataclass(frozen=True)
class Merged:
    folder: Path
    frames: int
    faces: int
    agreement: Agreement
    disputes: list[Dispute]
    titles: dict[int, str]
    """How people name each disputed frame."""
    notes: list[str]

    def __str__(self) -> str:
        return (
            f"Merged {', '.join(self.agreement['annotators'])} into {self.folder}: "
            f"{plural(self.faces, 'face')} on {plural(self.frames, 'frame')}, "
            f"{len(self.disputes):,} to review."
        )

    def write_report(self, folder: Path) -> Path:
        rows = [(self.titles[d.frame], d.track, d.reason) for d in self.disputes]
        queued = Table("To review", ("Frame", "Face", "Why"), rows, on_page=len(rows) <= 200)
        parts = [str(self), *self.notes, *agreement_parts(self.agreement), queued]
        return write_report(folder, "Agreement", parts)


@dataclass
class _Work:
    """What one source holds."""

    frames: dict[int, list[Face]]
    author: str = ""
    aside: list[int] = field(default_factory=list)
    facts: dict[str, object] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


@collector_paused()
def merge(
    sources: Sequence[Source | AnyPath],
    out: AnyPath,
    media: AnyPath | None = None,
    sequence: bool | None = None,
    progress: Progress = silent,
) -> Merged:
    """Make the project `out`. The sources are only read. `media` defaults to a project's."""
    given = [source if isinstance(source, Source) else Source(Path(source)) for source in sources]
    out = Path(out)
    _check(given)
    check_fresh(out)
    first = next(filter(None, (source.project for source in given)), None)
    if media is None and first is None:
        raise FacetruthError(
            "Label files do not say which media they are for; give it with --media"
        )
    if first:
        media = media or location.media_of(first)
        sequence = location.stored_setting(first, "sequence") if sequence is None else sequence
    assert media is not None
    with open_media(media, sequence, progress) as pictures:
        works = [_read(source, pictures, progress) for source in given]
    names = _names(given, works)
    versions = [Version(name, work.frames) for name, work in zip(names, works, strict=True)]
    consensus = Consensus(versions, pictures.is_sequence)
    with (
        fresh_folder(out) as scratch,
        Project.open(media, scratch, pictures.is_sequence, progress=progress) as project,
    ):
        aside = sorted({index for work in works for index in work.aside})
        facts = {key: value for work in works for key, value in work.facts.items()}
        frames, faces = store_merge(project, consensus, aside, facts, progress)
        let_go(*(work.frames for work in works))  # before the new project is read back
    titles = {dispute.frame: pictures.title(dispute.frame) for dispute in consensus.disputes}
    notes = [
        f"{s.path}: {note}" for s, work in zip(given, works, strict=True) for note in work.notes
    ]
    agreement = consensus.tally.agreement()
    return Merged(out, frames, faces, agreement, consensus.disputes, titles, notes)


def _check(sources: Sequence[Source]) -> None:
    if not 2 <= len(sources) <= MOST_ANNOTATORS:
        raise FacetruthError(f"A merge takes from 2 to {MOST_ANNOTATORS} projects or label files")
    seen = set()
    for source in sources:
        if not source.path.exists():
            raise InputError(source.path, "there is no such file or folder")
        if (place := (source.project or source.path).resolve()) in seen:
            raise InputError(source.path, "this is given twice")
        seen.add(place)


def _read(source: Source, media: Media, progress: Progress) -> _Work:
    if source.project:
        work = _read_project(source.project, media, progress)
    else:
        read = read_labels(
            source.path, source.format, source.start_frame, media=media, progress=progress
        )
        labels = line_up(read, media, strict=True)
        frames = labels.frames
        if media.is_sequence and not labels.tracked:
            frames = link_tracks(frames, in_order=labels.format == "ground-truth")
        work = _Work(frames, notes=labels.skipped)
    if not work.frames:
        raise InputError(source.path, f"it has no labels for {media.path}")
    return work


def _read_project(folder: Path, media: Media, progress: Progress) -> _Work:
    work, authors = _Work({}), Counter[str]()
    with Project.open(media.path, folder, media.is_sequence, read_only=True) as project:
        if not media.is_sequence:  # a sequence was checked by its fingerprint
            work.notes = _check_same_stills(folder, media)
        for frame in project.frames(progress=progress):
            if frame.aside:
                work.aside.append(frame.index)
            elif frame.faces or not frame.failed:
                work.frames[frame.index] = list(frame.faces)
            marks = (mark for face in frame.faces for mark in face.marks)
            authors.update(m.author for m in marks if m.state in (State.DRAWN, State.ACCEPTED))
        work.facts = {DIFFER + key: names for key, names in project.store.facts(DIFFER).items()}
    work.author = max(authors, key=authors.__getitem__, default="")
    return work


def _check_same_stills(folder: Path, media: Media) -> list[str]:
    """Stills are keyed by name, so another folder with the same names would pass for this one."""
    try:
        theirs = open_media(location.media_of(folder), sequence=False)
    except FacetruthError:
        return []  # the project came without its images
    if theirs.path.samefile(media.path):
        return []
    own = {name: index for index, name in enumerate(media.names or ())}
    missing = 0
    for name in theirs.names or ():
        if name not in own:
            missing += 1
        elif (theirs.root / name).stat().st_size != (media.root / name).stat().st_size:
            raise InputError(folder, f"its {name} is another file than the one in {media.path}")
    return [f"{plural(missing, 'image')} left out, not being in {media.path}."] if missing else []


def _names(sources: Sequence[Source], works: Sequence[_Work]) -> list[str]:
    """The first of author, file name and folder name that tells all the annotators apart."""
    paths = [(source.project or source.path).resolve() for source in sources]
    for found in (
        [work.author or path.stem for work, path in zip(works, paths, strict=True)],
        [path.stem for path in paths],
        [path.name for path in paths],
        [path.parent.stem for path in paths],
        [str(path) for path in paths],
    ):
        names = [source.name or name for source, name in zip(sources, found, strict=True)]
        if len(set(names)) == len(names):
            return names
    raise FacetruthError("Give each annotator a different name")


def agreement_parts(agreement: Agreement, where: str = "") -> list[Part]:
    """Tables and charts: per pair of annotators, then per landmark."""
    header = (
        *("First", "Second", "Both marked", "First only", "Second only", "Share both marked"),
        *("Box IoU", "Ellipse IoU", "Landmark error"),
    )
    rows = [
        (
            *(p["first"], p["second"], p["both"], p["only_first"], p["only_second"]),
            *(p["face_agreement"], p["box_iou"], p["ellipse_iou"], p["landmark_error"]),
        )
        for p in agreement["pairs"]
    ]
    parts: list[Part] = [Table(f"Agreement per pair of annotators{where}", header, rows)]
    for name, errors in agreement["landmarks"].items():
        known, title = scheme_for(len(errors)), f"Disagreement per landmark ({name}){where}"
        points = [
            (n + 1, part.name if known.name == name and (part := known.part_of(n)) else "", error)
            for n, error in enumerate(errors)
        ]
        curve = Curve("Mean distance between two annotators", range(1, len(errors) + 1), errors)
        parts += [
            Chart(
                title,
                "Landmark",
                "Share of the face's size",
                [curve],
                None,
                (0, max(*errors, 0.01)),
            ),
            Table(title, ("Landmark", "Part", "Error"), points, on_page=False),
        ]
    return parts
