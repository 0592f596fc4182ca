"""Reading the truth and results, and putting them on the same frames."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

from facetruth import formats
from facetruth.errors import InputError
from facetruth.files import natural_key
from facetruth.formats import LabelSet, alignment, mot, text
from facetruth.formats.linking import link_tracks
from facetruth.formats.names import frame_name, stem, tails
from facetruth.formats.source import MAX_COORDINATE, MAX_FRAME
from facetruth.labels import Face, Mark
from facetruth.media import Media
from facetruth.scoring.boxes import Boxes
from facetruth.workflows.scores.evaluation import Rows, Side

_CLASSES = range(1, 14)
_DISTRACTORS = (2, 7, 8, 12)
"""MOTChallenge's classes of things so like a target that a box on one is no false alarm."""


@dataclass(frozen=True)
class Options:
    """How to read the files. Frames count from 1."""

    truth_format: str | None = None
    result_format: str | None = None
    start_frame: int | None = None
    result_start_frame: int | None = None
    media: Path | None = None


class Source(NamedTuple):
    """A label file, and how to read it. `start` is the frame of its first line, from 1."""

    path: Path
    format: str | None = None
    start: int | None = None


def sources(truth: Path | None, results: Sequence[Path], options: Options) -> list[Source]:
    """How to read the truth, and then each result.

    The start frame is for the files that have no frame numbers. If all have, it moves the truth.
    """
    own = _format_of(truth, options.truth_format) if truth else None
    found = [_format_of(path, options.result_format) for path in results]
    for_results = own != "otb" and "otb" in found
    start = options.start_frame if for_results else None
    return [
        Source(truth or Path(), own, None if for_results else options.start_frame),
        *(
            Source(path, format, options.result_start_frame or (start if format == "otb" else None))
            for path, format in zip(results, found, strict=True)
        ),
    ]


def _format_of(path: Path, given: str | None) -> str | None:
    """None for a folder or an empty file, which `read_labels` knows what to do with."""
    if given or not path.is_file():
        return given
    try:
        return formats.recognise(path)
    except InputError:
        return None


def side_of(labels: LabelSet, name: str, faces: Mapping[int, Sequence[Face]]) -> Side:
    entry = formats.FORMATS.get(labels.format)
    lists_frames = labels.frame_count is not None or bool(entry and not entry.by_frame)
    has_ids = labels.tracked or labels.format == "ground-truth"  # which keeps track order
    notices = [f"{labels.path.name}: {sentence}" for sentence in labels.skipped]
    return Side(name, faces, notices, lists_frames, has_ids, labels.format in ("otb", ""))


def clip_side(labels: LabelSet, name: str, media: Media | None = None) -> Side:
    """Labels by frame, even if the file names images. Faces without ids are linked by overlap."""
    if labels.by_name:
        own_names = media and (not media.is_sequence or alignment.locate(labels.images, media))
        labels = (
            alignment.line_up(labels, media) if media and own_names else alignment.numbered(labels)
        )
    faces = labels.frames
    if min(faces, default=0) < 0:
        raise alignment.frame_zero(labels)
    if not labels.tracked and (media is None or media.is_sequence):
        faces = link_tracks(faces, in_order=labels.format == "ground-truth")
    return side_of(labels, name, faces)


def placed(
    truth: Side, result: LabelSet, name: str, start: int | None, media: Media | None
) -> Side:
    """A result on the truth's frames. A file without frame numbers starts at `start`, or else
    where its length shows: with the clip, or with the truth."""
    side, true = clip_side(result, name, media), truth.span
    lines = result.frame_count
    if result.placed or lines is None or not true.start:
        return side
    with_truth = lines == len(true) or (start is not None and lines < true.stop)
    if not with_truth and lines < true.stop:
        raise InputError(
            result.path,
            f"has {lines:,} lines and no frame numbers, and the truth covers frames "
            f"{true.start + 1}–{true.stop}; say where it starts with --result-start-frame",
        )
    first = true.start if with_truth else 0
    note = f"{name} has no frame numbers; its first line was taken as frame {first + 1}."
    faces = {index + first: found for index, found in side.faces.items()}
    return replace(side, faces=faces, notices=[*side.notices, note])


def check_start(path: Path, truth: Side, result: Side) -> None:
    """Refuse to start a truth without frame numbers at frame 1 if the result says otherwise."""
    true, own = truth.span, result.span
    for shift in dict.fromkeys((own.start, own.stop - true.stop)):
        same_length = shift == own.start and len(own) == len(true)
        if shift > 0 and (same_length or _fit(truth, result, shift) > _fit(truth, result, 0) + 0.1):
            raise InputError(
                path,
                f"has no frame numbers, and seems to start at frame {shift + 1} of {result.name}. "
                f"Give --start-frame {shift + 1}, or --start-frame 1 if it starts with the clip",
            )


def _fit(truth: Side, result: Side, shift: int) -> float:
    overlaps = [
        max(face.bounds.iou(other.bounds) for other in result.faces[index + shift])
        for index, faces in truth.faces.items()
        if result.faces.get(index + shift)
        for face in faces
    ]
    return fmean(overlaps) if overlaps else 0.0


class Names:
    """The truth's images, to be found by names that differ in their ending or leading folders."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self._whole = {stem(name): index for index, name in enumerate(names)}
        self._whole |= {name: index for index, name in enumerate(names)}
        self._tails: dict[str, int | None] | None = None

    def find(self, name: str) -> int | None:
        for tail in (name, *tails(stem(name))):
            if tail in self._whole:
                return self._whole[tail]
        if self._tails is None:
            self._tails = {}
            for index, known in enumerate(self.names):
                for tail in tails(stem(known)):
                    self._tails[tail] = None if tail in self._tails else index
        return self._tails.get(stem(name))

    def side(self, labels: LabelSet, name: str) -> Side:
        """Labels by the index of their image; those of other images are left out, and say so."""
        faces: dict[int, list[Face]] = {}
        unknown = []
        for image, found in by_image(labels).items():
            index = self.find(image)
            if index is None:
                unknown.append(image)
            elif index in faces:
                cause = f"has labels for {text.quote(self.names[index])} under two names"
                raise InputError(labels.path, cause)
            else:
                faces[index] = found
        side = replace(side_of(labels, name, faces), lists_frames=True)
        if unknown and not faces:
            names = f"It has {text.quote(unknown[0])}; the truth has {text.quote(self.names[0])}"
            raise InputError(labels.path, f"names none of the truth's images. {names}")
        if unknown:
            images = f"{text.plural(len(unknown), 'image')} of {name} with no truth"
            side.notices.append(f"Left out: {images}, such as {text.quote(unknown[0])}.")
        return side

    def seconds(self, path: Path) -> dict[int, float]:
        """Read `name seconds` lines."""
        found: dict[int, float] = {}
        for number, line in text.lines(path):
            cells = text.fields(line)
            if len(cells) < 2 or not text.is_number(cells[-1]):
                if found or self.find(cells[0].removesuffix(".pts")) is not None:
                    cause = (
                        f"expected an image's name and its seconds, but found {text.quote(line)}"
                    )
                    raise InputError(path, cause, number)
                continue  # a title
            image = " ".join(cells[:-1]).replace("\\", "/").removesuffix(".pts")
            index, seconds = self.find(image), text.to_number(cells[-1])
            if index is None:
                raise InputError(path, f"{text.quote(image)} is not one image of the truth", number)
            if not seconds >= 0:
                raise InputError(path, f"{text.quote(cells[-1])} is not a time", number)
            found[index] = max(seconds, found.get(index, 0))
        if not found:
            raise InputError(path, "holds no lines of an image's name and its seconds")
        return found


def by_image(labels: LabelSet) -> dict[str, list[Face]]:
    """The faces by image name; a frame has the name that `facetruth split` gives it."""
    return labels.images or {frame_name(index): faces for index, faces in labels.frames.items()}


def image_names(labels: LabelSet) -> Names:
    return Names(sorted(by_image(labels), key=natural_key))


def distinct_names(paths: Sequence[Path]) -> list[str]:
    """A short name for each result, with as many folders as it takes to tell them apart."""
    whole = (path.absolute() for path in paths)
    parts = [(path if path.is_dir() else path.with_name(_short(path.stem))).parts for path in whole]
    while len(parts) > 1 and len({part[-1] for part in parts}) == 1 and min(map(len, parts)) > 1:
        parts = [part[:-1] for part in parts]  # as in kcf/david.txt and csrt/david.txt
    for depth in range(1, max(map(len, parts), default=0) + 1):
        names = ["/".join(part[-depth:]) for part in parts]
        if len(set(names)) == len(names):
            return names
    return [f"{part[-1]} {number}" for number, part in enumerate(parts, 1)]


def _short(name: str) -> str:
    return re.sub(r"(?i)(?<=[^\W_])[ ._-]*results?$", "", name) or name


class _BoxFaces(Mapping[int, Sequence[Face]]):
    """Faces made from rows when they are asked for, which scoring never does."""

    def __init__(self, rows: Rows) -> None:
        self._rows = rows
        self._frames: list[int] = np.unique(rows.boxes.frames).tolist()

    def __iter__(self) -> Iterator[int]:
        return iter(self._frames)

    def __len__(self) -> int:
        return len(self._frames)

    def __getitem__(self, index: int) -> Sequence[Face]:
        boxes, ignored, _ = self._rows
        if not (rows := boxes.on(index)):
            raise KeyError(index)
        return [
            Face(int(boxes.tracks[row]), Mark(boxes.box(row)), ignored=bool(ignored[row]))
            for row in rows
        ]


def mot_side(source: Source, name: str, result: bool) -> Side | None:
    """A MOTChallenge file as arrays, which is quicker and keeps the distractors.

    None for another format, or if it has anything unusual: `read_labels` takes or refuses that.
    """
    path, format, start = source
    if format != "mot" or start is not None or not len(table := mot.read_rows(path)):
        return None
    frames, tracks, boxes = table[:, 0], table[:, 1], table[:, 2:6]
    usual = (np.abs(table) < min(MAX_COORDINATE, MAX_FRAME)).all() and (table[:, :2] % 1 == 0).all()
    if not usual or frames.min() < 1 or tracks.min() < 0 or boxes[:, 2:].min() < 0:
        return None
    if len(np.unique(frames * MAX_FRAME + tracks)) < len(table):
        return None
    table = table[np.argsort(frames, kind="stable")]
    frames, tracks = table[:, :2].astype(np.intp).T
    # The files of 2015 have a world coordinate where later ones have the class.
    has_classes = not result and np.isin(table[:, 7], _CLASSES).all()
    kinds = table[:, 7] if has_classes else np.ones(len(table))
    ignored = (kinds != 1) | ((table[:, 6] == 0) & (not result))
    found = Boxes(frames - 1, tracks, table[:, 2:6] - (1, 1, 0, 0))
    rows = Rows(found, ignored, np.isin(kinds, _DISTRACTORS))
    side = Side(name, _BoxFaces(rows))
    side.rows = rows
    if ignored.any():
        boxes_left = text.plural(int(ignored.sum()), "box", "boxes")
        side.notices.append(f"{path.name}: {boxes_left} marked not to be considered were left out.")
    return side
