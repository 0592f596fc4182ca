"""A video of the clip with the truth and the results drawn on it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np

from facetruth.errors import FacetruthError, InputError
from facetruth.files import printable
from facetruth.labels import Box, Image
from facetruth.media import Media, write_video
from facetruth.tasks import Progress, counted, silent
from facetruth.workflows.charts import TRUTH_STYLE, LineStyle, result_style
from facetruth.workflows.scores.evaluation import Evaluation
from facetruth.workflows.scores.sheet import BLANK, Sheet

_LEAST_SIDE = 320
"""A smaller clip is enlarged, or the lines would hide the face."""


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
            pixels = np.full((height, width, 3), BLANK, np.uint8)
            with suppress(InputError):  # an unreadable frame keeps its place
                shown = media[index][:height, :width]
                pixels[: shown.shape[0], : shown.shape[1]] = shown
            if zoom > 1:
                pixels = np.asarray(cv2.resize(pixels, None, fx=zoom, fy=zoom), np.uint8)
            drawings = [(evaluation.drawing(index), style) for evaluation, style in results]
            sheet = Sheet(pixels, Box(0, 0, width, height))
            sheet.comparison(evaluations[0].true_shapes(index), drawings)
            whole, unit = np.vstack([pixels, legend]), _text_height(width * zoom)
            _write(whole, f"Frame {index + 1}", unit / 2, len(pixels) + unit, unit)
            yield whole

    write_video(out, frames(), media.fps)


def _legend(entries: Sequence[tuple[str, LineStyle]], width: int) -> Image:
    """A band to go under the frames. Its first line is left for the frame's number."""
    unit = _text_height(width)
    columns = max(1, width // (11 * unit))
    band = np.zeros(((2 + (len(entries) - 1) // columns) * unit + unit // 2, width, 3), np.uint8)
    sheet = Sheet(band, Box(0, 0, width, len(band)), unit // 7)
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
