"""Plausible landmarks, and the engines by name."""

from facetruth.labels import Landmarks
from facetruth.vision import models
from facetruth.vision.regression import rows, table
from tests.support.portraits import model_file


def mean_landmarks(name="ibug68", origin=200 + 200j, unit=100):
    return Landmarks.from_array(name.split("-")[0], rows(origin + unit * table(name)["mean"]))


def needs_networks():
    model_file(models.MESH), model_file(models.BLAZEFACE)
