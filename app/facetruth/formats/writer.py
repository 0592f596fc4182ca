"""Write labels in any format, saying what it cannot hold."""

import os
import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from facetruth.errors import FacetruthError, InputError
from facetruth.files import AnyPath, encoded, natural_key
from facetruth.formats import alignment, capacity, saving
from facetruth.formats.labelset import Key, LabelSet, Pictures, Size
from facetruth.formats.linking import with_tracks
from facetruth.formats.names import frame_of, stem
from facetruth.formats.table import ONE_FACE_FILES, Format, Holds, format_named
from facetruth.formats.text import plural, quote
from facetruth.formats.writing import Book, Page
from facetruth.tasks import Progress, collector_paused, counted, let_go, silent

_UNWRITABLE = re.compile("[\0-\x1f\ud800-\udfff\ufffe\uffff]")
_ROOTED = re.compile(r"/|[A-Za-z]:|\.\./")


class Written(NamedTuple):
    """What an export did. `notes` say what it could not hold."""

    path: Path
    format: str
    faces: int
    frames: int
    is_sequence: bool
    notes: list[str]
    unfinished: int = 0
    """Of a project, the frames that were failed when they were read."""

    def __str__(self) -> str:
        pages = plural(self.frames, "frame" if self.is_sequence else "image")
        return f"Wrote {plural(self.faces, 'face')} on {pages} to {self.path} as {self.format}."


def write_labels(
    labels: LabelSet,
    format: str,
    out: AnyPath,
    media: Pictures | None = None,
    *,
    overwrite: bool = False,
    track: int | None = None,
    start_frame: int | None = None,
    progress: Progress = silent,
) -> Written:
    """Write a file, or a folder if the format has a file per image. Guesses are left out.

    `media` gives the images' names and sizes. With `overwrite`, each file that is replaced is kept
    as `NAME.bak`. `track` writes one face alone. `start_frame` is the frame of OTB's first line.
    """
    entry, out = format_named(format), Path(out)
    if not entry.folder and out.is_dir():
        out = out / f"{entry.name}{entry.ending}"
    alone = _is_one_file(labels, entry, out)
    if entry.folder and not alone and out.exists() and not out.is_dir():
        raise FacetruthError(f"{out} is a file, but {entry.name} is written as a folder of files")
    if start_frame is not None and entry.name != "otb":
        raise FacetruthError(f"{entry.name} names its frames, so a start frame does not apply")
    with collector_paused():
        notes: list[str] = []
        if media is not None and labels.by_name:
            labels = alignment.line_up(replace(labels, skipped=[]), media)
            notes += labels.skipped
        book = _book(labels, entry, media, notes, progress)
        unnamed = book.is_sequence and not (media and media.names)
        images = None if unnamed else [page.image for page in book.pages]
        pages = capacity.fit(book.pages, entry, track, book.losses)
        pages = [page for page in pages if page.number >= (start_frame or 1)]
        if start_frame:
            book.losses["Frames before the start frame were left out"] += sum(
                bool(page.faces) for page in book.pages if page.number < start_frame
            )
        if entry.name in ONE_FACE_FILES:
            pages = [page for page in pages if page.faces]
        if not pages and (book.pages or entry.folder):
            raise FacetruthError(
                f"Nothing to write as {entry.name}. {' '.join(_said(book))}".strip()
            )
        book = book._replace(
            pages=pages,
            numbers=book.numbers[(start_frame or 1) - 1 :],
            image_folder=_image_folder(media, out if entry.folder and not alone else out.parent),
        )
        files = _files(book._replace(flat=alone), entry, out, progress)
    stale = []
    if entry.name in ONE_FACE_FILES and track is None and not alone:
        stale = saving.stale_face_files(out, entry.ending, images)
    backups = saving.save(files, stale, overwrite, progress)
    notes += _said(book) + _remarks(book, entry)
    if backups:
        notes.append(f"Kept a backup of {plural(backups, 'replaced file')}, ending in .bak.")
    faces = sum(len(page.faces) for page in pages)
    written = Written(out, entry.name, faces, len(pages), book.is_sequence, notes)
    let_go(pages)
    return written


def _files(book: Book, entry: Format, out: Path, progress: Progress) -> dict[Path, list[bytes]]:
    total, texts = len(book.pages), entry.codec.write(book)
    texts = counted(texts, "Formatting labels", total, lambda w, n, t: progress(w, min(n, t), t))
    if entry.folder and not book.flat:
        return saving.targets(out, texts)
    return {out: [encoded(text) for _, text in islice(texts, 1 if book.flat else None)]}


def _is_one_file(labels: LabelSet, entry: Format, out: Path) -> bool:
    """Whether a format with a file per image has one to write, and `out` is named like it."""
    single = len(labels.faces) == 1 and (labels.count == 1 or entry.name not in ONE_FACE_FILES)
    return entry.folder and single and out.suffix.lower() == entry.ending and not out.is_dir()


def _said(book: Book) -> list[str]:
    return [f"{loss}: {count:,}." for loss, count in book.losses.items() if count]


def _remarks(book: Book, entry: Format) -> list[str]:
    remarks = []
    on_video = book.is_sequence and any(page.name is None for page in book.pages)
    in_folders = on_video and entry.name in ONE_FACE_FILES
    several = book.is_sequence and len({face.track for face in book.faces}) > 1
    if several and Holds.TRACKS not in entry.holds and not in_folders:
        remarks.append("This format has no track numbers.")
    if entry.by_frame and not book.is_sequence:
        remarks.append("This format has no image names; the images are numbered in name order.")
    if on_video and not (entry.by_frame or in_folders or entry.name in ("cvat", "csv")):
        remarks.append("The frames are named as `facetruth split` names them: 000001.jpg and on.")
    if entry.sizes and (unsized := sum(page.size is None for page in book.pages)):
        remarks.append(
            f"The size of {plural(unsized, 'image')} is unknown; the media would give it."
        )
    return remarks


def _book(
    labels: LabelSet, entry: Format, media: Pictures | None, notes: list[str], progress: Progress
) -> Book:
    losses = Counter[str]()
    if labels.by_name:
        from_video = labels.format in ONE_FACE_FILES and alignment.in_track_folders(labels)
        if from_video or (entry.by_frame and all(map(frame_of, labels.images))):
            with suppress(InputError):  # two images of one number: they are not frames
                as_frames = alignment.numbered(labels)
                labels = as_frames if min(as_frames.frames) >= 0 else labels
    is_sequence = media.is_sequence if media is not None else not labels.by_name
    if is_sequence and (Holds.TRACKS in entry.holds or entry.name in ("otb", *ONE_FACE_FILES)):
        labels = with_tracks(labels, notes)
    places = _places(labels, entry, media)
    pages = []
    for key, (number, name) in counted(places.items(), "Preparing labels", len(places), progress):
        if (
            name
            and not (entry.by_frame or entry.name in ONE_FACE_FILES)
            and _UNWRITABLE.search(name)
        ):
            raise FacetruthError(f"The name {quote(name)} cannot be written in a label file")
        faces = [capacity.tidy(kept) for face in labels.faces[key] if (kept := face.truth())]
        losses["Guesses were left out"] += len(labels.faces[key]) - len(faces)
        if faces or not labels.faces[key]:
            size = _size(labels, key, media) if entry.sizes else None
            pages.append(Page(number, name, size, faces))
    if entry.name == "yolo" and pages and not any(page.size for page in pages):
        raise FacetruthError("YOLO needs the images' sizes, so give the images or the video too")
    if entry.name == "fddb" and len({stem(page.image) for page in pages}) < len(pages):
        raise FacetruthError("FDDB leaves out the images' endings, and two differ only in theirs")
    last = len(media) if media is not None else max((n for n, _ in places.values()), default=0)
    return Book(pages, is_sequence, range(1, last + 1), losses, open_ended=media is None)


def _places(
    labels: LabelSet, entry: Format, media: Pictures | None
) -> dict[Key, tuple[int, str | None]]:
    """Each key's frame number and image name, in order."""
    if not labels.by_name:
        indexes, names = sorted(labels.frames), media.names if media is not None else None
        if indexes and (indexes[0] < 0 or (media is not None and indexes[-1] >= len(media))):
            raise FacetruthError("Some of the labels are on frames that the media does not have")
        return {index: (index + 1, names[index] if names else None) for index in indexes}
    keys = sorted(labels.images, key=natural_key) if entry.by_frame else list(labels.images)
    rooted = entry.folder and any(map(_ROOTED.match, keys))
    shared = len(alignment.shared_folder(keys)) if rooted else 0
    # Formats that leave out an image's ending are those of sets that are all JPEG.
    named = (key[shared:] if stem(key) != key else f"{key[shared:]}.jpg" for key in keys)
    return dict(zip(keys, enumerate(named, 1), strict=True))


def _size(labels: LabelSet, key: Key, media: Pictures | None) -> Size | None:
    if media is not None and isinstance(key, int):
        with suppress(InputError):
            return media.size(key)
    return labels.sizes.get(key)


def _image_folder(media: Pictures | None, start: Path) -> str:
    if media is None or media.names is None:
        return ""
    images = media.root.resolve()
    try:
        way = Path(os.path.relpath(images, start.resolve())).as_posix()
    except ValueError:  # on another drive
        return images.as_posix()
    return way if way.startswith(".") else f"./{way}"
