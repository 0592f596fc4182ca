"""Drawing a comparison: the truth in solid green, and each result in its own dashes."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from facetruth.errors import FacetruthError, InputError
from facetruth.files import printable
from facetruth.labels import Box, Image, Landmarks, Point, Shape
from facetruth.media import Media, write_video
from facetruth.scoring.failures import Failure, FailureKind
from facetruth.tasks import Progress, counted, silent
from facetruth.vision.detection import Engine
from facetruth.workflows.charts import TRUTH_STYLE, LineStyle, result_style
from facetruth.workflows.overlay import outlines
from facetruth.workflows.scores.evaluation import Evaluation

ERROR_LINE = LineStyle("#ffe14d")
_BLANK = 58
_MAX_DASHES = 2000
_SURELY_A_FACE = 0.75
_LEAST_SIDE = 320
"""A smaller clip is enlarged for the video, or the lines would hide the face."""


class _Sheet:
    """A picture that shows `view` of the frame, drawn on in the frame's coordinates."""

    def __init__(self, pixels: Image, view: Box, width: int = 2) -> None:
        self.pixels, self._view = pixels, view
        self._scale = pixels.shape[1] / view.width
        self._width = max(width, round(min(pixels.shape[:2]) / 300))

    def line(self, points: Sequence[Point], style: LineStyle, width: int = 0) -> None:
        width = width or self._width
        places = (np.array(points) - self._view[:2]) * self._scale - 0.5
        pieces = _dashes(places, np.array(style.dashes) * (width + 1)) if style.dashes else [places]
        fixed = [(piece.clip(-1e5, 1e5) * 16).round().astype(np.int32) for piece in pieces]
        cv2.polylines(self.pixels, fixed, False, style.rgb, width, cv2.LINE_AA, 4)

    def shape(self, shape: Shape, style: LineStyle) -> None:
        for line in outlines(shape):
            self.line(line, style, self._width // 2 if isinstance(shape, Landmarks) else 0)

    def comparison(self, index: int, results: Sequence[tuple[Evaluation, LineStyle]]) -> None:
        first = results[0][0]
        for face in first.truth.faces.get(index, ()):
            if not face.ignored:
                self.shape(first.shape_of(face), TRUTH_STYLE)
        for evaluation, style in reversed(results):
            drawing = evaluation.drawing(index)
            for shape in drawing.shapes:
                self.shape(shape, style)
            for line in drawing.lines:
                self.line(line, ERROR_LINE, 1)


def _legend(entries: Sequence[tuple[str, LineStyle]], width: int) -> Image:
    """A band to go under the frames. Its first line is left for the frame's number."""
    unit = _text_height(width)
    columns = max(1, width // (11 * unit))
    band = np.zeros(((2 + (len(entries) - 1) // columns) * unit + unit // 2, width, 3), np.uint8)
    sheet = _Sheet(band, Box(0, 0, width, len(band)), unit // 7)
    for number, (name, style) in enumerate(entries):
        row, column = divmod(number, columns)
        x, y = (0.5 + 11 * column) * unit, (row + 2) * unit
        sheet.line([(x, y - unit / 3), (x + 3 * unit, y - unit / 3)], style)
        _write(band, name[-16:], x + 3.5 * unit, y, unit)
    return band


def _text_height(width: int) -> int:
    return max(14, width // 45)


def _write(image: Image, text: str, x: float, y: float, height: int) -> None:
    font, white = cv2.FONT_HERSHEY_SIMPLEX, (255, 255, 255)
    cv2.putText(
        image, printable(text), (round(x), round(y)), font, height / 35, white, 1, cv2.LINE_AA
    )


def _dashes(points: np.ndarray, pattern: np.ndarray) -> list[np.ndarray]:
    along = np.r_[0, np.hypot(*np.diff(points, axis=0).T).cumsum()]
    repeats = min(math.ceil(along[-1] / pattern.sum()), _MAX_DASHES)
    edges = np.r_[0, np.tile(pattern, repeats).cumsum()]
    steps = (np.r_[a, along[(along > a) & (along < b)], b] for a, b in list(pairwise(edges))[::2])
    return [
        np.c_[np.interp(s, along, points[:, 0]), np.interp(s, along, points[:, 1])] for s in steps
    ]


def _involved(evaluation: Evaluation, failure: Failure) -> tuple[list[Box], list[Box]]:
    """The true face and the result's that a failure is about; either may be missing."""
    true, found = evaluation.involved(failure)
    return [evaluation.shape_of(f).bounds for f in true], [
        evaluation.shape_of(f).bounds for f in found
    ]


def failure_picture(
    evaluation: Evaluation,
    style: LineStyle,
    failure: Failure,
    image: Image | None,
    size: tuple[int, int],
    line_width: int = 2,
) -> Image:
    """The part of the frame around a failure; on a plain ground if there is no image."""
    true, found = _involved(evaluation, failure)
    corners = [corner for box in true + found for corner in (box[:2], (box.right, box.bottom))]
    around = Box.around(corners or [(0, 0), size]).scaled(1.5)
    scale = min(size[0] / max(around.width, 8), size[1] / max(around.height, 8))
    if image is not None:
        scale = max(scale, min(size[0] / image.shape[1], size[1] / image.shape[0]))
    view = Box.centred(*around.centre, size[0] / scale, size[1] / scale)
    pixels = np.full((size[1], size[0], 3), _BLANK, np.uint8)
    if image is not None:
        view = _inside(view, image, Box.around(corners) if corners else view)
        shrink = min(scale, 1)
        small = (
            cv2.resize(image, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
            if min(image.shape[:2]) * shrink >= 1
            else image
        )
        zoom = scale / shrink
        shift = (zoom - 1) / 2  # OpenCV counts pixel centres
        matrix = np.array([[zoom, 0, shift - view.x * scale], [0, zoom, shift - view.y * scale]])
        cv2.warpAffine(small, matrix, size, pixels, borderMode=cv2.BORDER_TRANSPARENT)
    _Sheet(pixels, view, line_width).comparison(failure.shown, [(evaluation, style)])
    return pixels


def _inside(view: Box, image: Image, needed: Box) -> Box:
    """Slide the view onto the image, as far as it still shows what is needed."""
    height, width = image.shape[:2]
    x = min(max(view.x, 0), width - view.width) if view.width < width else (width - view.width) / 2
    y = (
        min(max(view.y, 0), height - view.height)
        if view.height < height
        else (height - view.height) / 2
    )
    moved = view._replace(x=x, y=y)
    return moved if moved.overlap(needed) > 0.7 * view.overlap(needed) else view


def local_engine() -> Engine | None:
    """A detector, if its files are here: looking at failures downloads nothing."""
    from facetruth.vision import models
    from facetruth.vision.blazeface import BlazeFace
    from facetruth.vision.engines import open_mesh
    from facetruth.vision.neural import NeuralEngine
    from facetruth.vision.yunet import YuNet

    if path := models.find(models.YUNET):
        return NeuralEngine(YuNet(path), open_mesh())
    path = models.find(models.BLAZEFACE)
    return NeuralEngine(BlazeFace(path), open_mesh()) if path else None


def second_look(evaluation: Evaluation, failure: Failure, image: Image, engine: Engine) -> Failure:
    """A drift may be a jump to a face that the truth does not label, which a detector can tell."""
    true, found = _involved(evaluation, failure)
    if failure.kind is FailureKind.DRIFTED and true and found and true[0].iou(found[0]) < 0.3:
        seen = engine.near(image, found[0])
        other = seen and seen.score >= _SURELY_A_FACE and not true[0].contains(*seen.box.centre)
        if seen and other and seen.box.iou(found[0]) > 0.3 > seen.box.iou(true[0]):
            return failure._replace(kind=FailureKind.OTHER_FACE, detail="")
    return failure


def export_video(
    media: Media, evaluations: Sequence[Evaluation], out: Path, progress: Progress = silent
) -> None:
    """Write the frames that have truth, with the truth and all results drawn on them."""
    if out.exists() and out.samefile(media.path):
        raise InputError(out, "is the clip itself; choose another name")
    if not media.is_sequence:
        raise FacetruthError("Only a video or a sequence of frames can be exported as a video")
    results = [(evaluation, result_style(n)) for n, evaluation in enumerate(evaluations)]
    names = [(evaluation.result.name, style) for evaluation, style in results]
    span = evaluations[0].truth.span
    indexes = range(len(media))[span.start : span.stop]
    width, height = media.size(indexes[0] if indexes else 0)
    zoom = math.ceil(_LEAST_SIDE / max(width, height))
    legend = _legend([("truth", TRUTH_STYLE), *names], width * zoom)

    def frames() -> Iterator[Image]:
        for index in counted(indexes, "Writing the video", len(indexes), progress):
            pixels = np.full((height, width, 3), _BLANK, np.uint8)
            with suppress(InputError):  # an unreadable frame keeps its place
                shown = media[index][:height, :width]
                pixels[: shown.shape[0], : shown.shape[1]] = shown
            if zoom > 1:
                pixels = np.asarray(cv2.resize(pixels, None, fx=zoom, fy=zoom), np.uint8)
            _Sheet(pixels, Box(0, 0, width, height)).comparison(index, results)
            whole, unit = np.vstack([pixels, legend]), _text_height(width * zoom)
            _write(whole, f"Frame {index + 1}", unit / 2, len(pixels) + unit, unit)
            yield whole

    write_video(out, frames(), media.fps)
