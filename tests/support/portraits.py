"""Pictures with a face in a known place, made from scikit-image's astronaut."""

from functools import cache

import cv2
import numpy as np
import pytest
import skimage.data

from facetruth.labels import Box
from facetruth.vision import models
from facetruth.vision.blazeface import BlazeFace
from facetruth.vision.haar import HaarEngine
from facetruth.vision.mesh import Mesh
from facetruth.vision.neural import NeuralEngine
from facetruth.vision.yunet import YuNet

ENGINE_NAMES = ("haar", "blazeface", "yunet")
_FACE = Box(32, 52, 89, 116)


def model_file(model):
    return models.find(model) or pytest.skip(f"needs {model.file}; set FACETRUTH_MODELS")


def make_engine(name):
    if name == "haar":
        return HaarEngine()
    detector, model = (YuNet, models.YUNET) if name == "yunet" else (BlazeFace, models.BLAZEFACE)
    return NeuralEngine(detector(model_file(model)), Mesh(model_file(models.MESH)))


@cache
def _head():
    return skimage.data.astronaut()[10:230, 150:300]


def scenery(width=320, height=240, seed=0):
    """Soft blotches of colour, different for each seed."""
    coarse = np.random.default_rng(seed).integers(60, 200, (18, 24, 3), np.uint8)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def paste_face(picture, cx, cy, height=60, degrees=0, tint=(1, 1, 1)):
    """Draw a head with its face about (cx, cy), and give the upright face's box."""
    scale = height / _FACE.height
    head = cv2.resize(_head(), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    centre = np.multiply(_FACE.centre, scale)
    matrix = cv2.getRotationMatrix2D(centre, degrees, 1)
    matrix[:, 2] += (cx, cy) - centre
    head = (head * tint).astype(np.uint8)
    cv2.warpAffine(head, matrix, picture.shape[1::-1], picture, borderMode=cv2.BORDER_TRANSPARENT)
    return Box.centred(cx, cy, _FACE.width * scale, height)
