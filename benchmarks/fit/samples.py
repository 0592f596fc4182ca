"""Labelled faces as the engines see them."""

import math
from dataclasses import replace
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from benchmarks import still_data
from facetruth.labels import Box
from facetruth.labels.schemes import CFP30, scheme
from facetruth.media import read_image
from facetruth.vision import models
from facetruth.vision.blazeface import BlazeFace
from facetruth.vision.closeups import Closeup, moved_to
from facetruth.vision.detection import Detection, roll
from facetruth.vision.ellipses import ellipse_dots, ellipse_iou, inscribed
from facetruth.vision.engines import open_mesh
from facetruth.vision.landmarks import MIRROR_68
from facetruth.vision.neural import NeuralEngine
from facetruth.vision.regression import Dots, dots
from facetruth.vision.yunet import YuNet


class Sample(NamedTuple):
    """`truth` and `rough`, the detector's word without the mesh's, are in the closeup's pixels."""

    closeup: Closeup
    truth: Dots
    rough: Detection
    group: int


@cache
def engines():
    mesh = open_mesh()
    detectors = YuNet(models.find(models.YUNET)), BlazeFace(models.find(models.BLAZEFACE))
    return [NeuralEngine(detector, mesh) for detector in detectors]


def sample(image, rough, face, truth, group):
    closeup = Closeup.of(image, face)
    rough = moved_to(rough, closeup.frame.inverse)
    return Sample(closeup, closeup.from_picture(truth), rough, group)


def mirrored(image, points):
    return np.ascontiguousarray(image[:, ::-1]), points * (-1, 1) + (image.shape[1], 0)


def about(image, box, truth, group, engine):
    """The sample for a face whose place is known, if the detector sees it."""
    rough = NeuralEngine(engine.detector, None).near(image, box)
    if rough and rough.box.iou(box) > 0.3:
        yield sample(image, rough, engine.check(image, rough), dots(truth), group)


def lfpw():
    for group, (path, points) in enumerate(still_data.lfpw(fitting=True)):
        image = read_image(path)
        flipped, other = mirrored(image, points[MIRROR_68])
        for pixels, truth in ((image, points), (flipped, other)):
            x, y, width, height = Box.around(truth)
            box = Box(x, y - 0.25 * height, width, 1.25 * height)
            yield from about(pixels, box, truth, group, engines()[group % 2])


def cfp(view):
    """Profiles all face right. Half of the frontal images are plenty."""
    labelled = still_data.cfp(fitting=True, view=view)
    for number, (path, points) in enumerate(labelled[:: 2 if view == "frontal" else 1]):
        image = read_image(path)
        if points[21, 0] < points[0, 0]:
            image, points = mirrored(image, points)
        if view == "profile":  # nearly all are in this order already
            order = scheme(CFP30).order(points.tolist())
            order[16], order[17] = order[17], order[16]
            points = points[order]
        x, y, width, height = Box.around(points)
        box = Box(x, y - 0.25 * height, width * (2 if view == "frontal" else 1), 1.25 * height)
        yield from about(image, box, points, int(path.parts[-3]), engines()[number % 2])


def with_ellipses(image, truths, group, engine):
    for rough in engine.candidates(image):
        face = engine.check(image, rough)
        oval = inscribed(face.box.scaled(1.1))
        truth = max(truths, key=lambda truth: ellipse_iou(oval, truth))
        if face.score > 0.1 and ellipse_iou(oval, truth) > 0.4:
            tilt = face.tilt if face.mesh is not None else 0
            yield sample(image, rough, face, ellipse_dots(truth, tilt), group)


def both_ways(image, ellipses):
    width = image.shape[1]
    others = [one._replace(cx=width - one.cx, angle=math.pi - one.angle) for one in ellipses]
    return (image, ellipses), (np.ascontiguousarray(image[:, ::-1]), others)


def fddb():
    for group, (path, ellipses) in enumerate(still_data.fddb(fitting=True)):
        for engine, view in product(engines(), both_ways(read_image(path), ellipses)):
            yield from with_ellipses(*view, group, engine)


def disturbed(face, random):
    """A detection as a cruder detector, or a hurried person, might give it."""
    size = math.sqrt(face.box.area)
    box = face.box.moved(*random.normal(0, 0.045 * size, 2)).scaled(
        math.exp(random.normal(0, 0.07))
    )
    if random.random() < 0.6:
        return Detection(box, face.score)
    eyes = tuple(map(tuple, face.eyes + random.normal(0, 0.02 * size, (2, 2))))
    return replace(face, box=box, eyes=eyes, tilt=roll(eyes))
