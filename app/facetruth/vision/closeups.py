"""A face cut out of its picture, so that work on it costs the same at any resolution."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from facetruth.labels import Box, Image
from facetruth.vision.detection import Detection
from facetruth.vision.haar import grey
from facetruth.vision.mesh import Mesh
from facetruth.vision.regression import Dots, Frame, dots, rows
from facetruth.vision.views import shrink

_MARGIN = 2.4
_LARGEST = 260
"""A taller face is reduced, by a whole factor, to at most this many pixels."""


class Closeup(NamedTuple):
    """`face` is in `image`'s pixels, and `frame` leads back to the picture's."""

    image: Image
    face: Detection
    frame: Frame
    is_mirrored: bool = False

    @staticmethod
    def of(image: Image, face: Detection) -> Closeup:
        side = max(face.box.width, face.box.height, 8)
        window = Box.centred(*face.box.centre, _MARGIN * side, _MARGIN * side)
        left, top = max(int(window.x), 0), max(int(window.y), 0)
        part = image[top : max(int(window.bottom), 0), left : max(int(window.right), 0)]
        step = math.ceil(side / _LARGEST)
        height, width = part.shape[0] // step, part.shape[1] // step
        if not height or not width:
            part = np.zeros((1, 1, 3), np.uint8)
        elif step > 1:
            part = shrink(part[: height * step, : width * step], width, height)
        frame = Frame(complex(left, top), step)
        return Closeup(np.ascontiguousarray(part), moved_to(face, frame.inverse), frame)

    @property
    def grey(self) -> Image:
        return grey(self.image)

    def mirrored(self, mesh: Mesh | None) -> Closeup:
        """The mirror image. The mesh's points have sides, so it is fitted afresh."""
        image = np.asarray(cv2.flip(self.image, 1), np.uint8)
        width, face = image.shape[1], self.face
        points = None
        if mesh and face.mesh is not None:
            view = mesh.view_of(face.mesh)
            points = mesh.look(image, view._replace(cx=width - view.cx, angle=-view.angle)).points
        face = replace(flipped(face, width), mesh=points)
        return Closeup(image, face, self.frame, not self.is_mirrored)

    def to_picture(self, shape: Dots) -> Dots:
        return self.frame.to_picture(self._flipped(shape))

    def from_picture(self, shape: Dots) -> Dots:
        return self._flipped(self.frame.to_model(shape))

    def _flipped(self, shape: Dots) -> Dots:
        return self.image.shape[1] - shape.conj() if self.is_mirrored else shape


def flipped(face: Detection, width: float) -> Detection:
    """A detection, without its mesh, in the mirror image of a picture of this width."""
    box, eyes = face.box._replace(x=width - face.box.right), face.eyes
    if eyes:
        eyes = (width - eyes[1][0], eyes[1][1]), (width - eyes[0][0], eyes[0][1])
    return replace(face, box=box, eyes=eyes, mesh=None, tilt=-face.tilt)


def moved_to(face: Detection, frame: Frame) -> Detection:
    """A detection scaled and shifted by a frame that does not turn."""
    scale, x, y = abs(frame.unit), frame.origin.real, frame.origin.imag
    box = Box(*(scale * value for value in face.box)).moved(x, y)
    eyes, mesh = face.eyes, face.mesh
    if eyes:
        (x0, y0), (x1, y1) = rows(frame.to_picture(dots(np.array(eyes)))).tolist()
        eyes = (x0, y0), (x1, y1)
    if mesh is not None:
        mesh = mesh * scale + np.array([x, y, 0])
    return replace(face, box=box, eyes=eyes, mesh=mesh)
