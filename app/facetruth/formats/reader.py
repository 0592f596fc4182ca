"""Read a label file, or a folder of them, in any format."""

import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path

from facetruth.errors import FacetruthError, InputError
from facetruth.files import AnyPath
from facetruth.formats import recognition, yolo
from facetruth.formats.alignment import frame_zero, numbered
from facetruth.formats.labelset import LabelSet, Pictures
from facetruth.formats.reading import Reading
from facetruth.formats.source import MAX_FRAME, Source
from facetruth.formats.table import Format, format_named
from facetruth.formats.text import plural, quote
from facetruth.tasks import Progress, collector_paused, counted, silent

_FACE = re.compile(r"(human[ _-]?)?faces?([ _-]?(\d++|box|ellipse|landmarks|points))*", re.I)


class ChooseLabels(InputError):
    """The file has several classes, and none is plainly faces. `classes` counts them."""

    classes: Counter[str]


def recognise(path: AnyPath) -> str:
    """The name of the format of a file or folder."""
    path = Path(path)
    if path.is_dir():
        return recognition.recognise_folder(path, recognition.label_files(path)).name
    return recognition.recognise_file(Source(path)).name


def read_labels(
    path: AnyPath,
    format: str | None = None,
    start_frame: int | None = None,
    *,
    result: bool = False,
    classes: Collection[str] | None = None,
    media: Pictures | None = None,
    progress: Progress = silent,
) -> LabelSet:
    """Read labels, recognising the format unless it is given.

    `start_frame` is the frame, from 1, of the file's first labels. A `result` may be empty and
    may hold shapes that are not finite, which count as lost. `classes` are those to take as faces.
    Only YOLO needs `media`, for the images' sizes.
    """
    path = Path(path)
    files = recognition.label_files(path) if path.is_dir() else None
    source = Source(path)

    def read(entry: Format, wanted: Collection[str] | None) -> LabelSet:
        labels = LabelSet(format=entry.name, path=path)
        into = Reading(labels, result=result, wanted=wanted, media=media, progress=progress)
        if files is None:
            entry.codec.read(source, into)
        else:
            _read_folder(path, files.get(entry.ending, []), entry, into)
        return into.finish()

    with collector_paused():
        if format:
            entry = format_named(format)
        elif files is not None:
            entry = recognition.recognise_folder(path, files)
        elif result and not source.opening and path.suffix.lower() != ".pts":
            return LabelSet(path=path)
        else:
            entry = recognition.recognise_file(source)
        labels = read(entry, classes)
        taken = _choose(labels, classes)
        if classes is None and len(taken) < len(labels.classes):
            labels = read(entry, taken)
    if files is None and not labels.faces and entry.by_frame and source.lines and not result:
        raise source.error(f"holds no labels in the format {entry.name}")
    source.let_go()
    if entry.name == "yolo":
        labels = yolo.to_pixels(labels, media)
    _report_classes(labels, taken)
    return _starting_at(labels, start_frame)


def _read_folder(folder: Path, names: list[str], entry: Format, into: Reading) -> None:
    if entry.by_frame:
        names = [n for n in names if entry.codec.fits(recognition.source_in(folder, n))]
        if len(names) > 1:
            cause = f"holds the labels of several clips, such as {names[0]} and {names[1]}"
            raise InputError(folder, f"{cause}; choose one file")
    others = []
    progress, into.progress = into.progress, silent if len(names) > 1 else into.progress
    for name in counted(names, "Reading labels", len(names), progress):
        source = recognition.source_in(folder, name)
        if entry.ending == ".pts" or not source.opening or recognition.fitting(source, [entry]):
            entry.codec.read(source, into)
        elif not (entry.name == "fddb" and re.search(r"fold-\d+\.txt$", name) and source.titles):
            others.append(name)
    if len(others) == len(names) and not (into.result and not names):
        raise InputError(folder, f"holds no files in the format {entry.name}")
    if others:
        files = f"{plural(len(others), 'file')} not in the format {entry.name}"
        into.labels.skipped.append(f"Skipped {files}, such as {quote(others[0])}.")


def _choose(labels: LabelSet, wanted: Collection[str] | None) -> list[str]:
    """The classes to take: those asked for, or those named as faces, or the only one."""
    found = labels.classes
    listed = ", ".join(f"{quote(name)} ({count:,})" for name, count in found.most_common(100))
    if wanted is not None:
        if missing := [name for name in wanted if name not in found]:
            has = f"its labels are {listed}" if found else "it has no classes"
            raise InputError(labels.path, f"has no label {quote(missing[0])}; {has}")
        return list(wanted)
    faces = [name for name in found if len(name) < 60 and _FACE.fullmatch(name)]
    if faces or len(found) < 2:
        return faces or list(found)
    error = ChooseLabels(labels.path, f"choose which of its labels are faces: {listed}")
    error.classes = found
    raise error


def _report_classes(labels: LabelSet, taken: list[str]) -> None:
    labels.taken = taken
    others = Counter({name: n for name, n in labels.classes.items() if name not in taken})
    if others:
        listed = ", ".join(f"{quote(name)} ({count:,})" for name, count in others.most_common(12))
        labels.skipped.append(f"Skipped other labels: {listed}{', ...' * (len(others) > 12)}.")
    elif len(taken) == 1 and not _FACE.fullmatch(taken[0][:60]):
        labels.skipped.append(f"Took the only label, {quote(taken[0])}, as faces.")


def _starting_at(labels: LabelSet, start_frame: int | None) -> LabelSet:
    if start_frame is None:
        if min(labels.frames, default=0) < 0:
            raise frame_zero(labels)
        return labels
    if not 1 <= start_frame <= MAX_FRAME:
        raise FacetruthError(f"The start frame must be from 1 to {MAX_FRAME:,}")
    if labels.by_name:
        labels = numbered(labels)
    shift = start_frame - 1 - min(labels.frames, default=0)
    labels.faces = {index + shift: faces for index, faces in labels.frames.items()}
    labels.sizes = {k + shift: size for k, size in labels.sizes.items() if isinstance(k, int)}
    labels.placed = True
    return labels
