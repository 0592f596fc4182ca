"""Pictures of failures, and a detector's second look at them."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

import cv2
import numpy as np

from facetruth.errors import FacetruthError
from facetruth.labels import Box, Image, Shape
from facetruth.media import Media
from facetruth.scoring.failures import Failure, FailureKind
from facetruth.vision.detection import Engine
from facetruth.workflows.charts import LineStyle
from facetruth.workflows.scores.evaluation import Drawing, Evaluation
from facetruth.workflows.scores.sheet import BLANK, Sheet

_SURELY_A_FACE = 0.75


class Scene(NamedTuple):
    """All that a failure's picture shows. `true` and `found` are the boxes that the failure is
    about; either may be missing."""

    failure: Failure
    style: LineStyle
    truth: tuple[Shape, ...]
    drawing: Drawing
    true: tuple[Box, ...]
    found: tuple[Box, ...]

    @classmethod
    def of(cls, evaluation: Evaluation, failure: Failure, style: LineStyle) -> Scene:
        involved = evaluation.involved(failure)
        true, found = (tuple(evaluation.shape_of(f).bounds for f in own) for own in involved)
        shapes, lines, _ = evaluation.drawing(failure.shown)
        truth = tuple(evaluation.true_shapes(failure.shown))
        return cls(failure, style, truth, Drawing(tuple(shapes), tuple(lines)), true, found)


def frame_or_none(media: Media | None, index: int) -> Image | None:
    with suppress(FacetruthError):
        return media[index] if media is not None and index < len(media) else None
    return None


def failure_picture(
    scene: Scene, image: Image | None, size: tuple[int, int], line_width: int = 2
) -> Image:
    """The part of the frame around a failure; on a plain ground if there is no image."""
    boxes = scene.true + scene.found
    corners = [corner for box in boxes for corner in (box[:2], (box.right, box.bottom))]
    around = Box.around(corners or [(0, 0), size]).scaled(1.5)
    scale = min(size[0] / max(around.width, 8), size[1] / max(around.height, 8))
    if image is not None:
        scale = max(scale, min(size[0] / image.shape[1], size[1] / image.shape[0]))
    view = Box.centred(*around.centre, size[0] / scale, size[1] / scale)
    pixels = np.full((size[1], size[0], 3), BLANK, np.uint8)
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
    Sheet(pixels, view, line_width).comparison(scene.truth, [(scene.drawing, scene.style)])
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


def second_look(scene: Scene, image: Image, engine: Engine) -> Failure:
    """A drift may be a jump to a face that the truth does not label, which a detector can tell."""
    failure, true, found = scene.failure, scene.true, scene.found
    if failure.kind is FailureKind.DRIFTED and true and found and true[0].iou(found[0]) < 0.3:
        seen = engine.near(image, found[0])
        other = seen and seen.score >= _SURELY_A_FACE and not true[0].contains(*seen.box.centre)
        if seen and other and seen.box.iou(found[0]) > 0.3 > seen.box.iou(true[0]):
            return failure._replace(kind=FailureKind.OTHER_FACE, detail="")
    return failure
