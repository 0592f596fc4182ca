"""Reading the truth and results, and putting them on the same frames."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from facetruth import formats
from facetruth.errors import InputError
from facetruth.formats import LabelSet, alignment
from facetruth.formats.linking import link_tracks
from facetruth.labels import Face
from facetruth.media import Media
from facetruth.workflows.scores.side import Side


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
    own = format_of(truth, options.truth_format) if truth else None
    found = [format_of(path, options.result_format) for path in results]
    for_results = own != "otb" and "otb" in found
    start = options.start_frame if for_results else None
    return [
        Source(truth or Path(), own, None if for_results else options.start_frame),
        *(
            Source(path, format, options.result_start_frame or (start if format == "otb" else None))
            for path, format in zip(results, found, strict=True)
        ),
    ]


def format_of(path: Path, given: str | None) -> str | None:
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


def result_side(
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
