"""Scoring detectors and landmarks from files."""

import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from facetruth import formats
from facetruth.errors import FacetruthError, InputError
from facetruth.files import inside, write_atomically
from facetruth.formats.text import quote
from facetruth.labels import Image
from facetruth.media import image_size, read_image
from facetruth.media.folders import IMAGE_SUFFIXES
from facetruth.media.stills import ImageSet
from facetruth.scoring.landmarks import THRESHOLD
from facetruth.tasks import Progress, silent
from facetruth.workflows.scores import inputs
from facetruth.workflows.scores.evaluation import Side
from facetruth.workflows.scores.inputs import Names, Options
from facetruth.workflows.scores.points import LandmarkEvaluation
from facetruth.workflows.scores.scores import Case, Scores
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
        raise InputError(self.root, f"has no image {quote(self.names[index])}")

    def _read(self, index: int) -> Image:
        return read_image(self.file(index))


def _read(
    path: Path, results: Sequence[Path], options: Options, progress: Progress
) -> tuple[Truth, Names, Side, list[Side]]:
    truth = read_truth(resolve(path), options.truth_format, options.start_frame, progress)
    if truth.names and not truth.sequence:
        frames = truth.labels.frames
        truth.labels.faces = {truth.names[index]: faces for index, faces in frames.items()}
    if not truth.labels.count:
        raise InputError(path, "has no faces to score against")
    names, sides = inputs.image_names(truth.labels), []
    for name, result in zip(inputs.distinct_names(results), results, strict=True):
        format, start = options.result_format, options.result_start_frame
        labels = formats.read_labels(result, format, start, result=True, progress=progress)
        if labels.format == "pts" and result.is_file() and path.is_file() and len(names.names) == 1:
            labels.faces = dict.fromkeys(names.names, *labels.faces.values())  # whatever its name
        sides.append(names.side(labels, name))
    return truth, names, names.side(truth.labels, "The truth"), sides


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
    truth, names, true, sides = _read(path, results, options, progress)
    root = options.media or (truth.media if truth.names else None)
    pictures = _Pictures(root if root.is_dir() else root.parent, names.names) if root else None

    @cache
    def size(index: int) -> tuple[int, int]:
        if pictures:
            return image_size(pictures.file(index))
        if known := truth.labels.sizes.get(names.names[index]):
            return known
        raise FacetruthError(
            "FDDB's rules cut shapes to the image; name their folder with --images"
        )

    title = names.names.__getitem__
    evaluations = [
        DetectionEvaluation(true, side, title, size, progress=progress) for side in sides
    ]
    if roc is not None:
        for ending, text in evaluations[0].roc.official_files().items():
            write_atomically(Path(roc + ending), text)
    return Scores.of(
        "FDDB scores", Case(path.name, evaluations, truth.notices, pictures, truth.review)
    )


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
    truth, names, true, sides = _read(path, results, options, progress)
    evaluations = []
    for result, side in zip(results, sides, strict=True):
        file = times or times_in(result)
        seconds = names.seconds(file) if file else None
        evaluations.append(
            LandmarkEvaluation(true, side, names.names.__getitem__, threshold, seconds)
        )
    root = options.media or truth.media or path.parent
    pictures = _Pictures(root if root.is_dir() else root.parent, names.names)
    return Scores.of(
        "300-W scores", Case(path.name, evaluations, truth.notices, pictures, truth.review)
    )
