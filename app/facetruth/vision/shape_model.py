"""A fitted table that turns a detection into a set of points."""

from __future__ import annotations

import cmath
import math
from functools import cache

import numpy as np

from facetruth.labels import Floats
from facetruth.vision.closeups import Closeup
from facetruth.vision.detection import Detection
from facetruth.vision.regression import Cascade, Dots, Frame, Linear, Table, dots, rows, table


def mesh_features(mesh_mean: Dots, mesh: Floats) -> tuple[Frame, Floats]:
    """The mesh, free of its place, size and tilt."""
    frame = Frame.fitting(mesh_mean, dots(mesh))
    depth = (mesh[:, 2] - mesh[:, 2].mean()) / abs(frame.unit)
    return frame, np.concatenate([rows(frame.to_model(dots(mesh))).ravel(), depth])


def box_frame(face: Detection) -> Frame:
    """Eyes that are close together, as in a profile, say little about the tilt."""
    size = max(math.sqrt(face.box.area), 1.0)
    trust = np.interp(math.dist(*face.eyes) / size, (0.15, 0.3), (0, 1)) if face.eyes else 1.0
    return Frame(complex(*face.box.centre), cmath.rect(size, face.tilt * trust))


def box_features(face: Detection) -> tuple[Frame, Floats]:
    """Where the eyes are in the box, if that is known."""
    frame = box_frame(face)
    if not face.eyes:
        return frame, np.zeros(6)
    eyes = frame.to_model(dots(np.array(face.eyes)))
    return frame, np.array([1, abs(eyes.real.mean()), *rows(eyes).ravel()])


class ShapeModel:
    """Maps from the mesh and from a box, a `coarse` cascade for rough starts, and a `fine` one."""

    def __init__(self, arrays: Table) -> None:
        self.mean: Dots = arrays["mean"]
        self._mesh_mean: Dots = arrays["mesh_mean"]
        self._from_mesh, self._from_box = Linear.of(arrays, "mesh"), Linear.of(arrays, "box")
        self.coarse, self.fine = Cascade.of(arrays, "coarse"), Cascade.of(arrays, "fine")

    def start(self, face: Detection) -> Dots:
        """The points as the mesh gives them, or else the mean shape placed by box and eyes."""
        if face.mesh is None:
            (frame, features), linear = box_features(face), self._from_box
        else:
            (frame, features), linear = mesh_features(self._mesh_mean, face.mesh), self._from_mesh
        return frame.to_picture(dots(linear(features).reshape(-1, 2)))

    def fit(self, closeup: Closeup) -> Dots:
        """The points in the picture, refined on its pixels."""
        shape, grey = self.start(closeup.face), closeup.grey
        if closeup.face.mesh is None:
            shape = self.coarse(grey, shape)
        return closeup.to_picture(self.fine(grey, shape))


@cache
def shape_model(name: str) -> ShapeModel:
    return ShapeModel(table(name))
