"""Scoring detectors and landmarks from files."""

import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from facetruth import formats
from facetruth.errors import FacetruthError, InputError
from facetruth.files import inside, write_atomically
from facetruth.formats import LabelSet
from facetruth.formats.names import frame_name
from facetruth.formats.text import quote
from facetruth.labels import Image
from facetruth.media import Media, image_size, open_media, read_image
from facetruth.media.folders import IMAGE_SUFFIXES
from facetruth.media.stills import ImageSet
from facetruth.scoring.landmarks import THRESHOLD
from facetruth.tasks import Progress, silent
from facetruth.workflows.scores import inputs
from facetruth.workflows.scores.evaluation import Evaluation, frame_number
from facetruth.workflows.scores.inputs import Options, Source
from facetruth.workflows.scores.names import Names, image_names
from facetruth.workflows.scores.points import LandmarkEvaluation
from facetruth.workflows.scores.scores import Case, Scores
from facetruth.workflows.scores.side import TRUTH, Side
from facetruth.workflows.scores.truth import Truth, read_truth, resolve

_TIMES = ("times.txt", "time.txt", "timing.txt", "timings.txt", "seconds.txt")
_SUFFIXES = ("", *IMAGE_SUFFIXES, *(suffix.upper() for suffix in IMAGE_SUFFIXES))


class _Pictures(ImageSet):
    """The truth's images, whose names may lack their endings."""

    def __init__(self, root: Path, names: Sequence[str]) -> None:
        super().__init__(root, root, names, is_sequence=False)

    def file(self, index: int) -> str:
        path = inside(self.root, self.names[index])
        for suffix in _SUFFIXES:
            if os.path.isfile(f"{path}{suffix}"):  # noqa: PTH113 - a third of the time
                return f"{path}{suffix}"
        cause = f"has no image {quote(self.names[index])}; name the images' folder with --images"
        raise InputError(self.root, cause)

    def _read(self, index: int) -> Image:
        return read_image(self.file(index))


class _Inputs(NamedTuple):
    """The truth and the results on the same indexes. `size` needs the pictures."""

    truth: Truth
    true: Side
    results: list[Side]
    names: Names
    title: Callable[[int], str]
    size: Callable[[int], tuple[int, int]]
    pictures: Path | Media | None


def _read(path: Path, results: Sequence[Path], options: Options, progress: Progress) -> _Inputs:
    own, *sources = inputs.sources(resolve(path), results, options)
    with ExitStack() as opened:
        media = None
        if options.media and any(_is_yolo(source) for source in (own, *sources)):
            media = opened.enter_context(open_media(options.media, progress=progress))
        truth = read_truth(*own, progress, media)
        found = [
            formats.read_labels(*s, result=True, media=media, progress=progress) for s in sources
        ]
    if not truth.labels.count:
        raise InputError(path, "has no faces to score against")
    named = dict(zip(inputs.distinct_names(results), found, strict=True))
    root = options.media or truth.media
    if truth.names and not truth.sequence:
        truth.labels.faces = {truth.names[i]: faces for i, faces in truth.labels.frames.items()}
    if root and not truth.labels.by_name:
        return _on_frames(truth, named, root, progress)
    names = image_names(truth.labels)
    for labels in found:
        if (
            labels.format == "pts"
            and labels.path.is_file()
            and path.is_file()
            and len(names.names) == 1
        ):
            labels.faces = dict.fromkeys(names.names, *labels.faces.values())  # whatever its name
    root = root or path
    pictures = _Pictures(root if root.is_dir() else root.parent, names.names)

    @cache
    def size(index: int) -> tuple[int, int]:
        known = truth.labels.sizes.get(names.names[index])
        return known if known and not options.media else image_size(pictures.file(index))

    sides = [names.side(labels, name) for name, labels in named.items()]
    true = names.side(truth.labels, TRUTH)
    return _Inputs(truth, true, sides, names, names.names.__getitem__, size, pictures)


def _is_yolo(source: Source) -> bool:
    with suppress(InputError):
        return (source.format or formats.recognise(source.path)) == "yolo"
    return False


def _on_frames(
    truth: Truth, results: dict[str, LabelSet], clip: Path, progress: Progress
) -> _Inputs:
    with open_media(clip, True, progress) as media:
        true = inputs.clip_side(truth.labels, TRUTH, media)
        sides = [
            inputs.result_side(true, labels, name, None, media) for name, labels in results.items()
        ]
        size, count = media.size(), len(media)
    true.unplaced = None if truth.labels.placed else truth.labels
    for side in sides if true.unplaced else ():
        inputs.check_start(truth.labels.path, true, side)
    names = Names([frame_name(index) for index in range(count)])
    return _Inputs(truth, true, sides, names, frame_number, lambda _: size, clip)


def _scores(title: str, read: _Inputs, evaluations: Sequence[Evaluation]) -> Scores:
    truth = read.truth
    case = Case(truth.labels.path.name, evaluations, truth.notices, read.pictures, truth.review)
    return Scores.of(title, case)


def score_fddb(
    path: Path,
    results: Sequence[Path],
    options: Options,
    roc: str | None = None,
    progress: Progress = silent,
) -> Scores:
    """`options.media` is the folder of images. `roc` is the prefix of the official ROC files."""
    from facetruth.workflows.scores.detections import DetectionEvaluation

    if roc is not None and len(results) > 1:
        raise FacetruthError("The ROC files hold one result; score one at a time")
    read = _read(path, results, options, progress)
    evaluations = [
        DetectionEvaluation(read.true, side, read.title, read.size, progress=progress)
        for side in read.results
    ]
    if roc is not None:
        for ending, text in evaluations[0].roc.official_files().items():
            write_atomically(Path(roc + ending), text)
    return _scores("FDDB scores", read, evaluations)


def times_in(result: Path) -> Path | None:
    return next(filter(Path.is_file, (result / name for name in _TIMES)), None)


def score_landmarks(
    path: Path,
    results: Sequence[Path],
    options: Options,
    threshold: float = THRESHOLD,
    times: Path | None = None,
    progress: Progress = silent,
) -> Scores:
    """`times` has `name seconds` lines; by default it is a result folder's `times.txt`."""
    if not 0 < threshold < 100:
        raise FacetruthError("The threshold must be a share of the eye distance, such as 0.08")
    read, evaluations = _read(path, results, options, progress), []
    for result, side in zip(results, read.results, strict=True):
        file = times or times_in(result)
        seconds = read.names.seconds(file) if file else None
        evaluations.append(LandmarkEvaluation(read.true, side, read.title, threshold, seconds))
    return _scores("300-W scores", read, evaluations)
